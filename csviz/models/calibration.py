"""Fitting a `Calibration`, or the weights of a pool of learners, on held-out rows."""

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.runtime.calibration import Calibration, Scale, calibration_terms, weighted_softmax

_FLOOR = 0.02  # below about this probability, a score says little more than "unlikely"
_BIAS_PENALTY = 1.0
_SLOPE_PENALTY = 0.5


def fit_calibration(scores: Floats, y: Ints, weights: Floats, scale: Scale, priors: Floats) -> Calibration:
    """Fit a calibration to held-out `scores`, (rows, classes). The class `priors` of training must all be positive."""
    floors = rarity_floors(_FLOOR, priors)
    prior_scores = priors if scale == "shares" else np.log(priors)
    prior_terms = calibration_terms(prior_scores[None], scale, floors)[:, :, 0]
    terms = calibration_terms(scores, scale, floors)
    slopes, biases = fit_softmax(terms, prior_terms, priors, y, weights, _SLOPE_PENALTY)
    return Calibration(scale, floors, slopes, biases)


def rarity_floors(floor: float, priors: Floats) -> Floats:
    """Return `floor` for each class, but less for a rare class, whose small probabilities still decide."""
    return floor * np.minimum(1, len(priors) * priors)


def fit_softmax(
    terms: Floats, prior_terms: Floats, priors: Floats, y: Ints, weights: Floats, slope_penalty: float
) -> tuple[Floats, Floats]:
    """Return the non-negative slopes and the biases of `weighted_softmax` that minimise the penalised log loss.

    The L2 penalty pulls towards the start, where the slopes are equal and sum to 1, and a row that tells nothing gets
    the `priors`. So few rows move the fit little.

    Parameters
    ----------
    terms : array of shape (terms, classes, rows)
    prior_terms : array of shape (terms, classes)
        The terms of a row that tells nothing about its class.
    priors : array of shape (classes,)
    y, weights : arrays of shape (rows,)
    slope_penalty : float
    """
    from scipy.optimize import minimize  # slow to import

    n_terms = len(terms)
    n_classes = len(priors)
    true_class = (y, np.arange(len(y)))
    centred = terms - prior_terms[:, :, None]

    # The parameters are the slopes and then the biases.
    start = np.append(np.full(n_terms, 1 / n_terms), np.zeros(n_classes))
    penalties = np.append(np.full(n_terms, 2 * slope_penalty), np.full(n_classes, 2 * _BIAS_PENALTY))
    # The optimiser's variables are scaled by a rough diagonal of the Hessian, which for a rare class's bias is tiny.
    hessian_diagonal = penalties + weights.sum() * np.append(np.full(n_terms, 0.5), priors / 4)
    step_sizes = hessian_diagonal**-0.5

    def loss_and_gradient(steps: Floats) -> tuple[float, Floats]:
        """Return the objective at `start + steps * step_sizes`, and its gradient in `steps`."""
        checkpoint()
        change = steps * step_sizes
        slopes, biases = np.split(start + change, [n_terms])
        probabilities = weighted_softmax(centred, slopes, biases + np.log(priors))
        loss = penalties @ change**2 / 2 - weights @ np.log(probabilities[true_class])
        residuals = probabilities
        residuals[true_class] -= 1
        residuals *= weights
        gradient = np.append(np.tensordot(centred, residuals, 2), residuals.sum(axis=1)) + penalties * change
        return loss, gradient * step_sizes

    slope_bounds = [(-1 / n_terms / step_size, None) for step_size in step_sizes[:n_terms]]
    result = minimize(
        loss_and_gradient,
        np.zeros_like(start),
        jac=True,
        method="L-BFGS-B",
        bounds=slope_bounds + [(None, None)] * n_classes,
        options={"maxiter": 100, "ftol": 1e-7, "gtol": 1e-2},
    )
    slopes, biases = np.split(start + result.x * step_sizes, [n_terms])
    slopes = np.maximum(slopes, 0)
    return slopes, biases + np.log(priors) - slopes @ prior_terms
