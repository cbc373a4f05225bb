"""Telling dates from other text, and putting them in order."""

import re
import warnings
from collections.abc import Sequence
from datetime import datetime
from functools import partial

import numpy as np

from csviz.common.arrays import Floats

_MONTHS = 12
_SHORT_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH = rf"{_SHORT_MONTH}[a-z]*\.?"
_DATE = re.compile(
    rf"""(\d{{4}}[-/]\d\d?([-/]\d\d?)? | \d{{4}}\.\d\d?\.\d\d? | \d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}
        | (\d\d?)?{_SHORT_MONTH}(\d\d){{1,2}}(:\d\d:\d\d\S*)?
        | \d{{4}}(m(0?[1-9]|1[0-2])|h[12]|w\d\d?) | [1-4][ ]?Q[ ]?\d{{4}}
        | (\d\d?[-/ ])?{_MONTH}[-/ ](\d\d){{1,2}} | {_MONTH}[ ]\d\d?,?[ ]\d{{4}} | \d{{4}}-?Q[1-4])
        ([T ]\d\d?:\d\d.*)?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# As SAS and Stata write them: 01JAN2021 and 2021m3.
_PACKED = re.compile(rf"(\d\d?)?{_SHORT_MONTH}((?:\d\d){{1,2}})(?:[: ](.+))?", re.IGNORECASE)
_PERIOD = re.compile(r"(?P<year>\d{4})(?P<unit>[mhwq])(?P<count>\d\d?)", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]((?:\d\d){1,2})([T ].*)?")

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?")
_MONTH_BY_NAME = re.compile(
    rf"(?:(?P<day>\d\d?)[-/ ])?(?P<month>{_MONTH})[-/ ](?:(?P<later_day>\d\d?),? )?(?P<year>(?:\d\d){{1,2}})",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"[T ](\d\d?):(\d\d)(?::[\d.,]+)? ?(?:([ap])\.?m\b)?.*", re.IGNORECASE)
_EPOCH = datetime(1970, 1, 1)


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def parse_dates(texts: Sequence[str]) -> Floats | None:
    """Seconds from 1970, or None unless all are dates. The day comes first unless only the other way reads them all."""
    if not texts or not all(map(looks_like_date, texts[:200])):
        return None
    import pandas as pd

    day_first = not shows_month_first(texts)
    ordered = [_year_first(_unpacked(text), day_first) for text in texts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns whenever it has to guess
        for layout in ("ISO8601", "%b-%y", "mixed"):
            try:
                dates = pd.to_datetime(ordered, format=layout, utc=True)
            except (ValueError, OverflowError):
                continue
            return dates.tz_localize(None).to_numpy().astype("datetime64[ms]").astype(float) / 1000
    return None


def shows_month_first(texts: Sequence[str]) -> bool:
    """Return whether any of these dates, such as 02/13/2024, can be read only with the month first."""
    return any(int(found[2]) > _MONTHS for found in map(_YEAR_LAST.fullmatch, texts) if found)


def read_dates(texts: Sequence[str], month_first: bool) -> Floats:
    """Return each date as seconds from 1970, or NaN if it is no date; shape (texts,).

    Each text is read by itself, by the clock as written: 23:00 is late at night in whatever time zone. `month_first`
    settles only the dates that read both ways. Exported models run this code, so it cannot use pandas.
    """
    seconds = np.full(len(texts), np.nan)
    for position, text in enumerate(texts):
        try:
            moment = _read_date(text.strip(), month_first)
        except (ValueError, OverflowError):
            continue
        seconds[position] = (moment - _EPOCH).total_seconds()
    return seconds


def _read_date(text: str, month_first: bool) -> datetime:
    """Read any date that `looks_like_date` knows, without its time zone. Raise ValueError for other text."""
    try:
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo is None else moment.replace(tzinfo=None)
    except ValueError:
        text = _unpacked(re.sub(r"(?i)^(\d{4})-q", r"\1q", text))

    hour = minute = 0
    if clock := _CLOCK.search(text):
        text = text[: clock.start()]
        hour = int(clock[1])
        minute = int(clock[2])
        if clock[3]:
            hour = hour % 12 + (12 if clock[3].lower() == "p" else 0)

    if found := _YEAR_LAST.fullmatch(text):
        is_day_first = int(found[1]) > _MONTHS or (not month_first and int(found[2]) <= _MONTHS)
        text = _year_first(text, is_day_first)
    if found := _YEAR_FIRST.fullmatch(text):
        return datetime(int(found[1]), int(found[2]), int(found[3] or 1), hour, minute)
    if found := _MONTH_BY_NAME.fullmatch(text):
        day = int(found["day"] or found["later_day"] or 1)
        return datetime(int(_full_year(found["year"])), _month_number(found["month"]), day, hour, minute)
    raise ValueError(f"{text!r} is not a date.")


def _month_number(name: str) -> int:
    """Return 1 for Jan or January, and so on."""
    return _SHORT_MONTH.index(name[:3].lower()) // 4 + 1


def two_way_date(texts: Sequence[str], by_order_alone: bool = True) -> str | None:
    """Return an example, if these dates read day first and month first alike, and the two readings differ.

    If `by_order_alone`, readings that put the dates in the same order do not differ.
    """
    dates = []
    for found in map(_YEAR_LAST.fullmatch, texts):
        if found is None or max(int(found[1]), int(found[2])) > _MONTHS:
            return None
        dates.append(found)
    by_day, by_month = (sorted(texts, key=partial(_year_first, day_first=way)) for way in (True, False))
    if by_order_alone and by_day == by_month:
        return None
    return next((date[0] for date in dates if int(date[1]) != int(date[2])), None)


def month_first_as_iso(text: str) -> str:
    """02/01/2024 as 2024-02-01. Any other text stays as it is."""
    found = _YEAR_LAST.fullmatch(text)
    return _year_first(text, day_first=False) if found and int(found[1]) <= _MONTHS else text


def _unpacked(text: str) -> str:
    """A statistics package's date in a form that pandas knows. A period stands for its first day."""
    if found := _PACKED.fullmatch(text):
        month = _month_number(found[2])
        return f"{_full_year(found[3])}-{month:02}-{found[1] or '1':0>2} {found[4] or ''}".rstrip()
    if found := _PERIOD.fullmatch(re.sub(r"(?i)^([1-4]) ?Q ?(\d{4})$", r"\2q\1", text)):
        unit, before = found["unit"].lower(), int(found["count"]) - 1
        if unit == "w":
            return str(np.datetime64(found["year"], "D") + 7 * before)
        return str((np.datetime64(found["year"], "M") + {"m": 1, "q": 3, "h": 6}[unit] * before).astype("M8[D]"))
    return text


def _full_year(year: str) -> str:
    return year if len(year) == 4 else f"20{year}" if year < "69" else f"19{year}"  # as strptime has it


def _year_first(text: str, day_first: bool) -> str:
    """Left to itself, pandas settles the order of day and month afresh for each date that differs in form."""
    if (found := _YEAR_LAST.fullmatch(text)) is None:
        return text
    day, month = (found[1], found[2]) if day_first else (found[2], found[1])
    return f"{_full_year(found[3])}-{month:0>2}-{day:0>2}{found[4] or ''}"
