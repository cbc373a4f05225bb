"""`csviz train` with no options on 3,000 rows of 100 classes, against an older checkout in the same run.

    python -m tests.benchmarks.many_classes OLD_CHECKOUT [--repeats N]

Times are the whole command's CPU time on one thread, from the start of Python, and the least of the repeats.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parents[2]
ROWS, CLASSES = 3000, 100
SPREADS = {2: 8, 20: 1}  # of the classes' centres, by the number of columns, so that neighbours overlap


def write_rows(path, columns):
    random, y = np.random.default_rng(0), np.arange(ROWS) % CLASSES
    X = SPREADS[columns] * random.normal(size=(CLASSES, columns))[y] + random.normal(size=(ROWS, columns))
    pd.DataFrame(X.round(4)).add_prefix("x").assign(label=[f"c{j:02}" for j in y]).to_csv(path, index=False)


def train(checkout, path):
    """Seconds, and the test cost that it printed."""
    environment = {**os.environ, "PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = os.times()
    command = [sys.executable, "-m", "csviz", "train", path]
    printed = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=True).stdout
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, next(line for line in printed.splitlines() if line.startswith("Adversarial")).split("rows")[
        1
    ].split()[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        for columns in SPREADS:
            write_rows(path := Path(folder, "rows.csv"), columns)
            runs = [
                [train(checkout, path) for checkout in (options.old.resolve(), HERE)] for _ in range(options.repeats)
            ]
            (old, old_cost), (new, new_cost) = map(min, zip(*runs, strict=True))
            print(
                f"{columns:2} columns: {new:.2f} s against {old:.2f} s, {old / new:.1f} x faster; "
                f"test cost {new_cost} against {old_cost}",
                flush=True,
            )
