"""The time to reopen a saved experiment of 9,000 rows and 26 columns, against commit b70c9ef in the same run.

    git worktree add ../csviz-b70c9ef b70c9ef
    python -m tests.benchmarks.reopening ../csviz-b70c9ef [ROUNDS]

Each side saves its own experiment of the blend. The times are of a whole process, from its start to its result.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.frames import HERE, python
from tests.benchmarks.made_tables import messy_table

OPEN_IN_WINDOW = """
import os, sys
from PySide6.QtWidgets import QApplication
from csviz.gui import open_window
app = QApplication(["csviz", "-platform", "offscreen"])
window = open_window(sys.argv[1])
window.result_shown.connect(lambda: os._exit(0))
app.exec()
"""
WAYS = {"`csviz run`": ("-m", "csviz", "run"), "the window": ("-c", OPEN_IN_WINDOW)}


def cpu_seconds_of_children():
    times = os.times()
    return times.children_user + times.children_system


def timed(tree, *arguments):
    """Run Python on a tree, and return the wall time and the CPU time in seconds."""
    wall_before = time.perf_counter()
    cpu_before = cpu_seconds_of_children()
    python(tree, *arguments)
    return time.perf_counter() - wall_before, cpu_seconds_of_children() - cpu_before


def main(release, rounds=3):
    """Print a table of median times, after checking that reopening gives the numbers that were saved."""
    trees = [Path(release).resolve(), HERE]
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "table.csv")
        messy_table(n_rows=9000, seed=0).to_csv(data, index=False)
        files = [Path(folder, "then.csviz"), Path(folder, "now.csviz")]
        for tree, file in zip(trees, files, strict=True):
            options = ["--label", "outcome", "--model", "blend", "--save-experiment", file, "--json"]
            saved = json.loads(python(tree, "-m", "csviz", "train", data, *options))
        assert json.loads(python(HERE, "-m", "csviz", "run", files[1], "--json")) == saved

        print("| reopened by | time | b70c9ef | now | gain |\n| --- | --- | ---: | ---: | ---: |")
        for way, arguments in WAYS.items():
            then = []
            now = []
            for _ in range(int(rounds)):  # in turns, since a shared machine changes its pace
                then.append(timed(trees[0], *arguments, files[0]))
                now.append(timed(trees[1], *arguments, files[1]))
            for position, clock in enumerate(("wall", "CPU")):
                before = median(times[position] for times in then)
                after = median(times[position] for times in now)
                print(f"| {way} | {clock} | {before:.1f} s | {after:.1f} s | {before / after:.1f}× |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
