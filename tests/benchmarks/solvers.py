"""The solvers' speed, each figure as a ratio to a peer in the same run.

    python -m tests.benchmarks.solvers [games] [small] [scale] [sets] [--data FOLDER] [--only SET ...]

Times are CPU time on one BLAS thread, and the least of a few runs where a run is short.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from threadpoolctl import threadpool_limits

from csviz import AdversarialClassifier, CostMatrix, solve_games
from csviz.data.densities import random_mixtures
from tests.solvers.oracles import game_by_linprog, linear_program, optimum_by_clarabel, random_costs

DATA = Path(os.environ.get("CSVIZ_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
ALPHA = 1e-3
SEEDS = range(3)


def timed(work, *arguments, runs=3):
    """The least time that the work took, and its result."""
    times = []
    while len(times) < runs and sum(times) < 3:
        start = time.process_time()
        result = work(*arguments)
        times.append(time.process_time() - start)
    return min(times), result


def quadratic(X):
    """The same features that the classifier makes, less the constant, from scikit-learn."""
    return PolynomialFeatures(2, include_bias=False).fit_transform(StandardScaler().fit_transform(X))


def fit(X, y, costs, tol):
    model = AdversarialClassifier(CostMatrix(costs, rows="predicted"), alpha=ALPHA, tol=tol).fit(X, y)
    assert model.converged_
    return model


def mixtures(n_rows, seed):
    return *random_mixtures(seed).sample([n_rows // 4] * 4, seed), random_costs(4, seed)


def against_clarabel(n_rows, tol, target):
    for seed in SEEDS:
        X, y, costs = mixtures(n_rows, seed)
        ours, model = timed(fit, X, y, costs, tol, runs=5)
        theirs, (objective, _) = timed(optimum_by_clarabel, linear_program(quadratic(X), y, costs, ALPHA))
        print(
            f"{n_rows:,} rows, tol={tol:g}, seed {seed}: {ours * 1e3:.0f} ms against Clarabel's {theirs * 1e3:.0f} ms, "
            f"{theirs / ours:.1f}x faster (target {target}x); objective off by {model.objective_ / objective - 1:.0e}"
        )


def games(_):
    potentials = np.random.default_rng(0).normal(size=(100_000, 4))
    for name, costs in (("zero-one", 1 - np.eye(4)), ("random", random_costs(4))):
        ours, solved = timed(solve_games, CostMatrix(costs, rows="predicted"), potentials, runs=7)
        theirs, values = timed(lambda costs=costs: [game_by_linprog(costs + psi)[0] for psi in potentials[:200]])
        np.testing.assert_allclose(solved.value[:200], values, atol=1e-7)
        print(
            f"100,000 games, {name} costs: {ours * 10:.2f} us a game against linprog's {theirs / 200 * 1e6:.0f} us, "
            f"{theirs / 200 / (ours / 100_000):,.0f}x faster (target 2,000x)"
        )


def small(_):
    against_clarabel(512, 1e-5, target=3)


def scale(_):
    against_clarabel(5120, 1e-3, target=8)
    for seed in SEEDS:
        few, many = (timed(fit, *mixtures(n_rows, seed), 1e-3)[0] for n_rows in (5120, 51_200))
        print(f"51,200 rows, seed {seed}: {many:.2f} s, {many / few:.1f}x the time of 5,120 (target at most 12x)")


def sets(arguments):
    print("Quadratic features, tol=0.02, against logistic regression (target: within 1 s, or at most 5x)")
    for folder in sorted((arguments.data / "uci").iterdir()):
        if arguments.only and folder.name not in arguments.only:
            continue
        table = pd.read_csv(folder / "train.csv")
        y, X = table.pop("class").astype(str).to_numpy(str), table.to_numpy(float)
        ours, model = timed(fit, X, y, random_costs(len(set(y))), 0.02, runs=2)
        theirs, peer = timed(LogisticRegression(C=1 / (ALPHA * len(y)), max_iter=20_000).fit, quadratic(X), y, runs=2)
        assert peer.n_iter_[0] < peer.max_iter
        verdict = "met" if ours <= max(1, 5 * theirs) else "MISSED"
        print(f"  {folder.name:14}{model.solver_:15}{ours:6.2f} s against {theirs:6.2f} s", end="")
        print(f"{ours / theirs:7.2f}x  {verdict}")


PARTS = {part.__name__: part for part in (games, small, scale, sets)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds uci/")
    parser.add_argument("--only", nargs="+", metavar="SET", help="the data sets to time")
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts or PARTS:
            PARTS[name](options)
