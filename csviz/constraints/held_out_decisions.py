"""What a model would decide, under any surcharges on its costs, on training rows that it had not seen."""

import warnings
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.common.threads import one_blas_thread
from csviz.costs.alignment import positions
from csviz.costs.matrix import CostMatrix
from csviz.models.abilities import FollowsCosts, HoldsOutRows, KnowsFoldModels
from csviz.models.held_out import held_out_folds, rows_of_fold
from csviz.models.rows import Rows
from csviz.runtime.decisions import LeastRiskRule, Response, expected_regrets

_FOLDS = 5
_REFITTED_FOLDS = 3
_MOST_TALLIES = 2000


class NeedsFit(Exception):
    """The answer is not known yet."""


@dataclass(frozen=True, eq=False)
class Fold:
    rows: Rows  # to train on; they keep their cost-free fits
    kept: Ints  # their positions
    held: Ints
    held_X: Floats  # encoded as new rows would be for a model of this fold


def _folds(rows: Rows, count: int, seed: int) -> list[Fold]:
    """Deal the rows into at most `count` folds, each with target encodings of its own."""
    folds = []
    for kept, held in held_out_folds(rows, count, seed):
        training, held_X = rows_of_fold(rows, kept, held)
        folds.append(Fold(training, kept, held, held_X))
    return folds


