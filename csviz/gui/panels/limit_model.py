"""The confusion matrix with its limits: what is typed into a cell or a margin sets one."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from csviz.common.errors import InputError
from csviz.common.text import shortened
from csviz.costs.labels import as_number
from csviz.costs.limit import Limit, Measure, Place, measure, parse_share, percent
from csviz.evaluation.frontier import selected_limit
from csviz.evaluation.limits import heading, limit_that_allows, tightest_limit
from csviz.experiment.result import Result
from csviz.gui.panels.confusion import ConfusionModel
from csviz.gui.panels.matrix import Entry, Index, Role
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import plain_tip


def rounded_share(share: float) -> float:
    """So that a dragged or clicked limit looks typed."""
    return min(max(round(share, 2 if share >= 0.1 else 3), 0.0), 1.0)


def select_limit(session: Session, limit: Limit) -> None:
    """Select a cell that stands for it."""
    experiment, costs = session.experiment, session.experiment.costs
    cells = [(a, j) for a, j in np.argwhere(limit.cells(costs.actions, costs.classes)).tolist()]
    for cell in sorted(cells, key=lambda cell: (cell != session.viewpoint.cell, cell[0] == cell[1])):
        if (number := selected_limit(experiment, cell)) is not None and experiment.limits[number] == limit:
            session.change_view(cell=cell)
            return


class LimitModel(ConfusionModel):
    """The counts, with each limit marked in its cell or margin."""

    refused = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session.palette, parent)
        self._session = session
        self.limits: dict[Place, Limit] = {}
        self.result: Result | None = None  # whose counts are shown
        session.experiment_changed.connect(self._follow)
        self.modelReset.connect(self._follow)

    @property
    def takes_limits(self) -> bool:
        return self._outcome is not None and self._has_present_shape and not self._session.state.opened

    @property
    def _has_present_shape(self) -> bool:
        shown, costs = self.palette.costs, self._session.experiment.costs
        return (shown.actions, shown.classes) == (costs.actions, costs.classes)

    def limit_at(self, place: Place, at_most: float = 1.0) -> Limit:
        return Limit.at(place, self.palette.costs.actions, at_most)

    def measured(self, place: Place) -> Measure:
        assert self._outcome is not None
        return measure(self.limit_at(place), self.palette.costs, self._outcome)

    def drag_start(self, place: Place) -> float:
        """Return the limit from which a drag starts: the present one, or else one that leaves the count as it is."""
        if place in self.limits:
            return self.limits[place].at_most
        share = float(np.nan_to_num(self.measured(place).share))
        return share if self.result is None else limit_that_allows(self.result, self.limit_at(place), share)

    def drag_limit(self, place: Place, share: float) -> None:
        """Set a limit as a drag does, which stops at the tightest one that the rows can promise."""
        tightest = 0.0 if self.result is None else tightest_limit(self.result, self.limit_at(place))
        self.set_limit(place, max(rounded_share(share), tightest))

    def set_limit(self, place: Place, share: float) -> bool:
        if was_set := self._session.edit("limit", lambda old: old.with_limit(place, share)):
            select_limit(self._session, self.limit_at(place, share))
        return was_set

    def enter(self, place: Place, value: Any) -> bool:
        """A count of the rows shown, or a share such as "5%". Nothing removes the limit."""
        if not self.takes_limits:
            return False
        if not (text := "" if value is None else str(value).strip().removeprefix("≤").removeprefix("<=").strip()):
            return self._session.edit("remove limit", lambda old: old.with_limit(place, None))
        if place in self.limits and text == self.typed(place):
            return True  # left as it was, so its rounding must not change it
        try:
            return self.set_limit(place, self._share(place, text, isinstance(value, str) and self._mode == "shares"))
        except InputError as error:
            self.refused.emit(str(error))
            return False

    def typed(self, place: Place) -> str:
        return percent(self.limits[place].at_most, 4) if place in self.limits else ""

    def entry(self, action: int, actual: int) -> Entry:
        entry = super().entry(action, actual)
        return replace(entry, change="", mark=mark) if (mark := self.mark((action, actual))) else entry

    def mark(self, place: Place) -> str:
        return f"≤{percent(self.limits[place].at_most, 2)}" if place in self.limits else ""

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        place = (index.row(), index.column())
        if role == Role.EditRole:
            return self.typed(place)
        if role == Role.AccessibleDescriptionRole and place in self.limits:
            return heading(self.limits[place])
        return super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.ToolTipRole or not (self.takes_limits and 0 <= section < self.rowCount()):
            return super().headerData(section, orientation, role)
        is_class = orientation == Qt.Orientation.Horizontal
        subject = self.limit_at((None, section) if is_class else (section, None)).subject()
        return plain_tip(f"Drag down, or double-click and type, to limit the share {subject}")

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if self.takes_limits else super().flags(index)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        return role == Role.EditRole and index.isValid() and self.enter((index.row(), index.column()), value)

    def _share(self, place: Place, text: str, in_percent: bool) -> float:
        number, rows = as_number(text), self.measured(place).rows
        if text.endswith("%") or (number is not None and in_percent):
            return parse_share(text.removesuffix("%") + "%")
        if number is not None and 0 < number < 1:
            return float(number)
        if number is None or not 0 <= number <= rows or not rows:
            counts = f"a count from 0 to {rows:,}, or " * bool(rows)
            raise InputError(f"{shortened(text, 30)!r} is not a limit. Type {counts}a share such as 5%.")
        return float(number) / rows

    def _follow(self) -> None:
        limits = self._session.experiment.limits_by_place if self._has_present_shape else {}
        if limits != self.limits:
            self.limits = limits
            self.refresh(self.palette)
            self.marks_changed.emit()
