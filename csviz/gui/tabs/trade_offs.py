"""What the selected cost or limit buys: its sweeps or its frontier, and for two classes the ROC curve."""

from PySide6.QtWidgets import QWidget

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
        decisions = Maps(renderer, ["predictor"], keyed=False)
        self.setLayout(page((evenly(self.frontier, *self.sweeps), 1), (evenly(decisions, self.roc), 1)))
        self.frontier.take_place()
