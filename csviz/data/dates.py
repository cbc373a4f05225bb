"""Telling dates from other text, and putting them in order."""

import re
import warnings
from collections.abc import Sequence

from csviz.common.arrays import Floats

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(\d{{4}}[-/]\d\d?([-/]\d\d?)? | \d{{4}}\.\d\d?\.\d\d? | \d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}
        | (\d\d?[-/ ])?{_MONTH}[-/ ](\d\d){{1,2}} | {_MONTH}[ ]\d\d?,?[ ]\d{{4}} | \d{{4}}-?Q[1-4])
        ([T ]\d\d?:\d\d.*)?""",
    re.IGNORECASE | re.VERBOSE,
)


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def parse_dates(texts: Sequence[str]) -> Floats | None:
    """Seconds from 1970, or None unless all are dates. The day comes first unless only the other way reads them all."""
    if not texts or not all(map(looks_like_date, texts[:200])):
        return None
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns whenever it has to guess
        day_first = not texts[0][:4].isdigit()
        guesses = [guess_datetime_format(texts[0], dayfirst=first) for first in (day_first, False)]
        short_years = [f"%{a}{mark}%{b}{mark}%y" for a, b in ("dm", "md") for mark in "/.-"]
        for layout in ("ISO8601", *filter(None, guesses), *short_years, "%b-%y", "mixed"):
            try:
                dates = pd.to_datetime(list(texts), format=layout, dayfirst=day_first, utc=True)
            except (ValueError, OverflowError):
                continue
            return dates.tz_localize(None).to_numpy().astype("datetime64[ms]").astype(float) / 1000
    return None
