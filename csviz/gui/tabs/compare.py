"""The Compare tab, which trains several models on the same splits and says whether the data can tell them apart.

`CompareTab` holds the controls and runs the comparison. `ComparisonView` shows the results as they arrive.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QGridLayout,
    QMenu,
    QProgressBar,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
    QWidgetAction,
)

from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import MAX_RANDOM_COSTS, MAX_REPEATS, Comparison, Plan, Standing, has_one_split
from csviz.experiment.experiment import Experiment
from csviz.export.commands import comparison_command
from csviz.export.table_formats import save_rows
from csviz.figures.elements import placeholder
from csviz.figures.figure import Figure
from csviz.figures.palette import Palette
from csviz.figures.print.panels import ComparisonPanels
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.comparison import interval_figure, standing_plot
from csviz.gui.dialogs import questions
from csviz.gui.dialogs.export_dialog import ExportDialog
from csviz.gui.files.jobs import FileJobs
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.plot import Plot
from csviz.gui.state.session import Notice, Session
from csviz.gui.tabs.components import tab_layout
from csviz.gui.widgets.controls import (
    SAVED_MODEL,
    Number,
    boxed,
    button,
    check_box,
    column,
    grey_out,
    label,
    row,
    rule,
    scrolled,
    set_optional_text,
)
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker, error_message
from csviz.models.catalog import EXTERNAL_MODELS, MODELS, in_picking_order, model_kind
from csviz.models.kind import COMPARISON_METHODS
from csviz.storage.outputs import TABLE, source_files

_DEFAULT_MODELS = ("adversarial", "gmm", "logistic", "cost-blind")
_INSTRUCTIONS = "Press Compare to train these models on the same splits of this data, and price them at these costs:\n"
_MIN_MAP_WIDTH = 9.5  # in line heights
_MAX_MAP_HEIGHT = 320  # in pixels
_STALE_OPACITY = 0.35


class CompareTab(QWidget):
    """Chooses the models and the repeats, runs the comparison on a worker, and exports it."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self.comparison: Comparison | None = None
        self._compared_experiment: Experiment | None = None
        self._error_message = ""
        self.worker = Worker("compare", self, pause_while=renderer.is_urgent)
        self._jobs = FileJobs(self._session, self)
        self._build_plan_controls()
        self._build_buttons()
        self._build_results()
        self._lay_out()
        self._connect_signals()
        self._refresh_plan()

    def _build_plan_controls(self) -> None:
        """Create the controls that say what to compare."""
        kinds = in_picking_order(EXTERNAL_MODELS | MODELS)
        self.model_boxes = {
            name: check_box(kind.title, kind.summary, self._refresh_plan) for name, kind in kinds.items()
        }
        for name in {*_DEFAULT_MODELS, *EXTERNAL_MODELS, self._session.experiment.model} & set(kinds):
            self.model_boxes[name].setChecked(True)
        self.models_button = button("", "Choose the models to compare")
        self.models_button.setMenu(self._build_models_menu())
        self.repeats = Number("Repeats", 0, MAX_REPEATS)
        self.repeats.setSpecialValueText("auto")
        self.repeats.setToolTip("New splits, new generated samples, or rounds of folds. Auto is five, or one round")
        self.random_costs = Number("Random cost matrices", 0, MAX_RANDOM_COSTS)
        self.random_costs.setSpecialValueText("none")
        self.random_costs.setToolTip("Average over this many random cost matrices, in place of yours")

    def _build_models_menu(self) -> QMenu:
        """Return a menu that holds the models' tick boxes. A menu's own entries would close it at each choice."""
        boxes = column(*self.model_boxes.values(), spacing=4)
        n_main_models = sum(not model_kind(name).for_comparison for name in self.model_boxes)
        boxes.insertWidget(n_main_models, label(COMPARISON_METHODS, "muted"))
        boxes.insertWidget(n_main_models, rule())
        boxes.setContentsMargins(10, 8, 10, 8)
        menu = QMenu(self)
        entry = QWidgetAction(menu)
        entry.setDefaultWidget(boxed(boxes))
        menu.addAction(entry)
        first_model = next(iter(MODELS))
        menu.aboutToShow.connect(self.model_boxes[first_model].setFocus)
        return menu

    def _build_buttons(self) -> None:
        """Create the buttons that run and export the comparison."""
        self.run_button = button("Compare", "Train the chosen models on the same splits", self._run_or_cancel)
        self.run_button.setProperty("role", "primary")
        export_menu = QMenu(self)
        export_menu.addAction("Copy the table", self._copy_table)
        export_menu.addAction("Copy as command", self._copy_command)
        export_menu.addAction("Save the table…", self._save_table)
        export_menu.addAction("Save the plots…", lambda: self._save_plots())
        self.export_button = button("Export", "Take the table or the plots away")
        self.export_button.setMenu(export_menu)
        for menu_button in (self.models_button, self.export_button):
            menu_button.setStyleSheet("QPushButton { padding-right: 22px; }")

    def _build_results(self) -> None:
        """Create the widgets that show the comparison's progress and results."""
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress of the comparison")
        self.notices = NoticeBar(closable=False)
        self.verdict = label(wrap=True)
        self.standings = ComparisonView(self._session)
        self._scroll_area = scrolled(column(self.verdict, self.standings, None, spacing=8))
        self._scroll_area.setStyleSheet("QScrollArea, QScrollArea > QWidget > .QWidget { background: transparent; }")

    def _lay_out(self) -> None:
        """Put the controls in a row above the results."""
        plan = (self.models_button, label("Repeats"), self.repeats, label("Random costs"), self.random_costs)
        controls = row(*plan, None, self.export_button, self.run_button)
        self.setLayout(tab_layout((controls, 0), (self.progress, 0), (self.notices, 0), (self._scroll_area, 1)))

    def _connect_signals(self) -> None:
        """Follow the worker and the experiment."""
        self.standings.export_wanted.connect(self._save_plots)
        self.worker.changed.connect(self._refresh_state)
        self._session.experiment_changed.connect(self._clear_error)
        self._session.experiment_changed.connect(self._refresh_plan)

    @property
    def busy(self) -> bool:
        """Whether the tab is comparing, drawing or writing a file."""
        return self.worker.busy or self._jobs.busy or self.standings.worker.busy

    @property
    def is_stale(self) -> bool:
        """Whether an edit has since changed something that the comparison depends on."""
        if self.comparison is None or self._compared_experiment is None:
            return False
        models = self.comparison.plan.models
        compared = _relevant_part(self._compared_experiment, models)
        current = _relevant_part(self._session.experiment, models)
        return compared.data is not current.data or compared != current

    def _chosen_models(self) -> tuple[str, ...]:
        """Return the names of the models that are ticked."""
        return tuple(name for name, box in self.model_boxes.items() if box.isChecked() and not box.isHidden())

    def _refresh_plan(self, *ignored: object) -> None:
        """Update the controls for the experiment, and until the first comparison list the models to be compared."""
        experiment = self._session.experiment
        for name in EXTERNAL_MODELS:
            self.model_boxes[name].setHidden(name not in experiment.kinds)
        is_fixed = has_one_split(experiment)
        grey_out(self.repeats, "The test rows are fixed, so there is only one split." if is_fixed else "")
        models = self._chosen_models()
        self.models_button.setText(f"Models: {len(models)}")
        if self.comparison is None:
            self.verdict.setText(_INSTRUCTIONS + "".join(f"\n•  {model_kind(name).title}" for name in models))
        self._refresh_state()

    def _run_or_cancel(self) -> None:
        """Start a comparison, or cancel the one that is running."""
        if self.worker.busy:
            self.worker.cancel()
            return
        experiment = self._session.experiment
        repeats = int(self.repeats.value()) or None  # zero stands for "auto"
        plan = Plan(self._chosen_models(), repeats, random_costs=int(self.random_costs.value()))
        self._error_message = ""
        self.progress.setValue(0)
        untuned = replace(experiment, tuning_costs=None)  # every model is tuned for the costs that it is judged on
        self.worker.submit(
            lambda: compare(untuned, plan, isolate=True), partial(self._show_comparison, experiment), self._show_error
        )

    def _show_comparison(self, experiment: Experiment, comparison: Comparison) -> None:
        """Show a comparison of this experiment, which may be unfinished."""
        self.comparison = comparison
        self._compared_experiment = experiment
        self.progress.setValue(round(comparison.share_done * self.progress.maximum()))
        self.verdict.setText(comparison.verdict)
        # The plots' height follows their width, so a scroll bar that came and went could do so for ever.
        self._scroll_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.standings.show_comparison(comparison)
        self._refresh_state()

    def _show_error(self, error: Exception) -> None:
        """Show why the comparison or an export failed."""
        self._error_message = error_message(error)
        self._refresh_state()

    def _clear_error(self) -> None:
        """Remove the last error's message."""
        self._error_message = ""
        self._refresh_state()

    def _refresh_state(self) -> None:
        """Update the buttons and the notice, and fade the results if they are out of date."""
        is_running = self.worker.busy
        is_stale = self.is_stale
        self.run_button.setText("Cancel" if is_running else "Compare")
        grey_out(self.run_button, "" if is_running else self._reason_not_to_run())
        can_export = bool(self.comparison and self.comparison.best)
        grey_out(self.export_button, "" if can_export else "There is no comparison to export yet.")
        self.progress.setVisible(is_running)
        self.standings.show_stale(is_stale)
        self.verdict.setEnabled(not is_stale)
        self.notices.show_notice(self._notice(is_stale))

    def _reason_not_to_run(self) -> str:
        """Return why a comparison cannot start, or "" if it can."""
        if self._session.state.opened is not None:
            return SAVED_MODEL
        return "" if self._chosen_models() else "Choose some models first."

    def _notice(self, is_stale: bool) -> Notice | None:
        """Return the most important thing to say above the results, if there is one."""
        if self._error_message:
            return Notice(self._error_message, is_problem=True)
        if self._session.state.opened is not None:
            return Notice("A model file holds no rows to compare on. Open some data.")
        if is_stale:
            return Notice("Out of date: the data, costs or settings have changed since. Compare again.")
        if self.comparison and not self.comparison.finished and not self.worker.busy:
            return Notice("Stopped early.")
        return None

    def _copy_table(self) -> None:
        """Copy the table of results to the clipboard, as tab-separated text."""
        assert self.comparison is not None
        lines = ["\t".join(cells) + "\n" for cells in self.comparison.table()]
        QApplication.clipboard().setText("".join(lines))
        self._session.announce("Copied the table")

    def _copy_command(self) -> None:
        """Copy the command that repeats this comparison to the clipboard."""
        assert self.comparison is not None
        self._clear_error()
        self._jobs.copy("the command", partial(comparison_command, self.comparison), self._show_error)

    def _save_plots(self, panel_name: str = "") -> None:
        """Open the export dialog for one of the comparison's plots, or without a name for all of them."""
        assert self.comparison is not None
        panels = ComparisonPanels(self.comparison, self._session.viewpoint)
        names = [panel_name] if panel_name else list(panels.titles)
        inputs = [*self._session.protected_files(), *source_files(self.comparison.experiment.data)]
        dialog = ExportDialog(panels, names, self.window(), protected=inputs)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _save_table(self) -> None:
        """Ask for a path, and write the table of results there."""
        comparison = self.comparison
        path = questions.ask_save_path(self, "Save the comparison", "comparison.csv", questions.TABLE_FORMATS)
        if comparison and path:
            write = partial(save_rows, comparison.table())
            self._jobs.write(path, TABLE, write, more_inputs=source_files(comparison.experiment.data))


