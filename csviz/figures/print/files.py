"""These functions write a page of figures as a PNG, SVG or PDF file, and `FigureOptions` gives the page's layout.

matplotlib is slow to import, so it is loaded only when a page is rendered.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.figures.figure import Figure
from csviz.figures.palette import Style

FORMATS = ("png", "svg", "pdf")

# These are the smallest and the largest value that each option may have.
INCHES = (1.0, 100.0)
DPI = (30, 1200)
FONT_SIZES = (4.0, 48.0)
_COLUMNS = (1, 100)

_MAX_PIXELS = 60_000_000
_DEFAULT_FONT_SIZE = 9.0
_PANEL_INCHES = 3.7  # the width and height of a panel, at the default font size


@dataclass(frozen=True)
class FigureOptions:
    """The size and layout of a whole page. An option that is None is chosen to suit the number of panels."""

    width: float | None = None  # in inches
    height: float | None = None  # in inches
    dpi: float = 200
    font_size: float = _DEFAULT_FONT_SIZE  # in points
    columns: int | None = None
    heading: str = ""  # one line above the panels

    def __post_init__(self) -> None:
        _check_range("width", self.width, INCHES, " inches")
        _check_range("height", self.height, INCHES, " inches")
        _check_range("resolution", self.dpi, DPI, " dots an inch")
        _check_range("font size", self.font_size, FONT_SIZES, " points")
        _check_range("number of columns", self.columns, _COLUMNS)

    def grid(self, n_panels: int) -> tuple[int, int]:
        """Return the number of columns and of rows in which the panels are laid out."""
        default_columns = n_panels if n_panels <= 3 else math.ceil(math.sqrt(n_panels))
        n_columns = max(1, min(self.columns or default_columns, n_panels))
        return n_columns, max(1, math.ceil(n_panels / n_columns))

    def size(self, n_panels: int) -> tuple[float, float]:
        """Return the page's width and height in inches, or raise an `InputError` if it has too many pixels."""
        n_columns, n_rows = self.grid(n_panels)
        natural_width = _PANEL_INCHES * n_columns
        natural_height = _PANEL_INCHES * n_rows + 0.5
        if n_columns == 1:
            natural_width += 1
        if n_panels == 1:
            natural_height += 0.5

        if self.width:
            scale = self.width / natural_width
        elif self.height:
            scale = self.height / natural_height
        else:
            scale = self.font_size / _DEFAULT_FONT_SIZE
        width = self.width or natural_width * scale
        height = self.height or natural_height * scale
        if width * height * self.dpi**2 > _MAX_PIXELS:
            raise InputError(
                f"{width:.3g} by {height:.3g} inches at {self.dpi:g} dots an inch is more than "
                f"{_MAX_PIXELS // 10**6} million pixels. Make the figure smaller, or lower the resolution."
            )
        return width, height


def _check_range(name: str, value: float | None, bounds: tuple[float, float], unit: str = "") -> None:
    """Raise an `InputError` if an option is given and lies outside its bounds."""
    low, high = bounds
    if value is not None and not low <= value <= high:
        raise InputError(f"A figure's {name} must be from {low:g} to {high:g}{unit}; got {value:g}.")


def figure_format(path: PathLike) -> str:
    """Return the format that a file's suffix asks for, or raise an `InputError` if it is none of `FORMATS`."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(f"A figure's file name must end in .png, .svg or .pdf; got {Path(path).name!r}.")
    return format


def render(
    figures: Sequence[Figure], options: FigureOptions | None = None, style: Style | None = None, format: str = "png"
) -> bytes:
    """Return the contents of a file that has the figures as the panels of one page.

    `style` must be the one in which the figures were drawn. Any thread may call this.
    """
    if not figures:
        raise InputError("Choose at least one view to draw.")
    figure_format(f"figure.{format}")
    options = options or FigureOptions()
    size = options.size(len(figures))

    from csviz.figures.print.page import PageSetup, render_page

    setup = PageSetup(
        size=size,
        grid=options.grid(len(figures)),
        dpi=options.dpi,
        font_size=options.font_size,
        heading=options.heading,
    )
    return render_page(figures, setup, style or Style(), format)


def save_figures(
    figures: Sequence[Figure], path: PathLike, options: FigureOptions | None = None, style: Style | None = None
) -> None:
    """Render the figures as one page, and write it in the format that the path's suffix asks for."""
    content = render(figures, options, style, figure_format(path))
    with atomic_write(path) as stream:
        stream.write(content)
