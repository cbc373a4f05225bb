"""How often a plan's 95% interval holds the saving that is then realised, on a campaign whose chances are known.

python -m tests.benchmarks.plans [TRIALS]
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from csviz import run_experiment
from csviz.scoring.score_file import ScoringOptions, score_file
from tests.scoring.campaign import GAINS, customers


def trial(model_name, n_past, seed, folder):
    """Return whether the interval for 500 calls among 2,000 held, and the expected and the realised saving."""
    customers(n_past, 2 * seed).to_csv(folder / "past.csv", index=False)
    rows = customers(2000, 2 * seed + 1)
    rows.drop(columns="outcome").to_csv(folder / "list.csv", index=False)
    options = {"cost_lines": GAINS.splitlines(), "assume": {"margin": 0.3, "fee": 12}, "model": model_name}
    model = run_experiment(folder / "past.csv", label="outcome", **options).model
    out = io.BytesIO()
    [plan] = score_file(model, folder / "list.csv", out, scoring=ScoringOptions(at_most={"call": 500})).plans
    called = rows[pd.read_csv(io.BytesIO(out.getvalue())).decision == "call"]
    realised = (np.where(called.outcome == "buys", 0.3 * called.spend, 0) - 12).sum()
    low, high = plan.interval
    return low <= realised <= high, plan.expected_saving, realised


def main(n_trials):
    print("| model | rows to learn from | the interval held | expected over realised |")
    with tempfile.TemporaryDirectory() as folder:
        for model_name in ("logistic", "blend"):
            for n_past in (300, 1500):
                trials = [trial(model_name, n_past, seed, Path(folder)) for seed in range(n_trials)]
                held, expected, realised = np.mean(trials, axis=0)
                print(f"| {model_name} | {n_past:,} | {held:.0%} | {expected / realised:.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
