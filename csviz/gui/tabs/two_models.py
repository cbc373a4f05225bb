"""The part of the Surfaces tab that shows two models side by side, each with its picker, map and confusion matrix."""

from functools import partial

from PySide6.QtWidgets import QWidget

from csviz.evaluation.model_pair import pair_names
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.components import MapRow, even_row
from csviz.gui.widgets.controls import boxed, column, row
from csviz.gui.widgets.inputs import Choice
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.work.renderer import Renderer


class TwoModels(QWidget):
    """Shows the maps of two models above their confusion matrices. Its owner puts `pickers_bar` in the toolbar."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self.pickers = [Choice(f"The model on the {side}", letters=18) for side in ("left", "right")]
        self.pickers_bar = boxed(row(hidden_in_projector(self._session, row(*self.pickers))))  # the titles name them
        self.maps = MapRow(renderer, ("left", "right"))
        self.maps.layers.hide()
        self.tables = [LivePlot(name, renderer, captioned=False) for name in ("left-confusion", "right-confusion")]
        layout = column(self.maps, even_row(*self.tables))
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        for side, picker in enumerate(self.pickers):
            picker.chosen.connect(partial(self._choose_model, side))
        self._session.viewpoint_changed.connect(self._refresh_pickers)
        self._refresh_pickers()

    def _choose_model(self, side: int, name: str) -> None:
        """Show a model on the left (0) or the right (1). If it is on the other side, the two swap."""
        names = list(pair_names(self._session.experiment, self._session.viewpoint.pair))
        if names[1 - side] == name:
            names.reverse()
        names[side] = name
        self._session.change_view(pair=tuple(names))

    def _refresh_pickers(self) -> None:
        """Show the two models' names among those on offer."""
        experiment = self._session.experiment
        titles = {name: kind.title for name, kind in experiment.kinds.items()}
        for picker, name in zip(self.pickers, pair_names(experiment, self._session.viewpoint.pair), strict=True):
            picker.show_value(name, titles)
