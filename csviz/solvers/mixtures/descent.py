"""Moving a mixture to lower a smoothed training cost (Mansjur, Fu and Juang, 2008)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.gaussians import Mixture, Moments, point_blocks, softmax_in_place

SHARPNESS = 3.0  # η
_MOST_KEPT_NUMBERS = 20_000_000  # every iterate is kept, so a very large model takes fewer steps
_TOLERANCE = 2e-5
_MOST_LOG_CHANGE = 30.0
_PRINTED_ITERATIONS = 100
_PRINTED_FIRST_STEP = 1.0

# Called with each iterate, the start included: the mixture, the objective and the real training cost.
StepCallback = Callable[[Mixture, float, float], None]


@dataclass(frozen=True)
class Evaluation:
    smoothed: float
    real: float
    pulls: Moments  # of the points, weighted by the derivative of `smoothed` in each component's log density


@dataclass(frozen=True)
class DescentSettings:
    anchoring: float  # τ
    iterations: int  # at most


DEFAULT_SETTINGS = DescentSettings(anchoring=10.0, iterations=200)


class Loss(ABC):
    """A sum over points that depends on a mixture through its posteriors."""

    def __init__(self, like: Mixture, X: Floats, n_classes: int, rows: float) -> None:
        self.rows = rows  # how much evidence stands behind it
        self._membership = like.membership(n_classes)
        self._blocks = list(point_blocks(X, len(like.owners), like.is_full))

    @abstractmethod
    def _judge(self, posteriors: Floats, rows: slice) -> tuple[float, float, Floats]:
        """These points' smoothed and real loss, and the derivative of the first in each posterior."""

    def __call__(self, mixture: Mixture) -> Evaluation:
        smoothed, real, sums = 0.0, 0.0, np.zeros(())
        for points in self._blocks:
            progress.checkpoint()
            shares = mixture.log_joint(points)
            softmax_in_place(shares)
            posteriors = self._membership @ shares
            own_smoothed, own_real, by_posterior = self._judge(posteriors, points.rows)
            smoothed, real = smoothed + own_smoothed, real + own_real
            by_posterior -= (by_posterior * posteriors).sum(axis=0)
            shares *= by_posterior[mixture.owners]
            sums = sums + points.weighted_sums(shares)
        return Evaluation(smoothed, real, Moments.from_sums(sums))


