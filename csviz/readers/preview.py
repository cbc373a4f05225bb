"""A quick look at the start of a table, with each column's role, for a person to correct before loading."""

from dataclasses import dataclass, replace
from typing import Any

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import ReadOptions
from csviz.data.splits import one_class_message
from csviz.readers.building import build_dataset
from csviz.readers.formats.input_file import InputFile
from csviz.readers.raw_table import RawTable, read_table
from csviz.readers.roles import SINGLE_ROLES, ColumnUse, column_uses
from csviz.readers.spellings import Doubt

# The fields of `ReadOptions` that list columns.
COLUMN_LISTS = ("ignore", "numeric", "categorical", "as_written", "merge", "month_first")
_CELLS_READ = 300_000
_ROWS_SHOWN = 100


@dataclass(frozen=True)
class Preview:
    """How the start of a table reads with some options."""

    uses: dict[str, ColumnUse]  # by column name, in the file's order
    rows: list[list[str]]  # the first few, as written
    lines: list[int]  # where each of them is in the file
    options: ReadOptions  # as given, with every column called by its name in `uses`
    settings: ReadOptions  # as given or as guessed; None where the format has no such setting
    sheets: tuple[str, ...]
    rows_read: int
    complete: bool  # whether those were all the rows
    class_counts: dict[str, int]
    notes: tuple[str, ...]
    problem: str | None  # why the table cannot be loaded with these roles
    doubts: dict[str, Doubt]  # the columns whose texts might be read another way


def preview(path: PathLike | None = None, text: str | None = None, options: ReadOptions | None = None) -> Preview:
    """Return a preview of a file or of pasted text. Raise `InputError` if there are no rows to show."""
    options = options or ReadOptions()
    raw = read_table(InputFile(path, text, options.encoding, max_cells=_CELLS_READ), options)
    uses = column_uses(raw, options)
    doubts: dict[str, Doubt] = {}
    class_counts = {}
    problem = None
    try:
        dataset = build_dataset(raw, uses, doubts=doubts)
    except InputError as error:
        notes = tuple(raw.table.notes)
        problem = str(error)
    else:
        notes = dataset.notes
        for name, n_cases in zip(dataset.classes, dataset.class_cases.tolist(), strict=True):
            class_counts[name] = round(n_cases)
        if raw.complete and len(class_counts) == 1:
            problem = one_class_message(dataset.label, dataset.classes[0])

    shown_columns = [position for position, name in enumerate(raw.table.names) if name in uses]
    shown_rows = raw.table.head[:_ROWS_SHOWN]
    return Preview(
        uses=uses,
        rows=[[row.cells[position] for position in shown_columns] for row in shown_rows],
        lines=[row.line for row in shown_rows],
        options=_resolve_column_names(options, raw),
        settings=raw.table.settings,
        sheets=raw.table.sheets,
        rows_read=len(raw.lines),
        complete=raw.complete,
        class_counts=class_counts,
        notes=notes,
        problem=problem,
        doubts=doubts,
    )


def _resolve_column_names(options: ReadOptions, raw: RawTable) -> ReadOptions:
    """Return the options with each column's own name in place of a position or another spelling."""
    resolved: dict[str, Any] = {}
    for field in COLUMN_LISTS:
        resolved[field] = tuple(map(raw.find, getattr(options, field)))
    for field in SINGLE_ROLES:
        if getattr(options, field) is not None:
            resolved[field] = raw.find(getattr(options, field))
    return replace(options, **resolved)
