"""The true Bayes rule beside the mixtures, as in the second paper's tables, or beside any other model."""

from PySide6.QtWidgets import QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import Maps, evenly, page
from csviz.gui.widgets.controls import label, say
from csviz.gui.work.renderer import Renderer

_MAPS = ("true", "baseline", "trained", "predictor")
_TABLES = ("true-confusion", "baseline-confusion", "trained-confusion", "confusion")


class TruthTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self.maps = Maps(renderer, _MAPS, optional=_MAPS[:3])
        self.tables = [LivePlot(name, renderer, optional=name in _TABLES[:3]) for name in _TABLES]
        self._hint = label(role="muted", wrap=True)
        self.setLayout(page((self._hint, 0), (self.maps, 6), (evenly(*self.tables), 5)))
        renderer.frame_ready.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        # A mixture is one of the three already.
        is_mixture = not self.tables[1].isHidden()
        for plot in (self.maps.plots[3], self.tables[3]):
            if plot.isHidden() != is_mixture:
                plot.setVisible(not is_mixture)
                self._renderer.refresh()
        unknown = "The true rule is known only for generated data that has not been edited."
        say(self._hint, unknown if self.tables[0].isHidden() else "")
