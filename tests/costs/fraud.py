"""A small file of payments, and a cost table whose actions have their own names and the opposite order."""

import numpy as np
import pandas as pd

from tests.benchmarks.precision import sample

COST_LINES = ["action \\ actual,fraud,legit", "allow,amount,0", "flag,0,4"]


def write_payments(path, n_rows=1500, seed=0):
    """Write the file, and return it as a frame. Today's decisions are a cut-off on one column."""
    rows = sample(n_rows, seed)
    amounts = np.random.default_rng(seed + 100).lognormal(4, 0.7, n_rows)
    frame = pd.DataFrame({"risk": rows.X[:, 0], "noise": rows.X[:, 1], "amount": amounts}).round(3)
    frame["today"] = np.where(frame.risk > 2.6, "Blocked", "Accepted")
    frame["label"] = rows.y
    frame.to_csv(path, index=False)
    return frame


def write_costs(path, lines=COST_LINES):
    path.write_text("\n".join(lines) + "\n")
    return path
