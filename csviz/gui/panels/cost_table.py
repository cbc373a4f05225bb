"""The cost table, whose cells can be typed in or dragged."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QTableView, QWidget

from csviz.common.errors import InputError
from csviz.common.text import format_number
from csviz.costs.cell import Cell
from csviz.costs.presets import cell_span
from csviz.costs.sheet import Place
from csviz.experiment.encoded import check_rows
from csviz.experiment.table_model import TableModel
from csviz.gui.panels.matrix import Entry, Index, MatrixModel, MatrixView, Role
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import plain_tip
from csviz.readers.costs.cells import parse_cell

TYPING_HINT = "Type a number, a range such as 5..50, or a formula of your columns."
_LONGEST_LINE = 14  # characters of a formula, beyond which it takes two lines
_DRAG_PIXELS = 260  # from one end of a cell's span to the other


def set_factor(session: Session, place: Place, factor: float, start: Cell | None = None) -> None:
    """Set a cell's number, keeping what it multiplies. In a drag from `start`, a range moves and stays a range."""
    cell = start.moved_to(factor) if start else session.experiment.costs.cells[place[0]][place[1]].with_factor(factor)
    session.slide("cost", lambda old: old.with_costs(old.costs.with_cell(*place, cell)))


def rounded(value: float, span: tuple[float, float]) -> float:
    """To about a hundredth of the span, and finer near zero, so that dragged costs look typed."""
    size = max(min(abs(value) * 4, span[1]), span[1] / 10)
    return round(value, 2 - math.floor(math.log10(size) + 0.31)) + 0.0


def factor_at(position: float, span: tuple[float, float]) -> float:
    """The cost at a position from 0 (or -1) to 1. It grows as the square, because low costs matter more."""
    return rounded(math.copysign(position**2, position) * span[1], span)


def position_of(factor: float, span: tuple[float, float]) -> float:
    return math.copysign(math.sqrt(abs(factor) / span[1]), factor)


