"""Subgroup analysis: the cost, the error rate and the actions among the rows with each value of a column."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.cache import cached
from csviz.common.progress import checkpoint
from csviz.common.text import aligned_numbers, counted, format_number, listed, percent, shortened
from csviz.costs.intervals import Interval
from csviz.costs.outcome import Outcome
from csviz.costs.wording import Wording
from csviz.data.dataset import Column, Dataset
from csviz.data.dates import parse_dates
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel

_MAX_GROUPS = 12
_N_BINS = 5
_MAX_UNBINNED_VALUES = 8  # a numeric column with no more distinct values gets a group for each
_MAX_ROWS_TO_CHOOSE_COLUMN = 5000
_MIN_GROUP_ROWS = 10  # a column is chosen only if two of its groups are this large, where any column has that
_SECONDS_PER_DAY = 24 * 3600
_MAX_NAME_LENGTH = 30


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% confidence interval."""

    value: float
    interval: Interval

    def shown(self, wording: Wording) -> "Estimate":
        """Return an estimate of a cost as it is shown, which for a table of gains is as profit."""
        return Estimate(wording.signed(self.value), wording.interval(self.interval))

    def is_clearly_above(self, other: "Estimate | None") -> bool:
        """Return whether this interval lies wholly above the other's.

        That is stricter than a single test needs, because a dozen groups are compared at once.
        """
        return other is not None and self.interval[0] > other.interval[1]


@dataclass(frozen=True)
class Group:
    """The statistics of one group of rows, and of the rows outside it."""

    name: str
    rows: int  # how many it has
    cost: Estimate  # per row
    mistakes: Estimate  # the error rate: the share that got another class's right action
    actions: tuple[Estimate, ...]  # the share that gets each action
    others_cost: Estimate | None = None  # of all the other groups together, if there are any
    others_mistakes: Estimate | None = None

    @property
    def has_higher_cost(self) -> bool:
        """Whether the group's mean cost is clearly above that of the other rows."""
        return self.cost.is_clearly_above(self.others_cost)

    @property
    def has_higher_error_rate(self) -> bool:
        """Whether the group's error rate is clearly above that of the other rows."""
        return self.mistakes.is_clearly_above(self.others_mistakes)


@dataclass(frozen=True)
class Breakdown:
    """A result's statistics for each group of one column's values, and for all the rows together."""

    experiment: Experiment
    column: str
    was_chosen: bool  # whether the column was chosen automatically, as the one by which the cost differs most
    groups: tuple[Group, ...]
    overall: Group

    @property
    def shows_individual_rows(self) -> bool:
        """Whether some group is a single row, so that its cost and its decision are that row's own."""
        return any(group.rows == 1 for group in self.groups)


def groupings(data: Dataset) -> list[str]:
    """Return the names of the columns that the cost can be broken down by."""
    return [*(column.name for column in data.columns), data.label]


@cached()
def breakdown_of(result: Result, part: Part, by: str | None) -> Breakdown:
    """Break the outcome on the rows `part` down by the column `by`.

    If the data has no such column, the one by which the cost differs most is used.
    """
    data = result.data
    outcome = result.outcome(part)
    name = by if by is not None and by in groupings(data) else _most_uneven_column(result, outcome)
    column = Column(name, data.y.astype(float), data.classes) if name == data.label else data.column(name)
    group_ids, group_names = _assign_groups(column, outcome.rows, result.model)
    groups = [_summarise_group(group_names[index], outcome, group_ids == index) for index in np.unique(group_ids)]
    overall = _summarise_group("all", outcome, np.ones(len(outcome), dtype=bool))
    return Breakdown(result.experiment, name, was_chosen=name != by, groups=tuple(groups), overall=overall)


def breakdown_sentence(breakdown: Breakdown) -> str:
    """Describe the groups that clearly cost more than the rest, or get more mistakes, beginning with the worst."""
    column = repr(shortened(breakdown.column, _MAX_NAME_LENGTH))
    worse = [group for group in breakdown.groups if group.has_higher_cost or group.has_higher_error_rate]
    wording = breakdown.experiment.costs.wording
    if not worse:
        aside = f", the column that the {wording.noun} differs most by," if breakdown.was_chosen else ""
        does_worse = "earns less" if wording.gains else "costs more"
        return f"No group of {column}{aside} clearly {does_worse} than the rest, or gets more mistakes."

    worst = max(worse, key=_severity)
    name = shortened(worst.name, _MAX_NAME_LENGTH)
    excess = _describe_excess(worst, wording)
    sentences = [f"The {counted(worst.rows, 'row')} where {column} is {name} {excess} for the rest."]

    others = [group for group in worse if group is not worst]
    higher_cost = [shortened(group.name, _MAX_NAME_LENGTH) for group in others if group.has_higher_cost]
    if higher_cost:
        sentences.append(f"Also clearly {wording.worse}: {listed(higher_cost, 3)}.")
    more_mistakes = [shortened(group.name, _MAX_NAME_LENGTH) for group in others if not group.has_higher_cost]
    if more_mistakes:
        sentences.append(f"Not clearly {wording.worse}, but with more mistakes: {listed(more_mistakes, 3)}.")
    return " ".join(sentences)


