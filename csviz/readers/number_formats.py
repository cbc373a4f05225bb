"""Inferring from a sample of a column's cells how it writes its numbers: the decimal mark, and a unit."""

from collections.abc import Sequence

from csviz.common.arrays import spread_sample
from csviz.runtime.reading.cells import NUMBER_WITH_UNIT, decimal_mark, is_missing, is_number, unit_spellings

_SAMPLE_SIZE = 300
_MAX_VALUES_AS_CATEGORIES = 10
_MIN_SHARE_WITH_UNIT = 0.9


def column_decimal(texts: Sequence[str], usual: str) -> str:
    """Return a column's decimal mark: its file's `usual` one, unless a sample of its cells shows only the other."""
    other = "," if usual == "." else "."
    sample = _sample(texts)
    if not any(other in text for text in sample):
        return usual
    marks_shown = {decimal_mark([text]) for text in sample} - {None}
    return other if marks_shown == {other} else usual


def shared_unit(texts: Sequence[str]) -> str:
    """Return the unit that follows the numbers of a column such as `4.6 cm`, or "" if there is not just one.

    `texts` are the column's distinct cells. A few values serve as well as categories, so they have no unit.
    """
    filled = [text.strip() for text in _sample(texts) if not is_missing(text)]
    units = []
    for text in filled:
        match = NUMBER_WITH_UNIT.fullmatch(text)
        if match and not is_number(text) and is_number(match["number"]):
            units.append(match["unit"].strip())
    if len(units) <= max(_MAX_VALUES_AS_CATEGORIES, _MIN_SHARE_WITH_UNIT * len(filled)):
        return ""
    unit = max(units, key=len)  # "months" and not "month"
    return unit if set(units) <= unit_spellings(unit) else ""


def _sample(texts: Sequence[str]) -> list[str]:
    """Return a fixed random sample of the texts, in their order."""
    return [texts[index] for index in spread_sample(len(texts), _SAMPLE_SIZE).tolist()]
