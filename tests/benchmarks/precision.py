"""A floor on precision on simulated fraud with known truth: how often it holds on fresh rows, and at what cost.

python -m tests.benchmarks.precision [--models logistic,blend] [--cases plain,amounts] [--samples 200] [--rows 4000]
"""

import argparse
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from csviz import CostMatrix, Limit
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.constraints.limit_search import LimitSearch
from csviz.estimators.catalog import make_estimator
from tests.benchmarks.limits import SETTINGS

FRAUD_SHARE = 0.08
SEPARATION = 2.4  # between the two classes' means, in standard deviations
FLOOR = Limit(precision_at_least=0.8, predicted="flag")
COSTS = CostMatrix([[30, 0], [0, 1]], rows="predicted", classes=["fraud", "legit"], actions=["allow", "flag"])
CASES = {
    "plain": "a missed fraud costs 30 false flags",
    "amounts": "a missed fraud costs the row's amount",
    "weighted": "half the training rows are fraud, and weights restore its share",
    "unreachable": "a quarter of frauds are labelled legit, so no rule has a precision above 75%",
}


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    chance: np.ndarray  # of the label "fraud", given X
    weights: np.ndarray | None
    row_costs: np.ndarray | None


def sample(n_rows, seed, case="plain", is_training=True):
    generator = np.random.default_rng(seed)
    is_oversampled = case == "weighted" and is_training
    is_fraud = generator.random(n_rows) < (0.5 if is_oversampled else FRAUD_SHARE)
    X = generator.normal(size=(n_rows, 2))
    X[:, 0] += SEPARATION * is_fraud
    chance = expit(logit(FRAUD_SHARE) + SEPARATION * (X[:, 0] - SEPARATION / 2))
    if case == "unreachable":
        is_fraud &= generator.random(n_rows) < 0.75
        chance *= 0.75
    weights = np.where(is_fraud, FRAUD_SHARE, 1 - FRAUD_SHARE) if is_oversampled else None
    row_costs = None
    if case == "amounts":
        row_costs = np.tile(COSTS.values, (n_rows, 1, 1))
        row_costs[:, 0, 0] = generator.lognormal(np.log(20), 1, n_rows)
    return Sample(X, np.where(is_fraud, "fraud", "legit"), chance, weights, row_costs)


def true_figures(is_flagged, fresh):
    """Return the precision, the recall and the mean cost that some flags have on average over the labels."""
    missed_cost = COSTS.values[0, 0] if fresh.row_costs is None else fresh.row_costs[:, 0, 0]
    cost = np.where(is_flagged, 1 - fresh.chance, missed_cost * fresh.chance).mean()
    hits = fresh.chance[is_flagged].sum()
    return hits / max(is_flagged.sum(), 1), hits / fresh.chance.sum(), cost


def ideal_cost(fresh, floor):
    """Return the least cost of any rule that keeps the floor, by bisection on the multiplier with the true chances."""
    missed_cost = COSTS.values[0, 0] if fresh.row_costs is None else fresh.row_costs[:, 0, 0]
    gain = missed_cost * fresh.chance - (1 - fresh.chance)
    low, high = 0.0, 1e6
    for _ in range(50):
        middle = (low + high) / 2
        if true_figures(gain + middle * (fresh.chance - floor) > 0, fresh)[0] >= floor:
            high = middle
        else:
            low = middle
    return true_figures(gain + high * (fresh.chance - floor) > 0, fresh)[2]


def fresh_figures(name, train, fresh, confidences):
    """Return `true_figures` of the rule that `CostSearch` would ship, for each confidence at which there is one."""
    estimator = make_estimator(name, cost=COSTS, **SETTINGS.get(name, {}))
    rows = estimator.checked_rows(train.X, train.y, train.weights)
    held_out = HeldOutDecisions(estimator.fit_rows(rows, train.row_costs).model_, rows, train.row_costs, 0)
    figures = {}
    for confidence in confidences:
        with suppress(UnmetLimits):
            surcharges, _ = LimitSearch(held_out, [FLOOR], confidence).find()
            row_costs = None if fresh.row_costs is None else fresh.row_costs + surcharges
            decisions = held_out.final_model(surcharges).predict(fresh.X, row_costs)
            figures[confidence] = true_figures(decisions == "flag", fresh)
    return figures


def study(name, case, n_rows, n_samples):
    fresh = sample(60_000, 10**6, case, is_training=False)
    ideal = ideal_cost(fresh, FLOOR.value)
    runs = [fresh_figures(name, sample(n_rows, seed, case), fresh, (0.95, None)) for seed in range(n_samples)]
    for confidence in (0.95, None):
        table = np.reshape([run[confidence] for run in runs if confidence in run], (-1, 3))
        cells = [case, name, f"{n_rows:,}", confidence or "average", f"{len(table)} of {n_samples}"]
        cells.append((table[:, 0] < FLOOR.value).sum())
        if len(table):
            precision, recall, cost = table.mean(axis=0)
            cells += [f"{precision:.1%}", f"{recall:.1%}", f"{cost / ideal:.2f}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="logistic")
    parser.add_argument("--cases", default=",".join(CASES))
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--rows", type=int, default=4000)
    arguments = parser.parse_args()
    print("| case | model | rows | confidence | with a rule | below the floor | precision | recall | cost ÷ ideal |")
    print("| --- " * 9 + "|")
    for case in arguments.cases.split(","):
        for name in arguments.models.split(","):
            study(name, case, arguments.rows, arguments.samples)


if __name__ == "__main__":
    main()
