"""Reading rows that a model has not seen in the way that its training rows were read."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, listed, shortened, without_text_mark
from csviz.costs.labels import label_name, match_labels
from csviz.data.cells import MISSING_IN_NUMBERS, MISSING_IN_TEXT, decimal_mark, name_key, parse_number
from csviz.data.encoding import Input

UNSEEN = -1.0  # the stored form of a category that training never met
_EXAMPLES = 4


class NewRows:
    """Turns raw columns into stored form, a batch at a time, and keeps count of what it had to make do with."""

    def __init__(self, inputs: Sequence[Input], decimal: str = ".") -> None:
        self._inputs = inputs
        self._decimal = decimal
        self._missing: Counter[str] = Counter()
        self._strange: Counter[str] = Counter()
        self._examples: defaultdict[str, dict[str, None]] = defaultdict(dict)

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
        return notes

    def _column(self, feature: Input, raw: Any) -> Floats:
        if np.ndim(raw) != 1:
            raise InputError(f"{feature.name!r} must be one column of values.")
        series = pd.Series(raw)
        if feature.categories is None and series.dtype.kind in "iuf":
            values = series.to_numpy(dtype=float, na_value=np.nan)
            values = np.where(np.isfinite(values), values, np.nan)
            self._missing[feature.name] += int(np.isnan(values).sum())
            return values
        codes, distinct = pd.factorize(series)
        texts = [label_name(value).strip() for value in distinct.tolist()]
        if feature.categories is None:
            decimal = decimal_mark(texts[:200]) or self._decimal
            read = np.array([parse_number(text, decimal) for text in texts], dtype=float)
            read[np.isinf(read)] = np.nan
            strange = [at for at in np.flatnonzero(np.isnan(read)) if texts[at].lower() not in MISSING_IN_NUMBERS]
        else:
            read = category_positions(texts, feature.categories)
            strange = list(np.flatnonzero(read == UNSEEN))
        values = np.append(read, np.nan)[codes]
        self._count(feature.name, values, codes, strange, texts)
        return values

    def _count(self, name: str, values: Floats, codes: Ints, strange: Sequence[Any], texts: Sequence[str]) -> None:
        is_strange = np.isin(codes, strange)
        self._strange[name] += int(is_strange.sum())
        self._missing[name] += int((np.isnan(values) & ~is_strange).sum())
        examples = self._examples[name]
        examples.update(dict.fromkeys(shortened(texts[at], 30) for at in strange[: _EXAMPLES - len(examples)]))


def category_positions(texts: Sequence[str], categories: Sequence[str]) -> Floats:
    """Each text's position among `categories`, by name, by number or but for case: NaN if missing, else `UNSEEN`."""
    alike = {name_key(name): position for position, name in enumerate(categories)}

    def loosely(text: str) -> float:
        key = name_key(without_text_mark(text))
        return alike.get(key, np.nan if key in MISSING_IN_TEXT else UNSEEN)

    found = match_labels(texts, categories)
    return np.array([loosely(text) if at is None else at for text, at in zip(texts, found, strict=True)], dtype=float)
