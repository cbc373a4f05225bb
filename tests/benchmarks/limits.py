"""Limits on simulated data with known truth: how often they are kept on fresh data, and at what cost.

python -m tests.benchmarks.limits [--models logistic,adversarial] [--samples 200]
python -m tests.benchmarks.limits --window  # how long a limit edit takes, beside a cost edit
"""

import argparse

import numpy as np

from csviz import CostSearch
from csviz.models.catalog import model_kind
from csviz.models.search.finding import UnmetLimits
from tests.benchmarks.frames import HERE, timed
from tests.models import known_truth as truth

# The classes are Gaussian with one covariance, so linear logistic regression is well specified.
SETTINGS = {"logistic": {"features": "linear", "C": 100.0}, "gmm": {"n_components": 1}}


def study(name, rows, confidence, samples, fresh, beliefs):
    """For each sample that has a rule, the limits' true shares and the true cost."""
    found = []
    for seed in range(samples):
        estimator = model_kind(name).build(cost=truth.COSTS, **SETTINGS.get(name, {}))
        try:
            search = CostSearch(estimator, limits=truth.LIMITS, confidence=confidence).fit(*truth.sample(rows, seed))
        except UnmetLimits:
            continue
        confusion = truth.true_confusion(search.predict(fresh), beliefs)
        found.append([*truth.true_shares(confusion), (confusion * truth.VALUES).sum()])
    return np.reshape(found, (-1, 3))


def time_the_window():
    found = timed(HERE, "limit:default")["limit:default"]
    print("| edit | first frame | final frame | processor time to each |\n" + "| --- " * 4 + "|")
    for kind, (first, final, *used) in found.items():
        print(f"| {kind} | {first:.0f} ms | {final:.0f} ms | {used[0]:.0f} and {used[1]:.0f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="logistic,adversarial")
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--window", action="store_true")
    arguments = parser.parse_args()
    if arguments.window:
        return time_the_window()
    fresh = truth.sample(60_000, 10**6)[0]
    beliefs = truth.posteriors(fresh)
    ideal, caps = truth.ideal_cost(beliefs), [limit.at_most for limit in truth.LIMITS]
    print(f"Limits: {'; '.join(map(str, truth.LIMITS))}. The ideal rule costs {ideal:.4f}.\n")
    print("| model | rows | confidence | samples with a rule | each limit kept | mean shares | cost ÷ ideal |")
    print("| --- " * 7 + "|")
    for name in arguments.models.split(","):
        for rows, confidence in ((600, 0.95), (3000, 0.95), (3000, None)):
            found = study(name, rows, confidence, arguments.samples, fresh, beliefs)
            kept, means = (
                ", ".join(f"{x:.1%}" for x in of.mean(axis=0)) for of in (found[:, :2] <= caps, found[:, :2])
            )
            counts = f"{rows:,} | {confidence or 'none'} | {len(found)} of {arguments.samples}"
            print(f"| {name} | {counts} | {kept} | {means} | {found[:, 2].mean() / ideal:.3f} |", flush=True)


if __name__ == "__main__":
    main()
