"""The scorecard and the small tree, against the blend, scikit-learn's tree, STreeD and OptBinning.

    pip install pystreed optbinning
    python -m tests.benchmarks.readable [SET ...] [--data FOLDER] [--splits N] [--cache FOLDER]

Each set is split at random, 70% to train on (at most 3,000 rows) and 30% to test. A set that comes without costs gets
new ones for each split, with each mistake's drawn log-uniformly from 1 to 10. A test cost is given as a share of that
of the best single answer. Times are CPU time on one thread. --cache keeps the blend and the peers between runs.
"""

import argparse
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from csviz import CostMatrix, read_data
from csviz.costs.sheet import CostSheet
from csviz.data.encoding import stored_rows
from csviz.experiment.experiment import Experiment
from csviz.experiment.stages import Stages
from csviz.models.catalog import model_kind
from csviz.models.fitted import ModelSpec
from csviz.models.rows import Rows
from csviz.readers.arrays import from_arrays
from tests.benchmarks.solvers import DATA

MAX_TRAINING_ROWS = 3000
MAX_TEST_ROWS = 5000
MAX_STREED_SIZE = 1000  # columns × classes; beyond it one fit takes too long
UCI = "iris wine vertebral vehicle breast_tissue glass ecoli segment satimage shuttle optdigits pendigits libras"


@dataclass(frozen=True)
class Source:
    file: str
    positive: tuple[str, ...] = ()  # if given, these classes are told from the rest
    miss: float | None = None  # the cost of missing them, where it comes with the data; a false alarm costs 1
    ignore: tuple[str, ...] = ()
    label: str | None = None


SETS = {
    "german": Source("costs/german_credit.csv", ("bad",), miss=5),
    "heart": Source("costs/heart.csv", ("present",), miss=5),
    "churn": Source("costs/churn_tv.csv", ("1", "1.0"), 15, ("id", "C_FP", "C_FN", "C_TP", "C_TN"), "target"),
    "wisconsin": Source("wild/breast-cancer-wisconsin.data"),
    "raisin": Source("wild/Raisin_Dataset.xlsx"),
    "good-wine": Source("wild/winequality-red.csv", ("6", "7", "8")),
    "normal-spine": Source("uci/vertebral", ("normal", "Normal", "NO")),
    "damp-soil": Source("uci/satimage", ("damp grey soil", "damp_grey_soil")),
    "penguins": Source("wild/penguins.csv"),
    "wine-quality": Source("wild/winequality-red.csv"),
    **{name: Source(f"uci/{name}") for name in UCI.split()},
}


@dataclass(frozen=True)
class Task:
    rows: Rows
    costs: np.ndarray  # [action, actual]
    X_test: np.ndarray
    y_test: np.ndarray
    stored: tuple[np.ndarray, np.ndarray]  # the training and the test rows with each category as one number

    def spec(self, name):
        return ModelSpec.of(model_kind(name), CostMatrix(self.costs, rows="predicted", classes=self.rows.classes))

    def relative_cost(self, decisions):
        single_answer = self.costs[:, self.rows.y].mean(axis=1).argmin()
        return self.costs[decisions, self.y_test].mean() / self.costs[single_answer, self.y_test].mean()

    def plug_in(self, model, X):
        return (model.predict_proba(X) @ self.costs[:, model.classes_].T).argmin(axis=1)


def read_set(folder, name):
    source = SETS[name]
    path = folder / source.file
    if path.is_dir():
        table = pd.concat([pd.read_csv(path / part) for part in ("train.csv", "test.csv")], ignore_index=True)
        data, _ = from_arrays(table.iloc[:, :-1], table.iloc[:, -1].astype(str), None)
    else:
        data = read_data(path, ignore=source.ignore, label=source.label)
    if not source.positive:
        return data
    is_positive = np.isin(data.classes, source.positive)
    assert is_positive.any(), data.classes
    return replace(data, classes=("no", "yes"), y=is_positive[data.y].astype(np.intp))


def make_task(folder, name, split):
    data = read_set(folder, name)
    random = np.random.default_rng([split, len(data)])
    order = random.permutation(len(data))
    n_training = min(round(0.7 * len(data)), MAX_TRAINING_ROWS)
    train = np.sort(order[:n_training])
    test = order[n_training:][:MAX_TEST_ROWS]
    n_classes = len(data.classes)
    costs = 10 ** random.random((n_classes, n_classes)) * (1 - np.eye(n_classes))
    if SETS[name].miss:
        costs = np.array([[0, SETS[name].miss], [1.0, 0]])

    encoded = Stages().encode(Experiment(data, CostSheet.zero_one(data.classes)), train)
    stored = tuple(stored_rows(encoded.encoder.inputs, data, part) for part in (train, test))
    y = np.searchsorted(encoded.rows.classes, np.array(data.classes)[data.y])
    return Task(encoded.rows, costs, encoded.encoder.transform(stored[1]), y[test], stored)


