"""What the teacher does to the mixture's test cost on real data: as it comes, with weights, and with costs by row.

    python -m tests.benchmarks.mixture_teacher [--data FOLDER]

Each data set keeps at most 1,000 training rows, since with many there is no teacher. The cost matrices are random.
Each cost is followed by what the model's own risks claimed, which is as much where it is calibrated.
"""

import argparse
from pathlib import Path

import numpy as np

from csviz import CostMatrix, CostSensitiveGMM
from csviz.evaluation.comparison_results import half_width
from csviz.papers.benchmark_data import sets_in
from tests.benchmarks.solvers import DATA

MODELS = {"baseline": {"training": "likelihood"}, "no teacher": {"teacher": False}, "default": {}}
CASES = ("as it comes", "weights", "costs by row")
TASKS = 5


def mean_costs(data, case):
    random, k, n = np.random.default_rng(1), data.y.max() + 1, len(data.y)
    train, test = random.permutation(n - data.test_rows)[:1000], np.arange(n - data.test_rows, n)[:5000]
    # Both differ by row, and follow a column, so that they matter to where the boundary goes.
    sizes = np.exp(data.X[:, 0].argsort().argsort() / n + random.normal(size=n) / 2)
    sizes /= sizes.mean()
    weights = sizes if case == "weights" else np.ones(n)
    rows = CostSensitiveGMM(CostMatrix(1 - np.eye(k), rows="predicted", classes=range(k))).checked_rows(
        data.X[train], data.y[train], weights[train]
    )
    paid = np.zeros((2, len(MODELS)))
    for _ in range(TASKS):
        values = random.uniform(size=(k, k)) * (1 - np.eye(k))
        by_row = values * sizes[:, None, None] ** (np.arange(k) % 2) if case == "costs by row" else None
        train_costs, test_costs = (None if by_row is None else by_row[part] for part in (train, test))
        for at, settings in enumerate(MODELS.values()):
            model = CostSensitiveGMM(CostMatrix(values, rows="predicted"), **settings).fit_rows(rows, train_costs)
            paid[0, at] -= model.score(data.X[test], data.y[test], weights[test], test_costs) / TASKS
            paid[1, at] += np.average(model.risk(data.X[test], test_costs).min(axis=1), weights=weights[test]) / TASKS
    return paid


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    sets = sets_in(parser.parse_args().data / "uci")
    for case in CASES:
        print(f"\n{case:16}", *(f"{name:>17}" for name in MODELS))
        costs = np.array([mean_costs(data, case) for data in sets])
        for name, row in zip([*(data.name for data in sets), "mean"], [*costs, costs.mean(axis=0)], strict=True):
            print(f"{name:16}", *(f"{cost:8.4f} ({claimed:.4f})" for cost, claimed in row.T))
        change = costs[:, 0, 2] - costs[:, 0, 1]
        print(f"The teacher changes the mean by {change.mean():+.4f} ± {half_width(change):.4f}.", flush=True)
