"""Matching class labels and categories by name, whatever their type."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation

import numpy as np


def label_name(label: object) -> str:
    """Return the label as text. `1`, `1.0` and `"1"` have the same name."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def as_number(name: str) -> Decimal | None:
    """Return the exact, finite number that a name spells, or None."""
    try:
        number = Decimal(name)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in name else None


def match_labels(labels: Iterable[object], names: Sequence[object]) -> list[int | None]:
    """Return each label's index among `names`, or None where it has no match.

    The same name wins. Failing that, the same number does (`"+1"` and `"1.0"`), if only one name has it.
    """
    index_by_name = {label_name(name): index for index, name in enumerate(names)}
    index_by_number: dict[Decimal | None, int | None] = {None: None}
    for name, index in index_by_name.items():
        number = as_number(name)
        index_by_number[number] = None if number in index_by_number else index

    indices: list[int | None] = []
    for label in labels:
        name = label_name(label)
        if name in index_by_name:
            indices.append(index_by_name[name])
        else:
            number = Decimal(int(label)) if isinstance(label, bool | np.bool_) else as_number(name)
            indices.append(index_by_number.get(number))
    return indices
