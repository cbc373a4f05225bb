"""The cheapest action under any scikit-learn classifier's probabilities."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.stats import mannwhitneyu
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.matrix import CostMatrix
from csviz.models.base import ProbabilisticClassifier
from csviz.models.external.calibration import calibrate
from csviz.models.external.trained_columns import TrainedColumns, dropped_names, trained_names
from csviz.models.held_out import held_out_folds
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.decisions import LeastRiskRule, Response
from csviz.runtime.reading.labels import match_labels
from csviz.runtime.rules.scores import CurveCalibration

_FOLDS = 5
_SIGNIFICANCE = 0.001  # for telling which class a frozen estimator means by each of its codes


@dataclass(frozen=True, eq=False)
class GivenRows(Rows):
    """The wrapped estimator takes its rows in any form, so `X` holds only their positions in `table`."""

    table: Any = None
    labels: Any = None  # for each class, what the wrapped estimator is to call it


@dataclass(frozen=True, eq=False)
class WrappedRule(LeastRiskRule):
    """A fitted estimator, with what is needed to hand it rows and to read its answers."""

    estimator: Any
    classes: NDArray[Any]  # for each class, what the estimator calls it
    calibration: CurveCalibration | None
    held_out: tuple[Ints, Floats] | None = None  # training rows, and the probabilities from fits that never saw them
    columns: TrainedColumns | None = None
    kernel_columns: Ints | None = None  # of a precomputed kernel: those of the rows that the estimator was trained on

    def evaluate(self, X: Any, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes)."""
        scores = self.scores(X)
        return scores if self.calibration is None else self.calibration.probabilities(scores)

    def scores(self, X: Any) -> Floats:
        """Return the uncalibrated scores, (rows, classes). Margins between two classes keep only the second column."""
        places = match_labels(self.estimator.classes_.tolist(), self.classes.tolist())
        if None in places:
            raise InputError(
                f"The estimator's classes are {listed(self.estimator.classes_)}, but these are {listed(self.classes)}."
            )
        own_scores = self.own_scores(X)
        scores = np.zeros((len(own_scores), len(self.classes)))
        scores[:, np.array(places)] = own_scores
        if len(self.classes) == 2 and not hasattr(self.estimator, "predict_proba"):
            return scores[:, 1:]
        return scores

    def own_scores(self, X: Any) -> Floats:
        """Return the estimator's probabilities or margins, with a column for each of its own `classes_`."""
        if self.kernel_columns is not None:
            X = _kernel_columns(X, self.kernel_columns)
        elif self.columns is not None and isinstance(X, pd.DataFrame):
            X = self.columns.arrange(X)
        if hasattr(self.estimator, "predict_proba"):
            scores = np.asarray(self.estimator.predict_proba(X), dtype=float)
        else:
            scores = np.asarray(self.estimator.decision_function(X), dtype=float)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        if scores.shape[1] != len(self.estimator.classes_) or not np.isfinite(scores).all():
            raise InputError(f"{type(self.estimator).__name__} must give one finite score for each class.")
        return scores


