"""Deciding which column is the label, which are features, and which are ignored.

What a person gives comes first, then what the file declares, and the rest is guessed.
"""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from csviz.common.arrays import spread_sample
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import listed
from csviz.data.dataset import ReadOptions
from csviz.data.dates import looks_like_date, shows_month_first
from csviz.data.encoding import recurring_cycles
from csviz.readers.column_names import (
    COUNTER_NAME,
    DATE_NAME,
    ID_NAME,
    LABEL_NAME,
    LABEL_WORD,
    PERSON_NAME,
    split_words,
)
from csviz.readers.column_types import holds_numbers
from csviz.readers.formats.table import ColumnDeclaration
from csviz.readers.raw_table import RawColumn, RawTable
from csviz.runtime.reading.cells import MISSING_IN_TEXT, NEVER_A_NAME
from csviz.runtime.reading.dates import read_dates

Role = Literal["number", "category", "date", "label", "current", "weight", "ignored"]
TextMode = Literal[
    "as_written", "merge", "month_first"
]  # how a column's texts are read; each is a field of `ReadOptions`
FEATURE_ROLES = ("number", "category", "date")
# The roles that one column at most can have, each a field of `ReadOptions`, with what they are called in a message.
SINGLE_ROLES: dict[Role, str] = {"current": "today's decisions", "weight": "the weight", "label": "the label"}
_KIND_OF_ROLE: dict[Role | None, str] = {"number": "number", "weight": "number", "category": "category"}

# What sets a column of very many categories apart from ids and prose.
_MIN_ROWS = 100
_MAX_DISTINCT_FRACTION = 0.75  # of the rows
_MAX_MEAN_LENGTH = 40  # characters
_MIN_LABEL_DISAGREEMENT = 0.1  # between rows that share a category, as a fraction of what chance gives

_MAX_SAMPLED_DATES = 2000
_MAX_SAMPLED_TEXTS = 200
_MAX_SAMPLED_NUMBERS = 20_000
_DATES_REASON = "it holds dates, with no hour, weekday or month that recurs"
_ID_REASON = "it looks like an id"


@dataclass(frozen=True)
class ColumnUse:
    """How one column is to be read.

    Attributes
    ----------
    role
        What the column is used for.
    numeric
        Whether its cells are read as numbers, rather than as categories. An ignored column may be either.
    declared
        What the file declares about it.
    reason
        Why the role was guessed, if the person should hear of that.
    text_mode
        How its texts are read, or None to guess.
    is_given
        Whether a person gave the role.
    has_calendar
        Whether it holds dates whose hour, weekday or month could be a feature.
    is_tentative
        As in `Column`: it is a feature only if the training rows show that it helps.
    """

    role: Role
    numeric: bool
    declared: ColumnDeclaration
    reason: str = ""
    text_mode: TextMode | None = None
    is_given: bool = False
    has_calendar: bool = False
    is_tentative: bool = False


@dataclass(frozen=True)
class _Profile:
    """The statistics of a column on which its role is guessed. Those of numbers come from a sample of the rows."""

    words: str  # `split_words` of its name; empty if it has none
    is_numeric: bool
    n_known: int
    n_distinct: int
    is_integer: bool = False
    minimum: float = 0.0
    counts_up: bool = False  # its first values go up in steps of 1
    holds_dates: bool = False


def column_uses(raw: RawTable, options: ReadOptions) -> dict[str, ColumnUse]:
    """Return each column's use, by name. None is the label if none was given and no column could be one."""
    given_roles = _given_roles(raw, options)
    given_text_modes = _given_text_modes(raw, options)
    position_of = {name: position for position, name in enumerate(raw.table.names)}
    profiles: dict[str, _Profile] = {}
    uses: dict[str, ColumnUse] = {}
    for name, column in raw.columns.items():
        checkpoint()
        declared = raw.table.declared.get(position_of[name], ColumnDeclaration())
        text_mode = given_text_modes.get(name, "month_first" if declared.month_first else None)
        kind = _KIND_OF_ROLE.get(given_roles.get(name), declared.kind)
        is_numeric = text_mode is None and (holds_numbers(column) if kind in (None, "date") else kind == "number")
        is_named = bool(raw.table.header[position_of[name]].strip())
        profiles[name] = _profile_column(column, split_words(name) if is_named else "", is_numeric)

        use = ColumnUse("number" if is_numeric else "category", is_numeric, declared, text_mode=text_mode)
        if name in given_roles:
            role = given_roles[name]
            use = replace(use, role=role, numeric=is_numeric and role != "current", is_given=True)
        elif declared_use := _apply_declared_role(use, raw, given_roles, uses):
            use = declared_use
        elif kind is None:
            use = _guess_role(use, profiles[name], column, raw, is_first=not uses)
        uses[name] = use

    if "label" not in given_roles.values():
        _choose_label(uses, profiles)
    _add_tentative_features(uses, profiles, raw)
    return uses


