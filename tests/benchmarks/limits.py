"""Limits on simulated data with known truth: how often they are kept on fresh data, and at what cost.

python -m tests.benchmarks.limits [--models blend,logistic,adversarial] [--samples 60] [--rows 600,3000]
python -m tests.benchmarks.limits --tied [--models scores,blend]  # banded and stepped scores
python -m tests.benchmarks.limits --window  # how long a limit edit takes, beside a cost edit
"""

import argparse
from contextlib import suppress

import numpy as np

from csviz import Limit
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.constraints.limit_search import LimitSearch
from csviz.estimators.catalog import make_estimator
from csviz.estimators.external import ScoreClassifier
from tests.benchmarks.frames import HERE, timed
from tests.models import known_truth as truth

# The classes are Gaussian with one covariance, so linear logistic regression is well specified.
SETTINGS = {"logistic": {"features": "linear", "C": 100.0}, "gmm": {"n_components": 1}}
# Each is tried on its own. No value is the exact share of some bands, where keeping it would be a matter of rounding.
TIED_LIMITS = [
    *(Limit(share, predicted="bad") for share in (0.05, 0.12, 0.25)),
    *(Limit(share, actual="bad") for share in (0.05, 0.1, 0.25)),
]


def searcher(estimator, X, y):
    """Fit once, and return a function from limits and a confidence to the model that `CostSearch` would ship."""
    rows = estimator.checked_rows(X, y)
    held_out = HeldOutDecisions(estimator.fit_rows(rows).model_, rows, None, 0)

    def search(limits, confidence):
        surcharges, _ = LimitSearch(held_out, limits, confidence).find()
        return held_out.final_model(surcharges)

    return search


def study_smooth(names, sizes, samples):
    """Print how often both limits of `known_truth` are kept, and the cost against the ideal rule's."""
    fresh = truth.sample(30_000, 10**6)[0]
    beliefs = truth.posteriors(fresh)
    ideal = truth.ideal_cost(beliefs)
    caps = [limit.at_most for limit in truth.LIMITS]
    print(f"Limits: {'; '.join(map(str, truth.LIMITS))}. The ideal rule costs {ideal:.4f}.\n")
    print("| model | rows | confidence | samples with a rule | each limit kept | mean shares | cost ÷ ideal |")
    print("| --- " * 7 + "|")
    for name in names:
        for n_rows in sizes:
            found = {0.95: [], None: []}
            for seed in range(samples):
                estimator = make_estimator(name, cost=truth.COSTS, **SETTINGS.get(name, {}))
                search = searcher(estimator, *truth.sample(n_rows, seed))
                for confidence, results in found.items():
                    with suppress(UnmetLimits):
                        confusion = truth.true_confusion(search(truth.LIMITS, confidence).predict(fresh), beliefs)
                        results.append([*truth.true_shares(confusion), (confusion * truth.VALUES).sum()])
            for confidence, results in found.items():
                table = np.reshape(results, (-1, 3))
                kept = ", ".join(f"{share:.1%}" for share in (table[:, :2] <= caps).mean(axis=0))
                means = ", ".join(f"{share:.1%}" for share in table[:, :2].mean(axis=0))
                counts = f"{n_rows:,} | {confidence or 'average'} | {len(table)} of {samples}"
                print(f"| {name} | {counts} | {kept} | {means} | {table[:, 2].mean() / ideal:.3f} |", flush=True)


def study_tied(names, n_rows, samples):
    """Print how often each of `TIED_LIMITS` is kept with 95% confidence, on banded and on stepped scores."""
    print("| scores | model | workload limits kept | miss limits kept | mean share ÷ limit |\n" + "| --- " * 5 + "|")
    for kind, (grid, chance_of_bad) in truth.TIED_SCORES.items():
        for name in names:
            used = np.zeros((samples, len(TIED_LIMITS)))
            for seed in range(samples):
                is_scores = name == "scores"
                estimator = ScoreClassifier(score_classes=["bad"]) if is_scores else make_estimator(name)
                search = searcher(estimator, *truth.tied_sample(kind, n_rows, seed))
                for number, limit in enumerate(TIED_LIMITS):
                    decisions = search([limit], 0.95).predict(grid[:, None])
                    used[seed, number] = truth.tied_share(limit, decisions, chance_of_bad) / limit.at_most
            workload, misses = (f"{(part <= 1).sum()} of {part.size}" for part in np.split(used, 2, axis=1))
            print(f"| {kind} | {name} | {workload} | {misses} | {used.mean():.2f} |", flush=True)


def time_the_window():
    found = timed(HERE, "limit:default")["limit:default"]
    print("| edit | first frame | final frame | processor time to each |\n" + "| --- " * 4 + "|")
    for kind, (first, final, *used) in found.items():
        print(f"| {kind} | {first:.0f} ms | {final:.0f} ms | {used[0]:.0f} and {used[1]:.0f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models")
    parser.add_argument("--samples", type=int, default=60)
    parser.add_argument("--rows", default="3000")
    parser.add_argument("--tied", action="store_true")
    parser.add_argument("--window", action="store_true")
    arguments = parser.parse_args()
    sizes = [int(size) for size in arguments.rows.split(",")]
    if arguments.window:
        time_the_window()
    elif arguments.tied:
        study_tied((arguments.models or "scores,blend").split(","), sizes[0], arguments.samples)
    else:
        study_smooth((arguments.models or "blend,logistic,adversarial").split(","), sizes, arguments.samples)


if __name__ == "__main__":
    main()
