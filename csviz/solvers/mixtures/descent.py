"""Discriminative training: moving a mixture to lower a smoothed training cost (Mansjur, Fu and Juang, 2008).

A `Loss` gives its value and its gradient in the components' log densities. `LocalCoordinates` carries that gradient on
to the parameters. `descend` and `descend_as_printed` are the two optimisers. In shapes, d is the number of features.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.gaussians import Mixture, point_blocks
from csviz.solvers.mixtures.moments import Moments

SHARPNESS = 3.0  # η, the inverse temperature of the softmax over risks

_MAX_STORED_NUMBERS = 20_000_000  # every iterate is kept, so a very large model takes fewer steps
_MIN_ITERATIONS = 10
_TOLERANCE = 2e-5
_MAX_LOG_SCALE_CHANGE = 30.0
_PRINTED_ITERATIONS = 100
_PRINTED_INITIAL_STEP_SIZE = 1.0

# It is called with each iterate, the start included: the mixture, the objective and the real training cost.
StepCallback = Callable[[Mixture, float, float], None]


@dataclass(frozen=True)
class DescentSettings:
    """How far L-BFGS may take a mixture from its start."""

    anchoring: float  # τ, the strength of the L2 penalty on the change from the start
    max_iterations: int


DEFAULT_SETTINGS = DescentSettings(anchoring=10.0, max_iterations=200)


@dataclass(frozen=True)
class LossValue:
    """A loss at one mixture, with what its gradient needs."""

    smoothed: float  # the differentiable loss that is minimised
    real: float  # the loss that it stands in for
    gradient_moments: Moments  # of the points, weighted by the gradient of `smoothed` in each component's log density


class Loss(ABC):
    """A sum over points that depends on a mixture only through its class posteriors."""

    def __init__(self, template: Mixture, X: Floats, n_classes: int, n_rows: float) -> None:
        """Prepare the points X, (points, d), for mixtures with the same components as `template`.

        `n_rows` is the number of training rows behind the loss, which the penalty is weighed against.
        """
        self.n_rows = n_rows
        self._membership = template.membership(n_classes)
        self._blocks = list(point_blocks(X, len(template.owners), template.is_full))

    @abstractmethod
    def _evaluate_block(self, posteriors: Floats, rows: slice) -> tuple[float, float, Floats]:
        """Return some points' smoothed and real loss, and the former's gradient in `posteriors`, (classes, points)."""

    def __call__(self, mixture: Mixture) -> LossValue:
        """Evaluate the loss at a mixture."""
        smoothed = 0.0
        real = 0.0
        sums = np.zeros(())
        for block in self._blocks:
            progress.checkpoint()
            responsibilities = mixture.log_joint(block)
            softmax_in_place(responsibilities)
            posteriors = self._membership @ responsibilities
            block_smoothed, block_real, gradient = self._evaluate_block(posteriors, block.rows)
            smoothed += block_smoothed
            real += block_real
            # Back through the softmax, in place, to the gradient in each component's log density.
            gradient -= (gradient * posteriors).sum(axis=0)
            responsibilities *= gradient[mixture.owners]
            sums = sums + block.weighted_sums(responsibilities)
        return LossValue(smoothed, real, Moments.from_sums(sums))


class RiskLoss(Loss):
    """A smooth surrogate for the cost of taking the action of least risk. A risk is an action's expected cost."""

    def __init__(self, template: Mixture, X: Floats, action_costs: Floats, weights: Floats, costs: Floats) -> None:
        """Prepare the loss, where `action_costs`, (actions, rows), is what each action really costs on each row.

        `costs` is in normal form, of shape (actions, classes) or (rows, actions, classes).
        """
        super().__init__(template, X, n_classes=costs.shape[-1], n_rows=max(float(weights.sum()), len(X)))
        self._weighted_costs = np.ascontiguousarray(action_costs * (weights / weights.sum()))
        self._costs = costs if costs.ndim == 2 else np.ascontiguousarray(np.moveaxis(costs, 0, -1))

    @abstractmethod
    def _surrogate(self, risks: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Return each row's loss, (rows,), and its gradient in the `risks`, (actions, rows)."""

    def _evaluate_block(self, posteriors: Floats, rows: slice) -> tuple[float, float, Floats]:
        """Turn the posteriors into risks, apply the surrogate, and carry its gradient back to the posteriors."""
        risks = _apply_costs(self._costs, posteriors, rows)
        weighted_costs = self._weighted_costs[:, rows]
        real = weighted_costs[risks.argmin(axis=0), np.arange(weighted_costs.shape[1])].sum()
        losses, risk_gradient = self._surrogate(risks, rows)
        posterior_gradient = _apply_costs(self._costs.swapaxes(0, 1), risk_gradient, rows)
        return float(losses.sum()), float(real), posterior_gradient


def _apply_costs(costs: Floats, vectors: Floats, rows: slice) -> Floats:
    """Multiply these rows' vectors, (k, rows), by their matrices in `costs`, (m, k) or (m, k, all rows)."""
    if costs.ndim == 2:
        return costs @ vectors
    return np.einsum("ajn,jn->an", costs[..., rows], vectors)


class SmoothedCost(RiskLoss):
    """The mean over rows of Σₐ C[a, y] · weightₐ(x), which softens the choice of the action of least risk R.

    The weight is softmax(−ηR). As `printed` in the paper it is g / (Σ g^η)^(1/η), where g = exp(−R).
    """

    def __init__(self, template: Mixture, X: Floats, y: Ints, weights: Floats, costs: Floats, printed: bool) -> None:
        action_costs = costs[:, y] if costs.ndim == 2 else costs[np.arange(len(y)), :, y].T
        super().__init__(template, X, action_costs, weights, costs)
        self._printed = printed

    def _surrogate(self, risks: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Return each row's smoothed cost and its gradient. The printed weight is the softmax to the power 1/η."""
        softmax = -SHARPNESS * risks
        softmax_in_place(softmax)
        power = 1 / SHARPNESS if self._printed else 1
        action_weights = softmax**power if self._printed else softmax
        terms = self._weighted_costs[:, rows] * action_weights
        losses = terms.sum(axis=0)
        return losses, power * SHARPNESS * (softmax * losses - terms)


class LocalCoordinates:
    """Unconstrained parameters for the mixtures near an origin, which is at the zero vector.

    Each component has the change in its log weight, the shift of its mean in units of σ, and the change in log σ. With
    full covariances it also has shears: the lower triangle of the factor that multiplies its whitener.
    """

    def __init__(self, origin: Mixture) -> None:
        self._origin = origin
        n_components, d = origin.means.shape
        # σ, or the Cholesky factors of the covariances.
        self._scales = np.asarray(np.linalg.inv(origin.whiteners) if origin.is_full else 1 / origin.whiteners, float)
        shear_rows, shear_columns = np.tril_indices(d if origin.is_full else 0, -1)
        self._shears = (slice(None), shear_rows, shear_columns)
        self.size = n_components * (1 + 2 * d + len(shear_rows))

    def at(self, parameters: Floats) -> Mixture:
        """Return the mixture with these parameters, of shape (size,)."""
        origin = self._origin
        n_components, d = origin.means.shape
        by_component = parameters.reshape(n_components, -1)
        log_weights = origin.log_weights + by_component[:, 0]
        shifts = by_component[:, 1 : d + 1]
        log_scale_changes = np.clip(by_component[:, d + 1 : 2 * d + 1], -_MAX_LOG_SCALE_CHANGE, _MAX_LOG_SCALE_CHANGE)
        inverse_scale_changes = np.exp(-log_scale_changes)
        if origin.is_full:
            factors = inverse_scale_changes[:, :, None] * np.eye(d)
            factors[self._shears] = by_component[:, 2 * d + 1 :]
            means = origin.means + _matvec(self._scales, shifts)
            whiteners = factors @ origin.whiteners
        else:
            means = origin.means + self._scales * shifts
            whiteners = inverse_scale_changes * origin.whiteners
        return Mixture(origin.owners, log_weights, means, whiteners)

    def gradient(self, mixture: Mixture, moments: Moments) -> Floats:
        """Return a loss's gradient in the parameters, (size,), from its `gradient_moments` at a mixture from `at`."""
        whiteners = mixture.whiteners
        mass = moments.mass[:, None]  # which is also the gradient in the log weights
        offsets = moments.first - mass * mixture.means
        scatter = moments.scatter(mixture.means)
        if not mixture.is_full:
            precisions = whiteners**2
            shift_gradient = self._scales * precisions * offsets
            log_scale_gradient = precisions * scatter - mass
            return np.hstack([mass, shift_gradient, log_scale_gradient]).ravel()

        factors = whiteners @ self._scales
        shift_gradient = _matvec(factors.mT, _matvec(whiteners, offsets))
        factor_gradient = -whiteners @ scatter @ self._origin.whiteners.mT
        log_scale_gradient = -np.diagonal(factor_gradient * factors, axis1=1, axis2=2) - mass
        return np.hstack([mass, shift_gradient, log_scale_gradient, factor_gradient[self._shears]]).ravel()


def _matvec(matrices: Floats, vectors: Floats) -> Floats:
    """Multiply each matrix, (components, d, d), by its vector, (components, d)."""
    return (matrices @ vectors[:, :, None])[:, :, 0]


def descend(start: Mixture, loss: Loss, on_step: StepCallback, settings: DescentSettings = DEFAULT_SETTINGS) -> bool:
    """Minimise the loss plus τ/(2n) ‖change from `start`‖² by L-BFGS, and return whether it converged.

    The iterates go to `on_step`, and the last of them is the result.
    """
    coordinates = LocalCoordinates(start)
    penalty = settings.anchoring / loss.n_rows
    latest: tuple[Mixture, float, float] | None = None

    def objective(parameters: Floats) -> tuple[float, Floats]:
        """Return the penalised loss and its gradient, and remember the point for `report_latest`."""
        nonlocal latest
        mixture = coordinates.at(parameters)
        value = loss(mixture)
        penalised = value.smoothed + penalty * float(parameters @ parameters) / 2
        if latest is None:  # SciPy's callback does not see the start
            on_step(mixture, penalised, value.real)
        latest = (mixture, penalised, value.real)
        gradient = coordinates.gradient(mixture, value.gradient_moments) + penalty * parameters
        # Times the rows, because SciPy's test of progress is relative only for values above 1.
        return loss.n_rows * penalised, loss.n_rows * gradient

    def report_latest(_parameters: Floats) -> None:
        """Report the point that the line search has accepted, which is the last that it evaluated."""
        assert latest is not None
        on_step(*latest)

    result = minimize(
        objective,
        np.zeros(coordinates.size),
        jac=True,
        method="L-BFGS-B",
        callback=report_latest,
        options={"maxiter": _affordable_iterations(settings.max_iterations, coordinates.size), "ftol": _TOLERANCE},
    )
    return bool(result.success)


def descend_as_printed(start: Mixture, loss: SmoothedCost, on_step: StepCallback) -> bool:
    """Take the gradient steps of the paper's Eq. 14, in μ/σ, log σ and log weights. Return whether the loss settled."""
    n_iterations = _affordable_iterations(_PRINTED_ITERATIONS, LocalCoordinates(start).size)
    mixture = start
    previous_loss = np.inf
    for iteration in range(n_iterations + 1):
        value = loss(mixture)
        on_step(mixture, value.smoothed, value.real)
        if abs(previous_loss - value.smoothed) <= _TOLERANCE * value.smoothed:
            return True
        previous_loss = value.smoothed
        coordinates = LocalCoordinates(mixture)
        step_size = _PRINTED_INITIAL_STEP_SIZE * (1 - iteration / n_iterations)
        step = step_size * coordinates.gradient(mixture, value.gradient_moments)
        mixture = coordinates.at(-step / max(1.0, float(np.abs(step).max())))  # no parameter moves by more than 1
    return False


def _affordable_iterations(n_iterations: int, n_parameters: int) -> int:
    """Lower a number of iterations so that all the iterates fit in memory."""
    return min(n_iterations, max(_MIN_ITERATIONS, _MAX_STORED_NUMBERS // n_parameters))
