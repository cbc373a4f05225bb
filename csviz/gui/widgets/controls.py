"""The labels, buttons and layouts that the panels, tabs and dialogs are built from.

`grey_out` disables any control, with the reason in its tooltip. The controls that hold a value are in `inputs`.
"""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from csviz.common.text import shortened
from csviz.gui.widgets.theme import icon

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None  # an item of a row or column, where None is a stretch

# Reasons for `grey_out` that several parts of the window give.
SAVED_MODEL = "A saved model holds no rows, so it cannot be changed or judged. Open some data."
UP_TO_DATE = "The model is trained on every edit so far."
NO_STEPS = "This model has no steps to show."

_MAX_BOLD_LENGTH = 40


class _Label(QLabel):
    """A label that has the window laid out again only if a new text needs other room.

    Qt does so after every change of text, which would take a tenth of each frame of a drag.
    """

    _room: object = None  # what the text needed when it was last set on screen

    def setText(self, text: str) -> None:
        """Show a text."""
        if text == self.text():
            return
        if not self.isVisible():
            self._room = None
            super().setText(text)
            return
        self.setAttribute(Qt.WidgetAttribute.WA_WState_Hidden)  # Qt leaves the layout of a hidden widget alone
        super().setText(text)
        self.setAttribute(Qt.WidgetAttribute.WA_WState_Hidden, False)
        room = (self.width(), self.heightForWidth(self.width())) if self.wordWrap() else self.sizeHint()
        if room != self._room:
            self._room = room
            self.updateGeometry()


class _RichLabel(_Label):
    """A label that may hold markup."""

    def setText(self, text: str) -> None:
        """Use rich text only if there is markup, since it is several times slower to lay out and paint."""
        has_markup = "<" in text or "&" in text
        self.setTextFormat(Qt.TextFormat.RichText if has_markup else Qt.TextFormat.PlainText)
        super().setText(text)


def label(text: str = "", role: str = "", *, wrap: bool = False, rich: bool = False) -> QLabel:
    """Create a label, whose `role` selects its look in the style sheet.

    It shows plain text unless it is `rich`, so that names from the user's data are never interpreted as markup.
    """
    widget = _RichLabel() if rich else _Label()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(1)  # otherwise one long name would widen the window
    return widget


def with_accessible_name(widget: W, name: str) -> W:
    """Give a control that has no caption a name for screen readers, and return the control."""
    widget.setAccessibleName(name)
    return widget


def set_optional_text(target: QLabel, text: str) -> None:
    """Set a label's text, and hide the label while it is empty so that it takes no room."""
    target.setText(text)
    target.setVisible(bool(text))


def strong(text: str) -> str:
    """Return markup that shows `text` shortened, escaped and in bold."""
    return f"<b>{html.escape(shortened(text, _MAX_BOLD_LENGTH))}</b>"


def plain_tip(text: str) -> str:
    """Return a tooltip that shows `text` literally.

    Qt guesses whether a tooltip holds markup, so the text is escaped and then explicitly marked as rich text.
    """
    return f"<qt>{html.escape(text)}</qt>"


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects on, and apply the style sheet again."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


def button(text: str, tip: str, pressed: Callable[[], object] | None = None, picture: str = "") -> QPushButton:
    """Create a push button that calls `pressed`, with the icon named `picture` if one is given."""
    widget = QPushButton(icon(picture) if picture else QIcon(), text)
    widget.setToolTip(tip)
    if pressed:
        widget.clicked.connect(lambda: pressed())
    return widget


def tool(picture: str, tip: str, pressed: Callable[[], object] | None = None) -> QToolButton:
    """Create a button that shows only the icon named `picture`, and calls `pressed`."""
    widget = QToolButton()
    widget.setIcon(icon(picture))
    widget.setToolTip(plain_tip(tip))
    widget.setAccessibleName(tip)
    if pressed:
        widget.clicked.connect(lambda: pressed())
    return widget


def menu_button(text: str, tip: str, menu: QMenu) -> QToolButton:
    """Create a flat button that drops `menu` down. Without `text` it shows three dots."""
    widget = QToolButton() if text else tool("more", tip)
    widget.setText(text)
    widget.setToolTip(plain_tip(tip))
    widget.setProperty("role", "menu" if text else "dots")
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.setMenu(menu)
    return widget


def check_box(text: str, tip: str, changed: Callable[[bool], object] | None = None) -> QCheckBox:
    """Create a check box that calls `changed` with its new state when the user clicks it."""
    widget = QCheckBox(text)
    widget.setToolTip(tip)
    if changed:
        widget.clicked.connect(lambda: changed(widget.isChecked()))
    return widget


