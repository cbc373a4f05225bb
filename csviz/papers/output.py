"""A study's output folder.

It holds the tables as CSV, the figures as PNG and PDF, and the text in findings.md. It also keeps a record of each
finished piece of the study, so that an interrupted study resumes where it stopped.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import csviz
from csviz.common import progress
from csviz.common.arrays import fingerprint
from csviz.common.errors import InputError
from csviz.common.files import write_text
from csviz.evaluation.parallel import map_in_parallel
from csviz.export.table_formats import Rows, format_rows, save_estimates
from csviz.figures.figure import Figure
from csviz.figures.print.files import FigureOptions, save_figures
from csviz.papers.catalog import FIGURE_FORMATS, SUMMARY_FILE, Findings

Record = dict[str, Any]  # the result of one piece of a study, as JSON values


class Output:
    """Writes a study's files to `folder`, and collects its text. `journal` is the folder for `run_pieces`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._summary = folder / SUMMARY_FILE
        self.journal = folder / "progress"
        try:
            self.journal.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Could not make the folder {folder}: {error.strerror}. Choose another.") from None
        self._text: list[str] = []
        self._markdown: list[str] = []

    def table(self, name: str, title: str | None, rows: Rows) -> None:
        """Write a table as CSV, and add it to the text unless it has no title, which marks it as too wide to read."""
        save_estimates(rows, self._folder / f"{name}.csv")
        if title:
            self._text.append(f"{title}\n{format_rows(rows, 'text')}")
            self._markdown.append(f"## {title}\n\n{format_rows(rows, 'markdown')}")

    def figures(self, name: str, panels: Sequence[Figure], options: FigureOptions | None = None) -> None:
        """Write the panels as one figure, in every format."""
        progress.report(f"Drawing {name}")
        for suffix in FIGURE_FORMATS:
            save_figures(panels, self._folder / f"{name}.{suffix}", options)
        self._markdown.append(f"![{name}]({name}.png)\n")

    def say(self, sentences: str) -> None:
        """Add a paragraph to the text."""
        self._text.append(sentences + "\n")
        self._markdown.append(sentences + "\n")

    def findings(self, facts: Mapping[str, Any]) -> Findings:
        """Write the summary file, and return the text together with `facts`."""
        write_text(self._summary, "\n".join(self._markdown))
        return Findings("\n".join([*self._text, f"The tables and figures are in {self._folder}."]), facts)


@dataclass(frozen=True)
class Piece:
    """One unit of a study's work, whose record is stored as soon as it is finished."""

    title: str
    arguments: tuple[Any, ...]  # numeric arrays and plain values: all that the record depends on

    @property
    def key(self) -> str:
        """Return the name of the record's file, which changes with the arguments and the version of csviz."""
        return fingerprint(csviz.__version__, self.title, *self.arguments)[:20]


def run_pieces(work: Callable[..., Record], pieces: Sequence[Piece], folder: Path, jobs: int) -> list[Record]:
    """Return `work(*piece.arguments)` for each piece, computing only the records that `folder` does not hold."""
    paths = [folder / f"{piece.key}.json" for piece in pieces]
    records = [_read_record(path, piece.title) for path, piece in zip(paths, pieces, strict=True)]
    waiting = [index for index, record in enumerate(records) if record is None]
    results = map_in_parallel(_run_piece, [(work, *pieces[index].arguments) for index in waiting], jobs)
    n_done = len(pieces) - len(waiting)
    for position, index in enumerate(waiting, start=n_done):
        progress.report(pieces[index].title, position / len(pieces))
        records[index] = next(results)
        write_text(paths[index], json.dumps({"title": pieces[index].title, "record": records[index]}))
    next(results, None)  # runs the generator to its end, which releases its processes
    return [record for record in records if record is not None]


def _run_piece(work: Callable[..., Record], *arguments: Any) -> Record:
    """Compute one record on a single thread, without progress reports of its own."""
    from csviz.common.threads import one_blas_thread

    with progress.quietly(), one_blas_thread():
        return work(*arguments)


def _read_record(path: Path, title: str) -> Record | None:
    """Return a stored record, or None if its file is absent or damaged, so that the piece is computed again."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(path.read_bytes())
        if saved["title"] == title and isinstance(saved["record"], dict):
            return saved["record"]
    return None
