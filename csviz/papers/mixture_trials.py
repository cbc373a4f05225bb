"""Runs one trial of Mansjur et al.'s experiment: four classes in the plane, and one mistake that grows dearer."""

from itertools import product

import numpy as np
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from csviz.common.arrays import Floats, Ints
from csviz.costs.matrix import CostMatrix
from csviz.data.densities import Population, random_mixtures
from csviz.data.generators import GENERATORS
from csviz.estimators.classifiers import CostSensitiveGMM
from csviz.papers.output import Record

CLASSES = 4
ROWS_PER_CLASS = 128
PRICING_ROWS_PER_CLASS = 5000  # on the paper's 512 test rows, noise would hide a saving of a few per cent
DEAR_COSTS = (1, 2, 4, 8)
DEAR_CELL = (0, 3)  # predicting class 1 when it is really class 4
COMPONENTS = (3, 4, 1)  # the truth, the paper's mild mismatch, and a severe one
# By title, each model's key in the findings. Those after the baseline are trained on the costs.
MODELS = {
    "True": "true",
    "Plain EM": "plain_em",
    "Baseline": "likelihood",
    "Cost-trained": "cost",
    "No teacher": "no_teacher",
    "As printed": "paper",
}


def true_mixtures(seed: int | None) -> Population:
    """Return random class mixtures, or for None the fixed ones of the window's opening example."""
    return GENERATORS["mixtures"].population(CLASSES, 0.5) if seed is None else random_mixtures(seed, CLASSES)


def costs_with(dear_cost: float) -> Floats:
    """Return zero-one costs, indexed [predicted, actual], with `dear_cost` in the one dear cell."""
    costs = 1 - np.eye(CLASSES)
    costs[DEAR_CELL] = dear_cost
    return costs


def run_trial(population_seed: int | None, seed: int, methods: tuple[str, ...]) -> Record:
    """Return the test confusion matrices and the mean costs, indexed by number of components, dear cost and model."""
    population = true_mixtures(population_seed)
    X_train, y_train = population.sample([ROWS_PER_CLASS] * CLASSES, 3 * seed)
    X_test, y_test = population.sample([ROWS_PER_CLASS] * CLASSES, 3 * seed + 1)
    X_pricing, y_pricing = population.sample([PRICING_ROWS_PER_CLASS] * CLASSES, 3 * seed + 2)
    X = np.vstack([X_test, X_pricing])
    n_test = len(y_test)

    # These two models do not depend on the costs, so their posteriors are computed once.
    true_posteriors = population.posteriors(X)
    posteriors = {}
    for n_components in COMPONENTS:
        posteriors[n_components, "plain_em"] = _plain_em_posteriors(X_train, y_train, n_components, X)
        posteriors[n_components, "true"] = true_posteriors

    rows = CostSensitiveGMM().checked_rows(X_train, y_train)
    confusions = []
    mean_costs = []
    for n_components, dear_cost, method in product(COMPONENTS, DEAR_COSTS, methods):
        costs = costs_with(dear_cost)
        if (n_components, method) in posteriors:
            decisions = (posteriors[n_components, method] @ costs.T).argmin(axis=1)
        else:
            model = CostSensitiveGMM(CostMatrix(costs, rows="predicted"), n_components=n_components)
            if method == "no_teacher":
                model.set_params(teacher=False)
            else:
                model.set_params(training=method)
            decisions = model.fit_rows(rows).predict(X)
        confusions.append(np.bincount(decisions[:n_test] * CLASSES + y_test, minlength=CLASSES**2))
        mean_costs.append(costs[decisions[n_test:], y_pricing].mean())
    shape = (len(COMPONENTS), len(DEAR_COSTS), len(methods))
    return {
        "confusions": np.reshape(confusions, (*shape, CLASSES, CLASSES)).tolist(),
        "costs": np.reshape(mean_costs, shape).tolist(),
    }


def _plain_em_posteriors(X: Floats, y: Ints, n_components: int, points: Floats) -> Floats:
    """Return the posteriors (n_points, n_classes) from one start of EM, with no prior on the variances."""
    fits = (
        GaussianMixture(n_components, covariance_type="diag", random_state=0).fit(X[y == j]) for j in range(CLASSES)
    )
    log_densities = np.column_stack([fit.score_samples(points) for fit in fits])
    return np.asarray(softmax(log_densities, axis=1))
