"""What running an experiment gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedArray, apply_cached, cached
from csviz.common.progress import checkpoint
from csviz.common.quality import Quality
from csviz.common.text import counted, format_count
from csviz.costs.outcome import Outcome, share_weights
from csviz.data.dataset import Dataset
from csviz.data.encoding import stored_features
from csviz.experiment.encoded import Encoded, cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.related_rows import related_rows
from csviz.experiment.stages import Stages
from csviz.experiment.table_model import TableModel
from csviz.models.abilities import TrainsInSteps
from csviz.models.history import Step
from csviz.runtime.decisions import Response

Part = Literal["train", "test"]

_ROWS_AT_ONCE = 20_000
_SMALL = 500_000  # cells, of data whose rows are kept ready for the next model


@dataclass(frozen=True, eq=False)
class Result:
    experiment: Experiment
    data: Dataset  # the experiment's, with the features that the model sees
    model: TableModel  # under cross-validation, the one trained on all rows
    train: Outcome
    test: Outcome | None  # under cross-validation, the held-out folds pooled
    chosen: Mapping[str, Any] = field(default_factory=dict)  # settings picked on the training rows
    converged: bool = True
    notes: tuple[str, ...] = ()  # from training; `notes_on` adds what else is worth saying
    seconds: float = 0.0
    quality: Quality = Quality.FINAL
    stages: Stages = field(default_factory=Stages)  # that made it, for its baselines and sweeps to reuse
    folds: tuple[tuple[TableModel, Ints], ...] = ()  # under cross-validation, each model and the rows held out of it

    def part(self, wanted: Part) -> Part:
        """`wanted`, unless that is the test rows and there are none."""
        return wanted if self.test is not None else "train"

    def outcome(self, wanted: Part = "test") -> Outcome:
        return self.test if wanted == "test" and self.test is not None else self.train

    def deciders(self, wanted: Part = "test") -> Sequence[tuple[TableModel, Ints]]:
        """The models behind `outcome(wanted)`, each with the rows that it decided."""
        return self.folds if self.folds and self.part(wanted) == "test" else [(self.model, self.outcome(wanted).rows)]

    def rows_phrase(self, wanted: Part = "test") -> str:
        """Which rows a figure is from, such as "512 test rows"."""
        pooled = self.experiment.split.kind == "folds" and not self.data.test_rows
        held_out = "cross-validated" if pooled else "fresh" if self.data.fresh_rows else "test"
        kind = "training" if self.part(wanted) == "train" else held_out
        outcome = self.outcome(wanted)
        if self.data.from_counts:
            return counted(round(outcome.n_cases), f"{kind} case")
        rows = counted(len(outcome), f"{kind} row")
        return rows if outcome.cases is None else f"{rows} ({format_count(outcome.n_cases)} cases)"

    @property
    def history(self) -> Sequence[Step]:
        return self.model.estimator.history_ if isinstance(self.model.estimator, TrainsInSteps) else ()

    def at_step(self, step: int) -> Result:
        """As it stood at `history[step]`. Folds had models of their own, so their pooled rows are left out."""
        model = replace(self.model, estimator=self.model.estimator.at_step(step))
        held_out = self.test is not None and not np.isin(self.test.rows[:1], self.train.rows).any()
        return self.with_model(model) if held_out else replace(self, test=None).with_model(model)

    def with_model(self, model: TableModel) -> Result:
        """Another model's decisions on the same rows."""
        test = None if self.test is None else evaluate(self.experiment, self.data, model, self.test.rows)
        train = evaluate_training(self.experiment, self.stages, model, self.train.rows)
        return replace(self, model=model, train=train, test=test, folds=())

    def priced_like(self, other: Result, wanted: Part = "test") -> Outcome | None:
        """This result's decisions at `other`'s costs, or None unless both decided the very same rows."""
        mine, theirs = self.outcome(wanted), other.outcome(wanted)
        same_rows = self.data.rows_key == other.data.rows_key and np.array_equal(mine.rows, theirs.rows)
        n_classes, extra = len(self.data.classes), other.experiment.costs.extra_actions
        own_extra = self.experiment.costs.extra_actions
        if not same_rows or self.part(wanted) != other.part(wanted) or n_classes != len(other.data.classes):
            return None
        if not set(own_extra) <= set(extra):
            return None
        place = np.array([*range(n_classes), *(n_classes + extra.index(name) for name in own_extra)])
        preference = np.zeros_like(theirs.preference)
        preference[:, place] = mine.preference
        return replace(
            theirs,
            decisions=place[mine.decisions],
            preference=preference,
            belief=mine.belief,
            potentials=mine.potentials,
            probabilities=mine.probabilities,
        )