def _given_roles(raw: RawTable, options: ReadOptions) -> dict[str, Role]:
    """Return the roles that `options` give, by column. Raise `InputError` if they conflict."""
    roles: dict[str, Role] = {raw.find(name): "number" for name in options.numeric}
    categorical = [raw.find(name) for name in options.categorical]
    if both := [name for name in categorical if name in roles]:
        raise InputError(f"{listed(both)} cannot be both numbers and categories.")
    for name in categorical:
        roles[name] = "category"
    for name in options.ignore:
        roles[raw.find(name)] = "ignored"
    for role, title in SINGLE_ROLES.items():
        if getattr(options, role) is None:
            continue
        name = raw.find(getattr(options, role))
        earlier_role = roles.get(name)
        if earlier_role in SINGLE_ROLES:
            raise InputError(f"{name!r} cannot be both {title} and {SINGLE_ROLES[earlier_role]}.")
        if role == "label" and earlier_role == "ignored":
            raise InputError(f"{name!r} cannot be both the label and ignored.")
        roles[name] = role
    return roles


def _given_text_modes(raw: RawTable, options: ReadOptions) -> dict[str, TextMode]:
    """Return how `options` say that each column's texts are read. Raise `InputError` if they conflict."""
    text_modes: dict[str, TextMode] = {}
    numeric = set(map(raw.find, options.numeric))
    for text_mode in get_args(TextMode):
        for name in map(raw.find, getattr(options, text_mode)):
            if name in numeric or text_modes.get(name, text_mode) != text_mode:
                flags = [f"--{option.replace('_', '-')}" for option in (text_modes.get(name, "numeric"), text_mode)]
                raise InputError(f"{name!r} cannot be read with both {' and '.join(flags)}.")
            text_modes[name] = text_mode
    return text_modes


def _apply_declared_role(
    use: ColumnUse, raw: RawTable, given_roles: dict[str, Role], earlier_uses: dict[str, ColumnUse]
) -> ColumnUse | None:
    """Return `use` with the role that follows from the file's declaration, or None if none does.

    A file's one label is assigned later, since a person may have chosen another.
    """
    declared = use.declared
    if declared.role == "ignored":
        reason = declared.reason
    elif declared.role == "weight" and not use.numeric:
        reason = "the file makes it the weights, but it holds text"
    elif declared.role == "weight":
        taken_roles = [*given_roles.values(), *(earlier.role for earlier in earlier_uses.values())]
        if "weight" not in taken_roles:
            return replace(use, role="weight")
        reason = "another column holds the weights"
    elif declared.role == "label" and sum(other.role == "label" for other in raw.table.declared.values()) > 1:
        reason = "the file makes it a class column too"
    elif declared.kind == "date":
        reason = _DATES_REASON
    else:
        return None
    return replace(use, role="ignored", reason=reason)


def _guess_role(use: ColumnUse, profile: _Profile, column: RawColumn, raw: RawTable, is_first: bool) -> ColumnUse:
    """Return the `use` of a column of which nothing is given or declared, ignoring it if it would be a poor feature."""
    reason = _reason_to_ignore(profile, is_first, len(raw.columns), has_header=any(raw.table.header))
    if reason:
        return replace(use, role="ignored", reason=reason)
    if not use.text_mode and not use.numeric and np.isfinite(column.numbers).mean() > 0.5:
        return replace(use, reason="not all of it is plain numbers")
    return use


