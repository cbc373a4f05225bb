"""The sums behind the decision at the probed point."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import Maps, evenly, page
from csviz.gui.tabs.why import Why
from csviz.gui.widgets.controls import label, row, say
from csviz.gui.work.renderer import Renderer


class GameTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self.map = Maps(renderer, ["predictor"], keyed=False)
        self.payoff = LivePlot("payoff", renderer, captioned=False)
        self.objective = LivePlot("objective", renderer, optional=True)
        self.why = Why(renderer, lambda probe: probe.sentence, of_rows=False)
        self.note = label(role="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._sums = evenly(self.map, self.payoff)
        plots = row(self._sums, self.objective, spacing=8)
        plots.setStretch(0, 1)
        plots.setStretch(1, 1)
        self.setLayout(page((plots, 1), (self.why, 0), (self.note, 0)))
        renderer.frame_ready.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        """The objective, where there is one, gets a whole side."""
        directions = QBoxLayout.Direction
        self._sums.setDirection(directions.LeftToRight if self.objective.isHidden() else directions.TopToBottom)
        say(self.note, self.payoff.figure.note if self.payoff.figure else "")