def _relevant_part(experiment: Experiment, models: Sequence[str]) -> Experiment:
    """Return the experiment without what a comparison of these models ignores, such as its own model and colours."""
    settings = {name: experiment.settings.get(name, {}) for name in models}
    return replace(experiment, model=models[0], colours={}, settings=settings)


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
        self._build_table()
        self._build_plots()
        self._lay_out()
        session.style_changed.connect(self._refresh)
        self.hide()

    def _build_table(self) -> None:
        """Create the read-only table of results, and the label for its notes."""
        self.table = QTableWidget()
        self.table.setAccessibleName("Comparison of the models")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.table.setShowGrid(False)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.verticalHeader().hide()
        self.notes = label(role="muted", wrap=True)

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
        self.setLayout(column(self.table, self.notes, intervals, self._intervals_legend, *maps))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_comparison(self, comparison: Comparison) -> None:
        """Show a comparison, which may be unfinished."""
        self._comparison = comparison
        self.show()
        self._refresh()

    def show_stale(self, is_stale: bool) -> None:
        """Fade the table and the plots while they are out of date."""
        self.table.setEnabled(not is_stale)
        for plot in (self.means, self.differences, *self.plots):
            plot.layers.set_opacity(_STALE_OPACITY if is_stale else 1.0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the table and the maps to a new width."""
        if self._comparison and event.size().width() != event.oldSize().width():
            self._size_table()
            self._arrange_maps(len(self._comparison.standings))

    def _refresh(self) -> None:
        """Update the table and every plot from the comparison."""
        comparison = self._comparison
        if comparison is None:
            return
        self._fill_table(comparison.table())
        self._show_notes(comparison.standings)
        self._show_intervals(comparison)
        self._size_table()
        self._arrange_maps(len(comparison.standings))
        self._draw_maps()

    def _fill_table(self, rows: list[list[str]]) -> None:
        """Fill the table from rows of text, of which the first is the header."""
        header, *body = rows
        self.table.setRowCount(len(body))
        self.table.setColumnCount(len(header))
        for column_index, text in enumerate(header):
            self.table.setHorizontalHeaderItem(column_index, _table_item(text, column_index))
        for row_index, cells in enumerate(body):
            for column_index, text in enumerate(cells):
                self.table.setItem(row_index, column_index, _table_item(text, column_index))
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)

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

    def _size_table(self) -> None:
        """Spread the table's columns over the width, and make it just tall enough for its rows."""
        table = self.table
        header = table.horizontalHeader()
        widths = [max(table.sizeHintForColumn(index), header.sectionSizeHint(index)) for index in range(header.count())]
        spare_width = self.width() - 2 * table.frameWidth() - sum(widths)
        for index, width in enumerate(widths):
            header.resizeSection(index, width + max(spare_width, 0) // len(widths))
        scroll_bar_height = table.horizontalScrollBar().sizeHint().height() if spare_width < 0 else 0
        table.setFixedHeight(header.sizeHint().height() + table.verticalHeader().length() + 2 + scroll_bar_height)

    def _arrange_maps(self, n_maps: int) -> None:
        """Put this many maps in a grid, in as few rows as the width allows, and those as even as possible."""
        while len(self.plots) < n_maps:
            plot = Plot(captioned=False, hidden_axes="xy")
            plot.export_wanted.connect(partial(self._export_map, len(self.plots)))
            plot.resized.connect(self._draw_maps)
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

    def _draw_maps(self) -> None:
        """Have the worker draw the maps whose result, size or style has changed."""
        comparison = self._comparison
        if comparison is None:
            return
        style = self._session.style
        palette = self._palette_for(comparison)
        current = self._session.viewpoint
        viewpoint = Viewpoint(axes=current.axes, principal=current.principal, held=current.held)
        requests = []
        for plot, standing in zip(self.plots, comparison.standings, strict=False):
            key = (standing.result, plot.pixels, style)
            if standing.result is None:
                self._drawn_keys[plot] = None
                message = "Failed." if standing.error else "No result yet."
                plot.show_figure(placeholder(standing.title, message, palette), palette)
            elif key != self._drawn_keys.get(plot):
                scene = Scene(standing.result, viewpoint, style, pixels=plot.pixels, density=plot.devicePixelRatioF())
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


def _table_item(text: str, column_index: int) -> QTableWidgetItem:
    """Return a cell of the table. The first column holds names, aligned left, and the others numbers, aligned right."""
    side = Qt.AlignmentFlag.AlignLeft if column_index == 0 else Qt.AlignmentFlag.AlignRight
    item = QTableWidgetItem(text)
    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
    return item


def _draw_each(requests: Sequence[_MapRequest]) -> Iterator[tuple[_MapRequest, Figure]]:
    """Yield each request with its figure, so that the maps appear one by one. This runs on the worker."""
    for request in requests:
        figure = standing_plot(request.standing, request.scene)
        yield request, replace(figure, title=request.standing.title)
