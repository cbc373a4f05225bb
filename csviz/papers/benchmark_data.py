"""Loads the data sets of Asif et al.'s benchmark."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.data.dataset import ReadOptions, Source

# The adversarial method's mean cost on each set, read from the paper's Fig. 7. Its splits and costs are not published.
PAPER_COSTS = {
    "iris": 0.0071,
    "optdigits": 0.0209,
    "satimage": 0.0547,
    "shuttle": 0.0156,
    "vehicle": 0.0594,
    "wine": 0.0388,
    "breast_tissue": 0.1300,
    "ecoli": 0.0833,
    "glass": 0.1987,
    "segment": 0.0537,
    "libras": 0.0793,
    "pendigits": 0.0138,
    "vertebral": 0.0713,
}
LAYOUT = (
    "Give --data a folder that holds NAME/train.csv and NAME/test.csv for each data set, with a header row, numbers "
    f"for features, and the label in a column called 'class'. The paper's sets, all from UCI: {', '.join(PAPER_COSTS)}."
)
_BUNDLED_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Benchmark:
    """One data set, whose last `test_rows` rows are the test set."""

    name: str
    X: Floats  # (n_rows, n_features)
    y: Ints  # (n_rows,) indices into the classes, sorted as text
    test_rows: int


def bundled_sets() -> list[Benchmark]:
    """Return the data sets that scikit-learn ships.

    Its digits are only the test part of the paper's optdigits, so they keep their own name.
    """
    from sklearn import datasets
    from sklearn.model_selection import train_test_split

    sets = []
    for name in ("iris", "wine", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        train, test = train_test_split(np.arange(len(y)), test_size=_BUNDLED_TEST_SHARE, stratify=y, random_state=0)
        order = np.concatenate([np.sort(train), np.sort(test)])
        sets.append(Benchmark(name, X[order], y[order], len(test)))
    return sets


def sets_in(folder: Path) -> list[Benchmark]:
    """Read the data sets in a folder: the paper's own in its order, and then any others."""
    names = sorted(path.parent.name for path in folder.glob("*/train.csv"))
    if not names:
        raise InputError(f"There are no data sets in {folder}. {LAYOUT}")
    ordered = [name for name in PAPER_COSTS if name in names] + [name for name in names if name not in PAPER_COSTS]
    return [_read_benchmark(folder / name) for name in ordered]


def _read_benchmark(folder: Path) -> Benchmark:
    """Read one data set from its train.csv and test.csv."""
    from csviz.readers.loading import load_dataset

    source = Source(str(folder / "train.csv"), ReadOptions(label="class"), test_path=str(folder / "test.csv"))
    data = load_dataset(source)
    if any(column.categories for column in data.feature_columns) or np.isnan(data.X).any():
        raise InputError(
            f"The features in {folder} must be numbers, with no empty cell. For others, use csviz compare."
        )
    return Benchmark(folder.name, data.X, data.with_classes(sorted(data.classes)).y, data.test_rows)
