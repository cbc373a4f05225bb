"""The size and layout of a page of figures."""

import math
from dataclasses import dataclass

from csviz.common.errors import InputError

INCHES = (1.0, 100.0)
DPI = (30, 1200)
FONT_SIZES = (4.0, 48.0)
MAX_PIXELS = 60_000_000
SCREEN_FONT_PIXELS = 13  # a figure's widths and sizes are meant for a font this high, and scale with it

_PANEL = (3.7, 3.7)  # inches, at the default font size
_DEFAULT_FONT = 9.0


@dataclass(frozen=True)
class FigureOptions:
    """The whole page. Whatever is None suits the number of panels."""

    width: float | None = None  # in inches
    height: float | None = None
    dpi: float = 200
    font_size: float = _DEFAULT_FONT  # in points
    columns: int | None = None
    heading: str = ""  # one line above the panels

    def __post_init__(self) -> None:
        for what, value, (least, most), unit in (
            ("width", self.width, INCHES, " inches"),
            ("height", self.height, INCHES, " inches"),
            ("resolution", self.dpi, DPI, " dots an inch"),
            ("font size", self.font_size, FONT_SIZES, " points"),
            ("number of columns", self.columns, (1, 100), ""),
        ):
            if value is not None and not least <= value <= most:
                raise InputError(f"A figure's {what} must be from {least:g} to {most:g}{unit}; got {value:g}.")

    def grid(self, panels: int) -> tuple[int, int]:
        """Columns and rows."""
        columns = max(1, min(self.columns or (panels if panels <= 3 else math.ceil(math.sqrt(panels))), panels))
        return columns, max(1, math.ceil(panels / columns))

    def size(self, panels: int) -> tuple[float, float]:
        """Width and height in inches."""
        columns, rows = self.grid(panels)
        across, down = _PANEL[0] * columns + (columns == 1), _PANEL[1] * rows + 0.5 + (panels == 1) / 2
        given = self.width / across if self.width else self.height / down if self.height else None
        scale = given or self.font_size / _DEFAULT_FONT
        width, height = self.width or across * scale, self.height or down * scale
        if width * height * self.dpi**2 > MAX_PIXELS:
            raise InputError(
                f"{width:.3g} by {height:.3g} inches at {self.dpi:g} dots an inch is more than "
                f"{MAX_PIXELS // 10**6} million pixels. Make the figure smaller, or lower the resolution."
            )
        return width, height
