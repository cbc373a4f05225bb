"""Fitting a `CurveCalibration`, which turns another system's scores into class probabilities.

Several methods are tried, from trusting the scores as they are to isotonic regression. The simplest is kept whose
cross-validated log loss is within a standard error of the best.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, log_softmax, logit, ndtri

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.rules.scores import Curve, CurveCalibration
from csviz.solvers.microaggregation import value_groups

_MAX_KNOTS = 200
_N_FOLDS = 5
_MAX_SELECTION_ROWS = 20_000
_PROBABILITY_FLOOR = 1e-6  # so that a log loss is finite
_TIE_BREAKING_SLOPE = 0.005  # log odds per standard deviation of rank, so that different scores never tie
_BEND_PENALTY = 2.0  # on a change of slope
_CROSS_CLASS_PENALTY = 20.0  # on one class's score counting for another
_BIAS_PENALTY = 0.5

# From scores, labels and weights to a calibration.
_Method = Callable[[Floats, Ints, Floats], CurveCalibration]
# From the bins' increasing positions, their weights of positive rows and their total weights, to their log odds.
_Smoother = Callable[[Floats, Floats, Floats], Floats]


def calibrate(
    scores: Floats,
    y: Ints,
    weights: Floats,
    column_classes: Sequence[int],
    n_classes: int,
    are_probabilities: bool = False,
) -> CurveCalibration:
    """Fit a calibration to `scores`, (n_rows, n_columns). `column_classes` gives the class that each column is for.

    Curves see only the ranks of the scores, so any increasing change of scale is harmless. `are_probabilities` says
    that there is one column for each class, which may be right as it stands.
    """
    class_of_column = dict(enumerate(column_classes))
    if are_probabilities and n_classes == len(column_classes) == 2:
        class_of_column = {1: 1}  # the first column says the same
    smoothers: list[_Smoother] = [_piecewise_linear]
    if len(class_of_column) == 1:
        smoothers = [partial(_piecewise_linear, n_pieces=1), _piecewise_linear, _isotonic]

    methods: list[_Method] = []
    if are_probabilities:
        identity = CurveCalibration((), np.eye(n_classes, n_classes + 1, 1))
        methods = [lambda scores, y, weights: identity, partial(_refine, identity)]
    for smoother in smoothers:
        methods.append(partial(_fit_curves, class_of_column=class_of_column, n_classes=n_classes, smoother=smoother))

    weights = weights / weights.mean()
    method = _select_method(methods, scores, y, weights)
    return method(scores, y, weights)


def _select_method(methods: list[_Method], scores: Floats, y: Ints, weights: Floats) -> _Method:
    """Return the first method whose cross-validated log loss is within a standard error of the least."""
    if len(methods) == 1 or len(y) < 2 * _N_FOLDS:
        return methods[0]
    sample = np.random.default_rng(0).permutation(len(y))[:_MAX_SELECTION_ROWS]
    sample = sample[np.argsort(y[sample], kind="stable")]  # so that the folds are stratified
    losses = np.zeros((len(methods), len(sample)))
    for fold in range(_N_FOLDS):
        is_test = np.arange(len(sample)) % _N_FOLDS == fold
        train = sample[~is_test]
        test = sample[is_test]
        for index, method in enumerate(methods):
            progress.checkpoint()
            probabilities = method(scores[train], y[train], weights[train]).probabilities(scores[test])
            of_true_class = probabilities[np.arange(len(test)), y[test]]
            losses[index, is_test] = -weights[test] * np.log(of_true_class + _PROBABILITY_FLOOR)
    excess = losses - losses[losses.sum(axis=1).argmin()]
    is_good_enough = excess.sum(axis=1) <= excess.std(axis=1) * np.sqrt(len(sample))
    return methods[np.argmax(is_good_enough)]


def _fit_curves(
    scores: Floats, y: Ints, weights: Floats, class_of_column: dict[int, int], n_classes: int, smoother: _Smoother
) -> CurveCalibration:
    """Fit a curve to each column, and then the regression that combines them."""
    curves = tuple(
        _fit_curve(column, scores[:, column], y == class_index, weights, smoother)
        for column, class_index in class_of_column.items()
    )
    coef = np.zeros((n_classes, 1 + len(curves)))
    coef[list(class_of_column.values()), 1 + np.arange(len(curves))] = 1
    if n_classes == 2 and len(curves) == 1:
        return CurveCalibration(curves, coef)
    # A class's own log odds already count against all the others, so each is worth about half.
    return _refine(CurveCalibration(curves, coef / 2), scores, y, weights)


def _fit_curve(column: int, scores: Floats, is_positive: Floats, weights: Floats, smoother: _Smoother) -> Curve:
    """Fit the log odds of `is_positive` against one column of `scores`, (n_rows,).

    Rows are pooled into bins by rank, finer towards both ends, where dear mistakes put the threshold. A bin's knot is
    the mean of five or more neighbouring scores, so that no row's score is stored.
    """
    group_means, group_of_row = _group_scores(scores)
    group_weights = np.bincount(group_of_row, weights)
    quantiles = (np.cumsum(group_weights) - group_weights / 2) / group_weights.sum()
    normal_scores = ndtri(np.clip(quantiles, 1e-9, 1 - 1e-9))

    bin_width = np.ptp(normal_scores) / _MAX_KNOTS or 1.0
    _, first_groups, bin_of_group, bin_sizes = np.unique(
        normal_scores // bin_width, return_index=True, return_inverse=True, return_counts=True
    )
    middle_groups = first_groups + bin_sizes // 2
    bin_positions = normal_scores[middle_groups]
    bin_of_row = bin_of_group[group_of_row]
    totals = np.bincount(bin_of_row, weights).astype(float)
    positives = np.bincount(bin_of_row, weights * is_positive).astype(float)

    # The smoothers only rise, so a score that falls with the class is mirrored for them.
    trend = (positives - totals * positives.sum() / totals.sum()) @ bin_positions
    sign = 1 if trend >= 0 else -1
    log_odds = smoother(sign * bin_positions[::sign], positives[::sign], totals[::sign])[::sign]
    return Curve(column, group_means[middle_groups], log_odds + _TIE_BREAKING_SLOPE * sign * bin_positions)


def _group_scores(scores: Floats) -> tuple[Floats, Ints]:
    """Return the increasing means of runs of at least five neighbouring scores, and the run that each score is in."""
    means, sizes = value_groups(scores, len(scores))
    if not len(means):
        return np.zeros(1), np.zeros(len(scores), dtype=np.intp)
    run_starts = np.sort(scores)[np.cumsum(sizes) - sizes]
    return means, np.searchsorted(run_starts, scores, side="right") - 1


def _piecewise_linear(positions: Floats, positives: Floats, totals: Floats, n_pieces: int = 5) -> Floats:
    """Return log odds, (n_bins,), that rise along straight pieces, by penalised logistic regression."""
    edges = np.linspace(positions[0], positions[-1], n_pieces + 1)
    ramps = np.clip(positions[:, None], edges[:-1], edges[1:]) - edges[:-1]
    basis = np.column_stack([np.ones(len(positions)), ramps])
    bends = np.diff(np.eye(n_pieces + 1)[1:], axis=0)
    ridge = np.diag([1e-3] + [0.05 / n_pieces] * n_pieces)
    penalty = _BEND_PENALTY * bends.T @ bends + ridge

    def loss_and_gradient(theta: Floats) -> tuple[float, Floats]:
        """Return the penalised log loss of an intercept and the pieces' slopes, and its gradient."""
        log_odds = basis @ theta
        loss = totals @ np.logaddexp(0, log_odds) - positives @ log_odds + theta @ penalty @ theta / 2
        gradient = basis.T @ (totals * expit(log_odds) - positives) + penalty @ theta
        return loss, gradient

    bounds = [(None, None)] + [(0, None)] * n_pieces
    solution = minimize(loss_and_gradient, np.zeros(n_pieces + 1), jac=True, method="L-BFGS-B", bounds=bounds)
    return basis @ solution.x


