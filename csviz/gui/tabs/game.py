"""The game at the probed point."""

from PySide6.QtWidgets import QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import Maps, evenly, page
from csviz.gui.tabs.why import Why
from csviz.gui.work.renderer import Renderer


class GameTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self.map = Maps(renderer, ["predictor"], keyed=False)
        payoff, objective = (LivePlot(name, renderer, optional=True) for name in ("payoff", "objective"))
        strategies = LivePlot("strategies", renderer, captioned=False)
        self.why = Why(renderer, lambda probe: probe.sentence, of_rows=False)
        self.setLayout(page((evenly(self.map, payoff), 4), (self.why, 0), (evenly(strategies, objective), 3)))
