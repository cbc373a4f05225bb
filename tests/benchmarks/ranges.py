"""Ranges on simulated data with known truth: the worst regret of the rule chosen, and whether the stated bound holds.

python -m tests.benchmarks.ranges [--models logistic,blend] [--samples 20] [--rows 300,3000] [--data gaussians,waves]
"""

import argparse
from collections import defaultdict
from copy import copy

import numpy as np

from csviz import CostMatrix
from csviz.constraints.ranges import CostRange
from csviz.estimators.catalog import make_estimator
from tests.benchmarks.limits import SETTINGS
from tests.models import known_truth as truth


def waves(rows, seed):
    """Return rows, labels and true posteriors of two classes whose boundary only a flexible model can follow."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    sick = 1 / (1 + np.exp(1.8 - 2 * np.sin(2 * X[:, 0]) - X[:, 1] * X[:, 2]))
    return X, np.where(random.random(rows) < sick, "sick", "well"), np.column_stack([1 - sick, sick])


def gaussians(rows, seed):
    """Return rows, labels and true posteriors of three Gaussian classes."""
    X, y = truth.sample(rows, seed)
    return X, y, truth.posteriors(X)


# Each kind of data, with its classes, its actions, and the low and high ends of its costs.
PROBLEMS = {
    "gaussians": (gaussians, truth.CLASSES, truth.ACTIONS, truth.LOW, truth.HIGH),
    "waves": (waves, ["well", "sick"], ["well", "sick"], np.array([[0, 2], [1, 0]]), np.array([[0, 10], [1, 0]])),
}


def study(problem, names, n_rows, samples):
    """Return, by model and sample, the true worst regret of the chosen rule and of the midpoints', and the bound.

    The steps are those of `CostSearch.fit`, taken here so that the models share one fit of the blend.
    """
    draw, classes, actions, low, high = PROBLEMS[problem]
    fresh, _, posteriors = draw(20_000, 10**6)
    worst_regret = truth.regret_judge(posteriors, low, high)
    ranges = CostRange([CostMatrix(end, rows="predicted", classes=classes, actions=actions) for end in (low, high)])
    found = defaultdict(list)
    for seed in range(samples):
        X, y, _ = draw(n_rows, seed)
        rows = make_estimator("blend").checked_rows(X, y)
        for name in names:
            model = make_estimator(name, cost=ranges.midpoints, **SETTINGS.get(name, {}))
            chosen, regret = ranges.settled(model.checked_spec(rows), rows, seed=0)
            regrets = []
            for cost in (chosen, ranges.midpoints):
                decisions = copy(model).set_params(cost=cost).fit_rows(rows).predict(fresh)
                regrets.append(worst_regret(np.array([actions.index(action) for action in decisions])))
            found[name].append([*regrets, regret.bound])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="blend,logistic,gmm,adversarial")
    parser.add_argument("--samples", type=int, default=20)
    parser.add_argument("--rows", default="300,3000")
    parser.add_argument("--data", default=",".join(PROBLEMS))
    arguments = parser.parse_args()
    print("| data | rows | model | true regret | at the midpoints | bound stated | bound holds | median bound ÷ true |")
    print("| --- " * 8 + "|")
    for problem in arguments.data.split(","):
        for n_rows in map(int, arguments.rows.split(",")):
            for name, found in study(problem, arguments.models.split(","), n_rows, arguments.samples).items():
                true, midpoints, bound = np.transpose(found)
                means = f"{true.mean():.3f} | {midpoints.mean():.3f} | {bound.mean():.3f}"
                holds = f"{(true <= bound).sum()} of {len(true)} | {np.median(bound / true):.1f}"
                print(f"| {problem} | {n_rows:,} | {name} | {means} | {holds} |", flush=True)


if __name__ == "__main__":
    main()
