"""A file's rows, with what the model says of them.

A quick look at how a file would be read for scoring.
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

_MOST_THREADS = 6  # past that they would wait for the reading and writing
_COSTS_AT_ONCE = 2_000_000  # rows times cells of the cost table


@dataclass(frozen=True)
class DecidedBlock:
    """A block of consecutive rows. `cells` and `problems` cover them all, and the rest only those with a decision."""

    cells: list[Texts]  # the file's own columns
    problems: NDArray[Any]  # why each row has no decision, or ""
    rows: Ints  # the positions in the block of the rows that have a decision
    stored: Floats  # (decided rows, the model's inputs)
    cost_columns: Mapping[str, Floats]
    labels: Texts | None
    cases: Floats | None  # how many cases each row stands for, if the file has the model's column of weights
    response: Response
    doubtful: Bools | None  # whether each decision depends on a range of costs, if there are any


class Decider:
    """Reads an open table a block at a time, and asks the model about each block."""

    def __init__(
        self, model: TableModel, table: Table, name: str, options: ReadOptions, mapping: Mapping[str, str]
    ) -> None:
        self.model = model
        self.table = table
        self.name = name
        self.found = find_columns(model, table, name, options, mapping)
        self.reader = self._reader_for_file(options)
        self.checks = ColumnChecks(model, self.reader, table, self.found)
        self._n_doubtful = 0

    def blocks(self) -> Generator[DecidedBlock, None, None]:
        """Yield every block in order, reading ahead so that the model works on several processors."""
        with one_blas_thread():
            for block in prefetch(self._pieces(), min(os.cpu_count() or 1, _MOST_THREADS)):
                if block.doubtful is not None:
                    self._n_doubtful += int(block.doubtful.sum())
                yield block

    def notes(self) -> list[str]:
        """Return what a person should know of how the rows so far were read and decided."""
        notes = [*self.table.notes, *self.found.notes, *self.checks.notes()]
        if self._n_doubtful:
            rows = counted(self._n_doubtful, "row")
            notes.append(f"For {rows}, the decision depends on where in a range the cost lies.")
        return notes

    def _reader_for_file(self, options: ReadOptions) -> RowReader:
        """Return the model's reader, changed only where the person or the file's format fixes the decimal mark."""
        reader = self.model.reader
        notation = reader.notation
        file_decimal: Any = options.decimal or self.table.settings.decimal or "."
        is_given = options.decimal is not None
        decimals: dict[str, Any] = {} if is_given else dict(notation.column_decimals)
        for name, position in self.found.positions.items():
            if self.table.stores_numbers(position):
                decimals[name] = "."
            elif notation.decimal is None and not is_given:
                decimals[name] = column_decimal([row.cells[position] for row in self.table.head], file_decimal)
        decimal = file_decimal if is_given else notation.decimal or file_decimal
        notation = replace(notation, decimal=decimal, column_decimals=decimals, missing=self._codes(options))
        return replace(reader, notation=notation, decimal_is_sure=is_given)

    def _codes(self, options: ReadOptions) -> dict[str, tuple[str, ...]]:
        """Return the codes for a missing value in each of the model's columns: training's, and any given now."""
        find = partial(find_column, self.table, file_name=self.name)
        declared = declared_codes(options.missing, find, options.decimal or self.table.settings.decimal or ".")
        sources = {name: [self.table.names[position]] for name, position in self.found.positions.items()}
        sources |= {name: list(formula.columns) for name, formula in self.found.formulas.items()}
        codes = dict(self.model.reader.notation.missing)
        for name, columns in sources.items():
            given = [code for column in columns for code in declared.get(column, ()) if code]
            codes[name] = (*codes.get(name, ()), *given)
        return codes

    def _pieces(self) -> Iterator[Callable[[], DecidedBlock]]:
        """Yield, for each block that has been read, the work of deciding it."""
        if self.found.absent:
            raise InputError(self.found.problem(self.name, self.table))
        step = max(1, _COSTS_AT_ONCE // (len(self.model.costs.actions) * len(self.model.costs.classes)))
        size = 0
        for batch in _without_trailing_empty_rows(self.table):
            size = len(batch.lines)
            for start in range(0, size, step):
                checkpoint()
                yield self._read(batch if size <= step else batch.select_rows(np.arange(size) // step == start // step))
        if not size:
            raise InputError(f"{self.name} has a header but no rows to score.")

    def _read(self, batch: Batch) -> Callable[[], DecidedBlock]:
        """Read a block, and return what is left to do: the model's part, which may run on another thread."""
        model = self.model
        cells: list[Any] = batch.columns
        new_rows = self.reader.rows([self._read_input(one, cells) for one in model.inputs], cells)
        self.checks.add(cells, new_rows)
        rows = np.flatnonzero(new_rows.problems == "")
        stored = new_rows.stored[rows]
        labels = None
        if model.label in self.found.positions:
            column = cells[self.found.positions[model.label]]
            labels = Texts(column.codes[rows], column.distinct)
        cases = None
        if model.memory and model.memory.weight in self.found.positions:
            cases = self._read_input(Input(model.memory.weight, 1.0), cells).values[rows]

        def decide() -> DecidedBlock:
            response, doubtful = _answers(model, stored)
            cost_columns = model.cost_columns_of(stored)
            return DecidedBlock(cells, new_rows.problems, rows, stored, cost_columns, labels, cases, response, doubtful)

        return decide

    def _read_input(self, feature: Input, cells: list[Texts]) -> ReadColumn:
        """Read one of the model's columns from a block: as it stands, by a formula, or as a sparse file's zeros."""
        if feature.name in self.found.formulas:
            return self._worked_out(feature, self.found.formulas[feature.name], cells)
        if feature.name in self.found.positions:
            return self.reader.read_column(feature, cells[self.found.positions[feature.name]])
        return self.reader.read_column(feature, Texts(np.zeros(len(cells[0]), np.intp), ["0"]))

    def _worked_out(self, feature: Input, formula: Formula, cells: list[Texts]) -> ReadColumn:
        """Return a column computed from the file's. It is blank where one of those is, and faulty where one is."""
        operands = {}
        faults: dict[int, str] = {}
        for name in formula.columns:
            position = self.table.names.index(name)
            decimal: Any = "." if self.table.stores_numbers(position) else self.reader.decimal_of(feature.name)
            codes = self.reader.notation.missing.get(feature.name, ())
            notation = Notation(decimal, flags=(), missing={name: codes})
            plain_reader = RowReader((), notation, decimal_is_sure=self.reader.decimal_is_sure)
            operand = plain_reader.read_column(Input(name, 0.0), cells[position])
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
    unguessed = replace(options, decimal=options.decimal or model.notation.decimal)
    with open_with_columns(file, unguessed, [mapping.get(name, name) for name in model.features]) as table:
        yield Decider(model, table, file.name, options, mapping)


