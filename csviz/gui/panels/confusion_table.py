"""The view of the confusion matrix, which turns keys, drags and its menu into limits."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from csviz.common.text import whole_name
from csviz.constraints.limit import Place
from csviz.gui.panels.confusion import LimitModel, select_limit
from csviz.gui.panels.matrix import EDIT_TRIGGERS, MatrixView
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import with_accessible_name

_DRAG_PIXELS = 140  # the length of a drag that takes a limit from its starting value down to zero
_MIN_DRAG_SCALE = 0.05  # so that a share near zero can be dragged up


class _Press(NamedTuple):
    """A press of the mouse on a cell or margin, which may become a drag."""

    position: QPoint  # on the screen, because the table may shift as the sentences above it come and go
    place: Place
    start_share: float


class ConfusionTable(MatrixView):
    """Shows the confusion matrix. Its cells and margins can be typed in or dragged to set a limit."""

    floor_wanted = Signal(int)  # the action on whose precision the user wants to set a floor

    def __init__(self, session: Session, model: LimitModel) -> None:
        super().__init__(session, model, "confusionTable", "Confusion", lines_per_cell=2)
        self._model = model
        self._press: _Press | None = None
        self._is_dragging = False
        self.margin_editor: QLineEdit | None = None  # Qt has no editor for headings
        self.setEditTriggers(EDIT_TRIGGERS)
        self._viewports = (self.viewport(), self.horizontalHeader().viewport(), self.verticalHeader().viewport())
        self._mouse_filter = _MouseFilter(self)
        for viewport in self._viewports:
            viewport.setCursor(Qt.CursorShape.SizeVerCursor)
            viewport.installEventFilter(self._mouse_filter)

    def edit_limit(self, place: Place) -> None:
        """Open an editor for the limit on a cell or margin."""
        action, actual = _indices(place)
        if action is not None and actual is not None:
            self.edit(self._model.index(action, actual))
            return
        self._close_margin_editor()
        editor = QLineEdit(self._model.edit_text(place), self, placeholderText="5%")
        self.margin_editor = editor
        with_accessible_name(editor, f"Limit on the share {self._model.limit_at(place).subject()}")
        editor.setGeometry(self._margin_editor_rect(place, editor.sizeHint().height()))
        editor.editingFinished.connect(partial(self._commit_margin_editor, editor, place))
        editor.show()
        editor.selectAll()
        editor.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Remove the selected cell's limit on Delete or Backspace."""
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.currentIndex().isValid():
            self._model.setData(self.currentIndex(), "")
        elif self.margin_editor is None:  # that editor passes on the Enter that ends it
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        """Close the margin's editor on Escape."""
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and self.margin_editor:
            self._close_margin_editor()
            event.accept()
            return True
        return super().event(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offer to limit the selected cell, its column or its row, or to set a floor on its action's precision."""
        cell = self.session.viewpoint.cell
        if not (self._model.accepts_limits and cell):
            return
        action, actual = cell
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for place in (cell, (None, actual), (action, None)):
            subject = self._model.limit_at(place).subject(_menu_text)
            menu.addAction(f"Limit the share {subject}…", partial(self.edit_limit, place))
        costs = self._model.palette.costs
        if not costs.is_extra(action):
            title = f"Set a floor on the precision of {_menu_text(costs.actions[action])}…"
            menu.addAction(title, lambda: self.floor_wanted.emit(action))
        menu.popup(event.globalPos())

    def handle_mouse(self, viewport: QObject, event: QMouseEvent) -> bool:
        """Handle a mouse event on the cells or on either margin. Return whether Qt should now ignore it."""
        if event.type() == QEvent.Type.MouseMove:
            self._drag_to(event.globalPosition().toPoint())
            return self._press is not None
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._end_drag()
            return False
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        place = self._place_at(viewport, event.position().toPoint())
        if place is None:
            return False
        is_margin = None in place
        if is_margin and event.type() == QEvent.Type.MouseButtonDblClick:
            self.edit_limit(place)
            return True
        limit = self._model.limits.get(place)
        if limit:
            select_limit(self.session, limit)
        self._press = _Press(event.globalPosition().toPoint(), place, self._model.drag_start(place))
        return False

    def _drag_to(self, position: QPoint) -> None:
        """Loosen the pressed limit as the pointer moves right or up, and tighten it as it moves left or down."""
        press = self._press
        if press is None or not self._model.accepts_limits:
            return
        offset = position - press.position
        if not self._is_dragging and offset.manhattanLength() >= QApplication.startDragDistance():
            self._is_dragging = True
            self.session.set_dragging(True)
        action, actual = _indices(press.place)
        is_in_table = (action or 0) < self._model.rowCount() and (actual or 0) < self._model.columnCount()
        if self._is_dragging and is_in_table:
            change = (offset.x() - offset.y()) / _DRAG_PIXELS * max(press.start_share, _MIN_DRAG_SCALE)
            self._model.drag_limit(press.place, press.start_share + change)

    def _end_drag(self) -> None:
        """Forget the press, and end the drag if it became one."""
        self._press = None
        if self._is_dragging:
            self._is_dragging = False
            self.session.set_dragging(False)

    def _place_at(self, viewport: QObject, position: QPoint) -> Place | None:
        """Return the cell or margin at a position in one of the viewports, if it can be given a limit."""
        cells, column_headings, _ = self._viewports
        action = self.rowAt(position.y())
        actual = self.columnAt(position.x())
        place: Place
        if viewport is cells:
            place = (action, actual)
        elif viewport is column_headings:
            place = (None, actual)
        else:
            place = (action, None)
        is_in_table = -1 not in place
        return place if self._model.accepts_limits and is_in_table else None

    def _margin_editor_rect(self, place: Place, height: int) -> QRect:
        """Return where the editor for a margin goes, which is over its heading."""
        action, actual = _indices(place)
        width = 5 * self.fontMetrics().height()
        if action is None:
            left = self.verticalHeader().width() + self.columnViewportPosition(actual or 0)
            return QRect(min(left, self.width() - width), 0, width, height)
        top = self.horizontalHeader().height() + self.rowViewportPosition(action)
        return QRect(0, top, width, height)

    def _commit_margin_editor(self, editor: QLineEdit, place: Place) -> None:
        """Close a margin's editor and set the limit from its text, unless it has been closed already."""
        if editor is self.margin_editor:
            self._close_margin_editor()
            self._model.enter(place, editor.text())

    def _close_margin_editor(self) -> None:
        """Close the margin's editor, if there is one, without using its text."""
        editor = self.margin_editor
        self.margin_editor = None
        if editor:
            if editor.hasFocus():
                self.setFocus()
            editor.hide()
            editor.deleteLater()


def _indices(place: Place) -> tuple[int | None, int | None]:
    """Return the row and the column of a place in the table. A floor on precision has only a row."""
    action, actual = place
    return action, actual if isinstance(actual, int) else None


def _menu_text(name: str) -> str:
    """Return a name for a menu entry, in which a single ampersand would mark a shortcut."""
    return whole_name(name).replace("&", "&&")


class _MouseFilter(QObject):
    """Passes mouse events to the table, so that one drag serves the cells and both margins, which are three widgets."""

    def __init__(self, table: ConfusionTable) -> None:
        super().__init__(table)
        self._table = table

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Let the table handle a mouse event first."""
        return isinstance(event, QMouseEvent) and self._table.handle_mouse(watched, event)
