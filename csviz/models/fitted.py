"""From a kind of model to a fitted one, without scikit-learn.

    ModelSpec(kind, settings, cost).fit(rows)  ->  the kind's fit function  ->  Fit  ->  FittedModel

The window and the commands work with these plain values, because importing scikit-learn takes as long as all the rest
of the window's start. The classes in `csviz.estimators` wrap them in scikit-learn's interface.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from numbers import Integral
from pkgutil import resolve_name
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedArray, apply_cached
from csviz.common.errors import InputError
from csviz.common.records import Scalar, nested_values, plain, record, require
from csviz.common.text import listed
from csviz.common.threads import one_blas_thread
from csviz.costs.actions import Outline, are_predictions, find_right_actions, mean_costs_by_class
from csviz.costs.alignment import align
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.costs.normal_form import cost_scale, normal_form
from csviz.models.history import Step
from csviz.models.kind import ModelKind
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows
from csviz.runtime.decisions import ClassChoosingRule, Response

SAVED_STATE = "the saved model's state"  # what error messages call it

_COLUMNS_PER_UNIT_EFFORT = 60


@dataclass(frozen=True, eq=False)
class Fit:
    """What a fit function returns: the rule, and a record of its training.

    Attributes
    ----------
    rule : Rule
        All that the model decides by. See `abilities.Rule`.
    converged : bool
    chosen : mapping
        The settings that were tuned on the training rows. Setting them repeats the fit without the search.
    notes : sequence of str
        What a person should know about this fit.
    history : sequence of Step
        The iterations of training, for a model that can be wound back.
    best_step : int, optional
        The index in `history` of the step that became the rule. None is the last.
    solver : str, optional
        The solver that was used, where there is a choice.
    """

    rule: Any
    converged: bool = True
    chosen: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    history: Sequence[Step] = ()
    best_step: int | None = None
    solver: str | None = None


@dataclass(frozen=True, eq=False)
class ModelCosts:
    """The costs that a model decides by, in the order of its sorted classes."""

    classes: NDArray[Any]  # (n_classes,), sorted
    actions: NDArray[Any]  # (n_actions,), in the order that `order_actions` gives
    values: Floats  # (n_actions, n_classes), in the user's units; the mean where the costs differ by row
    scale: float  # one normal-form unit, in the user's units
    differ_by_row: bool = False

    def for_rows(self, n_rows: int, row_costs: ArrayLike | None) -> Floats:
        """Return the checked `row_costs`, (n_rows, n_actions, n_classes), or `values` if there are none."""
        if row_costs is not None:
            return checked_row_costs(row_costs, n_rows, self.values.shape)
        if self.differ_by_row:
            raise InputError("This model was fitted with row_costs, so it needs row_costs to decide.")
        return self.values

    def outline(self, y: Ints, row_costs: ArrayLike | None) -> Outline:
        """Return the names, and the right actions on rows of the classes `y`, (n_rows,)."""
        actions = tuple(self.actions.tolist())
        classes = tuple(self.classes.tolist())
        mean_costs = self.values
        if not are_predictions(actions, classes):
            mean_costs = mean_costs_by_class(self.for_rows(len(y), row_costs), y)
        return Outline(actions, classes, tuple(find_right_actions(actions, classes, mean_costs).tolist()))


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """A model that is ready to be fitted: its kind, its settings and its costs. A `cost` of None is zero-one."""

    kind: ModelKind
    settings: Any  # an instance of `kind.settings_type`
    cost: CostMatrix | None = None

    @classmethod
    def of(cls, kind: ModelKind, cost: CostMatrix | None = None, /, **parameters: Any) -> Self:
        """Return the model with these settings, and the defaults for the rest. An unknown name raises `InputError`."""
        known = kind.parameter_names
        unknown = [name for name in parameters if name not in known]
        if unknown:
            raise InputError(f"The model {kind.name!r} has no setting {listed(unknown)}. It has {listed(known, 20)}.")
        return cls(kind, kind.settings_type(**{**kind.fixed, **parameters}), cost)

    @property
    def parameters(self) -> dict[str, Any]:
        """All its settings, by name."""
        return {name: getattr(self.settings, name) for name in self.kind.parameter_names}

    @property
    def is_cost_sensitive(self) -> bool:
        """Whether its decisions depend on the costs at all."""
        return self.kind.is_cost_sensitive

    @property
    def trains_on_costs(self) -> bool:
        """Whether its training depends on the costs. If not, only its rule's `decide` sees them."""
        declared = self.kind.trains_on_costs
        return declared(self.settings) if callable(declared) else declared

    def with_cost(self, cost: CostMatrix | None) -> Self:
        """Return the same model under other costs."""
        return replace(self, cost=cost)

    def with_settings(self, **changes: Any) -> Self:
        """Return the same model with some settings changed."""
        return replace(self, settings=replace(self.settings, **changes))

    @one_blas_thread()
    def fit(self, rows: Rows, row_costs: ArrayLike | None = None) -> "FittedModel":
        """Train on `rows`. `row_costs`, (n_rows, n_actions, n_classes), take the place of the values of `cost`.

        Fits on the same `rows` share whatever does not depend on the costs. A draft that the fit function offers as a
        `Fit` reaches the watcher as a `FittedModel`.
        """
        spec = self._seeded()
        costs, training_costs = self.align_costs(rows, row_costs)
        if len(costs.actions) > 1 and not training_costs.any():
            warnings.warn("Every decision costs the same, so there is nothing to learn.", stacklevel=5)

        # A model that chooses among the classes is trained on the costs of their right actions.
        right_actions: tuple[int, ...] = ()
        chooses_classes = issubclass(self.kind.rule_type, ClassChoosingRule)
        if chooses_classes and not are_predictions(costs.actions.tolist(), costs.classes.tolist()):
            right_actions = costs.outline(rows.y, row_costs).right_actions
            training_costs = training_costs[..., list(right_actions), :]

        def as_model(fit: Fit) -> FittedModel:
            """Complete a fit or a draft."""
            if right_actions:
                fit = replace(fit, rule=replace(fit.rule, right_actions=right_actions))
            return spec.model_type(spec, costs, rows.X.shape[1], fit)

        on_offer = progress.current().on_offer

        def offer_as_model(draft: Callable[[], Fit]) -> None:
            """Pass a draft on to the watcher, if there is one."""
            if on_offer:
                on_offer(lambda: as_model(draft()))

        fit_function = self.kind.import_fit()
        with progress.watching_with(on_offer=offer_as_model if on_offer else None):
            return as_model(fit_function(rows, training_costs, spec.settings))

    def choose_settings(
        self, rows: Rows, row_costs: Floats | None, free: Sequence[str], thorough: bool = False
    ) -> dict[str, Any]:
        """Return values for the settings named in `free`, chosen by their cost on held-out rows."""
        assert self.kind.choose_settings is not None
        _, training_costs = self.align_costs(rows, row_costs)
        choose = resolve_name(self.kind.choose_settings)
        return choose(rows, training_costs, self.settings, free, thorough)

    def align_costs(self, rows: Rows, row_costs: ArrayLike | None) -> tuple[ModelCosts, Floats]:
        """Return the costs in the order of the rows' classes: as the model keeps them, and in normal form."""
        aligned = align(self.cost, rows.classes)
        costs = aligned.values
        mean_costs = aligned.values
        if row_costs is not None:
            costs = checked_row_costs(row_costs, len(rows.y), aligned.values.shape)
            mean_costs = np.average(costs, axis=0, weights=rows.weights)
        scale = cost_scale(costs, rows.weights)
        model_costs = ModelCosts(aligned.classes, aligned.actions, mean_costs, scale, row_costs is not None)
        return model_costs, normal_form(costs, scale)

    @property
    def model_type(self) -> type["FittedModel"]:
        """The class of the model once it is fitted."""
        return resolve_name(self.kind.model_type)

    def _seeded(self) -> Self:
        """Return the spec with a whole number as its `random_state`, so that later work can repeat the fit's folds."""
        if isinstance(self.settings.random_state, Integral):
            return self
        return self.with_settings(random_state=checked_seed(self.settings.random_state))


