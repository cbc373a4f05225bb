"""Small controls that the panels and tabs are built from. They report a person's changes, never their own."""

import html
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QIcon, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from csviz.common.text import shortened
from csviz.gui.widgets.theme import icon

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None  # None is a stretch


class _RichLabel(QLabel):
    def setText(self, text: str) -> None:
        """Markup is several times slower to lay out and paint, so it is used only where there is some."""
        has_markup = "<" in text or "&" in text
        self.setTextFormat(Qt.TextFormat.RichText if has_markup else Qt.TextFormat.PlainText)
        super().setText(text)


def label(text: str = "", role: str = "", *, wrap: bool = False, rich: bool = False) -> QLabel:
    """Plain text unless `rich`, so that people's own names are never taken for markup."""
    made = _RichLabel() if rich else QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(1)  # or one long name would widen the window
    return made


def named(widget: W, name: str) -> W:
    """Give a control without a caption the name that a screen reader says."""
    widget.setAccessibleName(name)
    return widget


def say(target: QLabel, text: str) -> None:
    """Set a label that takes no room while it is empty."""
    target.setText(text)
    target.setVisible(bool(text))


def strong(text: str) -> str:
    return f"<b>{html.escape(shortened(text, 40))}</b>"


def plain_tip(text: str) -> str:
    """Tooltips guess whether they hold markup, so escape the text and settle the guess."""
    return f"<qt>{html.escape(text)}</qt>"


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


def button(text: str, tip: str, pressed: Callable[[], object] | None = None, picture: str = "") -> QPushButton:
    made = QPushButton(icon(picture) if picture else QIcon(), text)
    made.setToolTip(tip)
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def tool(picture: str, tip: str, pressed: Callable[[], object] | None = None) -> QToolButton:
    made = QToolButton()
    made.setIcon(icon(picture))
    made.setToolTip(plain_tip(tip))
    made.setAccessibleName(tip)
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def tick(text: str, tip: str, changed: Callable[[bool], object]) -> QCheckBox:
    made = QCheckBox(text)
    made.setToolTip(tip)
    made.clicked.connect(lambda: changed(made.isChecked()))
    return made


def rule() -> QFrame:
    made = QFrame()
    made.setProperty("role", "rule")
    return made


def row(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int) -> QBoxLayout:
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


def headed(title: str, control: QWidget) -> QBoxLayout:
    """A panel's heading, with its main control beside it."""
    heading = label(title, "heading")
    heading.setBuddy(control)
    layout = row(heading, control, spacing=10)
    layout.setStretch(1, 1)
    return layout


def form(fields: Mapping[str, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(5)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in fields.items():
        layout.addRow(title, field)
    return layout


def boxed(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolled(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(boxed(layout))
    return area


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty(inner)


class _Control:
    """Scrolling a panel must not edit whatever passes under the pointer."""

    def _describe(self: Any, name: str, tip: str) -> None:
        self.setAccessibleName(name)
        self.setToolTip(tip or plain_tip(name))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Choice(_Control, QComboBox):
    chosen = Signal(object)

    def __init__(self, name: str, options: Mapping[Any, str] | None = None, tip: str = "", letters: int = 6) -> None:
        super().__init__()
        self._describe(name, tip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(20)
        self._options: list[tuple[Any, str]] = []
        self.show_value(None, options or {})
        self.currentIndexChanged.connect(lambda index: self.chosen.emit(self._options[index][0]))

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][0]

    def show_value(self, value: Any, options: Mapping[Any, str] | None = None) -> None:
        with QSignalBlocker(self):
            if options is not None and list(options.items()) != self._options:
                self._options = list(options.items())
                self.clear()
                for key, title in self._options:
                    self.addItem(shortened(title, 60), key)
            self.setCurrentIndex(next((at for at, (key, _) in enumerate(self._options) if key == value), 0))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()


class Number(_Control, QDoubleSpinBox):
    chosen = Signal(float)

    def __init__(
        self, name: str, low: float, high: float, step: float = 1, suffix: str = "", decimals: int = 0
    ) -> None:
        super().__init__()
        self._describe(name, "")
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setSuffix(suffix)
        self.setKeyboardTracking(False)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.valueChanged.connect(self.chosen)

    def show_value(self, value: float, span: tuple[float, float] | None = None) -> None:
        with QSignalBlocker(self):
            if span:
                self.setRange(*span)
            self.setValue(value)


class Slider(_Control, QSlider):
    """Moves over `span` evenly, or on a log scale."""

    chosen = Signal(float)
    held = Signal(bool)

    def __init__(
        self, name: str, span: tuple[float, float], tip: str = "", log: bool = False, steps: int = 200
    ) -> None:
        super().__init__()
        self._describe(name, tip)
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, steps)
        self.setSingleStep(max(1, steps // 100))
        self.setPageStep(max(1, steps // 10))
        self.span, self._log = span, log
        self.valueChanged.connect(self._moved)
        self.sliderPressed.connect(lambda: self.held.emit(True))
        self.sliderReleased.connect(lambda: self.held.emit(False))

    def show_value(self, value: float) -> None:
        if self.isSliderDown():
            return
        low, high, at = (math.log(max(x, 1e-300)) if self._log else x for x in (*self.span, value))
        share = min(max((at - low) / (high - low), 0), 1) if high > low else 0
        with QSignalBlocker(self):
            self.setValue(round(share * self.maximum()))

    def set_steps(self, steps: int) -> None:
        """Move over the whole numbers from 0 to `steps`."""
        self.span = (0, steps)
        with QSignalBlocker(self):
            self.setMaximum(steps)

    def _moved(self, position: int) -> None:
        (low, high), share = self.span, position / max(self.maximum(), 1)
        self.chosen.emit(low * (high / low) ** share if self._log else low + share * (high - low))


class Fold(QWidget):
    """A heading that opens to show more controls. They are built when it first opens, to keep the start quick."""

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
        self.header.toggled.connect(self._open)
        self._column = column(self.header, spacing=3)
        self.setLayout(self._column)

    def _open(self, is_open: bool) -> None:
        if self.body is None:
            self.body = self._build()
            self.body.setContentsMargins(6, 0, 0, 6)
            self._column.addWidget(self.body)
            follow_in_tab_order(self.header, self.body)
        self.body.setVisible(is_open)
        self.header.setIcon(icon("down" if is_open else "right"))


def follow_in_tab_order(before: QWidget, box: QWidget) -> None:
    """Controls made late would otherwise come last when tabbing."""
    for control in box.findChildren(QWidget):
        if control.focusPolicy() & Qt.FocusPolicy.TabFocus and control.window() is before.window():
            QWidget.setTabOrder(before, control)
            before = control
