"""Parsing dates one cell at a time, with the standard library."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from csviz.runtime.arrays import Floats

N_MONTHS = 12
_MONTH_ABBREVIATIONS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS_PER_PERIOD = {"m": 1, "q": 3, "h": 6}  # a month, a quarter and a half year
_EPOCH = datetime(1970, 1, 1)

SHORT_MONTH_PATTERN = f"({'|'.join(_MONTH_ABBREVIATIONS)})"
MONTH_PATTERN = rf"{SHORT_MONTH_PATTERN}[a-z]*\.?"

YEAR_LAST_DATE = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]((?:\d\d){1,2})([T ].*)?")
_YEAR_FIRST_DATE = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?")
_NAMED_MONTH_DATE = re.compile(
    rf"(?:(?P<day>\d\d?)[-/ ])?(?P<month>{MONTH_PATTERN})[-/ ](?:(?P<later_day>\d\d?),? )?(?P<year>(?:\d\d){{1,2}})",
    re.IGNORECASE,
)
_SAS_DATE = re.compile(rf"(\d\d?)?{SHORT_MONTH_PATTERN}((?:\d\d){{1,2}})(?:[: ](.+))?", re.IGNORECASE)  # 01JAN2021
_STATA_PERIOD = re.compile(r"(?P<year>\d{4})(?P<unit>[mhwq])(?P<count>\d\d?)", re.IGNORECASE)  # 2021m3
_TIME_OF_DAY = re.compile(r"[T ](\d\d?):(\d\d)(?::[\d.,]+)? ?(?:([ap])\.?m\b)?.*", re.IGNORECASE)


def read_dates(texts: Sequence[str], month_first: bool) -> Floats:
    """Return each date as seconds from 1970, or NaN if it is no date; shape (texts,).

    Each text is read by itself, by the clock as written: 23:00 is late at night in whatever time zone. `month_first`
    settles only the dates that read both ways.
    """
    seconds = np.full(len(texts), np.nan)
    for index, text in enumerate(texts):
        try:
            moment = _parse_date(text.strip(), month_first)
        except (ValueError, OverflowError):
            continue
        seconds[index] = (moment - _EPOCH).total_seconds()
    return seconds


def _parse_date(text: str, month_first: bool) -> datetime:
    """Parse a date in any of the known forms, without its time zone. Raise ValueError for other text."""
    try:
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo is None else moment.replace(tzinfo=None)
    except ValueError:
        text = re.sub(r"(?i)^(\d{4})-q", r"\1q", text)
        text = compact_date_as_iso(text)

    hour = 0
    minute = 0
    if match := _TIME_OF_DAY.search(text):
        text = text[: match.start()]
        hour = int(match[1])
        minute = int(match[2])
        if match[3]:
            hour = hour % 12 + (12 if match[3].lower() == "p" else 0)

    if match := YEAR_LAST_DATE.fullmatch(text):
        is_day_first = int(match[1]) > N_MONTHS or (not month_first and int(match[2]) <= N_MONTHS)
        text = year_last_as_iso(text, is_day_first)
    if match := _YEAR_FIRST_DATE.fullmatch(text):
        return datetime(int(match[1]), int(match[2]), int(match[3] or 1), hour, minute)
    if match := _NAMED_MONTH_DATE.fullmatch(text):
        day = int(match["day"] or match["later_day"] or 1)
        return datetime(int(_full_year(match["year"])), _month_number(match["month"]), day, hour, minute)
    raise ValueError(f"{text!r} is not a date.")


def year_last_as_iso(text: str, day_first: bool) -> str:
    """Rewrite a date such as 02/01/2024 in ISO order. Any other text stays as it is."""
    match = YEAR_LAST_DATE.fullmatch(text)
    if match is None:
        return text
    day = match[1] if day_first else match[2]
    month = match[2] if day_first else match[1]
    time_of_day = match[4] or ""
    return f"{_full_year(match[3])}-{month:0>2}-{day:0>2}{time_of_day}"


def month_first_as_iso(text: str) -> str:
    """Rewrite 02/01/2024 as 2024-02-01. Text that cannot be read with the month first stays as it is."""
    match = YEAR_LAST_DATE.fullmatch(text)
    if match and int(match[1]) <= N_MONTHS:
        return year_last_as_iso(text, day_first=False)
    return text


def compact_date_as_iso(text: str) -> str:
    """Rewrite a SAS date, or a period as its first day, in ISO form. Any other text stays as it is."""
    if match := _SAS_DATE.fullmatch(text):
        day = match[1] or "1"
        time_of_day = match[4] or ""
        return f"{_full_year(match[3])}-{_month_number(match[2]):02}-{day:0>2} {time_of_day}".rstrip()
    with_year_first = re.sub(r"(?i)^([1-4]) ?Q ?(\d{4})$", r"\2q\1", text)
    if match := _STATA_PERIOD.fullmatch(with_year_first):
        unit = match["unit"].lower()
        n_earlier_periods = int(match["count"]) - 1
        if unit == "w":
            return str(np.datetime64(match["year"], "D") + 7 * n_earlier_periods)
        month = np.datetime64(match["year"], "M") + _MONTHS_PER_PERIOD[unit] * n_earlier_periods
        return str(month.astype("datetime64[D]"))
    return text


def _month_number(name: str) -> int:
    """Return 1 for Jan or January, and so on."""
    return _MONTH_ABBREVIATIONS.index(name[:3].lower()) + 1


def _full_year(year: str) -> str:
    """Return a year in four digits. Two digits mean 1969 to 2068, as in `strptime`."""
    if len(year) == 4:
        return year
    return f"20{year}" if year < "69" else f"19{year}"
