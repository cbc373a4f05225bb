"""Which column is the label, which are features, and which are left out: as told, as declared, or as guessed."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from csviz.common.arrays import spread_sample
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import listed
from csviz.data.dataset import ReadOptions
from csviz.data.encoding import recurring_cycles
from csviz.readers.column_names import COUNTER_NAME, DATE_NAME, ID_NAME, LABEL_NAME, LABEL_WORD, PERSON_NAME, words
from csviz.readers.column_types import holds_numbers
from csviz.readers.formats.table import Declared
from csviz.readers.raw_table import Cells, RawTable
from csviz.runtime.reading.cells import MISSING_IN_TEXT, NEVER_A_NAME
from csviz.runtime.reading.dates import looks_like_date, read_dates, shows_month_first

Role = Literal["number", "category", "date", "label", "current", "weight", "ignored"]
Way = Literal["as_written", "merge", "month_first"]  # of reading a column's texts; each is a field of `ReadOptions`
FEATURE_ROLES = ("number", "category", "date")
_KIND_OF_ROLE: dict[Role | None, str] = {"number": "number", "weight": "number", "category": "category"}
# The roles that one column at most can have, each a field of `ReadOptions`, with what they are called in a message.
SINGLE_ROLES: dict[Role, str] = {"current": "today's decisions", "weight": "the weight", "label": "the label"}

_FEWEST_ROWS = 100  # to tell many categories from ids
_MOST_DIFFERENT = 0.75  # of the rows, in a column of categories
_LONGEST_CATEGORY = 40  # characters, on average; longer texts are prose
_LEAST_DISAGREEMENT = 0.1  # of what chance gives, between the labels of rows that share a category
_DATES_TRIED = 2000
_ONLY_ORDER = "it holds dates, with no hour, weekday or month that recurs"


@dataclass(frozen=True)
class ColumnUse:
    """How one column is to be read."""

    role: Role
    numeric: bool
    declared: Declared
    reason: str = ""  # for a guess that the person should hear of
    way: Way | None = None  # None leaves it to guesses
    is_told: bool = False  # a person gave the role
    has_calendar: bool = False  # it holds dates whose hour, weekday or month could be a feature
    is_tentative: bool = False  # as in `Column`


def column_uses(raw: RawTable, options: ReadOptions) -> dict[str, ColumnUse]:
    """There is no label among the uses if none was given and no column could be one."""
    told, ways = _told_roles(raw, options), _told_ways(raw, options)
    position_of = {name: position for position, name in enumerate(raw.table.names)}
    has_header = any(raw.table.header)
    several_labels = sum(declared.role == "label" for declared in raw.table.declared.values()) > 1
    profiles = {}
    uses: dict[str, ColumnUse] = {}
    for order, (name, cells) in enumerate(raw.columns.items()):
        checkpoint()
        declared = raw.table.declared.get(position_of[name], Declared())
        way = ways.get(name, "month_first" if declared.month_first else None)
        kind = _KIND_OF_ROLE.get(told.get(name), declared.kind)
        numeric = way is None and (holds_numbers(cells) if kind in (None, "date") else kind == "number")
        profile = profiles[name] = _Profile.of(name, cells, numeric, bool(raw.table.header[position_of[name]].strip()))
        role: Role = "number" if numeric else "category"
        reason = ""
        if name in told:
            role, numeric = told[name], numeric and told[name] != "current"
        elif declared.role == "ignored":
            role, reason = "ignored", declared.reason
        elif declared.role == "weight" and not numeric:
            role, reason = "ignored", "the file makes it the weights, but it holds text"
        elif declared.role == "weight":
            has_weight = "weight" in (*told.values(), *(use.role for use in uses.values()))
            role = "ignored" if has_weight else "weight"
            reason = "another column holds the weights" if has_weight else ""
        elif declared.role == "label" and several_labels:
            role, reason = "ignored", "the file makes it a class column too"
        elif kind == "date":
            role, reason = "ignored", _ONLY_ORDER
        elif kind is None and (reason := profile.uselessness(order == 0, len(raw.columns), has_header)):
            role = "ignored"
        elif kind is None and not way and not numeric and np.isfinite(cells.numbers).mean() > 0.5:
            reason = "not all of it is plain numbers"
        uses[name] = ColumnUse(role, numeric, declared, reason, way, name in told)

    if "label" not in told.values():
        free = [name for name in uses if name not in told]
        label = next((name for name in free if uses[name].declared.role == "label"), None)
        reason = "" if label else "guessed"
        if label := label or _guess_label({name: profiles[name] for name in free}, uses):
            uses[label] = replace(uses[label], role="label", numeric=False, reason=reason)

    # Dates and columns of very many categories are features too. They join last, since none of them is the label.
    label = next((name for name, use in uses.items() if use.role == "label"), None)
    for name, use in uses.items():
        checkpoint()
        cells = raw.columns[name]
        profile = profiles[name]
        is_left_out_by_guess = use.role == "ignored" and not use.is_told and use.declared.role is None
        if profile.dates and _has_calendar(cells):
            uses[name] = replace(use, has_calendar=True)
            if is_left_out_by_guess:
                uses[name] = replace(uses[name], role="date", numeric=False, reason="", is_tentative=True)
        elif is_left_out_by_guess and label and _holds_many_categories(profile, cells, raw.columns[label]):
            uses[name] = replace(use, role="category", numeric=False, reason="", is_tentative=True)
    return uses


def _has_calendar(cells: Cells) -> bool:
    """Return whether a column of dates has an hour, a weekday or a month that recurs."""
    distinct = cells.as_texts().distinct
    some = [distinct[position] for position in spread_sample(len(distinct), _DATES_TRIED)]
    return bool(recurring_cycles(read_dates(some, shows_month_first(some))))


def _holds_many_categories(profile: "_Profile", cells: Cells, label: Cells) -> bool:
    """Return whether a column that looked like an id names things that many cases share, such as branches.

    It does not if its values seldom repeat, if they are prose, or if they stand for one person or case each. The last
    shows in the column's name, or in rows that share a value and nearly always share their label too.
    """
    is_a_date = profile.dates or DATE_NAME.search(profile.words)
    if is_a_date or profile.known < _FEWEST_ROWS or PERSON_NAME.search(profile.words):
        return False
    texts = cells.as_texts()
    rows = np.flatnonzero(~texts.among(MISSING_IN_TEXT)[texts.codes])
    is_prose = np.mean([len(text) for text in texts.distinct[:200]]) > _LONGEST_CATEGORY
    if is_prose or len(texts.distinct) > _MOST_DIFFERENT * len(rows):
        return False

    rows = rows[np.argsort(texts.codes[rows], kind="stable")]
    labels = label.as_texts().codes[rows]
    shares_value = np.diff(texts.codes[rows]) == 0
    disagreement = np.mean(np.diff(labels)[shares_value] != 0)
    by_chance = 1 - np.sum((np.bincount(labels) / len(labels)) ** 2)
    return bool(disagreement > _LEAST_DISAGREEMENT * by_chance)


def _told_ways(raw: RawTable, options: ReadOptions) -> dict[str, Way]:
    ways: dict[str, Way] = {}
    numeric = set(map(raw.find, options.numeric))
    for way in get_args(Way):
        for name in map(raw.find, getattr(options, way)):
            if name in numeric or ways.setdefault(name, way) != way:
                flags = (f"--{one.replace('_', '-')}" for one in (ways.get(name, "numeric"), way))
                raise InputError(f"{name!r} cannot be read with both {' and '.join(flags)}.")
    return ways


def _told_roles(raw: RawTable, options: ReadOptions) -> dict[str, Role]:
    told: dict[str, Role] = {raw.find(name): "number" for name in options.numeric}
    if both := [name for name in map(raw.find, options.categorical) if name in told]:
        raise InputError(f"{listed(both)} cannot be both numbers and categories.")
    told |= {raw.find(name): "category" for name in options.categorical}
    told |= {raw.find(name): "ignored" for name in options.ignore}
    for role, title in SINGLE_ROLES.items():
        if getattr(options, role) is None:
            continue
        name = raw.find(getattr(options, role))
        earlier = told.get(name)
        if earlier in SINGLE_ROLES:
            raise InputError(f"{name!r} cannot be both {title} and {SINGLE_ROLES[earlier]}.")
        if role == "label" and earlier == "ignored":
            raise InputError(f"{name!r} cannot be both the label and ignored.")
        told[name] = role
    return told


@dataclass(frozen=True)
class _Profile:
    """What the guesses go by. Numbers are judged on an even sample of the rows."""

    words: str  # the name in lower case, with spaces between its words; empty if it has none
    numeric: bool
    known: int
    different: int
    whole: bool = False
    least: float = 0.0
    counts_up: bool = False
    dates: bool = False

    @classmethod
    def of(cls, name: str, cells: Cells, numeric: bool, named: bool) -> "_Profile":
        title = words(name) * named
        if not numeric:
            texts = cells.as_texts()
            some = [text.strip() for text in texts.distinct[:200] if text.strip().lower() not in NEVER_A_NAME]
            dates = sum(map(looks_like_date, some)) > 0.8 * len(some)
            different = len(texts.distinct) if len(texts.distinct) > 200 else len(set(map(str.casefold, some)))
            return cls(title, False, int((cells.is_word | ~np.isnan(cells.numbers)).sum()), different, dates=dates)
        values = cells.numbers[:: len(cells.numbers) // 20_000 + 1]
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(title, True, int(np.isfinite(cells.numbers).sum()), 0)
        distinct = np.unique(values)
        whole = bool((distinct == np.round(distinct)).all())
        start = cells.numbers[:1000]
        counts_up = whole and len(start) > 2 and bool((start[1:] == start[:-1] + 1).all())
        dates = whole and bool(DATE_NAME.search(title)) and 1900_01_01 <= distinct[0] <= distinct[-1] <= 2100_12_31
        return cls(title, True, len(values), len(distinct), whole, float(distinct[0]), counts_up, bool(dates))

    def uselessness(self, first: bool, width: int, has_header: bool) -> str:
        """Why this would make a poor feature, if it would."""
        if not self.known and (self.numeric or not self.different):
            return "it is empty"
        if self.dates:
            return _ONLY_ORDER
        unique = self.different >= max(3, 0.9 * self.known)
        if (self.whole or not self.numeric) and ID_NAME.search(self.words) and (unique or self.different > 20):
            return "it looks like an id"
        if not self.numeric:
            varied = self.different > max(20, self.known / 2) or self.different == self.known >= 8
            if not varied and self.different > max(100, self.known / 6):
                return "it has so many different texts, each so rare, that it looks like an id"
            return "nearly every row has its own text" if varied else ""
        if DATE_NAME.search(self.words) and self.least >= 10_000:  # days or seconds from some start
            return "it seems to hold dates, written as numbers"
        if not (self.whole and unique):
            return ""
        if self.words:
            numbering = COUNTER_NAME.search(self.words) or (first and self.counts_up and self.known >= 30 and width > 3)
        else:
            is_row_name = has_header and self.different == self.known >= 8  # R and pandas leave theirs unnamed
            is_code = self.least >= 10_000 and self.known >= 20
            numbering = first and width > 2 and (self.counts_up or is_row_name or is_code)
        return "it looks like an id" if numbering else ""

    def label_score(self, first: bool, last: bool) -> float:
        if LABEL_NAME.fullmatch(self.words):
            return 20 + last - 5 * (self.different > MAX_CLASSES)  # too many classes is reported, not hidden
        if not 1 <= self.different <= (MAX_CLASSES if self.whole or not self.numeric else 2):
            return -np.inf
        score = 3.5 * bool(LABEL_WORD.search(self.words)) + 3 * last + 2 * (first and not last)
        if not self.numeric or self.different == 2:
            score += 2
        elif self.least in (0, 1):
            score += 1.5
        crowded = self.different > max(3, self.known / 2) or (self.numeric and self.different > 20 and not last)
        return score - 4 * crowded - 4 * (self.different == 1) - 2 * (self.numeric and not self.whole)


def _guess_label(profiles: dict[str, _Profile], uses: dict[str, ColumnUse]) -> str | None:
    used = [name for name in profiles if uses[name].role != "ignored"]
    scores = {
        name: profile.label_score(name in used[:1], name in used[-1:])
        for name, profile in reversed(profiles.items())
        if name in used or (LABEL_NAME.fullmatch(profile.words) and uses[name].declared.role is None)
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] > -np.inf else None
