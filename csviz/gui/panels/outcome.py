"""The outcome panel, which shows the mean cost beside its baselines, the confusion matrix, the limits and the notes."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from csviz.common.quality import Quality
from csviz.common.text import aligned_numbers, counted, format_number, shortened
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.current_decisions import MATCH_WORDS
from csviz.experiment.experiment import MAX_ROWS_A_YEAR
from csviz.experiment.result import Result
from csviz.figures.scene import Scene, Viewpoint
from csviz.gui.dialogs.questions import CurrentWordsDialog
from csviz.gui.panels.baselines import (
    BaselineLine,
    BaselineList,
    single_answer_line,
)
from csviz.gui.panels.changes import ChangesTable
from csviz.gui.panels.compared_rules import baseline_lines, choose_reference, outcome_in, outcomes_of_pins, pinned_lines
from csviz.gui.panels.confusion import LimitModel
from csviz.gui.panels.confusion_table import ConfusionTable
from csviz.gui.panels.limits import LimitsPanel
from csviz.gui.panels.notes import NoteList
from csviz.gui.panels.precision import PrecisionTable
from csviz.gui.panels.selection import SelectionCard
from csviz.gui.widgets.controls import (
    boxed,
    column,
    grey_out,
    label,
    menu_button,
    restyle,
    row,
    rule,
    set_optional_text,
    strong,
)
from csviz.gui.widgets.inputs import Choice, Number
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.work.renderer import Renderer

if TYPE_CHECKING:
    from csviz.gui.files.scoring import ScoredFile
    from csviz.gui.work.frames import Frame

_ROW_SETS = {"test": "Test rows", "train": "Training rows"}
_CONFUSION_MODES = {"counts": "Counts", "shares": "Share of class", "cost": "Cost"}
_MAX_LARGE_FIGURE_LENGTH = 10  # with more characters, the headline is smaller so that it fits the panel
_CHARACTERS_WITH_ASSUMPTIONS = 31


class OutcomePanel(QWidget):
    """Shows what the newest frame's decisions cost on the test rows, the training rows or a scored file."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self._renderer = renderer
        self._shown_key: object = None  # everything that the panel's present contents depend on
        self._scored_file: ScoredFile | None = None  # kept while the model that scored it is the one on show
        self._wants_scored_file = False
        self._build_widgets()
        self._build_menu()
        self._lay_out()
        self._connect_signals()
        self._show_rows_a_year()

    def _build_widgets(self) -> None:
        """Create the panel's widgets."""
        session = self._session
        self.rows = Choice("Rows to judge on", _ROW_SETS, letters=9)
        self.mode = Choice("What the confusion matrix shows", _CONFUSION_MODES, letters=9)
        self.basis = label(role="muted", wrap=True)  # says what the mean cost is measured on
        self.cost = label("–", "figure", wrap=True)
        self.cost.setAccessibleName("Mean cost")
        self.interval = label(role="muted", wrap=True)
        self.assumptions = label(role="muted", wrap=True)
        self.rows_a_year = Number("Rows a year", 0, MAX_ROWS_A_YEAR, step=100)
        self.rows_a_year.setMinimumWidth(80)  # and not the width of the largest number
        self.rows_a_year.setGroupSeparatorShown(True)
        self.rows_a_year.setSpecialValueText("Not given")
        self._year_row = boxed(row(label("Rows a year"), self.rows_a_year))
        self._year_row.hide()
        self.baselines = BaselineList(session)
        self.changes = ChangesTable()
        self.selection = SelectionCard(self._renderer)
        self.model = LimitModel(session, self)
        self.table = ConfusionTable(session, self.model)
        self.precision = PrecisionTable(self.model, previous_in_tab_order=self.table)
        self.limits = LimitsPanel(self._renderer, self.model)
        self.sentence = label(wrap=True, rich=True)
        self.workload = label(wrap=True, rich=True)
        self.shortfall = label(role="muted", wrap=True)  # under the table, so that its coming and going moves nothing
        self.notes = NoteList(session)

    def _build_menu(self) -> None:
        """Create the menu of other ways to judge the decisions, and its button."""
        self.menu = QMenu(self, toolTipsVisible=True)
        self.randomised = self.menu.addAction("Randomised predictor and its bound")
        self.randomised.setCheckable(True)
        self.randomised.setToolTip("Draw each decision from the predictor's strategy, instead of taking its likeliest")
        self.randomised.triggered.connect(lambda on: self._session.change_view(randomised=on))
        self.precision_entry = self.menu.addAction("Precision and recall")
        self.precision_entry.setCheckable(True)
        self.precision_entry.setToolTip(
            "Show each action's precision and each class's recall, and set a floor on precision"
        )
        self.precision_entry.triggered.connect(self._want_precision)
        self.year_entry = self.menu.addAction("Set the rows a year", self._ask_for_rows_a_year)
        self.year_entry.setToolTip("Say how many rows are decided in a year, and read every total as a year's")
        self.changes_entry = self.menu.addAction("Show what each edit changes")
        self.changes_entry.setCheckable(True)
        self.changes_entry.setToolTip("List the decisions that the last edit changed, and what each change is worth")
        self.changes_entry.triggered.connect(self._redraw)
        self._menu_button = menu_button("", "More about the outcome", self.menu)

    def _lay_out(self) -> None:
        """Stack the widgets from top to bottom."""
        self.setLayout(
            column(
                row(
                    label("Outcome", "heading"),
                    None,
                    self.rows,
                    hidden_in_projector(self._session, self._menu_button),
                    spacing=2,
                ),
                column(self.basis, self.cost, self.interval, self.assumptions, spacing=0),
                self._year_row,
                self.baselines,
                self.selection,
                self.changes,
                self.notes,
                rule(),
                row(label("Confusion", "heading"), None, self.mode),
                self.table.with_axis_names(),
                self.sentence,
                self.workload,
                self.precision,
                self.shortfall,
                self.limits,
                self.notes.other_notes,
                spacing=7,
            )
        )

    def _connect_signals(self) -> None:
        """Connect the controls to the session, and new frames and edits to the panel."""
        session = self._session
        trainer = self._renderer.trainer
        self.table.clicked.connect(lambda: session.show_layer("rings"))
        self.notes.set_offer_handler(MATCH_WORDS.title, lambda: CurrentWordsDialog(session, self).open())
        self.rows.chosen.connect(self._choose_rows)
        self.rows_a_year.chosen.connect(self._set_rows_a_year)
        self.rows_a_year.editingFinished.connect(self._show_rows_a_year)
        session.experiment_changed.connect(self._show_rows_a_year)
        session.released.connect(self._redraw)
        session.viewpoint_changed.connect(self._show_precision)
        self.mode.chosen.connect(lambda mode: session.change_view(confusion=mode))
        for signal in (self._renderer.frame_ready, session.experiment_changed):
            signal.connect(self._refresh)
            signal.connect(self.limits.refresh)
        self.table.floor_wanted.connect(self._ask_for_floor)
        for signal in (trainer.result_changed, trainer.worker.changed, session.released):
            signal.connect(self._show_stale)

    def wanted_width(self) -> int:
        """Return the width in pixels at which the panel reads well. Assumptions bring long lines with them."""
        n_characters = _CHARACTERS_WITH_ASSUMPTIONS if self._session.experiment.costs.assumptions else 0
        return max(self.table.wanted_width(), self.fontMetrics().horizontalAdvance("0" * n_characters))

    def show_scored(self, file: ScoredFile) -> None:
        """Show the outcome on a file that has just been scored, if the file has labels."""
        self._scored_file = file if file.outcome else None
        self._wants_scored_file = True
        self._redraw()

    def _redraw(self) -> None:
        """Show the outcome afresh, although the frame is the same."""
        self._shown_key = None
        self._refresh()

    def _ask_for_rows_a_year(self) -> None:
        """Show the box for the rows a year, which is hidden until there is a number, ready to be typed in."""
        self._year_row.show()
        self.rows_a_year.selectAll()
        self.rows_a_year.setFocus()

    def _set_rows_a_year(self, n_rows: float) -> None:
        """Set the rows a year. Zero takes them away."""
        self._session.edit("rows a year", lambda old: replace(old, rows_a_year=n_rows or None))

    def _show_rows_a_year(self) -> None:
        """Show the experiment's rows a year, if it has them."""
        n_rows = self._session.experiment.rows_a_year
        self.rows_a_year.show_value(n_rows or 0)
        self._year_row.setVisible(n_rows is not None)
        grey_out(self.year_entry, "A model file holds no rows." if self._session.state.opened else "")

    def _choose_rows(self, row_set: str) -> None:
        """Show the outcome on the "test" rows, the "train" rows or the "scored" file."""
        self._wants_scored_file = row_set == "scored"
        self._shown_key = None
        if not self._wants_scored_file:
            self._session.change_view(rows=row_set)
        self._refresh()

    def _show_stale(self) -> None:
        """Fade the mean cost and the confusion matrix while they are out of date."""
        is_stale = self._renderer.trainer.is_stale
        if is_stale != self.model.stale:
            self.model.stale = is_stale
            self.table.viewport().update()
            restyle(self.cost, "stale", is_stale)

    def _refresh(self) -> None:
        """Show the scored file, the newest frame, or why there is nothing to show."""
        frame = self._renderer.frame
        if self._scored_file and (frame is None or frame.scene.result.model is not self._scored_file.model):
            self._scored_file = None
        if frame is None:
            self._show_nothing("No result yet")
        elif self._scored_file and self._wants_scored_file:
            self._show_scored_file(frame, self._scored_file)
        elif self._session.state.opened:
            self._show_nothing("A model file holds no rows, so it has no outcome here.")
        else:
            key = self._key_of(frame)
            if key != self._shown_key:
                self._shown_key = key
                self._show_frame(frame)
        self._show_precision()

    def _show_precision(self) -> None:
        """Show precision and recall if they have been asked for, or while there is a floor on precision."""
        has_floor = any(limit.is_floor for limit in self._session.experiment.limits)
        is_wanted = has_floor or self._session.viewpoint.shows_precision
        self.precision_entry.setChecked(is_wanted)
        grey_out(self.precision_entry, "They are shown while there is a floor on precision." if has_floor else "")
        self.precision.refresh(is_wanted)

    def _want_precision(self, is_wanted: bool) -> None:
        """Ask for precision and recall, or stop asking."""
        self._session.change_view(shows_precision=is_wanted)

    def _ask_for_floor(self, action: int) -> None:
        """Show precision and recall, with the cursor in the box for this action's floor."""
        self._want_precision(True)
        self.precision.start_typing(action)

    def _key_of(self, frame: Frame) -> object:
        """Return all that the panel shows of a frame, so that a pan or a move of the probe does not redraw it."""
        scene = frame.scene
        viewpoint = scene.viewpoint
        results = (scene.result, scene.before, scene.pins, scene.bayes, scene.blind)
        view = (viewpoint.rows, viewpoint.confusion, viewpoint.randomised, viewpoint.cell, scene.style)
        pin_ids = [id(pin) for pin in self._session.state.pins]
        return results, view, pin_ids, frame.notes, frame.shortfall

    def _show_nothing(self, reason: str) -> None:
        """Empty the panel, and say why."""
        self._shown_key = None
        self.rows.show_value("test", _ROW_SETS)
        self.basis.setText(reason)
        self.cost.setText("–")
        self.model.show_outcome(self._session.palette, None, "counts")
        self.baselines.show_lines([])
        self.changes.show_changes(None)
        self.randomised.setVisible(False)
        self.notes.show_notes([])
        for text_label in (self.interval, self.assumptions, self.sentence, self.workload, self.shortfall):
            set_optional_text(text_label, "")

    def _show_frame(self, frame: Frame) -> None:
        """Show a frame's outcome, with its baselines and notes."""
        scene = frame.scene
        result = scene.result
        viewpoint = scene.viewpoint
        costs = result.experiment.costs
        outcome = outcome_in(scene, result)
        assert outcome is not None

        self._show_row_sets(result, result.part(viewpoint.rows))
        self._show_mode(viewpoint, costs)
        self.randomised.setVisible(result.model.plays_game)
        self.randomised.setChecked(viewpoint.randomised)
        self.basis.setText(_describe_basis(scene, outcome))
        rows_a_year = result.experiment.rows_a_year
        self._show_cost(outcome, costs, rows_a_year)

        before = outcome_in(scene, scene.before)
        pins = self._session.state.pins
        pinned_outcomes = outcomes_of_pins(scene, pins)
        reference, reference_name = choose_reference(before, pinned_outcomes)
        self.model.result = result
        self.model.show_outcome(scene.palette, outcome, viewpoint.confusion, reference, reference_name)

        has_cost_blind_layer = "blind" in viewpoint.layers
        cost_blind = outcome_in(scene, scene.blind)
        self._describe_selected_cell(costs, viewpoint, cost_blind if has_cost_blind_layer else None)

        is_before_kept = scene.before is not None and scene.before.experiment in pins
        lines = baseline_lines(frame, outcome, cost_blind=cost_blind, before=None if is_before_kept else before)
        lines += pinned_lines(scene, outcome, pins, pinned_outcomes)
        self.baselines.show_lines(lines, costs.wording.signed(rows_a_year or 1))
        self._show_changes(frame)
        self._show_workload(outcome, costs, cost_blind)
        set_optional_text(self.shortfall, frame.shortfall)
        self.notes.show_notes(frame.notes)

    def _show_mode(self, viewpoint: Viewpoint, costs: CostSheet) -> None:
        """Select what the confusion matrix shows."""
        self.mode.show_value(viewpoint.confusion, _CONFUSION_MODES | {"cost": costs.wording.noun.capitalize()})

    def _show_changes(self, frame: Frame) -> None:
        """Show the decisions that changed from the last kept result, or else from today, or else by the last edit.

        The edit's changes are shown unasked only where the costs have assumptions, and come first when asked for.
        """
        changes = frame.changes
        wants_edit = changes is None and bool(frame.scene.result.experiment.costs.assumptions)
        if wants_edit or self.changes_entry.isChecked():
            changes = frame.changes_by_edit or changes
        self.changes.show_changes(changes, keeps_height=self._session.is_dragging)

    def _show_scored_file(self, frame: Frame, file: ScoredFile) -> None:
        """Show the outcome on a scored file's labelled rows, beside the cost that the model promised."""
        outcome = file.outcome
        assert outcome is not None
        costs = file.model.costs
        viewpoint = frame.scene.viewpoint
        self._show_row_sets(None if self._session.state.opened else frame.scene.result, "scored")
        self._show_mode(viewpoint, costs)
        self.randomised.setVisible(False)
        rows = f"{counted(len(outcome), 'labelled row')} of {shortened(file.name, 30)}"
        self.basis.setText(f"{costs.wording.noun.capitalize()} per row, {rows}")
        self._show_cost(outcome, costs)

        lines = [single_answer_line(outcome, costs, file.limits)]
        if file.promise:
            markup = f"promised, on {counted(file.promise.rows, 'test row')}"
            lines.append(BaselineLine(file.promise.cost.value, markup))
        self.baselines.show_lines(lines, costs.wording.signed(1))
        self.changes.show_changes(None)
        self.model.show_outcome(frame.scene.palette, outcome, viewpoint.confusion)
        self._describe_selected_cell(costs, viewpoint)
        self._show_workload(outcome, costs)
        self.shortfall.hide()
        self.notes.show_notes(file.notes)

    def _show_row_sets(self, result: Result | None, selected: str) -> None:
        """List the sets of rows that have an outcome, and select one."""
        row_sets = {}
        if result and result.test:
            row_sets["test"] = _ROW_SETS["test"]
        if result:
            row_sets["train"] = _ROW_SETS["train"]
        if self._scored_file:
            row_sets["scored"] = "Scored file"
        self.rows.show_value(selected, row_sets)
        grey_out(self.rows, "" if self.rows.count() > 1 else "There are no other rows to judge on.")

    def _show_cost(self, outcome: Outcome, costs: CostSheet, rows_a_year: float | None = None) -> None:
        """Show the mean cost with its confidence interval, and the total; or a year's cost, and the mean."""
        wording = costs.wording
        scale = rows_a_year or 1
        figure = format_number(wording.signed(outcome.mean_cost) * scale, padded=True)
        self.cost.setText(f"{figure} {shortened(costs.unit, 5)}".strip())
        restyle(self.cost, "long", rows_a_year is not None or len(self.cost.text()) > _MAX_LARGE_FIGURE_LENGTH)
        self.cost.setAccessibleName(f"{wording.noun.capitalize()} a year" if rows_a_year else f"Mean {wording.noun}")
        low, high = aligned_numbers([end * scale for end in wording.interval(outcome.interval)])
        if rows_a_year:
            other_amount = f"{wording.amount(outcome.mean_cost)} a {outcome.counted_unit}"
        else:
            other_amount = f"{wording.amount(outcome.total_cost)} in total"
        set_optional_text(self.interval, f"95% interval {low} to {high} · {_unbroken(other_amount)}")
        set_optional_text(self.assumptions, _assumptions_caption(costs))

    def _describe_selected_cell(
        self, costs: CostSheet, viewpoint: Viewpoint, cost_blind: Outcome | None = None
    ) -> None:
        """Show the selected cell's sentence. It follows every frame of a drag, or it would contradict the matrix."""
        cell = viewpoint.cell
        sentence = ""
        if cell and cell[0] < len(costs.actions) and cell[1] < len(costs.classes):
            sentence = self.model.sentence(*cell, strong)
            if sentence and cost_blind:
                count = round(cost_blind.confusion[cell])
                sentence += f" Cost-blind: {strong(counted(count, cost_blind.counted_unit))}."
        set_optional_text(self.sentence, sentence)

    def _show_workload(self, outcome: Outcome, costs: CostSheet, cost_blind: Outcome | None = None) -> None:
        """Show the share of the rows that each extra action takes, and the accuracy on the others."""
        extra_shares = [(name, outcome.workload[costs.actions.index(name)]) for name in costs.extra_actions]
        sentences = [
            f"{strong(name)} takes {share:.1%} of the {outcome.counted_unit}s." for name, share in extra_shares
        ]
        if outcome.accuracy is not None:
            title = "Accuracy on the rest" if costs.extra_actions else "Accuracy"
            if outcome.class_multipliers is not None:
                title += " at the shares in use"
            accuracy = strong(f"{outcome.accuracy:.1%}")
            if cost_blind and not costs.extra_actions:
                accuracy += f" (cost-blind: {cost_blind.accuracy:.1%})"
            sentences.append(f"{title}: {accuracy}.")
        set_optional_text(self.workload, " ".join(sentences))


