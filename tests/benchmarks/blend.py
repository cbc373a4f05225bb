"""The blend's first fit, as a ratio to scikit-learn's default forest on the same rows.

    python -m tests.benchmarks.blend [ROWS ...] [--classes N]

Times are CPU time on one thread. The game is played on the blend, so both are counted.
"""

import argparse
import resource
import time
from itertools import pairwise

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from csviz import AdversarialClassifier
from csviz.common.progress import Watcher, watching
from tests.benchmarks.solvers import timed


def measure(rows, classes):
    X, y = make_classification(rows, 20, n_informative=8, n_classes=classes, flip_y=0.05, random_state=0)
    checkpoints, offers = [time.process_time()], []
    watcher = Watcher(
        pause=lambda: checkpoints.append(time.process_time()), on_offer=lambda _: offers.append(time.process_time())
    )
    with watching(watcher):
        seconds, _ = timed(AdversarialClassifier(features="blend").fit, X, y, runs=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    deaf = max(later - earlier for earlier, later in pairwise(checkpoints))
    peer, _ = timed(RandomForestClassifier(random_state=0).fit, X, y)
    print(
        f"{rows:,} rows: {seconds:.2f} s, {seconds / peer:.2f} forests; an early result after "
        f"{offers[0] - checkpoints[0]:.2f} s; at most {deaf:.2f} s to cancel; peak memory so far {peak:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--classes", type=int, default=2)
    options = parser.parse_args()
    AdversarialClassifier(features="blend").fit([[0], [1], [2], [3]], [0, 0, 1, 1])  # imports are no part of a fit
    with threadpool_limits(1):
        for rows in options.rows:
            measure(rows, options.classes)
