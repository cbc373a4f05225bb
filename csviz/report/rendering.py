"""Rendering a report's template, and the values that the templates' macros lay out.

Every value is escaped on its way into the page, and none is ever marked as safe, so a user's text stays text. Even
figures are not markup: they are embedded as images, in base64.
"""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from csviz import __version__
from csviz.common.arrays import Floats
from csviz.common.files import PathLike, atomic_write
from csviz.figures.palette import Palette


@dataclass(frozen=True)
class Card:
    """A headline figure, with a title above it and a note below."""

    title: str
    figure: str
    note: str


@dataclass(frozen=True)
class Image:
    """An SVG picture, and the text that stands in for it."""

    svg: bytes
    alt_text: str

    @property
    def data_url(self) -> str:
        """The URL that embeds the picture in the page."""
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class ShadedTable:
    """A table whose first row and first column hold names, with a background colour for each of the other cells."""

    rows: Sequence[Sequence[str]]
    colours: Sequence[Sequence[str]]

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], amounts: Floats, palette: Palette) -> "ShadedTable":
        """Return the table with its cells shaded in proportion to `amounts`, of shape (n_actions, n_classes)."""
        strengths = amounts / (amounts.max() or 1)
        return cls(rows, [[palette.shade(strength) for strength in row] for row in strengths])


def write_page(template_name: str, path: PathLike, **values: Any) -> None:
    """Render one of the templates with `values`, and write the page to `path`.

    A template that asks for a value that was not given raises an error, and does not leave a gap in the page.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("csviz.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    page = environment.get_template(template_name).render(version=__version__, **values)
    with atomic_write(path) as stream:
        stream.write(page.encode("utf-8", "replace"))  # a file's name may hold bytes that are not text
