"""`Limit`, a bound on a share of the confusion matrix, and how it is measured."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Final, Literal

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import format_number, listed, shortened
from csviz.constraints.bounds import RowWeights, clopper_pearson_interval, kish_sample_size, reweighted
from csviz.costs.actions import Outline, mistake_cells
from csviz.costs.labels import RECODING_ADVICE, match_typed_labels
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.runtime.reading.labels import as_number, label_name

MAX_LIMITS = 12
DEFAULT_CONFIDENCE = 0.95
PRECISION: Final = "precision"

Label = str | bool | int | float | None
# (action, actual), where None stands for that margin of the table; or (action, PRECISION)
Place = tuple[int | None, int | Literal["precision"] | None]
Mark = Callable[[str], str]  # is applied to the user's own text in a sentence, to escape or embolden it


@dataclass(frozen=True, repr=False)
class Limit:
    """The most that some decisions may be, as a share, or the least precision of an action. An immutable value.

    Parameters
    ----------
    at_most : float
        From 0 to 1.
    predicted, actual : label, optional
        With both, the share of class `actual` that gets the action `predicted`. With `actual` alone, the share of
        that class that gets another class's right action; an extra action, such as a referral, is not a miss. With
        `predicted` alone, that action's share of all rows.
    precision_at_least : float
        In place of `at_most`: the least share of the rows given `predicted` for which that action is right. With
        `actual`, it is the least share of them that are of that class.

    Examples
    --------
    >>> print(Limit(0.02, predicted="A", actual="D"))
    at most 2% of D called A
    >>> print(Limit(precision_at_least=0.8, predicted="flag"))
    at least 80% precision for flag
    """

    at_most: float | None = None
    _: KW_ONLY
    predicted: Label = None
    actual: Label = None
    precision_at_least: float | None = None
    verb: Literal["called", "given"] = field(default="called", compare=False)  # for sentences; `worded_for` sets it

    def __post_init__(self) -> None:
        if self.is_floor and self.at_most is not None:
            raise InputError("A limit is either at most a share or a floor on precision. Give two limits for both.")
        value = getattr(self, self._value_field)
        if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise InputError(f"A limit must be a share from 0 to 1, such as 0.05 for 5%; got {value!r}.")
        if self.is_floor and self.predicted is None:
            raise InputError("A floor on precision needs the predicted action whose precision it is.")
        if self.predicted is None and self.actual is None:
            raise InputError("A limit needs a predicted action, an actual class, or both.")
        object.__setattr__(self, self._value_field, float(value) + 0.0)  # adding zero turns -0.0 into 0.0
        for name in ("predicted", "actual"):
            label = getattr(self, name)
            if isinstance(label, np.generic):
                label = label.item()
            if not isinstance(label, Label):
                raise InputError(f"A limit's {name} must be one label; got {label!r}.")
            object.__setattr__(self, name, label)

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        return f"Limit({self._value_field}={self.value!r}, predicted={self.predicted!r}, actual={self.actual!r})"

    @classmethod
    def at(cls, place: Place, outline: Outline, value: float) -> Limit:
        """Return the limit on a cell or margin of the confusion matrix, or on an action's precision."""
        action, actual = place
        predicted = None if action is None else outline.actions[action]
        if actual == PRECISION:
            return cls(precision_at_least=value, predicted=predicted)
        limit = cls(value, predicted=predicted, actual=None if actual is None else outline.classes[actual])
        return limit.worded_for(outline)

    # Its value

    @property
    def is_floor(self) -> bool:
        """Whether it is a floor on precision, and not the most that a share may be."""
        return self.precision_at_least is not None

    @property
    def value(self) -> float:
        """Its `at_most` or its `precision_at_least`."""
        return float(getattr(self, self._value_field))

    @property
    def max_against(self) -> float:
        """The highest share of its rows that may count against it."""
        return self.against(self.value)

    def against(self, share: float) -> float:
        """Convert between the share that it states and the share that counts against it, either way."""
        return round(1 - share, 12) if self.is_floor else share

    def with_value(self, value: float) -> Limit:
        """Return the same limit at another value."""
        return replace(self, precision_at_least=value) if self.is_floor else replace(self, at_most=value)

    def is_like(self, other: Limit) -> bool:
        """Return whether two limits differ in nothing but their values."""
        return self.with_value(other.value) == other

    @property
    def _value_field(self) -> str:
        """The name of the field that holds its value."""
        return "precision_at_least" if self.is_floor else "at_most"

    # Its words

    def describe(self, mark: Mark = str) -> str:
        """Return the limit as a phrase: "at most 2% of D called A"."""
        return f"{'at least' if self.is_floor else 'at most'} {percent(self.value)} {self.subject(mark)}"

    def subject(self, mark: Mark = str) -> str:
        """Return the phrase for what is limited, as it follows a share: "of D called A"."""
        action = mark(label_name(self.predicted))
        actual = mark(label_name(self.actual))
        if self.is_floor:
            return f"precision for {action}" if self.actual is None else f"{actual} among rows given {action}"
        if self.predicted is None:
            return f"of {actual} missed"
        if self.actual is None:
            return f"of rows given {action}"
        return f"of {actual} {self.verb} {action}"

    def named_as_in(self, outline: Outline) -> Limit:
        """Return the limit with its labels spelt as they are in `outline`."""
        action, actual = self.indices(outline)
        predicted = None if action is None else outline.actions[action]
        return replace(self, predicted=predicted, actual=None if actual is None else outline.classes[actual])

    def worded_for(self, outline: Outline) -> Limit:
        """Return the limit as it is said under these names: a row is called a class, but given any other action."""
        is_prediction = match_typed_labels([self.predicted], outline.classes) != [None]
        return replace(self, verb="called" if is_prediction else "given")

    def to_json(self) -> dict[str, Any]:
        """Return its value and its names."""
        return {self._value_field: self.value, "predicted": self.predicted, "actual": self.actual}

    def renamed(self, old: str, new: str) -> Limit:
        """Return the same limit after a class or an action has been renamed."""
        predicted = new if self.predicted == old else self.predicted
        actual = new if self.actual == old else self.actual
        return replace(self, predicted=predicted, actual=actual)

    # Its part of the confusion matrix

    def indices(self, outline: Outline) -> tuple[int | None, int | None]:
        """Return the indices of its action and its class, or raise `InputError` if it names an unknown one."""
        action = _index_of(self.predicted, outline.actions, "action", "actions")
        actual = _index_of(self.actual, outline.classes, "class", "classes")
        return action, actual

    def place(self, outline: Outline) -> Place:
        """Return where it is set. No two limits may have the same place."""
        action, actual = self.indices(outline)
        return action, PRECISION if self.is_floor else actual

    def cells(self, outline: Outline) -> Bools:
        """Return which cells count against it, of shape (actions, classes)."""
        action, actual = self.indices(outline)
        n_actions = len(outline.actions)
        cells = np.zeros((n_actions, len(outline.classes)), dtype=bool)
        if action is None:
            cells[:, actual] = mistake_cells(outline.right_actions, n_actions)[:, actual]
        elif self.is_floor:
            cells[action] = ~self.hits(outline)
        elif actual is None:
            cells[action] = True
        else:
            cells[action, actual] = True
        return cells

    def hits(self, outline: Outline) -> Bools:
        """Return which classes count towards a floor's precision, of shape (classes,)."""
        action, actual = self.indices(outline)
        if actual is None:
            return np.array(outline.right_actions) == action
        return np.arange(len(outline.classes)) == actual


