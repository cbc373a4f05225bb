"""From another system's scores to class probabilities, by the simplest map that held-out rows cannot fault."""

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

_MOST_KNOTS = 200
_FOLDS = 5
_MOST_ROWS_TO_CHOOSE = 20_000
_FLOOR = 1e-6  # of a given probability, so that its log is finite
_TILT = 0.005  # log odds per standard deviation of rank, so that different scores never tie
_STIFFNESS = 2.0  # the penalty on a change of slope
_SHRINKAGE = 20.0  # the penalty on one class's score speaking for another


Fit = Callable[[Floats, Ints, Floats], CurveCalibration]
Shape = Callable[[Floats, Floats, Floats], Floats]  # from bins' places, hits and totals to their log odds


def calibrate(
    scores: Floats, y: Ints, weights: Floats, owners: Sequence[int], n_classes: int, are_probabilities: bool = False
) -> CurveCalibration:
    """`owners` gives each column's class. Curves see only the scores' ranks, so any rising change of scale is harmless.

    `are_probabilities` says that there is one column for each class, which may be right as it stands.
    """
    columns = {1: 1} if n_classes == len(owners) == 2 and are_probabilities else dict(enumerate(owners))
    shapes: list[Shape] = (
        [partial(_smooth, pieces=1), partial(_smooth, pieces=5), _steps] if len(columns) == 1 else [_smooth]
    )
    fits: list[Fit] = [partial(_by_curves, columns=columns, n_classes=n_classes, shape=shape) for shape in shapes]
    if are_probabilities:
        given = CurveCalibration((), np.eye(n_classes, n_classes + 1, 1))
        fits = [lambda *_: given, partial(_adjusted, given), *fits]
    weights = weights / weights.mean()
    return _simplest_good(fits, scores, y, weights)(scores, y, weights)


def _simplest_good(fits: list[Fit], scores: Floats, y: Ints, weights: Floats) -> Fit:
    """The first whose held-out log loss is within a standard error of the least."""
    if len(fits) == 1 or len(y) < 2 * _FOLDS:
        return fits[0]
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS_TO_CHOOSE]
    rows = rows[np.argsort(y[rows], kind="stable")]
    losses = np.zeros((len(fits), len(rows)))
    for fold in range(_FOLDS):
        is_held = np.arange(len(rows)) % _FOLDS == fold
        kept, held = rows[~is_held], rows[is_held]
        for at, fit in enumerate(fits):
            progress.checkpoint()
            said = fit(scores[kept], y[kept], weights[kept]).probabilities(scores[held])
            losses[at, is_held] = -weights[held] * np.log(said[np.arange(len(held)), y[held]] + _FLOOR)
    excess = losses - losses[losses.sum(axis=1).argmin()]
    return fits[np.argmax(excess.sum(axis=1) <= excess.std(axis=1) * np.sqrt(len(rows)))]


def _by_curves(
    scores: Floats, y: Ints, weights: Floats, columns: dict[int, int], n_classes: int, shape: Shape
) -> CurveCalibration:
    curves = tuple(_curve(at, scores[:, at], y == owner, weights, shape) for at, owner in columns.items())
    coef = np.zeros((n_classes, 1 + len(curves)))
    coef[list(columns.values()), 1 + np.arange(len(curves))] = 1
    if n_classes == 2 and len(curves) == 1:
        return CurveCalibration(curves, coef)
    # A class's own log odds already count against all the others, so each is worth about half.
    return _adjusted(CurveCalibration(curves, coef / 2), scores, y, weights)