def _answers(model: TableModel, stored: Floats) -> tuple[Response, Bools | None]:
    """Return the model's response to rows of its inputs, and whether each decision depends on a range of costs."""
    if not len(stored):  # an estimator refuses an empty table, so a usual row gives the answers their shapes
        response, doubtful = _answers(model, np.array([[one.fill for one in model.inputs]]))
        parts = {name: part[:0] for name, part in vars(response).items() if part is not None}
        return replace(response, **parts), None if doubtful is None else doubtful[:0]
    features = stored[:, : len(model.features)]
    cost_columns = model.cost_columns_of(stored)
    doubtful = model.depends_on_ranges(features, cost_columns)
    return model.respond(features, cost_columns), doubtful


def _without_trailing_empty_rows(table: Table) -> Iterator[Batch]:
    """Yield the table's batches. An empty row between others is kept, so that the output stays in step with it."""
    held_back = 0
    for batch in table.batches(()):
        filled = np.flatnonzero(~batch.empty_rows())
        end = filled[-1] + 1 if len(filled) else 0
        while end and held_back:
            zeros = np.zeros(min(held_back, 10_000), dtype=np.intp)
            yield Batch(zeros, [Texts(zeros, [""]) for _ in batch.columns])
            held_back -= len(zeros)
        held_back += len(batch.lines) - end
        if end:
            yield batch if end == len(batch.lines) else batch.select_rows(np.arange(len(batch.lines)) < end)


_ROWS_SHOWN = 20


@dataclass(frozen=True)
class ScoringPreview:
    settings: ReadOptions  # as they were given or guessed
    sheets: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    rows: tuple[list[str], ...] = ()
    absent: Mapping[str, str | None] = field(default_factory=dict)  # as in `ColumnMatch`, before any mapping
    has_label: bool = False
    problem: str = ""  # why it cannot be read


def preview_scoring(model: TableModel, path: PathLike, options: ReadOptions) -> ScoringPreview:
    try:
        with open_decider(model, path, options, {}) as decider:
            table, found = decider.table, decider.found
            rows = tuple(row.cells for row in table.head[:_ROWS_SHOWN])
            has_label = model.label in found.positions
            return ScoringPreview(table.settings, table.sheets, tuple(table.names), rows, found.absent, has_label)
    except SheetError as error:
        return ScoringPreview(ReadOptions(sheet=error.sheet, header_row=1), error.sheets, problem=str(error))
    except InputError as error:
        return ScoringPreview(options, problem=str(error))
