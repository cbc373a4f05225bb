"""How often the explanations' intervals hold the truth: python -m tests.benchmarks.explaining [TRIALS] [CASE...]

The data is the coverage study's, with a column of five branches that have nothing to do with the label.
"""

import sys
from dataclasses import replace

import numpy as np

from csviz.data.dataset import Column
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.run import run
from csviz.explain.breakdown import breakdown_of
from csviz.explain.importance import importance_of
from csviz.explain.reliability import reliability_of
from tests.benchmarks.coverage import CASES, draw, experiment_of


def trial(case, seed, world):
    experiment, random = experiment_of(case, seed), np.random.default_rng([seed, 1])
    data = experiment.data
    groups = data.column("group").values.astype(int)
    branch = Column("branch", 1.0 * random.integers(5, size=groups.max() + 1)[groups])
    result = run(replace(experiment, data=replace(data, columns=(*data.columns, branch))))

    def true_cost(shuffled=None):
        columns = (replace(c, values=random.permutation(c.values)) if c.name == shuffled else c for c in world.columns)
        rows = replace(world, columns=tuple(columns))
        return evaluate(Experiment(rows, experiment.costs), rows, result.model, np.arange(len(rows))).mean_cost

    def holds(interval, truth):
        return interval[0] <= truth <= interval[1]

    cost, branches = true_cost(), breakdown_of(result, "test", "branch").groups
    return (
        np.mean([holds(rise.interval, true_cost(rise.name) - cost) for rise in importance_of(result, "test").columns]),
        np.mean([holds(group.cost.interval, cost) for group in branches]),
        any(group.has_higher_cost or group.has_higher_error_rate for group in branches),
        reliability_of(result, "test").recalibration_saving.interval[0] > 0,
    )


def main(trials="200", *names):
    print("| split | a column's rise | a group's cost | any group called worse | a clear loss to miscalibration |")
    print("| --- | --- | --- | --- | --- |")
    for name in names or ("random", "random, costs by row", "groups of 10"):
        world = draw(replace(CASES[name], rows=40_000, size=1), np.random.default_rng(10**6))
        shares = np.mean([trial(CASES[name], seed, world) for seed in range(int(trials))], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
