"""Training and deciding, without scikit-learn. Importing that takes as long as all the rest of the window's start."""

import inspect
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csviz.common.arrays import Floats
from csviz.common.cache import CachedArray, apply_cached
from csviz.common.errors import InputError
from csviz.common.records import Scalar, plain, record, require, within
from csviz.common.threads import one_blas_thread
from csviz.costs.alignment import align
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.costs.normal_form import cost_scale, normal_form
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.decisions import Response

_SAVED = "the saved model's state"


@dataclass(frozen=True)
class _FitRecord:
    converged: bool
    chosen: Mapping[str, Scalar] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Core(ABC):
    """All of an estimator but the checking of X and y. For its attributes, see `CostSensitiveClassifier`."""

    cost: CostMatrix | None
    rule_: Any  # a `Rule`
    rule_type: ClassVar[type]
    takes_extra_actions: ClassVar[bool] = True
    takes_row_costs: ClassVar[bool] = True
    answers_to_costs: ClassVar[bool] = True
    trains_on_costs: ClassVar[bool] = True  # otherwise only its rule's `decide` sees them
    varies_smoothly: ClassVar[bool] = False  # with the costs, so that `between` is near a true fit
    is_calibrated: ClassVar[bool] = False  # whether its responses hold probabilities, and not only scores
    keeps_support_vectors: ClassVar[bool] = False  # which are training rows

    @property
    def holds_training_rows(self) -> bool:
        """Whether training rows can be read from its model file or export, or could be once it is fitted.

        That is so for support vector machines, and for kernels that were read from files of version 1 or 2.
        """
        parts = within(getattr(self, "rule_", None))
        return self.keeps_support_vectors or any(getattr(part, "holds_training_rows", False) for part in parts)

    @abstractmethod
    def _fit(self, training: TrainingSet) -> None: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameter_names(type(self))}

    @one_blas_thread()
    def fit_rows(self, rows: Rows, row_costs: ArrayLike | None = None) -> Self:
        """The second half of `fit`. Fits on the same `rows` share whatever does not depend on the costs."""
        training = self._training_set(rows, row_costs)
        if len(self.actions_) > 1 and not training.costs.any():
            warnings.warn("Every decision costs the same, so there is nothing to learn.", stacklevel=4)
        self.converged_ = True
        self.chosen_: dict[str, Any] = {}
        self.notes_: list[str] = []
        self._fit(training)
        return self

    def _training_set(self, rows: Rows, row_costs: ArrayLike | None) -> TrainingSet:
        aligned = align(self.cost, rows.classes)
        self.classes_, self.actions_, self.cost_values_ = aligned.classes, aligned.actions, aligned.values
        self.n_features_in_, self.uses_row_costs_ = rows.X.shape[1], row_costs is not None
        if len(self.actions_) > len(self.classes_) and not self.takes_extra_actions:
            raise InputError(
                f"{type(self).__name__} can only choose among the classes, so it cannot take extra actions. "
                "Remove them, or use another model."
            )
        costs = self._costs_for(len(rows.y), row_costs)
        if self.uses_row_costs_:
            self.cost_values_ = np.average(costs, axis=0, weights=rows.weights)
        self.cost_scale_ = cost_scale(costs, rows.weights)
        return TrainingSet(rows, normal_form(costs, self.cost_scale_))

    def respond(self, X: ArrayLike | CachedArray, row_costs: ArrayLike | None = None) -> Response:
        """The decisions with the numbers behind them."""
        if isinstance(X, CachedArray):
            self._checked_features(X.values)
            return self._respond(X, self._costs_for(len(X), row_costs))
        features = self._checked_features(X)
        return self._respond(features, self._costs_for(len(features), row_costs))

    @one_blas_thread()
    def _respond(self, X: Floats | CachedArray, costs: Floats) -> Response:
        part = self._cost_free_part()
        evaluated = apply_cached(lambda points: part.evaluate(points, len(self.classes_)), X, key=part)
        response = self.rule_.decide(np.asarray(evaluated), costs, self.cost_scale_)
        if self.is_calibrated:
            return response
        return replace(response, probabilities=None, expected=None)

    def _cost_free_part(self) -> Any:
        """What does the rule's `evaluate`. Its answers at a map's nodes are kept for as long as it is the same."""
        return self.rule_

    def predict(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """The action chosen for each row."""
        decisions = self.respond(X, row_costs).decisions
        return self.actions_[decisions]

    def between(self, other: Self, share: float, cost: CostMatrix, rows: Rows, row_costs: Floats | None) -> Self:
        """A guess at the fit under `cost`: the rule that is `share` of the way from this one to `other`'s."""
        guess = copy(self if share < 0.5 else other)
        guess.cost, guess.rule_ = cost, _between(self.rule_, other.rule_, share)
        guess._training_set(rows, row_costs)
        return guess

    def with_zero_one_costs(self) -> Self:
        """Return a copy that chooses the likeliest class. It is a true fit only if training ignores the costs."""
        estimator = copy(self)
        estimator.cost = None
        estimator.actions_ = self.classes_
        estimator.cost_values_ = 1 - np.eye(len(self.classes_))
        estimator.cost_scale_ = 1.0
        estimator.uses_row_costs_ = False
        return estimator

    def effort(self) -> float:
        """Roughly what answering at one point takes, where 1 is a small linear model."""
        return max(1.0, self.n_features_in_ / 60)

    def to_state(self) -> dict[str, Any]:
        """What was fitted, beyond the classes and the costs, as plain values and arrays."""
        return plain(self.rule_) | plain(_FitRecord(bool(self.converged_), self.chosen_, tuple(self.notes_)))

    def restore_state(self, state: Any) -> None:
        """Undo `to_state`, trusting nothing. The classes, the costs and `n_features_in_` must be set already."""
        self.rule_, fit = record(self.rule_type, state, _SAVED), record(_FitRecord, state, _SAVED)
        self.converged_, self.chosen_, self.notes_ = fit.converged, dict(fit.chosen), list(fit.notes)
        # Scaling clips every column, so parameters that overflow anywhere are likely to at these points.
        points = np.outer([-1e30, 0, 1e30], np.ones(self.n_features_in_))
        try:
            with np.errstate(all="ignore"):
                response = self._respond(points, np.broadcast_to(self.cost_values_, (3, *self.cost_values_.shape)))
        except (ValueError, IndexError, RuntimeError):
            response = None
        fits = response is not None and response.preference.shape == (3, len(self.actions_))
        require(fits, f"The shapes in {_SAVED} do not match its columns and classes.")
        finite = all(np.isfinite(part).all() for part in within((self.rule_, response)) if isinstance(part, np.ndarray))
        require(finite, f"The numbers in {_SAVED} are too large or too small to compute with.")

    def _checked_features(self, X: ArrayLike) -> Floats:
        require(is_plain(features := np.asarray(X, float), self.n_features_in_), "X must be rows of finite numbers.")
        return features

    def _costs_for(self, n_rows: int, row_costs: ArrayLike | None) -> Floats:
        if row_costs is None:
            if self.uses_row_costs_:
                raise InputError("This model was fitted with row_costs, so it needs row_costs to decide.")
            return self.cost_values_
        if not self.takes_row_costs:
            raise InputError(
                f"{type(self).__name__} cannot take costs that differ by row. Use one cost matrix, or another model."
            )
        return checked_row_costs(row_costs, n_rows, self.cost_values_)


class ProbabilisticCore(Core):
    is_calibrated = True

    @one_blas_thread()
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, (rows, classes)."""
        features = self._checked_features(X)
        return self.rule_.evaluate(features, len(self.classes_))

    def risk(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Floats:
        """Each action's expected cost under those probabilities, (rows, actions), in the user's units."""
        return np.asarray(self.respond(X, row_costs).risk)


@cache
def parameter_names(estimator: type) -> list[str]:
    return sorted(inspect.signature(estimator).parameters)


def is_plain(X: Any, width: int) -> TypeGuard[Floats]:
    """Whether X is already as a rule takes it."""
    fits = type(X) is np.ndarray and X.dtype == np.float64 and X.shape[1:] == (width,) and len(X) > 0
    return fits and bool(np.isfinite(X).all())


def checked_row_costs(row_costs: ArrayLike, n_rows: int, like: Floats) -> Floats:
    costs = checked_costs(row_costs, "row_costs", dimensions=3)
    if costs.shape != (expected := (n_rows, *like.shape)):
        raise InputError(f"row_costs must have shape (rows, actions, classes) = {expected}; got {costs.shape}.")
    return costs


def _between(one: Any, other: Any, share: float) -> Any:
    """Numbers are interpolated. Of parts that do not match, the nearer is taken."""
    if one is other or type(one) is not type(other):
        return one if share < 0.5 else other
    if isinstance(one, np.ndarray) and one.dtype.kind == "f" and one.shape == other.shape:
        return (1 - share) * one + share * other
    if is_dataclass(one):
        parts = {f.name: _between(getattr(one, f.name), getattr(other, f.name), share) for f in fields(one)}
        return replace(one, **parts)  # type: ignore[type-var]
    return one if share < 0.5 else other
