"""What scoring a file came to."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.analysis.drift import Drift, broken_promises, column_drift, share_drift
from csviz.common.arrays import Floats, Ints
from csviz.common.text import counted, listed
from csviz.costs.outcome import Outcome
from csviz.exports.scored_rows.deciding import Decided
from csviz.models.memory import Mean, Promise
from csviz.models.table_model import TableModel
from csviz.readers.formats.table import Texts
from csviz.readers.new_rows import UNSEEN, category_positions

_SAMPLED_ROWS = 4000  # enough to find any drift of the size that is reported


@dataclass(frozen=True, eq=False)
class Scored:
    """In the order of the model's `costs.actions` and `costs.classes`."""

    rows: int
    decisions: Ints  # how many rows each action got
    notes: tuple[str, ...]
    drift: tuple[Drift, ...] = ()
    promise: Promise | None = None
    confusion: Ints | None = None  # [action, actual], over the rows that have a label; None if none has
    mean_cost: float | None = None
    best_single: tuple[int, float] | None = None  # the cheapest one action for all those rows, and its mean cost
    saving: float | None = None  # a row, against the promise's single answer
    as_promised: bool | None = None  # None without labels or a promise, or where counts overruled the model
    outcome: Outcome | None = None  # of the rows that have a label, if it was asked for


class Tally:
    """Its memory does not grow with the rows, unless it is to `keep_outcome`."""

    def __init__(self, model: TableModel, keep_outcome: bool) -> None:
        self._model, self._inputs = model, model.inputs
        self._promise = model.memory.promise if model.memory else None
        actions, classes = len(model.costs.actions), len(model.costs.classes)
        self.rows = self._overruled = 0
        self._decisions, self._own_decisions = np.zeros((2, actions), np.intp)
        self._confusion = np.zeros((actions, classes), np.intp)
        self._paid_by_action = np.zeros(actions)
        self._sums = np.zeros((2, 2))  # of the cost and the saving, and of their squares
        self._strange_labels: dict[str, None] = {}
        self._kept: list[tuple] | None = [] if keep_outcome else None
        self._random = np.random.default_rng(0)
        self._sample, self._lots = np.empty((0, len(self._inputs))), np.empty(0)

    def add(self, rows: Decided, own_decisions: Ints) -> None:
        """`own_decisions` are the model's, before any counts overruled it."""
        decisions = rows.response.decisions
        self._decisions += np.bincount(decisions, minlength=len(self._decisions))
        self._own_decisions += np.bincount(own_decisions, minlength=len(self._decisions))
        self._overruled += int((decisions != own_decisions).sum())
        if self._model.memory:
            self._add_to_sample(rows.stored)
        if rows.labels is not None:
            self._add_costs(rows, self._classes(rows.labels))
        self.rows += len(decisions)

    def scored(self, notes: list[str]) -> Scored:
        model, labelled = self._model, int(self._confusion.sum())
        if self._strange_labels and not labelled:
            notes.append(
                f"No label in the file ({listed(self._strange_labels, 5)}) is one of the model's classes "
                f"({listed(model.costs.classes)}), so there is no cost."
            )
        elif self._strange_labels:
            notes.append(f"The model has no costs for the label {listed(self._strange_labels, 5)}.")
        if 0 < labelled < self.rows:
            notes.append(f"The cost and the confusion cover the {counted(labelled, 'row')} with a known label.")
        if self._overruled:
            notes.append(f"To keep to the counts, {counted(self._overruled, 'row')} got another action than the best.")
        drift = []
        if memory := model.memory:
            drift += column_drift(memory, self._inputs, self._sample)
            drift += share_drift(memory, model.costs, model.label, self._confusion.sum(axis=0), self._own_decisions)
        scored = Scored(self.rows, self._decisions, tuple(notes), tuple(drift), self._promise)
        return self._priced(scored, labelled) if labelled else scored

    def _priced(self, scored: Scored, labelled: int) -> Scored:
        means, squares = self._sums / labelled
        spreads = np.sqrt(np.maximum(squares - means**2, 0)).tolist()
        cost, saving = (Mean(m, s / labelled**0.5, s) for m, s in zip(means.tolist(), spreads, strict=True))
        best = int(self._paid_by_action.argmin())
        single = best, float(self._paid_by_action[best] / labelled)
        scored = replace(scored, confusion=self._confusion, mean_cost=cost.value, best_single=single)
        if self._kept:
            costs, *parts = zip(*self._kept, strict=True)
            table = costs[0] if costs[0].ndim == 2 else np.concatenate(costs)
            rows, actual, decisions, preference = (np.concatenate(part) for part in parts)
            scored = replace(scored, outcome=Outcome(rows, actual, decisions, table, np.ones(labelled), preference))
        if self._promise is None:
            return scored
        if self._overruled:
            return replace(scored, saving=saving.value)
        broken = broken_promises(self._promise, self._model.costs, cost, saving, labelled)
        return replace(scored, saving=saving.value, as_promised=not broken, drift=(*scored.drift, *broken))

    def _classes(self, labels: Texts) -> Floats:
        """Positions among the classes; negative or NaN where there is none."""
        classes, memory = self._model.costs.classes, self._model.memory
        positions = category_positions(labels.distinct, classes)
        if memory and memory.former_names:
            # Next month's file comes from where the training file did, so there an old name keeps its old meaning.
            former = category_positions(labels.distinct, list(memory.former_names))
            places = np.array([classes.index(name) for name in memory.former_names.values()])
            positions[former >= 0] = places[former[former >= 0].astype(np.intp)]
        if len(self._strange_labels) < 10:
            self._strange_labels |= {labels.distinct[at]: None for at in np.flatnonzero(positions == UNSEEN)[:10]}
        return positions[labels.codes]

    def _add_costs(self, rows: Decided, actual: Floats) -> None:
        known = np.flatnonzero(actual >= 0)
        classes, decisions = actual[known].astype(np.intp), rows.response.decisions[known]
        costs = self._model.costs_at(rows.cost_columns)
        prices = np.broadcast_to(costs, (len(actual), *self._confusion.shape))[known, :, classes]
        paid = prices[np.arange(len(known)), decisions]
        figures = np.array([paid, prices[:, self._promise.baseline if self._promise else 0] - paid])
        np.add.at(self._confusion, (decisions, classes), 1)
        self._sums += figures.sum(axis=1), (figures**2).sum(axis=1)
        self._paid_by_action += prices.sum(axis=0)
        if self._kept is not None:
            table = costs if costs.ndim == 2 else costs[known]
            self._kept.append((table, self.rows + known, classes, decisions, rows.response.preference[known]))

    def _add_to_sample(self, stored: Floats) -> None:
        """Each row draws a lot, and the lowest stay."""
        lots = self._random.random(len(stored))
        hopeful = lots < (self._lots.max() if len(self._lots) == _SAMPLED_ROWS else 1)
        lots, rows = np.append(self._lots, lots[hopeful]), np.concatenate([self._sample, stored[hopeful]])
        kept = np.argsort(lots)[:_SAMPLED_ROWS]
        self._lots, self._sample = lots[kept], rows[kept]
