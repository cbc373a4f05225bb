"""A study's folder: its tables as CSV, its figures as PNG and PDF, and all that it says in findings.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.common.files import write_text
from csviz.export.table_formats import Rows, format_rows, save_rows
from csviz.figures.figure import Figure
from csviz.figures.print.files import FigureOptions, save_figures
from csviz.papers.catalog import FIGURE_FORMATS, SUMMARY_FILE, Findings


class Output:
    def __init__(self, folder: Path) -> None:
        self._folder, self._summary = folder, folder / SUMMARY_FILE
        self.journal = folder / "progress"
        try:
            self.journal.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Could not make the folder {folder}: {error.strerror}. Choose another.") from None
        self._text: list[str] = []
        self._markdown: list[str] = []

    def table(self, name: str, title: str | None, rows: Rows) -> None:
        """One without a title is too wide to read, and is only written to its file."""
        save_rows(rows, self._folder / f"{name}.csv")
        if title:
            self._text.append(f"{title}\n{format_rows(rows, 'text')}")
            self._markdown.append(f"## {title}\n\n{format_rows(rows, 'markdown')}")

    def figures(self, name: str, panels: Sequence[Figure], options: FigureOptions | None = None) -> None:
        progress.report(f"Drawing {name}")
        for suffix in FIGURE_FORMATS:
            save_figures(panels, self._folder / f"{name}.{suffix}", options)
        self._markdown.append(f"![{name}]({name}.png)\n")

    def say(self, sentences: str) -> None:
        self._text.append(sentences + "\n")
        self._markdown.append(sentences + "\n")

    def findings(self, facts: Mapping[str, Any]) -> Findings:
        write_text(self._summary, "\n".join(self._markdown))
        return Findings("\n".join([*self._text, f"The tables and figures are in {self._folder}."]), facts)
