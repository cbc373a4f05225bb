"""The widget that shows one figure with its title, legend and note, and can zoom, enlarge, copy or export it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QEnterEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPalette,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from csviz.figures.figure import ColourBar, Figure, Key, Region
from csviz.figures.palette import Palette
from csviz.gui.plots.area import PlotArea, Point
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.marks import fitted_font, qcolour, scaled_font, wrapped_lines
from csviz.gui.plots.navigation import Navigation
from csviz.gui.plots.readout import Readout
from csviz.gui.plots.scales import LogScales
from csviz.gui.plots.spotlight import Spotlight
from csviz.gui.widgets.controls import clear_layout, column, grey_out, label, plain_tip, row, set_optional_text, tool
from csviz.gui.widgets.theme import icon

_MIN_LINES_FOR_WHOLE_NOTE = 15  # the plot's height, in lines of text
_ENLARGED_TITLE_SCALE = 1.4
_MIN_TITLE_SCALE = 0.75  # a title wraps rather than shrink further
_COPY_MARGIN = 8  # in pixels
_MIN_COPY_SIZE = QSize(320, 240)
_ENLARGE_TOOLTIP = "Enlarge (double click)"
_SHRINK_TOOLTIP = "Back (Esc)"


class Plot(QWidget):
    """Stacks a title, a `PlotArea`, a legend and a note. Points in its signals are in data coordinates."""

    hovered = Signal(object)  # (x, y), or None when the pointer leaves
    clicked = Signal(object)  # (x, y)
    resized = Signal()
    region_changed = Signal()  # by a pan, a zoom or a reset
    copied = Signal()
    export_wanted = Signal()

    def __init__(self, *, captioned: bool = True, hidden_axes: str = "", is_map: bool = False) -> None:
        """Create an empty plot.

        Without `captioned`, its owner shows the legend and the note. `hidden_axes` is "x", "y" or "xy", for the axes to
        leave out. An enlarged or copied plot has all its captions and axes. `is_map` is for the `PlotArea`.
        """
        super().__init__()
        self.figure: Figure | None = None
        self.region: Region | None = None  # where a person has panned to, which overrides the figure's own region
        self.scales = LogScales()  # as they were asked for; the area has those that the figure allows
        self.is_enlarged = False
        self.follows_costs = False  # then the selected cost's slider comes along when the plot is enlarged
        self._captioned = captioned
        self._hidden_axes = hidden_axes
        self._palette: Palette | None = None
        self._title_key: object = None  # all that the title was last fitted for
        self._axis_labels: tuple[str, str] | None = None  # of the last figure that had coordinates
        self._pointer: QPointF | None = None  # where it hovers in the area
        self.area = PlotArea(is_map=is_map)
        self._build_widgets()
        self._connect_signals()
        self._lay_out()

    def _build_widgets(self) -> None:
        """Create the title with its corner button, the legend, the note and what acts on the area."""
        self._title = label(role="title")
        self._title.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._note = label(role="muted", wrap=True)
        self._note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._note.hide()
        self._legend = Legend()
        self.corner = tool("enlarge", _ENLARGE_TOOLTIP, self.toggle_size)
        self.corner.setProperty("role", "corner")
        self.corner.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the menu has the same command
        policy = self.corner.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.corner.setSizePolicy(policy)
        self.corner.hide()
        self.layers = self.area.layers
        self.readout = Readout(self.area)
        self.navigation = Navigation(self.area)
        self.setFocusProxy(self.area)

    def _connect_signals(self) -> None:
        """Pass on the area's signals."""
        self.area.box_resized.connect(self.resized)
        self.area.hovered.connect(self._follow_pointer)
        self.area.clicked.connect(self._emit_clicked)
        self.area.menu_wanted.connect(self._open_menu)
        self.area.region_chosen.connect(self.choose_region)
        self.area.double_clicked.connect(self._handle_double_click)

    def _lay_out(self) -> None:
        """Stack the widgets, giving the spare height to the area."""
        self._legend_tools = row()
        title_row = row(self._title, self.corner, spacing=0)
        legend_row = row(self._legend, self._legend_tools, spacing=0)
        legend_row.setStretch(0, 1)
        layout = column(title_row, self.area, legend_row, self._note, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def pixels(self) -> tuple[int, int]:
        """The width and height of the space between the axes, in device pixels."""
        pixel_ratio = self.devicePixelRatioF()
        box = self.area.box
        return max(16, round(box.width() * pixel_ratio)), max(16, round(box.height() * pixel_ratio))

    @property
    def _shows_captions(self) -> bool:
        """Whether the plot shows its own legend and note."""
        return self._captioned or self.is_enlarged

    def show_figure(self, figure: Figure, palette: Palette) -> None:
        """Show a figure in place of the last one."""
        self.figure = figure
        self._palette = palette
        self._follow_axes(figure)
        self._fit_title()
        self.area.setAccessibleName(figure.title)
        self.area.setAccessibleDescription(figure.note)
        can_zoom = figure.has_coordinates
        if "x" in self._hidden_axes and not self.is_enlarged:
            figure = replace(figure, x=replace(figure.x, visible=False))
        if "y" in self._hidden_axes and not self.is_enlarged:
            figure = replace(figure, y=replace(figure.y, visible=False))
        self.area.scales = LogScales() if self.area.is_map else self.scales.allowed_by(figure)
        self.area.show_figure(figure, self.region if can_zoom else None, palette, can_zoom=can_zoom)
        self.area.offer_reset(can_zoom and self.region is not None)
        if self._pointer is not None:
            self.read_out(self._pointer)

        entries: list[Key | ColourBar] = []
        if self._shows_captions:
            entries.extend(figure.legend)
            if figure.colour_bar:
                entries.append(figure.colour_bar)
        self._legend.show_entries(entries)
        self._fit_note()

    def _follow_axes(self, figure: Figure) -> None:
        """Forget the zoom if the axes now stand for something else."""
        labels = (figure.x.label, figure.y.label)
        if figure.has_coordinates and labels != self._axis_labels:
            if self._axis_labels is not None:
                self.region = None
            self._axis_labels = labels

    def show_again(self) -> None:
        """Show the same figure, after a change to how it is shown."""
        if self.figure and self._palette:
            self.show_figure(self.figure, self._palette)

    def choose_region(self, region: Region | None) -> None:
        """Show this region, in the view's coordinates, or with None the figure's own."""
        self.region = region
        self.show_again()
        self.region_changed.emit()

    def use_scales(self, scales: LogScales) -> None:
        """Make these axes logarithmic and the others linear, and show the whole figure."""
        self.scales = scales
        self.choose_region(None)

    def read_out(self, position: QPointF | None) -> None:
        """Show the values at a position in `area`, or none if it is not between the axes."""
        if position is None or self.point_at(position) is None or not (self.figure and self._palette):
            self.readout.hide()
        else:
            self.readout.show_values(self.figure, position, self._palette)

    def point_at(self, position: QPointF) -> Point | None:
        """Return the data coordinates of a position in `area`, or None if it is not between the axes."""
        if self.figure and self.area.box.contains(position.toPoint()):
            return self.area.to_data(position)
        return None

    def toggle_size(self) -> None:
        """Enlarge the plot over the whole window, or put it back."""
        spotlight = self.window().findChild(Spotlight)
        if spotlight is None:
            return
        if self.is_enlarged:
            spotlight.shrink()
        else:
            spotlight.enlarge(self, with_companions=self.follows_costs)
            spotlight.changed.connect(lambda: self._set_enlarged(False), Qt.ConnectionType.SingleShotConnection)
            self._set_enlarged(True)

    def picture(self) -> QPixmap:
        """Return a picture of the plot as it is on screen, but with all its captions and axes."""
        assert self.figure is not None and self._palette is not None
        copy = Plot()
        widget_palette = self.palette()
        widget_palette.setColor(QPalette.ColorRole.Window, qcolour(self._palette.paper))
        copy.setPalette(widget_palette)
        copy.region = self.region
        copy.scales = self.scales
        copy.show_figure(self.figure, self._palette)
        copy.area.setFixedSize(self.area.size().expandedTo(_MIN_COPY_SIZE))
        copy.setContentsMargins(_COPY_MARGIN, _COPY_MARGIN, _COPY_MARGIN, _COPY_MARGIN)
        width = copy.area.width() + 2 * _COPY_MARGIN
        copy.resize(width, max(copy.heightForWidth(width), copy.sizeHint().height()))
        return copy.grab()

    def menu(self) -> QMenu:
        """Return a new context menu."""
        menu = QMenu(self, toolTipsVisible=True)
        if self.figure and self.figure.has_coordinates:
            self._add_view_commands(menu, self.figure)
            menu.addSeparator()
        menu.addAction("Back to its place" if self.is_enlarged else "Enlarge", self.toggle_size)
        copy_action = menu.addAction("Copy picture", self._copy_picture)
        grey_out(copy_action, "" if self.figure else "Nothing is drawn yet.")
        export_action = menu.addAction("Export figure…", self.export_wanted.emit)
        grey_out(export_action, "" if self.can_export() else "There is no finished result yet.")
        return menu

    def _add_view_commands(self, menu: QMenu, figure: Figure) -> None:
        """Add the commands that choose what part of the figure is shown, and on what scales."""
        reset_action = menu.addAction("Reset the view\tHome", lambda: self.choose_region(None))
        grey_out(reset_action, "" if self.region else "The whole figure is in view.")
        self.navigation.add_commands(menu, figure)
        possible = LogScales.possible_for(figure) if self.area.is_chart else LogScales()
        for name in ("x", "y"):
            if getattr(possible, name):
                is_log = getattr(self.area.scales, name)
                switched = replace(self.area.scales, **{name: not is_log})
                log_action = menu.addAction(f"Logarithmic {name} axis", partial(self.use_scales, switched))
                log_action.setCheckable(True)
                log_action.setChecked(is_log)

    def can_export(self) -> bool:
        """Return whether there is a figure that is ready to be exported."""
        return self.figure is not None

    def legend_tools(self) -> list[QWidget]:
        """Return new controls to put at the end of the legend while the plot is enlarged."""
        return []

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Open the menu from the title or the captions too."""
        self._open_menu(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Pan, zoom or reset from the keyboard."""
        event.setAccepted(self.navigation.handle_key(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Enlarge or shrink on a double click on the title or the captions."""
        if event.button() == Qt.MouseButton.LeftButton:
            self.toggle_size()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the title and the note to the new size."""
        self._fit_title()
        self._fit_note()

    def enterEvent(self, event: QEnterEvent) -> None:
        """Show the corner button."""
        self.corner.show()

    def leaveEvent(self, event: QEvent) -> None:
        """Hide the corner button, unless it is the way back from an enlarged plot."""
        self.corner.setVisible(self.is_enlarged)

    def _open_menu(self, position: QPoint) -> None:
        """Open the context menu at a position on the screen."""
        menu = self.menu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(position)

    def _set_enlarged(self, is_enlarged: bool) -> None:
        """Update the corner button and the captions, once the plot has been enlarged or put back."""
        self.is_enlarged = is_enlarged
        tooltip = _SHRINK_TOOLTIP if is_enlarged else _ENLARGE_TOOLTIP
        self.corner.setIcon(icon("shrink" if is_enlarged else "enlarge"))
        self.corner.setVisible(is_enlarged)
        self.corner.setToolTip(tooltip)
        self.corner.setAccessibleName(tooltip)
        clear_layout(self._legend_tools)
        if is_enlarged:
            for control in self.legend_tools():
                self._legend_tools.addWidget(control)
        self.show_again()

    def _copy_picture(self) -> None:
        """Copy a picture of the plot to the clipboard."""
        QApplication.clipboard().setPixmap(self.picture())
        self.copied.emit()

    def _fit_note(self) -> None:
        """Show the note. Where it would crowd the plot out, cut it to one line or none, and put it in a tooltip."""
        whole_note = self.figure.note if self.figure and self._shows_captions else ""
        note = whole_note
        if note and self.isVisible() and self.height() < _MIN_LINES_FOR_WHOLE_NOTE * self.fontMetrics().height():
            note = self._one_line_of(whole_note)
        set_optional_text(self._note, note)
        self._title.setToolTip(plain_tip(whole_note) if note != whole_note else "")

    def _one_line_of(self, note: str) -> str:
        """Return the note if it fits on one line, or else its first sentence if that does, or else ""."""
        first_sentence = note.split(". ")[0].removesuffix(".") + "."
        for text in (note, first_sentence):
            if self._note.fontMetrics().horizontalAdvance(text) < self.width():
                return text
        return ""

    def _fit_title(self) -> None:
        """Show the title on one line, a little smaller if need be, or else on several at its full size."""
        title = self.figure.title if self.figure else ""
        full_font = scaled_font(_ENLARGED_TITLE_SCALE if self.is_enlarged else 1, bold=True)
        inputs = (title, self.width(), full_font)
        # The label's own size is part of the key, because a new theme resets its font.
        if (inputs, self._title.font().pointSizeF()) == self._title_key:
            return
        metrics = QFontMetrics(full_font)
        line_height = metrics.height()
        self.corner.setFixedSize(line_height, line_height)
        self.corner.setIconSize(QSize(line_height - 4, line_height - 4))

        max_width = self.width() - line_height
        font = fitted_font(full_font, title, max_width - 1)
        lines = [title]
        if _MIN_TITLE_SCALE * metrics.horizontalAdvance(title) > max_width:
            font = full_font
            lines = wrapped_lines(title, metrics, max_width)
        if font.pointSizeF() != self._title.font().pointSizeF():
            self._title.setFont(font)
        self._title_key = (inputs, font.pointSizeF())
        self._title.setFixedHeight(line_height * max(len(lines), 1))
        # A margin on the left balances the button on the right, so that a short title is centred on the plot.
        has_room_for_margin = metrics.horizontalAdvance(title) + 1 < 0.95 * max_width - line_height
        self._title.setContentsMargins(line_height if has_room_for_margin else 0, 0, 0, 0)
        self._title.setText("\n".join(lines))

    def _handle_double_click(self) -> None:
        """Enlarge or shrink on a double click in the area."""
        self.toggle_size()

    def _follow_pointer(self, position: QPointF | None) -> None:
        """Read out the values under the pointer, and emit `hovered` with its point."""
        self._pointer = position
        self.read_out(position)
        self.hovered.emit(None if position is None else self.point_at(position))

    def _emit_clicked(self, position: QPointF) -> None:
        """Emit `clicked` with the point under the pointer, if that is between the axes."""
        point = self.point_at(position)
        if point:
            self.clicked.emit(point)
