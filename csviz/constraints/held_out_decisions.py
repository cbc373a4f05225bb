"""Cross-validated decisions of a model on its training rows, under any surcharges on its costs.

Most models separate scoring a row (`rule_.evaluate`) from deciding at some costs (`rule_.decide`). Their held-out
scores are computed once, and each set of surcharges only takes new decisions. A model that trains on the costs is
refitted on every fold for each set. The *final model* is the one trained on all the rows, which the user gets.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.cache import LRUCache
from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.common.threads import one_blas_thread
from csviz.costs.actions import Outline
from csviz.costs.alignment import positions
from csviz.costs.matrix import CostMatrix
from csviz.models.abilities import FollowsCosts, HoldsOutRows, KnowsFoldModels
from csviz.models.held_out import held_out_folds, rows_of_fold
from csviz.models.rows import Rows
from csviz.runtime.decisions import LeastRiskRule, Response, expected_regrets

_N_FOLDS = 5
_N_FOLDS_IF_REFITTING = 3
_MAX_CACHED_TALLIES = 2000


class NeedsFit(Exception):
    """Raised by a `cached_only` copy of `HeldOutDecisions` where an answer would take a new fit."""


class Tally(NamedTuple):
    """What some decisions on the held-out rows come to."""

    confusion: Floats  # (actions, classes): the weight of the rows in each cell
    cost: float  # per row, at the user's own costs


@dataclass(frozen=True, eq=False)
class _Fold:
    """One fold of the cross-validation."""

    train: Rows  # which cache the parts of a fit that do not depend on the costs
    train_indices: Ints
    test_indices: Ints
    X_test: Floats  # encoded as new rows would be for a model of this fold


def _make_folds(rows: Rows, n_folds: int, seed: int) -> list[_Fold]:
    """Split the rows into at most `n_folds` folds, each with target encodings of its own."""
    folds = []
    for train_indices, test_indices in held_out_folds(rows, n_folds, seed):
        train, X_test = rows_of_fold(rows, train_indices, test_indices)
        folds.append(_Fold(train, train_indices, test_indices, X_test))
    return folds


@contextmanager
def silenced() -> Iterator[None]:
    """Suppress the progress reports and warnings of a fit at costs that are only being tried."""
    with progress.quietly(), warnings.catch_warnings(action="ignore"):
        yield


class HeldOutDecisions:
    """A model's decisions on held-out training rows, under any surcharges on its costs.

    `estimator` has been fitted on `rows` at the user's own costs. Surcharges and confusion matrices have shape
    (actions, classes), in its order.

    Attributes
    ----------
    indices : ndarray of shape (held-out rows,)
        The training rows that could be held out. `y`, `weights` and any `costs` that differ by row are for these.
    outline : Outline
        The estimator's actions and classes.
    refits : bool
        Whether each new set of surcharges takes new fits.
    """

    def __init__(self, estimator: Any, rows: Rows, row_costs: Floats | None, seed: int) -> None:
        # Some models that train on the costs have a form that follows new costs without a refit.
        following = estimator.following_costs() if isinstance(estimator, FollowsCosts) else None
        self.estimator: Any = following or estimator
        self.refits: bool = estimator.trains_on_costs and following is None
        self.rows = rows
        self.row_costs = row_costs
        self.outline: Outline = estimator.costs.outline(rows.y, row_costs)
        self.quality = Quality.FINAL
        self._may_fit = True
        self._tallies: LRUCache[Tally] = LRUCache(_MAX_CACHED_TALLIES)
        self._own_decisions: LRUCache[Ints] = LRUCache(1)

        # A model that cross-validates itself, such as the blend, already has held-out scores.
        own_scores = estimator.held_out_evaluations(rows) if isinstance(estimator, HoldsOutRows) else None
        self._folds: list[_Fold] = []
        self.indices: Ints
        if own_scores is not None:
            self.indices = np.flatnonzero(np.isfinite(own_scores).all(axis=1))
        else:
            self._folds = rows.cached(_make_folds, _N_FOLDS_IF_REFITTING if self.refits else _N_FOLDS, seed)
            self.indices = np.concatenate([np.arange(0), *(fold.test_indices for fold in self._folds)])
        if not len(self.indices):
            raise InputError("There are too few training rows, groups or times to hold any out and search on them.")

        self.y = rows.y[self.indices]
        self.weights = rows.weights[self.indices]
        self.costs = self._own_costs(self.indices)
        if own_scores is not None:
            self._scores = own_scores[self.indices]
        elif not self.refits:
            self._scores = self._score_with_fold_models(in_sample=False)

    def cached_only(self) -> Self:
        """Return a copy that shares this one's cache, and raises `NeedsFit` in place of fitting."""
        other = copy(self)
        other._may_fit = False
        return other

    def preview(self) -> Self:
        """Return a quick approximation that never refits: the final model decides at the new costs, in sample."""
        other = copy(self)
        other.refits = False
        other.quality = Quality.PREVIEW
        other._scores = self._score_with_final_model()
        return other

    @cached_property
    def worst_cost(self) -> float:
        """The cost per row of always taking the most expensive action."""
        max_costs = np.broadcast_to(self.costs.max(axis=-2), (len(self.y), self.costs.shape[-1]))
        return float(np.average(max_costs[np.arange(len(self.y)), self.y], weights=self.weights))

    def tally(self, surcharges: Floats) -> Tally:
        """Return the confusion and the cost of the held-out decisions. Those that take fits are cached."""
        if not self.refits:
            return self._tally_decisions(self._decisions(self._scores, surcharges))
        key = ("held out", surcharges.tobytes())
        return self._tallies.get(key, lambda: self._tally_decisions(self.respond(surcharges).decisions))

    @one_blas_thread()
    def respond(self, surcharges: Floats) -> Response:
        """Return the whole response on the held-out rows."""
        progress.checkpoint()
        if not self.refits:
            return self._decide(self._scores, surcharges)
        if not self._may_fit:
            raise NeedsFit
        responses = []
        with silenced():
            for fold in self._folds:
                costs = self._own_costs(fold.test_indices) + surcharges
                responses.append(self._fit_fold(fold, surcharges).respond_at_costs(fold.X_test, costs))
        return _concatenate(responses)

    def own_decisions(self) -> Ints:
        """Return the decisions at the user's own costs, of shape (held-out rows,). Those that take fits are cached."""
        no_surcharges = np.zeros(self.costs.shape[-2:])
        if not self.refits:
            return self._decisions(self._scores, no_surcharges)
        return self._own_decisions.get("held out", lambda: self.respond(no_surcharges).decisions)

    def in_sample_confusions(self, surcharges: Floats) -> tuple[Floats, Floats] | None:
        """Return the confusion on the held-out rows of the final model, and of fold models that trained on them.

        Return None where that would take fits, or where `tally` is already the final model's.
        """
        if self.refits or self.quality is Quality.PREVIEW or self._in_sample_scores is None:
            return None
        final, by_folds = (self._decisions(scores, surcharges) for scores in self._in_sample_scores)
        return self._confusion(final), self._confusion(by_folds)

    def final_confusion(self, surcharges: Floats) -> Floats:
        """Return the confusion on the held-out rows of the final model, trained with these surcharges."""

        def fit_and_tally() -> Tally:
            """Train the final model, and tally its decisions."""
            if not self._may_fit:
                raise NeedsFit
            with silenced(), one_blas_thread():
                model = self.final_model(surcharges)
                response = model.respond_at_costs(self.rows.X[self.indices], self.costs + surcharges)
            return self._tally_decisions(response.decisions)

        return self._tallies.get(("final", surcharges.tobytes()), fit_and_tally).confusion

    def final_model(self, surcharges: Floats) -> Any:
        """Return the model trained on all the rows, acting on the costs plus `surcharges`."""
        if not surcharges.any():
            return self.estimator
        if not self.refits:
            cost_values = self.estimator.cost_values_ + surcharges
            return self.estimator.with_cost_values(cost_values, surcharged(self.estimator, surcharges))
        model = self._refit(self.rows, self.row_costs, surcharges)
        return model.with_training(chosen=self.estimator.chosen_ | model.chosen_)

    def _tally_decisions(self, decisions: Ints) -> Tally:
        """Return the confusion and the cost of `decisions`, of shape (held-out rows,)."""
        confusion = self._confusion(decisions)
        if self.costs.ndim == 2:
            total = (confusion * self.costs).sum()
        else:
            total = self.costs[np.arange(len(self.y)), decisions, self.y] @ self.weights
        return Tally(confusion, float(total / confusion.sum()))

    def _confusion(self, decisions: Ints) -> Floats:
        """Return the weighted confusion matrix of `decisions`, of shape (held-out rows,)."""
        n_actions, n_classes = self.costs.shape[-2:]
        cells = np.bincount(decisions * n_classes + self.y, self.weights, n_actions * n_classes)
        return cells.astype(float).reshape(n_actions, n_classes)

    def _own_costs(self, indices: Ints) -> Floats:
        """Return the user's costs for these training rows: shape (actions, classes), or one such matrix a row."""
        return self.estimator.cost_values_ if self.row_costs is None else self.row_costs[indices]

    def _decide(self, scores: Floats, surcharges: Floats) -> Response:
        """Return the rule's response to the held-out rows' `scores`."""
        return self.estimator.rule_.decide(scores, self.costs + surcharges, self.estimator.cost_scale_)

    def _decisions(self, scores: Floats, surcharges: Floats) -> Ints:
        """Return the decisions alone. A search asks for hundreds, and the rest of a response takes most of the time."""
        progress.checkpoint()
        if type(self.estimator.rule_).decide is LeastRiskRule.decide:
            return expected_regrets(scores, self.costs + surcharges, self.estimator.cost_scale_).argmin(axis=1)
        return self._decide(scores, surcharges).decisions

    @cached_property
    def _in_sample_scores(self) -> tuple[Floats, Floats] | None:
        """The held-out rows' scores from the final model, and from fold models that trained on them, if known."""
        if self._folds:
            return self._score_with_final_model(), self._score_with_fold_models(in_sample=True)
        if not isinstance(self.estimator, KnowsFoldModels):
            return None
        scores = self.estimator.in_sample_evaluations(self.rows)
        if scores is None:
            return None
        final, by_folds = scores
        return final[self.indices], by_folds[self.indices]

    def _score_with_final_model(self) -> Floats:
        """Score the held-out rows with the model that was trained on all the rows."""
        return self.estimator.rule_.evaluate(self.rows.X[self.indices], len(self.rows.classes))

    def _score_with_fold_models(self, in_sample: bool) -> Floats:
        """Score each fold's test rows with its own model or, for `in_sample`, the next fold's, which saw them."""
        no_surcharges = np.zeros_like(self.estimator.cost_values_)
        scores = []
        for index, fold in enumerate(self._folds):
            progress.report("Holding out training rows")
            model_fold = self._folds[(index + 1) % len(self._folds)] if in_sample else fold
            X = self.rows.X[fold.test_indices] if in_sample else fold.X_test
            with silenced(), one_blas_thread():
                model = self._fit_fold(model_fold, no_surcharges)
                scores.append(model.rule_.evaluate(X, len(self.rows.classes)))
        return np.concatenate(scores)

    def _fit_fold(self, fold: _Fold, surcharges: Floats) -> Any:
        """Fit the model to a fold's training rows."""
        row_costs = None if self.row_costs is None else self.row_costs[fold.train_indices]
        return self._refit(fold.train, row_costs, surcharges)

    def _refit(self, rows: Rows, row_costs: Floats | None, surcharges: Floats) -> Any:
        """Fit the model to `rows` at the costs plus `surcharges`, with the settings that its first fit chose."""
        spec = self.estimator.spec.with_settings(**self.estimator.chosen_)
        spec = spec.with_cost(surcharged(self.estimator, surcharges))
        return spec.fit(rows, None if row_costs is None else row_costs + surcharges)


def surcharged(estimator: Any, surcharges: Floats) -> CostMatrix:
    """Return a fitted model's costs plus `surcharges`, with the names and in the order that it was given them."""
    given = estimator.spec.cost
    values = estimator.cost_values_ + surcharges
    if given is None or given.classes is None:
        return CostMatrix(values, rows="predicted", classes=None if given else estimator.classes_)
    action_order = np.argsort(positions(estimator.actions_, given.actions))
    class_order = np.argsort(positions(estimator.classes_, given.classes))
    values = values[np.ix_(action_order, class_order)]
    return CostMatrix(values, rows="predicted", classes=given.classes, actions=given.actions)


def _concatenate(responses: list[Response]) -> Response:
    """Join the responses on several sets of rows into one."""
    fields: dict[str, Any] = {}
    for name, first in vars(responses[0]).items():
        fields[name] = None if first is None else np.concatenate([getattr(part, name) for part in responses])
    return Response(**fields)