def _severity(group: Group) -> tuple[bool, float]:
    """Return a sort key under which a clearly higher cost outranks any error rate."""
    return group.has_higher_cost, group.cost.value if group.has_higher_cost else group.mistakes.value


def _describe_excess(group: Group, wording: Wording) -> str:
    """Return the phrase that compares a group's cost, or else its error rate, with that of the other rows."""
    assert group.others_cost is not None and group.others_mistakes is not None
    if group.has_higher_cost:
        own, others = aligned_numbers([wording.signed(group.cost.value), wording.signed(group.others_cost.value)])
        amount = f"{own} {wording.unit}".rstrip()
        do_worse = "earn clearly less" if wording.gains else "cost clearly more"
        return f"{do_worse}: {amount} each, against {others}"
    return f"get clearly more mistakes: {percent(group.mistakes.value)}, against {percent(group.others_mistakes.value)}"


def share_of(outcome: Outcome, mask: Bools) -> Estimate:
    """Estimate the weighted share of an outcome's rows for which `mask`, of shape (rows,), is true."""
    share = float(np.average(mask, weights=outcome.weights))
    return Estimate(share, outcome.interval_of(mask.astype(float), (0, 1)))


def _summarise_group(name: str, outcome: Outcome, is_member: Bools) -> Group:
    """Return the statistics of the rows marked by `is_member`, of shape (rows,), and of the other rows."""
    checkpoint()
    members = outcome.among(is_member)
    n_actions = members.costs.shape[-2]
    group = Group(
        name,
        rows=len(members),
        cost=Estimate(members.mean_cost, members.interval),
        mistakes=share_of(members, members.is_mistake),
        actions=tuple(share_of(members, members.decisions == action) for action in range(n_actions)),
    )
    if is_member.all():
        return group
    others = outcome.among(~is_member)
    others_cost = Estimate(others.mean_cost, others.interval)
    return replace(group, others_cost=others_cost, others_mistakes=share_of(others, others.is_mistake))


def _most_uneven_column(result: Result, outcome: Outcome) -> str:
    """Return the name of the column whose groups differ most in mean cost, by a standardised chi-squared statistic.

    A column that the costs are computed from ranks last, since the cost is bound to differ by it.
    """
    sample = outcome.among(spread_sample(len(outcome), _MAX_ROWS_TO_CHOOSE_COLUMN))
    residuals = sample.weights * (sample.paid - sample.mean_cost)
    residuals /= np.sqrt(np.mean(residuals**2)) or 1

    def unevenness(column: Column) -> tuple[bool, float]:
        """Return whether the column is worth showing, and its z-score."""
        checkpoint()
        group_ids, _ = _assign_groups(column, sample.rows, result.model)
        _, group_ids = np.unique(group_ids, return_inverse=True)
        sizes = np.bincount(group_ids)
        is_eligible = (sizes >= _MIN_GROUP_ROWS).sum() > 1 and column.name not in result.experiment.costs.columns
        chi_squared = np.sum(np.bincount(group_ids, residuals) ** 2 / sizes)
        degrees_of_freedom = max(len(sizes) - 1, 1)
        return is_eligible, (chi_squared - degrees_of_freedom) / np.sqrt(2 * degrees_of_freedom)

    return max(result.data.columns, key=unevenness).name


