"""How often scoring raises an alarm, with and without a cause: python -m tests.benchmarks.drift [TRIALS]

Each trial draws its own training rows and its own new rows.
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np

from csviz.scoring.score_file import ScoringOptions, score_file
from tests.scoring.applicants import applicants, model_on, written

CHANGES = {
    "amounts in cents": ("amount", lambda new: new.assign(amount=new.amount * 100)),
    "scores lower by half a deviation": ("score", lambda new: new.assign(score=new.score - 30)),
    "a category renamed": ("home", lambda new: new.assign(home=new.home.replace("family", "parents"))),
    "labels shuffled": ("cost", lambda new: new.assign(outcome=np.roll(new.outcome, 1))),
}
SIZES = (20, 400, 5000)


def main(trials):
    with tempfile.TemporaryDirectory() as folder:

        def alarms(model, frame):
            path = written(frame, Path(folder, "a.csv"))
            scored = score_file(model, path, io.BytesIO(), scoring=ScoringOptions(accept_drift=True))
            return {one.column for one in scored.drift}

        for rows in (300, 1000):
            false, caught = dict.fromkeys(SIZES, 0), dict.fromkeys(CHANGES, 0)
            for trial in range(trials):
                model = model_on(applicants(rows, [trial, rows, 0]))
                for size in SIZES:
                    false[size] += bool(alarms(model, applicants(size, [trial, rows, size])))
                for name, (column, change) in CHANGES.items():
                    caught[name] += column in alarms(model, change(applicants(400, [trial, rows, 1])))
            print(f"{rows:,} rows to train and test on, {trials} trials", flush=True)
            print("  any false alarm, by new rows:", ", ".join(f"{size:,}: {n}" for size, n in false.items()))
            print("  caught in 400 new rows:", ", ".join(f"{name}: {n}" for name, n in caught.items()), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
