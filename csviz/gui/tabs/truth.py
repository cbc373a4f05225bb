"""The true Bayes rule beside the mixtures, as in the second paper's tables, or beside any other model."""

from PySide6.QtWidgets import QWidget

from csviz.gui.plots.canvas import Canvas
from csviz.gui.tabs.parts import Maps, evenly, page, show_where_they_apply
from csviz.gui.widgets.controls import label, say
from csviz.gui.work.renderer import Stage

_MAPS = ("true", "baseline", "trained", "predictor")
_TABLES = ("true-confusion", "baseline-confusion", "trained-confusion", "confusion")


class TruthTab(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self.maps = Maps(stage, _MAPS)
        self.tables = [stage.add(Canvas(name)) for name in _TABLES]
        self._hint = label(role="muted", wrap=True)
        self.setLayout(page((self._hint, 0), (self.maps, 6), (evenly(*self.tables), 5)))
        show_where_they_apply(stage, *self.maps.canvases[:3], *self.tables[:3])
        stage.framed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        # A mixture is one of the three already.
        is_mixture = not self.tables[1].isHidden()
        for canvas in (self.maps.canvases[3], self.tables[3]):
            if canvas.isHidden() != is_mixture:
                canvas.setVisible(not is_mixture)
                self._stage.refresh()
        unknown = "The true rule is known only for generated data that has not been edited."
        say(self._hint, unknown if self.tables[0].isHidden() else "")
