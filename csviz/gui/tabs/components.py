"""The layouts and widgets that several tabs share: maps, clickable charts and the explanation of a decision."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from csviz.common.quality import Quality
from csviz.constraints.frontier import selected_limit
from csviz.costs.presets import cell_span
from csviz.gui.files.jobs import lazy_partial
from csviz.gui.panels.confusion import round_share
from csviz.gui.panels.cost_table import round_cost, set_factor
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.maps import MapPlot, layer_button
from csviz.gui.widgets.controls import boxed, column, label, row, set_optional_text
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

if TYPE_CHECKING:
    from csviz.explain.row_explanation import RowExplanation
    from csviz.figures.maps.probe import Probe


def even_row(*widgets: QWidget) -> QBoxLayout:
    """Return a row in which the widgets share the width equally."""
    layout = row(spacing=8)
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout


def tab_layout(*parts: tuple[QWidget | QBoxLayout, int]) -> QBoxLayout:
    """Return a tab's layout, from its parts from top to bottom, each with its share of the spare height."""
    layout = column(*(part for part, _ in parts))
    for index, (_, stretch) in enumerate(parts):
        layout.setStretch(index, stretch)
    layout.setContentsMargins(8, 8, 8, 6)
    return layout


class MapRow(QWidget):
    """Shows maps side by side, each above its own colour bar, with one legend and one note for them all."""

    def __init__(
        self, renderer: Renderer, names: Sequence[str], *, full_legend: bool = True, optional: Sequence[str] = ()
    ) -> None:
        """Create a map for each view in `names`. Those in `optional` hide while they do not apply to the result."""
        super().__init__()
        self._full_legend = full_legend
        self.plots = [MapPlot(name, renderer, optional=name in optional) for name in names]
        self.colour_bars = [Legend() for _ in names]
        self.legend = Legend()
        self.note = label(role="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.layers = layer_button(renderer)
        self._lay_out()
        self.layers.setVisible(full_legend)
        renderer.frame_ready.connect(self._refresh_captions)

    def _lay_out(self) -> None:
        """Put the maps above their colour bars, the legend and the note."""
        self._plots_row = even_row(*self.plots)
        self._bar_slots = [boxed(column(bar)) for bar in self.colour_bars]  # these keep an empty bar's place
        legend_row = row(self.legend, self.layers)
        legend_row.setStretch(0, 1)
        self._bars_row = even_row(*self._bar_slots)
        layout = column(self._plots_row, self._bars_row, legend_row, self.note, spacing=1)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_first_only(self, first_only: bool) -> None:
        """Hide all the maps but the first, or show them again."""
        for plot in self.plots[1:]:
            plot.setHidden(first_only)
        self._equalise_widths()

    def show_reversed(self, is_reversed: bool) -> None:
        """Put the first map on the right, or on the left again."""
        direction = QBoxLayout.Direction.RightToLeft if is_reversed else QBoxLayout.Direction.LeftToRight
        self._plots_row.setDirection(direction)
        self._bars_row.setDirection(direction)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the maps the same width."""
        self._equalise_widths()

    def _equalise_widths(self) -> None:
        """Give the odd pixels to the margin, because maps of exactly one size share their surface and their points."""
        n_visible = max(1, sum(not plot.isHidden() for plot in self.plots))
        width = self.width() - self._plots_row.spacing() * (n_visible - 1)
        self._plots_row.setContentsMargins(0, 0, width % n_visible, 0)

    def _refresh_captions(self) -> None:
        """Merge the visible maps' legends and notes, without repeats."""
        figures = [plot.figure for plot in self.plots if plot.figure and plot.isVisible()]
        keys_by_label = {key.label: key for figure in figures for key in figure.legend}
        keys = list(keys_by_label.values())
        if not self._full_legend:
            # A boundary other than the model's own still needs a name. The one from before the edit comes and goes.
            keys = [key for key in keys if key.dash and key.label not in ("boundary", "before")]
        self.legend.show_entries(keys)
        self._show_colour_bars()

        sentences = [part.removesuffix(".") for figure in figures for part in figure.note.split(". ") if part]
        set_optional_text(self.note, " ".join(f"{sentence}." for sentence in dict.fromkeys(sentences)))

    def _show_colour_bars(self) -> None:
        """Put each visible map's colour bar under it. Maps that all have the same bar share one."""
        shown = [index for index, plot in enumerate(self.plots) if not plot.isHidden()]
        bars = [plot.figure.colour_bar if plot.figure else None for plot in self.plots]
        if all(bars[index] == bars[shown[0]] for index in shown):
            shown = [index for index in shown[:1] if bars[index]]
        for index, bar in enumerate(bars):
            self.colour_bars[index].show_entries([bar] if bar else [])
            self._bar_slots[index].setVisible(index in shown)


def sweep_plot(renderer: Renderer, name: str) -> LivePlot:
    """Return a plot of a sweep over the selected cost, in which a click or a drag of the line sets that cost."""
    session = renderer.session

    def set_cost(x: float) -> None:
        """Set the selected cost to about x."""
        cell = session.viewpoint.cell
        if cell:
            span = cell_span(session.experiment.costs, *cell)
            cost = max(x, span[0])
            set_factor(session, cell, round_cost(cost, span))

    plot = LivePlot(name, renderer)
    plot.clicked.connect(lambda point: set_cost(point[0]))
    plot.on_handle("cost", set_cost)
    return plot


class FrontierPlot(LivePlot):
    """Plots the mean cost against the selected limit. A click or a drag of the line sets that limit.

    It replaces the sweeps while there are limits, because a surcharge then undoes whatever a change of cost does.
    """

    def __init__(self, renderer: Renderer, sweeps: Sequence[LivePlot]) -> None:
        super().__init__("frontier", renderer)
        self._sweeps = sweeps
        self.clicked.connect(lambda point: self._set_limit(point[0]))
        self.on_handle("limit", self._set_limit)
        self._session.experiment_changed.connect(self.update_visibility)

    def update_visibility(self) -> None:
        """Show this plot or the sweeps, or for a saved model neither. Call it once the plots are in their layout."""
        has_limits = bool(self._session.experiment.limits)
        is_saved_model = bool(self._session.state.opened)
        self.setHidden(not has_limits)
        for sweep in self._sweeps:
            sweep.setHidden(has_limits or is_saved_model)

    def _set_limit(self, percentage: float) -> None:
        """Set the selected limit to about this percentage."""
        experiment = self._session.experiment
        index = selected_limit(experiment.limits_by_place, self._session.viewpoint.cell)
        if index is not None:
            place = experiment.place_of(experiment.limits[index])
            share = round_share(percentage / 100)
            self._session.slide("limit", lambda old: old.with_limit(place, share))


class DecisionExplanation(QWidget):
    """Says why the model decides as it does, for the row that is picked or else at the probe.

    It keeps its height as the probe moves, so that the plots hold still.
    """

    def __init__(
        self, renderer: Renderer, describe_probe: Callable[[Probe], str], *, explains_rows: bool = True
    ) -> None:
        super().__init__()
        self._renderer = renderer
        self._describe_probe = describe_probe
        self._explains_rows = explains_rows
        self._request: object = None  # the result and row that are being explained, or None for the probe
        self._min_height = 0
        self.worker = Worker("why", self, pause_while=renderer.is_urgent)
        self.text = label(wrap=True, rich=True)
        self.text.setAccessibleName("Why this decision is made")
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.text.setParent(self)  # outside any layout, or each new sentence would have the whole tab laid out again
        renderer.frame_ready.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Catch up with the frames that came while it was hidden."""
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Let the height shrink again when the width changes."""
        if event.size().width() != event.oldSize().width():
            self._min_height = 0
        self._fit_height()

    def refresh(self) -> None:
        """Describe the probe at once, or ask the worker to explain the picked row."""
        if not self.isVisible():
            return
        frame = self._renderer.frame
        can_explain_rows = self._explains_rows and not self._renderer.session.state.opened
        picked_row = frame.picked_row if frame and can_explain_rows else None
        if frame is None or picked_row is None:
            self._show_probe(frame.probe if frame else None)
            return
        request = (frame.scene.result, frame.scene.viewpoint.rows, picked_row)
        if request != self._request:
            self._request = request
            self.text.setEnabled(
                frame.scene.quality is not Quality.PREVIEW
            )  # greyed in a drag, during which the answer waits
            self.worker.submit(lazy_partial("explain.row_explanation:explain_row", *request), self._show_row)

    def _show_probe(self, probe: Probe | None) -> None:
        """Show the sentence for the probe, and drop any request for a row."""
        self._request = None
        self.worker.cancel()
        self.text.setEnabled(True)
        self.text.setToolTip("")
        self.text.setText(html.escape(self._describe_probe(probe), quote=False) if probe else "")
        self._fit_height()

    def _show_row(self, account: RowExplanation) -> None:
        """Show a row's decision, the numbers behind it and the reasons."""
        numbers = html.escape(f"{account.chances} {account.costs}")
        self.text.setText(f"<b>{html.escape(account.decision)}</b> {numbers}<br>{html.escape(account.reasons)}")
        self.text.setToolTip("The reasons describe the model, not causes in the world")
        self.text.setEnabled(True)
        self._fit_height()

    def _fit_height(self) -> None:
        """Fit the height to the text, with at least two lines. For the probe it only grows, until the width changes."""
        two_lines = 2 * self.text.fontMetrics().lineSpacing() + 2
        height = max(two_lines, self.text.heightForWidth(self.width()))
        self._min_height = 0 if self._request else max(self._min_height, height)
        self.setFixedHeight(max(self._min_height, height))
        self.text.resize(self.size())
