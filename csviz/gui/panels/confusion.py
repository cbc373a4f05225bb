"""The confusion matrix, and how each cell differs from another result's."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from csviz.common.arrays import Floats
from csviz.common.text import format_count, format_number
from csviz.costs.outcome import Outcome
from csviz.figures.palette import Palette
from csviz.gui.panels.matrix import Entry, Index, MatrixModel, Role

_FEW_CLASSES = 8


class ConfusionModel(MatrixModel):
    def __init__(self, palette: Palette, parent: QWidget) -> None:
        super().__init__(palette, parent)
        self._outcome: Outcome | None = None
        self._other: Outcome | None = None
        self._other_name = ""
        self._mode = "counts"
        self._values = self._changes = self._shades = list[list[float]]()  # quicker than arrays, a cell at a time

    def show_outcome(
        self, palette: Palette, outcome: Outcome | None, mode: str, other: Outcome | None = None, other_name: str = ""
    ) -> None:
        self._outcome, self._other, self._other_name, self._mode = outcome, other, other_name, mode
        if outcome is not None:
            values, burden = self._table(outcome), outcome.burden
            self._values, self._changes = values.tolist(), (values - self._table(other or outcome)).tolist()
            self._shades = (0.9 * (burden / (burden.max() or 1)) ** 0.7).tolist()
        self.refresh(palette)

    def entry(self, action: int, actual: int) -> Entry:
        if self._outcome is None:
            return Entry("–", 0)
        value, change = self._values[action][actual], self._changes[action][actual]
        size = _spelt(abs(change), self._mode)
        shown_change = "" if not size.strip("0.%") else f"{'+' if change > 0 else '−'}{size}"
        if value == 0 and not shown_change and self.columnCount() > _FEW_CLASSES:
            return Entry("·", 0)  # a large table is mostly zeros, which would hide the rest
        return Entry(_spelt(value, self._mode), self._shades[action][actual], shown_change)

    def sentence(self, action: int, actual: int, mark: Callable[[str], str] = str) -> str:
        """Read out one cell: its count, how that has changed, and what it costs. `mark` sets off names and sums."""
        outcome = self._outcome
        costs = self.palette.costs
        if outcome is None:
            return ""
        count = outcome.confusion[action, actual]
        unit = outcome.counted_unit
        if outcome.is_randomised:
            amount = f"On average {count:,.1f} {unit}s"
        else:
            amount = f"{format_count(count)} {unit}{'s' * int(count != 1)}"
        verb = "was" if count == 1 else "were"
        deed = "predicted as" if action < len(costs.classes) else "sent to"
        said = f"{amount} of {mark(costs.classes[actual])} {verb} {deed} {mark(costs.actions[action])}"
        change = round(float(count - self._other.confusion[action, actual]), 1) if self._other else 0
        if change:
            said += f", {format_number(abs(change))} {'more' if change > 0 else 'fewer'} than {self._other_name}"

        bill = outcome.bill[action, actual]
        if not bill:
            return f"{said}."
        price = f"{'costs' if bill > 0 else 'earns'} {mark(costs.amount(abs(bill)))}"
        if outcome.class_multipliers is None:
            return f"{said}. That {price}."
        multiplier = format_number(outcome.class_multipliers[actual])
        return f"{said}. At the class shares in use a {unit} counts as {multiplier}, so that {price}."

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.UserRole:
            return None if self._outcome is None else self._outcome.confusion[index.row(), index.column()].item()
        return super().data(index, role)

    def _table(self, outcome: Outcome) -> Floats:
        return np.asarray(
            getattr(outcome, {"counts": "confusion", "shares": "shares", "cost": "bill"}[self._mode]), float
        )


@lru_cache(maxsize=1024)
def _spelt(value: float, mode: str) -> str:
    return f"{value:.0%}" if mode == "shares" else format_number(round(value, 1) if mode == "counts" else value)