@dataclass(frozen=True)
class _StoredFit:
    """The keys that a model file's `state` holds beside those of the rule."""

    converged: bool
    chosen: Mapping[str, Scalar] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A fitted rule with the costs that it decides by. It is immutable, and takes rows as arrays of finite numbers.

    The names that end in an underscore mean what they do on the scikit-learn estimators.
    """

    spec: ModelSpec
    costs: ModelCosts
    n_features_in_: int
    training: Fit
    # A model file may also record where each column's numbers lay, and the files that the model was made from.
    column_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    input_files: tuple[Any, ...] = ()

    @property
    def rule_(self) -> Any:
        """The rule that it decides by."""
        return self.training.rule

    @property
    def converged_(self) -> bool:
        """Whether training finished."""
        return self.training.converged

    @property
    def chosen_(self) -> dict[str, Any]:
        """The settings that were tuned on the training rows."""
        return dict(self.training.chosen)

    @property
    def notes_(self) -> list[str]:
        """What a person should know about this fit."""
        return list(self.training.notes)

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted classes."""
        return self.costs.classes

    @property
    def actions_(self) -> NDArray[Any]:
        """The actions. Where they include the classes, those come first, sorted."""
        return self.costs.actions

    @property
    def cost_values_(self) -> Floats:
        """The costs in the user's units, (n_actions, n_classes), or their mean where they differ by row."""
        return self.costs.values

    @property
    def cost_scale_(self) -> float:
        """One normal-form unit, in the user's units."""
        return self.costs.scale

    @property
    def uses_row_costs_(self) -> bool:
        """Whether it was fitted with costs that differ by row, and so needs them to decide."""
        return self.costs.differ_by_row

    @property
    def is_cost_sensitive(self) -> bool:
        """Whether its decisions depend on the costs at all."""
        return self.spec.is_cost_sensitive

    @property
    def trains_on_costs(self) -> bool:
        """Whether other costs need a new fit."""
        return self.spec.trains_on_costs

    @property
    def is_calibrated(self) -> bool:
        """Whether its responses hold probabilities, and not only scores."""
        return self.spec.kind.is_calibrated

    @property
    def holds_training_rows(self) -> bool:
        """Whether training rows can be read from its model file or export.

        That is so for support vector machines, and for kernels that were read from files of version 1 or 2.
        """
        if self.spec.kind.keeps_support_vectors:
            return True
        return any(getattr(part, "holds_training_rows", False) for part in nested_values(self.rule_))

    def effort(self) -> float:
        """Return roughly what answering at one point takes, where 1 is a small linear model."""
        return self.spec.kind.relative_effort * max(1.0, self.n_features_in_ / _COLUMNS_PER_UNIT_EFFORT)

    # Deciding

    def respond(self, X: Any, row_costs: ArrayLike | None = None) -> Response:
        """Return the decisions for X, (n_rows, n_features), with the numbers behind them."""
        evaluated = self.evaluate(self._checked(X))
        return self.decide(evaluated, self.costs.for_rows(len(evaluated), row_costs))

    def respond_at_costs(self, X: Floats, costs: Floats) -> Response:
        """Do as `respond`, but check nothing, and decide by `costs` in place of its own."""
        return self.decide(self.evaluate(X), costs)

    @one_blas_thread()
    def evaluate(self, X: Any) -> Floats:
        """Return what the rule makes of each row before the costs are known. A `CachedArray` remembers it."""
        evaluator = self._evaluator()
        n_classes = len(self.classes_)
        return np.asarray(apply_cached(lambda rows: evaluator.evaluate(rows, n_classes), X, evaluator))

    @one_blas_thread()
    def decide(self, evaluated: Floats, costs: Floats) -> Response:
        """Return the response for rows as `evaluate` gives them, under `costs` in the user's units."""
        response = self.rule_.decide(evaluated, costs, self.cost_scale_)
        if self.is_calibrated:
            return response
        return replace(response, probabilities=None, expected=None)

    def predict(self, X: Any, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """Return the action chosen for each row, (n_rows,)."""
        return self.actions_[self.respond(X, row_costs).decisions]

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, (n_rows, n_classes)."""
        self._require_probabilities("predict_proba")
        return self.evaluate(self._checked(X))

    def risk(self, X: Any, row_costs: ArrayLike | None = None) -> Floats:
        """Return each action's expected cost under those probabilities, (n_rows, n_actions), in the user's units."""
        self._require_probabilities("risk")
        return np.asarray(self.respond(X, row_costs).risk)

    def _require_probabilities(self, method: str) -> None:
        """Raise `AttributeError` for a model without probabilities, as its estimator does."""
        if not self.spec.kind.has_probabilities:
            raise AttributeError(f"The model {self.spec.kind.name!r} has no probabilities, and so no {method}.")

    def _evaluator(self) -> Any:
        """Return the part of the rule that does `evaluate`. Cached answers last for as long as it is the same."""
        return self.rule_

    def _checked(self, X: Any) -> Any:
        """Return X in the form that the rule takes, or raise `InputError`."""
        features = np.asarray(X, float)
        require(is_finite_matrix(features, self.n_features_in_), "X must be rows of finite numbers.")
        return X if isinstance(X, CachedArray) else features

    # Other models that take no training

    def with_training(self, **changes: Any) -> Self:
        """Return a copy with some fields of its `Fit` changed."""
        return replace(self, training=replace(self.training, **changes))

    def with_cost_values(self, values: Floats, cost: CostMatrix | None = None) -> Self:
        """Return the same rule deciding by other `values`, (n_actions, n_classes), which `cost` may give names."""
        spec = self.spec if cost is None else self.spec.with_cost(cost)
        return replace(self, spec=spec, costs=replace(self.costs, values=values))

    def with_zero_one_costs(self) -> Self:
        """Return a copy that chooses the likeliest class. It is a true fit only if training ignores the costs."""
        zero_one = ModelCosts(self.classes_, self.classes_, 1 - np.eye(len(self.classes_)), scale=1.0)
        return replace(self, spec=self.spec.with_cost(None), costs=zero_one)

    def between(self, other: Self, share: float, cost: CostMatrix | None, rows: Rows, row_costs: Floats | None) -> Self:
        """Return a guess at the fit under `cost`: the rule that is `share` of the way from this one to `other`'s."""
        nearer = self if share < 0.5 else other
        spec = nearer.spec.with_cost(cost)
        costs, _ = spec.align_costs(rows, row_costs)
        rule = _interpolate(self.rule_, other.rule_, share)
        return replace(nearer, spec=spec, costs=costs).with_training(rule=rule)

    # Storing

    def to_state(self) -> dict[str, Any]:
        """Return what was fitted, beyond the classes and the costs, as plain values and arrays."""
        stored = _StoredFit(bool(self.converged_), self.chosen_, tuple(self.notes_))
        return plain(self.rule_) | plain(stored)

    @classmethod
    def from_state(cls, spec: ModelSpec, costs: ModelCosts, n_features: int, state: Any) -> Self:
        """Undo `to_state`, trusting nothing. A damaged state raises `InputError`."""
        rule = record(cls._rule_type(spec), state, SAVED_STATE)
        stored = record(_StoredFit, state, SAVED_STATE)
        model = cls(spec, costs, n_features, Fit(rule, stored.converged, stored.chosen, stored.notes))
        model._check_rule()
        return model

    @classmethod
    def _rule_type(cls, spec: ModelSpec) -> type[Any]:
        """Return the dataclass that a stored rule is read as."""
        return spec.kind.rule_type

    def _check_rule(self) -> None:
        """Raise `InputError` unless the rule gives finite answers of the right shape at three trial points."""
        # Scaling clips every column, so parameters that overflow anywhere are likely to at these points.
        points = np.outer([-1e30, 0, 1e30], np.ones(self.n_features_in_))
        costs = np.broadcast_to(self.cost_values_, (len(points), *self.cost_values_.shape))
        try:
            with np.errstate(all="ignore"):
                response = self.respond_at_costs(points, costs)
        except (ValueError, IndexError, RuntimeError):
            response = None
        has_right_shape = response is not None and response.preference.shape == (len(points), len(self.actions_))
        require(has_right_shape, f"The shapes in {SAVED_STATE} do not match its columns and classes.")
        arrays = [part for part in nested_values((self.rule_, response)) if isinstance(part, np.ndarray)]
        are_finite = all(np.isfinite(array).all() for array in arrays)
        require(are_finite, f"The numbers in {SAVED_STATE} are too large or too small to compute with.")


def is_finite_matrix(X: Any, n_features: int) -> TypeGuard[Floats]:
    """Return whether X is already as a rule takes it: a finite float64 array of shape (n_rows, n_features)."""
    is_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.shape[1:] == (n_features,) and len(X) > 0
    return is_matrix and bool(np.isfinite(X).all())


def checked_row_costs(row_costs: ArrayLike, n_rows: int, matrix_shape: tuple[int, ...]) -> Floats:
    """Return `row_costs` as an array of shape (n_rows, *matrix_shape), or raise `InputError`."""
    costs = checked_costs(row_costs, "row_costs", dimensions=3)
    expected = (n_rows, *matrix_shape)
    if costs.shape != expected:
        raise InputError(f"row_costs must have shape (rows, actions, classes) = {expected}; got {costs.shape}.")
    return costs


def _interpolate(start: Any, end: Any, share: float) -> Any:
    """Interpolate the float arrays of two rules, at any depth. Of parts that do not match, take the nearer."""
    nearer = start if share < 0.5 else end
    if start is end or type(start) is not type(end):
        return nearer
    if isinstance(start, np.ndarray) and start.dtype.kind == "f" and start.shape == end.shape:
        return (1 - share) * start + share * end
    if is_dataclass(start):
        names = [part.name for part in fields(start)]
        parts = {name: _interpolate(getattr(start, name), getattr(end, name), share) for name in names}
        return replace(start, **parts)  # type: ignore[type-var]
    return nearer
