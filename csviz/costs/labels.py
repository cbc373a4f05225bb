"""Ordering class labels, matching those that a user types, and the advice for labels that look recoded."""

from collections.abc import Iterable, Sequence

from csviz.runtime.reading.labels import as_number, label_name, match_labels

# How the advice begins, where labels look recoded.
RECODING_ADVICE = (
    "VotingClassifier, StackingClassifier, BaggingClassifier and cross_val_predict recode labels as 0, 1, 2…: "
    "inside them,"
)

_TRUTH_VALUES = {"false": "0", "true": "1"}


def match_typed_labels(labels: Iterable[object], names: Sequence[object]) -> list[int | None]:
    """Match as `match_labels` does. Failing that, 1 and 0 match True and False, in any case and either way round."""

    def as_digit(label: object) -> str:
        """Return "1" or "0" for a truth value, and any other label's name."""
        return _TRUTH_VALUES.get(label_name(label).lower(), label_name(label))

    labels = list(labels)
    as_written = match_labels(labels, names)
    if None not in as_written:
        return as_written
    digits = [as_digit(name) for name in names]
    if len(set(digits)) < len(digits):
        return as_written
    as_digits = match_labels(map(as_digit, labels), digits)
    return [by_digit if index is None else index for index, by_digit in zip(as_written, as_digits, strict=True)]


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
