"""The cost of the selected limit, which takes the sweeps' place: under a limit, a surcharge undoes what a cost does."""

from collections.abc import Sequence

from PySide6.QtCore import Qt

from csviz.evaluation.frontier import selected_limit
from csviz.gui.panels.confusion import round_share
from csviz.gui.plots.live import LivePlot
from csviz.gui.work.renderer import Renderer


class FrontierPlot(LivePlot):
    def __init__(self, renderer: Renderer, sweeps: Sequence[LivePlot]) -> None:
        super().__init__("frontier", renderer)
        self._sweeps = sweeps
        self.clicked.connect(self._set_limit)
        self.area.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click to set the limit")
        self._session.experiment_changed.connect(self.take_place)

    def take_place(self) -> None:
        """Call it once the plots are in their layout. A saved model has neither."""
        has_limits, is_saved = bool(self._session.experiment.limits), bool(self._session.state.opened)
        self.setHidden(not has_limits)
        for sweep in self._sweeps:
            sweep.setHidden(has_limits or is_saved)

    def _set_limit(self, point: tuple[float, float]) -> None:
        experiment = self._session.experiment
        if (number := selected_limit(experiment, self._session.viewpoint.cell)) is not None:
            place = experiment.place_of(experiment.limits[number])
            self._session.edit("limit", lambda old: old.with_limit(place, round_share(point[0] / 100)))
