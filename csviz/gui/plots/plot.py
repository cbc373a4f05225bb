"""One figure on screen."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFontMetrics, QMouseEvent, QPalette, QPixmap, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from csviz.figures.figure import Figure, Region
from csviz.figures.palette import Palette
from csviz.gui.plots.area import PlotArea
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.marks import fitted_font, qcolour, scaled_font
from csviz.gui.plots.spotlight import Spotlight
from csviz.gui.widgets.controls import column, empty, label, plain_tip, row, say, tool
from csviz.gui.widgets.grey import grey_out
from csviz.gui.widgets.theme import icon

_ROOMY_LINES = 15
_MARGIN = 8  # round a copy
_ENLARGE, _SHRINK = "Enlarge (double click)", "Back (Esc)"


class Plot(QWidget):
    """Title, plot, legend and note. Points in its signals are in the figure's coordinates."""

    hovered = Signal(object)  # (x, y), or None when the pointer leaves
    clicked = Signal(object)
    resized = Signal()
    copied = Signal()
    export_wanted = Signal()

    def __init__(self, *, captioned: bool = True, spares: str = "") -> None:
        """Without `captioned`, the owner shows the legend and the note. The axes named in `spares` are left out.

        Enlarged or copied, a plot has them all.
        """
        super().__init__()
        self.figure: Figure | None = None
        self.region: Region | None = None  # where a person has moved to; it overrides the figure's own
        self.is_enlarged = False
        self.follows_costs = False  # then the selected cost's slider comes along when it is enlarged
        self._captioned, self._spares = captioned, spares
        self._colours: Palette | None = None
        self._fitted: object = None
        self._title, self._note, self._legend = label(role="title"), label(role="muted", wrap=True), Legend()
        for text in (self._title, self._note):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._note.hide()
        self.corner = tool("enlarge", _ENLARGE, self.toggle_size)
        self.corner.setProperty("role", "corner")

        self.area = PlotArea()
        self.layers = self.area.layers
        self.area.box_resized.connect(self.resized)
        self.area.hovered.connect(self._moved)
        self.area.clicked.connect(self._clicked)
        self.area.double_clicked.connect(self._double_clicked)
        self._tools = row()
        heading, keys = row(self._title, self.corner, spacing=0), row(self._legend, self._tools, spacing=0)
        keys.setStretch(0, 1)
        layout = column(heading, self.area, keys, self._note, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def pixels(self) -> tuple[int, int]:
        """The plot area in device pixels."""
        density = self.devicePixelRatioF()
        return max(16, round(self.area.box.width() * density)), max(16, round(self.area.box.height() * density))

    def show_figure(self, figure: Figure, palette: Palette) -> None:
        self.figure, self._colours = figure, palette
        self._fit_title()
        self.area.setAccessibleName(figure.title)
        self.area.setAccessibleDescription(figure.note)
        for name in "" if self.is_enlarged else self._spares:
            figure = replace(figure, **{name: replace(getattr(figure, name), visible=False)})
        self.area.show_figure(figure, self.region or (*figure.x.span, *figure.y.span), palette)
        is_captioned = self._captioned or self.is_enlarged
        self._legend.show_entries([*figure.legend, *filter(None, [figure.colour_bar])] if is_captioned else [])
        self._fit_note()

    def point_at(self, position: QPointF) -> tuple[float, float] | None:
        """The figure's coordinates of a position in `area`, if that is between the axes."""
        return self.area.place(position) if self.figure and self.area.box.contains(position.toPoint()) else None

    def toggle_size(self) -> None:
        if (spotlight := self.window().findChild(Spotlight)) is None:
            return
        if self.is_enlarged:
            spotlight.shrink()
        else:
            spotlight.enlarge(self, self.follows_costs)
            spotlight.changed.connect(lambda: self._set_enlarged(False), Qt.ConnectionType.SingleShotConnection)
            self._set_enlarged(True)

    def picture(self) -> QPixmap:
        """As it is on screen, with all its captions."""
        assert self.figure is not None and self._colours is not None
        whole, colours = Plot(), self.palette()
        colours.setColor(QPalette.ColorRole.Window, qcolour(self._colours.paper))
        whole.setPalette(colours)
        whole.corner.hide()
        whole.region = self.region
        whole.show_figure(self.figure, self._colours)
        whole.area.setFixedSize(self.area.size().expandedTo(QSize(320, 240)))
        whole.setContentsMargins(*[_MARGIN] * 4)
        width = whole.area.width() + 2 * _MARGIN
        whole.resize(width, max(whole.heightForWidth(width), whole.sizeHint().height()))
        return whole.grab()

    def menu(self) -> QMenu:
        menu = QMenu(self, toolTipsVisible=True)
        menu.addAction("Back to its place" if self.is_enlarged else "Enlarge", self.toggle_size)
        grey_out(menu.addAction("Copy picture", self._copy), "" if self.figure else "Nothing is drawn yet.")
        export = menu.addAction("Export figure…", self.export_wanted.emit)
        grey_out(export, "" if self.can_export() else "There is no finished result yet.")
        return menu

    def can_export(self) -> bool:
        return self.figure is not None

    def legend_tools(self) -> list[QWidget]:
        """New controls for the end of its legend, while it is enlarged."""
        return []

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.area.is_canvas:
            menu = self.menu()
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(event.globalPos())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.toggle_size()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_title()
        self._fit_note()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _set_enlarged(self, is_enlarged: bool) -> None:
        self.is_enlarged, tip = is_enlarged, _SHRINK if is_enlarged else _ENLARGE
        self.corner.setIcon(icon("shrink" if is_enlarged else "enlarge"))
        self.corner.setToolTip(tip)
        self.corner.setAccessibleName(tip)
        empty(self._tools)
        for control in self.legend_tools() if is_enlarged else ():
            self._tools.addWidget(control)
        if self.figure and self._colours:
            self.show_figure(self.figure, self._colours)

    def _copy(self) -> None:
        QApplication.clipboard().setPixmap(self.picture())
        self.copied.emit()

    def _fit_note(self) -> None:
        """Where it would crowd the plot out, it is cut to one line or none, and the title's tooltip holds the rest."""
        note = whole = self.figure.note if self.figure and (self._captioned or self.is_enlarged) else ""
        if note and self.isVisible() and self.height() < _ROOMY_LINES * self.fontMetrics().height():
            first = note.split(". ")[0].removesuffix(".") + "."
            fitting = (
                text for text in (note, first) if self._note.fontMetrics().horizontalAdvance(text) < self.width()
            )
            note = next(fitting, "")
        say(self._note, note)
        self._title.setToolTip(plain_tip(whole) if note != whole else "")

    def _fit_title(self) -> None:
        title, most = self.figure.title if self.figure else "", 1.4 if self.is_enlarged else 1
        wanted = title, self.width(), scaled_font(most, bold=True)
        if (wanted, self._title.font().pointSizeF()) == self._fitted:  # a new theme resets the label's font
            return
        metrics = QFontMetrics(wanted[2])
        line = metrics.height()
        self.corner.setFixedSize(line, line)
        self.corner.setIconSize(QSize(line - 4, line - 4))
        room, needed = self.width() - line, metrics.horizontalAdvance(title) + 1
        font = fitted_font(wanted[2], title, room - 1)  # a title often ends in its figure, so it must not be cut
        if font.pointSizeF() != self._title.font().pointSizeF():
            self._title.setFont(font)
        self._fitted = wanted, font.pointSizeF()
        self._title.setFixedHeight(line)
        self._title.setContentsMargins(line if needed < 0.95 * room - line else 0, 0, 0, 0)  # to balance the button
        self._title.setText(QFontMetrics(font).elidedText(title, Qt.TextElideMode.ElideRight, room))

    def _double_clicked(self) -> None:
        self.toggle_size()

    def _moved(self, position: QPointF) -> None:
        self.hovered.emit(self.point_at(position))

    def _clicked(self, position: QPointF) -> None:
        if point := self.point_at(position):
            self.clicked.emit(point)
