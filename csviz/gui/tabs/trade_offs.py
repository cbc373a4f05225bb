"""What the selected cost buys: its sweeps, and for two classes the ROC curve."""

from PySide6.QtWidgets import QWidget

from csviz.gui.plots.canvas import Canvas
from csviz.gui.tabs.parts import Maps, evenly, page, show_where_they_apply, sweep_canvas
from csviz.gui.work.renderer import Stage


class TradeOffsTab(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.sweeps = [sweep_canvas(stage, name) for name in ("sweep", "sweep-cost")]
        self.roc = stage.add(Canvas("roc"))
        self.setLayout(page((evenly(*self.sweeps), 1), (evenly(Maps(stage, ["predictor"], keyed=False), self.roc), 1)))
        show_where_they_apply(stage, self.roc)
