"""The cheapest action under any scikit-learn classifier's probabilities."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.labels import match_labels
from csviz.costs.matrix import CostMatrix
from csviz.models.base import ProbabilisticClassifier
from csviz.models.brought.calibration import Calibration, calibrate
from csviz.models.held_out import held_out_folds
from csviz.models.least_risk import LeastRiskRule
from csviz.models.response import Response
from csviz.models.rows import Rows, TrainingSet

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class GivenRows(Rows):
    """The wrapped estimator takes its rows in any form, so `X` holds only their positions in `table`."""

    table: Any = None
    labels: Any = None  # for each class, what the wrapped estimator is to call it


@dataclass(frozen=True, eq=False)
class WrappedRule(LeastRiskRule):
    estimator: Any
    classes: NDArray[Any]
    calibration: Calibration | None
    held_out: tuple[Ints, Floats] | None = None  # training rows, and the probabilities from fits that never saw them

    def evaluate(self, X: Any, n_classes: int) -> Floats:
        scores = _scores(self.estimator, X, self.classes)
        return scores if self.calibration is None else self.calibration.probabilities(scores)


class LeastCostClassifier(ProbabilisticClassifier):
    """Takes the action of least expected cost under another classifier's probabilities.

    Parameters
    ----------
    estimator : classifier or pipeline
        It needs `predict_proba` or `decision_function`, and is given X as it is. A `FrozenEstimator` is not trained
        again: `fit` then only calibrates, so give it rows that the estimator has not seen.
    cost : CostMatrix, optional
        None is zero-one.
    calibration : "auto" or None
        "auto" corrects the probabilities as far as held-out rows show a need. None trusts them as they are.
    random_state : int
        Seeds the folds.

    Attributes
    ----------
    estimator_ : the fitted copy of `estimator`

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> costs = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    >>> model = LeastCostClassifier(GaussianNB(), costs).fit([[0], [1], [4], [5]], ["good", "good", "bad", "bad"])
    >>> model.predict([[0.5], [4.5]]).tolist()
    ['good', 'bad']
    """

    rule_type = WrappedRule
    trains_on_costs = False

    def __init__(
        self, estimator: Any, cost: CostMatrix | None = None, *, calibration: str | None = "auto", random_state: int = 0
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.calibration = calibration
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), input_tags=get_tags(self.estimator).input_tags)

    @property
    def feature_importances_(self) -> Floats:
        """The wrapped estimator's own, or else the sizes of its coefficients."""
        if hasattr(self.estimator_, "feature_importances_"):
            return np.asarray(self.estimator_.feature_importances_)
        return np.asarray(np.abs(np.atleast_2d(self.estimator_.coef_)).sum(axis=0))

    def checked_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        (table,) = indexable(X)
        count = table.shape[0] if hasattr(table, "shape") else len(table)
        rows = super().checked_rows(np.arange(count)[:, None], y, sample_weight)
        validate_data(self, table, skip_check_array=True)
        return GivenRows(**vars(rows), table=table, labels=rows.classes)

    def _fit(self, training: TrainingSet) -> None:
        rows = training.rows
        assert isinstance(rows, GivenRows)
        self._wrap(rows)
        del self.n_features_in_  # the count of `rows.X`, which means nothing
        validate_data(self, rows.table, skip_check_array=True)

    def _wrap(self, rows: GivenRows) -> None:
        if self.calibration not in ("auto", None):
            raise InputError(f'calibration must be "auto" or None; got {self.calibration!r}.')
        needed = ("predict_proba", "decision_function")[: 2 if self.calibration else 1]
        if not any(hasattr(self.estimator, method) for method in needed):
            way_out = 'Use calibration="auto"' if hasattr(self.estimator, "decision_function") else "Use one that has"
            raise InputError(f"{type(self.estimator).__name__} has no {' or '.join(needed)}. {way_out}.")
        settings = (repr(self.estimator), self.calibration, self.random_state)  # `set_params` changes it in place
        self.rule_ = rows.reuse(_wrapped, self.estimator, *settings)
        self.estimator_ = self.rule_.estimator
        if not (is_uniform(rows.weights) or self.calibration or _weight_keyword(self.estimator)):
            self.notes_.append(f"{type(self.estimator).__name__} takes no weights, so they were not used.")

    def held_out_evaluations(self, rows: Rows) -> Floats:
        assert isinstance(rows, GivenRows)
        probabilities, held_out = np.full((len(rows.y), len(rows.classes)), np.nan), self.rule_.held_out
        parts = [held_out] if held_out else rows.reuse(_held_out_scores, self.estimator, self.random_state)
        for held, said in parts if held_out or self.rule_.calibration is None else ():
            probabilities[held] = said
        return probabilities

    def respond(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Response:
        probabilities = self.predict_proba(X)
        return self.rule_.decide(probabilities, self._costs_for(len(probabilities), row_costs), self.cost_scale_)

    def _checked_features(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return X


def is_uniform(weights: Floats) -> bool:
    return bool((weights == 1).all())


def _wrapped(rows: GivenRows, estimator: Any, _: str, calibration: str | None, seed: int) -> WrappedRule:
    everyone, is_frozen = np.arange(len(rows.y)), isinstance(estimator, FrozenEstimator)
    fitted = estimator if is_frozen else _trained(estimator, rows, everyone)
    rule = WrappedRule(fitted, rows.labels, None)
    if calibration is None or len(rows.classes) == 1:
        return rule
    parts = _held_out_scores(rows, estimator, seed)
    held, scores = [left for left, _ in parts], [said for _, said in parts]
    are_probabilities = hasattr(estimator, "predict_proba")
    if not held and are_probabilities:  # too few rows to hold any out
        return rule
    at, said = (
        np.concatenate(held or [everyone]),
        np.vstack(scores or [_scores(fitted, _some(rows, everyone), rows.labels)]),
    )
    owners = [1] if said.shape[1] == 1 else range(said.shape[1])
    found = calibrate(said, rows.y[at], rows.weights[at], owners, len(rows.classes), are_probabilities)
    return replace(rule, calibration=found, held_out=(at, found.probabilities(said)))


def _held_out_scores(rows: GivenRows, estimator: Any, seed: int) -> list[tuple[Ints, Floats]]:
    """For each fold, its rows and the scores of a fit that never saw them."""
    if isinstance(estimator, FrozenEstimator):
        everyone = np.arange(len(rows.y))
        return [(everyone, _scores(estimator, _some(rows, everyone), rows.labels))]
    parts = []
    for number, (kept, left) in enumerate(held_out_folds(rows, _FOLDS, seed)):
        progress.report("Trying your model on held-out rows", number / _FOLDS)
        if rows.times is None:  # a class's only rows stay in training
            is_alone = ~np.isin(rows.y[left], rows.y[kept])
            kept, left = np.union1d(kept, left[is_alone]), left[~is_alone]
        if len(left) and set(rows.y[kept]) == set(rows.y):
            parts.append((left, _scores(_trained(estimator, rows, kept), _some(rows, left), rows.labels)))
    return parts


def _some(rows: GivenRows, at: Ints) -> Any:
    return _safe_indexing(rows.table, rows.X[at, 0].astype(np.intp))


def _trained(estimator: Any, rows: GivenRows, at: Ints) -> Any:
    keyword = None if is_uniform(rows.weights) else _weight_keyword(estimator)
    labels = np.array(rows.labels.tolist())[rows.y[at]]
    return clone(estimator).fit(_some(rows, at), labels, **({keyword: rows.weights[at]} if keyword else {}))


def _weight_keyword(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        inner = _weight_keyword(estimator[-1])
        return inner and f"{estimator.steps[-1][0]}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _scores(estimator: Any, X: Any, classes: NDArray[Any]) -> Floats:
    """A column for each of `classes`; or for margins between just two, one that speaks for the second."""
    has_probabilities = hasattr(estimator, "predict_proba")
    said = np.asarray(estimator.predict_proba(X) if has_probabilities else estimator.decision_function(X), dtype=float)
    places = match_labels(estimator.classes_.tolist(), classes.tolist())
    if None in places:
        raise InputError(f"The estimator's classes are {listed(estimator.classes_)}, but these are {listed(classes)}.")
    if said.ndim == 1:
        said = np.column_stack([-said, said])
    if said.shape[1] != len(places) or not np.isfinite(said).all():
        raise InputError(f"{type(estimator).__name__} must give one finite score for each class.")
    scores = np.zeros((len(said), len(classes)))
    scores[:, np.array(places)] = said
    return scores[:, 1:] if len(classes) == 2 and not has_probabilities else scores
