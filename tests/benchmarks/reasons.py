"""Scoring with three reasons, beside plain scoring: python -m tests.benchmarks.reasons [ROWS] [MODEL...]

It also counts how often the reasons are those that asking the model about every column would give.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from csviz.analysis.explain.reasons import Reasoner
from csviz.analysis.remembering import with_memory
from csviz.common.errors import InputError
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.exports.scored_rows import Scoring, score_file
from csviz.models.catalog import MODELS
from csviz.readers.loading import read_data
from tests.benchmarks.scoring import loans, timed


def wide(path, rows):
    """Three classes from 30 numbers and 10 columns of categories. All matter a little, and some only together."""
    rng = np.random.default_rng(0)
    numbers, kinds = rng.normal(size=(rows, 30)).round(3), rng.integers(4, size=(rows, 10))
    scores = np.hstack([numbers, kinds == 0]) @ (rng.normal(size=(40, 3)) * rng.random((40, 1)) ** 2)
    scores[:, 0] += 2 * numbers[:, 0] * numbers[:, 1] + numbers[:, 2] ** 2 - 1
    frame = pd.DataFrame(numbers).add_prefix("x").join(pd.DataFrame(np.array([*"abcd"])[kinds]).add_prefix("kind"))
    frame["label"] = np.array(["low", "mid", "high"])[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
    frame[:1200].to_csv(path, index=False)
    experiment = Experiment.start(read_data(path))
    frame.to_csv(path, index=False)
    return experiment


def agreement(result, model):
    """The shares of the true first reasons, and of the true first three, that are found."""
    stored = np.column_stack([result.data.column(one.name).values[result.test.rows] for one in model.inputs])
    ask = partial(Reasoner(model, stored).reasons, stored, model.respond_to_inputs(stored), 3)
    found, true = ask().columns, ask(len(model.inputs)).columns
    return np.mean(found[:, 0] == true[:, 0]), (true[:, :, None] == found[:, None]).any(axis=2)[true >= 0].mean()


def main(rows, models):
    print("| data | model | plain, s of CPU | with reasons | first found | three found |\n|" + " --- |" * 6)
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "rows.csv"), Path(folder, "scored.csv")
        for make in (loans, wide):
            experiment = make(path, rows)
            for name in models:
                try:
                    result = run(experiment.with_model(name))
                except InputError:  # it cannot take the loans' costs
                    continue
                model = with_memory(result)
                first, three = agreement(result, model)
                plain, full = (
                    min(timed(partial(score_file, model, path, out, None, Scoring(reasons=count)))[0] for _ in range(2))
                    for count in (0, 3)
                )
                figures = f"{plain:.2f} | {full / plain:.1f}× | {first:.0%} | {three:.0%}"
                print(f"| {make.__name__} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000, sys.argv[2:] or list(MODELS))
