"""The overlay that enlarges one plot over the whole window.

The plot itself is moved there, not copied, so all that it does keeps working. A placeholder keeps its place meanwhile.
"""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QBoxLayout, QSlider, QWidget
from shiboken6 import isValid

from csviz.gui.widgets.controls import column, row

_MAX_WIDGET_SIZE = 2**24 - 1  # Qt's QWIDGETSIZE_MAX, which means no maximum


class Spotlight(QWidget):
    """Covers a widget with the enlarged plot, and is hidden while there is none."""

    changed = Signal()  # a plot has been enlarged or put back

    def __init__(self, covered: QWidget, companions: Sequence[QWidget]) -> None:
        """Create the overlay for `covered`. The `companions` are widgets that may come along, in a row below."""
        super().__init__(covered.window())
        self.plot: QWidget | None = None
        self._covered = covered
        self._companions = companions
        self._previous_focus: QWidget | None = None
        self._placeholders: list[_Placeholder] = []

        self._plot_layout = column()
        self._companions_layout = row(spacing=18)
        layout = column(self._plot_layout, self._companions_layout)
        layout.setStretch(0, 1)
        layout.setContentsMargins(16, 8, 16, 8)
        self.setLayout(layout)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

        covered.installEventFilter(self)
        self.hide()

    def enlarge(self, plot: QWidget, with_companions: bool) -> None:
        """Move a plot here, and if asked the companions that are enabled, after putting back any other plot."""
        self.shrink()
        self.plot = plot
        self._previous_focus = self.window().focusWidget()
        plot_placeholder = _Placeholder(plot, self._plot_layout)
        self._placeholders = [plot_placeholder]
        if with_companions:
            for companion in self._companions:
                if companion.isEnabled():
                    self._placeholders.append(_Placeholder(companion, self._companions_layout))
        self._plot_layout.setStretch(0, 1)
        plot_placeholder.invalidated.connect(self.shrink, Qt.ConnectionType.QueuedConnection)
        self.setGeometry(self._covered.geometry())
        self.show()
        self.raise_()
        plot.setFocus()
        self.changed.emit()

    def shrink(self) -> None:
        """Put the plot and its companions back, if one is enlarged, and restore the focus."""
        if self.plot is None:
            return
        placeholders = self._placeholders
        self._placeholders = []
        self.plot = None
        for placeholder in placeholders:
            placeholder.restore(self)
        self.hide()
        if self._previous_focus and isValid(self._previous_focus):
            self._previous_focus.setFocus()
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep to the size of the covered widget."""
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._covered.geometry())
        return False


class _Placeholder(QWidget):
    """Moves a widget to another layout, and stands in its place until `restore` is called."""

    invalidated = Signal()  # the placeholder has gone from view, or the widget has been hidden or taken elsewhere

    def __init__(self, widget: QWidget, destination: QBoxLayout) -> None:
        super().__init__()
        self._widget = widget
        self._minimum_size = widget.minimumSize()
        self._maximum_size = widget.maximumSize()
        self.setMinimumSize(self._minimum_size)
        _replace_in_layout(widget, self)
        self.show()

        widget.setMinimumHeight(0)
        widget.setMaximumHeight(_MAX_WIDGET_SIZE)
        stretches = widget.hasHeightForWidth() or isinstance(widget, QSlider)
        destination.addWidget(widget, int(stretches))
        widget.show()
        widget.installEventFilter(self)

    def restore(self, spotlight: QWidget) -> None:
        """Put the widget back, unless something has taken it from the spotlight, and delete this placeholder."""
        widget = self._widget
        was_hidden = widget.isHidden()
        widget.removeEventFilter(self)
        self.blockSignals(True)
        if widget.parentWidget() is spotlight:
            widget.setMinimumSize(self._minimum_size)
            widget.setMaximumSize(self._maximum_size)
            _replace_in_layout(self, widget)
            widget.setHidden(was_hidden)
        self.hide()
        self.deleteLater()

    def hideEvent(self, event: QHideEvent) -> None:
        """Report that the widget's place is hidden, as by a change of tab, but not by minimising the window."""
        if not event.spontaneous():
            self.invalidated.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Report that the widget has been hidden or given another parent."""
        if event.type() in (QEvent.Type.HideToParent, QEvent.Type.ParentChange):
            self.invalidated.emit()
        return False


def _replace_in_layout(old: QWidget, new: QWidget) -> None:
    """Put `new` where `old` is, in the layout of its parent."""
    parent = old.parentWidget()
    layout = parent.layout() if parent else None
    assert layout is not None
    layout.replaceWidget(old, new)
