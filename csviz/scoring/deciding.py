"""Reading a file a block of rows at a time, and asking the model about each block.

`preview_scoring` opens a file in the same way, to show how it would be read without deciding anything.
"""

import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.progress import checkpoint
from csviz.common.text import counted, shortened
from csviz.common.threads import one_blas_thread, prefetch
from csviz.data.dataset import ReadOptions
from csviz.experiment.table_model import TableModel
from csviz.readers.column_names import find_column
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.spreadsheet import SheetError
from csviz.readers.formats.table import Batch, Table
from csviz.readers.missing_codes import declared_codes
from csviz.readers.number_formats import column_decimal
from csviz.readers.second_file import open_with_columns
from csviz.runtime.decisions import Response
from csviz.runtime.formula import Formula, evaluate_postfix
from csviz.runtime.reading.columns import Notation, Texts
from csviz.runtime.reading.encoding import Input
from csviz.runtime.reading.new_rows import ReadColumn, RowReader
from csviz.scoring.column_checks import ColumnChecks
from csviz.scoring.column_matching import find_columns

_MAX_THREADS = 6  # more would only wait for the reading and writing
_MAX_COSTS_PER_BLOCK = 2_000_000  # rows times cells of the cost matrix
_MAX_EMPTY_ROWS_PER_BATCH = 10_000
_N_PREVIEW_ROWS = 20


@dataclass(frozen=True)
class DecidedBlock:
    """A block of consecutive rows. `cells` and `problems` cover them all, and the rest only those with a decision."""

    cells: list[Texts]  # the file's own columns
    problems: NDArray[Any]  # why each row has no decision, or ""
    rows: Ints  # the positions in the block of the rows that have a decision
    inputs: Floats  # (n_decided, n_inputs), in the model's stored form
    cost_columns: Mapping[str, Floats]
    labels: Texts | None
    weights: Floats | None  # how many cases each row stands for, if the file has the model's column of weights
    response: Response
    depends_on_range: Bools | None  # whether each decision depends on a range of costs, if there are any