def timed_fit(task, name):
    start = time.process_time()
    model = task.spec(name).fit(task.rows)
    return model, time.process_time() - start


def blend(folder, name, split):
    task = make_task(folder, name, split)
    model, seconds = timed_fit(task, "blend")
    return model, model.blend_content(task.rows), seconds


def streed(folder, name, split):
    """The tree of depth 3 with the least training cost, on ten thresholds a column, or five beyond 20 columns.

    Its size is cross-validated, except beyond six classes, where all eight leaves are needed.
    """
    from pystreed import STreeDInstanceCostSensitiveClassifier

    task = make_task(folder, name, split)
    X = task.rows.X
    n_thresholds = 10 if X.shape[1] <= 20 else 5
    is_tuned = len(task.costs) <= 6
    model = STreeDInstanceCostSensitiveClassifier(max_depth=3, hyper_tune=is_tuned, n_thresholds=n_thresholds)
    return model.fit(X, task.costs[:, task.rows.y].T.copy()).predict(task.X_test).astype(int)


def optbinning(folder, name, split):
    """Its scorecard on the six columns of most information value, with its default bins and the plug-in rule."""
    from optbinning import BinningProcess, Scorecard

    task = make_task(folder, name, split)
    inputs = task.rows.encoder.inputs
    names = [column.name for column in inputs]
    categorical = [column.name for column in inputs if not column.is_number]
    best_six = {"iv": {"strategy": "highest", "top": min(6, len(names))}}
    binning = BinningProcess(names, categorical_variables=categorical, selection_criteria=best_six)
    train, test = (pd.DataFrame(part, columns=names) for part in task.stored)
    model = Scorecard(binning, LogisticRegression(max_iter=1000)).fit(train, task.rows.y)
    return (model.predict_proba(test) @ task.costs.T).argmin(axis=1)


def measure(folder, name, split, memory):
    task = make_task(folder, name, split)
    teacher, content, blend_seconds = memory.cache(blend)(folder, name, split)
    plain_tree = DecisionTreeClassifier(max_leaf_nodes=8, random_state=0).fit(task.rows.X, task.rows.y)
    decisions = {
        "blend": teacher.respond(task.X_test).decisions,
        "scikit-learn": task.plug_in(plain_tree, task.X_test),
    }
    if task.rows.X.shape[1] * len(task.costs) <= MAX_STREED_SIZE:
        decisions["STreeD"] = memory.cache(streed)(folder, name, split)
    if len(task.costs) == 2:
        decisions["OptBinning"] = memory.cache(optbinning)(folder, name, split)
    times = {"blend, s": blend_seconds}
    for kind in ("tree", "scorecard"):
        fresh = replace(task, rows=replace(task.rows))  # so that each is timed with nothing but the blend cached
        teacher.reuse_blend_content(content, fresh.rows)
        model, seconds = timed_fit(fresh, kind)
        decisions[kind] = model.respond(task.X_test).decisions
        times[f"{kind} time"] = seconds / blend_seconds
    return {"set": name, **{title: task.relative_cost(chosen) for title, chosen in decisions.items()}, **times}


def report(table):
    print(table.round(3).to_string(na_rep=""))
    two_classes = table.dropna()
    for ours, rows, peers in (
        ("tree", table, ("scikit-learn", "blend")),
        ("tree", table.dropna(subset="STreeD"), ("STreeD",)),
        ("scorecard", two_classes, ("OptBinning", "blend")),
        ("scorecard", table, ("blend",)),
    ):
        print(f"\n{ours} on {len(rows)} sets: {rows[ours].mean():.4f}")
        for peer in peers:
            change = rows[ours].mean() / rows[peer].mean() - 1
            print(f"  {peer} {rows[peer].mean():.4f}: {change:+.1%}, cheaper on {(rows[ours] < rows[peer]).sum()}")
    for ours in ("tree", "scorecard"):
        times = table[f"{ours} time"]
        print(f"{ours}: a median {times.median():.0%} on top of the blend's time, and at most {times.max():.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds costs/, uci/ and wild/")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        timed_fit(make_task(options.data, "iris", 0), "scorecard")  # imports are no part of a fit
        memory = Memory(options.cache, verbose=0)
        found = [measure(options.data, name, split, memory) for name in options.sets for split in range(options.splits)]
    report(pd.DataFrame(found).groupby("set", sort=False).mean())
