"""Scoring a large file, beside pandas reading and writing it: python -m tests.benchmarks.scoring [ROWS]"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

from csviz.common.files import bundled
from csviz.common.progress import Watcher, watching
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.exports.scored_rows import score_file
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import read_data


def main(rows):
    loans = bundled("sample_data") / "loans.csv"
    data = read_data(loans)
    model = run(Experiment.start(data, read_costs(loans.with_name("loans_costs.csv"), data)[0])).model
    header, *lines = loans.read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder) / "loans.csv", Path(folder) / "scored.csv"
        with path.open("wb") as stream:
            stream.write(header)
            stream.writelines(b"%07d" % row + lines[row % len(lines)][6:] for row in range(rows))
        memory, start = [psutil.Process().memory_info().rss], time.process_time()
        with watching(Watcher(on_report=lambda *_: memory.append(psutil.Process().memory_info().rss))):
            score_file(model, path, out)
        ours, start = time.process_time() - start, time.process_time()
        pd.read_csv(path).to_csv(out, index=False)
        theirs = time.process_time() - start
    print(
        f"{rows:,} rows with per-row costs: {ours:.1f} s of CPU, {ours / theirs:.1f}× pandas copying the file "
        f"({theirs:.1f} s); memory grew by {(max(memory) - memory[0]) / 2**20:.0f} MB"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
