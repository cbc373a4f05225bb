"""Deciding every row of a file with a trained model, a batch at a time."""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write, refuse_overwriting
from csviz.common.progress import checkpoint, report
from csviz.common.text import counted, listed, spreadsheet_safe
from csviz.data.dataset import ReadOptions
from csviz.data.encoding import Input
from csviz.models.response import Response
from csviz.models.table_model import TableModel
from csviz.readers.formats import spreadsheet
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.table import Batch, Table, Texts
from csviz.readers.new_rows import UNSEEN, NewRows, category_positions
from csviz.readers.raw_table import find_column, match_columns
from csviz.readers.second_file import open_with_columns
from csviz.readers.writing import as_text, csv_lines, text_column

_COSTS_AT_ONCE = 2_000_000  # rows times cells of the cost table


@dataclass(frozen=True)
class Scored:
    """In the order of the model's `costs.actions` and `costs.classes`."""

    rows: int
    decisions: Ints  # how many rows each action got
    notes: tuple[str, ...]
    confusion: Ints | None = None  # [action, actual], over the rows that have a label; None if none has
    mean_cost: float | None = None
    best_single: tuple[int, float] | None = None  # the cheapest one action for all those rows, and its mean cost


def score_file(
    model: TableModel, path: PathLike, out: PathLike | BinaryIO, options: ReadOptions | None = None
) -> Scored:
    """Write CSV to `out`: the file's own columns, then `decision`, then the numbers behind it."""
    options = options or ReadOptions()
    if isinstance(out, str | os.PathLike):
        refuse_overwriting(out, [path])
        if (suffix := Path(out).suffix.lower()) in spreadsheet.FORMAT.suffixes:
            raise InputError(f"Scored rows are written as CSV, which would not open as {suffix}. End the name in .csv.")
    file = InputFile(path, encoding=options.encoding)
    with open_with_columns(file, options, model.features) as table:
        scorer = _Scorer(model, table, file.name, options)
        with atomic_write(out) if isinstance(out, str | os.PathLike) else nullcontext(out) as stream:
            for batch in _without_trailing_empty_rows(table):
                stream.write(scorer.lines(batch))
                report("Scoring rows", table.share_read())
            if not scorer.decisions.any():
                raise InputError(f"{file.name} has a header but no rows to score.")
    return scorer.summary()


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


