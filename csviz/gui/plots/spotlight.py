"""One plot over the whole window. The plot itself is moved there, so all that it does keeps working."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QBoxLayout, QSlider, QWidget
from shiboken6 import isValid

from csviz.gui.widgets.controls import column, row

_ANY_SIZE = 2**24 - 1


class Spotlight(QWidget):
    changed = Signal()

    def __init__(self, covered: QWidget, companions: Sequence[QWidget]) -> None:
        """The `companions` come along, in a row under the plot."""
        super().__init__(covered.window())
        self.plot: QWidget | None = None
        self._focused: QWidget | None = None
        self._covered, self._companions = covered, companions
        self._places: list[_Place] = []
        self._above, self._under = column(), row(spacing=18)
        layout = column(self._above, self._under)
        layout.setStretch(0, 1)
        layout.setContentsMargins(16, 8, 16, 8)
        self.setLayout(layout)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        covered.installEventFilter(self)
        self.hide()

    def enlarge(self, plot: QWidget, with_companions: bool) -> None:
        self.shrink()
        self.plot, self._focused = plot, self.window().focusWidget()
        self._places = [_Place(plot, self._above)]
        self._places += [_Place(one, self._under) for one in self._companions if with_companions and one.isEnabled()]
        self._above.setStretch(0, 1)
        self._places[0].left.connect(self.shrink, Qt.ConnectionType.QueuedConnection)
        self.setGeometry(self._covered.geometry())
        self.show()
        self.raise_()
        plot.setFocus()
        self.changed.emit()

    def shrink(self) -> None:
        if self.plot is None:
            return
        places, self._places, self.plot = self._places, [], None
        for place in places:
            place.take_back(self)
        self.hide()
        if self._focused and isValid(self._focused):
            self._focused.setFocus()
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._covered.geometry())
        return False


class _Place(QWidget):
    """Stands where a widget was, while that is lent to another layout."""

    left = Signal()  # the place has gone from view, or the widget has been hidden or taken away

    def __init__(self, widget: QWidget, borrower: QBoxLayout) -> None:
        super().__init__()
        self._widget, self._limits = widget, (widget.minimumSize(), widget.maximumSize())
        self.setMinimumSize(widget.minimumSize())
        _swap(widget, self)
        self.show()
        widget.setMinimumHeight(0)
        widget.setMaximumHeight(_ANY_SIZE)
        borrower.addWidget(widget, int(widget.hasHeightForWidth() or isinstance(widget, QSlider)))
        widget.show()
        widget.installEventFilter(self)

    def take_back(self, borrower: QWidget) -> None:
        widget, is_hidden = self._widget, self._widget.isHidden()
        widget.removeEventFilter(self)
        self.blockSignals(True)
        if widget.parentWidget() is borrower:
            widget.setMinimumSize(self._limits[0])
            widget.setMaximumSize(self._limits[1])
            _swap(self, widget)
            widget.setHidden(is_hidden)
        self.hide()
        self.deleteLater()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.left.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.HideToParent, QEvent.Type.ParentChange):
            self.left.emit()
        return False


def _swap(old: QWidget, new: QWidget) -> None:
    parent = old.parentWidget()
    layout = parent.layout() if parent else None
    assert layout is not None
    layout.replaceWidget(old, new)
