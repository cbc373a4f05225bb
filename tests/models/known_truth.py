"""Three Gaussian classes and a referral, whose posteriors are known, and the ideal rule under some limits or ranges."""

from itertools import product

import numpy as np
from scipy.optimize import minimize

from csviz import CostMatrix, Limit

CLASSES, ACTIONS = ["well", "mild", "sick"], ["well", "mild", "sick", "refer"]
VALUES = np.array([[0, 1, 2], [1, 0, 1], [1, 1, 0], [0.3, 0.3, 0.3]])
COSTS = CostMatrix(VALUES, rows="predicted", classes=CLASSES, actions=ACTIONS)
LIMITS = (Limit(0.1, actual="sick"), Limit(0.15, predicted="refer"))
LOW = np.array([[0, 0.5, 2], [1, 0, 1], [0.5, 1, 0], [0.3, 0.3, 0.3]])
HIGH = np.array([[0, 3, 20], [1, 0, 8], [2, 1, 0], [0.3, 0.3, 0.3]])
_PRIORS, _MEANS = np.array([0.5, 0.3, 0.2]), np.array([[0, 0], [1.8, 0.4], [1.2, 2.0]])


def sample(rows, seed):
    random = np.random.default_rng(seed)
    y = random.choice(3, rows, p=_PRIORS)
    return _MEANS[y] + random.normal(size=(rows, 2)), np.array(CLASSES)[y]


def posteriors(X):
    joint = _PRIORS * np.exp(-0.5 * ((X[:, None] - _MEANS) ** 2).sum(axis=2))
    return joint / joint.sum(axis=1, keepdims=True)


def true_confusion(decisions, beliefs):
    """Each cell's share of all rows, expected under the true posteriors."""
    return np.array([beliefs[decisions == action].sum(axis=0) for action in ACTIONS]) / len(beliefs)


def true_shares(confusion):
    """What `LIMITS` measure."""
    return np.array([confusion[:2, 2].sum() / confusion[:, 2].sum(), confusion[3].sum()])


def ideal_cost(beliefs):
    """The least cost of any rule within `LIMITS`: the optimum of their Lagrangian dual."""
    missed, referred = np.zeros((2, 4, 3))
    missed[:2, 2], referred[3] = 1, 1
    caps = np.array([LIMITS[0].at_most * beliefs[:, 2].mean(), LIMITS[1].at_most])

    def dual(prices):
        risks = beliefs @ (VALUES + prices[0] * missed + prices[1] * referred).T
        return prices @ caps - risks.min(axis=1).mean()

    return -minimize(dual, [1.0, 0.1], method="Nelder-Mead", bounds=[(0, None)] * 2).fun


def regret_judge(beliefs, low, high):
    """Gives the worst regret of some decisions, which are positions among the actions, by trying every corner."""
    corners = np.array([*product(*({*ends} for ends in zip(low.flat, high.flat, strict=True)))]).reshape(-1, *low.shape)
    least = np.array([(beliefs @ costs.T).min(axis=1).mean() for costs in corners])

    def worst_regret(decisions):
        confusion = np.eye(len(low))[decisions].T @ beliefs / len(beliefs)
        return ((corners * confusion).sum(axis=(1, 2)) - least).max()

    return worst_regret


def _tied_scores():
    deciles = np.arange(1.0, 11.0)
    even = (np.arange(5000) + 0.5) / 5000
    return {
        "banded": (deciles, 1 / (1 + np.exp(4 - deciles / 2))),
        "stepped": (even, np.select([even > 0.84, even > 0.5], [0.65, 0.2], 0.03)),
    }


# For each kind, equally likely values of one score, and the chance of "bad" at each. Banded scores have few values,
# and stepped ones have many values but few chances.
TIED_SCORES = _tied_scores()


def tied_sample(kind, rows, seed):
    """Return scores of shape (rows, 1), and their labels."""
    random = np.random.default_rng(seed)
    grid, chance_of_bad = TIED_SCORES[kind]
    drawn = random.integers(len(grid), size=rows)
    return grid[drawn, None], np.where(random.random(rows) < chance_of_bad[drawn], "bad", "good")


def tied_share(limit, decisions, chance_of_bad):
    """Return the true share of rows called bad, or of the bad that are missed, for the decisions at every score."""
    if limit.actual is None:
        return np.mean(decisions == "bad")
    return chance_of_bad[decisions != "bad"].sum() / chance_of_bad.sum()
