"""Figures as PNG, SVG and PDF files."""

from collections.abc import Sequence
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.figures.figure import Figure
from csviz.figures.palette import Style
from csviz.figures.print.options import FigureOptions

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
