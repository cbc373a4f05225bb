"""The Compare tab, which trains several models on the same splits and says whether the data can tell them apart.

It holds the controls, and runs one comparison or a study of many. `ComparisonView` and `StudyView` show the results.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QMenu,
    QProgressBar,
    QWidget,
    QWidgetAction,
)

from csviz.common.files import PathLike
from csviz.common.max_sizes import MAX_SEED
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import MAX_RANDOM_COSTS, MAX_REPEATS, Comparison, Plan, has_one_split
from csviz.experiment.experiment import Experiment
from csviz.export.commands import comparison_command, study_command
from csviz.export.table_formats import format_rows, save_estimates, save_rows
from csviz.figures.print.panels import ComparisonPanels, StudyPanels
from csviz.gui.dialogs import questions
from csviz.gui.dialogs.export_dialog import ExportDialog
from csviz.gui.files.jobs import FileJobs
from csviz.gui.state.session import Notice
from csviz.gui.tabs.comparison_view import ComparisonView
from csviz.gui.tabs.components import tab_layout
from csviz.gui.tabs.study_view import StudyView
from csviz.gui.widgets.controls import (
    SAVED_MODEL,
    boxed,
    button,
    check_box,
    column,
    grey_out,
    label,
    row,
    rule,
    scrolled,
)
from csviz.gui.widgets.inputs import Choice, Number
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker, error_message
from csviz.models.catalog import EXTERNAL_MODELS, MODELS, in_picking_order, model_kind
from csviz.models.kind import COMPARISON_METHODS
from csviz.runtime.text import spreadsheet_safe
from csviz.storage.outputs import TABLE, source_files
from csviz.studies.results import Study, StudyPlan
from csviz.studies.running import VARIATIONS, run_study

_DEFAULT_MODELS = ("adversarial", "gmm", "logistic", "cost-blind")
_INSTRUCTIONS = "Press Compare to train these models on the same splits of this data, and price them at these costs:\n"
_NO_STUDY = "Vary nothing"


class CompareTab(QWidget):
    """Chooses the models and what varies, runs the comparison or the study on a worker, and exports it."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self.findings: Comparison | Study | None = None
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
        self.repeats.setToolTip(
            "New splits, new generated samples, or rounds of folds. Auto is five to ten, or one round"
        )
        self.random_costs = Number("Random cost matrices", 0, MAX_RANDOM_COSTS)
        self.random_costs.setSpecialValueText("none")
        self.random_costs.setToolTip("Average over this many random cost matrices, in place of yours")
        self._random_costs_box = boxed(row(label("Random costs"), self.random_costs))
        self.seed = Number("Seed", 0, MAX_SEED)
        self.seed.setToolTip("Chooses the splits, the draws and the models' random starts")
        self.seed.chosen.connect(self._set_seed)
        self.vary = Choice("What varies", tip="Repeat the comparison while one thing varies", letters=16)
        self.vary.chosen.connect(self._refresh_plan)
        self.subject = Choice("What it applies to", tip="The class or the column that varies", letters=10)
        self.subject.widen_to_fit()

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
        export_menu.addAction("Copy the confusion matrices as LaTeX", self._copy_confusions)
        export_menu.addAction("Save the confusion matrices…", self._save_confusions)
        self.export_button = button("Results", "Copy or save the tables, the plots or the command")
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
        self.study_view = StudyView(self._session)
        self._scroll_area = scrolled(column(self.verdict, self.standings, self.study_view, None, spacing=8))
        self._scroll_area.setStyleSheet("QScrollArea, QScrollArea > QWidget > .QWidget { background: transparent; }")

    def _lay_out(self) -> None:
        """Put the controls in two rows above the results."""
        export = hidden_in_projector(self._session, self.export_button)
        question = row(self.models_button, self.vary, self.subject, None, export, self.run_button)
        sampling = row(label("Repeats"), self.repeats, label("Seed"), self.seed, self._random_costs_box, None)
        controls = column(question, sampling)
        self.setLayout(tab_layout((controls, 0), (self.progress, 0), (self.notices, 0), (self._scroll_area, 1)))

    def _connect_signals(self) -> None:
        """Follow the worker and the experiment."""
        self.standings.export_wanted.connect(self._save_plots)
        self.study_view.export_wanted.connect(self._save_plots)
        self.worker.changed.connect(self._refresh_state)
        self._session.experiment_changed.connect(self._clear_error)
        self._session.experiment_changed.connect(self._refresh_plan)

    @property
    def busy(self) -> bool:
        """Whether the tab is comparing, drawing or writing a file."""
        return self.worker.busy or self._jobs.busy or self.standings.worker.busy

    @property
    def comparison(self) -> Comparison | None:
        """The comparison on show, unless that is a study."""
        return self.findings if isinstance(self.findings, Comparison) else None

    @property
    def is_stale(self) -> bool:
        """Whether an edit has since changed something that the comparison depends on."""
        if self.findings is None or self._compared_experiment is None:
            return False
        models = self.findings.models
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
        offered = {name: kind.title for name, kind in VARIATIONS.items() if kind.applies_to(experiment)}
        chosen = self.vary.value if self.vary.count() else ""
        self.vary.show_value(chosen, {"": _NO_STUDY, **offered})
        variation = VARIATIONS.get(self.vary.value)
        subjects = {name: name or "all of them" for name in variation.subjects(experiment)} if variation else {}
        self.subject.show_value(self.subject.value if self.subject.count() else None, subjects)
        self.subject.setVisible(bool(subjects))
        self._random_costs_box.setVisible(variation is None)
        self.seed.show_value(experiment.seed)
        can_repeat = variation.can_repeat(experiment) if variation else not has_one_split(experiment)
        grey_out(self.repeats, "" if can_repeat else "The test rows are fixed, so there is only one split.")
        models = self._chosen_models()
        self.models_button.setText(f"Models: {len(models)}")
        if self.findings is None:
            opening = f"{variation.question} {_INSTRUCTIONS}" if variation else _INSTRUCTIONS
            self.verdict.setText(opening + "".join(f"\n•  {model_kind(name).title}" for name in models))
        self._refresh_state()

    def _set_seed(self, seed: float) -> None:
        """Give the experiment another seed."""
        self._session.edit("seed", lambda old: replace(old, seed=int(seed)))

    def _run_or_cancel(self) -> None:
        """Start a comparison, or cancel the one that is running."""
        if self.worker.busy:
            self.worker.cancel()
            return
        experiment = self._session.experiment
        repeats = int(self.repeats.value()) or None  # zero stands for "auto"
        plan = Plan(self._chosen_models(), repeats)
        self._error_message = ""
        self.progress.setValue(0)
        untuned = replace(experiment, tuning_costs=None)  # every model is tuned for the costs that it is judged on
        work: Callable[[], Iterator[Comparison | Study]]
        if self.vary.value:
            subject = self.subject.value if self.subject.count() else ""
            work = partial(run_study, untuned, StudyPlan(self.vary.value, plan, subject), isolate=True)
        else:
            work = partial(compare, untuned, replace(plan, random_costs=int(self.random_costs.value())), isolate=True)
        self.worker.submit(work, partial(self._show_findings, experiment), self._show_error)

    def _show_findings(self, experiment: Experiment, findings: Comparison | Study) -> None:
        """Show a comparison or a study of this experiment, which may be unfinished."""
        self.findings = findings
        self._compared_experiment = experiment
        self.progress.setValue(round(findings.share_done * self.progress.maximum()))
        self.verdict.setText(findings.verdict)
        # The plots' height follows their width, so a scroll bar that came and went could do so for ever.
        self._scroll_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        if isinstance(findings, Study):
            self.standings.hide()
            self.study_view.show_study(findings)
        else:
            self.study_view.hide()
            self.standings.show_comparison(findings)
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
        can_export = bool(self.findings and self.findings.has_results)
        grey_out(self.export_button, "" if can_export else "There is no comparison to export yet.")
        self.progress.setVisible(is_running)
        self.standings.show_stale(is_stale)
        self.study_view.show_stale(is_stale)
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
        if self.findings and not self.findings.finished and not self.worker.busy:
            return Notice("Stopped early.")
        return None

    def _copy_table(self) -> None:
        """Copy the table of results to the clipboard, as tab-separated text."""
        assert self.findings is not None
        lines = ["\t".join(spreadsheet_safe(cell) for cell in cells) + "\n" for cells in self.findings.table()]
        QApplication.clipboard().setText("".join(lines))
        self._session.announce("Copied the table")

    def _copy_confusions(self) -> None:
        """Copy the confusion matrices to the clipboard, as a LaTeX table."""
        assert self.findings is not None
        QApplication.clipboard().setText(format_rows(self.findings.confusion_table(), "latex"))
        self._session.announce("Copied the confusion matrices")

    def _copy_command(self) -> None:
        """Copy the command that repeats this comparison or study to the clipboard."""
        findings = self.findings
        assert findings is not None
        self._clear_error()
        if isinstance(findings, Study):
            self._jobs.copy("the command", partial(study_command, findings), self._show_error)
        else:
            self._jobs.copy("the command", partial(comparison_command, findings), self._show_error)

    def _save_plots(self, panel_name: str = "") -> None:
        """Open the export dialog for one of the plots, or without a name for all of them."""
        findings = self.findings
        assert findings is not None
        viewpoint = self._session.viewpoint
        panels = StudyPanels(findings) if isinstance(findings, Study) else ComparisonPanels(findings, viewpoint)
        names = [panel_name] if panel_name else list(panels.titles)
        inputs = [*self._session.protected_files(), *source_files(findings.experiment.data)]
        dialog = ExportDialog(panels, names, self.window(), protected=inputs)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _save_table(self) -> None:
        """Ask for a path, and write the table of results there."""
        assert self.findings is not None
        self._save("comparison", partial(save_rows, self.findings.table()))

    def _save_confusions(self) -> None:
        """Ask for a path, and write the confusion matrices there."""
        assert self.findings is not None
        rows = self.findings.confusion_table()
        n_name_columns = len(rows[0]) - len(self.findings.experiment.costs.classes)
        self._save("confusion matrices", partial(save_estimates, rows, n_name_columns=n_name_columns))

    def _save(self, noun: str, write: Callable[[PathLike], None]) -> None:
        """Ask for the path of a table, and have `write` write it there."""
        assert self.findings is not None
        inputs = source_files(self.findings.experiment.data)
        path = questions.ask_save_path(self, f"Save the {noun}", f"{noun}.csv", questions.TABLE_FORMATS)
        if path:
            self._jobs.write(path, TABLE, write, more_inputs=inputs)


def _relevant_part(experiment: Experiment, models: Sequence[str]) -> Experiment:
    """Return the experiment without what a comparison of these models ignores, such as its own model and colours."""
    settings = {name: experiment.settings.get(name, {}) for name in models}
    return replace(experiment, model=models[0], colours={}, settings=settings)
