"""Where the cost falls: the cost, the mistakes and the actions, among the rows with each value of a column."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.cache import cached
from csviz.common.progress import checkpoint
from csviz.common.text import counted, format_number
from csviz.costs.intervals import Interval
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Column, Dataset
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.runtime.reading.dates import parse_dates

_MOST_GROUPS, _BANDS, _FEW_NUMBERS = 12, 5, 8
_ROWS_TO_CHOOSE_BY = 5000
_SECONDS_A_DAY = 24 * 3600


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval

    def is_clearly_above(self, other: "Estimate | None") -> bool:
        """The intervals must not meet. That is stricter than one test needs, as a dozen are made at once."""
        return other is not None and self.interval[0] > other.interval[1]


@dataclass(frozen=True)
class Group:
    name: str
    rows: int
    cost: Estimate  # a row
    mistakes: Estimate  # the share that was called another class; an extra action is no mistake
    actions: tuple[Estimate, ...]  # the share that each action gets
    others_cost: Estimate | None = None  # of all the other groups together
    others_mistakes: Estimate | None = None

    @property
    def is_dearer(self) -> bool:
        return self.cost.is_clearly_above(self.others_cost)

    @property
    def errs_more(self) -> bool:
        return self.mistakes.is_clearly_above(self.others_mistakes)


@dataclass(frozen=True)
class Breakdown:
    experiment: Experiment
    column: str
    was_chosen: bool  # as the one that the cost differs most by
    groups: tuple[Group, ...]
    overall: Group

    @property
    def shows_individual_rows(self) -> bool:
        """Whether some group is a single row, so that its cost and its decision are that row's own."""
        return any(group.rows == 1 for group in self.groups)


def groupings(data: Dataset) -> list[str]:
    """The columns that the cost can be broken down by."""
    return [*(column.name for column in data.columns), data.label]


@cached()
def breakdown_of(result: Result, part: Part, by: str | None) -> Breakdown:
    """Without a column that the data has, it is by the one that the cost differs most by."""
    data, outcome = result.data, result.outcome(part)
    name = by if by is not None and by in groupings(data) else _most_uneven(result, outcome)
    column = Column(name, data.y.astype(float), data.classes) if name == data.label else data.column(name)
    places, names = _grouped(column, outcome.rows, result.model)
    groups = (_group(names[at], outcome, places == at) for at in np.unique(places))
    return Breakdown(result.experiment, name, name != by, tuple(groups), _group("all", outcome, places >= 0))


def _group(name: str, outcome: Outcome, is_member: Bools) -> Group:
    checkpoint()
    own = outcome.among(is_member)
    actions = tuple(share_of(own, own.decisions == action) for action in range(own.costs.shape[-2]))
    group = Group(name, len(own), Estimate(own.mean_cost, own.interval), _mistakes(own), actions)
    if is_member.all():
        return group
    rest = outcome.among(~is_member)
    return replace(group, others_cost=Estimate(rest.mean_cost, rest.interval), others_mistakes=_mistakes(rest))


def share_of(outcome: Outcome, is_counted: Bools) -> Estimate:
    share = float(np.average(is_counted, weights=outcome.weights))
    return Estimate(share, outcome.interval_of(is_counted.astype(float), (0, 1)))


def _mistakes(outcome: Outcome) -> Estimate:
    return share_of(outcome, outcome.is_mistake)


def _most_uneven(result: Result, outcome: Outcome) -> str:
    """A column that gives a cost is passed over, since the cost is bound to differ by it."""
    some = outcome.among(spread_sample(len(outcome), _ROWS_TO_CHOOSE_BY))
    residuals = some.weights * (some.paid - some.mean_cost)
    residuals /= np.sqrt(np.mean(residuals**2)) or 1

    def unevenness(column: Column) -> tuple[bool, float]:
        checkpoint()
        places = np.unique(_grouped(column, some.rows, result.model)[0], return_inverse=True)[1]
        sizes = np.bincount(places)
        is_telling = (sizes >= 10).sum() > 1 and column.name not in result.experiment.costs.columns
        chi_squared, freedom = np.sum(np.bincount(places, residuals) ** 2 / sizes), max(len(sizes) - 1, 1)
        return is_telling, (chi_squared - freedom) / np.sqrt(2 * freedom)

    return max(result.data.columns, key=unevenness).name


