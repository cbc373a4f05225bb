"""Scoring with three reasons, beside plain scoring: python -m tests.benchmarks.reasons [ROWS] [MODEL...]

It also checks the first reason by brute force, and counts how often a column of pure noise is a reason.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from csviz.data.encoding import stored_rows
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.explain.reasons import Reasoner
from csviz.explain.reliability import class_scores
from csviz.models.catalog import MODELS
from csviz.readers.loading import read_data
from csviz.scoring.score_file import ScoringOptions, score_file
from tests.benchmarks.scoring import timed


def narrow(path, rows):
    """Two classes from four numbers of falling importance, beside one of pure noise."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 5)).round(3), columns=["a", "b", "c", "d", "noise"])
    log_odds = frame.to_numpy() @ [1.2, 0.8, 0.5, 0.3, 0] - 1.5
    frame["label"] = np.where(log_odds + rng.logistic(size=rows) > 0, "bad", "good")
    return experiment_on(frame, path)


def experiment_on(frame, path):
    """Return an experiment on the first 1,200 rows, and leave all the rows at `path`."""
    frame[:1200].to_csv(path, index=False)
    experiment = Experiment.start(read_data(path))
    frame.to_csv(path, index=False)
    return experiment


def wide(path, rows):
    """Three classes from 30 numbers and 10 columns of categories, beside one of noise. Some matter only together."""
    rng = np.random.default_rng(0)
    numbers, kinds = rng.normal(size=(rows, 30)).round(3), rng.integers(4, size=(rows, 10))
    scores = np.hstack([numbers, kinds == 0]) @ (rng.normal(size=(40, 3)) * rng.random((40, 1)) ** 2)
    scores[:, 0] += 2 * numbers[:, 0] * numbers[:, 1] + numbers[:, 2] ** 2 - 1
    frame = pd.DataFrame(numbers).add_prefix("x").join(pd.DataFrame(np.array([*"abcd"])[kinds]).add_prefix("kind"))
    frame["noise"] = rng.normal(size=rows).round(3)
    frame["label"] = np.array(["low", "mid", "high"])[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
    return experiment_on(frame, path)


def is_strongest(model, stored, first):
    """Tell by brute force whether no other column of numbers, set to its median, cuts a row's lead more than `first`.

    The lead is the risk of the next best action less that of the decision, or else the gap between their scores.
    """
    rows = np.arange(len(stored))

    def merits(table):
        said = model.respond_to_inputs(table)
        if said.risk is None:
            return said.preference
        costs = np.broadcast_to(model.costs_at(model.cost_columns_of(table)), (len(rows), *model.costs.factors.shape))
        return -np.einsum("naj,nj->na", costs, class_scores(said, costs, tuple(range(costs.shape[-1]))))

    said = model.respond_to_inputs(stored)
    rivals = Reasoner(model).reasons(stored, said, 1).rivals
    leads = np.full(stored.shape, np.nan)
    for at, column in enumerate(model.inputs):
        if column.is_number and column.name not in model.costs.columns:
            changed = stored.copy()
            changed[:, at] = column.fill
            changed_merits = merits(changed)
            leads[:, at] = changed_merits[rows, said.decisions] - changed_merits[rows, rivals]
    return ~(leads[rows, first] > np.nanmin(leads, axis=1) + 1e-9)


def quality(result, model):
    """Return the shares of test rows that have a reason, whose first is the strongest, and that name the noise."""
    stored = stored_rows(model.inputs, result.data, result.test.rows)
    found = Reasoner(model).reasons(stored, model.respond_to_inputs(stored), 3).columns
    has_reason = found[:, 0] >= 0
    strongest = is_strongest(model, stored, found[:, 0])[has_reason]
    names_noise = (found == model.features.index("noise")).any(axis=1)
    return has_reason.mean(), strongest.mean(), names_noise.mean()


def main(rows, models):
    print(
        "| data | model | time, against plain scoring | has a reason | the first is the strongest | names the noise |"
    )
    print("|" + " --- |" * 6)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        out = Path(folder, "scored.csv")
        for make in (narrow, wide):
            experiment = make(path, rows)
            for name in models:
                result = run(experiment.with_model(name))
                model = with_training_summary(result)
                shares = " | ".join(f"{share:.0%}" for share in quality(result, model))
                plain, full = (
                    min(
                        timed(partial(score_file, model, path, out, None, ScoringOptions(reasons=count)))[0]
                        for _ in range(2)
                    )
                    for count in (0, 3)
                )
                print(f"| {make.__name__} | {name} | {full / plain:.1f}× | {shares} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000, sys.argv[2:] or list(MODELS))
