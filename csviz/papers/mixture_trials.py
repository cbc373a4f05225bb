"""One trial of Mansjur et al.'s experiment: four classes in the plane, and one mistake that grows dearer."""

from itertools import product

import numpy as np
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from csviz.common.arrays import Floats, Ints
from csviz.costs.matrix import CostMatrix
from csviz.data.densities import Population, random_mixtures
from csviz.data.generators import GENERATORS
from csviz.estimators.classifiers import CostSensitiveGMM
from csviz.papers.journal import Record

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
    """Random ones, or for None the fixed ones, which are those of the window's opening example."""
    return GENERATORS["mixtures"].population(CLASSES, 0.5) if seed is None else random_mixtures(seed, CLASSES)


def costs_with(dear: float) -> Floats:
    costs = 1 - np.eye(CLASSES)
    costs[DEAR_CELL] = dear
    return costs


def run_trial(population_seed: int | None, seed: int, methods: tuple[str, ...]) -> Record:
    """Test confusions and mean costs, indexed by components, dear cost and model."""
    population = true_mixtures(population_seed)
    counts = (ROWS_PER_CLASS, ROWS_PER_CLASS, PRICING_ROWS_PER_CLASS)
    training, test, pricing = (population.sample([n] * CLASSES, 3 * seed + part) for part, n in enumerate(counts))
    X, y, n_test = np.vstack([test[0], pricing[0]]), np.append(test[1], pricing[1]), len(test[1])
    cost_free = {(components, "plain_em"): _plain_em(*training, components, X) for components in COMPONENTS}
    cost_free |= dict.fromkeys(product(COMPONENTS, ["true"]), population.posteriors(X))
    shape = (len(COMPONENTS), len(DEAR_COSTS), len(methods))
    confusions, mean_costs, rows = [], [], CostSensitiveGMM().checked_rows(*training)
    for components, dear, method in product(COMPONENTS, DEAR_COSTS, methods):
        costs = costs_with(dear)
        if (components, method) in cost_free:
            decisions = (cost_free[components, method] @ costs.T).argmin(axis=1)
        else:
            model = CostSensitiveGMM(CostMatrix(costs, rows="predicted"), n_components=components)
            model.set_params(**{"teacher": False} if method == "no_teacher" else {"training": method})
            decisions = model.fit_rows(rows).predict(X)
        confusions.append(np.bincount((decisions * CLASSES + y)[:n_test], minlength=CLASSES**2))
        mean_costs.append(costs[decisions, y][n_test:].mean())
    return {
        "confusions": np.reshape(confusions, (*shape, CLASSES, CLASSES)).tolist(),
        "costs": np.reshape(mean_costs, shape).tolist(),
    }


def _plain_em(X: Floats, y: Ints, components: int, points: Floats) -> Floats:
    """The posteriors at `points` from one start of EM, with no prior on the variances."""
    fits = (GaussianMixture(components, covariance_type="diag", random_state=0).fit(X[y == j]) for j in range(CLASSES))
    return np.asarray(softmax(np.column_stack([fit.score_samples(points) for fit in fits]), axis=1))
