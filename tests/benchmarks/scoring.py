"""Scoring a large file, beside pandas reading and writing it: python -m tests.benchmarks.scoring [ROWS] [MODEL...]"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from csviz.common.files import bundled
from csviz.common.progress import Watcher, watching
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import read_data
from csviz.scoring.score_file import ScoringOptions, score_file
from tests.benchmarks.made_tables import messy_table


def loans(path, rows):
    """The sample of loans over and over, each with its own id: text, money, percentages and costs by row."""
    sample = bundled("sample_data") / "loans.csv"
    header, *lines = sample.read_bytes().splitlines(keepends=True)
    with path.open("wb") as stream:
        stream.write(header)
        stream.writelines(b"%07d" % row + lines[row % len(lines)][6:] for row in range(rows))
    data = read_data(sample)
    return Experiment.start(data, read_costs(sample.with_name("loans_costs.csv"), data)[0])


def measurements(path, rows):
    """Ten columns of numbers that seldom repeat."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 10)).round(5)).add_prefix("x")
    frame["label"] = np.where(frame.x0 + frame.x1 * frame.x2 + rng.normal(size=rows) > 0, "yes", "no")
    frame[:1000].to_csv(path, index=False)
    experiment = Experiment.start(read_data(path))
    frame.to_csv(path, index=False)
    return experiment


def messy(path, rows):
    """26 columns with blanks, dates and up to a thousand categories, for a model trained on 9,000 such rows."""
    messy_table(9000, seed=0).to_csv(path, index=False)
    experiment = Experiment.start(read_data(path))
    messy_table(rows, seed=1).to_csv(path, index=False)
    return experiment


def timed(work):
    """CPU seconds, and how many MB the memory grew by."""
    memory, start = [psutil.Process().memory_info().rss], time.process_time()
    with watching(Watcher(on_report=lambda *_: memory.append(psutil.Process().memory_info().rss))):
        work()
    return time.process_time() - start, (max(memory) - memory[0]) / 2**20


def main(rows, models):
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "rows.csv"), Path(folder, "scored.csv")
        for make in (messy, loans, measurements):
            experiment = make(path, rows)
            theirs, _ = timed(lambda: pd.read_csv(path).to_csv(out, index=False))
            print(f"{rows:,} {make.__name__}: pandas copies the file in {theirs:.1f} s of CPU")
            for name in models:
                model = with_training_summary(run(experiment.with_model(name)))
                counts = ScoringOptions(at_most=dict.fromkeys(model.costs.actions[1:], rows // 10))
                for title, scoring in {name: None, f"{name}, with counts": counts}.items():
                    ours, grown = timed(partial(score_file, model, path, out, None, scoring))
                    print(f"  {title}: {ours:.1f} s, {ours / theirs:.2f}×; memory grew by {grown:.0f} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000, sys.argv[2:] or ["blend", "logistic"])
