"""Telling dates from other text, and putting them in order."""

import re
import warnings
from collections.abc import Sequence
from functools import partial

from csviz.common.arrays import Floats

_MONTHS = 12
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(\d{{4}}[-/]\d\d?([-/]\d\d?)? | \d{{4}}\.\d\d?\.\d\d? | \d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}
        | (\d\d?[-/ ])?{_MONTH}[-/ ](\d\d){{1,2}} | {_MONTH}[ ]\d\d?,?[ ]\d{{4}} | \d{{4}}-?Q[1-4])
        ([T ]\d\d?:\d\d.*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]((?:\d\d){1,2})([T ].*)?")


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def parse_dates(texts: Sequence[str]) -> Floats | None:
    """Seconds from 1970, or None unless all are dates. The day comes first unless only the other way reads them all."""
    if not texts or not all(map(looks_like_date, texts[:200])):
        return None
    import pandas as pd

    day_first = all(int(found[2]) <= _MONTHS for found in map(_YEAR_LAST.fullmatch, texts) if found)
    ordered = [_year_first(text, day_first) for text in texts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns whenever it has to guess
        for layout in ("ISO8601", "%b-%y", "mixed"):
            try:
                dates = pd.to_datetime(ordered, format=layout, utc=True)
            except (ValueError, OverflowError):
                continue
            return dates.tz_localize(None).to_numpy().astype("datetime64[ms]").astype(float) / 1000
    return None


def two_way_date(texts: Sequence[str]) -> str | None:
    """An example, if these dates read day first and month first alike, and the two readings differ in order."""
    dates = []
    for found in map(_YEAR_LAST.fullmatch, texts):
        if found is None or max(int(found[1]), int(found[2])) > _MONTHS:
            return None
        dates.append(found)
    by_day, by_month = (sorted(texts, key=partial(_year_first, day_first=way)) for way in (True, False))
    return None if by_day == by_month else next(date[0] for date in dates if int(date[1]) != int(date[2]))


def _year_first(text: str, day_first: bool) -> str:
    """Left to itself, pandas settles the order of day and month afresh for each date that differs in form."""
    if (found := _YEAR_LAST.fullmatch(text)) is None:
        return text
    day, month = (found[1], found[2]) if day_first else (found[2], found[1])
    century = "" if len(found[3]) == 4 else "20" if found[3] < "69" else "19"  # as strptime has it
    return f"{century}{found[3]}-{month:0>2}-{day:0>2}{found[4] or ''}"
