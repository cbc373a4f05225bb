"""Other methods on the same splits, and whether the data can tell them apart."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu, QProgressBar, QWidget, QWidgetAction

from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import MAX_RANDOM_COSTS, MAX_REPEATS, Comparison, Plan, has_one_split
from csviz.experiment.experiment import Experiment
from csviz.export.commands import comparison_command
from csviz.export.table_formats import save_rows
from csviz.figures.print.panels import ComparisonPanels
from csviz.gui.dialogs import questions
from csviz.gui.dialogs.export_dialog import ExportDialog
from csviz.gui.files.jobs import FileJobs
from csviz.gui.state.notice import Notice
from csviz.gui.tabs.parts import page
from csviz.gui.tabs.standings import Standings
from csviz.gui.widgets.controls import Number, boxed, button, column, label, row, rule, scrolled, tick
from csviz.gui.widgets.grey import SAVED_MODEL, grey_out
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker, message_of
from csviz.models.catalog import BROUGHT, MODELS, in_picking_order, model_kind
from csviz.models.kind import COMPARISON_METHODS
from csviz.storage.outputs import (
    TABLE,
    source_files,
)

_USUAL = ("adversarial", "gmm", "logistic", "cost-blind")
_INVITATION = "Press Compare to train these models on the same splits of this data, and price them at these costs:\n"


class CompareTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self.comparison: Comparison | None = None
        self._compared: Experiment | None = None
        self.worker = Worker("compare", self, gives_way_to=renderer.is_urgent)
        self._jobs = FileJobs(self._session, self)

        self.models_button = button("", "Choose the models to compare")
        kinds = in_picking_order(BROUGHT | MODELS)
        self.ticks = {name: tick(kind.title, kind.summary, self._show_plan) for name, kind in kinds.items()}
        for name in {*_USUAL, *BROUGHT, self._session.experiment.model} & set(kinds):
            self.ticks[name].setChecked(True)
        self.models_button.setMenu(self._models_menu())
        self.repeats = Number("Repeats", 0, MAX_REPEATS)
        self.repeats.setSpecialValueText("auto")
        self.repeats.setToolTip("New splits, new generated samples, or rounds of folds. Auto is five, or one round")
        self.random_costs = Number("Random cost matrices", 0, MAX_RANDOM_COSTS)
        self.random_costs.setSpecialValueText("none")
        self.random_costs.setToolTip("Average over this many random cost matrices, in place of yours")
        self.run_button = button("Compare", "Train the chosen models on the same splits", self._run_or_cancel)
        self.run_button.setProperty("role", "primary")
        self.export_button = button("Export", "Take the table or the plots away")
        self.export_button.setMenu(self._export_menu())
        for menu_button in (self.models_button, self.export_button):
            menu_button.setStyleSheet("QPushButton { padding-right: 22px; }")

        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress of the comparison")
        self.notices, self.verdict = NoticeBar(closable=False), label(wrap=True)
        self.standings = Standings(self._session)
        self._results = results = scrolled(column(self.verdict, self.standings, None, spacing=8))
        results.setStyleSheet("QScrollArea, QScrollArea > QWidget > .QWidget { background: transparent; }")
        plan = (self.models_button, label("Repeats"), self.repeats, label("Random costs"), self.random_costs)
        controls = row(*plan, None, self.export_button, self.run_button)
        self.setLayout(page((controls, 0), (self.progress, 0), (self.notices, 0), (results, 1)))

        self._problem = ""
        self.standings.export_wanted.connect(self._save_plots)
        self.worker.changed.connect(self._show_state)
        self._session.experiment_changed.connect(self._clear_problem)
        self._session.experiment_changed.connect(self._show_plan)
        self._show_plan()

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._jobs.busy or self.standings.worker.busy

    @property
    def is_stale(self) -> bool:
        """Whether an edit since has changed something that the comparison depends on."""
        if self.comparison is None or self._compared is None:
            return False
        models = self.comparison.plan.models
        then, now = (
            replace(one, model=models[0], colours={}, settings={name: one.settings.get(name, {}) for name in models})
            for one in (self._compared, self._session.experiment)
        )
        return then.data is not now.data or then != now

    def _models_menu(self) -> QMenu:
        """Tick boxes, since a menu's own entries would close it at each choice."""
        menu, boxes = QMenu(self), column(*self.ticks.values(), spacing=4)
        first = sum(not model_kind(name).for_comparison for name in self.ticks)
        boxes.insertWidget(first, label(COMPARISON_METHODS, "muted"))
        boxes.insertWidget(first, rule())
        boxes.setContentsMargins(10, 8, 10, 8)
        entry = QWidgetAction(menu)
        entry.setDefaultWidget(boxed(boxes))
        menu.addAction(entry)
        menu.aboutToShow.connect(self.ticks[next(iter(MODELS))].setFocus)
        return menu

    def _export_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.addAction("Copy the table", self._copy_table)
        menu.addAction("Copy as command", self._copy_command)
        menu.addAction("Save the table…", self._save_table)
        menu.addAction("Save the plots…", lambda: self._save_plots())
        return menu

    def _chosen(self) -> tuple[str, ...]:
        return tuple(name for name, box in self.ticks.items() if box.isChecked() and not box.isHidden())

    def _show_plan(self, *ignored: object) -> None:
        for name in BROUGHT:
            self.ticks[name].setHidden(name not in self._session.experiment.kinds)
        is_fixed = has_one_split(self._session.experiment)
        grey_out(self.repeats, "The test rows are fixed, so there is only one split." if is_fixed else "")
        self.models_button.setText(f"Models: {len(self._chosen())}")
        if self.comparison is None:
            self.verdict.setText(_INVITATION + "".join(f"\n•  {model_kind(name).title}" for name in self._chosen()))
        self._show_state()

    def _run_or_cancel(self) -> None:
        if self.worker.busy:
            self.worker.cancel()
            return
        experiment = self._session.experiment
        plan = Plan(self._chosen(), int(self.repeats.value()) or None, random_costs=int(self.random_costs.value()))

        def take(comparison: Comparison) -> None:
            self.comparison, self._compared = comparison, experiment
            self.progress.setValue(round(comparison.share_done * self.progress.maximum()))
            self.verdict.setText(comparison.verdict)
            # The plots' height follows their width, so a bar that came and went could do so for ever.
            self._results.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
            self.standings.show_comparison(comparison)
            self._show_state()

        self._problem = ""
        self.progress.setValue(0)
        fresh = replace(experiment, tuning_costs=None)  # every model is tuned for the costs that it is judged on
        self.worker.submit(lambda: compare(fresh, plan, isolate=True), take, self._fail)

    def _fail(self, error: Exception) -> None:
        self._problem = message_of(error)
        self._show_state()

    def _clear_problem(self) -> None:
        self._problem = ""
        self._show_state()

    def _show_state(self) -> None:
        running, stale, comparison = self.worker.busy, self.is_stale, self.comparison
        has_data = self._session.state.opened is None
        self.run_button.setText("Cancel" if running else "Compare")
        why = SAVED_MODEL if not has_data else "" if self._chosen() else "Choose some models first."
        grey_out(self.run_button, "" if running else why)
        grey_out(self.export_button, "" if comparison and comparison.best else "There is no comparison to export yet.")
        self.progress.setVisible(running)
        self.standings.show_stale(stale)
        self.verdict.setEnabled(not stale)
        if not has_data:
            said = "A model file holds no rows to compare on. Open some data."
        elif stale:
            said = "Out of date: the data, costs or settings have changed since. Compare again."
        else:
            said = "Stopped early." if comparison and not comparison.finished and not running else ""
        self.notices.show_notice(Notice(self._problem or said, bool(self._problem)) if self._problem or said else None)

    def _copy_table(self) -> None:
        assert self.comparison is not None
        QApplication.clipboard().setText("".join("\t".join(cells) + "\n" for cells in self.comparison.table()))
        self._session.announce("Copied the table")

    def _copy_command(self) -> None:
        assert self.comparison is not None
        self._clear_problem()
        self._jobs.copy("the command", partial(comparison_command, self.comparison), self._fail)

    def _save_plots(self, only: str = "") -> None:
        assert self.comparison is not None
        panels = ComparisonPanels(self.comparison, self._session.viewpoint)
        inputs = [*self._session.protected_files(), *source_files(self.comparison.experiment.data)]
        dialog = ExportDialog(panels, [only] if only else list(panels.titles), self.window(), protected=inputs)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _save_table(self) -> None:
        comparison = self.comparison
        path = questions.ask_save_path(self, "Save the comparison", "comparison.csv", questions.TABLE_FORMATS)
        if comparison and path:
            write = partial(save_rows, comparison.table())
            self._jobs.write(path, TABLE, write, more_inputs=source_files(comparison.experiment.data))
