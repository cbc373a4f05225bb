"""`Limit`, an upper bound on a share of the confusion matrix: how it is measured, and its confidence bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.text import format_number, listed, shortened
from csviz.costs.labels import RECODING_ADVICE
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.runtime.reading.labels import as_number, label_name, match_labels

MAX_LIMITS = 12
DEFAULT_CONFIDENCE = 0.95

Label = str | bool | int | float | None
Place = tuple[int | None, int | None]  # (action, actual); None stands for that margin of the table
Mark = Callable[[str], str]  # is applied to the user's own text in a sentence, to escape or embolden it


@dataclass(frozen=True)
class Limit:
    """The most that some decisions may be, as a share. An immutable value.

    Parameters
    ----------
    at_most : float
        From 0 to 1.
    predicted, actual : label, optional
        With both, the share of class `actual` that gets the action `predicted`. With `actual` alone, the share of
        that class called another class; an extra action, such as a referral, is not a miss. With `predicted` alone,
        that action's share of all rows.

    Examples
    --------
    >>> print(Limit(0.02, predicted="A", actual="D"))
    at most 2% of D called A
    """

    at_most: float
    _: KW_ONLY
    predicted: Label = None
    actual: Label = None

    def __post_init__(self) -> None:
        if isinstance(self.at_most, bool) or not (isinstance(self.at_most, Real) and 0 <= self.at_most <= 1):
            raise InputError(f"A limit must be a share from 0 to 1, such as 0.05 for 5%; got {self.at_most!r}.")
        if self.predicted is None and self.actual is None:
            raise InputError("A limit needs a predicted action, an actual class, or both.")
        object.__setattr__(self, "at_most", float(self.at_most) + 0.0)  # adding zero turns -0.0 into 0.0
        for field in ("predicted", "actual"):
            label = getattr(self, field)
            if isinstance(label, np.generic):
                label = label.item()
            if not isinstance(label, Label):
                raise InputError(f"A limit's {field} must be one label; got {label!r}.")
            object.__setattr__(self, field, label)

    def __str__(self) -> str:
        return f"at most {percent(self.at_most)} {self.subject()}"

    @classmethod
    def at(cls, place: Place, actions: Sequence[Any], at_most: float) -> Limit:
        """Return the limit on a cell or margin of the confusion matrix. The actions begin with the classes."""
        predicted, actual = (None if index is None else actions[index] for index in place)
        return cls(at_most, predicted=predicted, actual=actual)

    def subject(self, mark: Mark = str) -> str:
        """Return the phrase for what is limited, as it follows a share: "of D called A"."""
        action = mark(label_name(self.predicted))
        actual = mark(label_name(self.actual))
        if self.predicted is None:
            return f"of {actual} missed"
        if self.actual is None:
            return f"of rows given {action}"
        return f"of {actual} called {action}"

    def place(self, actions: Sequence[Any], classes: Sequence[Any]) -> Place:
        """Return the indices of its action and its class, or raise `InputError` if it names an unknown one."""
        action = _index_of(self.predicted, actions, "action", "actions")
        actual = _index_of(self.actual, classes, "class", "classes")
        return action, actual

    def cells(self, actions: Sequence[Any], classes: Sequence[Any]) -> Bools:
        """Return which cells count against it, of shape (actions, classes). The actions begin with the classes."""
        action, actual = self.place(actions, classes)
        cells = np.zeros((len(actions), len(classes)), dtype=bool)
        if action is None:
            cells[: len(classes), actual] = np.arange(len(classes)) != actual
        elif actual is None:
            cells[action] = True
        else:
            cells[action, actual] = True
        return cells

    def renamed(self, old: str, new: str) -> Limit:
        """Return the same limit after a class or an action has been renamed."""
        predicted = new if self.predicted == old else self.predicted
        actual = new if self.actual == old else self.actual
        return replace(self, predicted=predicted, actual=actual)


def _index_of(label: Label, names: Sequence[Any], noun: str, plural: str) -> int | None:
    """Return the index of `label` in `names`, or None for no label. The nouns are for the error message."""
    if label is None:
        return None
    index = match_labels([label], list(names))[0]
    if index is not None:
        return index
    message = f"A limit names the {noun} {label_name(label)!r}, but the {plural} are {listed(names)}."
    if all(isinstance(name, Integral) and name == code for code, name in enumerate(names)):
        message += f" {RECODING_ADVICE} name a class by its place among the sorted labels."
    raise InputError(message)


def check_limits(limits: Any, confidence: Any, actions: Sequence[Any], classes: Sequence[Any]) -> None:
    """Raise `InputError` unless these are a few different limits on known labels, with a valid confidence."""
    if not (isinstance(limits, Sequence) and all(isinstance(limit, Limit) for limit in limits)):
        raise InputError(f"limits must be a list of Limit; got {limits!r}.")
    if len(limits) > MAX_LIMITS:
        raise InputError(f"There can be at most {MAX_LIMITS} limits; got {len(limits)}.")
    places = [limit.place(actions, classes) for limit in limits]
    for limit, place in zip(limits, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"There are two limits on the share {limit.subject()}. Keep one.")
    if confidence is not None and not (isinstance(confidence, Real) and 0.5 <= float(confidence) < 1):
        raise InputError(f"The confidence must be at least 0.5 and below 1, such as 0.95; got {confidence!r}.")


def parse_share(text: str) -> float:
    """Parse a share from 0 to 1, written as "2%" or as "0.02"."""
    scale = 100 if "%" in text else 1
    number = as_number(text.strip().removesuffix("%"))
    if number is None or not 0 <= number <= scale:
        raise InputError(f"{shortened(text, 30)!r} is not a share. Write one from 0 to 100%, as 2% or as 0.02.")
    return float(number / scale)


def percent(share: float, digits: int = 3) -> str:
    """Format a share as a percentage with this many significant digits, so that a tiny limit does not read as 0%."""
    return f"{format_number(100 * share, digits)}%"


# Measuring a limit on some rows


@dataclass(frozen=True)
class Measure:
    """The share that a limit restricts, as measured on some rows."""

    limit: Limit
    count: int  # the rows that count against the limit
    rows: int  # the rows that the share is of: those of its class, or all
    share: float  # weighted; NaN without rows
    effective_rows: float  # Kish's effective sample size of those rows

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval for the share."""
        if not self.rows:
            return 0.0, 1.0
        return clopper_pearson_interval(self.share * self.effective_rows, self.effective_rows)

    @property
    def is_over(self) -> bool:
        """Whether the share on these very rows is above the limit."""
        return self.share > self.limit.at_most + 1e-12

    @property
    def kept(self) -> bool:
        """False only if the whole interval lies above the limit, so that chance cannot explain the excess."""
        return self.interval[0] <= self.limit.at_most