def _index_of(label: Label, names: Sequence[Any], noun: str, plural: str) -> int | None:
    """Return the index of `label` in `names`, or None for no label. The nouns are for the error message."""
    if label is None:
        return None
    index = match_typed_labels([label], list(names))[0]
    if index is not None:
        return index
    message = f"A limit names the {noun} {label_name(label)!r}, but the {plural} are {listed(names)}."
    if all(isinstance(name, Integral) and name == code for code, name in enumerate(names)):
        message += f" {RECODING_ADVICE} name a class by its place among the sorted labels."
    raise InputError(message)


def check_limits(limits: Any, confidence: Any, outline: Outline) -> None:
    """Raise `InputError` unless these are a few different limits on known labels, with a valid confidence."""
    if not (isinstance(limits, Sequence) and all(isinstance(limit, Limit) for limit in limits)):
        raise InputError(f"limits must be a list of Limit; got {limits!r}.")
    if len(limits) > MAX_LIMITS:
        raise InputError(f"There can be at most {MAX_LIMITS} limits; got {len(limits)}.")
    places = [limit.place(outline) for limit in limits]
    for limit, place in zip(limits, places, strict=True):
        if places.count(place) > 1:
            subject = f"precision of {label_name(limit.predicted)}" if limit.is_floor else f"share {limit.subject()}"
            raise InputError(f"There are two limits on the {subject}. Keep one.")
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
    count: int = 0  # the rows in the share: those that count against the limit, or towards a floor's precision
    rows: int = 0  # the rows that the share is of: those of its class, those given a floor's action, or all
    share: float = math.nan  # weighted; NaN without rows
    effective_rows: float = 0  # Kish's effective sample size of those rows
    weight_ratio: float = 1.0  # for a floor, what a row in the share weighs in proportion to one of the rest

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval for the share."""
        if not self.rows:
            return 0.0, 1.0
        effective_count = reweighted(self.share, 1 / self.weight_ratio) * self.effective_rows
        low, high = clopper_pearson_interval(effective_count, self.effective_rows)
        return reweighted(low, self.weight_ratio), reweighted(high, self.weight_ratio)

    @property
    def is_over(self) -> bool:
        """Whether the share on these very rows is beyond the limit: above it, or below a floor."""
        return self.limit.against(self.share) > self.limit.max_against + 1e-11

    @property
    def kept(self) -> bool:
        """False only if the whole interval lies beyond the limit, so that chance cannot explain the excess."""
        return min(map(self.limit.against, self.interval)) <= self.limit.max_against

    def to_json(self) -> dict[str, Any]:
        """Return the limit, its share, the interval, and whether it was kept. Without rows the last three are None."""
        figures = {"share": self.share, "interval": list(self.interval), "kept": self.kept}
        return self.limit.to_json() | (figures if self.rows else dict.fromkeys(figures))


def measure(limit: Limit, costs: CostSheet, outcome: Outcome) -> Measure:
    """Measure a limit's share on the rows of an outcome, with their weights."""
    if limit.is_floor:
        shape = (len(costs.actions), len(costs.classes))
        sums = sums_by_cell(outcome.decisions, outcome.actual, outcome.weights, shape)
        return measure_precision(limit, costs.outline, *sums)
    _, actual = limit.indices(costs.outline)
    in_scope = slice(None) if actual is None else outcome.actual == actual
    weights = outcome.weights[in_scope]
    if not len(weights):
        return Measure(limit)
    cells = limit.cells(costs.outline)
    counts_against = cells[outcome.decisions[in_scope], outcome.actual[in_scope]]
    return Measure(
        limit,
        count=int(counts_against.sum()),
        rows=len(weights),
        share=float(np.average(counts_against, weights=weights)),
        effective_rows=kish_sample_size(weights),
    )


