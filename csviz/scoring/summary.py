"""What scoring a file came to: the counts, the limits, the cost and the drift.

Saying what scoring a file came to, in the same words for the window, the command and the report.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.text import counted, format_count, format_number, listed
from csviz.costs.limit import Limit, Measure, best_allowed_answer, percent
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import HeldOutPerformance, Mean, Shares
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.encoding import UNSEEN
from csviz.runtime.reading.new_rows import category_positions
from csviz.scoring.added_columns import own_expected_costs
from csviz.scoring.deciding import DecidedBlock
from csviz.scoring.drift import Drift, broken_promises, column_drift, share_drift

_SAMPLED_ROWS = 4000  # enough to find any drift of the size that is reported
_MOST_CAUSES = 100


@dataclass(frozen=True, eq=False)
class ScoringSummary:
    """In the order of the model's `costs.actions` and `costs.classes`. Rows with no decision are in no figure."""

    rows: int  # all that were written
    decisions: Ints  # how many rows each action got
    notes: tuple[str, ...]
    drift: tuple[Drift, ...] = ()
    causes: tuple[str, ...] = ()  # the commonest reasons why a row has no decision
    limits: tuple[Measure, ...] = ()  # those of the model's limits that the file can test
    promise: HeldOutPerformance | None = None  # what the model did on its test rows, without any counts
    overruled: int = 0  # the rows that counts gave another action than the model's own
    expected_cost: float | None = None  # a row, by the model's probabilities if it has any
    labelled: int = 0  # the rows that the following figures rest on
    weight: str | None = None  # the column by which they are weighted
    confusion: Floats | Ints | None = None  # [action, actual]; None if no row has a label
    mean_cost: float | None = None
    best_single: tuple[int, float] | None = None  # the cheapest one action that keeps the limits, and its mean cost
    saving: float | None = None  # a row, against the promise's single answer
    as_promised: bool | None = None  # None without labels or a promise, or where counts overruled the model
    outcome: Outcome | None = None  # of the rows that have a label, if it was asked for
    quotes_cells: bool = False  # whether its notes, causes or drift give cells of individual rows

    @property
    def decided(self) -> int:
        """The number of rows that got a decision."""
        return int(self.decisions.sum())

    @property
    def undecided(self) -> int:
        """The number of rows that got none."""
        return self.rows - self.decided

    @property
    def keeps_limits(self) -> bool:
        """Whether no limit was broken by more than chance explains."""
        return all(measure.kept for measure in self.limits)


