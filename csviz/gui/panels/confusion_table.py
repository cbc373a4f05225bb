"""The confusion table, whose cells and margins can be typed in or dragged to set a limit."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QTableView

from csviz.common.text import shortened
from csviz.costs.limit import Place
from csviz.gui.panels.limit_model import LimitModel, select_limit
from csviz.gui.panels.matrix import MatrixView
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import named

_DRAG_PIXELS = 140  # from where a drag starts down to zero
_LEAST_REACH = 0.05  # so that a share near zero can be dragged up


class ConfusionTable(MatrixView):
    def __init__(self, session: Session, model: LimitModel) -> None:
        super().__init__(session, model, "confusionTable", "Confusion", lines=2)
        self._model = model
        self._pressed: tuple[QPoint, Place, float] | None = None
        self._dragging = False
        self.margin_editor: QLineEdit | None = None
        triggers = QTableView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)
        self._surfaces = (self.viewport(), self.horizontalHeader().viewport(), self.verticalHeader().viewport())
        self._watcher = _MouseWatcher(self)
        for surface in self._surfaces:
            surface.setCursor(Qt.CursorShape.SizeVerCursor)
            surface.installEventFilter(self._watcher)

    def edit_limit(self, place: Place) -> None:
        if None not in place:
            self.edit(self._model.index(*place))  # type: ignore[arg-type]
            return
        self._close_margin_editor()
        editor = self.margin_editor = QLineEdit(self._model.typed(place), self, placeholderText="5%")
        named(editor, f"Limit on the share {self._model.limit_at(place).subject()}")
        editor.setGeometry(self._margin_box(place, editor.sizeHint().height()))
        editor.editingFinished.connect(partial(self._margin_typed, editor, place))
        editor.show()
        editor.selectAll()
        editor.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.currentIndex().isValid():
            self._model.setData(self.currentIndex(), "")
        elif self.margin_editor is None:  # it passes on the Enter that ends it
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and getattr(self, "margin_editor", None):
            self._close_margin_editor()
            event.accept()
            return True
        return super().event(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not (self._model.takes_limits and (cell := self.session.viewpoint.cell)):
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for place in (cell, (None, cell[1]), (cell[0], None)):
            subject = self._model.limit_at(place).subject(lambda name: shortened(name, 30).replace("&", "&&"))
            menu.addAction(f"Limit the share {subject}…", partial(self.edit_limit, place))
        menu.popup(event.globalPos())

    def follow_mouse(self, surface: QObject, event: QMouseEvent) -> bool:
        """Whether the event is used up. Positions are global, since the table may shift as sentences come and go."""
        kind, at = event.type(), event.globalPosition().toPoint()
        if kind == QEvent.Type.MouseMove:
            self._drag_to(at)
            return self._pressed is not None
        if kind == QEvent.Type.MouseButtonRelease:
            self._pressed = None
            if self._dragging:
                self._dragging = False
                self.session.set_dragging(False)
        elif event.button() == Qt.MouseButton.LeftButton and (
            place := self._place(surface, event.position().toPoint())
        ):
            if kind == QEvent.Type.MouseButtonDblClick and None in place:
                self.edit_limit(place)
                return True
            limit = self._model.limits.get(place)
            if limit:
                select_limit(self.session, limit)
            self._pressed = (at, place, self._model.drag_start(place))
        return False

    def _drag_to(self, at: QPoint) -> None:
        if self._pressed is None or not self._model.takes_limits:
            return
        origin, place, start = self._pressed
        moved = at - origin
        if not self._dragging and moved.manhattanLength() >= QApplication.startDragDistance():
            self._dragging = True
            self.session.set_dragging(True)
        if self._dragging and max(place[0] or 0, place[1] or 0) < self._model.rowCount():
            change = (moved.x() - moved.y()) / _DRAG_PIXELS * max(start, _LEAST_REACH)
            self._model.drag_limit(place, start + change)

    def _place(self, surface: QObject, at: QPoint) -> Place | None:
        cells, top, _ = self._surfaces
        action, actual = self.rowAt(at.y()), self.columnAt(at.x())
        place = (action, actual) if surface is cells else (None, actual) if surface is top else (action, None)
        return place if self._model.takes_limits and -1 not in place else None

    def _margin_box(self, place: Place, height: int) -> QRect:
        (action, actual), names = place, self.verticalHeader().width()
        width = 5 * self.fontMetrics().height()
        if action is None:
            return QRect(min(names + self.columnViewportPosition(actual or 0), self.width() - width), 0, width, height)
        return QRect(0, self.horizontalHeader().height() + self.rowViewportPosition(action), width, height)

    def _margin_typed(self, editor: QLineEdit, place: Place) -> None:
        if editor is self.margin_editor:
            self._close_margin_editor()
            self._model.enter(place, editor.text())

    def _close_margin_editor(self) -> None:
        editor, self.margin_editor = self.margin_editor, None
        if editor:
            if editor.hasFocus():
                self.setFocus()
            editor.hide()
            editor.deleteLater()


class _MouseWatcher(QObject):
    """One drag for the cells and both margins, which are three widgets."""

    def __init__(self, table: ConfusionTable) -> None:
        super().__init__(table)
        self._table = table

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return isinstance(event, QMouseEvent) and self._table.follow_mouse(watched, event)
