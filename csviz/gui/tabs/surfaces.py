"""The Surfaces tab, which is the main picture: the two maps, and the decision at the probe.

Under the maps it plots a cross-section on request, or small charts where there is room. It can also show two models
side by side instead.
"""

from PySide6.QtGui import QAction, QActionGroup, QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from csviz.figures.maps.section_line import Segment, default_line, is_segment, section_line
from csviz.figures.scene import surface_names
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.maps import LayerMenu
from csviz.gui.tabs.components import DecisionExplanation, FrontierPlot, MapRow, even_row, sweep_plot, tab_layout
from csviz.gui.tabs.painting import PaintBar
from csviz.gui.tabs.slicing import AxesBar, SliceSliders
from csviz.gui.tabs.two_models import TwoModels
from csviz.gui.widgets.controls import (
    SAVED_MODEL,
    boxed,
    button,
    column,
    follow_in_tab_order,
    grey_out,
    menu_button,
    row,
)
from csviz.gui.widgets.inputs import Choice
from csviz.gui.work.renderer import Renderer

# The tab's height, in lines of text, from which the small charts are shown unasked, and what the axes bar adds to it.
_MIN_LINES_FOR_CHARTS = 56
_AXES_BAR_LINES = 3


class SurfacesTab(QWidget):
    """Shows the predictor's and the adversary's maps, and whatever the viewpoint puts under them or in their place."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._wants_charts: bool | None = None  # with None, it depends on the room
        self._cost_title = ""
        self._is_offering_line = False  # whether the next drag on a map draws the cross-section's line
        self._shown_line: object = None  # the line on the maps, and the style that it is drawn in
        # These are built when they are first asked for, which keeps the start quick.
        self.section: LivePlot | None = None
        self.two_models: TwoModels | None = None
        self.sweep: LivePlot | None = None
        self._build_plots()
        self._build_toolbar()
        self._lay_out()
        self._connect_signals()
        self._refresh()

    def _build_plots(self) -> None:
        """Create the maps with the controls that act on them, and the explanation."""
        renderer = self._renderer
        self.maps = MapRow(renderer, ("predictor", "adversary"))
        for plot in self.maps.plots:
            plot.area.setObjectName(f"{plot.name}Plot")
        self.maps.layers.hide()  # the toolbar's menu has the layers
        self.sliders = SliceSliders(renderer)
        self.axes = AxesBar(renderer, self.sliders)
        self.brushes = PaintBar(renderer, self.maps.plots)
        self.why = DecisionExplanation(renderer, lambda probe: probe.plain_sentence)

    def _build_toolbar(self) -> None:
        """Create the controls along the top, which choose what is shown."""
        self.surface = Choice("What the surfaces show", letters=11)
        self.surface.widen_to_fit()
        self.section_button = _toggle_button("Cross-section", "Plot the surfaces along a line that you drag on a map")
        self.pair_button = _toggle_button("Two models", "Show two models side by side, and where they disagree")
        self.menu = QMenu(self)
        self.layers = LayerMenu(self._renderer, self.menu)
        self.menu.addMenu(self.layers)
        self._points_menu = self.menu.addMenu("Points")
        self._points_group = QActionGroup(self)
        self.points = {name: self._add_points_entry(name) for name in ("rows", "all", "none")}
        self.menu.addSeparator()
        self.second_map = self.menu.addAction("Second map", self._toggle_second_map)
        self.charts = self.menu.addAction("Small charts", self._toggle_charts)
        for entry in (self.second_map, self.charts):
            entry.setCheckable(True)
        self.menu.addSeparator()
        self.new_line = self.menu.addAction("Draw a new line", self._offer_new_line)
        self.menu.addAction("Fit the data", lambda: self._session.change_view(region=None))

    def _add_points_entry(self, name: str) -> QAction:
        """Add the menu entry that draws one set of points."""
        entry = self._points_menu.addAction("", lambda: self._session.change_view(points=name))
        entry.setCheckable(True)
        entry.setActionGroup(self._points_group)
        return entry

    def _lay_out(self) -> None:
        """Stack the toolbars, the maps, the explanation and the charts."""
        show_button = menu_button("Show", "Choose the layers, the points and the plots", self.menu)
        self._toolbar = row(self.surface, None, self.section_button, self.pair_button, show_button)
        self._charts_column = column()
        self._charts_box = boxed(self._charts_column)
        self._charts_box.hide()
        self._section_column = column()
        self._section_box = boxed(self._section_column)
        self._maps_column = column(self.maps)
        maps_row = row(self._maps_column, self.sliders)
        maps_row.setStretch(0, 1)
        self.setLayout(
            tab_layout(
                (self._toolbar, 0),
                (self.axes, 0),
                (self.brushes, 0),
                (maps_row, 19),
                (self.why, 0),
                (self._section_box, 13),
                (self._charts_box, 8),
            )
        )

    def _connect_signals(self) -> None:
        """Keep the toolbar in step with the viewpoint and the newest frame."""
        self.surface.chosen.connect(self._choose_surface)
        self.section_button.clicked.connect(self._toggle_section)
        self.pair_button.clicked.connect(self._toggle_pair)
        for plot in self.maps.plots:
            plot.section_moved.connect(self._move_line)
        self.menu.aboutToShow.connect(self._refresh_menu)
        self._session.viewpoint_changed.connect(self._refresh)
        self._renderer.frame_ready.connect(self._follow_frame)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the small charts only if they still fit."""
        self._show_or_hide_charts()

    # The user's choices

    def _choose_surface(self, surface: str | int) -> None:
        """Show the surface with this name, or for an index that of one class or action alone."""
        if isinstance(surface, int):
            self._session.change_view(surface="alone", alone=surface)
        else:
            self._session.change_view(surface=surface)

    def _toggle_pair(self, is_on: bool) -> None:
        """Show the two models, or go back to the tab's own maps."""
        self._session.change_view(shows_pair=is_on, shows_section=False)

    def _toggle_section(self, is_on: bool) -> None:
        """Show or hide the cross-section. Until the user has placed its line, the next drag draws one."""
        self._session.change_view(shows_section=is_on, shows_pair=False)
        viewpoint = self._session.viewpoint
        frame = self._renderer.frame
        if not is_on or viewpoint.section is not None:
            return
        if frame and viewpoint.region:  # the usual line may lie outside what the user has zoomed in on
            self._session.change_view(section=default_line(frame.scene, viewpoint.region))
        self._offer_new_line()

    def _offer_new_line(self) -> None:
        """Have the next drag on either map draw the line of the cross-section."""
        self._is_offering_line = True
        for plot in self.maps.plots:
            plot.use_tool("section")
        self._session.announce("Drag the line or its ends, or drag across a map to draw a new one.")

    def _withdraw_new_line(self) -> None:
        """Give both maps their usual tool again, if they were waiting for a new line."""
        if self._is_offering_line:
            self._is_offering_line = False
            for plot in self.maps.plots:
                plot.navigation.drop_tool()
            self._session.announce("")

    def _move_line(self, segment: Segment) -> None:
        """Take the cross-section along a line that was dragged or drawn."""
        self._withdraw_new_line()
        if is_segment(segment):
            self._session.change_view(section=segment)

    def _toggle_second_map(self) -> None:
        """Show or hide the second map."""
        self._session.change_view(decisions_only=not self._session.viewpoint.decisions_only)

    def _toggle_charts(self) -> None:
        """Show or hide the small charts, however much room there is."""
        self._wants_charts = self._charts_box.isHidden()
        self._show_or_hide_charts()

    # Following the viewpoint and the frame

    @property
    def _shows_pair(self) -> bool:
        """Whether two models are shown. A saved model has no rows to train another on."""
        return self._session.viewpoint.shows_pair and not self._session.state.opened

    @property
    def _shows_section(self) -> bool:
        """Whether the cross-section is shown."""
        return self._session.viewpoint.shows_section and not self._shows_pair

    def _refresh(self) -> None:
        """Update the toolbar, and show the plots that the viewpoint asks for."""
        self._refresh_surfaces()
        self.section_button.setChecked(self._shows_section)
        self.pair_button.setChecked(self._shows_pair)
        grey_out(self.pair_button, SAVED_MODEL if self._session.state.opened else "")
        decisions_only = self._session.viewpoint.decisions_only
        if decisions_only != self.maps.plots[1].isHidden():
            self.maps.show_first_only(decisions_only)
        self.maps.show_reversed(self._session.viewpoint.adversary_first)
        self._show_or_hide_pair()
        self._show_or_hide_section()
        self.why.setHidden(self._shows_pair or self._shows_section)  # their plots need the room
        self._show_or_hide_charts()

    def _follow_frame(self) -> None:
        """Update what depends on the newest frame."""
        if self._cost_surface_title() != self._cost_title:
            self._refresh_surfaces()
        self._show_line()
        self._show_or_hide_charts()

    def _cost_surface_title(self) -> str:
        """Return the name of the surface of costs. Only a model with probabilities has an expected cost."""
        frame = self._renderer.frame
        if frame is None or not frame.scene.result.model.is_calibrated:
            return "Risk score"
        return f"Expected {frame.scene.result.model.costs.wording.noun}"

    def _refresh_surfaces(self) -> None:
        """List the surfaces, and select the viewpoint's."""
        viewpoint = self._session.viewpoint
        self._cost_title = self._cost_surface_title()
        surfaces: dict[str | int, str] = {"decisions": "All classes", "cost": self._cost_title}
        for index, name in enumerate(surface_names(self._session.experiment.costs)):
            surfaces[index] = f"{name} alone"
        chosen = viewpoint.alone if viewpoint.surface == "alone" else viewpoint.surface
        self.surface.show_value(chosen if chosen in surfaces else "decisions", surfaces)

    def _refresh_menu(self) -> None:
        """Name and tick the menu's entries, and offer only those that apply to what is shown."""
        viewpoint = self._session.viewpoint
        titles = {
            "rows": "Test points" if viewpoint.rows == "test" else "Training points",
            "all": "Points trained on" if self._session.experiment.data.fresh_rows else "All points",
            "none": "No points",
        }
        for name, entry in self.points.items():
            entry.setText(titles[name])
            entry.setChecked(name == viewpoint.points)
        self._points_menu.menuAction().setVisible(not self._session.state.opened)
        self.second_map.setChecked(not viewpoint.decisions_only)
        self.second_map.setVisible(not self._shows_pair)
        self.new_line.setVisible(self._shows_section)
        self.charts.setChecked(not self._charts_box.isHidden())
        self.charts.setVisible(not (self._shows_pair or self._shows_section))

    def _show_or_hide_pair(self) -> None:
        """Put the two models in the place of the tab's own maps, or the other way round."""
        shows_pair = self._shows_pair
        if shows_pair and self.two_models is None:
            self.two_models = TwoModels(self._renderer)
            self._maps_column.addWidget(self.two_models)
            self._toolbar.insertWidget(0, self.two_models.pickers_bar)
            follow_in_tab_order(self.surface, self.two_models.pickers_bar)
            follow_in_tab_order(self.maps.plots[-1], self.two_models)
        if self.two_models is None or shows_pair == self.maps.isHidden():
            return
        for widget in (self.maps, self.surface):
            widget.setHidden(shows_pair)
        self.two_models.setVisible(shows_pair)
        self.two_models.pickers_bar.setVisible(shows_pair)

    def _show_or_hide_section(self) -> None:
        """Plot the cross-section under the maps if it is asked for."""
        if self._shows_section and self.section is None:
            self.section = LivePlot("section", self._renderer)
            self._section_column.addWidget(self.section)
            self.section.show()
            follow_in_tab_order(self.maps.plots[-1], self._section_box)
        self._section_box.setVisible(self._shows_section)
        if not self._shows_section:
            self._withdraw_new_line()
        self._show_line()

    def _show_line(self) -> None:
        """Mark the line of the cross-section on both maps, or take it off them."""
        frame = self._renderer.frame
        segment = None
        if frame and self._shows_section:
            chosen = self._session.viewpoint.section  # this is ahead of the frame's while the line is dragged
            segment = chosen if chosen and is_segment(chosen) else section_line(frame.scene)
        if (segment, self._session.style) != self._shown_line:
            self._shown_line = (segment, self._session.style)
            for plot in self.maps.plots:
                plot.show_section(segment)

    def _build_charts(self) -> None:
        """Create the small charts."""
        strategies = LivePlot("strategies", self._renderer, captioned=False)
        self.sweep = sweep_plot(self._renderer, "sweep")
        frontier = FrontierPlot(self._renderer, [self.sweep])
        self._charts_column.addLayout(even_row(strategies, self.sweep, frontier))
        frontier.update_visibility()

    def _show_or_hide_charts(self) -> None:
        """Show the small charts if they were asked for or fit. On a small screen, the maps get all the room."""
        show_charts = self._wants_charts
        if show_charts is None:
            min_lines = _MIN_LINES_FOR_CHARTS if self.axes.isHidden() else _MIN_LINES_FOR_CHARTS + _AXES_BAR_LINES
            has_room = self.height() >= min_lines * self.fontMetrics().height()
            show_charts = has_room and not self._session.viewpoint.decisions_only
        show_charts = show_charts and not (self._shows_pair or self._shows_section)
        if show_charts and self.sweep is None:
            self._build_charts()
        if show_charts == self._charts_box.isHidden():
            self._charts_box.setVisible(show_charts)
            self._renderer.refresh()


def _toggle_button(text: str, tip: str) -> QPushButton:
    """Create a button that stays down until it is clicked again."""
    toggle = button(text, tip)
    toggle.setCheckable(True)
    return toggle
