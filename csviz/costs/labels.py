"""Ordering class labels, and the advice for labels that look recoded."""

from collections.abc import Iterable

from csviz.runtime.reading.labels import as_number

# How the advice begins, where labels look recoded.
RECODING_ADVICE = (
    "VotingClassifier, StackingClassifier, BaggingClassifier and cross_val_predict recode labels as 0, 1, 2…: "
    "inside them,"
)


def natural_order(names: Iterable[str]) -> list[str]:
    """Return the names sorted by value if all are numbers, so that 2 comes before 10, and otherwise as text."""
    ordered = sorted(names)
    numbers = {}
    for name in ordered:
        number = as_number(name)
        if number is None:
            return ordered
        numbers[name] = number
    return sorted(ordered, key=numbers.__getitem__)
