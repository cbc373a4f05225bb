"""The blend's first fit on a messy table, beside an earlier csviz and CatBoost's default, and on ten times the rows.

    pip install catboost
    git worktree add ../released b70c9ef
    python -m tests.benchmarks.training_speed --released ../released [--rounds N]

csviz is timed as a whole `train` command, from the start of Python to its report. CatBoost is timed in this process,
with its import and the reading of files left out. Each may use every core, so run this on a quiet machine.
"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd

from tests.benchmarks.made_tables import messy_table
from tests.benchmarks.messy_tables import THIS_TREE, catboost_cost, csviz_cost

ROWS = 9000
GROWING_ROWS = (10_000, 100_000)
TEST_ROWS = 3000


def cpu_seconds() -> float:
    """Return the CPU time used so far by this process and its finished children."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def timed(train: Callable[[], float]) -> dict[str, float]:
    """Call `train`, which returns a test cost, and return that with the wall and CPU time taken."""
    wall_start = time.perf_counter()
    cpu_start = cpu_seconds()
    cost = train()
    return {"wall s": time.perf_counter() - wall_start, "CPU s": cpu_seconds() - cpu_start, "test cost": cost}


def compare_with_peers(released: Path, n_rounds: int, test: pd.DataFrame) -> None:
    """Print the median times of the three methods, which take turns."""
    import_module("catboost")
    training = messy_table(ROWS)
    methods = {
        "csviz": partial(csviz_cost, THIS_TREE, training, test),
        "released": partial(csviz_cost, released, training, test),
        "CatBoost": partial(catboost_cost, ["applied"], training, test),
    }
    runs = [{"method": name, **timed(train)} for _ in range(n_rounds) for name, train in methods.items()]
    medians = pd.DataFrame(runs).groupby("method", sort=False).median()
    medians["wall ÷ csviz's"] = medians["wall s"] / medians.loc["csviz", "wall s"]
    medians["CPU ÷ csviz's"] = medians["CPU s"] / medians.loc["csviz", "CPU s"]
    print(f"{ROWS:,} rows of 26 columns, on {os.cpu_count()} cores")
    print(medians.round(3).to_string(), flush=True)


def measure_growth(test: pd.DataFrame) -> None:
    """Print how the time grows with ten times the rows, and the most memory that any command took."""
    small, large = (timed(partial(csviz_cost, THIS_TREE, messy_table(n_rows), test)) for n_rows in GROWING_ROWS)
    for clock in ("wall s", "CPU s"):
        print(
            f"{GROWING_ROWS[0]:,} and {GROWING_ROWS[1]:,} rows, {clock}: "
            f"{small[clock]:.1f} and {large[clock]:.1f}, which is {large[clock] / small[clock]:.1f} times"
        )
    peak_kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"peak memory: {peak_kilobytes / 1024:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--released", type=Path, required=True, help="a checkout of the csviz to compare with")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    test_rows = messy_table(TEST_ROWS, seed=1)
    compare_with_peers(options.released, options.rounds, test_rows)
    measure_growth(test_rows)
