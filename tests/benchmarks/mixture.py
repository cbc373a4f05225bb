"""The mixture's speed, as ratios to scikit-learn's GaussianMixture in the same run. Times are CPU times."""

import time
from statistics import median

import numpy as np
from scipy.special import softmax
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from csviz.costs.matrix import CostMatrix
from csviz.data.generators import GENERATORS
from csviz.estimators.classifiers import CostSensitiveGMM

COSTS = CostMatrix([[0, 1, 1, 4], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]], rows="predicted")
POPULATION = GENERATORS["mixtures"].population(4, 0.5)


def seconds(work, repeats):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return median(times)


def show(what, ours, theirs):
    print(f"{what:44} {1000 * ours:8.1f} ms  {ours / theirs:5.2f} x scikit-learn's {1000 * theirs:.1f} ms")


def peers(X, y):
    return [GaussianMixture(3, covariance_type="diag", n_init=3, random_state=0).fit(X[y == j]) for j in range(4)]


def training(rows_per_class, repeats):
    X, y = POPULATION.sample([rows_per_class] * 4, 0)
    theirs = seconds(lambda: peers(X, y), repeats)
    baseline, trained = CostSensitiveGMM(COSTS, training="likelihood"), CostSensitiveGMM(COSTS)
    show(f"EM, {len(y):,} rows", seconds(lambda: baseline.fit(X, y), repeats), theirs)
    baseline.fit_rows(rows := baseline.checked_rows(X, y))
    show(f"cost edit against its EM, {len(y):,} rows", seconds(lambda: trained.fit_rows(rows), repeats), theirs)
    if trained.rule_.taught:
        alone = CostSensitiveGMM(COSTS, teacher=False)
        show("  without the teacher", seconds(lambda: alone.fit_rows(rows), repeats), theirs)
        show("  the first fit, with EM and the teacher", seconds(lambda: trained.fit(X, y), repeats), theirs)


def answering():
    X, y = POPULATION.sample([128] * 4, 0)
    points, _ = POPULATION.sample([15_000] * 4, 1)
    ours, theirs = CostSensitiveGMM(COSTS).fit(X, y), peers(X, y)

    def peers_decisions():
        posteriors = softmax(np.column_stack([peer.score_samples(points) for peer in theirs]), axis=1)
        return (posteriors @ COSTS.values.T).argmin(axis=1)

    show("deciding 60,000 points", seconds(lambda: ours.respond(points), 9), seconds(peers_decisions, 9))


if __name__ == "__main__":
    with threadpool_limits(1):
        training(128, repeats=9)
        training(25_000, repeats=3)
        answering()
