"""Shows where the keyboard's focus is, and moves it from pane to pane."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QPen, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QMenuBar,
    QSlider,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

SHOWS_OWN_FOCUS = "showsOwnFocus"  # the property of a widget that paints its own mark of focus
# The style sheet marks the focus of these.
_STYLED_WIDGETS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QMenu, QMenuBar, QSlider, QTabBar)
_RING_WIDTH = 2


class FocusMarker(QObject):
    """Draws a ring in whichever widget of a window and its dialogs has the focus, unless it shows that itself."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._ring: _Ring | None = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._move_ring)

    def _move_ring(self, previous: QWidget | None, focused: QWidget | None) -> None:
        """Take the ring from the widget that has lost the focus, and give one to the widget that has gained it."""
        if self._ring is not None and isValid(self._ring):
            self._ring.hide()
            self._ring.deleteLater()
        self._ring = None
        if focused is not None and self._needs_ring(focused):
            self._ring = _Ring(focused)

    def _needs_ring(self, widget: QWidget) -> bool:
        """Return whether a widget is one of this window's, and would not otherwise show its focus."""
        if isinstance(widget, _STYLED_WIDGETS) or widget.property(SHOWS_OWN_FOCUS) or widget.isWindow():
            return False
        top = widget.window()
        is_popup = top.windowType() == Qt.WindowType.Popup
        return not is_popup and self._window in (top, top.parentWidget())


class _Ring(QWidget):
    """A line along the inside of its parent's edge. It covers nothing else, so it does not slow the parent's frames."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._target = parent
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        parent.installEventFilter(self)
        self._fit()
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep to the parent's size."""
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the line in the accent colour."""
        inset = _RING_WIDTH / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QApplication.palette().color(QPalette.ColorRole.Highlight), _RING_WIDTH))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 3, 3)

    def _fit(self) -> None:
        """Cover the parent's edge, and leave a hole over the rest."""
        outer = self._target.rect()
        inset = _RING_WIDTH + 1
        self.setGeometry(outer)
        self.setMask(QRegion(outer) - QRegion(outer.adjusted(inset, inset, -inset, -inset)))


def focus_next_pane(main_controls: Mapping[QWidget, QWidget | None], step: int) -> None:
    """Move the focus to the next pane that can take it, or with a `step` of -1 to the previous one.

    `main_controls` holds the panes in order, each with the control that gets the focus, or None for its first.
    """
    panes = list(main_controls)
    focused = panes[0].window().focusWidget()
    start = next((index for index, pane in enumerate(panes) if focused and pane.isAncestorOf(focused)), -1)
    for distance in range(1, len(panes) + 1):
        pane = panes[(start + step * distance) % len(panes)]
        for widget in (main_controls[pane], *pane.findChildren(QWidget)):
            if widget and widget.isVisible() and widget.isEnabled() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                widget.setFocus(Qt.FocusReason.TabFocusReason)
                return
