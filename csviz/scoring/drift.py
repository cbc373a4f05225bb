"""What has moved between a model's training rows and new ones.

A share has moved when the change is both large and beyond chance. Size is Cohen's h, the difference of 2·arcsin√share,
under which 1% to 5% counts about as much as 50% to 62%, and whose noise depends only on the numbers of rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import format_number
from csviz.costs.sheet import CostSheet
from csviz.experiment.training_summary import (
    ColumnSummary,
    HeldOutPerformance,
    Mean,
    Shares,
    TrainingSummary,
    column_shares,
    shares_of,
)
from csviz.runtime.reading.encoding import Input

_LEAST_SIZE = 0.2
# The chance of any false alarm in a file is at most about the sum of these.
_FALSE_ALARMS = {"columns": 0.005, "classes": 0.002, "actions": 0.002, "promise": 0.01}
_LEAST_COST_CHANGE = 0.05  # of what was promised


@dataclass(frozen=True)
class Drift:
    column: str  # a column of the model, its label, or "decision", "cost" or "saving"
    text: str


def column_drift(memory: TrainingSummary, inputs: Sequence[Input], stored: Floats, weights: Floats) -> list[Drift]:
    """Return the columns that have moved. `stored`, (rows, inputs), holds the new rows or a random sample of them."""
    summaries = {column.name: column for column in memory.columns}
    chance = _FALSE_ALARMS["columns"] / sum(len(column.shares.values) + 1 for column in memory.columns)
    found = []
    for feature, values in zip(inputs, stored.T, strict=True):
        old, said = summaries[feature.name], []
        missing = shares_of(np.array([weights[np.isnan(values)].sum()]), weights)
        if _moved(old.missing, missing, chance):
            said.append(f"{feature.name!r} is missing in {_change(old.missing, missing, 0)}.")
        shares = column_shares(values, weights, old.cuts, None if feature.categories is None else old.common)
        if moved := _moved(old.shares, shares, chance):
            if feature.categories is None:
                said.append(_numbers_text(old, values, shares, moved[0]))
            else:
                names = [*(repr(feature.categories[at]) for at in old.common), "a rare category", "a new category"]
                said.append(f"{feature.name!r} is {_changes(names, old.shares, shares, moved)}.")
        found += [Drift(feature.name, " ".join(said))] if said else []
    return found


def share_drift(memory: TrainingSummary, costs: CostSheet, label: str, classes: Shares, actions: Shares) -> list[Drift]:
    """Return what has moved among the new rows' shares of each class, and of each of the model's actions."""
    found = []
    for kind, column, opening, names, old, new in (
        ("classes", label, f"The label {label!r} is", costs.classes, memory.classes, classes),
        ("actions", "decision", "The model chooses", costs.actions, memory.actions, actions),
    ):
        if moved := _moved(old, new, _FALSE_ALARMS[kind] / len(names)):
            found.append(Drift(column, f"{opening} {_changes(list(map(repr, names)), old, new, moved)}."))
    return found


def broken_promises(
    promise: HeldOutPerformance, costs: CostSheet, cost: Mean, saving: Mean, rows: float
) -> list[Drift]:
    """The cost and the saving a row, where they differ from the test rows' by more than the noise in both."""
    found, limit = [], NormalDist().inv_cdf(1 - _FALSE_ALARMS["promise"] / 4)
    figures = [("cost", "cost", promise.cost, cost)]
    if promise.baseline is not None and promise.saving is not None:
        against = f"saving against always choosing {costs.actions[promise.baseline]!r}"
        figures.append(("saving", against, promise.saving, saving))
    for column, title, old, new in figures:
        # A few rows often hold no dear mistake, and then their own spread is too small.
        noise = math.hypot(old.error, max(old.spread, new.spread) / math.sqrt(rows))
        if abs(new.value - old.value) > max(limit * noise, _LEAST_COST_CHANGE * abs(old.value), 1e-9 * new.spread):
            side = "above" if new.value > old.value else "below"
            now, then = costs.amount(new.value), costs.amount(old.value)
            found.append(Drift(column, f"The {title} is {now} a row, clearly {side} the {then} that was promised."))
    return found


def _moved(old: Shares, new: Shares, chance: float) -> list[int]:
    """The positions of the shares that have moved, the furthest first."""
    if not (old.rows and new.rows):
        return []

    def angles(shares: Shares, padding: float) -> Floats:
        padded = (np.array(shares.values) * shares.rows + padding) / (shares.rows + 2 * padding)
        return 2 * np.arcsin(np.sqrt(padded))

    # Anscombe's 3/8 of a row keeps the noise true where counts are small.
    sizes = np.minimum(*(np.abs(angles(new, padding) - angles(old, padding)) for padding in (0, 3 / 8)))
    noise = NormalDist().inv_cdf(1 - chance / 2) * math.sqrt(1 / (old.rows + 0.5) + 1 / (new.rows + 0.5))
    return [at for at in np.argsort(-sizes.round(9), kind="stable").tolist() if sizes[at] > max(_LEAST_SIZE, noise)]


def _numbers_text(old: ColumnSummary, values: Floats, new: Shares, cut: int) -> str:
    assert old.middle is not None
    low, before, high = old.middle
    now = float(np.nanmedian(values))
    if abs(now - before) <= (high - low) / 5 or format_number(now) == format_number(before):
        return f"{old.name!r} is below {format_number(old.cuts[cut], 4)} in {_change(old.shares, new, cut)}."
    side = "higher" if now > before else "lower"
    text = f"{old.name!r} is {side}: its median is {format_number(now)}, against {format_number(before)} in training."
    if now * before > 0 and low * high > 0:
        power = math.log10(now / before)
        if round(power) and abs(power - round(power)) < 0.15:
            text += f" That is about {10 ** abs(round(power)):,} times {side}. Has its unit changed?"
    return text


def _changes(names: Sequence[str], old: Shares, new: Shares, moved: Sequence[int]) -> str:
    """Of two shares, the second only repeats the first."""
    told = moved[: 1 if np.count_nonzero(np.add(old.values, new.values)) <= 2 else 3]
    return "; ".join(f"{names[at]} in {_change(old, new, at)}" for at in told)


def _change(old: Shares, new: Shares, at: int) -> str:
    now, before = (f"{format_number(100 * shares.values[at], 2)}%" for shares in (new, old))
    return f"{now} of the rows, against {before} before"
