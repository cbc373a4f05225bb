"""Ready-made costs, and the range over which one cell is worth moving."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints
from csviz.common.text import round_up
from csviz.costs.sheet import CostSheet


@dataclass(frozen=True)
class Preset:
    title: str
    values: Callable[[Ints, int], ArrayLike]  # from each class's count of rows and a seed; [predicted, actual]
    classes: int | None = None  # the only class count that it fits, if there is one


def random_costs(n_classes: int, seed: int) -> Floats:
    """The costs of Asif et al.'s tasks: uniform from 0 to 1 for a mistake, and otherwise zero."""
    return np.random.default_rng(seed).uniform(size=(n_classes, n_classes)) * (1 - np.eye(n_classes))


def _zero_one(counts: Ints, seed: int) -> ArrayLike:
    return 1 - np.eye(len(counts))


def _ordinal(counts: Ints, seed: int) -> ArrayLike:
    grades = np.arange(len(counts))
    return np.abs(grades[:, None] - grades)


def _inverse_frequency(counts: Ints, seed: int) -> ArrayLike:
    return (1 - np.eye(len(counts))) * np.round(max(counts.max(), 1) / np.maximum(counts, 1), 2)


def _random(counts: Ints, seed: int) -> ArrayLike:
    return np.round(random_costs(len(counts), seed), 2)


def _printed(title: str, values: list[list[int]]) -> Preset:
    return Preset(title, lambda counts, seed: values, len(values))


def _one_dear_cell(cost: int) -> Preset:
    values = [[0, 1, 1, cost], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]]
    return _printed(f"Mansjur et al., one mistake at {cost}", values)


PRESETS = {
    "zero-one": Preset("Zero-one", _zero_one),
    "ordinal": Preset("Ordinal distance", _ordinal),
    "inverse-frequency": Preset("Inverse frequency", _inverse_frequency),
    "random": Preset("Random", _random),
    "asif-eq1": _printed("Asif et al., Eq. 1", [[0, 1, 2, 0], [3, 0, 1, 3], [4, 2, 0, 1], [1, 1, 2, 0]]),
    "asif-fig2": _printed("Asif et al., Fig. 2", [[0, 2, 3], [2, 0, 1], [1, 3, 0]]),
    "asif-fig6": _printed("Asif et al., Fig. 6", [[0, 1], [3, 0]]),
    **{f"mansjur-{cost}": _one_dear_cell(cost) for cost in (2, 4, 8)},
}


_STOPS = (0.1, 1.0, 0.4, 0.0, 0.2, 0.7, 0.05, 0.3, 0.15, 0.55, 0.85, 0.025, 0.075)
_SIGNED_STOPS = (0.5, 1.0, 0.0, 0.25, 0.75, 0.375, 0.625, 0.125, 0.875, 0.4375, 0.5625)


def cell_span(costs: CostSheet, action: int, actual: int) -> tuple[float, float]:
    """The range of a cell's slider and sweep. It follows the other cells, so it holds still while this one moves."""
    cell = costs.cells[action][actual]
    others = [
        other.factor
        for a, row in enumerate(costs.cells)
        for j, other in enumerate(row)
        if (a, j) != (action, actual)
        and (other.column, other.formula) == (cell.column, cell.formula)
        and other.factor != 0
    ]
    typical = sorted(map(abs, others))[len(others) // 2] if others else 1.0 if cell.by_row else abs(cell.factor) or 1.0
    is_mistake = action != actual and action < len(costs.classes)
    high = _round_up(typical * (2 if cell.by_row else 10 if is_mistake else 1))
    reach = cell.ends or (cell.factor,)
    if (furthest := max(map(abs, reach))) > high:
        high = _round_up(furthest * (1 if cell.ends else 1.5))
    return (-high if min([*reach, *others]) < 0 else 0.0), high


def cell_stops(costs: CostSheet, action: int, actual: int) -> list[float]:
    """Values across a cell's span: coarse first, so that a sweep takes shape early, and closer where costs are low."""
    low, high = cell_span(costs, action, actual)
    return [float(f"{low + share * (high - low):.6g}") for share in (_STOPS if low == 0 else _SIGNED_STOPS)]


def _round_up(value: float) -> float:
    return round_up(max(value, 1e-300) * (1 - 1e-12))  # a round value stays, whatever its last bit