class Decider:
    """Reads an open table a block at a time, and asks the model about each block."""

    def __init__(
        self, model: TableModel, table: Table, file_name: str, options: ReadOptions, mapping: Mapping[str, str]
    ) -> None:
        self.model = model
        self.table = table
        self.file_name = file_name
        self.match = find_columns(model, table, file_name, options, mapping)
        self.reader = self._reader_for_file(options)
        self.checks = ColumnChecks(model, self.reader, table, self.match)
        self._n_depending_on_range = 0

    def blocks(self) -> Generator[DecidedBlock, None, None]:
        """Yield every block in order, reading ahead so that the model works on several processors."""
        n_threads = min(os.cpu_count() or 1, _MAX_THREADS)
        with one_blas_thread():
            for block in prefetch(self._tasks(), n_threads):
                if block.depends_on_range is not None:
                    self._n_depending_on_range += int(block.depends_on_range.sum())
                yield block

    def notes(self) -> list[str]:
        """Return what the user should know of how the rows so far were read and decided."""
        notes = [*self.table.notes, *self.match.notes, *self.checks.notes()]
        if self._n_depending_on_range:
            rows = counted(self._n_depending_on_range, "row")
            notes.append(f"For {rows}, the decision depends on where in a range the truth lies.")
        return notes

    def _file_decimal(self, options: ReadOptions) -> Any:
        """Return the decimal mark that the user gave for the file, or else the one that was guessed."""
        return options.decimal or self.table.settings.decimal or "."

    def _reader_for_file(self, options: ReadOptions) -> RowReader:
        """Return the model's reader, changed only where the user or the file's format fixes the decimal mark."""
        reader = self.model.reader
        trained = reader.notation
        file_decimal = self._file_decimal(options)
        is_given = options.decimal is not None
        decimal = file_decimal if is_given or trained.decimal is None else trained.decimal
        column_decimals: dict[str, Any] = {} if is_given else dict(trained.column_decimals)
        for name, position in self.match.positions.items():
            if self.table.stores_numbers(position):
                column_decimals[name] = "."
            elif trained.decimal is None and not is_given:
                first_cells = [row.cells[position] for row in self.table.head]
                column_decimals[name] = column_decimal(first_cells, file_decimal)
        missing = self._missing_codes(options)
        notation = replace(trained, decimal=decimal, column_decimals=column_decimals, missing=missing)
        return replace(reader, notation=notation, decimal_is_sure=is_given)

    def _missing_codes(self, options: ReadOptions) -> dict[str, tuple[str, ...]]:
        """Return the codes for a missing value in each of the model's columns: training's, and any given now."""
        find = partial(find_column, self.table, file_name=self.file_name)
        declared = declared_codes(options.missing, find, self._file_decimal(options))
        sources = {name: [self.table.names[position]] for name, position in self.match.positions.items()}
        sources |= {name: list(formula.columns) for name, formula in self.match.formulas.items()}
        codes = dict(self.model.reader.notation.missing)
        for name, columns in sources.items():
            given = [code for column in columns for code in declared.get(column, ())]
            codes[name] = (*codes.get(name, ()), *given)
        return codes

    def _tasks(self) -> Iterator[Callable[[], DecidedBlock]]:
        """Read each block in turn, and yield the task of deciding it."""
        if self.match.absent:
            raise InputError(self.match.absence_message(self.file_name, self.table))
        costs = self.model.costs
        block_size = max(1, _MAX_COSTS_PER_BLOCK // (len(costs.actions) * len(costs.classes)))
        n_rows = 0
        for batch in _without_trailing_empty_rows(self.table):
            n_rows = len(batch.lines)
            block_of_row = np.arange(n_rows) // block_size
            for start in range(0, n_rows, block_size):
                checkpoint()
                block = batch if n_rows <= block_size else batch.select_rows(block_of_row == start // block_size)
                yield self._read_block(block)
        if not n_rows:
            raise InputError(f"{self.file_name} has a header but no rows to score.")

    def _read_block(self, batch: Batch) -> Callable[[], DecidedBlock]:
        """Read a block, and return what is left to do: the model's part, which may run on another thread."""
        model = self.model
        positions = self.match.positions
        cells: list[Any] = batch.columns
        new_rows = self.reader.rows([self._read_input(feature, cells) for feature in model.inputs], cells)
        self.checks.add(cells, new_rows)
        rows = np.flatnonzero(new_rows.problems == "")
        inputs = new_rows.stored[rows]
        labels = None
        if model.label in positions:
            column = cells[positions[model.label]]
            labels = Texts(column.codes[rows], column.distinct)
        weights = None
        if model.memory and model.memory.weight in positions:
            weights = self._read_input(Input(model.memory.weight, 1.0), cells).values[rows]

        def decide() -> DecidedBlock:
            """Ask the model about the block's readable rows."""
            response, depends_on_range = _respond(model, inputs)
            return DecidedBlock(
                cells=cells,
                problems=new_rows.problems,
                rows=rows,
                inputs=inputs,
                cost_columns=model.cost_columns_of(inputs),
                labels=labels,
                weights=weights,
                response=response,
                depends_on_range=depends_on_range,
            )

        return decide

    def _read_input(self, feature: Input, cells: list[Texts]) -> ReadColumn:
        """Read one of the model's columns from a block: as it stands, by a formula, or as a sparse file's zeros."""
        if feature.name in self.match.formulas:
            return self._evaluate_formula(feature, self.match.formulas[feature.name], cells)
        if feature.name in self.match.positions:
            return self.reader.read_column(feature, cells[self.match.positions[feature.name]])
        zeros = Texts(np.zeros(len(cells[0]), np.intp), ["0"])
        return self.reader.read_column(feature, zeros)

    def _evaluate_formula(self, feature: Input, formula: Formula, cells: list[Texts]) -> ReadColumn:
        """Return a column computed from the file's. It is blank where an operand is, and faulty where one is."""
        missing_codes = self.reader.notation.missing.get(feature.name, ())
        operands = {}
        faults: dict[int, str] = {}
        for name in formula.columns:
            position = self.table.names.index(name)
            decimal: Any = "." if self.table.stores_numbers(position) else self.reader.decimal_of(feature.name)
            notation = Notation(decimal, flags=(), missing={name: missing_codes})
            number_reader = RowReader((), notation, decimal_is_sure=self.reader.decimal_is_sure)
            operand = number_reader.read_column(Input(name, 0.0), cells[position])
            operands[name] = operand.values
            faults.update(operand.faults)
        values = evaluate_postfix(formula.steps, operands)
        has_operands = ~np.isnan(list(operands.values())).any(axis=0)
        for row in np.flatnonzero(has_operands & np.isnan(values)).tolist():
            faults[row] = f"{shortened(str(formula), 60)!r} divides by zero"
        column = self.reader.read_column(feature, values)
        return ReadColumn(column.values, {**column.faults, **faults})


@contextmanager
def open_decider(
    model: TableModel, path: PathLike, options: ReadOptions, mapping: Mapping[str, str]
) -> Iterator[Decider]:
    """Open a file of rows for a model. `mapping` gives a column of the file, or a formula, for some of the model's."""
    file = InputFile(path, encoding=options.encoding)
    # The decimal mark is not guessed again where training recorded one.
    table_options = replace(options, decimal=options.decimal or model.notation.decimal)
    expected_columns = [mapping.get(name, name) for name in model.features]
    with open_with_columns(file, table_options, expected_columns) as table:
        yield Decider(model, table, file.name, options, mapping)


def _respond(model: TableModel, inputs: Floats) -> tuple[Response, Bools | None]:
    """Return the model's response to `inputs`, (n_rows, n_inputs), and whether each decision depends on a range."""
    if not len(inputs):
        # A model refuses an empty table, so a typical row gives the empty arrays their shapes.
        typical_row = np.array([[feature.fill for feature in model.inputs]])
        response, depends_on_range = _respond(model, typical_row)
        empty_arrays = {name: array[:0] for name, array in vars(response).items() if array is not None}
        return replace(response, **empty_arrays), None if depends_on_range is None else depends_on_range[:0]
    X = inputs[:, : len(model.features)]
    cost_columns = model.cost_columns_of(inputs)
    depends_on_range = model.depends_on_ranges(X, cost_columns)
    return model.respond(X, cost_columns), depends_on_range


def _without_trailing_empty_rows(table: Table) -> Iterator[Batch]:
    """Yield the table's batches. An empty row between others is kept, so that the output stays in step with it."""
    n_pending = 0  # empty rows that are yielded only if a filled row follows them
    for batch in table.batches(()):
        n_rows = len(batch.lines)
        filled_rows = np.flatnonzero(~batch.empty_rows())
        if not len(filled_rows):
            n_pending += n_rows
            continue
        while n_pending:
            zeros = np.zeros(min(n_pending, _MAX_EMPTY_ROWS_PER_BATCH), dtype=np.intp)
            yield Batch(zeros, [Texts(zeros, [""]) for _ in batch.columns])
            n_pending -= len(zeros)
        end = filled_rows[-1] + 1
        n_pending = n_rows - end
        yield batch if end == n_rows else batch.select_rows(np.arange(n_rows) < end)


@dataclass(frozen=True)
class ScoringPreview:
    """How a file would be read for scoring: its settings, its first rows, and which of the model's columns it lacks."""

    settings: ReadOptions  # as they were given or guessed
    sheets: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    rows: tuple[list[str], ...] = ()
    absent: Mapping[str, str | None] = field(default_factory=dict)  # as in `ColumnMatch`, before any mapping
    has_label: bool = False
    problem: str = ""  # why the file cannot be read


def preview_scoring(model: TableModel, path: PathLike, options: ReadOptions) -> ScoringPreview:
    """Return how a file would be read for scoring. If it cannot be read, the preview's `problem` says why."""
    try:
        with open_decider(model, path, options, mapping={}) as decider:
            table = decider.table
            return ScoringPreview(
                settings=table.settings,
                sheets=table.sheets,
                names=tuple(table.names),
                rows=tuple(row.cells for row in table.head[:_N_PREVIEW_ROWS]),
                absent=decider.match.absent,
                has_label=model.label in decider.match.positions,
            )
    except SheetError as error:
        return ScoringPreview(ReadOptions(sheet=error.sheet, header_row=1), error.sheets, problem=str(error))
    except InputError as error:
        return ScoringPreview(options, problem=str(error))
