"""The main picture: both surfaces, the probe, and the sweep of the selected cost."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.frontier import FrontierPlot
from csviz.gui.tabs.painting import PaintBar
from csviz.gui.tabs.parts import Maps, evenly, page, sweep_plot
from csviz.gui.tabs.slicing import AxesBar, SliceSliders
from csviz.gui.tabs.why import Why
from csviz.gui.widgets.controls import Choice, boxed, column, row, tool
from csviz.gui.widgets.keys import key_name
from csviz.gui.work.renderer import Renderer

_LINES_FOR_CHARTS = 33


class SurfacesTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = session = renderer.session
        self.maps = Maps(renderer, ("predictor", "adversary"))
        self.sliders = SliceSliders(renderer)
        self.axes = AxesBar(renderer, self.sliders)
        self.brushes = PaintBar(renderer, self.maps.plots)
        self.surface = Choice("What the surfaces show", letters=11)
        self.points = Choice("Which points are drawn", letters=12)
        fit = tool("fit", f"Fit the data ({key_name('Ctrl+0')})", lambda: session.change_view(region=None))
        self.strategies, self.sweep = LivePlot("strategies", renderer, captioned=False), sweep_plot(renderer, "sweep")
        self.frontier = FrontierPlot(renderer, [self.sweep])
        self.strategies.is_minor = self.sweep.is_minor = self.frontier.is_minor = True
        self.charts = tool("figure", "Show the probe's strategies and the sweep", self._choose_charts)
        self.charts.setCheckable(True)
        self.second = tool("beside", "Show the adversary or the classes beside the decisions", self._choose_maps)
        self.second.setCheckable(True)
        self._wants_charts: bool | None = None  # None leaves it to the room that there is
        self._is_calibrated = False
        self.why = Why(renderer, lambda probe: probe.plain_sentence)
        self.details = boxed(column(evenly(self.strategies, self.sweep, self.frontier)))
        middle = row(self.maps, self.sliders)
        middle.setStretch(0, 1)
        bar = row(self.surface, self.points, None, self.second, self.charts, fit, spacing=8)
        self.setLayout(
            page((bar, 0), (self.axes, 0), (self.brushes, 0), (middle, 19), (self.why, 0), (self.details, 9))
        )
        self.surface.chosen.connect(self._choose_surface)
        self.points.chosen.connect(lambda which: session.change_view(points=which))
        session.viewpoint_changed.connect(self._follow)
        renderer.frame_ready.connect(self._place_charts)
        renderer.frame_ready.connect(self._follow_model)
        self._follow()
        self._follow_model()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_charts()

    def _choose_maps(self) -> None:
        self._session.change_view(decisions_only=not self.second.isChecked())

    def _choose_charts(self) -> None:
        self._wants_charts = self.charts.isChecked()
        self._place_charts()

    def _place_charts(self) -> None:
        """On a small screen or a projector, the surfaces get all the room."""
        needed = _LINES_FOR_CHARTS + 4 * (not self.axes.isHidden())
        has_room = self.height() >= needed * self.fontMetrics().height()
        is_usual = has_room and not self._session.viewpoint.decisions_only
        shown = is_usual if self._wants_charts is None else self._wants_charts
        if shown == self.details.isHidden():
            self.details.setVisible(shown)
            self._renderer.refresh()
        self.charts.setChecked(shown)

    def _choose_surface(self, which: str | int) -> None:
        if isinstance(which, int):
            self._session.change_view(surface="alone", alone=which)
        else:
            self._session.change_view(surface=which)

    def _follow_model(self) -> None:
        """Offer an expected cost only for a model that has probabilities."""
        frame = self._renderer.frame
        if frame and frame.scene.result.model.is_calibrated != self._is_calibrated:
            self._is_calibrated = not self._is_calibrated
            self._follow()

    def _follow(self) -> None:
        viewpoint, experiment, opened = self._session.viewpoint, self._session.experiment, self._session.state.opened
        alone: dict[str | int, str] = {at: f"{name} alone" for at, name in enumerate(experiment.costs.actions)}
        cost_title = "Expected cost" if self._is_calibrated else "Risk score"
        surfaces = {"decisions": "All classes", "cost": cost_title, **alone}
        self.surface.show_value(viewpoint.alone if viewpoint.surface == "alone" else viewpoint.surface, surfaces)
        judged = "Test points" if viewpoint.rows == "test" else "Training points"
        own = "Points trained on" if experiment.data.fresh_rows else "All points"
        self.points.show_value(viewpoint.points, {"rows": judged, "all": own, "none": "No points"})
        self.points.setVisible(not opened)
        self.frontier.take_place()
        self.second.setChecked(not viewpoint.decisions_only)
        if viewpoint.decisions_only != self.maps.plots[1].isHidden():
            self.maps.show_first_only(viewpoint.decisions_only)
            self._place_charts()
