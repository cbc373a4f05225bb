"""The part of the Compare tab that shows one comparison, as its results arrive."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QSizePolicy,
    QWidget,
)

from csviz.evaluation.comparison_results import Comparison, Standing
from csviz.figures.elements import placeholder
from csviz.figures.figure import Figure
from csviz.figures.palette import Palette
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.comparison import interval_figure, standing_plot
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.plot import Plot
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    Fold,
    boxed,
    column,
    label,
    row,
    set_optional_text,
)
from csviz.gui.widgets.text_table import TextTable
from csviz.gui.work.worker import Worker

STALE_OPACITY = 0.35
_MIN_MAP_WIDTH = 9.5  # in line heights
_MAX_MAP_HEIGHT = 320  # in pixels


class ConfusionMatrices(Fold):
    """A section that lists each model's confusion matrix over the splits, once it is opened."""

    def __init__(self) -> None:
        self.table = TextTable("Confusion matrices", n_name_columns=2)
        self._comparison: Comparison | None = None
        super().__init__("Confusion matrices, as mean ± standard deviation", lambda: boxed(column(self.table)))
        self.header.toggled.connect(self._refresh)

    def show_comparison(self, comparison: Comparison) -> None:
        """Take the comparison to list."""
        self._comparison = comparison
        self._refresh()

    def _refresh(self) -> None:
        """Fill the table, if it can be seen."""
        if self._comparison and self.header.isChecked():
            self.table.show_rows(self._comparison.confusion_table())


class _MapRequest(NamedTuple):
    """One model's decision map, which the worker is to draw."""

    plot: Plot
    key: object  # all that the map depends on
    standing: Standing
    scene: Scene


