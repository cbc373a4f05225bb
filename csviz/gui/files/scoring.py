"""Scores a file from the window. It asks for the file, then for any counts and other choices, then for the output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csviz.common.text import counted
from csviz.constraints.limit import Limit
from csviz.costs.outcome import Outcome
from csviz.evaluation.note import Note
from csviz.experiment.new_costs import new_costs_notes
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import HeldOutPerformance
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs, lazy_partial
from csviz.gui.files.saving import Saver
from csviz.gui.state.session import Notice
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import error_message
from csviz.storage.outputs import (
    REPORT,
    ROWS,
    Output,
    ProtectedFile,
    check_outputs,
)

if TYPE_CHECKING:
    from csviz.gui.dialogs.score_dialog import ScoreChoices
    from csviz.scoring.column_checks import Mismatch
    from csviz.scoring.summary import ScoringSummary

ROW_FORMATS = {"CSV": ".csv .tsv .txt", "Excel workbook": ".xlsx", "Parquet": ".parquet"}

# The suffix to suggest for the output, by that of the input.
_OUTPUT_SUFFIXES = {".xlsx": ".xlsx", ".xls": ".xlsx", ".ods": ".xlsx", ".parquet": ".parquet", ".tsv": ".tsv"}
_MAX_ACTIONS_LISTED = 4


class ScoredFile(NamedTuple):
    """What the Outcome panel shows of a file that was scored."""

    name: str
    model: TableModel  # as its result holds it
    outcome: Outcome | None  # of the rows that have a label
    promise: HeldOutPerformance | None  # None too where counts changed the decisions
    limits: tuple[Limit, ...]  # those that the model was trained to keep, and the counts
    notes: tuple[Note, ...]


class _Task(NamedTuple):
    """A request to score the file `source` with the model of `result`."""

    result: Result
    model: TableModel  # with its training summary
    source: str
    out: str = ""  # empty until the user has been asked


class Scorer(QObject):
    """Carries out the window's command that scores new rows with the model on screen."""

    finished = Signal(object)  # a ScoredFile

    def __init__(self, renderer: Renderer, jobs: FileJobs, saver: Saver, window: QWidget) -> None:
        super().__init__(window)
        self._renderer = renderer
        self._session = renderer.session
        self._jobs = jobs
        self._saver = saver
        self._window = window

    def score(self) -> None:
        """Ask for the rows to score, and open the dialog."""
        frame = self._renderer.frame
        assert frame is not None and frame.scene.final is not None
        result = frame.scene.final
        source = questions.ask_open_path(self._window, "Choose the rows to score", {"Data": ""})
        if not source:
            return

        def open_dialog(model: TableModel) -> None:
            """Open the dialog for this model."""
            self._open_dialog(_Task(result, model, source), None)

        if self._session.state.opened:  # a model file has its own training summary, and its rows are only stand-ins
            open_dialog(result.model)
        else:
            summarise = lazy_partial("evaluation.summarise_training:with_training_summary", result)
            self._jobs.run("Preparing to score", summarise, open_dialog, self._jobs.complain)

    def _start(self, task: _Task, choices: ScoreChoices) -> None:
        """Ask for the output's name unless it is known, and score in the background."""
        source = Path(task.source)
        suggested = f"{source.stem}_scored{_OUTPUT_SUFFIXES.get(source.suffix.lower(), '.csv')}"
        out = task.out or questions.ask_save_path(self._window, "Save the scored rows", suggested, ROW_FORMATS)
        if not out:
            return
        task = task._replace(out=out)
        work = partial(_score, task, choices, self._saver.protected_files())
        self._jobs.run(
            "Scoring", work, partial(self._show_summary, task, choices), partial(self._show_error, task, choices)
        )

    def _show_error(self, task: _Task, choices: ScoreChoices, error: Exception) -> None:
        """Say why nothing was written, and offer the ways on."""
        from csviz.scoring.column_checks import ColumnsDiffer

        if isinstance(error, ColumnsDiffer):
            offers = {
                "Correct it…": partial(self._open_dialog, task, choices, error.mismatches),
                "Score anyway": partial(self._start, task, replace(choices, accept_drift=True)),
            }
            self._session.notify(Notice(error.description, is_problem=True, offers=offers))
        else:
            self._session.notify(
                Notice(
                    error_message(error),
                    is_problem=True,
                    offers={"Options…": partial(self._open_dialog, task._replace(out=""), choices)},
                )
            )

    def _open_dialog(self, task: _Task, choices: ScoreChoices | None, mismatches: Sequence[Mismatch] = ()) -> None:
        """Open the dialog, and score the file if it is accepted."""
        from csviz.gui.dialogs.score_dialog import ScoreChoices, ScoreDialog

        choices = choices or ScoreChoices()
        dialog = ScoreDialog(self._window, task.model, task.source, choices, self._session.style, mismatches)
        dialog.accepted.connect(lambda: self._start(task, dialog.choices()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _show_summary(self, task: _Task, choices: ScoreChoices, scored: ScoringSummary) -> None:
        """Say what was written and whether the limits held, and hand any labelled rows to the Outcome panel."""
        from csviz.scoring.sentences import limit_sentence

        model = task.model
        limits = [Note(limit_sentence(measure), is_warning=not measure.kept) for measure in scored.limits]
        notes = [Note(drift.text, is_warning=True) for drift in scored.drift]
        notes += [Note(text) for text in scored.notes]
        opened = self._session.state.opened
        if opened:
            notes += [Note(text) for text in new_costs_notes(opened.model, model)]
        offers = {
            "Score again…": partial(self._open_dialog, task, choices),
            "Report…": partial(self._export_report, task, model, scored),
        }
        is_problem = bool(scored.drift or scored.undecided) or not scored.keeps_limits
        self._session.notify(Notice(_describe_scoring(task, model, scored, notes), is_problem, offers))
        promise = None if scored.overruled else scored.promise
        trained_limits = model.memory.limits if model.memory else ()
        all_limits = (*trained_limits, *scored.count_limits)
        name = Path(task.source).name
        all_notes = (*limits, *notes)
        self.finished.emit(ScoredFile(name, task.result.model, scored.outcome, promise, all_limits, all_notes))

    def _export_report(self, task: _Task, model: TableModel, scored: ScoringSummary) -> None:
        """Ask for a name, and write the report on the scored file."""
        source = Path(task.source)
        suggested = f"{source.stem}_report.html"
        if path := questions.ask_save_path(self._window, "Export report", suggested, {"Web page": ".html"}):
            write = lazy_partial("report.scoring_report:write_scoring_report", model, scored, source.name)
            scored_files = [ProtectedFile.at(task.source), ProtectedFile.at(task.out)]
            self._jobs.write(path, REPORT, write, more_inputs=scored_files)


def _describe_scoring(task: _Task, model: TableModel, scored: ScoringSummary, notes: Sequence[Note]) -> str:
    """Return the notice's text: what was written, and whether the limits and the expected cost held."""
    from csviz.scoring.sentences import limit_verdict, promise_verdict, undecided_sentence

    counts = sorted(zip(scored.decisions.tolist(), model.costs.actions, strict=True), reverse=True)
    decisions = [f"{count:,} {action}" for count, action in counts[:_MAX_ACTIONS_LISTED]]
    if len(counts) > _MAX_ACTIONS_LISTED:
        decisions.append("…")
    lines = [f"Wrote {counted(scored.rows, 'row')} to {Path(task.out).name}: {', '.join(decisions)}."]
    lines.append(undecided_sentence(scored))
    lines += [f"{limit_verdict(measure)}." for measure in scored.limits]
    lines += [plan.sentences(model.costs) for plan in scored.plans]
    if scored.outcome:
        lines.append(promise_verdict(scored, model.costs))
    else:
        lines += [note.text for note in notes]
    return "\n".join(line for line in lines if line)


def _score(task: _Task, choices: ScoreChoices, inputs: Sequence[ProtectedFile]) -> ScoringSummary:
    """Score the file, and return the summary."""
    from csviz.scoring.score_file import score_file

    check_outputs([Output(task.out, ROWS)], [*inputs, ProtectedFile.at(task.source)])
    scored = score_file(task.model, task.source, task.out, choices.options, choices.scoring)
    if outcome := scored.outcome:
        # These are slow for a long file. They are cached, so computing them here spares the GUI thread.
        _ = (outcome.interval, outcome.confusion, outcome.bill, outcome.best_single)
    return scored
