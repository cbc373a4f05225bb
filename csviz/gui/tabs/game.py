"""The game at the probed point."""

from PySide6.QtWidgets import QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import Maps, evenly, page
from csviz.gui.tabs.why import Why
from csviz.gui.widgets.controls import column, row
from csviz.gui.work.renderer import Renderer


class GameTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self.map = Maps(renderer, ["predictor"], keyed=False)
        self.payoff, self.objective = (LivePlot(name, renderer, optional=True) for name in ("payoff", "objective"))
        self.strategies = LivePlot("strategies", renderer, captioned=False)
        self.strategies.hide()
        self.why = Why(renderer, lambda probe: probe.sentence, of_rows=False)
        self._renderer, self._left, self._right = renderer, column(self.map), evenly(self.objective, self.strategies)
        self._left.setStretch(0, 1)
        self._right.addWidget(self.payoff, 1)
        plots = row(self._left, self._right, spacing=8)
        plots.setStretch(0, 1)
        plots.setStretch(1, 1)
        self.setLayout(page((plots, 1), (self.why, 0)))
        renderer.frame_ready.connect(self._arrange)
        self._arrange()

    def _arrange(self) -> None:
        """The objective, where there is one, gets a column to itself. The bars would repeat the table's margins."""
        if self.strategies.isHidden() == self.payoff.isHidden():
            self.strategies.setHidden(not self.payoff.isHidden())
            self._renderer.refresh()
        old, new = (self._left, self._right) if self.objective.isHidden() else (self._right, self._left)
        if not self.payoff.is_enlarged and old.indexOf(self.payoff) >= 0:
            old.removeWidget(self.payoff)
            new.addWidget(self.payoff, 1)
