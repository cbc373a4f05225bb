"""Which other rules the outcome panel compares a result with: baselines, the result before the edit, and pins."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import TYPE_CHECKING

from csviz.costs.outcome import Outcome
from csviz.evaluation.game_bound import game_bound
from csviz.experiment.differences import distinguishing_name
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.figures.scene import Scene
from csviz.gui.panels.baselines import (
    BaselineLine,
    current_decisions_line,
    game_bound_line,
    other_rule_line,
    single_answer_line,
)
from csviz.gui.widgets.controls import strong

if TYPE_CHECKING:
    from csviz.gui.work.frames import Frame

_NOT_COMPARABLE = "This result is for other rows or actions, so the two cannot be compared"


def outcome_in(scene: Scene, result: Result | None) -> Outcome | None:
    """Return a result's outcome on the scene's rows and at the scene's costs, or None if it has none there."""
    if result is None:
        return None
    viewpoint = scene.viewpoint
    if result is scene.result:
        outcome: Outcome | None = result.outcome(viewpoint.rows)
    else:
        outcome = result.priced_like(scene.result, viewpoint.rows)
    is_randomised = viewpoint.randomised and scene.result.model.plays_game and result.model.plays_game
    return outcome.randomised() if outcome and is_randomised else outcome


def outcomes_of_pins(scene: Scene, pins: Sequence[Experiment]) -> list[Outcome | None]:
    """Return the outcome of each pin on the scene's rows, or None where it is not trained yet or not comparable."""
    outcomes = []
    for pin in pins:
        pinned_result = next((result for result in scene.pins if result.experiment is pin), None)
        outcomes.append(outcome_in(scene, pinned_result))
    return outcomes


def choose_reference(before: Outcome | None, pinned_outcomes: list[Outcome | None]) -> tuple[Outcome | None, str]:
    """Return the outcome that the confusion matrix shows changes from, and its name.

    That is the last pin that can be compared, or else the result before the edit.
    """
    for index, pinned in reversed(list(enumerate(pinned_outcomes))):
        if pinned:
            return pinned, "the last kept result" if index else "the kept result"
    return before, "before"


def baseline_lines(
    frame: Frame, outcome: Outcome, *, cost_blind: Outcome | None, before: Outcome | None
) -> list[BaselineLine]:
    """Return a line for each baseline that the frame has, apart from the pins."""
    scene = frame.scene
    costs = scene.result.experiment.costs
    limits = scene.result.experiment.limits
    bayes = outcome_in(scene, scene.bayes)
    bayes_title = "true Bayes rule"
    if bayes is not None and bayes.mean_cost > outcome.mean_cost:
        bayes_title += ", unlucky here"

    before_title = "before the edit"
    if before and scene.before:
        before_title += _repricing_markup(scene, scene.before)

    rows_a_year = scene.result.experiment.rows_a_year
    if frame.today:  # a saving against today alone may hide that one answer for everybody does as well
        lines = [
            current_decisions_line(frame.today, costs, rows_a_year),
            single_answer_line(outcome, costs, limits, saving_scale=rows_a_year or 1),
        ]
    else:
        lines = [single_answer_line(outcome, costs, limits)]
    for other, title, description in (
        (cost_blind, "same model, cost-blind", "the same model when every mistake costs the same"),
        (bayes, bayes_title, "the best rule for the density that these rows came from"),
        (before, before_title, "the last result's decisions, priced at the present costs"),
    ):
        if other:
            lines.append(other_rule_line(title, description, outcome=outcome, other=other, costs=costs, limits=limits))
    bound = game_bound(scene.result.model, outcome) if outcome.is_randomised else None
    if bound is not None:
        lines.insert(0, game_bound_line(bound, outcome))
    return lines


def pinned_lines(
    scene: Scene, outcome: Outcome, pins: Sequence[Experiment], pinned_outcomes: list[Outcome | None]
) -> list[BaselineLine]:
    """Return a line of the baseline list for each pin, with a link that forgets it."""
    experiment = scene.result.experiment
    lines = []
    for index, (pin, pinned) in enumerate(zip(pins, pinned_outcomes, strict=True)):
        name = html.escape(distinguishing_name(pin, [experiment, *pins]))
        markup = f'<span style="color:{scene.palette.pin(index)}">kept: {name}</span>'
        link = f' <a href="{index}">forget</a>'
        if pinned is None:
            line = BaselineLine(float("nan"), markup + link, lambda: _NOT_COMPARABLE)
        else:
            description = "this kept result, priced at the present costs"
            markup += _repricing_markup(scene, next(result for result in scene.pins if result.experiment is pin))
            line = other_rule_line(
                markup + link,
                description,
                outcome=outcome,
                other=pinned,
                costs=experiment.costs,
                limits=experiment.limits,
            )
        lines.append(line)
    return lines


def _repricing_markup(scene: Scene, other: Result) -> str:
    """Return a remark on an earlier result whose figure is not what it came to under its own assumptions.

    Its decisions are priced as the table is now. Read as its own figure, that would make a cut margin look like a gain.
    """
    experiment = scene.result.experiment
    costs = experiment.costs
    own_costs = other.experiment.costs
    if not (costs.gains or costs.assumptions) or own_costs.substituted.cells == costs.substituted.cells:
        return ""
    own_figure = other.outcome(scene.viewpoint.rows).mean_cost * (experiment.rows_a_year or 1)
    return f", at these {costs.wording.plural}; it was {strong(costs.wording.number(own_figure))}"
