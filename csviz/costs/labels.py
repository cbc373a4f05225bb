"""Matching class labels by name, whatever their type."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation

import numpy as np

# How the advice begins, where labels look recoded.
RECODING = (
    "VotingClassifier, StackingClassifier, BaggingClassifier and cross_val_predict recode labels as 0, 1, 2…: "
    "inside them,"
)


def label_name(label: object) -> str:
    """The label as text. `1`, `1.0` and `"1"` have one name."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def as_number(name: str) -> Decimal | None:
    try:
        number = Decimal(name)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in name else None


def match_labels(labels: Iterable[object], names: Sequence[object]) -> list[int | None]:
    """Each label's position among `names`, or None.

    The same name wins. Failing that, the same number does (`"+1"` and `"1.0"`), if only one name has it.
    """
    exact = {label_name(name): position for position, name in enumerate(names)}
    by_number: dict[Decimal | None, int | None] = {None: None}
    for name, position in exact.items():
        number = as_number(name)
        by_number[number] = None if number in by_number else position

    def find(label: object) -> int | None:
        name = label_name(label)
        number = Decimal(int(label)) if isinstance(label, bool | np.bool_) else as_number(name)
        return exact[name] if name in exact else by_number.get(number)

    return [find(label) for label in labels]


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted by value if all are numbers, so that 2 comes before 10, and as text otherwise."""
    ordered = sorted(names)
    numbers = {name: number for name in ordered if (number := as_number(name)) is not None}
    return sorted(ordered, key=numbers.__getitem__) if len(numbers) == len(ordered) else ordered
