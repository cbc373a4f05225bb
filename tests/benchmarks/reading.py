"""Reading a large file, beside pandas.read_csv: python -m tests.benchmarks.reading [ROWS]"""

import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from csviz.readers.loading import read_data


def tables(rows):
    rng = np.random.default_rng(0)
    labels = rng.choice(["low", "medium", "high"], rows)
    numbers = pd.DataFrame(rng.normal(size=(rows, 10)), columns=[f"x{n}" for n in range(10)])
    yield "2 numbers", numbers.iloc[:, :2].round(4).assign(label=labels)
    yield "10 numbers of 17 digits", numbers.assign(label=labels)
    mixed = numbers.iloc[:, :5].round(3).mask(rng.random((rows, 5)) < 0.02)
    mixed.insert(0, "id", [f"C{row:07d}" for row in range(rows)])
    for name in ("region", "product", "channel"):
        mixed[name] = rng.choice([f"{name} {letter}" for letter in "ABCDEFGH"], rows)
    yield "text ids, 5 numbers with gaps, 3 categories", mixed.assign(label=labels)


def least_seconds(*readers):
    """The readers take turns, so that a busy moment slows both."""
    times = np.zeros((3, len(readers)))
    for turn, at in np.ndindex(times.shape):
        start = time.process_time()
        readers[at]()
        times[turn, at] = time.process_time() - start
    return times.min(axis=0)


def peak_megabytes(reader):
    tracemalloc.start()
    reader()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for title, table in tables(rows):
            table.to_csv(path, index=False)
            ours, theirs = least_seconds(partial(read_data, path), partial(pd.read_csv, path))
            peak, size = peak_megabytes(partial(read_data, path)), path.stat().st_size / 2**20
            print(
                f"{rows:,} rows, {title}: {ours:.2f} s of CPU, {ours / theirs:.2f}× pandas.read_csv ({theirs:.2f} s); "
                f"peak {peak:.0f} MB for a {size:.0f} MB file",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
