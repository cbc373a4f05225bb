"""The result of running an experiment, and the evaluation that prices a model's decisions on rows of the data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedArray, apply_cached, cached
from csviz.common.progress import checkpoint, quietly
from csviz.common.quality import Quality
from csviz.common.text import counted, format_count
from csviz.constraints.frontier import Frontier, selected_limit, trace_frontier
from csviz.constraints.limit_search import LimitSearch
from csviz.constraints.limit_summary import LimitSummary
from csviz.constraints.range_summary import RangeSummary
from csviz.costs.intervals import design_effect
from csviz.costs.outcome import Outcome, share_weights
from csviz.data.dataset import Dataset
from csviz.data.encoding import stored_features
from csviz.data.splits import Split, groups_and_times
from csviz.experiment.encoded import Encoded, cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.stages import Stages
from csviz.experiment.table_model import TableModel
from csviz.models.abilities import TrainsInSteps
from csviz.models.history import Step
from csviz.runtime.decisions import Response

Part = Literal["train", "test"]

_BATCH_ROWS = 20_000
_MAX_CACHED_CELLS = 500_000  # of data whose rows are kept, encoded, for the next model
_N_PERIODS = 10  # that rows in time order are cut into
_MIN_ROWS_PER_PERIOD = 3
_MAX_CHANCE_DESIGN_EFFECT = 1.88  # its 95th percentile if time does not matter: chi-squared over its 9 degrees


@dataclass(frozen=True, eq=False)
class Result:
    """A fitted model with its priced decisions.

    Attributes
    ----------
    data
        The experiment's data, with the features that the model sees.
    model
        The fitted model. Under cross-validation, it is the one trained on all the rows.
    train, test
        The outcomes on the training and test rows. Under cross-validation, `test` pools the held-out folds.
    chosen
        The settings that were tuned on the training rows.
    notes
        What training found that the user should know.
    seconds
        How long the run took.
    stages
        The pipeline that made it, whose cache its baselines and sweeps reuse.
    folds
        Under cross-validation, each fold's model and the indices of the rows that were held out of it.
    """

    experiment: Experiment
    data: Dataset
    model: TableModel
    train: Outcome
    test: Outcome | None
    chosen: Mapping[str, Any] = field(default_factory=dict)
    converged: bool = True
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    quality: Quality = Quality.FINAL
    stages: Stages = field(default_factory=Stages)
    folds: tuple[tuple[TableModel, Ints], ...] = ()

    def part(self, wanted: Part) -> Part:
        """Return `wanted`, or "train" if there are no test rows."""
        return wanted if self.test is not None else "train"

    def outcome(self, wanted: Part = "test") -> Outcome:
        """Return the outcome on the wanted rows, or on the training rows if there are no test rows."""
        return self.test if wanted == "test" and self.test is not None else self.train

    def deciders(self, wanted: Part = "test") -> Sequence[tuple[TableModel, Ints]]:
        """Return the models behind `outcome(wanted)`, each with the indices of the rows that it decided."""
        if self.folds and self.part(wanted) == "test":
            return self.folds
        return [(self.model, self.outcome(wanted).rows)]

    def row_noun(self, wanted: Part = "test") -> str:
        """Return what one of the rows behind `outcome(wanted)` is called, such as "test row"."""
        if self.part(wanted) == "train":
            kind = "training"
        elif self.experiment.split.kind == "folds" and not self.data.test_rows:
            kind = "cross-validated"
        elif self.data.fresh_rows:
            kind = "fresh"
        else:
            kind = "test"
        return f"{kind} case" if self.data.from_counts else f"{kind} row"

    def rows_phrase(self, wanted: Part = "test") -> str:
        """Return a phrase for the rows behind `outcome(wanted)`, such as "512 test rows"."""
        outcome = self.outcome(wanted)
        if self.data.from_counts:
            return counted(round(outcome.n_cases), self.row_noun(wanted))
        rows = counted(len(outcome), self.row_noun(wanted))
        return rows if outcome.cases is None else f"{rows} ({format_count(outcome.n_cases)} cases)"

    @cached_property
    def limit_summary(self) -> LimitSummary:
        """How the limits stand, in numbers and in sentences."""
        return LimitSummary(
            finding=self.model.finding,
            confidence=self.experiment.confidence,
            costs=self.experiment.costs,
            own_costs=self.model.costs_at(),
            implied_costs=self.model.implied_costs_at(),
            train=self.train,
            test=self.test,
            row_nouns={"train": self.row_noun("train"), "test": self.row_noun("test")},
            test_phrase=self.rows_phrase(),
            quality=self.quality,
        )

    @cached_property
    def range_summary(self) -> RangeSummary:
        """What the ranges of costs come to, in numbers and in sentences."""
        model = self.model
        return RangeSummary(
            finding=model.finding,
            costs=model.costs,
            chosen_costs=model.settled,
            implied_costs=model.implied_costs_at(),
            is_cost_sensitive=model.estimator.is_cost_sensitive,
        )

    def range_paragraphs(self) -> list[str]:
        """Return the paragraphs of `range_summary`, after counting the rows whose decision depends on the ranges."""
        model = self.model
        if model.finding.regret is None:
            return []
        rows = self.outcome().rows
        X = stored_features(model.encoder, self.data.feature_columns, self.data.X[rows])
        is_sensitive = model.depends_on_ranges(X, cost_columns(model.costs, self.data, rows))
        n_sensitive = None if is_sensitive is None else int(is_sensitive.sum())
        return self.range_summary.paragraphs(n_sensitive, self.rows_phrase())

    def frontier(self, cell: tuple[int, int] | None) -> Iterator[Frontier]:
        """Yield the growing frontier of the limit that a cell of the confusion matrix selects, if there are limits."""
        experiment = self.experiment
        index = selected_limit(experiment.limits_by_place, cell)
        if index is None:
            return
        costs = experiment.costs
        if costs.ranges:
            costs = costs.settled(self.model.acted_on or costs.ends.mean(axis=0))
        with quietly():
            chosen = self.stages.choose(experiment, self.train.rows)
            searcher = self.stages.searcher(replace(experiment, costs=costs), self.train.rows, chosen)
            search = LimitSearch(searcher.held_out, experiment.limits, experiment.confidence)
        yield from trace_frontier(search, index, n_rows=self.model.finding.rows)

    @property
    def history(self) -> Sequence[Step]:
        """The steps of training, if the model records them."""
        return self.model.estimator.history_ if isinstance(self.model.estimator, TrainsInSteps) else ()

    def at_step(self, step: int) -> Result:
        """Return the result as it stood at `history[step]`.

        Under cross-validation it has no test outcome, since the folds had models of their own.
        """
        model = replace(self.model, estimator=self.model.estimator.at_step(step))
        are_test_rows_held_out = self.test is not None and not np.isin(self.test.rows[:1], self.train.rows).any()
        result = self if are_test_rows_held_out else replace(self, test=None)
        return result.with_model(model)

    def with_model(self, model: TableModel) -> Result:
        """Return the result of another model's decisions on the same rows."""
        test = None if self.test is None else evaluate(self.experiment, self.data, model, self.test.rows)
        train = evaluate_training(self.experiment, self.stages, model, self.train.rows)
        return replace(self, model=model, train=train, test=test, folds=())

    def priced_like(self, other: Result, wanted: Part = "test") -> Outcome | None:
        """Return this result's decisions priced at `other`'s costs.

        Return None unless both decided the very same rows, and `other` has all of this result's actions.
        """
        outcome = self.outcome(wanted)
        other_outcome = other.outcome(wanted)
        are_same_rows = self.data.rows_key == other.data.rows_key and np.array_equal(outcome.rows, other_outcome.rows)
        n_classes = len(self.data.classes)
        if not are_same_rows or self.part(wanted) != other.part(wanted) or n_classes != len(other.data.classes):
            return None
        index_in_other = self.experiment.costs.actions_in(other.experiment.costs)
        if index_in_other is None:
            return None
        preference = np.zeros_like(other_outcome.preference)
        np.add.at(preference.T, index_in_other, outcome.preference.T)  # two classes may share an action
        return replace(
            other_outcome,
            decisions=index_in_other[outcome.decisions],
            preference=preference,
            belief=outcome.belief,
            potentials=outcome.potentials,
            probabilities=outcome.probabilities,
        )


