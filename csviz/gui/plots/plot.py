"""One figure on screen."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from csviz.figures.figure import Figure, Region
from csviz.figures.palette import Palette
from csviz.gui.plots.area import PlotArea
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.marks import scaled_font
from csviz.gui.widgets.controls import column, label, say


class Plot(QWidget):
    """Title, plot, legend and note. Points in its signals are in the figure's coordinates."""

    hovered = Signal(object)  # (x, y), or None when the pointer leaves
    clicked = Signal(object)
    resized = Signal()

    def __init__(self, *, captioned: bool = True) -> None:
        """Without `captioned`, the owner shows the legend and the note."""
        super().__init__()
        self.figure: Figure | None = None
        self.region: Region | None = None  # where a person has moved to; it overrides the figure's own
        self._captioned = captioned
        self._fitted: object = None
        self._title, self._note, self._legend = label(role="title"), label(role="muted", wrap=True), Legend()
        for text in (self._title, self._note):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._note.hide()

        self.area = PlotArea()
        self.layers = self.area.layers
        self.area.box_resized.connect(self.resized)
        self.area.hovered.connect(self._moved)
        self.area.clicked.connect(self._clicked)
        layout = column(self._title, self.area, self._legend, self._note, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def pixels(self) -> tuple[int, int]:
        """The plot area in device pixels."""
        density = self.devicePixelRatioF()
        return max(16, round(self.area.box.width() * density)), max(16, round(self.area.box.height() * density))

    def show_figure(self, figure: Figure, palette: Palette) -> None:
        self.figure = figure
        self._fit_title()
        self.area.setAccessibleName(figure.title)
        self.area.setAccessibleDescription(figure.note)
        self.area.show_figure(figure, self.region or (*figure.x.span, *figure.y.span), palette)
        if self._captioned:
            self._legend.show_entries([*figure.legend, *filter(None, [figure.colour_bar])])
            say(self._note, figure.note)

    def point_at(self, position: QPointF) -> tuple[float, float] | None:
        """The figure's coordinates of a position in `area`, if that is between the axes."""
        return self.area.place(position) if self.figure and self.area.box.contains(position.toPoint()) else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_title()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _fit_title(self) -> None:
        title = self.figure.title if self.figure else ""
        if (wanted := (title, self.width(), scaled_font(1, bold=True))) == self._fitted:
            return
        self._fitted, metrics = wanted, QFontMetrics(wanted[2])
        # A title often ends in its figure, so it shrinks before it is cut short.
        font = scaled_font(min(max(0.95 * self.width() / (metrics.horizontalAdvance(title) + 1), 0.72), 1), bold=True)
        if font.pointSizeF() != self._title.font().pointSizeF():
            self._title.setFont(font)
        self._title.setFixedHeight(metrics.height())
        self._title.setText(QFontMetrics(font).elidedText(title, Qt.TextElideMode.ElideRight, self.width()))

    def _moved(self, position: QPointF) -> None:
        self.hovered.emit(self.point_at(position))

    def _clicked(self, position: QPointF) -> None:
        if point := self.point_at(position):
            self.clicked.emit(point)