def _assign_groups(column: Column, rows: Ints, model: TableModel) -> tuple[Ints, list[str]]:
    """Return the group of each of `rows`, of shape (rows,), and the groups' names. Missing values come last.

    Numbers and dates are binned, unless `model` has found the numbers to be codes for categories.
    """
    values = column.values[rows]
    is_known = ~np.isnan(values)
    known = values[is_known]
    if any(feature.name == column.name and feature.codes for feature in model.inputs):
        distinct, codes = np.unique(known, return_inverse=True)
        known_ids, names = _group_categories(codes, [f"{code:.12g}" for code in distinct])
    elif column.categories is None:
        known_ids, names = _bin_values(known, labels=None)
    else:
        distinct, codes = np.unique(known.astype(np.intp), return_inverse=True)
        categories = [column.categories[index] for index in distinct]
        dates = parse_dates(categories) if len(categories) > _MAX_GROUPS else None
        if dates is None:
            known_ids, names = _group_categories(codes, categories)
        else:
            known_ids, names = _bin_dates(dates[codes], [categories[code] for code in codes])
    group_ids = np.full(len(rows), len(names))
    group_ids[is_known] = known_ids
    return group_ids, [*names, "(blank)"]


def _group_categories(codes: Ints, categories: list[str]) -> tuple[Ints, list[str]]:
    """Give the most frequent categories a group each and pool the rest. Return each row's group, and their names.

    `codes`, of shape (rows,), index `categories`. A category of a single row is never named.
    """
    counts = np.bincount(codes, minlength=len(categories))
    if len(categories) <= _MAX_GROUPS:
        named = np.flatnonzero(counts > 1)
    else:
        most_frequent = np.argsort(-counts, kind="stable")[: _MAX_GROUPS - 1]
        named = most_frequent[counts[most_frequent] > 1]
    group_of_category = np.full(len(categories), len(named))
    group_of_category[named] = np.arange(len(named))
    names = [categories[index] for index in named]
    pooled_name = f"({counted(len(categories) - len(named), 'other')})"
    return group_of_category[codes], [*names, pooled_name]


def _bin_dates(seconds: Floats, labels: list[str]) -> tuple[Ints, list[str]]:
    """Bin dates as `_bin_values` does. Where they have times of day and span many days, the bins are of whole days."""
    days = seconds // _SECONDS_PER_DAY
    if (seconds % _SECONDS_PER_DAY).any() and len(np.unique(days)) > _MAX_GROUPS:
        return _bin_values(days, days.astype("datetime64[D]").astype(str).tolist())
    return _bin_values(seconds, labels)


def _bin_values(values: Floats, labels: list[str] | None) -> tuple[Ints, list[str]]:
    """Cut `values`, of shape (rows,), into quantile bins. Return each row's bin, and the bins' names.

    A few distinct values get a bin each. `labels` gives each row's value as text, for dates.
    """
    distinct, first_rows, counts = np.unique(values, return_index=True, return_counts=True)
    starts = np.arange(len(distinct))  # the index in `distinct` at which each bin begins
    decimals = None
    if len(distinct) > _MAX_UNBINNED_VALUES:
        mid_ranks = (counts.cumsum() - counts / 2) / len(values)
        _, starts = np.unique((mid_ranks * _N_BINS).astype(int), return_index=True)
        decimals = _shared_decimals(distinct[starts], distinct)
    lower_edges = distinct[starts]
    digits = _digits_to_distinguish(lower_edges)

    def format_value(index: int) -> str:
        """Return the distinct value at this index as text."""
        if labels:
            return labels[first_rows[index]]
        if decimals is None:
            return format_number(distinct[index], digits)
        rounded = round(distinct[index], decimals) + 0.0  # adding zero turns -0.0 into 0.0
        return f"{rounded:,.{decimals}f}"

    names = []
    for start, stop in pairwise([*starts, len(distinct)]):
        low = format_value(start)
        high = format_value(stop - 1)
        names.append(low if low == high else f"{low} to {high}")
    return lower_edges.searchsorted(values, "right") - 1, names


def _shared_decimals(edges: Floats, values: Floats) -> int | None:
    """Return a number of decimals that suits `values` and keeps the bins' `edges` distinct.

    Return None for very small or very large numbers, which need significant digits instead.
    """
    typical = float(np.median(np.abs(values)))
    if typical < 1e-3 or np.abs(values).max() >= 1e9:
        return None
    min_decimals = 0
    if not (values % 1 == 0).all():
        _, _, fraction = format_number(typical, padded=True).partition(".")
        min_decimals = len(fraction)
    for decimals in range(min_decimals, 7):
        if len(np.unique(edges.round(decimals))) == len(edges):
            return decimals
    return None


def _digits_to_distinguish(values: Floats) -> int:
    """Return the fewest significant digits, from 3 up, at which all of `values` are written differently."""
    max_digits = 17  # enough for any two floats
    for digits in range(3, max_digits):
        if len({format_number(value, digits) for value in values}) == len(values):
            return digits
    return max_digits
