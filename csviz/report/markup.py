"""The parts that sections are made of. Text is escaped on its way in; an argument named `markup` is not."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from csviz.common.arrays import Floats
from csviz.export.table_formats import Rows
from csviz.figures.figure import Figure
from csviz.figures.palette import Palette
from csviz.figures.print.files import render
from csviz.figures.print.options import FigureOptions
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import Scene


def paragraph(text: str, style: str = "") -> str:
    """The styles are "verdict", "quiet" and "warning"."""
    return text and f'<p class="{style}">{escape(text)}</p>'


def bullets(markup: Iterable[str]) -> str:
    items = "".join(f"<li>{item}</li>" for item in markup)
    return items and f"<ul>{items}</ul>"


def side_by_side(*markup: str) -> str:
    return f'<div class="pair">{"".join(markup)}</div>'


def table(rows: Rows, caption: str = "", shading: tuple[Palette, Floats] | None = None) -> str:
    """The first row and the first column hold the names."""

    def cell(row: int, column: int, text: str) -> str:
        if shading is None:
            return f"<td>{escape(text)}</td>"
        palette, amounts = shading
        shade = palette.shade(amounts[row, column] / (amounts.max() or 1))
        return f'<td style="background:{shade}">{escape(text)}</td>'

    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in rows[0])
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(cell(row, *entry) for entry in enumerate(texts))}</tr>'
        for row, (name, *texts) in enumerate(rows[1:])
    )
    style = ("matrix" if shading else "figures") + " wide" * (len(rows[0]) > 8)
    return (
        f'<div class="table"><table class="{style}">'
        f"{caption and f'<caption>{escape(caption)}</caption>'}<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
        "</table></div>"
    )


def across_the_page(height: float | None = None) -> FigureOptions:
    """`height` is in inches, of a picture 9.6 wide."""
    return FigureOptions(width=9.6, height=height, dpi=150, font_size=10)


def picture(figures: Sequence[Figure], options: FigureOptions) -> str:
    drawn = b64encode(render(figures, options, None, "svg")).decode()
    return (
        f'<img alt="{escape("; ".join(figure.title for figure in figures))}" src="data:image/svg+xml;base64,{drawn}">'
    )


def views(scene: Scene, names: Sequence[str], height: float | None = None) -> str:
    """Views of the catalog, side by side."""
    options = across_the_page(height)
    return picture(draw_panels(scene, names, options), options)
