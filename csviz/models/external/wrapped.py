"""The cheapest action under any scikit-learn classifier's probabilities, calibrated on held-out rows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.stats import mannwhitneyu
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.models.external.curves import calibrate
from csviz.models.external.entry import WrappedSettings
from csviz.models.external.trained_columns import TrainedColumns, dropped_names, trained_names
from csviz.models.fitted import Fit, FittedModel
from csviz.models.held_out import held_out_folds
from csviz.models.rows import Rows
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.reading.labels import match_labels
from csviz.runtime.rules.scores import CurveCalibration

_N_FOLDS = 5
_SIGNIFICANCE = 0.001  # for telling which class a frozen estimator means by each of its codes


@dataclass(frozen=True, eq=False)
class TableRows(Rows):
    """Training rows in whatever form the wrapped estimator takes. `X`, (n_rows, 1), holds their indices in `table`."""

    table: Any = None
    labels: Any = None  # (n_classes,): what the wrapped estimator is to call each class

    @property
    def all_indices(self) -> Ints:
        """The index of every row."""
        return np.arange(len(self.y))

    def table_at(self, indices: Ints) -> Any:
        """Return the part of `table` for these rows."""
        return _safe_indexing(self.table, self.X[indices, 0].astype(np.intp))


@dataclass(frozen=True, eq=False)
class WrappedRule(LeastRiskRule):
    """A fitted estimator, with what is needed to hand it rows and to read its answers."""

    estimator: Any
    classes: NDArray[Any]  # (n_classes,): what the estimator calls each class
    calibration: CurveCalibration | None = None
    held_out: tuple[Ints, Floats] | None = None  # some training rows, and their out-of-fold probabilities
    columns: TrainedColumns | None = None
    kernel_columns: Ints | None = None  # of a precomputed kernel: those of the rows that the estimator was trained on

    def evaluate(self, X: Any, n_classes: int) -> Floats:
        """Return the class probabilities, (n_rows, n_classes)."""
        return self.calibrated(self.scores(X))

    def calibrated(self, scores: Floats) -> Floats:
        """Return the probabilities, (n_rows, n_classes), for uncalibrated `scores`."""
        return scores if self.calibration is None else self.calibration.probabilities(scores)

    def scores(self, X: Any) -> Floats:
        """Return the uncalibrated scores, (n_rows, n_classes). Margins of two classes keep only the second column."""
        class_indices = match_labels(self.estimator.classes_.tolist(), self.classes.tolist())
        if None in class_indices:
            raise InputError(
                f"The estimator's classes are {listed(self.estimator.classes_)}, but these are {listed(self.classes)}."
            )
        raw_scores = self.raw_scores(X)
        scores = np.zeros((len(raw_scores), len(self.classes)))
        scores[:, np.array(class_indices)] = raw_scores
        if len(self.classes) == 2 and not hasattr(self.estimator, "predict_proba"):
            return scores[:, 1:]
        return scores

    def raw_scores(self, X: Any) -> Floats:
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


class WrappedModel(FittedModel):
    """The fitted model of a `LeastCostClassifier`. It passes X on unchecked, in whatever form it comes."""

    @property
    def estimator_(self) -> Any:
        """The fitted scikit-learn classifier."""
        return self.rule_.estimator

    def held_out_evaluations(self, rows: Rows) -> Floats:
        """Return the training rows' out-of-fold probabilities, (n_rows, n_classes), or NaN where there are none."""
        assert isinstance(rows, TableRows)
        return held_out_probabilities(self.rule_, rows, self.spec.settings)

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        assert isinstance(rows, TableRows)
        return in_sample_probabilities(self.rule_, rows, self.spec.settings)

    def _checked(self, X: Any) -> Any:
        """Return X as it is."""
        return X


def fit_wrapped(rows: TableRows, costs: Floats, settings: WrappedSettings) -> Fit:
    """Train the estimator, unless it is frozen, and calibrate it. Neither depends on the costs."""
    estimator = settings.estimator
    _check_settings(settings)
    # The key includes the estimator's text, because `set_params` changes it in place. Its own drafts, if it is one of
    # csviz's, are not drafts of this model.
    with progress.watching_with(on_offer=None):
        rule = rows.cached(
            _train_and_calibrate, estimator, repr(estimator), settings.calibration, settings.random_state
        )

    notes = []
    if isinstance(estimator, FrozenEstimator):
        if rule.classes is not rows.labels:
            pairs = zip(rule.classes.tolist(), rows.classes.tolist(), strict=True)
            meanings = ", ".join(f"{code} is {name!r}" for code, name in pairs)
            notes.append(f"Your model's classes are numbered. Its scores show that {meanings}.")
    elif _are_weighted(rows) and not settings.calibration and not _weight_keyword(estimator):
        notes.append(f"{type(estimator).__name__} takes no weights, so they were not used.")
    return Fit(rule, notes=notes)


