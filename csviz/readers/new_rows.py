"""Reading rows that a model has not seen in the way that its training rows were read."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, listed, shortened
from csviz.costs.labels import label_name
from csviz.data.encoding import Input
from csviz.readers.cells import (
    LARGEST_NUMBER,
    MISSING_IN_TEXT,
    clean_value,
    is_missing,
    match_names,
    name_key,
    read_numbers,
)
from csviz.readers.formats.table import Texts

UNSEEN = -1.0  # the stored form of a category that training never met
_EXAMPLES = 4


class NewRows:
    """Turns raw columns into stored form, a batch at a time, and keeps count of what it had to make do with."""

    def __init__(self, inputs: Sequence[Input], decimal: str = ".", decimal_is_sure: bool = False) -> None:
        self._inputs = inputs
        self._decimal = decimal, decimal_is_sure
        self._missing: Counter[str] = Counter()
        self._strange: Counter[str] = Counter()
        self._examples: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._respelt: dict[str, str] = {}  # an example, by column

    def stored(self, columns: Mapping[str, Any]) -> Floats:
        if absent := [feature.name for feature in self._inputs if feature.name not in columns]:
            raise InputError(f"The model needs the column {listed(absent)}, which the data lacks.")
        stored = [self._column(feature, columns[feature.name]) for feature in self._inputs]
        if len({len(values) for values in stored}) > 1:
            raise InputError("The columns must all have the same number of rows.")
        return np.array(stored).T

    def notes(self) -> list[str]:
        notes = []
        if missing := +self._missing:
            notes.append(
                f"{counted(missing.total(), 'missing cell')} in {listed(missing)} took the usual value in training."
            )
        for feature in self._inputs:
            if count := self._strange[feature.name]:
                what = "no finite number" if feature.categories is None else "a category not seen in training"
                effect = "missing" if feature.categories is None else "none of the known ones"
                examples = listed(self._examples[feature.name])
                notes.append(f"{feature.name!r} has {what} in {counted(count, 'row')} ({examples}), read as {effect}.")
        notes += [f"In {name!r}, spellings were matched to training's: {one}." for name, one in self._respelt.items()]
        return notes

    def _column(self, feature: Input, raw: Any) -> Floats:
        cells = raw if isinstance(raw, Texts) else _numbers_or_texts(feature, raw)
        if not isinstance(cells, Texts):
            values = np.where(np.abs(cells) <= LARGEST_NUMBER, cells, np.nan)
            self._missing[feature.name] += int(np.isnan(values).sum())
            return values
        texts = cells.distinct
        if feature.categories is None:
            read = read_numbers(texts, *self._decimal)
            read[np.abs(read) > LARGEST_NUMBER] = np.nan
            strange = [at for at in np.flatnonzero(np.isnan(read)) if not is_missing(texts[at])]
        else:
            read = category_positions(texts, feature.categories)
            strange = list(np.flatnonzero(read == UNSEEN))
            for at in np.flatnonzero(read >= 0):
                if clean_value(texts[at]) != clean_value(known := feature.categories[int(read[at])]):
                    self._respelt.setdefault(feature.name, f"{shortened(texts[at], 30)!r} to {known!r}")
        values = read[cells.codes]
        self._count(feature.name, values, cells.codes, strange, texts)
        return values

    def _count(self, name: str, values: Floats, codes: Ints, strange: Sequence[Any], texts: Sequence[str]) -> None:
        is_strange = np.isin(codes, strange)
        self._strange[name] += int(is_strange.sum())
        self._missing[name] += int((np.isnan(values) & ~is_strange).sum())
        examples = self._examples[name]
        examples.update(dict.fromkeys(shortened(texts[at], 30) for at in strange[: _EXAMPLES - len(examples)]))


def _numbers_or_texts(feature: Input, raw: Any) -> Floats | Texts:
    import pandas as pd

    if getattr(raw, "ndim", 1) != 1 or not pd.api.types.is_list_like(raw):
        raise InputError(f"{feature.name!r} must be one column of values.")
    series = pd.Series(raw)
    if feature.categories is None and series.dtype.kind in "biuf":
        return series.to_numpy(dtype=float, na_value=np.nan)
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return Texts.of(["" if missing else label_name(value) for value, missing in pairs])


def category_positions(texts: Sequence[str], categories: Sequence[str]) -> Floats:
    """Each text's position among `categories`, by name, by number or but for case: NaN if missing, else `UNSEEN`."""
    found = match_names(texts, categories)
    unknown = (np.nan if name_key(text) in MISSING_IN_TEXT else UNSEEN for text in texts)
    return np.array([otherwise if at is None else at for at, otherwise in zip(found, unknown, strict=True)], float)
