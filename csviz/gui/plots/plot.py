"""One figure on screen."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from csviz.figures.figure import Figure, Region
from csviz.figures.palette import Palette
from csviz.gui.plots.axis import AxisItem
from csviz.gui.plots.layers import LayersItem
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.marks import scaled_font
from csviz.gui.widgets.controls import column, label, say


class Plot(QWidget):
    """Title, plot, legend and note. Points in its signals are in the figure's coordinates."""

    hovered = Signal(object)  # (x, y), or None when the pointer leaves
    clicked = Signal(object)
    resized = Signal()

    def __init__(self, *, captioned: bool = True, view: pg.ViewBox | None = None) -> None:
        """Without `captioned`, the owner shows the legend and the note."""
        super().__init__()
        self.figure: Figure | None = None
        self.region: Region | None = None  # where a person has moved to; it overrides the figure's own
        self._captioned = captioned
        self._paper = ""
        self._title, self._note, self._legend = label(role="title"), label(role="muted", wrap=True), Legend()
        for text in (self._title, self._note):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._note.hide()

        self.area = _PlotArea()
        self.view = view or pg.ViewBox(enableMouse=False, enableMenu=False)
        self.view.disableAutoRange()
        self._axes = {side: AxisItem(side, self.view) for side in ("bottom", "left")}
        grid = self.area.ci
        grid.setContentsMargins(1, 7, 10, 2)
        grid.setSpacing(0)
        grid.addItem(self._axes["left"], 0, 0)
        grid.addItem(self.view, 0, 1)
        grid.addItem(self._axes["bottom"], 1, 1)
        self.layers = LayersItem(self.view)
        self.view.sigResized.connect(self._resized)
        self.area.scene().sigMouseMoved.connect(self._moved)
        self.area.scene().sigMouseClicked.connect(self._clicked)
        layout = column(self._title, self.area, self._legend, self._note, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def pixels(self) -> tuple[int, int]:
        """The plot area in device pixels."""
        density = self.devicePixelRatioF()
        return max(16, round(self.view.width() * density)), max(16, round(self.view.height() * density))

    def show_figure(self, figure: Figure, palette: Palette) -> None:
        self.figure = figure
        self._fit_title()
        self.area.setAccessibleName(figure.title)
        self.area.setAccessibleDescription(figure.note)
        if self._paper != palette.paper:
            self._paper = palette.paper
            self.area.setBackground(palette.paper)
        region = self.region or (*figure.x.span, *figure.y.span)
        self._axes["bottom"].show_axis(figure.x, region[:2], palette)
        self._axes["left"].show_axis(figure.y, region[2:], palette)
        self.view.setAspectLocked(figure.equal_scales and self.region is None)
        self.view.invertX(bool(figure.x.span[0] > figure.x.span[1]))
        self.view.invertY(bool(figure.y.span[0] > figure.y.span[1]))
        self.move_to(region)
        self.layers.show_layers(figure.layers)
        if self._captioned:
            self._legend.show_entries([*figure.legend, *filter(None, [figure.colour_bar])])
            say(self._note, figure.note)

    def move_to(self, region: Region) -> None:
        across, up = sorted(region[:2]), sorted(region[2:])
        if [across, up] != self.view.targetRange():
            self.view.setRange(xRange=across, yRange=up, padding=0)

    def point_at(self, position: QPointF) -> tuple[float, float] | None:
        """The figure's coordinates of a position in the scene, if that is on the plot."""
        pixel = self.view.mapFromScene(position)
        return self.layers.place(pixel) if self.figure and self.view.rect().contains(pixel) else None

    def position_of(self, point: tuple[float, float]) -> QPointF:
        return self.view.mapToScene(QPointF(*self.layers.pixels(*point)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_title()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _fit_title(self) -> None:
        title = self.figure.title if self.figure else ""
        metrics = QFontMetrics(scaled_font(1, bold=True))
        # A title often ends in its figure, so it shrinks before it is cut short.
        font = scaled_font(min(max(0.95 * self.width() / (metrics.horizontalAdvance(title) + 1), 0.72), 1), bold=True)
        if font.pointSizeF() != self._title.font().pointSizeF():
            self._title.setFont(font)
        self._title.setFixedHeight(metrics.height())
        self._title.setText(QFontMetrics(font).elidedText(title, Qt.TextElideMode.ElideRight, self.width()))

    def _resized(self) -> None:
        self.resized.emit()

    def _moved(self, position: QPointF) -> None:
        self.hovered.emit(self.point_at(position))

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (point := self.point_at(event.scenePos())):
            self.clicked.emit(point)


class _PlotArea(pg.GraphicsLayoutWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackground(None)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)  # a file dropped on a plot is for the window

    def sizeHint(self) -> QSize:
        return QSize(120, 80)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, 60)