# Evaluation


def evaluate(experiment: Experiment, data: Dataset, model: TableModel, rows: Ints) -> Outcome:
    """Price the model's decisions on `rows` of `data`, which has the features that the model sees."""
    is_small = data.X.size <= _MAX_CACHED_CELLS and len(rows) <= _BATCH_ROWS
    to_stored_form = partial(stored_features, model.encoder, data.feature_columns)
    responses = []
    for batch in np.split(rows, range(_BATCH_ROWS, len(rows), _BATCH_ROWS)):
        checkpoint()
        X = _cached_features(data, batch) if is_small else data.X[batch]
        stored = apply_cached(to_stored_form, X, key=model.encoder.inputs)
        responses.append(model.respond(stored, cost_columns(experiment.costs, data, batch)))
    costs = model.costs_at(cost_columns(experiment.costs, data, rows))
    return _build_outcome(experiment, rows, costs, responses)


def evaluate_training(experiment: Experiment, stages: Stages, model: TableModel, rows: Ints) -> Outcome:
    """Price the model's decisions on the `rows` that it was trained on, encoded as they were for training.

    Encoded like new rows, each would find its own label in its category's target encoding, and look far too easy.
    A readable rule names categories and has no use for that encoding.
    """
    data = stages.inputs(experiment).data
    if model.is_readable or not any(feature.target_encodings for feature in model.encoder.inputs):
        return evaluate(experiment, data, model, rows)
    encoded = stages.encode(experiment, rows)
    if encoded.encoder != model.encoder:  # a draft, which is evaluated on a sample of its rows
        return evaluate(experiment, data, model, rows)
    responses = []
    for start in range(0, len(rows), _BATCH_ROWS):
        checkpoint()
        batch = slice(start, start + _BATCH_ROWS)
        X = encoded.cached(_cached_training_rows) if len(rows) <= _BATCH_ROWS else encoded.rows.X[batch]
        responses.append(model.respond_to_encoded(X, cost_columns(experiment.costs, data, rows[batch])))
    costs = model.costs_at(cost_columns(experiment.costs, data, rows))
    return _build_outcome(experiment, rows, costs, responses)