class ComparisonView(QWidget):
    """Shows a comparison's table, its confidence intervals, and a small map of each model's decisions."""

    export_wanted = Signal(str)  # the name of a plot

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._comparison: Comparison | None = None
        self.plots: list[Plot] = []  # the maps, one for each model
        self._drawn_keys: dict[Plot, object] = {}  # what each map was last drawn from
        self.worker = Worker("compare-plots", self)
        self.table = TextTable("Comparison of the models")
        self.notes = label(role="muted", wrap=True)
        self.confusions = ConfusionMatrices()
        self._build_plots()
        self._lay_out()
        session.style_changed.connect(self._refresh)
        self.hide()

    def _build_plots(self) -> None:
        """Create the two plots of intervals, the legends, and an empty grid for the maps."""
        self.means = Plot(captioned=False)
        self.differences = Plot(captioned=False, hidden_axes="y")
        self.means.export_wanted.connect(lambda: self.export_wanted.emit("means"))
        self.differences.export_wanted.connect(lambda: self.export_wanted.emit("differences"))
        self._intervals_legend = Legend()
        self._maps_grid = QGridLayout()
        self._maps_legend = Legend()
        self._maps_caption = label(role="muted", wrap=True)
        self._maps_caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)

    def _lay_out(self) -> None:
        """Stack the table, the intervals and the maps."""
        intervals = row(self.means, self.differences)
        intervals.setStretch(0, 3)
        intervals.setStretch(1, 2)
        maps = (self._maps_grid, self._maps_legend, self._maps_caption)
        self.setLayout(column(self.table, self.notes, intervals, self._intervals_legend, self.confusions, *maps))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_comparison(self, comparison: Comparison) -> None:
        """Show a comparison, which may be unfinished."""
        self._comparison = comparison
        self.show()
        self._refresh()

    def show_stale(self, is_stale: bool) -> None:
        """Fade the table and the plots while they are out of date."""
        self.table.setEnabled(not is_stale)
        self.confusions.table.setEnabled(not is_stale)
        for plot in (self.means, self.differences, *self.plots):
            plot.layers.set_opacity(STALE_OPACITY if is_stale else 1.0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the maps to a new width."""
        if self._comparison and event.size().width() != event.oldSize().width():
            self._arrange_maps(len(self._comparison.standings))

    def _refresh(self) -> None:
        """Update the table and every plot from the comparison."""
        comparison = self._comparison
        if comparison is None:
            return
        self.table.show_rows(comparison.table())
        self.confusions.show_comparison(comparison)
        self._show_notes(comparison.standings)
        self._show_intervals(comparison)
        self._arrange_maps(len(comparison.standings))
        self._draw_maps()

    def _show_notes(self, standings: Sequence[Standing]) -> None:
        """Show each model's error, or else its notes."""
        lines = []
        for standing in standings:
            notes = [standing.error] if standing.error else standing.notes
            lines += [f"{standing.title}: {note}" for note in notes]
        set_optional_text(self.notes, "\n".join(lines))

    def _show_intervals(self, comparison: Comparison) -> None:
        """Plot the intervals of the models' mean costs, and of their paired differences."""
        style = self._session.style
        means = interval_figure(comparison, style)
        differences = interval_figure(comparison, style, paired=True)
        height_in_lines = 4.6 + 1.15 * len(comparison.standings)
        for plot, figure in ((self.means, means), (self.differences, differences)):
            plot.setFixedHeight(round(self.fontMetrics().height() * height_in_lines))
            plot.show_figure(figure, self._palette_for(comparison))
        self._intervals_legend.show_entries(means.legend)

    def _arrange_maps(self, n_maps: int) -> None:
        """Put this many maps in a grid, in as few rows as the width allows, and those as even as possible."""
        while len(self.plots) < n_maps:
            plot = Plot(captioned=False, hidden_axes="xy")
            plot.export_wanted.connect(partial(self._export_map, len(self.plots)))
            plot.resized.connect(self._draw_maps)
            plot.region_changed.connect(partial(self._link_maps, plot))
            self.plots.append(plot)
        line_height = self.fontMetrics().height()
        max_columns = max(1, int(self.width() / (_MIN_MAP_WIDTH * line_height)))
        n_rows = math.ceil(n_maps / max_columns)
        n_columns = max(math.ceil(n_maps / n_rows), min(max_columns, 3))
        for index, plot in enumerate(self.plots):
            grid_row, grid_column = divmod(index, n_columns)
            self._maps_grid.addWidget(plot, grid_row, grid_column)
            plot.setFixedHeight(min(self.width() // n_columns, _MAX_MAP_HEIGHT) + line_height)
            plot.setVisible(index < n_maps)
        for grid_column in range(max(self._maps_grid.columnCount(), n_columns)):
            self._maps_grid.setColumnStretch(grid_column, 1 if grid_column < n_columns else 0)

    def _link_maps(self, moved: Plot) -> None:
        """Give every map the region of the one that was panned or zoomed, and draw them again."""
        for plot in self.plots:
            plot.region = moved.region
            plot.show_again()
        self._draw_maps()

    def _draw_maps(self) -> None:
        """Have the worker draw the maps whose result, size, region or style has changed."""
        comparison = self._comparison
        if comparison is None:
            return
        style = self._session.style
        palette = self._palette_for(comparison)
        current = self._session.viewpoint
        viewpoint = Viewpoint(axes=current.axes, principal=current.principal, held=current.held)
        requests = []
        for plot, standing in zip(self.plots, comparison.standings, strict=False):
            key = (standing.result, plot.pixels, plot.region, style)
            if standing.result is None:
                self._drawn_keys[plot] = None
                message = "Failed." if standing.error else "No result yet."
                plot.show_figure(placeholder(standing.title, message, palette), palette)
            elif key != self._drawn_keys.get(plot):
                zoomed = replace(viewpoint, region=plot.region)
                scene = Scene(standing.result, zoomed, style, pixels=plot.pixels, density=plot.devicePixelRatioF())
                requests.append(_MapRequest(plot, key, standing, scene))
        if requests:
            self.worker.submit(partial(_draw_each, requests), partial(self._show_map, palette))
        else:
            self.worker.cancel()

    def _show_map(self, palette: Palette, drawn: tuple[_MapRequest, Figure]) -> None:
        """Show a map that the worker has drawn, and take the shared legend and caption from it."""
        request, figure = drawn
        self._drawn_keys[request.plot] = request.key
        request.plot.show_figure(figure, palette)
        self._maps_legend.show_entries(figure.legend)
        caption = f"The first split's test rows, {figure.y.label} against {figure.x.label}. {figure.note}"
        set_optional_text(self._maps_caption, caption)

    def _export_map(self, index: int) -> None:
        """Ask for one model's map to be exported."""
        assert self._comparison is not None
        self.export_wanted.emit(self._comparison.standings[index].name)

    def _palette_for(self, comparison: Comparison) -> Palette:
        """Return the palette of the compared experiment, whose classes may not be the present ones."""
        return Palette(self._session.style, comparison.experiment.costs, comparison.experiment.colours)


def _draw_each(requests: Sequence[_MapRequest]) -> Iterator[tuple[_MapRequest, Figure]]:
    """Yield each request with its figure, so that the maps appear one by one. This runs on the worker."""
    for request in requests:
        figure = standing_plot(request.standing, request.scene)
        yield request, replace(figure, title=request.standing.title)
