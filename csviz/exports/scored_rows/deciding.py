"""A file's rows with what the model says of them."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.ahead import worked_ahead
from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.progress import checkpoint
from csviz.common.text import counted
from csviz.costs.sheet import check_formulas
from csviz.data.dataset import ReadOptions
from csviz.exports.scored_rows.columns import find_columns
from csviz.models.response import Response
from csviz.models.table_model import TableModel
from csviz.readers.cells import is_total
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.table import Batch, Table, Texts
from csviz.readers.new_rows import NewRows
from csviz.readers.second_file import open_with_columns
from csviz.solvers.threads import one_blas_thread

_MOST_THREADS = 6  # past that they would wait for the reading and writing
_COSTS_AT_ONCE = 2_000_000  # rows times cells of the cost table


@dataclass(frozen=True)
class Decided:
    """Some rows that follow each other."""

    cells: list[Texts]  # the file's own columns
    stored: Floats  # the model's `inputs`, in the form of `Dataset.X`
    cost_columns: Mapping[str, Floats]
    labels: Texts | None
    response: Response
    doubtful: Bools | None  # whether each decision depends on a range of costs, if there are any


class Decider:
    def __init__(
        self, model: TableModel, table: Table, name: str, options: ReadOptions, mapping: Mapping[str, str]
    ) -> None:
        self.model, self.table, self.name = model, table, name
        self._rows = self._doubtful = 0  # so far
        self.inputs = model.inputs
        self.found = find_columns(model, table, name, options, mapping)
        decimal = table.settings.decimal
        self._reader = NewRows(self.inputs, decimal or ".", decimal is not None and options.decimal is not None)

    def __iter__(self) -> Iterator[Decided]:
        return (self._counted(decide()) for decide in self._pieces())

    def to_the_end(self) -> Generator[Decided, None, None]:
        """As iterating, but reading ahead, so that the model works on several processors."""
        with one_blas_thread():
            yield from map(self._counted, worked_ahead(self._pieces(), min(os.cpu_count() or 1, _MOST_THREADS)))

    def _pieces(self) -> Iterator[Callable[[], Decided]]:
        if self.found.absent:
            raise InputError(self.found.problem(self.name, self.table))
        step = max(1, _COSTS_AT_ONCE // (len(self.model.costs.actions) * len(self.model.costs.classes)))
        size = 0
        for batch in _without_trailing_empty_rows(self.table):
            size = len(batch.lines)
            for start in range(0, size, step):
                checkpoint()
                yield self._read(batch if size <= step else batch.only(np.arange(size) // step == start // step))
        if not size:
            raise InputError(f"{self.name} has a header but no rows to score.")
        self._note_total(batch)

    def _note_total(self, last: Batch) -> None:
        """It is scored like any other, since the output has a row for each of the file's."""
        first = last.columns[0]
        if isinstance(first, Texts) and is_total(word := first.distinct[first.codes[-1]].strip()):
            self.table.notes.add(f"The last row, {word!r}, seems to sum up the others. If so, ignore its decision.")

    def notes(self) -> list[str]:
        doubt = f"For {counted(self._doubtful, 'row')}, the decision depends on where in a range the cost lies."
        return [*self.table.notes, *self.found.notes, *self._reader.notes(), *[doubt] * bool(self._doubtful)]

    def _counted(self, rows: Decided) -> Decided:
        self._doubtful += 0 if rows.doubtful is None else int(rows.doubtful.sum())
        return rows

    def _read(self, batch: Batch) -> Callable[[], Decided]:
        """What is left to do is the model's part, which changes nothing here."""
        cells: list[Any] = batch.columns
        model, zeros = self.model, np.zeros(len(batch.lines))
        named = {name: cells[position] for name, position in self.found.positions.items()}
        stored = self._reader.stored({feature.name: named.get(feature.name, zeros) for feature in self.inputs})
        priced = model.cost_columns_of(stored)
        before, self._rows = self._rows, self._rows + len(stored)
        check_formulas(model.costs.formulas, priced, lambda at: f"row {before + at + 1} of {self.name}")
        features, labels = stored[:, : len(model.features)], named.get(model.label)

        def decide() -> Decided:
            doubtful = model.depends_on_ranges(features, priced)
            return Decided(cells, stored, priced, labels, model.respond(features, priced), doubtful)

        return decide


@contextmanager
def deciding(model: TableModel, path: PathLike, options: ReadOptions, mapping: Mapping[str, str]) -> Iterator[Decider]:
    file = InputFile(path, encoding=options.encoding)
    with open_with_columns(file, options, [mapping.get(name, name) for name in model.features]) as table:
        yield Decider(model, table, file.name, options, mapping)


def _without_trailing_empty_rows(table: Table) -> Iterator[Batch]:
    """An empty row between others is scored like any other, so that the rows stay in step with the file's."""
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
            yield batch if end == len(batch.lines) else batch.only(np.arange(len(batch.lines)) < end)
