"""Columns that give the label away: those filled in after the outcome was known, or numbered class by class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.copies import row_keys
from csviz.data.dataset import Column, Dataset

_FEWEST_ROWS, _FEWEST_OUTSIDE = 50, 15  # in all, and outside the commonest class
_FEWEST_DIFFERENT = 10  # with fewer, the columns have few values and copies are natural
_ROWS, _ROWS_TO_SCREEN = 4000, 200
_MOST_LEFT = 0.06  # of the mistakes that always naming the commonest class makes
_REACH = 2  # rows to each side


@dataclass(frozen=True)
class Giveaway:
    column: str
    right: float  # the share of the rows tried whose class it tells
    is_numbering: bool  # every row has a whole number of its own


def find_giveaways(data: Dataset, names: Sequence[str]) -> list[Giveaway] | None:
    """Those of the columns that alone tell nearly every row's class. None if there are too few rows to say."""
    rows = _even_sample(data, np.arange(len(data)), _ROWS)
    if _blind_mistakes(data.y[rows]) < _FEWEST_OUTSIDE or len(rows) < _FEWEST_ROWS:
        return None
    keys = row_keys((data.y[rows].astype(float), *(data.column(name).values[rows] for name in names)), len(rows))
    different = np.sort(np.unique(keys, return_index=True)[1])
    if _blind_mistakes(data.y[rows[different]]) >= _FEWEST_DIFFERENT:  # or copies would vote for each other
        rows = rows[different]
    screened, blind = _even_sample(data, rows, _ROWS_TO_SCREEN), _blind_mistakes(data.y[rows])
    found, few = [], data.y[screened]
    for column in map(data.column, names):
        checkpoint()
        if _mistakes(column, screened, few) > 0.6 * _blind_mistakes(few):
            continue
        mistakes = _mistakes(column, rows, data.y[rows])
        if mistakes == 0 or mistakes + 2 <= _MOST_LEFT * blind:  # two more, since a few rows can be lucky
            is_numbering = column.categories is None and _is_numbering(column.values[rows])
            found.append(Giveaway(column.name, 1 - mistakes / len(rows), is_numbering))
    return sorted(found, key=lambda giveaway: -giveaway.right)


def _even_sample(data: Dataset, rows: Ints, most: int) -> Ints:
    """Shuffled rows, with no class above its even share of `most`, so that a rare class counts."""
    order = np.random.default_rng(0).permutation(rows)
    labels, present = data.y[order], np.flatnonzero(data.class_counts)
    each = max(most // len(present), 10)
    return order[np.sort(np.concatenate([np.flatnonzero(labels == one)[:each] for one in present]))]


def _blind_mistakes(y: Ints) -> int:
    return len(y) - int(np.bincount(y).max())


def _mistakes(column: Column, rows: Ints, y: Ints) -> int:
    """Each row's class is put to a vote of the others with its value or, failing those, of the nearest in value."""
    values = np.nan_to_num(column.values[rows], nan=np.inf, posinf=np.inf)
    order = np.argsort(values, kind="stable")
    values, y = values[order], y[order]
    at, starts, ends = np.arange(len(y)), values.searchsorted(values), values.searchsorted(values, "right")
    if column.categories is None:
        alone = ends - starts == 1
        starts, ends = np.where(alone, np.maximum(at - _REACH, 0), starts), np.minimum(ends + _REACH * alone, len(y))
    own = np.eye(y.max() + 1, dtype=np.intp)[y]
    seen = np.vstack([own[:1] * 0, own.cumsum(axis=0)])
    votes = seen[ends] - seen[starts] - own
    # At a clean border between two classes the vote is tied, and that is no mistake.
    return int(((votes[at, y] < votes.max(axis=1)) | (votes[at, y] == 0)).sum())


def _is_numbering(values: Floats) -> bool:
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)