def _isotonic(positions: Floats, positives: Floats, totals: Floats) -> Floats:
    """Return log odds, (n_bins,), by isotonic regression. Half a row of each kind keeps any step from certainty."""
    blocks = isotonic_regression(positives / totals, weights=totals).blocks
    block_totals = np.add.reduceat(totals, blocks[:-1])
    block_positives = np.add.reduceat(positives, blocks[:-1])
    smoothed = (block_positives + 0.5) / (block_totals + 1)
    rising = isotonic_regression(smoothed, weights=block_totals).x
    return np.repeat(logit(rising), np.diff(blocks))


def _refine(start: CurveCalibration, scores: Floats, y: Ints, weights: Floats) -> CurveCalibration:
    """Return `start` with the best temperature and biases, and its other coefficients moved a little."""
    terms = start.terms(scores)
    rows = np.arange(len(y))
    ridge = np.array([_BIAS_PENALTY] + [_CROSS_CLASS_PENALTY] * (terms.shape[1] - 1))

    def coef_at(theta: Floats) -> Floats:
        """Return the coefficients for `theta`, which is a change of scale and then a change of each one."""
        return (1 + theta[0]) * start.coef + theta[1:].reshape(start.coef.shape)

    def loss_and_gradient(theta: Floats) -> tuple[float, Floats]:
        """Return the penalised log loss, and its gradient."""
        progress.checkpoint()
        changes = theta[1:].reshape(start.coef.shape)
        log_probabilities = log_softmax(terms @ coef_at(theta).T, axis=1)
        residuals = np.exp(log_probabilities)
        residuals[rows, y] -= 1
        coef_gradient = (residuals.T * weights) @ terms
        loss = -weights @ log_probabilities[rows, y] + (theta[0] ** 2 + (ridge * changes**2).sum()) / 2
        scale_gradient = (coef_gradient * start.coef).sum() + theta[0]
        return loss, np.append(scale_gradient, coef_gradient + ridge * changes)

    no_change = np.zeros(1 + start.coef.size)
    solution = minimize(loss_and_gradient, no_change, jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return replace(start, coef=coef_at(solution.x))