class HeldOutDecisions:
    """A model's decisions on held-out training rows, under any surcharges on its costs.

    `estimator` is fitted on `rows` at the person's own costs. Tables are `[action, actual]`, in its order.
    """

    def __init__(self, estimator: Any, rows: Rows, row_costs: Floats | None, seed: int) -> None:
        following = estimator.following_costs() if isinstance(estimator, FollowsCosts) else None
        self.estimator: Any = following or estimator
        self.rows = rows
        self.row_costs = row_costs
        own = estimator.held_out_evaluations(rows) if isinstance(estimator, HoldsOutRows) else None
        self.refits: bool = estimator.trains_on_costs and following is None  # whether each answer takes new fits
        self._folds: list[Fold] = []
        self.held: Ints  # the positions of the rows that are answered for
        if own is not None:
            self.held = np.flatnonzero(np.isfinite(own).all(axis=1))
        else:
            self._folds = rows.cached(_folds, _REFITTED_FOLDS if self.refits else _FOLDS, seed)
            self.held = np.concatenate([np.arange(0), *(fold.held for fold in self._folds)])
        if not len(self.held):
            raise InputError("There are too few training rows, groups or times to hold any out and search on them.")
        self.y = rows.y[self.held]
        self.weights = rows.weights[self.held]
        self.costs = self._own_costs(self.held)
        if own is not None:
            self._evaluated = own[self.held]
        elif not self.refits:
            self._evaluated = self._evaluate_by_folds(shift=0)
        self.quality = Quality.FINAL
        self._may_fit = True
        self._tallies: dict[bytes, tuple[Floats, float]] = {}

    @cached_property
    def worst_cost(self) -> float:
        """A row, of the rule that always does the dearest thing."""
        dearest = np.broadcast_to(self.costs.max(axis=-2), (len(self.y), self.costs.shape[-1]))
        return float(np.average(dearest[np.arange(len(self.y)), self.y], weights=self.weights))

    def tally(self, surcharges: Floats) -> tuple[Floats, float]:
        """As `counted`, for the decisions under `surcharges`. Those that took fits are kept."""
        if not self.refits:
            return self.counted(self._decisions(self._evaluated, surcharges))
        key = surcharges.tobytes()
        found = self._tallies.get(key) or self.counted(self.respond(surcharges).decisions)
        if len(self._tallies) < _MOST_TALLIES:
            self._tallies[key] = found
        return found

    def in_sample_confusions(self, surcharges: Floats) -> tuple[Floats, Floats] | None:
        """Return the confusion on the rows `held` of the shipped rule, and of fold models that trained on them.

        None where that would take fits, or where `tally` already speaks for the shipped rule.
        """
        if self.refits or self.quality is Quality.PREVIEW or self._in_sample is None:
            return None
        shipped, by_folds = (self._decisions(evaluated, surcharges) for evaluated in self._in_sample)
        return self._confusion(shipped), self._confusion(by_folds)

    def refitted_confusion(self, surcharges: Floats) -> Floats:
        """Return the confusion on the rows `held` of the model that is trained on all the rows at these costs."""
        key = b"shipped" + surcharges.tobytes()
        if key not in self._tallies:
            if not self._may_fit:
                raise NeedsFit
            with progress.quietly(), warnings.catch_warnings(action="ignore"), one_blas_thread():
                response = self.fitted(surcharges).respond_at_costs(self.rows.X[self.held], self.costs + surcharges)
            self._tallies[key] = self.counted(response.decisions)
        return self._tallies[key][0]

    def remembered(self) -> Self:
        """A copy that raises `NeedsFit` in place of fitting."""
        idle = copy(self)
        idle._may_fit = False
        return idle

    def rough(self) -> Self:
        """A copy for drafts, which never refits: the model decides at the other costs, on rows it may have seen."""
        rough = copy(self)
        rough.refits = False
        rough.quality = Quality.PREVIEW
        rough._tallies = {}
        rough._evaluated = self.estimator.rule_.evaluate(self.rows.X[self.held], len(self.rows.classes))
        return rough

    def fitted(self, surcharges: Floats) -> Any:
        """The plain model, trained on all the rows at the costs plus `surcharges`."""
        if not surcharges.any():
            return self.estimator
        if not self.refits:
            cost_values = self.estimator.cost_values_ + surcharges
            return self.estimator.with_cost_values(cost_values, surcharged(self.estimator, surcharges))
        model = self._refitted(self.rows, self.row_costs, surcharges)
        return model.with_training(chosen=self.estimator.chosen_ | model.chosen_)

    @one_blas_thread()
    def respond(self, surcharges: Floats) -> Response:
        """The answer on the rows `held`."""
        progress.checkpoint()
        if not self.refits:
            return self._decide(self._evaluated, surcharges)
        if not self._may_fit:
            raise NeedsFit
        with progress.quietly(), warnings.catch_warnings(action="ignore"):
            parts = [
                self._fold_model(fold, surcharges).respond_at_costs(
                    fold.held_X, self._own_costs(fold.held) + surcharges
                )
                for fold in self._folds
            ]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Response(*(None if arrays[0] is None else np.concatenate(arrays) for arrays in columns))  # type: ignore[arg-type]

    def counted(self, decisions: Ints) -> tuple[Floats, float]:
        """The weight of the rows in each cell, and their mean cost in the person's own costs."""
        confusion = self._confusion(decisions)
        if self.costs.ndim == 2:
            total = (confusion * self.costs).sum()
        else:
            total = self.costs[np.arange(len(self.y)), decisions, self.y] @ self.weights
        return confusion, float(total / confusion.sum())

    def _confusion(self, decisions: Ints) -> Floats:
        n_actions, n_classes = self.costs.shape[-2:]
        cells = np.bincount(decisions * n_classes + self.y, self.weights, n_actions * n_classes)
        return cells.astype(float).reshape(n_actions, n_classes)

    def _own_costs(self, some: Ints) -> Floats:
        return self.estimator.cost_values_ if self.row_costs is None else self.row_costs[some]

    def _decide(self, evaluated: Floats, surcharges: Floats) -> Response:
        return self.estimator.rule_.decide(evaluated, self.costs + surcharges, self.estimator.cost_scale_)

    def _decisions(self, evaluated: Floats, surcharges: Floats) -> Ints:
        """Return the decisions alone. A search asks for hundreds, and the rest of a response takes most of the time."""
        progress.checkpoint()
        if type(self.estimator.rule_).decide is LeastRiskRule.decide:
            return expected_regrets(evaluated, self.costs + surcharges, self.estimator.cost_scale_).argmin(axis=1)
        return self._decide(evaluated, surcharges).decisions

    @cached_property
    def _in_sample(self) -> tuple[Floats, Floats] | None:
        """The rows `held` as evaluated by the shipped rule, and by fold models that trained on them."""
        if self._folds:
            shipped = self.estimator.rule_.evaluate(self.rows.X[self.held], len(self.rows.classes))
            return shipped, self._evaluate_by_folds(shift=1)
        if not isinstance(self.estimator, KnowsFoldModels):
            return None
        evaluations = self.estimator.in_sample_evaluations(self.rows)
        if evaluations is None:
            return None
        shipped, by_folds = evaluations
        return shipped[self.held], by_folds[self.held]

    def _evaluate_by_folds(self, shift: int) -> Floats:
        """Evaluate each fold's held-out rows by the model of the fold `shift` places after it."""
        parts = []
        for number, fold in enumerate(self._folds):
            progress.report("Holding out training rows")
            trained_in = self._folds[(number + shift) % len(self._folds)]
            X = self.rows.X[fold.held] if shift else fold.held_X
            with progress.quietly(), warnings.catch_warnings(action="ignore"), one_blas_thread():
                model = self._fold_model(trained_in, np.zeros_like(self.estimator.cost_values_))
                parts.append(model.rule_.evaluate(X, len(self.rows.classes)))
        return np.concatenate(parts)

    def _fold_model(self, fold: Fold, surcharges: Floats) -> Any:
        row_costs = None if self.row_costs is None else self.row_costs[fold.kept]
        return self._refitted(fold.rows, row_costs, surcharges)

    def _refitted(self, rows: Rows, row_costs: Floats | None, surcharges: Floats) -> Any:
        spec = self.estimator.spec.with_settings(**self.estimator.chosen_)
        spec = spec.with_cost(surcharged(self.estimator, surcharges))
        return spec.fit(rows, None if row_costs is None else row_costs + surcharges)


def surcharged(estimator: Any, surcharges: Floats) -> CostMatrix:
    """A fitted estimator's costs plus `surcharges`, with the names and in the order that it was given them."""
    given, values = estimator.spec.cost, estimator.cost_values_ + surcharges
    if given is None or given.classes is None:
        return CostMatrix(values, rows="predicted", classes=None if given else estimator.classes_)
    down = np.argsort(positions(estimator.actions_, given.actions))
    across = np.argsort(positions(estimator.classes_, given.classes))
    return CostMatrix(values[np.ix_(down, across)], rows="predicted", classes=given.classes, actions=given.actions)
