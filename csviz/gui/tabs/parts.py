"""Pieces that several tabs show."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from csviz.costs.presets import cell_span
from csviz.gui.panels.costs import round_cost, set_factor
from csviz.gui.plots.layer_menu import layer_button
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.map import MapPlot
from csviz.gui.widgets.controls import column, label, row, say
from csviz.gui.work.renderer import Renderer


def evenly(*widgets: QWidget) -> QBoxLayout:
    layout = row(spacing=8)
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout


def page(*parts: tuple[QWidget | QBoxLayout, int]) -> QBoxLayout:
    """A tab's layout, from its parts with their shares of the spare height."""
    layout = column(*(part for part, _ in parts))
    for at, (_, stretch) in enumerate(parts):
        layout.setStretch(at, stretch)
    layout.setContentsMargins(8, 8, 8, 6)
    return layout


class Maps(QWidget):
    """Maps side by side, with one legend and one note for all."""

    def __init__(
        self, renderer: Renderer, names: Sequence[str], *, keyed: bool = True, optional: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._keyed = keyed
        self.plots = [MapPlot(name, renderer, optional=name in optional) for name in names]
        self.legend, self.note = Legend(), label(role="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._row = evenly(*self.plots)
        self.layers = layer_button(renderer)
        keys = row(self.legend, self.layers)
        keys.setStretch(0, 1)
        layout = column(self._row, keys, self.note, spacing=1)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.layers.setVisible(keyed)
        renderer.frame_ready.connect(self._caption)

    def show_first_only(self, is_alone: bool) -> None:
        for plot in self.plots[1:]:
            plot.setHidden(is_alone)
        self._even_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._even_out()

    def _even_out(self) -> None:
        """Maps of the very same size share their surface and their painted points."""
        count = max(1, sum(not plot.isHidden() for plot in self.plots))
        self._row.setContentsMargins(0, 0, (self.width() - self._row.spacing() * (count - 1)) % count, 0)

    def _caption(self) -> None:
        figures = [plot.figure for plot in self.plots if plot.figure and plot.isVisible()]
        keys = {key.label: key for figure in figures for key in figure.legend}
        bars = {figure.colour_bar.label: figure.colour_bar for figure in figures if figure.colour_bar}
        # Even without a legend, a boundary other than its own needs a name. The one from before comes and goes.
        others = [key for key in keys.values() if key.dash and key.label not in ("boundary", "before")]
        self.legend.show_entries([*(keys.values() if self._keyed else others), *bars.values()])
        sentences = (part.removesuffix(".") for figure in figures for part in figure.note.split(". ") if part)
        say(self.note, " ".join(f"{sentence}." for sentence in dict.fromkeys(sentences)))


def sweep_plot(renderer: Renderer, name: str) -> LivePlot:
    """A sweep, which sets the cost where it is clicked."""
    plot, session = LivePlot(name, renderer), renderer.session

    def set_cost(point: tuple[float, float]) -> None:
        if cell := session.viewpoint.cell:
            span = cell_span(session.experiment.costs, *cell)
            set_factor(session, cell, round_cost(max(point[0], span[0]), span))

    plot.clicked.connect(set_cost)
    plot.area.setCursor(Qt.CursorShape.PointingHandCursor)
    plot.setToolTip("Click to set the cost")
    return plot