class RiskLoss(Loss):
    """A smooth stand-in for the cost of taking the action of least risk."""

    def __init__(self, like: Mixture, X: Floats, paid: Floats, weights: Floats, costs: Floats) -> None:
        """`paid` is (actions, rows). `costs` is (actions, classes) or (rows, actions, classes), in normal form."""
        super().__init__(like, X, costs.shape[-1], max(float(weights.sum()), len(X)))
        self._paid = np.ascontiguousarray(paid * (weights / weights.sum()))
        self._costs = costs if costs.ndim == 2 else np.ascontiguousarray(np.moveaxis(costs, 0, -1))

    @abstractmethod
    def _smooth(self, risk: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Each row's loss, and its derivative in each action's risk."""

    def _judge(self, posteriors: Floats, rows: slice) -> tuple[float, float, Floats]:
        risk, paid = self._times_costs("ajn,jn->an", self._costs, posteriors, rows), self._paid[:, rows]
        real = paid[risk.argmin(axis=0), np.arange(paid.shape[1])].sum()
        losses, by_risk = self._smooth(risk, rows)
        by_posterior = self._times_costs("jan,an->jn", self._costs.swapaxes(0, 1), by_risk, rows)
        return float(losses.sum()), float(real), by_posterior

    @staticmethod
    def _times_costs(by_row: str, costs: Floats, values: Floats, rows: slice) -> Floats:
        return costs @ values if costs.ndim == 2 else np.einsum(by_row, costs[..., rows], values)


class SmoothedCost(RiskLoss):
    """The mean over rows of Σₐ C[a, y] · weightₐ(x), where R is the risk and g = exp(−R).

    The weight is softmax(−ηR), or as printed in the paper, g / (Σ g^η)^(1/η).
    """

    def __init__(self, like: Mixture, X: Floats, y: Ints, weights: Floats, costs: Floats, printed: bool) -> None:
        super().__init__(like, X, costs[:, y] if costs.ndim == 2 else costs[np.arange(len(y)), :, y].T, weights, costs)
        self._printed = printed

    def _smooth(self, risk: Floats, rows: slice) -> tuple[Floats, Floats]:
        soft = -SHARPNESS * risk
        softmax_in_place(soft)
        power = 1 / SHARPNESS if self._printed else 1
        terms = self._paid[:, rows] * (soft**power if self._printed else soft)
        losses = terms.sum(axis=0)
        return losses, power * SHARPNESS * (soft * losses - terms)


class LocalCoordinates:
    """Coordinates around a mixture: log weights, means in units of σ, and log σ (with shears, if it is full)."""

    def __init__(self, origin: Mixture) -> None:
        self._origin = origin
        self._count, self._d = origin.means.shape
        self._roots = np.asarray(np.linalg.inv(origin.whiteners) if origin.is_full else 1 / origin.whiteners, float)
        rows, columns = np.tril_indices(self._d if origin.is_full else 0, -1)
        self._below = (slice(None), rows, columns)
        self.size = self._count * (1 + 2 * self._d + len(rows))

    def at(self, change: Floats) -> Mixture:
        origin, d = self._origin, self._d
        table = change.reshape(self._count, -1)
        shifts = table[:, 1 : d + 1]
        narrowing = np.exp(-np.clip(table[:, d + 1 : 2 * d + 1], -_MOST_LOG_CHANGE, _MOST_LOG_CHANGE))
        if origin.is_full:
            factors = narrowing[:, :, None] * np.eye(d)
            factors[self._below] = table[:, 2 * d + 1 :]
            moves, whiteners = _times(self._roots, shifts), factors @ origin.whiteners
        else:
            moves, whiteners = self._roots * shifts, narrowing * origin.whiteners
        return Mixture(origin.owners, origin.log_weights + table[:, 0], origin.means + moves, whiteners)

    def gradient(self, mixture: Mixture, pulls: Moments) -> Floats:
        """In these coordinates, at a `mixture` that `at` gave."""
        mass, whiteners = pulls.mass[:, None], mixture.whiteners
        offsets, scatter = pulls.first - mass * mixture.means, pulls.scatter(mixture.means)
        if not mixture.is_full:
            precisions = whiteners**2
            return np.hstack([mass, self._roots * precisions * offsets, precisions * scatter - mass]).ravel()
        by_shift = _times((whiteners @ self._roots).mT, _times(whiteners, offsets))
        by_factor = -whiteners @ scatter @ self._origin.whiteners.mT
        by_width = -np.diagonal(by_factor * (whiteners @ self._roots), axis1=1, axis2=2) - mass
        return np.hstack([mass, by_shift, by_width, by_factor[self._below]]).ravel()


def descend(start: Mixture, loss: Loss, on_step: StepCallback, descent: DescentSettings = DEFAULT_SETTINGS) -> bool:
    """L-BFGS on the loss plus τ/(2n) ‖change from `start`‖². Returns whether it converged."""
    chart, anchoring = LocalCoordinates(start), descent.anchoring / loss.rows
    latest: list[tuple[Mixture, float, float]] = []

    def objective(change: Floats) -> tuple[float, Floats]:
        mixture = chart.at(change)
        found = loss(mixture)
        value = found.smoothed + anchoring * float(change @ change) / 2
        if not latest:
            on_step(mixture, value, found.real)
        latest[:] = [(mixture, value, found.real)]
        # Times the rows, because SciPy's test of progress is relative only for values above 1.
        return loss.rows * value, loss.rows * (chart.gradient(mixture, found.pulls) + anchoring * change)

    def accepted(_change: Any) -> None:
        on_step(*latest[0])

    options = {"maxiter": _affordable(descent.iterations, chart), "ftol": _TOLERANCE}
    result = minimize(objective, np.zeros(chart.size), jac=True, method="L-BFGS-B", callback=accepted, options=options)
    return bool(result.success)


def descend_as_printed(start: Mixture, loss: SmoothedCost, on_step: StepCallback) -> bool:
    """The paper's Eq. 14: gradient steps in μ/σ, log σ and log weights. Returns whether the loss settled."""
    mixture, earlier = start, np.inf
    count = _affordable(_PRINTED_ITERATIONS, LocalCoordinates(start))
    for iteration in range(count + 1):
        found = loss(mixture)
        on_step(mixture, found.smoothed, found.real)
        if abs(earlier - found.smoothed) <= _TOLERANCE * found.smoothed:
            return True
        chart, earlier = LocalCoordinates(mixture), found.smoothed
        step = _PRINTED_FIRST_STEP * (1 - iteration / count) * chart.gradient(mixture, found.pulls)
        mixture = chart.at(-step / max(1.0, float(np.abs(step).max())))
    return False


def _affordable(iterations: int, chart: LocalCoordinates) -> int:
    return min(iterations, max(10, _MOST_KEPT_NUMBERS // chart.size))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]