class CostModel(MatrixModel):
    refused = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session.palette, parent)
        self._session = session
        self._surcharges: dict[object, float] = {}
        self._acted_on: dict[object, float] = {}
        self.mistyped: dict[Place, str] = {}  # kept until the next edit, so that a long formula can be corrected
        self._follow()
        session.experiment_changed.connect(self._follow)
        session.style_changed.connect(self._follow)

    def entry(self, action: int, actual: int) -> Entry:
        cell = self.palette.costs.cells[action][actual]
        shade = 0.8 if cell.by_row else float(self._shades[action, actual])
        text, mark = cell.brief, self.mark((action, actual))
        if cell.formula and not mark and len(text) > _LONGEST_LINE and " " in text:
            spaces = (at for at, letter in enumerate(text) if letter == " ")
            middle = min(spaces, key=lambda at: abs(at - 0.45 * len(text)))
            return Entry(text[:middle], shade, text[middle + 1 :])
        return Entry(text, shade, mark=mark)

    def mark(self, place: tuple[int | None, int | None]) -> str:
        acted = f"as {format_number(self._acted_on[place])}" if place in self._acted_on else ""
        added = f"+{format_number(size, 2 if size < 1 else 3)}" if (size := self._surcharges.get(place)) else ""
        return f"{acted} {added}".strip()

    def show_implied(self, model: TableModel | None) -> bool:
        """What it takes each range to be, and what the limits add to each cost. Says whether that is new."""
        experiment = self._session.experiment
        added = () if model is None or model.surcharges is None else np.ndenumerate(model.surcharges)
        surcharges: dict[object, float] = {cell: float(value) for cell, value in added if value}
        settled = zip(model.costs.ranges, model.acted_on, strict=False) if model else ()
        acted_on: dict[object, float] = {place: value for (place, _), value in settled}
        if is_new := (surcharges, acted_on) != (self._surcharges, self._acted_on):
            self._surcharges, self._acted_on = surcharges, acted_on
            self.refresh(self.palette)
        if self.has_marks != (wanted := bool(surcharges or acted_on or experiment.limits or experiment.costs.formulas)):
            self.has_marks = wanted
            self.marks_changed.emit()
        return is_new

    def sentence(self, action: int, actual: int, mark: Callable[[str], str] = str) -> str:
        costs, added = self._session.experiment.costs, self._surcharges.get((action, actual))
        said, acted = costs.sentence(action, actual, mark), self._acted_on.get((action, actual))
        said += "" if acted is None else f" The model decides as if it were {mark(format_number(acted))}."
        return said + (f" Limits add {mark(costs.amount(added))}." if added else "")

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.palette.costs.cells[index.row()][index.column()].brief
        if role == Role.EditRole:
            return str(self.palette.costs.cells[index.row()][index.column()])
        if role == Role.ToolTipRole:
            return plain_tip(f"{self.sentence(index.row(), index.column())} {TYPING_HINT}")
        return super().data(index, role)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if role != Role.EditRole or not index.isValid() or self._session.state.opened:
            return False
        experiment, place = self._session.experiment, (index.row(), index.column())
        columns = (*experiment.data.feature_columns, *experiment.data.columns)  # features first, for a message
        numeric = list(dict.fromkeys(column.name for column in columns if column.categories is None))
        try:
            changed = experiment.with_costs(experiment.costs.with_cell(*place, parse_cell(str(value), numeric)))
            check_rows(changed.costs.formulas, changed.data)
        except InputError as error:
            self.mistyped = {place: str(value)}
            self.refused.emit(f"{error} The old cost stays.")
            return False
        return self._session.edit("cost", lambda old: changed)

    def _follow(self) -> None:
        self.mistyped = {}
        factors = self._session.experiment.costs.factors
        above = factors - factors.min()
        self._shades = 0.9 * above / max(above.max(), 4 * np.sort(above, axis=None)[above.size // 2], 1e-300)
        # In a drag the other cells keep their shade until the end, which spares painting them in every frame.
        self.refresh(self._session.palette, self._session.viewpoint.cell if self._session.gesture else None)


class CostTable(MatrixView):
    def __init__(self, session: Session, model: CostModel) -> None:
        super().__init__(session, model, "costTable", "Costs")
        self._pressed: tuple[QPoint, tuple[int, int], tuple[float, float], Cell] | None = None
        self._costs, self._dragging = model, False
        triggers = QTableView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)

    def edit(self, index: Index, *trigger_and_event: Any) -> Any:
        was_open = self.indexWidget(index) is not None
        began = super().edit(index, *trigger_and_event)
        if not was_open and isinstance(editor := self.indexWidget(index), QLineEdit):
            mistyped = self._costs.mistyped.get((index.row(), index.column()))
            if mistyped and not editor.isModified():
                editor.setText(mistyped)
            editor.textChanged.connect(lambda: self._widen(editor))
            self._widen(editor)
        return began

    def _widen(self, editor: QLineEdit) -> None:
        """Qt lets an editor grow only to the right, where the last column has no room."""
        room, needed = self.viewport().width(), editor.fontMetrics().horizontalAdvance(editor.text() + "000")
        if needed > self.horizontalHeader().defaultSectionSize():
            editor.setFixedWidth(room)
            editor.move(0, editor.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and index.isValid():
            costs, cell = self.session.experiment.costs, (index.row(), index.column())
            self._pressed = (event.position().toPoint(), cell, cell_span(costs, *cell), costs.cells[cell[0]][cell[1]])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            return
        origin, cell, span, start = self._pressed
        moved = event.position().toPoint() - origin
        if cell != self.session.viewpoint.cell:  # the table changed its shape under the hand
            return
        if not self._dragging and moved.manhattanLength() >= QApplication.startDragDistance():
            self._dragging = True
            self.session.set_dragging(True)
        if self._dragging:
            position = position_of(start.factor, span) + (moved.x() - moved.y()) / _DRAG_PIXELS
            set_factor(self.session, cell, factor_at(max(position, 0) if span[0] == 0 else position, span), start)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._pressed = None
        if self._dragging:
            self._dragging = False
            self.session.set_dragging(False)
