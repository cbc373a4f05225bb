"""Which rows are not independent of each other, so that intervals can allow for it."""

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.costs.intervals import design_effect
from csviz.data.dataset import Dataset
from csviz.data.splits import Split, groups_and_times
from csviz.experiment.experiment import Experiment

_SPELLS = 10  # that the latest rows are cut into
_BY_CHANCE = 1.88  # 19 in 20 files without spells have a smaller design effect: chi-squared over its 9 degrees


def related_rows(experiment: Experiment, rows: Ints) -> Ints | None:
    """A group for each of `rows`: the split's own, or a spell of time if the classes come in spells."""
    split = experiment.split_in_use
    if not (split.by_group or split.copies_together or split.kind == "latest"):
        return None
    groups, times = experiment.data.cached(_groups_and_times, experiment.features, split)
    spells = None if times is None else _spells(times[rows], experiment.data.y[rows])
    return groups[rows] if spells is None and groups is not None else spells


def _groups_and_times(data: Dataset, features: tuple[str, ...], split: Split) -> tuple[Ints | None, Floats | None]:
    return groups_and_times(data.with_features(features), split)


def _spells(times: Floats, actual: Ints) -> Ints | None:
    if len(times) < 3 * _SPELLS or actual.min() == actual.max():
        return None
    spells = np.empty(len(times), dtype=np.intp)
    spells[np.argsort(times, kind="stable")] = np.arange(len(times)) * _SPELLS // len(times)
    effects = [design_effect(1.0 * (actual == one), np.ones(len(times)), spells) for one in np.unique(actual)]
    return spells if np.mean(effects) > _BY_CHANCE else None
