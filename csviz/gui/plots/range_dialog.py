"""The small dialog in which the ranges of a plot's axes are typed."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLineEdit, QWidget

from csviz.common.errors import InputError
from csviz.common.text import shortened
from csviz.figures.figure import Figure, Region
from csviz.gui.plots.area import is_drawable
from csviz.gui.plots.scales import LogScales, format_to_step, is_plain
from csviz.gui.widgets.controls import column, label, set_optional_text, with_accessible_name
from csviz.runtime.reading.cells import parse_number

_STEPS_SHOWN = 1000  # the fields start with enough digits to tell this many parts of an axis apart
_EQUAL_SCALES_NOTE = "Both axes have the same scale, so one of them may show more."


def typed_axes(figure: Figure) -> list[int]:
    """Return the axes whose range can be typed, as 0 for x and 1 for y. They are those that show plain numbers."""
    return [index for index, axis in enumerate((figure.x, figure.y)) if axis.visible and is_plain(axis)]


class RangeDialog(QDialog):
    """Asks for the two ends of each numeric axis, and stays open with the reason while they cannot be used."""

    chosen = Signal(object)  # a `Region`, in the view's coordinates

    def __init__(self, figure: Figure, region: Region, scales: LogScales, parent: QWidget) -> None:
        """Create the dialog for a figure of which `region` is on show."""
        super().__init__(parent)
        self._region = region
        self._scales = scales
        self._names = [shortened(figure.x.label or "x", 30), shortened(figure.y.label or "y", 30)]
        self.fields = {index: self._create_fields(index) for index in typed_axes(figure)}
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()
        note = label(role="muted", wrap=True)

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = column(self._lay_out_fields(), note, self.problem, buttons, spacing=8)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        set_optional_text(note, _EQUAL_SCALES_NOTE if figure.equal_scales else "")
        self.setWindowTitle("Axis ranges")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def _create_fields(self, index: int) -> list[QLineEdit]:
        """Return the two fields of an axis, which hold its present ends."""
        left, right, bottom, top = self._region
        corners = (self._scales.to_data(left, bottom), self._scales.to_data(right, top))
        low, high = sorted(corner[index] for corner in corners)
        is_log = (self._scales.x, self._scales.y)[index]
        fields = []
        for word, end in (("from", low), ("to", high)):
            step = (end if is_log else high - low) / _STEPS_SHOWN
            field = QLineEdit(format_to_step(end, step))
            fields.append(with_accessible_name(field, f"{self._names[index]} {word}"))
        return fields

    def _lay_out_fields(self) -> QGridLayout:
        """Return a line for each axis: its name, and its two fields."""
        grid = QGridLayout()
        for line, (index, (low_field, high_field)) in enumerate(self.fields.items()):
            for place, widget in enumerate((label(self._names[index]), low_field, label("to"), high_field)):
                grid.addWidget(widget, line, place)
        return grid

    def accept(self) -> None:
        """Emit the typed region and close, or say what is wrong with it."""
        try:
            region = self._typed_region()
        except InputError as error:
            set_optional_text(self.problem, str(error))
            return
        self.chosen.emit(region)
        super().accept()

    def _typed_region(self) -> Region:
        """Return the region with the typed ends. An axis that runs backwards still does."""
        spans = [self._region[:2], self._region[2:]]
        for index in self.fields:
            low, high = self._typed_span(index)
            is_backwards = spans[index][0] > spans[index][1]
            spans[index] = (high, low) if is_backwards else (low, high)
        region = (*spans[0], *spans[1])
        if not is_drawable(region):
            raise InputError("That range is too narrow or too wide to draw.")
        return region

    def _typed_span(self, index: int) -> tuple[float, float]:
        """Return the ends of one axis in the view's coordinates, or raise `InputError`."""
        name = self._names[index]
        low, high = (_read_number(field.text(), name) for field in self.fields[index])
        if low >= high:
            raise InputError(f"The range of {name} must go from a lower number to a higher one.")
        if not (self._scales.x, self._scales.y)[index]:
            return low, high
        if low <= 0:
            raise InputError(f"The axis of {name} is logarithmic, so its range must start above 0.")
        return math.log10(low), math.log10(high)


def _read_number(text: str, axis_name: str) -> float:
    """Return the finite number in a field, or raise `InputError`."""
    number = parse_number(text.strip().replace("−", "-"))
    if number is None or not math.isfinite(number):
        raise InputError(f"The range of {axis_name} needs two numbers, and “{shortened(text, 20)}” is not one.")
    return number
