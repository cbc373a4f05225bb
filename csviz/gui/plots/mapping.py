"""Between a figure's coordinates and the pixels of a plot area."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QPointF, QRectF

from csviz.figures.figure import Region


@dataclass(frozen=True)
class PixelMapping:
    """Pixels count from the area's top left corner."""

    region: Region  # either way may run backwards
    width: int
    height: int
    density: float  # device pixels to one of these

    def pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        left, right, bottom, top = self.region
        return (x - left) * (self.width / (right - left)), (top - y) * (self.height / (top - bottom))

    def place(self, pixel: QPointF) -> tuple[float, float]:
        """The inverse of `pixels`."""
        left, right, bottom, top = self.region
        return left + pixel.x() / self.width * (right - left), top - pixel.y() / self.height * (top - bottom)

    def box(self, region: Region) -> QRectF:
        """From the region's top left corner to its bottom right, so its size may be negative."""
        (left, top), (right, bottom) = self.pixels(region[0], region[3]), self.pixels(region[1], region[2])
        return QRectF(left, top, right - left, bottom - top)
