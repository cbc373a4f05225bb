"""The values under the pointer, and the label in a corner of the plot that shows them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF

from csviz.common.text import format_number, whole_name, with_minus_signs
from csviz.figures.figure import Axis, Figure, Key, Line, Points
from csviz.figures.palette import Palette
from csviz.gui.plots.area import PlotArea
from csviz.gui.plots.marks import cosmetic_pen, qcolour, scaled_font
from csviz.gui.plots.scales import format_to_step, has_names, is_plain
from csviz.gui.work.worker import Worker

# These sizes are in pixels.
_SNAP_RADIUS = 12
_MARGIN = 4  # between the label and the edges of the plot
_CLEARANCE = 24  # the label moves to the opposite corner when the pointer comes this near

_VERTEX_DIGITS = 4


def _describe_position(figure: Figure, area: PlotArea, position: QPointF) -> list[str]:
    """Return a phrase for each axis that has a value at a position, with the digits that one pixel can tell apart."""
    point = area.to_data(position)
    pixel_size = np.abs(np.subtract(area.to_data(position + QPointF(1, 1)), point))
    phrases = []
    for axis, value, step in zip((figure.x, figure.y), point, pixel_size, strict=True):
        phrases.append(_axis_phrase(axis, value, format_to_step(value, step or 1.0)))
    return [phrase for phrase in phrases if phrase]


def _describe_vertex(figure: Figure, area: PlotArea, position: QPointF) -> list[str]:
    """Return the name and the exact values of the chart's vertex that is nearest to a position, if one is near."""
    pixel = position - QPointF(area.box.topLeft())
    nearest: tuple[Line | Points, int] | None = None
    least_distance = float(_SNAP_RADIUS)
    for layer in figure.layers:
        if not isinstance(layer, Line | Points) or len(layer.x) == 0 or (isinstance(layer, Line) and layer.handle):
            continue
        x, y = area.mapping.to_pixels(*area.scales.to_view(layer.x, layer.y))
        distances = np.nan_to_num(np.hypot(x - pixel.x(), y - pixel.y()), nan=np.inf)
        if distances.min() < least_distance:
            least_distance = distances.min()
            nearest = (layer, int(distances.argmin()))
    if nearest is None:
        return []
    layer, index = nearest
    phrases = []
    for axis, value in ((figure.x, float(layer.x[index])), (figure.y, float(layer.y[index]))):
        phrases.append(_axis_phrase(axis, value, with_minus_signs(format_number(value, _VERTEX_DIGITS))))
    if not any(phrases):
        return []
    return [phrase for phrase in (_series_name(layer, figure.legend), *phrases) if phrase]


def _axis_phrase(axis: Axis, position: float, number: str) -> str:
    """Return what a position on an axis stands for, after the axis's label, or "" if that is not known."""
    if not axis.visible:
        return ""
    if axis.format_value is not None:
        text = axis.format_value(position)
    elif is_plain(axis):
        text = number
    elif has_names(axis):
        text = next((whole_name(name) for centre, name in axis.ticks or () if abs(centre - position) <= 0.5), "")
    else:
        text = ""
    return f"{axis.label}: {text}" if text and axis.label else text


def _series_name(layer: Line | Points, legend: Sequence[Key]) -> str:
    """Return the label of the legend's key for a layer, or "" if there is not exactly one."""
    if isinstance(layer, Line):
        keys = [key for key in legend if (key.colour, key.dash) == (layer.colour, layer.dash)]
    else:
        keys = [
            key for key in legend if (key.colour, key.shape, key.hollow) == (layer.colour, layer.shape, layer.hollow)
        ]
    return keys[0].label if len(keys) == 1 else ""


class Readout(QObject):
    """Shows a few lines of plain text in the corner of an area, out of the pointer's way.

    A figure's `values_at` evaluates a model, so it is called on a worker, and the label changes once it has answered.
    """

    def __init__(self, area: PlotArea) -> None:
        super().__init__(area)
        self._area = area
        self._style: object = None
        self._worker = Worker("values", self)
        self._label = pg.TextItem()
        self._label.setParentItem(area.view_box)
        self._label.setZValue(2)
        self._label.hide()

    @property
    def text(self) -> str:
        """What the label shows, or "" while it is hidden."""
        return str(self._label.toPlainText()) if self._label.isVisible() else ""

    def show_values(self, figure: Figure, position: QPointF, palette: Palette) -> None:
        """Show the coordinates of a position in the area, and below them the figure's own values there."""
        area = self._area
        if palette.style != self._style:
            self._use_palette(palette)
        pixel = position - QPointF(area.box.topLeft())
        snaps = area.is_chart and figure.values_at is None
        phrases = (snaps and _describe_vertex(figure, area, position)) or _describe_position(figure, area, position)
        if figure.values_at is None:
            self._worker.cancel()
            self._show_text("\n".join(phrases), pixel)
            return

        def show(values: str) -> None:
            """Show the position on one line, and the model's values below it."""
            self._show_text("\n".join([",  ".join(phrases), values]).strip(), pixel)

        self._worker.submit(partial(figure.values_at, *area.to_data(position)), show, patient=True)

    def hide(self) -> None:
        """Hide the label, and drop any values that are on their way."""
        self._worker.cancel()
        if self._label.isVisible():
            self._label.hide()
            self._area.repaint_box()

    def _use_palette(self, palette: Palette) -> None:
        """Take the label's colours and font from a style."""
        self._style = palette.style
        self._label.setColor(qcolour(palette.ink))
        self._label.setFont(scaled_font(0.9))
        self._label.fill = pg.mkBrush(qcolour(palette.paper + "e8"))
        self._label.border = cosmetic_pen(palette.grid)

    def _show_text(self, text: str, pixel: QPointF) -> None:
        """Put the label in the top left corner, or in the bottom right one if it would be in the pointer's way."""
        label = self._label
        room = self._area.view_box.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        label.setTextWidth(-1)
        label.setPlainText(text)
        if label.boundingRect().width() > room.width():
            label.setTextWidth(room.width())
        box = label.boundingRect()
        box.moveTopLeft(room.topLeft())
        if box.adjusted(-_CLEARANCE, -_CLEARANCE, _CLEARANCE, _CLEARANCE).contains(pixel):
            box.moveBottomRight(room.bottomRight())
        label.setPos(round(box.left()) + 0.5, round(box.top()) + 0.5)  # so that its border lies on whole pixels
        label.setVisible(bool(text))
        self._area.repaint_box()
