"""The game at the probed point."""

from PySide6.QtWidgets import QWidget

from csviz.gui.plots.canvas import Canvas
from csviz.gui.tabs.parts import Maps, ProbeSentence, evenly, page, show_where_they_apply
from csviz.gui.work.renderer import Stage


class GameTab(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.map = Maps(stage, ["predictor"], keyed=False)
        payoff, objective = stage.add(Canvas("payoff")), stage.add(Canvas("objective"))
        strategies = stage.add(Canvas("strategies", captioned=False))
        self.setLayout(
            page((evenly(self.map, payoff), 4), (ProbeSentence(stage), 0), (evenly(strategies, objective), 3))
        )
        show_where_they_apply(stage, payoff, objective)