def _describe_basis(scene: Scene, outcome: Outcome) -> str:
    """Return the caption above the mean cost, which says what it measures and on which rows."""
    result = scene.result
    noun = result.experiment.costs.wording.noun
    rows = result.rows_phrase(scene.viewpoint.rows)
    if result.experiment.rows_a_year is None:
        measure = f"{noun} per {outcome.counted_unit}"
    else:
        measure = f"{noun} a year"
        rows = f"judging by {rows}"
    if result.quality is Quality.DRAFT:
        measure = "early result"
    elif outcome.is_randomised:
        measure = f"expected {measure}"
    clauses = [measure.capitalize(), rows]
    if result.experiment.costs.ranges:
        clauses.append("with each range at its midpoint")
    if result is not scene.final:
        clauses.append("part way through training")
    return ", ".join(clauses)


def _assumptions_caption(costs: CostSheet) -> str:
    """Return the assumptions that the figures rest on, in fewer words than a sentence, or "" if there are none."""
    values = [_unbroken(f"{assumption.name} {assumption.brief}") for assumption in costs.assumptions]
    return f"Assumes {', '.join(values)}" if values else ""


def _unbroken(text: str) -> str:
    """Return the text with spaces at which no line breaks."""
    return text.replace(" ", "\N{NO-BREAK SPACE}")