def value_box(name: str) -> QLineEdit:
    """Create the box in which the value or range of the named assumption is typed."""
    box = with_accessible_name(QLineEdit(), f"Value of {name}")
    box.setToolTip("Type a number, a percentage, or a range such as 40%..70%.")
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("40.5%..70.5%") + 16)
    return box


def rule() -> QFrame:
    """Create a horizontal line that separates two sections."""
    line = QFrame()
    line.setProperty("role", "rule")
    return line


def row(*parts: Part, spacing: int = 6) -> QBoxLayout:
    """Lay out widgets and layouts from left to right. None adds a stretch."""
    return _fill_layout(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 6) -> QBoxLayout:
    """Lay out widgets and layouts from top to bottom. None adds a stretch."""
    return _fill_layout(QVBoxLayout(), parts, spacing)


def _fill_layout(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int) -> QBoxLayout:
    """Add the parts to `layout`, without margins, and return it."""
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def form(fields: Mapping[str, QWidget]) -> QFormLayout:
    """Lay out controls one under another, each beside its title."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(5)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in fields.items():
        layout.addRow(title, field)
    return layout


def boxed(layout: QLayout) -> QWidget:
    """Wrap a layout in a widget, which can be shown and hidden as a whole."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolled(layout: QLayout) -> QScrollArea:
    """Wrap a layout in a frameless area that scrolls vertically."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(boxed(layout))
    return area


def clear_layout(layout: QLayout) -> None:
    """Remove and delete everything in a layout, including the contents of nested layouts."""
    while item := layout.takeAt(0):
        widget = item.widget()
        nested_layout = item.layout()
        if widget:
            widget.hide()
            widget.deleteLater()
        elif nested_layout:
            clear_layout(nested_layout)


class Fold(QWidget):
    """A collapsible section. Its body is built when it first opens, so that the window starts quickly."""

    def __init__(self, title: str, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self.body: QWidget | None = None
        self._build = build
        self.header = QToolButton()
        self.header.setText(title)
        self.header.setCheckable(True)
        self.header.setProperty("role", "fold")
        self.header.setIcon(icon("right"))
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.toggled.connect(self._set_open)
        self._column = column(self.header, spacing=3)
        self.setLayout(self._column)

    def _set_open(self, is_open: bool) -> None:
        """Show or hide the body, building it if this is the first time."""
        if self.body is None:
            self.body = self._build()
            self.body.setContentsMargins(6, 0, 0, 6)
            self._column.addWidget(self.body)
            follow_in_tab_order(self.header, self.body)
        self.body.setVisible(is_open)
        self.header.setIcon(icon("down" if is_open else "right"))


def follow_in_tab_order(previous: QWidget, container: QWidget) -> None:
    """Put the container's controls after `previous` in the tab order. Controls built late would otherwise be last."""
    for control in container.findChildren(QWidget):
        if control.focusPolicy() & Qt.FocusPolicy.TabFocus and control.window() is previous.window():
            QWidget.setTabOrder(previous, control)
            previous = control


def grey_out(control: QWidget | QAction, reason: str) -> None:
    """Disable a control and its children, and show `reason` as their tooltip.

    An empty `reason` enables the control again, and restores the usual tooltips.
    """
    if reason or control.property("whyGrey"):
        control.setProperty("whyGrey", reason)
        control.setEnabled(not reason)
        for part in (control, *control.findChildren(QWidget)):
            _update_tooltip(part)


def _update_tooltip(control: QWidget | QAction) -> None:
    """Show why the control is disabled, or its usual tooltip if it is not."""
    tip = control.toolTip()
    if tip != control.property("greyTip"):
        # An action without a tooltip of its own reports its title as one.
        is_default = isinstance(control, QAction) and tip == control.iconText()
        control.setProperty("usualTip", "" if is_default else tip)
    reason = _outermost_reason(control)
    control.setProperty("greyTip", plain_tip(reason) if reason else None)
    control.setToolTip(control.property("greyTip" if reason else "usualTip"))


def _outermost_reason(control: QObject | None) -> str:
    """Return the reason of the outermost disabled ancestor, since that one has to be resolved first."""
    if control is None:
        return ""
    return _outermost_reason(control.parent()) or control.property("whyGrey") or ""


def key_name(keys: QKeySequence | str) -> str:
    """Format a shortcut as this platform writes it. On macOS, "Ctrl+R" becomes ⌘R."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