def sums_by_cell(decisions: Ints, actual: Ints, weights: Floats, shape: tuple[int, int]) -> list[Floats]:
    """Return the number of rows in each cell of a table of this shape, their weight, and their squared weight."""
    cells = np.ravel_multi_index((decisions, actual), shape)
    return [np.bincount(cells, weights**power, math.prod(shape)).astype(float).reshape(shape) for power in range(3)]


def measure_precision(limit: Limit, outline: Outline, counts: Floats, weights: Floats, squares: Floats) -> Measure:
    """Measure a floor's precision from the three tables that `sums_by_cell` gives."""
    action, _ = limit.indices(outline)
    assert action is not None
    if not weights[action].any():
        return Measure(limit)
    is_hit = limit.hits(outline)
    hit_weight = weights[action, is_hit].sum()
    miss_weight = weights[action, ~is_hit].sum()
    row_weights = RowWeights.of(counts, weights, squares, action, is_hit)
    return Measure(
        limit,
        count=round(counts[action, is_hit].sum()),
        rows=round(counts[action].sum()),
        share=float(hit_weight / (hit_weight + miss_weight)),
        effective_rows=row_weights.effective_rows(hit_weight, miss_weight),
        weight_ratio=row_weights.hit / row_weights.miss,
    )


def broken_limits(limits: Sequence[Limit], costs: CostSheet, outcome: Outcome) -> tuple[Limit, ...]:
    """Return the limits that an outcome's decisions exceed on its own rows."""
    return tuple(limit for limit in limits if measure(limit, costs, outcome).is_over)


def broken_by_constant_action(
    limits: Sequence[Limit], costs: CostSheet, action: int, class_totals: Floats
) -> tuple[Limit, ...]:
    """Return the limits that are broken by giving every row the action at this index.

    Only a floor on precision depends on `class_totals`, the weight of each class's rows.
    """
    broken = []
    for limit in limits:
        is_against = limit.cells(costs.outline)[action]
        share = np.average(is_against, weights=class_totals) if limit.is_floor else is_against.any()
        if share > limit.max_against:
            broken.append(limit)
    return tuple(broken)


def best_feasible_action(
    limits: Sequence[Limit], costs: CostSheet, mean_costs: Floats, class_totals: Floats
) -> int | None:
    """Return the cheapest action that keeps the limits when every row gets it, or None if none does.

    `mean_costs`, of shape (actions,), is what each action costs when every row gets it.
    """
    feasible = [
        action
        for action in range(len(mean_costs))
        if not broken_by_constant_action(limits, costs, action, class_totals)
    ]
    return min(feasible, key=lambda action: mean_costs[action], default=None)
