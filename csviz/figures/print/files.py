"""The size and layout of a page of figures.

Figures as PNG, SVG and PDF files.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.figures.figure import Figure
from csviz.figures.palette import Style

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


FORMATS = ("png", "svg", "pdf")


def figure_format(path: PathLike) -> str:
    """The format that a file's suffix asks for."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(f"A figure's file name must end in .png, .svg or .pdf; got {Path(path).name!r}.")
    return format


def render(
    figures: Sequence[Figure], options: FigureOptions | None = None, style: Style | None = None, format: str = "png"
) -> bytes:
    """The figures as panels of one page. `style` must be the one that they were drawn in. Any thread may call this."""
    if not figures:
        raise InputError("Choose at least one view to draw.")
    figure_format(f"figure.{format}")
    options = options or FigureOptions()
    options.size(len(figures))

    from csviz.figures.print.page import render_page  # matplotlib is slow to import

    return render_page(figures, options, style or Style(), format)


def save_figures(
    figures: Sequence[Figure], path: PathLike, options: FigureOptions | None = None, style: Style | None = None
) -> None:
    content = render(figures, options, style, figure_format(path))
    with atomic_write(path) as stream:
        stream.write(content)
