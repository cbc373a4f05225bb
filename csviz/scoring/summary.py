"""The summary of a scored file: the decisions, the limits, the cost and the drift.

`Tally` sums up the blocks into a `ScoringSummary`.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.text import counted, listed
from csviz.constraints.limit import Limit, Measure, best_feasible_action, measure_precision
from csviz.costs.outcome import Outcome
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import HeldOutPerformance, Mean, Shares
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.encoding import UNSEEN
from csviz.runtime.reading.new_rows import category_positions
from csviz.scoring.added_columns import expected_costs_as_given
from csviz.scoring.deciding import DecidedBlock
from csviz.scoring.drift import Drift, broken_promises, column_drift, share_drift
from csviz.scoring.plans import Plan

_SAMPLE_SIZE = 4000  # rows: enough to find any drift of the size that is reported
_MAX_CAUSES_COUNTED = 100
_MAX_CAUSES_NAMED = 3
_MAX_UNKNOWN_LABELS = 10

# The tally's matrices are indexed [action, actual class], with a last column for the rows that have no label.
_LABELLED = slice(-1)
_ALL_ROWS = slice(None)


@dataclass(frozen=True, eq=False)
class ScoringSummary:
    """What scoring a file came to. Rows with no decision are in no figure but `rows`.

    Arrays are in the order of the model's `costs.actions` and `costs.classes`.
    """

    rows: int  # all that were written
    decisions: Ints  # how many rows each action got
    notes: tuple[str, ...]
    drift: tuple[Drift, ...] = ()
    causes: tuple[str, ...] = ()  # the commonest reasons why a row has no decision
    limits: tuple[Measure, ...] = ()  # those of the model's limits that the file can test
    promise: HeldOutPerformance | None = None  # what the model did on its test rows, without any capacities
    plans: tuple[Plan, ...] = ()  # what each capacity is expected to bring
    count_limits: tuple[Limit, ...] = ()  # each capacity that is less than the decided rows, as a share of them
    overruled: int = 0  # the number of rows that capacities gave another action than the model's own
    expected_cost: float | None = None  # the mean, by the model's probabilities if it has any
    labelled: int = 0  # the number of rows that the following figures rest on
    weight: str | None = None  # the column by which they are weighted
    confusion: Floats | Ints | None = None  # [action, actual]; None if no row has a label
    mean_cost: float | None = None
    best_single: tuple[int, float] | None = None  # the cheapest one action within the limits and counts, and its cost
    saving: float | None = None  # the mean, against the promise's single answer
    as_promised: bool | None = None  # None without labels or a promise, or where capacities overruled the model
    outcome: Outcome | None = None  # of the rows that have a label, if it was asked for
    quotes_cells: bool = False  # whether its notes, causes or drift give cells of individual rows

    @property
    def decided(self) -> int:
        """The number of rows that got a decision."""
        return int(self.decisions.sum())

    @property
    def undecided(self) -> int:
        """The number of rows that got no decision."""
        return self.rows - self.decided

    @property
    def keeps_limits(self) -> bool:
        """Whether no limit was broken by more than chance explains."""
        return all(measure.kept for measure in self.limits)


@dataclass(frozen=True)
class _LabelledRows:
    """The rows of one block that have a known label and a positive weight, kept to make an `Outcome` of."""

    positions: Ints  # in the file
    y: Ints
    decisions: Ints
    preference: Floats  # (n_rows, n_actions)
    weights: Floats
    costs: Floats  # (n_actions, n_classes), or (n_rows, n_actions, n_classes) if they vary by row


class _Reservoir:
    """A uniform random sample of a stream of rows. Each row draws a random key, and those with the lowest stay."""

    def __init__(self, n_columns: int) -> None:
        self.rows = np.empty((0, n_columns))
        self._keys = np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, rows: Floats) -> None:
        """Offer rows, of shape (n_rows, n_columns), to the sample."""
        new_keys = self._random.random(len(rows))
        threshold = self._keys.max() if len(self._keys) == _SAMPLE_SIZE else 1
        is_candidate = new_keys < threshold
        keys = np.append(self._keys, new_keys[is_candidate])
        kept = np.argsort(keys)[:_SAMPLE_SIZE]
        self._keys = keys[kept]
        self.rows = np.concatenate([self.rows, rows[is_candidate]])[kept]


class Tally:
    """Sums up scored blocks. Its memory does not grow with the rows, unless it is to `keep_outcome`."""

    def __init__(self, model: TableModel, capacities: Mapping[int, int], keep_outcome: bool) -> None:
        self._model = model
        self._capacities = capacities
        self._keep_outcome = keep_outcome
        self._promise = model.memory.promise if model.memory else None
        self._limits = model.memory.limits if model.memory else ()
        # A model file may keep limits without saying what they are. Any single answer may be one that they forbid.
        self._has_unknown_limits = model.surcharges is not None and not self._limits
        if self._promise and self._has_unknown_limits:
            self._promise = replace(self._promise, baseline=None, saving=None)

        self.n_rows = 0
        self.n_decided = 0
        self._n_overruled = 0
        self._n_without_weight = 0
        self._is_weighted = False
        self._causes: Counter[str] = Counter()
        self._unknown_labels: dict[str, None] = {}  # used as an ordered set

        n_actions = len(model.costs.actions)
        n_classes = len(model.costs.classes)
        self._decision_counts = np.zeros(n_actions, np.intp)
        self._weights_by_model_decision = np.zeros(n_actions)
        self._row_counts = np.zeros((n_actions, n_classes + 1), np.intp)
        self._weights = np.zeros((n_actions, n_classes + 1))
        self._squared_weights = np.zeros((n_actions, n_classes + 1))

        self._total_expected_cost = 0.0
        self._single_answer_totals = np.zeros(n_actions)  # what the labelled rows would cost under each one action
        self._sums = np.zeros(2)  # of the cost and of the saving
        self._sums_of_squares = np.zeros(2)
        self._labelled_rows: list[_LabelledRows] = []
        self._sample = _Reservoir(len(model.inputs) + 1)  # the inputs, and then the weight

    def add(self, block: DecidedBlock, model_decisions: Ints) -> None:
        """Count a block. `model_decisions` are the model's own, before any capacities overruled it."""
        training = self._model.memory
        decisions = block.response.decisions
        n_actions = len(self._decision_counts)
        self._decision_counts += np.bincount(decisions, minlength=n_actions)
        self._n_overruled += int(np.count_nonzero(decisions != model_decisions))
        if len(self._causes) < _MAX_CAUSES_COUNTED:
            self._causes.update(block.problems[block.problems != ""].tolist())

        weights = np.ones(len(decisions))
        if block.weights is not None:
            has_weight = block.weights >= 0  # false for NaN too
            weights = np.where(has_weight, block.weights, 0.0)
            self._is_weighted = True
            self._n_without_weight += int(np.count_nonzero(~has_weight))
        y = np.full(len(decisions), -1) if block.labels is None else self._encode_labels(block.labels)
        # In a table of counts each case is an observation; in a sample each row is one.
        squared_weights = weights if training and training.weights_are_counts else weights**2
        np.add.at(self._row_counts, (decisions, y), weights > 0)
        np.add.at(self._weights, (decisions, y), weights)
        np.add.at(self._squared_weights, (decisions, y), squared_weights)
        self._weights_by_model_decision += np.bincount(model_decisions, weights, n_actions)

        expected_costs = expected_costs_as_given(self._model, block)
        if expected_costs is not None:
            self._total_expected_cost += float(weights @ expected_costs[np.arange(len(decisions)), decisions])
        if training:
            self._sample.add(np.column_stack([block.inputs, weights]))
        if block.labels is not None:
            self._add_costs(block, y, weights)
        self.n_rows += len(block.problems)
        self.n_decided += len(decisions)

    def summary(self, notes: list[str], accepted_drift: Sequence[Drift] = ()) -> ScoringSummary:
        """Return the figures of all the blocks. `accepted_drift` are mismatches of columns that the user let pass."""
        training = self._model.memory
        n_labelled = int(self._row_counts[:, _LABELLED].sum())
        measures = [self._measure(limit) for limit in self._limits]
        accepted_columns = {drift.column for drift in accepted_drift}
        other_drift = [drift for drift in self._drift() if drift.column not in accepted_columns]
        total_weight = self._weights.sum()
        has_expected_cost = self._model.is_calibrated and total_weight > 0
        summary = ScoringSummary(
            rows=self.n_rows,
            decisions=self._decision_counts,
            notes=(*notes, *self._notes(n_labelled)),
            drift=(*accepted_drift, *other_drift),
            causes=tuple(cause for cause, _ in self._causes.most_common(_MAX_CAUSES_NAMED)),
            limits=tuple(measure for measure in measures if measure.rows),
            promise=self._promise,
            count_limits=self._count_limits(),
            overruled=self._n_overruled,
            expected_cost=self._total_expected_cost / total_weight if has_expected_cost else None,
            labelled=n_labelled,
            weight=training.weight if training and self._is_weighted else None,
        )
        return self._with_costs(summary) if n_labelled else summary

    def _count_limits(self) -> tuple[Limit, ...]:
        """Return a limit for each capacity that rules out giving its action to every row."""
        actions = self._model.costs.actions
        return tuple(
            Limit(at_most=count / self.n_decided, predicted=actions[action])
            for action, count in self._capacities.items()
            if count < self.n_decided
        )

    def _encode_labels(self, labels: Texts) -> Ints:
        """Return each label's index among the classes, or -1 where it has none, and record unknown labels."""
        classes = self._model.costs.classes
        training = self._model.memory
        class_of_code = category_positions(labels.distinct, classes)
        if training and training.former_names:
            # Next month's file comes from where the training file did, so there an old name keeps its old meaning.
            former_name_of_code = category_positions(labels.distinct, list(training.former_names))
            class_of_former_name = np.array([classes.index(name) for name in training.former_names.values()])
            is_former = former_name_of_code >= 0
            class_of_code[is_former] = class_of_former_name[former_name_of_code[is_former].astype(np.intp)]
        if len(self._unknown_labels) < _MAX_UNKNOWN_LABELS:
            unknown_codes = np.unique(labels.codes[class_of_code[labels.codes] == UNSEEN])
            self._unknown_labels |= {labels.distinct[code]: None for code in unknown_codes[:_MAX_UNKNOWN_LABELS]}
        return np.nan_to_num(class_of_code, nan=-1).astype(np.intp)[labels.codes]

    def _add_costs(self, block: DecidedBlock, block_y: Ints, block_weights: Floats) -> None:
        """Add what the labelled rows cost, and what they would have cost under each single answer."""
        labelled = np.flatnonzero((block_y >= 0) & (block_weights > 0))
        if not len(labelled):
            return
        y = block_y[labelled]
        weights = block_weights[labelled]
        decisions = block.response.decisions[labelled]
        costs = self._model.costs_at(block.cost_columns)
        row_costs = np.broadcast_to(costs, (len(block_y), *costs.shape[-2:]))
        action_costs = row_costs[labelled, :, y]  # (n_labelled, n_actions)
        paid = action_costs[np.arange(len(labelled)), decisions]
        baseline = self._promise.baseline if self._promise else None
        saved = action_costs[:, baseline or 0] - paid  # without a baseline, the saving is never reported
        amounts = np.array([paid, saved])
        self._sums += amounts @ weights
        self._sums_of_squares += amounts**2 @ weights
        self._single_answer_totals += weights @ action_costs
        if self._keep_outcome:
            rows = _LabelledRows(
                positions=self.n_rows + block.rows[labelled],
                y=y,
                decisions=decisions,
                preference=block.response.preference[labelled],
                weights=weights,
                costs=costs if costs.ndim == 2 else costs[labelled],
            )
            self._labelled_rows.append(rows)

    def _notes(self, n_labelled: int) -> list[str]:
        """Return notes on the rows that the figures leave out, and on the capacities."""
        noun = self._model.costs.wording.noun
        notes = []
        if self._unknown_labels and not n_labelled:
            notes.append(
                f"No label in the file ({listed(self._unknown_labels, 5)}) is one of the model's classes "
                f"({listed(self._model.costs.classes)}), so there is no {noun}."
            )
        elif self._unknown_labels:
            notes.append(f"The model has no costs for the label {listed(self._unknown_labels, 5)}.")
        if 0 < n_labelled < self.n_decided:
            notes.append(f"The {noun} and the confusion cover the {counted(n_labelled, 'row')} with a known label.")
        weight = self._model.memory.weight if self._model.memory else None
        if weight is not None and self._row_counts[:, _LABELLED].any() and not self._is_weighted:
            notes.append(f"The file lacks the weight {weight!r}, so each row counts as one case.")
        if self._is_weighted and not self._weights.any():
            notes.append(f"The weight {weight!r} is never above 0, so there is no {noun}.")
        if self._n_without_weight:
            rows = counted(self._n_without_weight, "row")
            notes.append(f"The {noun} and the limits leave out {rows} with no weight, or a negative one.")
        if self._n_overruled:
            rows = counted(self._n_overruled, "row")
            notes.append(f"To keep to the counts, {rows} got another action than the best.")
        return notes

    def _drift(self) -> list[Drift]:
        """Return what has drifted since training among the columns, the labels and the model's own decisions."""
        model = self._model
        if model.memory is None:
            return []
        class_shares = self._shares(self._weights[:, _LABELLED].sum(axis=0), _LABELLED)
        action_shares = self._shares(self._weights_by_model_decision, _ALL_ROWS)
        sample = self._sample.rows
        required = {*model.reader.scores, *model.costs.columns}
        drift = column_drift(model.memory, model.inputs, sample[:, :-1], weights=sample[:, -1], required=required)
        return drift + share_drift(model.memory, model.costs, model.label, class_shares, action_shares)

    def _shares(self, weights: Floats, classes: slice) -> Shares:
        """Return total weights as shares, which were observed on the rows of `classes`."""
        shares = weights / (weights.sum() or 1)
        return Shares(tuple(shares.tolist()), self._effective_rows(classes))

    def _effective_rows(self, classes: slice) -> float:
        """Return how many independent rows the weighted rows of these classes amount to, by Kish's formula."""
        sum_of_squares = self._squared_weights[:, classes].sum()
        if not sum_of_squares:
            return 0.0
        return round(float(self._weights[:, classes].sum() ** 2 / sum_of_squares), 6)

    def _measure(self, limit: Limit) -> Measure:
        """Measure a limit on the labelled rows; or if it limits an action's workload, on all, labelled or not."""
        costs = self._model.costs
        are_counts = self._model.memory is not None and self._model.memory.weights_are_counts
        observations = self._weights if are_counts else self._row_counts
        if limit.is_floor:
            sums = (table[:, _LABELLED].astype(float) for table in (observations, self._weights, self._squared_weights))
            return measure_precision(limit, costs.outline, *sums)
        _, actual = limit.indices(costs.outline)
        classes = _ALL_ROWS if actual is None else slice(actual, actual + 1)
        labelled_cells = limit.cells(costs.outline)
        unlabelled_cells = labelled_cells.any(axis=1) & (actual is None)
        is_counted = np.column_stack([labelled_cells, unlabelled_cells])
        total_weight = self._weights[:, classes].sum()
        share = float(self._weights[is_counted].sum() / total_weight) if total_weight else math.nan
        count = round(float(observations[is_counted].sum()))
        n_rows = round(float(observations[:, classes].sum()))
        return Measure(limit, count, n_rows, share, self._effective_rows(classes))

    def _with_costs(self, summary: ScoringSummary) -> ScoringSummary:
        """Return `summary` with the figures of the labelled rows, and with whether they are as promised."""
        costs = self._model.costs
        confusion = self._weights[:, _LABELLED]
        total_weight = confusion.sum()
        effective_rows = self._effective_rows(_LABELLED)
        means = self._sums / total_weight
        deviations = np.sqrt(np.maximum(self._sums_of_squares / total_weight - means**2, 0))
        cost, saving = (
            Mean(mean, deviation / math.sqrt(effective_rows), deviation)
            for mean, deviation in zip(means.tolist(), deviations.tolist(), strict=True)
        )
        single_costs = self._single_answer_totals / total_weight
        limits = (*self._limits, *summary.count_limits)
        best = None
        if not self._has_unknown_limits:
            best = best_feasible_action(limits, costs, single_costs, confusion.sum(axis=0))
        has_fractions = (confusion % 1).any()
        summary = replace(
            summary,
            confusion=confusion if has_fractions else confusion.astype(np.intp),
            mean_cost=cost.value,
            best_single=None if best is None else (best, float(single_costs[best])),
            outcome=self._outcome(),
        )
        if self._promise is None:
            return summary
        if self._promise.baseline is not None:
            summary = replace(summary, saving=saving.value)
        if self._n_overruled:
            return summary
        broken = broken_promises(self._promise, costs, cost, saving, effective_rows)
        return replace(summary, as_promised=summary.keeps_limits and not broken, drift=(*summary.drift, *broken))

    def _outcome(self) -> Outcome | None:
        """Return the labelled rows' decisions with their costs, if they were kept."""
        blocks = self._labelled_rows
        if not blocks:
            return None
        costs = blocks[0].costs
        if costs.ndim > 2:
            costs = np.concatenate([block.costs for block in blocks])
        weights = np.concatenate([block.weights for block in blocks])
        return Outcome(
            np.concatenate([block.positions for block in blocks]),
            np.concatenate([block.y for block in blocks]),
            np.concatenate([block.decisions for block in blocks]),
            costs,
            weights / weights.mean(),
            np.concatenate([block.preference for block in blocks]),
            cases=weights if self._is_weighted else None,
            right_actions=self._model.costs.right_actions,
        )