class _Scorer:
    def __init__(self, model: TableModel, table: Table, name: str, options: ReadOptions) -> None:
        self._model, self._table = model, table
        self._notes: list[str] = []
        stakes = [Input(column, 0.0) for column in model.costs.columns if column not in model.features]
        self._inputs = [*model.encoder.inputs, *stakes]
        self._sources = self._find_columns(name, options)
        decimal = table.settings.decimal
        self._reader = NewRows(self._inputs, decimal or ".", decimal is not None and options.decimal is not None)
        self._actions = list(map(as_text, model.costs.actions))
        self.decisions = np.zeros(len(self._actions), dtype=np.intp)
        self._confusion = np.zeros((len(self._actions), len(model.costs.classes)), dtype=np.intp)
        self._paid, self._paid_by_action = 0.0, np.zeros(len(self._actions))
        self._marked = sum(spreadsheet_safe(text) != text for text in table.header)
        self._strange_labels: dict[str, None] = {}

    def _find_columns(self, name: str, options: ReadOptions) -> dict[str, int]:
        """The position in the file of each column that the model uses, and of the label if it is there."""
        table, model = self._table, self._model
        needed = [feature.name for feature in self._inputs]
        found = match_columns([*needed, model.label], table.names)
        if not any(table.header) and len(table.names) == len(needed):
            found = dict(zip(needed, table.names, strict=True))
            self._notes.append(f"The columns were taken to be {listed(needed)}, in that order.")
        if options.label is not None:
            found[model.label] = find_column(table, options.label, name)
        ignored = set()
        for column in options.ignore:
            with suppress(InputError):  # such as an id that only the training file had
                ignored.add(find_column(table, column, name))
        if clash := [column for column in needed if found.get(column) in ignored]:
            raise InputError(f"The model needs the column {listed(clash)}, so it cannot be ignored.")
        found = {wanted: column for wanted, column in found.items() if column not in ignored}
        absent = [column for column in needed if column not in found]
        if absent and not (table.omits_zeros and len(absent) < len(needed)):
            raise InputError(
                f"The model needs the column {listed(absent, 30)}, which {name} lacks. It has {listed(table.names)}."
            )
        written = [text.strip() for text in table.header]
        if repeated := [c for c in needed if written.count(c) > 1 and f"{c} (2)" not in needed]:
            self._notes.append(f"More than one column is called {listed(repeated)}. The first was used.")
        position = {column: at for at, column in enumerate(table.names)}
        return {wanted: position[column] for wanted, column in found.items()}

    def lines(self, batch: Batch) -> bytes:
        """The batch as scored CSV, with the header if it is the first."""
        texts: list[Any] = batch.columns
        zeros = np.zeros(len(batch.lines))
        columns = {f.name: texts[self._sources[f.name]] if f.name in self._sources else zeros for f in self._inputs}
        stored, actual = self._reader.stored(columns), self._labels(texts, len(zeros))
        is_first = not self.decisions.any()
        step = max(1, _COSTS_AT_ONCE // self._confusion.size)
        parts = [self._decide(stored[at : at + step], actual[at : at + step]) for at in range(0, len(stored), step)]

        cells = []
        for column in texts:
            ready, marked = text_column(column)
            cells.append(ready)
            self._marked += marked
        cells.append(Texts(np.concatenate([part.decisions for part in parts]), self._actions).cells())
        explained = list(map(self._behind, parts))
        numbers = np.concatenate([np.column_stack(list(part.values())) for part in explained]) + 0.0
        cells += [[f"{number:.6g}" for number in column] for column in numbers.T.tolist()]
        return (self._header(list(explained[0])) if is_first else b"") + csv_lines(cells)

    def _labels(self, columns: list[Texts], count: int) -> Floats:
        """Positions among the classes; negative or NaN where there is none."""
        if self._model.label not in self._sources:
            return np.full(count, np.nan)
        labels = columns[self._sources[self._model.label]]
        positions = category_positions(labels.distinct, self._model.costs.classes)
        if len(self._strange_labels) < 10:
            self._strange_labels |= {labels.distinct[at]: None for at in np.flatnonzero(positions == UNSEEN)[:10]}
        return positions[labels.codes]

    def _decide(self, stored: Floats, actual: Floats) -> Response:
        checkpoint()
        model = self._model
        stakes = {f.name: v for f, v in zip(self._inputs, stored.T, strict=True) if f.name in model.costs.columns}
        response = model.respond(stored[:, : len(model.features)], stakes)
        self.decisions += np.bincount(response.decisions, minlength=len(self.decisions))
        if len(rows := np.flatnonzero(actual >= 0)):
            classes, decisions = actual[rows].astype(np.intp), response.decisions[rows]
            prices = np.broadcast_to(model.costs_at(stakes), (len(stored), *self._confusion.shape))[rows, :, classes]
            np.add.at(self._confusion, (decisions, classes), 1)
            self._paid += float(prices[np.arange(len(rows)), decisions].sum())
            self._paid_by_action += prices.sum(axis=0)
        return response

    def _behind(self, response: Response) -> dict[str, Floats]:
        """The numbers behind each decision, by the names of their columns."""
        costs = self._model.costs
        if response.potentials is not None:
            groups = [("predictor", costs.actions, response.preference), ("adversary", costs.classes, response.belief)]
        elif response.belief is not None:
            groups = [("probability", costs.classes, response.belief)]
        else:
            groups = [("preference", costs.actions, response.preference)]
        return {
            f"{title}: {name}": values[:, at]
            for title, names, values in [*groups, ("expected cost", costs.actions, response.risk)]
            if values is not None
            for at, name in enumerate(names)
        }

    def _header(self, behind: list[str]) -> bytes:
        table = self._table
        own = table.header if any(table.header) else table.names
        added = replace(table, header=[*table.names, "decision", *behind]).names[len(own) :]
        if added[0] != "decision":
            self._notes.append(f"The file already has a column 'decision', so the new one is {added[0]!r}.")
        return csv_lines([as_text(name)] for name in (*own, *added))

    def summary(self) -> Scored:
        notes = [*self._table.notes, *self._notes, *self._reader.notes()]
        rows, labelled = int(self.decisions.sum()), int(self._confusion.sum())
        if self._marked:
            notes.append(
                f"{counted(self._marked, 'cell')} that a spreadsheet would run as a formula got an apostrophe in "
                "front, to stay text."
            )
        if self._strange_labels:
            notes.append(f"The model has no costs for the label {listed(self._strange_labels, 5)}.")
        if 0 < labelled < rows:
            notes.append(f"The cost and the confusion cover the {counted(labelled, 'row')} with a known label.")
        scored = Scored(rows, self.decisions, tuple(notes))
        if not labelled:
            return scored
        best = int(self._paid_by_action.argmin())
        single = best, float(self._paid_by_action[best] / labelled)
        return replace(scored, confusion=self._confusion, mean_cost=self._paid / labelled, best_single=single)
