"""Recognising a column of dates, telling the order of its days and months, and putting its dates in order."""

import re
import warnings
from collections.abc import Sequence
from functools import partial

from csviz.common.arrays import Floats
from csviz.runtime.reading.dates import (
    MONTH_PATTERN,
    N_MONTHS,
    SHORT_MONTH_PATTERN,
    YEAR_LAST_DATE,
    compact_date_as_iso,
    year_last_as_iso,
)

_DATE = re.compile(
    rf"""(\d{{4}}[-/]\d\d?([-/]\d\d?)? | \d{{4}}\.\d\d?\.\d\d? | \d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}
        | (\d\d?)?{SHORT_MONTH_PATTERN}(\d\d){{1,2}}(:\d\d:\d\d\S*)?
        | \d{{4}}(m(0?[1-9]|1[0-2])|h[12]|w\d\d?) | [1-4][ ]?Q[ ]?\d{{4}}
        | (\d\d?[-/ ])?{MONTH_PATTERN}[-/ ](\d\d){{1,2}} | {MONTH_PATTERN}[ ]\d\d?,?[ ]\d{{4}} | \d{{4}}-?Q[1-4])
        ([T ]\d\d?:\d\d.*)?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_N_TEXTS_CHECKED = 200


def looks_like_date(text: str) -> bool:
    """Return whether the text has the form of a date. Its numbers may still be out of range."""
    return _DATE.fullmatch(text) is not None


def parse_dates(texts: Sequence[str]) -> Floats | None:
    """Return a column's dates as seconds from 1970 in UTC, of shape (texts,), or None unless all are dates.

    The day comes before the month, unless some date can be read only the other way.
    """
    if not texts or not all(looks_like_date(text) for text in texts[:_N_TEXTS_CHECKED]):
        return None
    import pandas as pd  # slow to import

    # Left to itself, pandas settles the order of day and month afresh for each date that differs in form.
    day_first = not shows_month_first(texts)
    iso_texts = [year_last_as_iso(compact_date_as_iso(text), day_first) for text in texts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns whenever it has to guess
        for date_format in ("ISO8601", "%b-%y", "mixed"):
            try:
                dates = pd.to_datetime(iso_texts, format=date_format, utc=True)
            except (ValueError, OverflowError):
                continue
            return dates.tz_localize(None).to_numpy().astype("datetime64[ms]").astype(float) / 1000
    return None


def shows_month_first(texts: Sequence[str]) -> bool:
    """Return whether any of these dates, such as 02/13/2024, can be read only with the month first."""
    matches = (YEAR_LAST_DATE.fullmatch(text) for text in texts)
    return any(int(match[2]) > N_MONTHS for match in matches if match)


def two_way_date(texts: Sequence[str], by_order_alone: bool = True) -> str | None:
    """Return an example, if these dates read day first and month first alike, and the two readings differ.

    If `by_order_alone`, readings that put the dates in the same order do not differ.
    """
    matches = []
    for text in texts:
        match = YEAR_LAST_DATE.fullmatch(text)
        if match is None or max(int(match[1]), int(match[2])) > N_MONTHS:
            return None
        matches.append(match)
    if by_order_alone:
        day_first_order = sorted(texts, key=partial(year_last_as_iso, day_first=True))
        month_first_order = sorted(texts, key=partial(year_last_as_iso, day_first=False))
        if day_first_order == month_first_order:
            return None
    return next((match[0] for match in matches if int(match[1]) != int(match[2])), None)
