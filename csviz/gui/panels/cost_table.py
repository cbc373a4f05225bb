"""The cost matrix on screen, in which a cell is edited by typing in it or by dragging it.

A drag, like the panel's slider, changes only the cell's factor, which is its number, or the number that multiplies its
formula.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from csviz.common.errors import InputError
from csviz.costs.cell import Cell
from csviz.costs.presets import cell_span
from csviz.costs.sheet import Place
from csviz.experiment.table_model import TableModel
from csviz.gui.panels.assumptions import TypedCost, can_name_assumption
from csviz.gui.panels.matrix import EDIT_TRIGGERS, CellContent, Index, MatrixModel, MatrixView, Role
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import plain_tip
from csviz.readers.costs.cells import UnknownName

Span = tuple[float, float]  # the lowest and highest factor that a cell's slider reaches
TYPING_HINT = "Type a number, a range such as 5..50, or a formula of your columns and of words of your own."
_DRAG_PIXELS = 260  # the length of a drag from one end of a cell's span to the other
_PER_ROW_SHADE = 0.8  # for a cost that differs from row to row, and so has no one size


def set_factor(session: Session, place: Place, factor: float, start: Cell | None = None) -> None:
    """Set a cell's factor, keeping what it multiplies. In a drag from `start`, a range moves and stays a range.

    The factor and `start` are as they are shown, which in a table of gains is as profit.
    """
    action, actual = place
    costs = session.experiment.costs
    shown = start.moved_to(factor) if start else costs.shown_cells[action][actual].with_factor(factor)
    cell = costs.wording.signed(shown)
    session.slide("cost", lambda old: old.with_costs(old.costs.with_cell(action, actual, cell)))


def round_cost(value: float, span: Span) -> float:
    """Round a cost to about a hundredth of the span, and finer near zero, so that dragged costs look typed."""
    highest = span[1]
    magnitude = max(min(abs(value) * 4, highest), highest / 10)
    decimals = 2 - math.floor(math.log10(magnitude) + 0.31)
    return round(value, decimals) + 0.0  # adding zero turns -0.0 into 0.0


def position_to_factor(position: float, span: Span) -> float:
    """Return the factor at a slider position from 0 (or -1) to 1. It grows as the square, as low costs matter more."""
    return round_cost(math.copysign(position**2, position) * span[1], span)


def factor_to_position(factor: float, span: Span) -> float:
    """Return the slider position of a factor, which is the inverse of `position_to_factor`."""
    return math.copysign(math.sqrt(abs(factor) / span[1]), factor)


def is_formula(cell: Cell) -> bool:
    """Return whether a cell holds more than a number or a range."""
    return cell.by_row or cell.formula is not None


class CostModel(MatrixModel):
    """Holds the experiment's cost matrix, with badges where the fitted model decides by other costs than those."""

    refused = Signal(str)  # why the text that was typed is not a cost
    name_wanted = Signal(object, object)  # a refused `TypedCost`, and the `UnknownName` that could be an assumption

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session.palette, parent)
        self._session = session
        self._surcharges: dict[object, float] = {}  # by cell, what the limits add
        self._range_values: dict[object, float] = {}  # by cell, the value in its range that the model decides by
        # Refused text is kept until the next edit, so that a long formula can be corrected.
        self.refused_text: dict[Place, str] = {}
        self._update_costs()
        session.experiment_changed.connect(self._update_costs)
        session.style_changed.connect(self._update_costs)

    def entry(self, action: int, actual: int) -> CellContent:
        """Return a cell's cost and badge."""
        costs = self.palette.costs
        cell = costs.shown_cells[action][actual]
        shade = float(self._shades[action, actual])
        if cell.by_row:  # shade stands for harm, so a right answer's gain has none
            shade = 0.0 if costs.gains and costs.right_actions[actual] == action else _PER_ROW_SHADE
        return CellContent(cell.brief, shade, badge=self.badge((action, actual)), is_formula=is_formula(cell))

    def badge(self, place: object) -> str:
        """Return the value taken for a cell's range and what the limits add to it, such as "as 12 +3.5"."""
        wording = self.palette.costs.wording
        parts = []
        if place in self._range_values:
            parts.append(f"as {wording.number(self._range_values[place])}")
        surcharge = self._surcharges.get(place)
        if surcharge:
            parts.append(wording.change(surcharge, digits=2 if abs(surcharge) < 1 else 3))
        return " ".join(parts)

    def show_model_costs(self, model: TableModel | None) -> bool:
        """Show the value that a model takes for each range, and its surcharges. Return whether those changed."""
        surcharges: dict[object, float] = {}
        range_values: dict[object, float] = {}
        if model is not None:
            if model.surcharges is not None:
                surcharges = {cell: float(value) for cell, value in np.ndenumerate(model.surcharges) if value}
            ranges = zip(model.costs.ranges, model.acted_on, strict=False)
            range_values = {place: value for (place, _), value in ranges}

        has_changed = surcharges != self._surcharges or range_values != self._range_values
        if has_changed:
            self._surcharges = surcharges
            self._range_values = range_values
            self.refresh(self.palette)

        experiment = self._session.experiment
        needs_second_line = bool(surcharges or range_values or experiment.limits)
        if needs_second_line != self.needs_second_line:
            self.needs_second_line = needs_second_line
            self.badges_changed.emit()
        return has_changed

    def sentence(self, action: int, actual: int, emphasise: Callable[[str], str] = str) -> str:
        """Describe a cell's cost and its badge. `emphasise` formats names and sums."""
        costs = self._session.experiment.costs
        text = costs.sentence(action, actual, emphasise)
        range_value = self._range_values.get((action, actual))
        if range_value is not None:
            text += f" The model decides as if it were {emphasise(costs.wording.number(range_value))}."
        surcharge = self._surcharges.get((action, actual))
        if surcharge:
            verb = "add" if costs.wording.signed(surcharge) > 0 else "take off"
            text += f" Limits {verb} {emphasise(costs.amount(abs(surcharge)))}."
        return text

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return a cost in brief for display, and in full for an editor."""
        if role == Role.DisplayRole:
            return self.palette.costs.shown_cells[index.row()][index.column()].brief
        if role == Role.EditRole:
            return str(self.palette.costs.shown_cells[index.row()][index.column()])
        if role == Role.ToolTipRole:
            return plain_tip(f"{self.sentence(index.row(), index.column())} {TYPING_HINT}")
        return super().data(index, role)

    def flags(self, index: Index) -> Qt.ItemFlag:
        """Make every cell editable."""
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """Set a cost from what was typed, or emit `refused`."""
        if role != Role.EditRole or not index.isValid() or self._session.why_costs_are_fixed:
            return False
        return self.enter(TypedCost((index.row(), index.column()), str(value)))

    def enter(self, typed: TypedCost) -> bool:
        """Set a cost and return True, or else emit `refused`, and `name_wanted` if an assumption would mend it."""
        experiment = self._session.experiment
        try:
            edited = typed.applied_to(experiment)
        except InputError as error:
            self.refused_text = {typed.place: typed.text}
            ending = f"The old {'gain' if experiment.costs.gains else 'cost'} stays."
            if isinstance(error, UnknownName) and can_name_assumption(error.name, experiment):
                self.refused.emit(f"No column or assumption is called “{error.name}”. {ending}")
                self.name_wanted.emit(typed, error)
            else:
                self.refused.emit(f"{error} {ending}")
            return False
        return self._session.edit("cost", lambda old: edited)

    def _update_costs(self) -> None:
        """Take the experiment's costs, and shade each cell by how far it is above the cheapest."""
        self.refused_text = {}
        factors = self._session.experiment.costs.factors
        excess = factors - factors.min()
        median_excess = np.sort(excess, axis=None)[excess.size // 2]
        self._shades = 0.9 * excess / max(excess.max(), 4 * median_excess, 1e-300)
        # In a drag the other cells keep their shade until the end, which spares painting them in every frame.
        dragged_cell = self._session.viewpoint.cell if self._session.gesture else None
        self.refresh(self._session.palette, dragged_cell)
        formulas = [cell.brief for cells in self.palette.costs.cells for cell in cells if is_formula(cell)]
        if formulas != self.formulas:
            self.formulas = formulas
            self.badges_changed.emit()


class _Press(NamedTuple):
    """A press of the mouse on a cell, which may become a drag."""

    position: QPoint
    place: Place
    span: Span
    start: Cell


class CostTable(MatrixView):
    """Shows the cost matrix. Its cells can be typed in or dragged."""

    def __init__(self, session: Session, model: CostModel) -> None:
        super().__init__(session, model, "costTable", "Costs")
        self._model = model
        self._press: _Press | None = None
        self._is_dragging = False
        self.setEditTriggers(EDIT_TRIGGERS)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.verticalHeader().setSectionsClickable(True)  # a double click renames the action

    def edit(self, index: Index, *trigger_and_event: Any) -> Any:
        """Open a cell's editor, with the text that was last refused there."""
        was_open = self.indexWidget(index) is not None
        has_started = super().edit(index, *trigger_and_event)
        editor = self.indexWidget(index)
        if not was_open and isinstance(editor, QLineEdit):
            refused_text = self._model.refused_text.get((index.row(), index.column()))
            if refused_text and not editor.isModified():
                editor.setText(refused_text)
            editor.textChanged.connect(lambda: self._widen_editor(editor))
            self._widen_editor(editor)
        return has_started

    def _widen_editor(self, editor: QLineEdit) -> None:
        """Give a long text the table's whole width. Qt grows an editor only rightwards, where there may be no room."""
        text_width = editor.fontMetrics().horizontalAdvance(editor.text() + "000")
        if text_width > self.horizontalHeader().defaultSectionSize():
            editor.setFixedWidth(self.viewport().width())
            editor.move(0, editor.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Remember the pressed cell, in case a drag follows."""
        super().mousePressEvent(event)
        position = event.position().toPoint()
        index = self.indexAt(position)
        if event.button() == Qt.MouseButton.LeftButton and index.isValid():
            costs = self.session.experiment.costs
            action = index.row()
            actual = index.column()
            span = cell_span(costs, action, actual)
            self._press = _Press(position, (action, actual), span, start=costs.shown_cells[action][actual])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Raise the pressed cost as the pointer moves right or up."""
        press = self._press
        if press is None:
            return
        if press.place != self.session.viewpoint.cell:  # the table changed its shape during the drag
            return
        offset = event.position().toPoint() - press.position
        if not self._is_dragging and offset.manhattanLength() >= QApplication.startDragDistance():
            self._is_dragging = True
            self.session.set_dragging(True)
        if self._is_dragging:
            position = factor_to_position(press.start.factor, press.span) + (offset.x() - offset.y()) / _DRAG_PIXELS
            if press.span[0] == 0:
                position = max(position, 0)
            set_factor(self.session, press.place, position_to_factor(position, press.span), press.start)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End the drag, if there was one."""
        super().mouseReleaseEvent(event)
        self._press = None
        if self._is_dragging:
            self._is_dragging = False
            self.session.set_dragging(False)