def held_out_probabilities(rule: WrappedRule, rows: TableRows, settings: WrappedSettings) -> Floats:
    """Return the training rows' out-of-fold probabilities, (n_rows, n_classes), or NaN where there are none."""
    probabilities = np.full((len(rows.y), len(rows.classes)), np.nan)
    if rule.held_out is not None:
        indices, calibrated = rule.held_out
        probabilities[indices] = calibrated
    elif rule.calibration is None:
        for indices, scores in rows.cached(_out_of_fold_scores, settings.estimator, settings.random_state):
            probabilities[indices] = scores
    return probabilities


def in_sample_probabilities(
    rule: WrappedRule, rows: TableRows, settings: WrappedSettings
) -> tuple[Floats, Floats] | None:
    """Return the training rows' probabilities by `rule`, and by fold models that trained on them.

    A frozen estimator has no fold models, so for it this is None.
    """
    if isinstance(settings.estimator, FrozenEstimator):
        return None
    by_rule = rule.evaluate(rows.table_at(rows.all_indices), len(rows.classes))
    by_folds = by_rule.copy()  # for the rows that are in no fold
    for indices, scores in _out_of_fold_scores(rows, settings.estimator, settings.random_state, shift=1):
        by_folds[indices] = rule.calibrated(scores)
    return by_rule, by_folds


def _check_settings(settings: WrappedSettings) -> None:
    """Raise `InputError` unless the estimator gives scores that suit the calibration."""
    estimator = settings.estimator
    if settings.calibration not in ("auto", None):
        raise InputError(f'calibration must be "auto" or None; got {settings.calibration!r}.')
    methods = ["predict_proba", "decision_function"] if settings.calibration else ["predict_proba"]
    if not any(hasattr(estimator, method) for method in methods):
        advice = 'Use calibration="auto"' if hasattr(estimator, "decision_function") else "Use one that has"
        raise InputError(f"{type(estimator).__name__} has no {' or '.join(methods)}. {advice}.")


def _train_and_calibrate(
    rows: TableRows, estimator: Any, estimator_text: str, calibration: str | None, seed: int
) -> WrappedRule:
    """Train `estimator` on all the rows, unless it is frozen, and calibrate it on held-out ones."""
    if isinstance(estimator, FrozenEstimator):
        rule = _wrap_frozen(rows, estimator)
    else:
        rule = train_copy(estimator, rows, rows.all_indices)
    if calibration is None or len(rows.classes) == 1:
        return rule

    are_probabilities = hasattr(estimator, "predict_proba")
    folds = _out_of_fold_scores(rows, estimator, seed)
    if not folds:  # there are too few rows to hold any out
        if are_probabilities:
            return rule
        folds = [(rows.all_indices, rule.scores(rows.table_at(rows.all_indices)))]
    held = np.concatenate([indices for indices, _ in folds])
    scores = np.vstack([fold_scores for _, fold_scores in folds])
    column_classes = [1] if scores.shape[1] == 1 else range(scores.shape[1])
    fitted = calibrate(scores, rows.y[held], rows.weights[held], column_classes, len(rows.classes), are_probabilities)
    return replace(rule, calibration=fitted, held_out=(held, fitted.probabilities(scores)))


def _out_of_fold_scores(rows: TableRows, estimator: Any, seed: int, shift: int = 0) -> list[tuple[Ints, Floats]]:
    """Return each fold's row indices, and their scores from a fit that never saw them.

    With a `shift`, the scores are from the fit of the fold that many places on, which trained on them.
    """
    if isinstance(estimator, FrozenEstimator):
        return [(rows.all_indices, _wrap_frozen(rows, estimator).scores(rows.table_at(rows.all_indices)))]
    folds = _folds_with_every_class(rows, seed)
    scored = []
    for number, (_, test) in enumerate(folds):
        progress.report("Trying your model on held-out rows", number / len(folds))
        train, _ = folds[(number + shift) % len(folds)]
        scored.append((test, train_copy(estimator, rows, train).scores(rows.table_at(test))))
    return scored


