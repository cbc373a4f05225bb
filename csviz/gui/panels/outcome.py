"""The outcome: the mean cost beside its baselines, the confusion matrix, and whatever needs saying."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from csviz.common.text import aligned_numbers, counted, format_number, shortened
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.current_decisions import MATCH_WORDS
from csviz.experiment.differences import name_among
from csviz.experiment.result import Result
from csviz.figures.scene import Viewpoint
from csviz.gui.dialogs.current_words import CurrentWordsDialog
from csviz.gui.panels.baselines import Baselines, Line, other_line, single_line, today_line
from csviz.gui.panels.confusion_table import ConfusionTable
from csviz.gui.panels.limit_model import LimitModel
from csviz.gui.panels.limits import LimitsPanel
from csviz.gui.panels.notes import NoteList
from csviz.gui.widgets.controls import Choice, column, label, restyle, row, rule, say, strong, tick
from csviz.gui.widgets.grey import grey_out
from csviz.gui.work.renderer import Renderer

if TYPE_CHECKING:
    from csviz.gui.files.scoring import ScoredFile
    from csviz.gui.work.frames import Frame

_ROWS = {"test": "Test rows", "train": "Training rows"}
_MODES = {"counts": "Counts", "shares": "Share of class", "cost": "Cost"}
_OTHER_ROWS = "This result is for other rows or actions, so the two cannot be compared"


class OutcomePanel(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        session = renderer.session
        self._session, self._renderer = session, renderer
        self._shown: object = None
        self._scored: ScoredFile | None = None  # while its model is the one on show
        self._wants_scored = False
        self.rows = Choice("Rows to judge on", _ROWS, letters=9)
        self.mode = Choice("What the confusion matrix shows", _MODES, letters=9)
        self.basis, self.cost = label(role="muted", wrap=True), label("–", "figure")
        self.spread = label(role="muted", wrap=True)
        self.cost.setAccessibleName("Mean cost")
        self.baselines = Baselines(session)
        self.model = LimitModel(session, self)
        self.table = ConfusionTable(session, self.model)
        self.limits = LimitsPanel(renderer, self.model)
        self.sentence, self.workload = label(wrap=True, rich=True), label(wrap=True, rich=True)
        self.notes = NoteList(session)
        self.randomised = tick(
            "Randomised predictor",
            "Draw each decision from the predictor's strategy p, instead of taking its likeliest",
            lambda on: session.change_view(randomised=on),
        )
        self.setLayout(
            column(
                row(label("Outcome", "heading"), None, self.rows),
                column(self.basis, self.cost, self.spread, spacing=0),
                self.baselines,
                self.notes,
                rule(),
                row(label("Confusion", "heading"), None, self.mode),
                self.table.with_axis_names(),
                self.sentence,
                self.workload,
                self.limits,
                self.randomised,
                self.notes.folded,
                spacing=7,
            )
        )
        self.table.clicked.connect(lambda: session.show_layer("rings"))
        self.notes.answer(MATCH_WORDS.title, lambda: CurrentWordsDialog(session, self).open())
        self.rows.chosen.connect(self._choose_rows)
        self.mode.chosen.connect(lambda mode: session.change_view(confusion=mode))
        for signal in (renderer.frame_ready, session.experiment_changed):
            signal.connect(self._follow)
            signal.connect(self.limits.follow)
        for signal in (renderer.trainer.result_changed, renderer.trainer.worker.changed, session.released):
            signal.connect(self._show_stale)

    def show_scored(self, file: ScoredFile) -> None:
        self._scored, self._wants_scored, self._shown = file if file.outcome else None, True, None
        self._follow()

    def _choose_rows(self, part: str) -> None:
        self._wants_scored, self._shown = part == "scored", None
        if not self._wants_scored:
            self._session.change_view(rows=part)
        self._follow()

    def _show_stale(self) -> None:
        if (stale := self._renderer.trainer.is_stale) != self.model.stale:
            self.model.stale = stale
            self.table.viewport().update()
            restyle(self.cost, "stale", stale)

    def _follow(self) -> None:
        session, frame = self._session, self._renderer.frame
        if self._scored and not (frame and frame.scene.result.model is self._scored.model):
            self._scored = None
        if frame and self._scored and self._wants_scored:
            return self._show_scored(frame, self._scored)
        if frame is None or session.state.opened:
            self._show_nothing("A model file holds no rows, so it has no outcome here." if frame else "No result yet")
            return
        scene, viewpoint = frame.scene, frame.scene.viewpoint
        viewed = (viewpoint.rows, viewpoint.confusion, viewpoint.randomised, viewpoint.cell, scene.style)
        shown = (scene.result, scene.before, scene.pins, scene.bayes, scene.blind, viewed, *map(id, session.state.pins))
        if (shown, frame.notes, frame.is_brief) != self._shown:
            self._shown = shown, frame.notes, frame.is_brief
            self._show(frame)

    def _show_nothing(self, why: str) -> None:
        self._shown = None
        self.rows.show_value("test", _ROWS)
        self.basis.setText(why)
        self.cost.setText("–")
        self.model.show_outcome(self._session.palette, None, "counts")
        self.baselines.show_lines([])
        self.randomised.hide()
        self.notes.show_notes([])
        for text in (self.spread, self.sentence, self.workload):
            say(text, "")

    def _show(self, frame: Frame) -> None:
        scene, result, viewpoint = frame.scene, frame.scene.result, frame.scene.viewpoint
        costs, is_game = result.experiment.costs, result.model.plays_game
        palette = scene.palette

        def priced(other: Result | None) -> Outcome | None:
            if other is None:
                return None
            outcome = result.outcome(viewpoint.rows) if other is result else other.priced_like(result, viewpoint.rows)
            mixes = is_game and viewpoint.randomised and other.model.plays_game
            return outcome.randomised() if outcome and mixes else outcome

        outcome = priced(result)
        assert outcome is not None
        self._offer_rows(result, result.part(viewpoint.rows))
        self.mode.show_value(viewpoint.confusion)
        self.randomised.setVisible(is_game)
        self.randomised.setChecked(viewpoint.randomised)
        measure = "Expected cost" if outcome.is_randomised else "Cost"
        what = "Early result" if result.draft else f"{measure} per {outcome.counted_unit}"
        step = "" if result is scene.final else ", part way through training"
        middle = ", with each range at its midpoint" * bool(costs.ranges)
        self.basis.setText(f"{what}, {result.rows_phrase(viewpoint.rows)}{middle}{step}")
        self._show_cost(outcome, costs)

        pins, before = self._session.state.pins, priced(scene.before)
        kept = [priced(next((one for one in scene.pins if one.experiment is pin), None)) for pin in pins]
        compared, compared_name = before, "before"
        for number, pinned in enumerate(kept):
            if pinned:
                compared, compared_name = pinned, "the last kept result" if number else "the kept result"
        self.model.result = result
        self.model.show_outcome(palette, outcome, viewpoint.confusion, compared, compared_name)
        shows_blind = "blind" in viewpoint.layers
        blind = priced(scene.blind) if shows_blind or not frame.is_brief else None
        self._read_out_cell(costs, viewpoint, blind if shows_blind else None)
        if frame.is_brief:
            return

        bayes = priced(scene.bayes)
        is_unlucky = bayes is not None and bayes.mean_cost > outcome.mean_cost
        limits = result.experiment.limits
        aside = ", unlucky here" if is_unlucky else ""
        lines = [today_line(frame.today, costs)] if frame.today else []
        lines.append(single_line(outcome, costs, limits))
        for other, text, phrase in (
            (blind, "same model, cost-blind", "the same model when every mistake costs the same"),
            (bayes, f"true Bayes rule{aside}", "the best rule for the density that these rows came from"),
            (before, "before the edit", "the last result's decisions, priced at the present costs"),
        ):
            if other:
                lines.append(other_line(text, phrase, outcome, other, costs, limits))
        for number, (pin, pinned) in enumerate(zip(pins, kept, strict=True)):
            name = html.escape(name_among(pin, [result.experiment, *pins]))
            text = f'<span style="color:{palette.pin(number)}">kept: {name}</span> <a href="{number}">forget</a>'
            if pinned is None:
                lines.append(Line(float("nan"), text, lambda: _OTHER_ROWS))
            else:
                phrase = "this kept result, priced at the present costs"
                lines.append(other_line(text, phrase, outcome, pinned, costs, limits))
        self.baselines.show_lines(lines)
        self._show_workload(outcome, costs, blind)
        self.notes.show_notes(frame.notes)

    def _show_scored(self, frame: Frame, file: ScoredFile) -> None:
        outcome, costs, viewpoint = file.outcome, file.model.costs, frame.scene.viewpoint
        assert outcome is not None
        self._offer_rows(None if self._session.state.opened else frame.scene.result, "scored")
        self.mode.show_value(viewpoint.confusion)
        self.randomised.hide()
        self.basis.setText(f"Cost per row, {counted(len(outcome), 'labelled row')} of {shortened(file.name, 30)}")
        self._show_cost(outcome, costs)
        lines = [single_line(outcome, costs, file.limits)]
        if file.promise:
            lines.append(Line(file.promise.cost.value, f"promised, on {counted(file.promise.rows, 'test row')}"))
        self.baselines.show_lines(lines)
        self.model.show_outcome(frame.scene.palette, outcome, viewpoint.confusion)
        self._read_out_cell(costs, viewpoint)
        self._show_workload(outcome, costs)
        self.notes.show_notes(file.notes)

    def _offer_rows(self, result: Result | None, shown: str) -> None:
        offered = {part: title for part, title in _ROWS.items() if result and (result.test or part == "train")}
        self.rows.show_value(shown, offered | ({"scored": "Scored file"} if self._scored else {}))
        grey_out(self.rows, "" if self.rows.count() > 1 else "There are no other rows to judge on.")

    def _show_cost(self, outcome: Outcome, costs: CostSheet) -> None:
        self.cost.setText(f"{format_number(outcome.mean_cost, padded=True)} {shortened(costs.unit, 5)}".strip())
        low, high = aligned_numbers(outcome.interval)
        say(self.spread, f"95% interval {low} to {high} · {costs.amount(outcome.total_cost)} in total")

    def _read_out_cell(self, costs: CostSheet, viewpoint: Viewpoint, blind: Outcome | None = None) -> None:
        """In every frame of a drag, or it would contradict the count just above it."""
        in_table = viewpoint.cell and viewpoint.cell[0] < len(costs.actions) and viewpoint.cell[1] < len(costs.classes)
        sentence = self.model.sentence(*viewpoint.cell, strong) if viewpoint.cell and in_table else ""
        if sentence and blind and viewpoint.cell:
            count = round(blind.confusion[viewpoint.cell])
            sentence += f" Cost-blind: {strong(counted(count, blind.counted_unit))}."
        say(self.sentence, sentence)

    def _show_workload(self, outcome: Outcome, costs: CostSheet, blind: Outcome | None = None) -> None:
        extra = zip(costs.extra_actions, outcome.workload[len(costs.classes) :], strict=True)
        said = [f"{strong(name)} takes {share:.1%} of the {outcome.counted_unit}s." for name, share in extra]
        if outcome.accuracy is not None:
            beside = f" (cost-blind: {blind.accuracy:.1%})" if blind and not said else ""
            basis = " on the rest" if said else ""
            if outcome.class_multipliers is not None:
                basis += " at the shares in use"
            said.append(f"Accuracy{basis}: {strong(f'{outcome.accuracy:.1%}')}{beside}.")
        say(self.workload, " ".join(said))