class Tally:
    """Sums up scored blocks. Its memory does not grow with the rows, unless it is to `keep_outcome`."""

    def __init__(self, model: TableModel, keep_outcome: bool) -> None:
        self._model = model
        self._promise = model.memory.promise if model.memory else None
        self._limits = model.memory.limits if model.memory else ()
        if self._promise and model.surcharges is not None and not self._limits:
            # The file does not say what its limits are, so its single answer may be one that they forbid.
            self._promise = replace(self._promise, baseline=None, saving=None)
        n_actions = len(model.costs.actions)
        n_classes = len(model.costs.classes)
        self.n_rows = 0
        self.n_decided = 0
        self._overruled = 0
        self._unweighable = 0
        self._is_weighted = False
        self._causes: Counter[str] = Counter()
        self._strange_labels: dict[str, None] = {}
        self._decisions = np.zeros(n_actions, np.intp)
        self._own_cases = np.zeros(n_actions)  # by the model's own decision
        # By [action, actual], with a last column for the rows that have no label.
        self._rows = np.zeros((n_actions, n_classes + 1), np.intp)
        self._cases = np.zeros((n_actions, n_classes + 1))
        self._squared_weights = np.zeros((n_actions, n_classes + 1))
        self._expected_total = 0.0
        self._paid_by_action = np.zeros(n_actions)
        self._sums = np.zeros((2, 2))  # of the cost and the saving, and of their squares
        self._kept: list[tuple] | None = [] if keep_outcome else None
        self._random = np.random.default_rng(0)
        self._sample = np.empty((0, len(model.inputs) + 1))  # rows of the inputs, and their weights
        self._lots = np.empty(0)

    def add(self, block: DecidedBlock, own_decisions: Ints) -> None:
        """Count a block. `own_decisions` are the model's, before any counts overruled it."""
        memory = self._model.memory
        decisions = block.response.decisions
        self._decisions += np.bincount(decisions, minlength=len(self._decisions))
        self._overruled += int(np.count_nonzero(decisions != own_decisions))
        if len(self._causes) < _MOST_CAUSES:
            self._causes.update(block.problems[block.problems != ""].tolist())

        cases = np.ones(len(decisions))
        if block.cases is not None:
            self._is_weighted = True
            self._unweighable += int(np.count_nonzero(~(block.cases >= 0)))
            cases = np.where(block.cases >= 0, block.cases, 0.0)
        actual = np.full(len(decisions), -1) if block.labels is None else self._classes(block.labels)
        cells = (decisions, actual)
        np.add.at(self._rows, cells, cases > 0)
        np.add.at(self._cases, cells, cases)
        # In a table of counts each case is an observation; in a sample each row is one.
        np.add.at(self._squared_weights, cells, cases if memory and memory.weights_are_counts else cases**2)
        self._own_cases += np.bincount(own_decisions, cases, len(self._decisions))

        expected = own_expected_costs(self._model, block)
        if expected is not None:
            self._expected_total += float(cases @ expected[np.arange(len(decisions)), decisions])
        if memory:
            self._add_to_sample(np.column_stack([block.stored, cases]))
        if block.labels is not None:
            self._add_costs(block, actual, cases)
        self.n_rows += len(block.problems)
        self.n_decided += len(decisions)

    def scored(self, notes: list[str], accepted: Sequence[Drift] = ()) -> ScoringSummary:
        """Return the figures of all the blocks. `accepted` are the faults of columns that the person let pass."""
        memory = self._model.memory
        labelled = int(self._rows[:, :-1].sum())
        measures = [self._measure(limit) for limit in self._limits]
        total_cases = self._cases.sum()
        scored = ScoringSummary(
            self.n_rows,
            self._decisions,
            (*notes, *self._notes(labelled)),
            (*accepted, *(one for one in self._drift() if one.column not in {other.column for other in accepted})),
            causes=tuple(cause for cause, _ in self._causes.most_common(3)),
            limits=tuple(measure for measure in measures if measure.rows),
            promise=self._promise,
            overruled=self._overruled,
            expected_cost=self._expected_total / total_cases if self._model.is_calibrated and total_cases else None,
            labelled=labelled,
            weight=memory.weight if memory and self._is_weighted else None,
        )
        return self._priced(scored) if labelled else scored

    def _notes(self, labelled: int) -> list[str]:
        """Return notes on the rows that the figures leave out, and on the counts."""
        notes = []
        if self._strange_labels and not labelled:
            notes.append(
                f"No label in the file ({listed(self._strange_labels, 5)}) is one of the model's classes "
                f"({listed(self._model.costs.classes)}), so there is no cost."
            )
        elif self._strange_labels:
            notes.append(f"The model has no costs for the label {listed(self._strange_labels, 5)}.")
        if 0 < labelled < self.n_decided:
            notes.append(f"The cost and the confusion cover the {counted(labelled, 'row')} with a known label.")
        if self._unweighable:
            rows = counted(self._unweighable, "row")
            notes.append(f"The cost and the limits leave out {rows} with no weight, or a negative one.")
        if self._overruled:
            notes.append(f"To keep to the counts, {counted(self._overruled, 'row')} got another action than the best.")
        return notes

    def _drift(self) -> list[Drift]:
        """Return what has moved since training among the columns, the labels and the model's own decisions."""
        model = self._model
        if model.memory is None:
            return []

        def shares(cases: Floats, columns: slice) -> Shares:
            return Shares(tuple((cases / (cases.sum() or 1)).tolist()), self._effective_rows(columns))

        classes = shares(self._cases[:, :-1].sum(axis=0), slice(-1))
        actions = shares(self._own_cases, slice(None))
        moved_columns = column_drift(model.memory, model.inputs, self._sample[:, :-1], self._sample[:, -1])
        return moved_columns + share_drift(model.memory, model.costs, model.label, classes, actions)

    def _effective_rows(self, columns: slice) -> float:
        """Return how many independent rows the weighted rows of these classes amount to, by Kish's formula."""
        squares = self._squared_weights[:, columns].sum()
        return round(float(self._cases[:, columns].sum() ** 2 / squares), 6) if squares else 0.0

    def _measure(self, limit: Limit) -> Measure:
        """Measure a limit on the rows of its class; or if it limits an action's workload, on all, labelled or not."""
        costs = self._model.costs
        _, actual = limit.place(costs.actions, costs.classes)
        columns = slice(None) if actual is None else slice(actual, actual + 1)
        cells = limit.cells(costs.actions, costs.classes)
        against = np.column_stack([cells, cells.any(axis=1) & (actual is None)])
        cases = self._cases[:, columns].sum()
        share = float(self._cases[against].sum() / cases) if cases else math.nan
        count = int(self._rows[against].sum())
        return Measure(limit, count, int(self._rows[:, columns].sum()), share, self._effective_rows(columns))

    def _priced(self, scored: ScoringSummary) -> ScoringSummary:
        """Return `scored` with the figures of the labelled rows."""
        costs = self._model.costs
        confusion = self._cases[:, :-1]
        cases = confusion.sum()
        effective_rows = self._effective_rows(slice(-1))
        means, squares = self._sums / cases
        spreads = np.sqrt(np.maximum(squares - means**2, 0))
        cost, saving = (
            Mean(mean, spread / math.sqrt(effective_rows), spread)
            for mean, spread in zip(means.tolist(), spreads.tolist(), strict=True)
        )
        single_costs = self._paid_by_action / cases
        has_unknown_limits = self._model.surcharges is not None and not self._limits
        best = None if has_unknown_limits else best_allowed_answer(self._limits, costs, single_costs)
        scored = replace(
            scored,
            confusion=confusion if (confusion % 1).any() else confusion.astype(np.intp),
            mean_cost=cost.value,
            best_single=None if best is None else (best, float(single_costs[best])),
            outcome=self._outcome(),
        )
        if self._promise is None:
            return scored
        scored = replace(scored, saving=None if self._promise.baseline is None else saving.value)
        if self._overruled:
            return scored
        broken = broken_promises(self._promise, costs, cost, saving, effective_rows)
        return replace(scored, as_promised=scored.keeps_limits and not broken, drift=(*scored.drift, *broken))

    def _outcome(self) -> Outcome | None:
        """Return the labelled rows' decisions with their costs, if they were kept."""
        if not self._kept:
            return None
        costs, *parts = zip(*self._kept, strict=True)
        table = costs[0] if costs[0].ndim == 2 else np.concatenate(costs)
        rows, actual, decisions, preference, cases = (np.concatenate(part) for part in parts)
        weights = cases / cases.mean()
        return Outcome(rows, actual, decisions, table, weights, preference, cases=cases if self._is_weighted else None)

    def _classes(self, labels: Texts) -> Ints:
        """Return each label's position among the classes, or -1 where it has none."""
        classes = self._model.costs.classes
        memory = self._model.memory
        positions = category_positions(labels.distinct, classes)
        if memory and memory.former_names:
            # Next month's file comes from where the training file did, so there an old name keeps its old meaning.
            former = category_positions(labels.distinct, list(memory.former_names))
            places = np.array([classes.index(name) for name in memory.former_names.values()])
            positions[former >= 0] = places[former[former >= 0].astype(np.intp)]
        if len(self._strange_labels) < 10:
            strange = np.unique(labels.codes[positions[labels.codes] == UNSEEN])[:10]
            self._strange_labels |= {labels.distinct[code]: None for code in strange}
        return np.nan_to_num(positions, nan=-1).astype(np.intp)[labels.codes]

    def _add_costs(self, block: DecidedBlock, actual: Ints, cases: Floats) -> None:
        """Add what the labelled rows cost, and what they would have cost under each single answer."""
        known = np.flatnonzero((actual >= 0) & (cases > 0))
        if not len(known):
            return
        classes = actual[known]
        decisions = block.response.decisions[known]
        costs = self._model.costs_at(block.cost_columns)
        prices = np.broadcast_to(costs, (len(actual), *costs.shape[-2:]))[known, :, classes]
        paid = prices[np.arange(len(known)), decisions]
        baseline = self._promise.baseline if self._promise else None
        figures = np.array([paid, prices[:, baseline or 0] - paid])
        self._sums += figures @ cases[known], figures**2 @ cases[known]
        self._paid_by_action += cases[known] @ prices
        if self._kept is not None:
            table = costs if costs.ndim == 2 else costs[known]
            preference = block.response.preference[known]
            self._kept.append((table, self.n_rows + block.rows[known], classes, decisions, preference, cases[known]))

    def _add_to_sample(self, rows: Floats) -> None:
        """Keep a uniform sample of the rows: each draws a lot, and the lowest stay."""
        lots = self._random.random(len(rows))
        hopeful = lots < (self._lots.max() if len(self._lots) == _SAMPLED_ROWS else 1)
        lots = np.append(self._lots, lots[hopeful])
        kept = np.argsort(lots)[:_SAMPLED_ROWS]
        self._lots = lots[kept]
        self._sample = np.concatenate([self._sample, rows[hopeful]])[kept]