def _curve(column: int, scores: Floats, hits: Floats, weights: Floats, shape: Shape) -> Curve:
    """Fit the log odds of `hits` against one column of `scores`, (rows,).

    Rows are pooled into bins by rank, finer towards both ends, where dear mistakes put the threshold. A bin's knot is
    the mean of five or more neighbouring scores, so that no row's score is stored.
    """
    values, codes = _pooled_scores(scores)
    mass = np.bincount(codes, weights)
    normal = ndtri(np.clip((np.cumsum(mass) - mass / 2) / mass.sum(), 1e-9, 1 - 1e-9))
    width = np.ptp(normal) / _MOST_KNOTS or 1.0
    _, firsts, bins, sizes = np.unique(normal // width, return_index=True, return_inverse=True, return_counts=True)
    middles = firsts + sizes // 2
    totals, found = (np.bincount(bins[codes], each).astype(float) for each in (weights, weights * hits))
    sign = 1 if (found - totals * found.sum() / totals.sum()) @ normal[middles] >= 0 else -1
    log_odds = shape(sign * normal[middles][::sign], found[::sign], totals[::sign])[::sign]
    return Curve(column, values[middles], log_odds + _TILT * sign * normal[middles])


def _pooled_scores(scores: Floats) -> tuple[Floats, Ints]:
    """Return the rising means of runs of at least five neighbouring scores, and each score's position among them."""
    means, sizes = value_groups(scores, len(scores))
    if not len(means):
        return np.zeros(1), np.zeros(len(scores), dtype=np.intp)
    run_starts = np.sort(scores)[np.cumsum(sizes) - sizes]
    return means, np.searchsorted(run_starts, scores, side="right") - 1


def _smooth(places: Floats, found: Floats, totals: Floats, pieces: int = 5) -> Floats:
    """Log odds that rise along straight pieces."""
    edges = np.linspace(places[0], places[-1], pieces + 1)
    basis = np.column_stack([np.ones(len(places)), np.clip(places[:, None], edges[:-1], edges[1:]) - edges[:-1]])
    bends = np.diff(np.eye(pieces + 1)[1:], axis=0)
    penalty = _STIFFNESS * bends.T @ bends + np.diag([1e-3] + [0.05 / pieces] * pieces)

    def loss(theta: Floats) -> tuple[float, Floats]:
        odds = basis @ theta
        value = totals @ np.logaddexp(0, odds) - found @ odds + theta @ penalty @ theta / 2
        return value, basis.T @ (totals * expit(odds) - found) + penalty @ theta

    bounds = [(None, None)] + [(0, None)] * pieces
    return basis @ minimize(loss, np.zeros(pieces + 1), jac=True, method="L-BFGS-B", bounds=bounds).x


def _steps(places: Floats, found: Floats, totals: Floats) -> Floats:
    """Isotonic regression. Each step gains half a row of either kind, so that none is certain."""
    blocks = isotonic_regression(found / totals, weights=totals).blocks
    shares = (np.add.reduceat(found, blocks[:-1]) + 0.5) / (np.add.reduceat(totals, blocks[:-1]) + 1)
    sizes = np.add.reduceat(totals, blocks[:-1])
    return np.repeat(logit(isotonic_regression(shares, weights=sizes).x), np.diff(blocks))


def _adjusted(start: CurveCalibration, scores: Floats, y: Ints, weights: Floats) -> CurveCalibration:
    """`start` with the best temperature and biases, and its other coefficients moved a little."""
    terms, rows = start.terms(scores), np.arange(len(y))
    ridge = np.array([0.5] + [_SHRINKAGE] * (terms.shape[1] - 1))

    def coef_of(theta: Floats) -> Floats:
        return (1 + theta[0]) * start.coef + theta[1:].reshape(start.coef.shape)

    def loss(theta: Floats) -> tuple[float, Floats]:
        progress.checkpoint()
        logs, moves = log_softmax(terms @ coef_of(theta).T, axis=1), theta[1:].reshape(start.coef.shape)
        errors = np.exp(logs)
        errors[rows, y] -= 1
        slope = (errors.T * weights) @ terms
        value = -weights @ logs[rows, y] + (theta[0] ** 2 + (ridge * moves**2).sum()) / 2
        return value, np.append((slope * start.coef).sum() + theta[0], slope + ridge * moves)

    best = minimize(loss, np.zeros(1 + start.coef.size), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return replace(start, coef=coef_of(best.x))