def evaluate(experiment: Experiment, data: Dataset, model: TableModel, rows: Ints) -> Outcome:
    """The model's decisions on `rows` of `data`, which has the features that it sees, priced."""
    responses = []
    for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
        checkpoint()
        values = _fixed_features(data, some) if data.X.size <= _SMALL and len(some) == len(rows) else data.X[some]
        stored = apply_cached(
            partial(stored_features, model.encoder, data.feature_columns), values, key=model.encoder.inputs
        )
        responses.append(model.respond(stored, cost_columns(experiment.costs, data, some)))
    costs = model.costs_at(cost_columns(experiment.costs, data, rows))
    return _outcome(experiment, rows, costs, responses, slice(None))


def evaluate_training(experiment: Experiment, stages: Stages, model: TableModel, rows: Ints) -> Outcome:
    """Price the model's decisions on the `rows` that it was trained on, encoded as they were for training.

    Encoded like new rows, each would find its own label in its category's target encoding, and look far too easy.
    """
    data = stages.inputs(experiment).data
    if not any(feature.target_encodings for feature in model.encoder.inputs):
        return evaluate(experiment, data, model, rows)
    encoded = stages.encode(experiment, rows)
    if encoded.encoder != model.encoder:  # a draft, which is judged on a sample of its rows
        return evaluate(experiment, data, model, rows)
    responses = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        checkpoint()
        block = slice(start, start + _ROWS_AT_ONCE)
        X = encoded.cached(_fixed_training_rows) if len(rows) <= _ROWS_AT_ONCE else encoded.rows.X[block]
        responses.append(model.respond_to_encoded(X, cost_columns(experiment.costs, data, rows[block])))
    costs = model.costs_at(cost_columns(experiment.costs, data, rows))
    return _outcome(experiment, rows, costs, responses, slice(None))


@cached(maxsize=12)
def _fixed_features(data: Dataset, rows: Ints) -> CachedArray:
    return CachedArray(data.X[rows])


def _fixed_training_rows(encoded: Encoded) -> CachedArray:
    return CachedArray(encoded.rows.X.copy())


def pooled(experiment: Experiment, outcomes: Sequence[Outcome]) -> Outcome:
    """The held-out folds as one outcome, in the order of the rows."""
    rows = np.concatenate([outcome.rows for outcome in outcomes])
    order = np.argsort(rows)
    costs = (
        np.concatenate([outcome.costs for outcome in outcomes])[order]
        if experiment.costs.columns
        else outcomes[0].costs
    )
    return replace(_outcome(experiment, rows[order], costs, outcomes, order), folds=len(outcomes))


def _outcome(
    experiment: Experiment, rows: Ints, costs: Floats, parts: Sequence[Response | Outcome], order: Ints | slice
) -> Outcome:
    def joined(name: str) -> Any:
        arrays = [getattr(part, name) for part in parts]
        return None if arrays[0] is None else np.concatenate(arrays)[order]

    actual = experiment.data.y[rows]
    cases = None if experiment.data.weight is None else experiment.data.case_weights[rows]
    weights = share_weights(actual, experiment.class_shares, cases)
    said = map(joined, ("preference", "belief", "potentials", "probabilities"))
    groups = related_rows(experiment, rows)
    return replace(Outcome(rows, actual, joined("decisions"), costs, weights, *said), groups=groups, cases=cases)
