"""Ready-made cost matrices, and the range over which one cell is worth moving."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints
from csviz.common.text import round_up
from csviz.costs.sheet import CostSheet

# Where a sweep stops, as fractions of a cell's span. The coarse stops come first, so that it takes shape early.
_STOPS = (0.1, 1.0, 0.4, 0.0, 0.2, 0.7, 0.05, 0.3, 0.15, 0.55, 0.85, 0.025, 0.075)  # closer where costs are low
_SIGNED_STOPS = (0.5, 1.0, 0.0, 0.25, 0.75, 0.375, 0.625, 0.125, 0.875, 0.4375, 0.5625)  # for a span around zero


@dataclass(frozen=True)
class Preset:
    """A named way to fill in the costs."""

    title: str
    values: Callable[[Ints, int], ArrayLike]  # maps each class's number of rows and a seed to costs [predicted, actual]
    classes: int | None = None  # the only number of classes that it fits, if there is one


def random_costs(n_classes: int, seed: int) -> Floats:
    """Draw the costs of Asif et al.'s tasks: uniform from 0 to 1 for a mistake, and otherwise zero."""
    return np.random.default_rng(seed).uniform(size=(n_classes, n_classes)) * (1 - np.eye(n_classes))


def _zero_one(class_counts: Ints, seed: int) -> ArrayLike:
    """Return costs of 1 for every mistake."""
    return 1 - np.eye(len(class_counts))


def _ordinal(class_counts: Ints, seed: int) -> ArrayLike:
    """Return the distance between the predicted and the actual class, in the classes' order."""
    ranks = np.arange(len(class_counts))
    return np.abs(ranks[:, None] - ranks)


def _inverse_frequency(class_counts: Ints, seed: int) -> ArrayLike:
    """Return, for missing a class, how many times rarer it is than the commonest class."""
    rarity = max(class_counts.max(), 1) / np.maximum(class_counts, 1)
    return (1 - np.eye(len(class_counts))) * np.round(rarity, 2)


def _random(class_counts: Ints, seed: int) -> ArrayLike:
    """Return `random_costs` to two decimal places."""
    return np.round(random_costs(len(class_counts), seed), 2)


def _fixed_preset(title: str, values: list[list[int]]) -> Preset:
    """Return a preset that always gives these values."""
    return Preset(title, lambda class_counts, seed: values, classes=len(values))


def _mansjur_preset(cost: int) -> Preset:
    """Return the costs of Mansjur et al.'s experiment: zero-one for four classes, but for one costly mistake."""
    values = [[0, 1, 1, cost], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]]
    return _fixed_preset(f"Mansjur et al., one mistake at {cost}", values)


PRESETS = {
    "zero-one": Preset("Zero-one", _zero_one),
    "ordinal": Preset("Ordinal distance", _ordinal),
    "inverse-frequency": Preset("Inverse frequency", _inverse_frequency),
    "random": Preset("Random", _random),
    "asif-eq1": _fixed_preset("Asif et al., Eq. 1", [[0, 1, 2, 0], [3, 0, 1, 3], [4, 2, 0, 1], [1, 1, 2, 0]]),
    "asif-fig2": _fixed_preset("Asif et al., Fig. 2", [[0, 2, 3], [2, 0, 1], [1, 3, 0]]),
    "asif-fig6": _fixed_preset("Asif et al., Fig. 6", [[0, 1], [3, 0]]),
    "mansjur-2": _mansjur_preset(2),
    "mansjur-4": _mansjur_preset(4),
    "mansjur-8": _mansjur_preset(8),
}


def cell_span(costs: CostSheet, action: int, actual: int) -> tuple[float, float]:
    """Return the lowest and highest factor of a cell's slider and sweep.

    The span follows the other cells, so it holds still while this one moves.
    """
    cell = costs.cells[action][actual]
    other_factors = _comparable_factors(costs, action, actual)
    if other_factors:
        magnitudes = sorted(abs(factor) for factor in other_factors)
        typical = magnitudes[len(magnitudes) // 2]
    elif cell.is_multiple or cell.factor == 0:
        typical = 1.0
    else:
        typical = abs(cell.factor)

    is_mistake = costs.is_mistake[action, actual]
    if cell.is_multiple:
        high = _round_up(typical * 2)
    elif is_mistake:
        high = _round_up(typical * 10)
    else:
        high = _round_up(typical)

    # The span must also reach the cell's own factor, with room to move, or both ends of its range.
    own_factors = list(cell.ends) if cell.ends else [cell.factor]
    own_magnitude = max(abs(factor) for factor in own_factors)
    if own_magnitude > high:
        high = _round_up(own_magnitude if cell.ends else own_magnitude * 1.5)
    low = -high if costs.gains or min(own_factors + other_factors) < 0 else 0.0
    return low, high


def cell_stops(costs: CostSheet, action: int, actual: int) -> list[float]:
    """Return the factors across a cell's span that a sweep tries, in the order in which to try them."""
    low, high = cell_span(costs, action, actual)
    fractions = _STOPS if low == 0 else _SIGNED_STOPS
    return [float(f"{low + fraction * (high - low):.6g}") for fraction in fractions]


def _comparable_factors(costs: CostSheet, action: int, actual: int) -> list[float]:
    """Return the nonzero factors of the other cells that multiply the same column or formula as this one, or none."""
    cell = costs.cells[action][actual]
    factors = []
    for other_action, row in enumerate(costs.cells):
        for other_actual, other in enumerate(row):
            is_comparable = other.column == cell.column and other.formula == cell.formula
            if is_comparable and other.factor != 0 and (other_action, other_actual) != (action, actual):
                factors.append(other.factor)
    return factors


def _round_up(value: float) -> float:
    """Round up to 1, 2 or 5 times a power of ten. A value that is already round stays, whatever its last bit."""
    return round_up(max(value, 1e-300) * (1 - 1e-12))
