"""A limit on one part of the confusion matrix, and the arithmetic of keeping it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import format_number, listed, shortened
from csviz.costs.labels import RECODING_ADVICE
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.runtime.reading.labels import as_number, label_name, match_labels

MAX_LIMITS = 12
DEFAULT_CONFIDENCE = 0.95

Name = str | bool | int | float | None
Place = tuple[int | None, int | None]  # (action, actual); None stands for that margin of the table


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
    predicted: Name = None
    actual: Name = None

    def __post_init__(self) -> None:
        if isinstance(self.at_most, bool) or not (isinstance(self.at_most, Real) and 0 <= self.at_most <= 1):
            raise InputError(f"A limit must be a share from 0 to 1, such as 0.05 for 5%; got {self.at_most!r}.")
        if self.predicted is None and self.actual is None:
            raise InputError("A limit needs a predicted action, an actual class, or both.")
        object.__setattr__(self, "at_most", float(self.at_most) + 0.0)
        for field in ("predicted", "actual"):
            name = getattr(self, field)
            object.__setattr__(self, field, name := name.item() if isinstance(name, np.generic) else name)
            if not isinstance(name, Name):
                raise InputError(f"A limit's {field} must be one label; got {name!r}.")

    def __str__(self) -> str:
        return f"at most {percent(self.at_most)} {self.subject()}"

    def subject(self, mark: Callable[[str], str] = str) -> str:
        """What is limited, as it follows a share. `mark` dresses the person's own text."""
        action, actual = (mark(label_name(name)) for name in (self.predicted, self.actual))
        if self.predicted is None:
            return f"of {actual} missed"
        return f"of rows given {action}" if self.actual is None else f"of {actual} called {action}"

    def place(self, actions: Sequence[Any], classes: Sequence[Any]) -> Place:
        return _position(self.predicted, actions, "action", "actions"), _position(
            self.actual, classes, "class", "classes"
        )

    def cells(self, actions: Sequence[Any], classes: Sequence[Any]) -> Bools:
        """The cells that count against it, `[action, actual]`. The actions begin with the classes."""
        action, actual = self.place(actions, classes)
        cells = np.zeros((len(actions), len(classes)), dtype=bool)
        if action is None:
            cells[: len(classes), actual] = np.arange(len(classes)) != actual
        else:
            cells[action, slice(None) if actual is None else actual] = True
        return cells

    @classmethod
    def at(cls, place: Place, actions: Sequence[Any], at_most: float) -> Limit:
        predicted, actual = (None if position is None else actions[position] for position in place)
        return cls(at_most, predicted=predicted, actual=actual)

    def renamed(self, old: str, new: str) -> Limit:
        predicted, actual = (new if name == old else name for name in (self.predicted, self.actual))
        return replace(self, predicted=predicted, actual=actual)


@dataclass(frozen=True)
class Measure:
    """The share that a limit restricts, as measured on some rows."""

    limit: Limit
    count: int  # the rows that count against the limit
    rows: int  # the rows that the share is of: those of its class, or all
    share: float  # weighted; NaN without rows
    effective_rows: float  # how many independent rows the weighted rows amount to

    @property
    def interval(self) -> tuple[float, float]:
        """The exact 95% interval for the share."""
        if not self.rows:
            return 0.0, 1.0
        return exact_interval(self.share * self.effective_rows, self.effective_rows)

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
    among = slice(None) if actual is None else outcome.actual == actual
    weights = outcome.weights[among]
    if not len(weights):
        return Measure(limit, 0, 0, math.nan, 0)
    cells = limit.cells(costs.actions, costs.classes)
    against = cells[outcome.decisions[among], outcome.actual[among]]
    share = float(np.average(against, weights=weights))
    effective_rows = round(float(weights.sum() ** 2 / (weights @ weights)), 6)
    return Measure(limit, int(against.sum()), len(weights), share, effective_rows)


def measure_counts(limit: Limit, costs: CostSheet, confusion: Ints) -> Measure:
    """Measure a limit's share from counts of rows, of shape (actions, classes).

    A limit on an action's workload needs no labels, so for it any column may hold the unlabelled rows.
    """
    _, actual = limit.place(costs.actions, costs.classes)
    rows = int(confusion.sum() if actual is None else confusion[:, actual].sum())
    count = int(confusion[limit.cells(costs.actions, costs.classes)].sum())
    return Measure(limit, count, rows, count / rows if rows else math.nan, rows)


