"""Codes that stand for a missing value, such as -9999: parsing those that are declared, and guessing others."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.text import exact_number
from csviz.runtime.reading.cells import parse_number
from csviz.runtime.reading.labels import label_name

NO_CODE = ""  # declared for a column, it says that none is to be guessed

_MIN_RATIO = 4  # of a code to the column's real values, and of its distance from them to their range
_INTEGER_LIMITS = (-(2**15), 2**15 - 1, -(2**31), 2**31 - 1)


def _list_common_codes() -> Floats:
    """Return the numbers that surveys, credit bureaus and instruments use as codes: 99, 998, -9999.9, 8888…"""
    texts = ["999.25"]
    for length in range(2, 13):
        nines = "9" * length
        texts += [nines[:-1] + last for last in "6789"]
        texts += [f"{nines}.9", f"{nines}.99", f"{nines}.999", "8" * length, "7" * length]
    sizes = np.array(texts, dtype=float)
    return np.concatenate([sizes, -sizes, [-9, -8, -7], _INTEGER_LIMITS])


_COMMON_CODES = _list_common_codes()


def guess_codes(values: Floats) -> tuple[str, ...]:
    """Return the common codes among `values`, (n_rows,), that lie too far from the others to be measurements.

    A 999 among values up to 900, or a cap of 9999 on values that come near it, is a real value.
    """
    values = values[np.isfinite(values)]
    if not len(values) or not np.isin([values.min(), values.max()], _COMMON_CODES).any():
        return ()
    is_candidate = np.isin(values, _COMMON_CODES)
    others = np.unique(values[~is_candidate])
    if not len(others):
        return ()
    candidates, counts = np.unique(values[is_candidate], return_counts=True)
    pairs = zip(candidates.tolist(), counts.tolist(), strict=True)
    return tuple(exact_number(code) for code, count in pairs if _is_code(code, count, others))


def _is_code(code: float, count: int, others: Floats) -> bool:
    """Return whether a candidate that `count` rows hold is a code, given the column's `others`, sorted and distinct."""
    min_count = 3 if abs(code) < 100 else 2
    if abs(code) < 1000 and count < min_count:
        return False  # an outlier may be such a short number by chance
    if code < 0 <= others[0]:
        return True
    if abs(code) < 10 or len(others) < 2:
        return False
    are_prices = np.mean(others // 1 % 10 == 9) >= 0.5  # 19, 49 and 99.90
    if code > 0 and are_prices:
        return False
    nearest = others[-1] if code > 0 else others[0]
    min_ratio = 2 * _MIN_RATIO if abs(code) < 100 else _MIN_RATIO
    is_larger = abs(code) >= min_ratio * np.abs(others).max()
    return bool(is_larger and abs(code - nearest) >= (_MIN_RATIO - 1) * np.ptp(others))


def as_entries(missing: Mapping[Any, Any] | Iterable[str] | str) -> tuple[str, ...]:
    """Return codes as `COLUMN=VALUE` texts. A mapping gives each column a code, or a list of them."""
    if not isinstance(missing, Mapping):
        return (missing,) if isinstance(missing, str) else tuple(map(str, missing))
    entries = []
    for column, codes in missing.items():
        if isinstance(codes, str) or not isinstance(codes, Collection):
            codes = [codes]
        texts = [NO_CODE if code is None else label_name(code) for code in codes]
        entries += [f"{column}={text}" for text in texts or [NO_CODE]]
    return tuple(entries)


def declared_codes(entries: Iterable[str], find: Callable[[str], str], decimal: str) -> dict[str, tuple[str, ...]]:
    """Return the codes of `COLUMN=VALUE` entries by column, with numbers written plainly.

    `find` gives a column's own name, or raises `InputError`.
    """
    codes: dict[str, tuple[str, ...]] = {}
    for entry in entries:
        name, value = _split_entry(entry, find)
        number = parse_number(value, decimal)
        if number is None:
            number = parse_number(value)
        code = exact_number(number) if number is not None and np.isfinite(number) else value.strip()
        codes[name] = tuple(dict.fromkeys([*codes.get(name, ()), code]))
    return codes


def _split_entry(entry: str, find: Callable[[str], str]) -> tuple[str, str]:
    """Return the column and the value of an entry. Either may hold an equals sign."""
    last_error = InputError(f"A code for missing is given as COLUMN=VALUE, such as age=999; got {entry!r}.")
    equals_signs = [position for position, character in enumerate(entry) if character == "="]
    for position in reversed(equals_signs):
        try:
            return find(entry[:position].strip()), entry[position + 1 :]
        except InputError as error:
            last_error = error
    raise last_error
