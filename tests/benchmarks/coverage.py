"""How often the 95% intervals hold the truth, for each kind of split.

    python -m tests.benchmarks.coverage [TRIALS] [CASE...]

Each trial draws a data set, runs the experiment, and prices the same model on 100,000 new rows for the truth.
"""

import sys
from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from csviz.costs.sheet import Cell, CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.data.splits import Split
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Plan
from csviz.evaluation.savings import constant_baseline, current_baseline
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.run import run

CLASSES = ("good", "bad")
BY_GROUP = Split("group", column="group")


@dataclass(frozen=True)
class Case:
    split: Split = field(default_factory=Split)
    rows: int = 600
    size: int = 1  # rows a group, on average
    alike: float = 0.8  # the share of the features' variance, and of the labels' luck, that a group has in common
    uneven: bool = False
    offset: float = -1.0  # -4 makes about one row in 20 bad
    miss: float = 5.0
    by_row: bool = False
    test_rows: int = 0


CASES = {
    "random": Case(),
    "random, 100 rows": Case(rows=100),
    "random, rare and dear": Case(offset=-4, miss=50),
    "random, costs by row": Case(by_row=True),
    "test file": Case(test_rows=200),
    "folds": Case(Split("folds")),
    "folds, 100 rows": Case(Split("folds"), rows=100),
    "latest": Case(Split("latest")),
    "latest, spells of 10": Case(Split("latest"), rows=1200, size=10),
    "groups of 5": Case(BY_GROUP, size=5),
    "groups of 10": Case(BY_GROUP, size=10),
    "groups of 20": Case(BY_GROUP, size=20),
    "groups, uneven": Case(BY_GROUP, size=10, uneven=True),
    "groups, barely alike": Case(BY_GROUP, size=10, alike=0.1),
    "groups, rare and dear": Case(BY_GROUP, rows=1500, size=10, offset=-4, miss=50),
    "folds of groups": Case(BY_GROUP.in_folds(5), size=10),
    "copies together": Case(Split(copies_together=True), size=4, alike=1),
}


def draw(case, random):
    """Today's decisions are a cruder rule on the first feature."""
    count = case.rows // case.size
    sizes = random.geometric(1 / case.size, count) if case.uneven else np.full(count, case.size)
    group = np.repeat(np.arange(count), sizes)
    own, shared = random.normal(size=(len(group), 3)), random.normal(size=(count, 3))[group]
    a, b, luck = (np.sqrt(case.alike) * shared + np.sqrt(1 - case.alike) * own).T
    columns = {"a": a, "b": b, "group": 1.0 * group, "amount": random.lognormal(0, 0.8, len(group))}
    today = Column("today", 1.0 * (a > 0.3), CLASSES)
    y = (1.5 * a + b + 1.7 * luck + case.offset > 0).astype(np.intp)
    table = (*(Column(*item) for item in columns.items()), today)
    return Dataset("study", table, ("a", "b"), "class", CLASSES, y, np.arange(len(y)), case.test_rows, current="today")


def experiment_of(case, seed):
    costs = CostSheet.of(np.array([[0, case.miss], [1, 0]]), CLASSES)
    costs = costs.with_cell(0, 1, Cell(case.miss, "amount")) if case.by_row else costs
    settings = {"gmm-baseline": {"n_components": 1}}
    return Experiment(draw(case, np.random.default_rng(seed)), costs, case.split, "gmm-baseline", settings, seed)


def study(case, trials, new_rows=100_000):
    """For the cost and two savings: the share of trials covered, and the mean width."""
    world = draw(replace(case, rows=new_rows, size=1, uneven=False), np.random.default_rng(10**6))
    held, widths = [], []
    for seed in range(trials):
        experiment = experiment_of(case, seed)
        result = run(experiment)
        truth = evaluate(Experiment(world, experiment.costs), world, result.model, np.arange(len(world)))
        others = (truth.deciding(world.column("today").values.astype(int)), truth.deciding(1))
        true = [truth.mean_cost, *(other.mean_cost - truth.mean_cost for other in others)]
        savings = (current_baseline(result, result.test).saving, constant_baseline(result, result.test, 1).saving)
        low, high = np.transpose([result.test.interval, *(saving.interval for saving in savings)])
        held.append((low <= true) & (true <= high))
        widths.append(high - low)
    return np.mean(held, axis=0), np.mean(widths, axis=0)


def study_of_compare(case, trials):
    """Two learners on columns of equal worth: how often Compare's paired interval holds the true gap, which is zero."""
    held = []
    for seed in range(trials):
        experiment = experiment_of(case, seed)
        data, plan = experiment.data, Plan(("gmm-baseline",))
        a, b = data.column("a").values, data.column("b").values
        # Reflected in the direction (1.5, 1) that sets the label, a column is worth just as much.
        mirrored = (Column("a", a), Column("b", (5 * a + 12 * b) / 13), *data.columns[2:])
        first, second = (
            deque(compare(replace(experiment, data=replace(data, columns=mirrored, features=(name,))), plan), 1).pop()
            for name in "ab"
        )
        trials_by_name = {"gmm-baseline": first.trials["gmm-baseline"], "gmm": second.trials["gmm-baseline"]}
        both = replace(first, plan=Plan(tuple(trials_by_name)), trials=trials_by_name)
        held.append(not any(one.paid_more for one in both.standings))
    return np.mean(held)


def main(trials="400", *names):
    print("| split | cost | saving against today | against one answer | Compare's gap | width of the cost's |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in names or CASES:
        held, widths = study(CASES[name], int(trials))
        shares = [*held, study_of_compare(CASES[name], int(trials))]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {widths[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
