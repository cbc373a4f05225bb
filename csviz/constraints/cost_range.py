"""Ranges of costs as Python callers give them: a matrix of low ends and one of high ends."""

from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.constraints.finding import Regret
from csviz.constraints.ranges import Beliefs, fitted_quietly, interpolate, weigh_ranges
from csviz.costs.alignment import positions
from csviz.costs.matrix import CostMatrix
from csviz.costs.sheet import check_range_count
from csviz.models.fitted import ModelSpec
from csviz.models.rows import Rows
from csviz.runtime.reading.labels import match_labels


class CostRange:
    """Its tables are in the order of the low ends."""

    def __init__(self, given: Any) -> None:
        if not (isinstance(given, tuple | list) and len(given) == 2 and all(isinstance(m, CostMatrix) for m in given)):
            raise InputError("cost_range must be (low, high), two CostMatrix values.")
        self._names: CostMatrix = given[0]
        self._low, self._high = given[0].values, _in_order_of(*given)
        check_range_count(int((self._low < self._high).sum()))
        if len(backwards := np.argwhere(self._low > self._high)):
            action, actual = backwards[0].tolist()
            names = (self._names.actions or range(len(self._low))), (self._names.classes or range(len(self._low)))
            raise InputError(
                f"In cost_range, the cost of predicting {names[0][action]!r} when it is really {names[1][actual]!r} "
                f"has a low end, {self._low[action, actual]:g}, above its high end, {self._high[action, actual]:g}."
            )

    @property
    def has_width(self) -> bool:
        """Whether the two ends differ anywhere."""
        return bool((self._low < self._high).any())

    @property
    def midpoints(self) -> CostMatrix:
        return self._matrix((self._low + self._high) / 2)

    def settled(self, spec: ModelSpec, rows: Rows, seed: int) -> tuple[CostMatrix, Regret | None]:
        """The costs to act on, and their regret unless the two ends are the same."""
        is_ranged = self._low < self._high
        if not is_ranged.any():
            return self.midpoints, None
        places = [(action, actual) for action, actual in np.argwhere(is_ranged).tolist()]
        classes = self._names.classes
        order = np.arange(len(rows.classes)) if classes is None else np.argsort(positions(rows.classes, classes))
        beliefs = Beliefs.of(spec, rows, seed).enough_for(len(places))

        def costs_at(point: Floats) -> CostMatrix:
            values = self._low.copy()
            values[is_ranged] = interpolate(np.array([self._low[is_ranged], self._high[is_ranged]]), point)
            return self._matrix(values)

        def decide(point: Floats) -> Ints:
            fitted = fitted_quietly(spec.with_cost(costs_at(point)), rows)
            chosen = beliefs.decisions_of(fitted, rows, fitted.cost_values_)
            return chosen if classes is None else positions(fitted.actions_, self._names.actions)[chosen]

        regret = weigh_ranges(beliefs, order, self._low, self._high, places, decide if spec.trains_on_costs else None)
        return costs_at(regret.least.point), regret

    def _matrix(self, values: Floats) -> CostMatrix:
        return CostMatrix(values, rows="predicted", classes=self._names.classes, actions=self._names.actions)


def _in_order_of(low: CostMatrix, high: CostMatrix) -> Floats:
    if low.values.shape == high.values.shape:
        if low.classes is None and high.classes is None:
            return high.values
        down = match_labels(low.actions or [None], high.actions or ())
        across = match_labels(low.classes or [None], high.classes or ())
        if None not in (*down, *across):
            return high.values[np.ix_(np.array(down), np.array(across))]
    raise InputError("The two matrices of cost_range must have the same classes and actions.")