def _grouped(column: Column, rows: Ints, model: TableModel) -> tuple[Ints, list[str]]:
    """Return each row's group, and the groups' names, of which blanks come last.

    Numbers and dates are cut into bands, unless the `model` has found the numbers to be codes.
    """
    values = column.values[rows]
    is_known = ~np.isnan(values)
    known = values[is_known]
    if any(one.name == column.name and one.codes for one in model.inputs):
        used, codes = np.unique(known, return_inverse=True)
        found, names = _commonest(codes, [f"{code:.12g}" for code in used])
    elif column.categories is None:
        found, names = _bands(known, None)
    else:
        used, codes = np.unique(known.astype(np.intp), return_inverse=True)
        texts = [column.categories[at] for at in used]
        dates = parse_dates(texts) if len(texts) > _MOST_GROUPS else None
        if dates is None:
            found, names = _commonest(codes, texts)
        else:
            found, names = _date_bands(dates[codes], [texts[at] for at in codes])
    places = np.full(len(rows), len(names))
    places[is_known] = found
    return places, [*names, "(blank)"]


def _date_bands(seconds: Floats, texts: list[str]) -> tuple[Ints, list[str]]:
    """Cut dates into bands. Where they have times of day and span many days, the bands are of whole days."""
    days = seconds // _SECONDS_A_DAY
    if (seconds % _SECONDS_A_DAY).any() and len(np.unique(days)) > _MOST_GROUPS:
        return _bands(days, days.astype("datetime64[D]").astype(str).tolist())
    return _bands(seconds, texts)


def _commonest(codes: Ints, texts: list[str]) -> tuple[Ints, list[str]]:
    """Give the commonest categories a group each, and pool the rest. A category of one row is never named."""
    counts = np.bincount(codes, minlength=len(texts))
    if len(texts) <= _MOST_GROUPS:
        named = np.flatnonzero(counts > 1)
    else:
        commonest = np.argsort(-counts, kind="stable")[: _MOST_GROUPS - 1]
        named = commonest[counts[commonest] > 1]
    places = np.full(len(texts), len(named))
    places[named] = np.arange(len(named))
    names = [texts[at] for at in named]
    return places[codes], [*names, f"({counted(len(texts) - len(named), 'other')})"]


def _bands(values: Floats, texts: list[str] | None) -> tuple[Ints, list[str]]:
    """A few values each stand alone, and more are cut into fifths. `texts` spell the values, if they are dates."""
    distinct, firsts, counts = np.unique(values, return_index=True, return_counts=True)
    starts = np.arange(len(distinct))
    if len(distinct) > _FEW_NUMBERS:
        middles = (counts.cumsum() - counts / 2) / len(values)
        starts = np.unique((middles * _BANDS).astype(int), return_index=True)[1]
    ends = [(start, stop - 1) for start, stop in pairwise([*starts, len(distinct)])]
    digits = _digits_to_tell_apart(distinct[starts])
    places = _shared_places(distinct[starts], distinct) if len(distinct) > _FEW_NUMBERS else None

    def spelt(at: int) -> str:
        if not texts and places is not None:
            return f"{round(distinct[at], places) + 0.0:,.{places}f}"
        return texts[firsts[at]] if texts else format_number(distinct[at], digits)

    names = [" to ".join(dict.fromkeys(map(spelt, pair))) for pair in ends]
    return distinct[starts].searchsorted(values, "right") - 1, names


def _shared_places(starts: Floats, values: Floats) -> int | None:
    """Decimals for all the bands' ends, which tell their `starts` apart. None for numbers far from everyday sizes."""
    typical = float(np.median(np.abs(values)))
    if typical < 1e-3 or np.abs(values).max() >= 1e9:
        return None
    least = 0 if (values % 1 == 0).all() else len(format_number(typical, padded=True).partition(".")[2])
    return next((n for n in range(least, 7) if len(np.unique(starts.round(n))) == len(starts)), None)


def _digits_to_tell_apart(values: Floats) -> int:
    return next((n for n in range(3, 17) if len({format_number(value, n) for value in values}) == len(values)), 17)