def _profile_column(column: RawColumn, words: str, is_numeric: bool) -> _Profile:
    """Return the statistics of a column whose name has these `words`."""
    if not is_numeric:
        distinct_texts = column.as_texts().distinct
        sample = [text.strip() for text in distinct_texts[:_MAX_SAMPLED_TEXTS]]
        sample = [text for text in sample if text.lower() not in NEVER_A_NAME]
        is_sample_whole = len(distinct_texts) <= _MAX_SAMPLED_TEXTS
        return _Profile(
            words,
            is_numeric=False,
            n_known=column.n_filled,
            n_distinct=len(set(map(str.casefold, sample))) if is_sample_whole else len(distinct_texts),
            holds_dates=sum(map(looks_like_date, sample)) > 0.8 * len(sample),
        )

    values = column.numbers[:: len(column.numbers) // _MAX_SAMPLED_NUMBERS + 1]
    values = values[np.isfinite(values)]
    if not len(values):
        return _Profile(words, is_numeric=True, n_known=int(np.isfinite(column.numbers).sum()), n_distinct=0)
    distinct = np.unique(values)
    is_integer = bool((distinct == np.round(distinct)).all())
    first_values = column.numbers[:1000]
    are_yyyymmdd = bool(1900_01_01 <= distinct[0] <= distinct[-1] <= 2100_12_31)
    return _Profile(
        words,
        is_numeric=True,
        n_known=len(values),
        n_distinct=len(distinct),
        is_integer=is_integer,
        minimum=float(distinct[0]),
        counts_up=is_integer and len(first_values) > 2 and bool((first_values[1:] == first_values[:-1] + 1).all()),
        holds_dates=is_integer and are_yyyymmdd and DATE_NAME.search(words) is not None,
    )


def _reason_to_ignore(profile: _Profile, is_first: bool, n_columns: int, has_header: bool) -> str:
    """Return why a column would make a poor feature, or "" if it would not."""
    n_known = profile.n_known
    n_distinct = profile.n_distinct
    if not n_known and (profile.is_numeric or not n_distinct):
        return "it is empty"
    if profile.holds_dates:
        return _DATES_REASON
    is_nearly_unique = n_distinct >= max(3, 0.9 * n_known)
    is_discrete = profile.is_integer or not profile.is_numeric
    if is_discrete and ID_NAME.search(profile.words) and (is_nearly_unique or n_distinct > 20):
        return _ID_REASON

    if not profile.is_numeric:
        if n_distinct > max(20, n_known / 2) or n_distinct == n_known >= 8:
            return "nearly every row has its own text"
        if n_distinct > max(100, n_known / 6):
            return "it has so many different texts, each so rare, that it looks like an id"
        return ""
    if DATE_NAME.search(profile.words) and profile.minimum >= 10_000:  # days or seconds from some start
        return "it seems to hold dates, written as numbers"
    if profile.is_integer and is_nearly_unique and _numbers_the_rows(profile, is_first, n_columns, has_header):
        return _ID_REASON
    return ""


def _numbers_the_rows(profile: _Profile, is_first: bool, n_columns: int, has_header: bool) -> bool:
    """Return whether a column of nearly unique integers seems to be a row number, by its name or its place."""
    if profile.words:
        is_leading_counter = is_first and profile.counts_up and profile.n_known >= 30 and n_columns > 3
        return is_leading_counter or COUNTER_NAME.search(profile.words) is not None
    is_index = has_header and profile.n_distinct == profile.n_known >= 8  # R and pandas leave theirs unnamed
    is_code = profile.minimum >= 10_000 and profile.n_known >= 20
    return is_first and n_columns > 2 and (profile.counts_up or is_index or is_code)


def _choose_label(uses: dict[str, ColumnUse], profiles: dict[str, _Profile]) -> None:
    """Make one of the columns with no given role the label: the first that the file declares, or else the likeliest."""
    free = [name for name, use in uses.items() if not use.is_given]
    declared = [name for name in free if uses[name].declared.role == "label"]
    if declared:
        uses[declared[0]] = replace(uses[declared[0]], role="label", numeric=False, reason="")
        return

    features = [name for name in free if uses[name].role != "ignored"]
    scores = {}
    for name in reversed(free):  # so that the later column wins a tie
        is_named_as_label = LABEL_NAME.fullmatch(profiles[name].words) and uses[name].declared.role is None
        if uses[name].role != "ignored" or is_named_as_label:
            scores[name] = _score_as_label(profiles[name], is_first=name in features[:1], is_last=name in features[-1:])
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and scores[best] > -np.inf:
        uses[best] = replace(uses[best], role="label", numeric=False, reason="guessed")


def _score_as_label(profile: _Profile, is_first: bool, is_last: bool) -> float:
    """Return points for how much a column looks like the label, or minus infinity if it cannot be."""
    n_distinct = profile.n_distinct
    if LABEL_NAME.fullmatch(profile.words):
        score = 21.0 if is_last else 20.0
        return score - 5 if n_distinct > MAX_CLASSES else score  # it still wins, so that the excess is reported
    has_fractions = profile.is_numeric and not profile.is_integer
    if not 1 <= n_distinct <= (2 if has_fractions else MAX_CLASSES):
        return -np.inf

    score = 0.0
    if LABEL_WORD.search(profile.words):
        score += 3.5
    if is_last:
        score += 3
    elif is_first:
        score += 2
    if not profile.is_numeric or n_distinct == 2:
        score += 2
    elif profile.minimum in (0, 1):
        score += 1.5
    if n_distinct > max(3, profile.n_known / 2) or (profile.is_numeric and n_distinct > 20 and not is_last):
        score -= 4
    if n_distinct == 1:
        score -= 4
    if has_fractions:
        score -= 2
    return score


def _add_tentative_features(uses: dict[str, ColumnUse], profiles: dict[str, _Profile], raw: RawTable) -> None:
    """Make features of the dates, and the columns of very many categories, that were ignored by a guess.

    They join only now so that none of them is taken for the label.
    """
    label = next((name for name, use in uses.items() if use.role == "label"), None)
    for name, use in uses.items():
        checkpoint()
        column = raw.columns[name]
        is_ignored_by_guess = use.role == "ignored" and not use.is_given and use.declared.role is None
        if profiles[name].holds_dates and _has_calendar(column):
            uses[name] = replace(use, has_calendar=True)
            if is_ignored_by_guess:
                uses[name] = replace(uses[name], role="date", numeric=False, reason="", is_tentative=True)
        elif is_ignored_by_guess and label and _holds_many_categories(profiles[name], column, raw.columns[label]):
            uses[name] = replace(use, role="category", numeric=False, reason="", is_tentative=True)


def _has_calendar(column: RawColumn) -> bool:
    """Return whether a column of dates has an hour, a weekday or a month that recurs."""
    distinct = column.as_texts().distinct
    sample = [distinct[position] for position in spread_sample(len(distinct), _MAX_SAMPLED_DATES)]
    return bool(recurring_cycles(read_dates(sample, shows_month_first(sample))))


def _holds_many_categories(profile: _Profile, column: RawColumn, label: RawColumn) -> bool:
    """Return whether a column that looked like an id names things that many cases share, such as branches.

    It does not if its values seldom repeat, if they are prose, or if they stand for one person or case each. The last
    shows in the column's name, or in rows that share a value and nearly altext_modes share their label too.
    """
    is_date = profile.holds_dates or DATE_NAME.search(profile.words)
    if is_date or profile.n_known < _MIN_ROWS or PERSON_NAME.search(profile.words):
        return False
    texts = column.as_texts()
    rows = np.flatnonzero(~texts.among(MISSING_IN_TEXT)[texts.codes])
    is_prose = np.mean([len(text) for text in texts.distinct[:_MAX_SAMPLED_TEXTS]]) > _MAX_MEAN_LENGTH
    if is_prose or len(texts.distinct) > _MAX_DISTINCT_FRACTION * len(rows):
        return False

    # Once the rows are sorted by value, those that share one are neighbours.
    rows = rows[np.argsort(texts.codes[rows], kind="stable")]
    y = label.as_texts().codes[rows]
    shares_value = np.diff(texts.codes[rows]) == 0
    disagreement = np.mean(np.diff(y)[shares_value] != 0)
    chance_disagreement = 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    return bool(disagreement > _MIN_LABEL_DISAGREEMENT * chance_disagreement)
