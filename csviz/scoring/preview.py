"""A quick look at how a file would be read for scoring."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import ReadOptions
from csviz.experiment.table_model import TableModel
from csviz.readers.formats.spreadsheet import SheetProblem
from csviz.scoring.deciding import deciding

_ROWS_SHOWN = 20


@dataclass(frozen=True)
class ScoringPreview:
    settings: ReadOptions  # as they were given or guessed
    sheets: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    rows: tuple[list[str], ...] = ()
    absent: Mapping[str, str | None] = field(default_factory=dict)  # as in `Found`, before any mapping
    has_label: bool = False
    problem: str = ""  # why it cannot be read


def preview_scoring(model: TableModel, path: PathLike, options: ReadOptions) -> ScoringPreview:
    try:
        with deciding(model, path, options, {}) as decider:
            table, found = decider.table, decider.found
            rows = tuple(row.cells for row in table.head[:_ROWS_SHOWN])
            has_label = model.label in found.positions
            return ScoringPreview(table.settings, table.sheets, tuple(table.names), rows, found.absent, has_label)
    except SheetProblem as error:
        return ScoringPreview(ReadOptions(sheet=error.sheet, header_row=1), error.sheets, problem=str(error))
    except InputError as error:
        return ScoringPreview(options, problem=str(error))
