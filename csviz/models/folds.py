"""Holding training rows out in turn, as the experiment's own split would."""

import numpy as np

from csviz.common.arrays import Ints
from csviz.models.rows import Rows


def held_out_folds(rows: Rows, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """(kept, held) positions. A group stays together, and with times each fold is held out from the earlier rows only.

    Otherwise the folds are stratified, and a class's only row is never held out. So there may be no folds at all.
    """
    generator = np.random.default_rng(seed)
    if rows.times is not None:
        edges = np.unique(np.quantile(rows.times, np.linspace(0.4, 1, count + 1), method="lower"))
        fold = np.searchsorted(edges, rows.times) - 1
        pairs = [(fold < held, fold == held) for held in range(len(edges) - 1)]
    else:
        if rows.groups is not None:
            groups = np.unique(rows.groups, return_inverse=True)[1]
            fold = generator.permutation(groups.max() + 1)[groups] % count
        else:
            fold = np.lexsort((generator.random(len(rows.y)), rows.y)).argsort() % count
            fold[np.bincount(rows.y)[rows.y] == 1] = -1
        pairs = [(fold != held, fold == held) for held in range(count)]
    return [(np.flatnonzero(kept), np.flatnonzero(held)) for kept, held in pairs if kept.any() and held.any()]