def _folds_with_every_class(rows: Rows, seed: int) -> list[tuple[Ints, Ints]]:
    """Return (train, test) indices for the folds whose training rows hold every class."""
    folds = []
    for train, test in held_out_folds(rows, _N_FOLDS, seed):
        if rows.times is None:  # a class's only rows stay in training
            is_unseen = ~np.isin(rows.y[test], rows.y[train])
            train = np.union1d(train, test[is_unseen])
            test = test[~is_unseen]
        if len(test) and set(rows.y[train]) == set(rows.y):
            folds.append((train, test))
    return folds


# Frozen estimators


def _wrap_frozen(rows: TableRows, estimator: FrozenEstimator) -> WrappedRule:
    """Wrap an estimator that was trained elsewhere, perhaps on labels that were coded as 0, 1, 2…"""
    columns = TrainedColumns.of(estimator, rows.table) if isinstance(rows.table, pd.DataFrame) else None
    rule = WrappedRule(estimator, rows.labels, columns=columns)
    own_classes = estimator.classes_.tolist()
    is_coded = own_classes == list(range(len(rows.labels)))
    if is_coded and None in match_labels(own_classes, rows.labels.tolist()):
        scores = rule.raw_scores(rows.table_at(rows.all_indices))
        return replace(rule, classes=_class_codes(scores, rows))
    return rule


def _class_codes(scores: Floats, rows: Rows) -> Ints:
    """Return for each class the column of `scores`, (n_rows, n_classes), that is clearly higher on its rows."""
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


# Training a copy of the estimator


def train_copy(estimator: Any, rows: TableRows, indices: Ints) -> WrappedRule:
    """Train a copy of `estimator` on the rows at `indices`, and return it as an uncalibrated rule."""
    X = rows.table_at(indices)
    y = rows.y[indices]
    weights = rows.weights[indices] if _are_weighted(rows) else None
    kernel_columns = None
    if get_tags(estimator).input_tags.pairwise and _is_square(rows.table):
        kernel_columns = rows.X[indices, 0].astype(np.intp)
        X = _kernel_columns(X, kernel_columns)
        if len(kernel_columns) == np.shape(rows.table)[1]:
            kernel_columns = None

    labels = np.array(rows.labels.tolist())
    try:
        fitted = _fit_clone(estimator, X, labels[y], weights)
    except ValueError:
        # XGBoost takes only the labels 0, 1, 2… Others must get the real ones, which `class_weight` may name.
        has_rows = np.isin(np.arange(len(labels)), y)
        codes = np.argsort(np.argsort(~has_rows, kind="stable"))
        if codes.tolist() == labels.tolist():
            raise
        fitted = _fit_clone(estimator, X, codes[y], weights)
        labels = codes

    names = trained_names(fitted)
    columns = None if names is None else TrainedColumns(names, dropped_names(fitted))
    return WrappedRule(fitted, labels, columns=columns, kernel_columns=kernel_columns)


def _are_weighted(rows: Rows) -> bool:
    """Return whether any row's weight differs from 1."""
    return bool((rows.weights != 1).any())


def _is_square(table: Any) -> bool:
    """Return whether the table has the shape of a kernel matrix."""
    shape = np.shape(table)
    return len(shape) == 2 and shape[0] == shape[1]


def _kernel_columns(kernel: Any, indices: Ints) -> Any:
    """Return some columns of a precomputed kernel matrix."""
    return _safe_indexing(kernel if hasattr(kernel, "shape") else np.asarray(kernel), indices, axis=1)


def _fit_clone(estimator: Any, X: Any, y: NDArray[Any], weights: Floats | None) -> Any:
    """Fit a clone. Weights go where metadata routing requests them, and otherwise to the classifier at the end."""
    if weights is None:
        return clone(estimator).fit(X, y)
    if get_config()["enable_metadata_routing"]:
        requests = [_weight_request(part) for part in (estimator, *estimator.get_params().values())]
        if True in requests and None not in requests:
            with suppress(UnsetMetadataPassedError):  # from a search's scorer
                return clone(estimator).fit(X, y, sample_weight=weights)
    keyword = _weight_keyword(estimator)
    fit_parameters = {keyword: weights} if keyword else {}
    with config_context(enable_metadata_routing=False):
        return clone(estimator).fit(X, y, **fit_parameters)


def _weight_keyword(estimator: Any) -> str | None:
    """Return the keyword of `fit` that takes weights when metadata routing is off, or None if there is none."""
    if isinstance(estimator, Pipeline):
        name, last_step = estimator.steps[-1]
        inner = _weight_keyword(last_step)
        return None if inner is None else f"{name}__{inner}"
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