def pool_folds(experiment: Experiment, outcomes: Sequence[Outcome]) -> Outcome:
    """Return the outcomes of the held-out folds as one, in the order of the rows."""
    rows = np.concatenate([outcome.rows for outcome in outcomes])
    order = np.argsort(rows)
    if experiment.costs.columns:
        costs = np.concatenate([outcome.costs for outcome in outcomes])[order]
    else:
        costs = outcomes[0].costs
    return replace(_build_outcome(experiment, rows[order], costs, outcomes, order), folds=len(outcomes))


@cached(maxsize=12)
def _cached_features(data: Dataset, rows: Ints) -> CachedArray:
    """Return the features of `rows` as points that keep what each model computes at them."""
    return CachedArray(data.X[rows])


def _cached_training_rows(encoded: Encoded) -> CachedArray:
    """Return the encoded training rows as points that keep what each model computes at them."""
    return CachedArray(encoded.rows.X.copy())


def _build_outcome(
    experiment: Experiment, rows: Ints, costs: Floats, parts: Sequence[Response | Outcome], order: Ints | None = None
) -> Outcome:
    """Return the outcome on `rows`, from the model's responses to them in several `parts`.

    If the concatenated parts are not in the order of `rows`, `order` sorts them so.
    """

    def concatenate(name: str) -> Any:
        """Return the named array of all the parts as one, or None if the model does not give it."""
        arrays = [getattr(part, name) for part in parts]
        if arrays[0] is None:
            return None
        whole = np.concatenate(arrays)
        return whole if order is None else whole[order]

    actual = experiment.data.y[rows]
    cases = None if experiment.data.weight is None else experiment.data.case_weights[rows]
    return Outcome(
        rows=rows,
        actual=actual,
        decisions=concatenate("decisions"),
        costs=costs,
        weights=share_weights(actual, experiment.class_shares, cases),
        preference=concatenate("preference"),
        belief=concatenate("belief"),
        potentials=concatenate("potentials"),
        probabilities=concatenate("probabilities"),
        groups=dependence_groups(experiment, rows),
        cases=cases,
        right_actions=experiment.costs.right_actions,
    )


# Rows that are not independent, which intervals must allow for


def dependence_groups(experiment: Experiment, rows: Ints) -> Ints | None:
    """Return a group for each of `rows`, or None if they are independent.

    The groups are periods of time if the classes cluster in time, and otherwise the split's own groups.
    """
    split = experiment.split_in_use
    if not (split.by_group or split.copies_together or split.kind == "latest"):
        return None
    groups, times = experiment.data.cached(_groups_and_times, experiment.features, split)
    if times is not None:
        periods = _periods_if_clustered(times[rows], experiment.data.y[rows])
        if periods is not None:
            return periods
    return None if groups is None else groups[rows]


def _groups_and_times(data: Dataset, features: tuple[str, ...], split: Split) -> tuple[Ints | None, Floats | None]:
    """Return every row's group and time, where copies are rows that agree in `features`."""
    return groups_and_times(data.with_features(features), split)


def _periods_if_clustered(times: Floats, y: Ints) -> Ints | None:
    """Return each row's period of time, or None unless the classes vary between periods more than by chance."""
    n_rows = len(times)
    if n_rows < _MIN_ROWS_PER_PERIOD * _N_PERIODS or y.min() == y.max():
        return None
    periods = np.empty(n_rows, dtype=np.intp)
    periods[np.argsort(times, kind="stable")] = np.arange(n_rows) * _N_PERIODS // n_rows
    effects = [design_effect((y == label).astype(float), np.ones(n_rows), periods) for label in np.unique(y)]
    return periods if np.mean(effects) > _MAX_CHANCE_DESIGN_EFFECT else None
