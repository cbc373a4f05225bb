"""Ranges on simulated data with known truth: the worst regret of the rule chosen, beside two that people would try.

python -m tests.benchmarks.ranges [--models logistic,blend] [--samples 30] [--rows 3000]
"""

import argparse

import numpy as np

from csviz import CostMatrix, CostSearch
from csviz.models.catalog import model_kind
from tests.benchmarks.limits import SETTINGS
from tests.models import known_truth as truth


def matrix(values):
    return CostMatrix(values, rows="predicted", classes=truth.CLASSES, actions=truth.ACTIONS)


def study(name, rows, seed, fresh, worst_regret):
    """The true worst regret of the search, of the midpoints and of the dearest ends; and the one that was stated."""
    sample, settings = truth.sample(rows, seed), SETTINGS.get(name, {})
    search = CostSearch(model_kind(name).build(**settings), cost_range=(matrix(truth.LOW), matrix(truth.HIGH)))
    plain = [model_kind(name).build(cost=matrix(at), **settings) for at in ((truth.LOW + truth.HIGH) / 2, truth.HIGH)]
    decided = [model.fit(*sample).predict(fresh) for model in (search, *plain)]
    return [*(worst_regret(np.array([*map(truth.ACTIONS.index, one)])) for one in decided), search.regret_]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="logistic,blend,adversarial,gmm")
    parser.add_argument("--samples", type=int, default=30)
    parser.add_argument("--rows", type=int, default=3000)
    arguments = parser.parse_args()
    fresh = truth.sample(30_000, 10**6)[0]
    worst_regret = truth.regret_judge(truth.posteriors(fresh), truth.LOW, truth.HIGH)
    print("| model | worst regret | at the midpoints | at the dearest ends | below both | stated |")
    print("| --- " * 6 + "|")
    for name in arguments.models.split(","):
        found = np.array([study(name, arguments.rows, seed, fresh, worst_regret) for seed in range(arguments.samples)])
        own, midpoints, dearest, stated = found.mean(axis=0)
        wins = f"{(found[:, 0] < found[:, 1:3].min(axis=1)).sum()} of {len(found)}"
        print(f"| {name} | {own:.4f} | {midpoints:.4f} | {dearest:.4f} | {wins} | {stated:.4f} |", flush=True)


if __name__ == "__main__":
    main()
