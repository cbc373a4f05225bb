"""What the selected cost or limit buys: its sweeps, frontier or cost curves, and for two classes the ROC curve."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.frontier import FrontierPlot
from csviz.gui.tabs.parts import Maps, evenly, page, sweep_plot
from csviz.gui.work.renderer import Renderer


class TradeOffsTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self.sweeps = [sweep_plot(renderer, name) for name in ("sweep", "sweep-cost")]
        self.roc = LivePlot("roc", renderer, optional=True)
        self.frontier = FrontierPlot(renderer, self.sweeps)
        self.cost_curve = LivePlot("cost-curve", renderer, optional=True)
        self.normalised = LivePlot("drummond-holte", renderer)
        decisions = Maps(renderer, ["predictor"], keyed=False)
        self._charts = evenly(self.frontier, self.cost_curve, self.normalised, *self.sweeps)
        self._page = page((self._charts, 1), (evenly(decisions, self.roc), 1))
        self.setLayout(self._page)
        self._session = renderer.session
        self._session.experiment_changed.connect(self._make_room)
        self._make_room()

    def _make_room(self) -> None:
        """A range's curve takes the place of the sweep of total cost, and for two choices its twin takes the other."""
        self.frontier.take_place()
        costs = self._session.experiment.costs
        across, down = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        has_roc = len(costs.classes) == 2  # without it, a map under the charts would be far wider than its data
        self._page.setDirection(down if has_roc else across)
        self._charts.setDirection(across if has_roc else down)
        has_twin = bool(costs.ranges) and len(costs.actions) == 2 and not self.sweeps[0].isHidden()
        self.normalised.setHidden(not has_twin)
        for sweep, is_replaced in zip(self.sweeps, (has_twin, costs.ranges), strict=True):
            if is_replaced:
                sweep.hide()