def broken_limits(limits: Sequence[Limit], costs: CostSheet, outcome: Outcome) -> tuple[Limit, ...]:
    """Return the limits that an outcome's decisions exceed on its own rows."""
    return tuple(limit for limit in limits if measure(limit, costs, outcome).is_over)


def broken_by_single_answer(limits: Sequence[Limit], costs: CostSheet, action: int) -> tuple[Limit, ...]:
    """Return the limits that are broken by giving every row the action at this position, whatever the rows are."""
    return tuple(
        limit for limit in limits if limit.at_most < 1 and limit.cells(costs.actions, costs.classes)[action].any()
    )


def best_allowed_answer(limits: Sequence[Limit], costs: CostSheet, mean_costs: Floats) -> int | None:
    """Return the cheapest action that keeps the limits when every row gets it, or None if none does.

    `mean_costs`, of shape (actions,), is what each action costs when every row gets it.
    """
    allowed = [action for action in range(len(mean_costs)) if not broken_by_single_answer(limits, costs, action)]
    return min(allowed, key=lambda action: mean_costs[action], default=None)


def check_limits(limits: Any, confidence: Any, actions: Sequence[Any], classes: Sequence[Any]) -> None:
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
    """From "2%" or "0.02"."""
    number = as_number(text.strip().removesuffix("%"))
    if number is None or not 0 <= number <= (100 if "%" in text else 1):
        raise InputError(f"{shortened(text, 30)!r} is not a share. Write one from 0 to 100%, as 2% or as 0.02.")
    return float(number / 100 if "%" in text else number)


def percent(share: float, digits: int = 3) -> str:
    return f"{format_number(100 * share, digits)}%"


def upper_bound(count: Floats | float, rows: float, confidence: float) -> Any:
    """The highest share that `count` of `rows` leaves likely: Clopper and Pearson's one-sided bound."""
    from scipy.special import betaincinv

    return np.where(count < rows, betaincinv(count + 1, np.maximum(rows - count, 1e-9), confidence), 1.0)


def exact_interval(count: float, rows: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a share."""
    return 1 - float(upper_bound(rows - count, rows, 0.975)), float(upper_bound(count, rows, 0.975))


def aim(at_most: float, rows: float, confidence: float | None) -> float | None:
    """The highest share of `rows` held-out rows that keeps the limit on fresh ones. None if not even zero does."""
    if confidence is None:
        # A rule that just passes k of n rows gets (k + 1) / (n + 1) of fresh ones on average.
        return max(0.0, at_most * (rows + 1) - 1) / rows
    if at_most == 1:
        return 1.0
    low, high = -1, math.ceil(rows)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if upper_bound(middle, rows, confidence) <= at_most else (low, middle)
    return None if low < 0 else low / rows


def rows_needed(at_most: float, confidence: float) -> int:
    """The fewest rows that can promise a limit above zero, which they do if none of them counts against it."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-max(at_most, 1e-300)))


def tightest_promise(rows: float, confidence: float | None) -> float:
    """Return the least limit, to two figures, that this many independent rows can promise. On average that is 0."""
    if confidence is None:
        return 0.0
    return rounded_up(float(upper_bound(0, rows, confidence)))


def rounded_up(share: float) -> float:
    """To two significant figures, so that it can be typed."""
    step = 10.0 ** (math.floor(math.log10(share or 1)) - 1)
    return min(1.0, float(f"{math.ceil(share / step - 1e-9) * step:.2g}"))


def _position(name: Name, names: Sequence[Any], noun: str, plural: str) -> int | None:
    if name is None:
        return None
    if (found := match_labels([name], list(names))[0]) is None:
        are_codes = all(isinstance(one, Integral) and one == at for at, one in enumerate(names))
        advice = f" {RECODING_ADVICE} name a class by its place among the sorted labels." if are_codes else ""
        raise InputError(
            f"A limit names the {noun} {label_name(name)!r}, but the {plural} are {listed(names)}.{advice}"
        )
    return found