def measure(limit: Limit, costs: CostSheet, outcome: Outcome) -> Measure:
    """Measure a limit's share on the rows of an outcome, with their weights."""
    _, actual = limit.place(costs.actions, costs.classes)
    in_scope = slice(None) if actual is None else outcome.actual == actual
    weights = outcome.weights[in_scope]
    if not len(weights):
        return Measure(limit, count=0, rows=0, share=math.nan, effective_rows=0)
    cells = limit.cells(costs.actions, costs.classes)
    counts_against = cells[outcome.decisions[in_scope], outcome.actual[in_scope]]
    return Measure(
        limit,
        count=int(counts_against.sum()),
        rows=len(weights),
        share=float(np.average(counts_against, weights=weights)),
        effective_rows=kish_sample_size(weights),
    )


def kish_sample_size(weights: Floats) -> float:
    """Return how many equally weighted rows these weights, of shape (rows,), amount to (Kish, 1965).

    The result is rounded, so that equal weights give exactly the number of rows.
    """
    return round(float(weights.sum() ** 2 / (weights @ weights)), 6)


def broken_limits(limits: Sequence[Limit], costs: CostSheet, outcome: Outcome) -> tuple[Limit, ...]:
    """Return the limits that an outcome's decisions exceed on its own rows."""
    return tuple(limit for limit in limits if measure(limit, costs, outcome).is_over)


def broken_by_constant_action(limits: Sequence[Limit], costs: CostSheet, action: int) -> tuple[Limit, ...]:
    """Return the limits that are broken by giving every row the action at this index, whatever the rows are."""
    return tuple(
        limit for limit in limits if limit.at_most < 1 and limit.cells(costs.actions, costs.classes)[action].any()
    )


def best_feasible_action(limits: Sequence[Limit], costs: CostSheet, mean_costs: Floats) -> int | None:
    """Return the cheapest action that keeps the limits when every row gets it, or None if none does.

    `mean_costs`, of shape (actions,), is what each action costs when every row gets it.
    """
    feasible = [action for action in range(len(mean_costs)) if not broken_by_constant_action(limits, costs, action)]
    return min(feasible, key=lambda action: mean_costs[action], default=None)


# Confidence bounds. Counts of rows are effective sample sizes, so they need not be whole numbers.


def clopper_pearson_upper_bound(count: Floats | float, n_rows: float, confidence: float) -> Any:
    """Return the one-sided upper confidence bound on a binomial proportion, from `count` cases in `n_rows`."""
    from scipy.special import betaincinv

    bound = betaincinv(count + 1, np.maximum(n_rows - count, 1e-9), confidence)
    return np.where(count < n_rows, bound, 1.0)


def clopper_pearson_interval(count: float, n_rows: float) -> tuple[float, float]:
    """Return the two-sided 95% confidence interval for a binomial proportion, from `count` cases in `n_rows`."""
    low = 1 - float(clopper_pearson_upper_bound(n_rows - count, n_rows, 0.975))
    high = float(clopper_pearson_upper_bound(count, n_rows, 0.975))
    return low, high


def target_share(at_most: float, n_rows: float, confidence: float | None) -> float | None:
    """Return the highest share of `n_rows` held-out rows at which a limit holds on fresh rows with this confidence.

    A confidence of None asks that it hold on average. Return None if not even a share of zero is enough.
    """
    if confidence is None:
        # A rule that just passes k of n rows gets (k + 1) / (n + 1) of fresh ones on average.
        return max(0.0, at_most * (n_rows + 1) - 1) / n_rows
    if at_most == 1:
        return 1.0
    # Bisect for the highest count whose upper bound is within the limit.
    low = -1
    high = math.ceil(n_rows)
    while high - low > 1:
        middle = (low + high) // 2
        if clopper_pearson_upper_bound(middle, n_rows, confidence) <= at_most:
            low = middle
        else:
            high = middle
    return None if low < 0 else low / n_rows


def min_rows_for_limit(at_most: float, confidence: float) -> int:
    """Return the fewest rows that can certify a limit above zero, which they do if none of them counts against it."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-max(at_most, 1e-300)))


def min_limit_for_rows(n_rows: float, confidence: float | None) -> float:
    """Return the tightest limit, to two figures, that this many independent rows can certify. On average that is 0."""
    if confidence is None:
        return 0.0
    return round_up_share(float(clopper_pearson_upper_bound(0, n_rows, confidence)))


def round_up_share(share: float) -> float:
    """Round a share up to two significant figures, so that it can be typed."""
    step = 10.0 ** (math.floor(math.log10(share or 1)) - 1)
    rounded = math.ceil(share / step - 1e-9) * step
    return min(1.0, float(f"{rounded:.2g}"))
