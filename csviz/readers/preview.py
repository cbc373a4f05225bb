"""A quick look at the start of a table, with each column's role, for a person to correct before loading."""

from dataclasses import dataclass, replace
from typing import Any

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import ReadOptions
from csviz.data.splits import one_class_complaint
from csviz.readers.building import build_dataset
from csviz.readers.formats.input_file import InputFile
from csviz.readers.raw_table import read_table
from csviz.readers.roles import SINGLE_ROLES, ColumnUse, column_uses
from csviz.readers.spellings import Doubt

COLUMN_LISTS = ("ignore", "numeric", "categorical", "as_written", "merge", "month_first")
_CELLS_READ = 300_000
_ROWS_SHOWN = 100


@dataclass(frozen=True)
class Preview:
    uses: dict[str, ColumnUse]  # by column name, in the file's order
    rows: list[list[str]]  # the first few, as written
    lines: list[int]  # where each of them is in the file
    options: ReadOptions  # as given, with every column called by its name in `uses`
    settings: ReadOptions  # as given or as found; None where the format has no such setting
    sheets: tuple[str, ...]
    rows_read: int
    complete: bool  # whether those were all the rows
    class_counts: dict[str, int]
    notes: tuple[str, ...]
    problem: str | None  # why the table cannot be loaded with these roles
    doubts: dict[str, Doubt]  # the columns whose texts might be read another way


def preview(path: PathLike | None = None, text: str | None = None, options: ReadOptions | None = None) -> Preview:
    """Of a file or of pasted text. Raises `InputError` if there are no rows to show."""
    options = options or ReadOptions()
    raw = read_table(InputFile(path, text, options.encoding, _CELLS_READ), options)
    uses, table = column_uses(raw, options), raw.table
    doubts: dict[str, Doubt] = {}
    try:
        dataset = build_dataset(raw, uses, doubts=doubts)
        counts = dict(zip(dataset.classes, map(round, dataset.class_cases.tolist()), strict=True))
        notes, problem = dataset.notes, None
        if raw.complete and len(counts) == 1:
            problem = one_class_complaint(dataset.label, dataset.classes[0])
    except InputError as error:
        counts, notes, problem = {}, tuple(table.notes), str(error)
    shown = [position for position, name in enumerate(table.names) if name in uses]
    head = table.head[:_ROWS_SHOWN]
    rows, lines = [[row.cells[position] for position in shown] for row in head], [row.line for row in head]
    lists: dict[str, Any] = {field: tuple(map(raw.find, getattr(options, field))) for field in COLUMN_LISTS}
    given_roles = [role for role in SINGLE_ROLES if getattr(options, role) is not None]
    singles: dict[str, Any] = {role: raw.find(getattr(options, role)) for role in given_roles}
    named = replace(options, **lists, **singles)
    found = table.settings, table.sheets, len(raw.lines), raw.complete
    return Preview(uses, rows, lines, named, *found, counts, notes, problem, doubts)