def undecided_sentence(scored: ScoringSummary) -> str:
    """Return how many rows got no decision and why, or nothing if all got one."""
    if not scored.undecided:
        return ""
    rows = counted(scored.undecided, "row")
    others = ", and other causes" if len(scored.causes) > 1 else ""
    return f"{rows} got no decision ({scored.causes[0]}{others}). See the column 'problem'."


def limit_verdict(measure: Measure) -> str:
    """Return whether a limit held on the file's rows, as a sentence without its full stop."""
    if not measure.kept:
        verdict = "was broken"
    elif measure.is_over:
        verdict = "was exceeded, but by no more than chance explains"
    else:
        verdict = "held"
    return f"The limit of {measure.limit} {verdict}"


def limit_sentence(measure: Measure) -> str:
    """Return whether a limit held on the file's rows, with the share and its interval."""
    low, high = (percent(end, 2) for end in measure.interval)
    weighted = "" if measure.effective_rows == measure.rows else " by weight"
    return (
        f"{limit_verdict(measure)}: {measure.count:,} of {measure.rows:,}, "
        f"{percent(measure.share)}{weighted} (95% interval {low} to {high})."
    )


def cost_sentences(scored: ScoringSummary, costs: CostSheet) -> list[str]:
    """Return what the labelled rows cost, beside the best single answer and the promise. Without labels, nothing."""
    if scored.confusion is None or scored.mean_cost is None:
        return []
    cases = scored.confusion.sum()
    unit = "row"
    basis = counted(scored.labelled, "labelled row")
    if scored.weight is not None:
        unit = "case"
        basis = f"{format_count(cases)} cases, by the weights in {scored.weight!r} of {basis}"
    total = costs.amount(scored.mean_cost * cases)
    said = [f"Cost a {unit}: {costs.amount(scored.mean_cost)}, or {total} in total on {basis}."]
    if scored.best_single is not None:
        action, single = scored.best_single
        allowed = " that keeps the limits" if scored.limits else ""
        said.append(f"Best single answer{allowed}: {costs.actions[action]}, {costs.amount(single)} a {unit}.")
    promise = scored.promise
    if promise is not None and not scored.overruled:
        low, high = map(format_number, promise.interval)
        saving = ""
        if promise.saving is not None and promise.baseline is not None:
            against = costs.actions[promise.baseline]
            saving = f", saving {costs.amount(promise.saving.value)} against always choosing {against!r}"
        said.append(
            f"Promised on {counted(promise.rows, 'test row')}: {costs.amount(promise.cost.value)} a {unit} "
            f"(95% interval {low} to {high}){saving}."
        )
    verdict = promise_verdict(scored)
    return [*said, verdict] if verdict else said


def promise_verdict(scored: ScoringSummary) -> str:
    """Return whether the model did as it did on its test rows, or nothing if the file cannot tell."""
    if scored.promise is not None and scored.overruled:
        return "The counts changed some decisions, so the cost on the test rows does not apply."
    if not scored.keeps_limits:
        return "The model did not keep its promise: a limit was broken."
    if scored.as_promised is None:
        return ""
    if scored.saving is None:
        return f"The cost is {'within' if scored.as_promised else 'outside'} what was promised."
    if scored.as_promised:
        return "The cost and the saving are within what was promised."
    return "The cost or the saving is outside what was promised."
