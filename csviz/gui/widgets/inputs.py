"""The controls that hold a value: a drop-down list, a spin box and a slider.

Each emits `chosen` only when the user changes it. Setting it with `show_value` emits nothing, so a panel can display
the current state without causing another edit.
"""

import math
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QSizePolicy,
    QSlider,
)

from csviz.common.text import shortened
from csviz.gui.widgets.controls import plain_tip

_MAX_OPTION_LENGTH = 60
_MIN_CHOICE_WIDTH = 5  # in line heights
_MIN_LOG_VALUE = 1e-300


class _Control:
    """A mixin with the behaviour that all input controls share."""

    def _describe(self: Any, name: str, tip: str) -> None:
        """Set the accessible name and the tooltip, and stop the wheel from giving the control the focus."""
        self.setAccessibleName(name)
        self.setToolTip(tip or plain_tip(name))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling a panel does not edit whatever passes under the pointer."""
        event.ignore()


class Choice(_Control, QComboBox):
    """A drop-down list whose `options` map each value to its title. It asks for the width of `letters` letters."""

    chosen = Signal(object)  # the value that the user picked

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
        """Return the value of the selected option."""
        return self._options[self.currentIndex()][0]

    def show_value(self, value: Any, options: Mapping[Any, str] | None = None) -> None:
        """Select `value`, or the first option if it is not listed. Any `options` given replace the present ones."""
        with QSignalBlocker(self):
            if options is not None and list(options.items()) != self._options:
                self._options = list(options.items())
                self.clear()
                for key, title in self._options:
                    self.addItem(shortened(title, _MAX_OPTION_LENGTH), key)
            keys = [key for key, _ in self._options]
            self.setCurrentIndex(keys.index(value) if value in keys else 0)

    def widen_to_fit(self) -> None:
        """Ask for the width of the longest title, for a list of the user's own names that has room beside it."""
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)

    def minimumSizeHint(self) -> QSize:
        """Give way in a narrow column, which would otherwise be cut off at its edge."""
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), _MIN_CHOICE_WIDTH * self.fontMetrics().height()), hint.height())

    def showPopup(self) -> None:
        """Widen the list to fit its longest title."""
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()


class Number(_Control, QDoubleSpinBox):
    """A spin box that emits a typed number only once it is complete."""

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
        """Show `value`. A `span`, if given, replaces the allowed range."""
        with QSignalBlocker(self):
            if span:
                self.setRange(*span)
            self.setValue(value)


class Slider(_Control, QSlider):
    """A horizontal slider over the real interval `span`, on a linear or a logarithmic scale."""

    chosen = Signal(float)
    held = Signal(bool)  # True when a drag starts, and False when it ends

    def __init__(
        self, name: str, span: tuple[float, float], tip: str = "", log: bool = False, steps: int = 200
    ) -> None:
        super().__init__()
        self._describe(name, tip)
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, steps)
        self.setSingleStep(max(1, steps // 100))
        self.setPageStep(max(1, steps // 10))
        self.span = span
        self._is_logarithmic = log
        self.valueChanged.connect(self._emit_value)
        self.sliderPressed.connect(lambda: self.held.emit(True))
        self.sliderReleased.connect(lambda: self.held.emit(False))

    def show_value(self, value: float) -> None:
        """Move the handle to `value`, unless the user is dragging it."""
        if self.isSliderDown():
            return
        low = self._on_scale(self.span[0])
        high = self._on_scale(self.span[1])
        fraction = (self._on_scale(value) - low) / (high - low) if high > low else 0
        fraction = min(max(fraction, 0), 1)
        with QSignalBlocker(self):
            self.setValue(round(fraction * self.maximum()))

    def set_steps(self, steps: int) -> None:
        """Make the slider move over the whole numbers from 0 to `steps`."""
        self.span = (0, steps)
        with QSignalBlocker(self):
            self.setMaximum(steps)

    def _on_scale(self, value: float) -> float:
        """Transform a value to the scale on which the handle moves evenly."""
        return math.log(max(value, _MIN_LOG_VALUE)) if self._is_logarithmic else value

    def _emit_value(self, position: int) -> None:
        """Emit the value that the handle's position stands for."""
        low, high = self.span
        fraction = position / max(self.maximum(), 1)
        if self._is_logarithmic:
            self.chosen.emit(low * (high / low) ** fraction)
        else:
            self.chosen.emit(low + fraction * (high - low))
