"""What the selected cost or limit buys: its sweeps or its frontier, and for two classes the ROC curve."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from csviz.analysis.frontier import selected_limit
from csviz.gui.panels.limit_model import rounded_share
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import Maps, evenly, page, sweep_plot
from csviz.gui.work.renderer import Renderer


class TradeOffsTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self.sweeps = [sweep_plot(renderer, name) for name in ("sweep", "sweep-cost")]
        self.roc = LivePlot("roc", renderer, optional=True)
        self.frontier = LivePlot("frontier", renderer, optional=True)
        self.frontier.clicked.connect(self._set_limit)
        self.frontier.area.setCursor(Qt.CursorShape.PointingHandCursor)
        self.frontier.setToolTip("Click to set the limit")
        decisions = Maps(renderer, ["predictor"], keyed=False)
        self.setLayout(page((evenly(self.frontier, *self.sweeps), 1), (evenly(decisions, self.roc), 1)))
        self._session.experiment_changed.connect(self._make_room)
        self._make_room()

    def _make_room(self) -> None:
        """The frontier takes the sweeps' place: under a limit, a surcharge undoes most of what a cost does."""
        for sweep in self.sweeps:
            sweep.setHidden(bool(self._session.experiment.limits))

    def _set_limit(self, point: tuple[float, float]) -> None:
        experiment = self._session.experiment
        if (number := selected_limit(experiment, self._session.viewpoint.cell)) is not None:
            place = experiment.place_of(experiment.limits[number])
            self._session.edit("limit", lambda old: old.with_limit(place, rounded_share(point[0] / 100)))
