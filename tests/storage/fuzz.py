"""Damaging saved files behind a good checksum. For a long run: `python -m tests.storage.fuzz ROUNDS`."""

import json
import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from csviz.common.errors import InputError
from csviz.experiment.run import run
from csviz.storage.container import file_kind
from csviz.storage.experiment_file import load_experiment
from csviz.storage.model_file import load_model
from csviz.storage.model_preview import preview
from tests.storage.samples import members_of, write_sealed

RELEASED = Path(__file__).parent / "released"
_STRANGE = (
    None,
    True,
    0,
    -1,
    1,
    2,
    7,
    10**6,
    10**30,
    0.5,
    -1e308,
    1e308,
    1e-320,
    "",
    "x",
    "rbf",
    "\ud800",
    [],
    {},
    [[]],
)
_NUMBERS = (np.nan, np.inf, -1.0, 0.0, 1e308, 1e-320, 99.0)


def _places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from _places(item)


def damaged(members, rng):
    content = json.loads(members["content.json"])
    places = list(_places(content))
    (parent, key), (other, other_key) = rng.choice(places), rng.choice(places)
    way = rng.random()
    if way < 0.2:
        name = rng.choice([name for name in members if name.startswith("arrays/") and len(members[name]) >= 8])
        at = 8 * rng.randrange(len(members[name]) // 8)
        number = np.float64(rng.choice(_NUMBERS)).tobytes()
        return members | {name: members[name][:at] + number + members[name][at + 8 :]}
    if way < 0.35:
        del parent[key]
    else:
        parent[key] = json.loads(json.dumps(other[other_key])) if way < 0.55 else rng.choice(_STRANGE)
    return members | {"content.json": json.dumps(content)}


def fuzz(original, scratch, seeds, train=False):
    """Each damaged file must be refused clearly, or be usable. Gives the count of each."""
    members, ends = members_of(original), Counter()
    for seed in seeds:
        write_sealed(scratch, damaged(members, random.Random(seed)))
        try:
            if file_kind(original) == "model":
                outcome = preview(load_model(scratch)).train
            else:
                experiment = load_experiment(scratch).experiment
                outcome = run(experiment).train if train else None
            assert outcome is None or np.isfinite([outcome.mean_cost, outcome.preference.sum()]).all()
            ends["usable"] += 1
        except InputError:
            ends["refused"] += 1
        except Exception as error:
            error.add_note(f"{original.name}, seed {seed}")
            raise
    return ends


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted(RELEASED.glob("*.csviz*")):
            print(path.name, dict(fuzz(path, Path(folder, "damaged"), range(int(sys.argv[1])), train=True)), flush=True)