class LeastCostClassifier(ProbabilisticClassifier):
    """Takes the action of least expected cost under another classifier's probabilities.

    Parameters
    ----------
    estimator : classifier or pipeline
        It needs `predict_proba` or `decision_function`, and is trained on X as it is. A `FrozenEstimator` is not
        trained again: `fit` then only calibrates, so give it rows that the estimator has not seen. It gets the columns
        of a DataFrame in the order, and with the categories, that it was trained on.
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
        self.rule_ = rows.cached(_wrapped, self.estimator, *settings)
        self.estimator_ = self.rule_.estimator
        if isinstance(self.estimator, FrozenEstimator):
            if self.rule_.classes is not rows.labels:
                pairs = zip(self.rule_.classes.tolist(), rows.classes.tolist(), strict=True)
                meanings = ", ".join(f"{code} is {name!r}" for code, name in pairs)
                self.notes_.append(f"Your model's classes are numbered. Its scores show that {meanings}.")
        elif not (is_uniform(rows.weights) or self.calibration or _weight_keyword(self.estimator)):
            self.notes_.append(f"{type(self.estimator).__name__} takes no weights, so they were not used.")

    def held_out_evaluations(self, rows: Rows) -> Floats:
        assert isinstance(rows, GivenRows)
        probabilities, held_out = np.full((len(rows.y), len(rows.classes)), np.nan), self.rule_.held_out
        parts = [held_out] if held_out else rows.cached(_held_out_scores, self.estimator, self.random_state)
        for held, said in parts if held_out or self.rule_.calibration is None else ():
            probabilities[held] = said
        return probabilities

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Return the training rows' probabilities by this model, and by fold models that trained on them.

        A frozen estimator has no fold models, so for it this is None.
        """
        assert isinstance(rows, GivenRows)
        if isinstance(self.estimator, FrozenEstimator):
            return None
        shipped = self.rule_.evaluate(_some(rows, np.arange(len(rows.y))), len(rows.classes))
        by_folds = np.full_like(shipped, np.nan)
        calibration = self.rule_.calibration
        for positions, scores in _held_out_scores(rows, self.estimator, self.random_state, shift=1):
            by_folds[positions] = scores if calibration is None else calibration.probabilities(scores)
        return shipped, np.where(np.isnan(by_folds), shipped, by_folds)

    def respond(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Response:
        probabilities = self.predict_proba(X)
        return self.rule_.decide(probabilities, self._costs_for(len(probabilities), row_costs), self.cost_scale_)

    def _checked_features(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return X


def is_uniform(weights: Floats) -> bool:
    return bool((weights == 1).all())


def _wrapped(rows: GivenRows, estimator: Any, _: str, calibration: str | None, seed: int) -> WrappedRule:
    """Train `estimator` on all the rows, unless it is frozen, and calibrate it on held-out ones."""
    everyone = np.arange(len(rows.y))
    if isinstance(estimator, FrozenEstimator):
        rule = _frozen(rows, estimator)
    else:
        rule = trained_rule(estimator, rows, everyone)
    if calibration is None or len(rows.classes) == 1:
        return rule
    are_probabilities = hasattr(estimator, "predict_proba")
    parts = _held_out_scores(rows, estimator, seed)
    if not parts:  # too few rows to hold any out
        if are_probabilities:
            return rule
        parts = [(everyone, rule.scores(_some(rows, everyone)))]
    held = np.concatenate([positions for positions, _ in parts])
    scores = np.vstack([fold_scores for _, fold_scores in parts])
    owners = [1] if scores.shape[1] == 1 else range(scores.shape[1])
    found = calibrate(scores, rows.y[held], rows.weights[held], owners, len(rows.classes), are_probabilities)
    return replace(rule, calibration=found, held_out=(held, found.probabilities(scores)))


def _held_out_scores(rows: GivenRows, estimator: Any, seed: int, shift: int = 0) -> list[tuple[Ints, Floats]]:
    """Return each fold's rows, and their scores from a fit that never saw them.

    With a `shift`, the scores are from the fit of the fold that many places on, which trained on them.
    """
    if isinstance(estimator, FrozenEstimator):
        everyone = np.arange(len(rows.y))
        return [(everyone, _frozen(rows, estimator).scores(_some(rows, everyone)))]
    folds = []
    for kept, left in held_out_folds(rows, _FOLDS, seed):
        if rows.times is None:  # a class's only rows stay in training
            is_alone = ~np.isin(rows.y[left], rows.y[kept])
            kept = np.union1d(kept, left[is_alone])
            left = left[~is_alone]
        if len(left) and set(rows.y[kept]) == set(rows.y):
            folds.append((kept, left))
    parts = []
    for number, (_, left) in enumerate(folds):
        progress.report("Trying your model on held-out rows", number / len(folds))
        kept, _ = folds[(number + shift) % len(folds)]
        parts.append((left, trained_rule(estimator, rows, kept).scores(_some(rows, left))))
    return parts


def _some(rows: GivenRows, at: Ints) -> Any:
    return _safe_indexing(rows.table, rows.X[at, 0].astype(np.intp))


def _kernel_columns(kernel: Any, positions: Ints) -> Any:
    return _safe_indexing(kernel if hasattr(kernel, "shape") else np.asarray(kernel), positions, axis=1)


def _frozen(rows: GivenRows, estimator: FrozenEstimator) -> WrappedRule:
    """Wrap an estimator that was trained elsewhere, perhaps on labels that were coded as 0, 1, 2…"""
    columns = TrainedColumns.of(estimator, rows.table) if isinstance(rows.table, pd.DataFrame) else None
    rule = WrappedRule(estimator, rows.labels, None, columns=columns)
    own_classes = estimator.classes_.tolist()
    is_coded = own_classes == list(range(len(rows.labels)))
    if is_coded and None in match_labels(own_classes, rows.labels.tolist()):
        return replace(rule, classes=_class_codes(rule.own_scores(_some(rows, np.arange(len(rows.y)))), rows))
    return rule


def _class_codes(scores: Floats, rows: GivenRows) -> Ints:
    """Return for each class the column of `scores`, (rows, classes), that is clearly higher on that class's rows."""
    n_classes = len(rows.classes)
    if len(np.unique(rows.y)) == n_classes:
        mean_scores = np.array([scores[rows.y == k].mean(axis=0) for k in range(n_classes)])
        _, codes = linear_sum_assignment(mean_scores, maximize=True)
        p_values = [
            mannwhitneyu(scores[rows.y == k, code], scores[rows.y != k, code], alternative="greater").pvalue
            for k, code in enumerate(codes)
        ]
        if max(p_values) < _SIGNIFICANCE:
            return np.asarray(codes)
    raise InputError(
        f"The estimator's classes are {listed(range(n_classes))}, but these are {listed(rows.classes)}, and its scores "
        "do not show which is which. Give the labels as it was trained on them."
    )


def trained_rule(estimator: Any, rows: GivenRows, at: Ints) -> WrappedRule:
    """Train a copy of `estimator` on the rows at the positions `at`."""
    X = _some(rows, at)
    y = rows.y[at]
    weights = None if is_uniform(rows.weights) else rows.weights[at]
    kernel_columns = None
    if get_tags(estimator).input_tags.pairwise and _is_square(rows.table):
        kernel_columns = rows.X[at, 0].astype(np.intp)
        X = _kernel_columns(X, kernel_columns)
        if len(kernel_columns) == np.shape(rows.table)[1]:
            kernel_columns = None

    labels = np.array(rows.labels.tolist())
    try:
        fitted = _fit_copy(estimator, X, labels[y], weights)
    except ValueError:
        # XGBoost takes only the labels 0, 1, 2… Others must get the real ones, which `class_weight` may name.
        has_rows = np.isin(np.arange(len(labels)), y)
        codes = np.argsort(np.argsort(~has_rows, kind="stable"))
        if codes.tolist() == labels.tolist():
            raise
        fitted = _fit_copy(estimator, X, codes[y], weights)
        labels = codes

    names = trained_names(fitted)
    columns = None if names is None else TrainedColumns(names, dropped_names(fitted))
    return WrappedRule(fitted, labels, None, columns=columns, kernel_columns=kernel_columns)


def _is_square(table: Any) -> bool:
    shape = np.shape(table)
    return len(shape) == 2 and shape[0] == shape[1]


def _fit_copy(estimator: Any, X: Any, y: NDArray[Any], weights: Floats | None) -> Any:
    """Fit a clone. Weights go where metadata routing requests them, and otherwise to the classifier at the end."""
    if weights is None:
        return clone(estimator).fit(X, y)
    if get_config()["enable_metadata_routing"]:
        requests = [_weight_request(part) for part in (estimator, *estimator.get_params().values())]
        if True in requests and None not in requests:
            with suppress(UnsetMetadataPassedError):  # from a search's scorer
                return clone(estimator).fit(X, y, sample_weight=weights)
    keyword = _weight_keyword(estimator)
    with config_context(enable_metadata_routing=False):
        return clone(estimator).fit(X, y, **({keyword: weights} if keyword else {}))


def _weight_keyword(estimator: Any) -> str | None:
    """Return the keyword of `fit` that takes weights when metadata routing is off, or None if there is none."""
    if isinstance(estimator, Pipeline):
        name, last_step = estimator.steps[-1]
        inner = _weight_keyword(last_step)
        return inner and f"{name}__{inner}"
    if hasattr(estimator, "refit") and hasattr(estimator, "scoring") and hasattr(estimator, "estimator"):
        return _weight_keyword(estimator.estimator)  # a search hands its keywords on to the estimator that it tunes
    if isinstance(estimator, VotingClassifier | StackingClassifier):
        keywords = {_weight_keyword(member) for _, member in estimator.estimators if member != "drop"}
        return "sample_weight" if keywords == {"sample_weight"} else None
    takes_weights = has_fit_parameter(estimator, "sample_weight") and _weight_request(estimator) is not False
    return "sample_weight" if takes_weights else None


def _weight_request(part: Any) -> bool | str | None:
    """Return what `set_fit_request` says of `sample_weight`: None if it is unset, and "" if it does not apply."""
    if isinstance(part, type) or not hasattr(part, "fit"):
        return ""
    request = get_routing_for_object(part)
    return request.fit.requests.get("sample_weight", "") if isinstance(request, MetadataRequest) else ""
