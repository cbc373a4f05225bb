"""The report on a result: what the decisions cost and save, the evidence for that, and what went in.

Each section is a function that returns plain values, or None if the section does not apply. `SECTIONS` lists them
under the names by which `templates/result.html`, which lays them out, knows them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.progress import report
from csviz.common.text import counted, format_count, format_number, joined, listed, shortened
from csviz.constraints.limit_summary import heading
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.changes import all_changes
from csviz.evaluation.checks import checks_on
from csviz.evaluation.comparison_results import Comparison
from csviz.evaluation.diagnostics import all_notes
from csviz.evaluation.savings import baselines_of, baselines_to_beat, outcome_sentence, verdict
from csviz.evaluation.sensitivity import Sensitivity, sensitivity_of
from csviz.experiment.result import Part, Result
from csviz.explain.breakdown import breakdown_sentence
from csviz.explain.importance import importance_sentence
from csviz.explain.reliability import reliability_sentence, threshold_sentence
from csviz.export.commands import as_command
from csviz.export.explanation import Explanation
from csviz.export.table_formats import Rows
from csviz.export.tables import blind_outcome, matrix_rows, savings_rows, table_rows
from csviz.figures.elements import weights_note
from csviz.figures.maps.points import is_at_a_row, shows_individual_rows
from csviz.figures.palette import Style
from csviz.figures.print.files import FigureOptions, render
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import VIEWS
from csviz.report.rendering import Card, Image, ShadedTable, write_page
from csviz.runtime.decisions import regrets

Values = dict[str, Any]

_MAX_ACTIONS_NAMED = 4
_MAX_ACTION_COLUMNS = 3  # in the table of groups, to fit on A4
_MAX_COST_SENTENCES = 12
_FIGURE_WIDTH_INCHES = 9.6
_CHECK_STATUS = {True: "passed", False: "failed", None: "not made"}


def write_report(
    scene: Scene, path: PathLike, experiment_path: PathLike | None = None, comparison: Comparison | None = None
) -> None:
    """Write the report on a scene's result to `path`.

    It shows the finished model and its rounded decisions, in the light style, whatever the window was showing.
    `experiment_path` is where the experiment is saved, for a result that only its file can reproduce.
    """
    result = scene.final or scene.result
    viewpoint = replace(scene.viewpoint, step=None, randomised=False)
    subject = _Subject(Scene(result, viewpoint, Style(), pins=scene.pins), comparison, experiment_path)
    sections = {}
    for index, (name, gather) in enumerate(SECTIONS.items()):
        report("Writing the report", index / len(SECTIONS))
        sections[name] = gather(subject)
    wording = result.experiment.costs.wording
    write_page("result.html", path, name=result.data.name, wording=wording, headline=_headline(subject), **sections)


@dataclass(frozen=True)
class _Subject:
    """What a report is about, with the figures that several sections share."""

    scene: Scene
    comparison: Comparison | None
    experiment_path: PathLike | None

    @property
    def result(self) -> Result:
        """The finished result."""
        return self.scene.result

    @property
    def costs(self) -> CostSheet:
        """The costs as the user gave them."""
        return self.result.experiment.costs

    @property
    def part(self) -> Part:
        """Whether the report was asked for on the training rows or on the test rows."""
        return self.scene.viewpoint.rows

    @property
    def outcome(self) -> Outcome:
        """The model's decisions on those rows, and what they cost."""
        return self.scene.outcome

    @property
    def is_held_out(self) -> bool:
        """Whether the model did not train on those rows."""
        return self.result.part(self.part) == "test"

    @cached_property
    def sensitivity(self) -> Sensitivity | None:
        """How far each assumption moves the outcome, if the costs have any."""
        return sensitivity_of(self.result, self.part) if self.costs.assumptions else None

    @cached_property
    def explanation(self) -> Explanation:
        """The columns' importance, the cost by group, and the calibration."""
        return Explanation.of(self.result, self.part, self.scene.viewpoint.by)


# The headline


def _headline(subject: _Subject) -> Values:
    """Return what the report leads with: the cost, the saving, any warnings, and four short answers."""
    result = subject.result
    outcome = subject.outcome
    explanation = subject.explanation
    return {
        "verdict": f"{outcome_sentence(result, subject.part)} {verdict(result, outcome, 'It')}",
        "warnings": _warnings(subject),
        "cards": _cards(subject),
        "rule": _rule_sentence(subject),
        "assumptions": " ".join(subject.sensitivity.sentences()) if subject.sensitivity else "",
        "drivers": importance_sentence(explanation.importance),
        "failures": f"{_costliest_mistake_sentence(subject)} {breakdown_sentence(explanation.breakdown)}",
        "checks": f"{_checks_sentence(result)} {reliability_sentence(explanation.reliability)}",
        "individual_rows": _places_with_individual_rows(subject),
    }


def _warnings(subject: _Subject) -> list[str]:
    """Return the reasons not to take the headline at face value."""
    warnings = []
    if not subject.is_held_out:
        worse = "earn less" if subject.costs.gains else "cost more"
        warnings.append(f"Training rows flatter a model, so expect new ones to {worse}.")
    warnings += [note.text for note in all_notes(subject.result) if note.is_warning]
    if not subject.result.converged:
        warnings.append("Training stopped short. See the notes on the model.")
    return warnings


def _cards(subject: _Subject) -> list[Card]:
    """Return the model's cost, the baseline to beat, and the savings against today and the best single answer.

    The amounts are a year's if the rows a year are known. The limits may leave no baseline.
    """
    outcome = subject.outcome
    costs = subject.costs
    wording = costs.wording
    rows_a_year = subject.result.experiment.rows_a_year
    scale = rows_a_year or 1
    period = "a year" if rows_a_year else f"a {outcome.counted_unit}"
    low, high = outcome.interval
    basis = "on the rows that it learnt from"
    if subject.is_held_out:
        basis = f"95% interval {wording.range((low * scale, high * scale))}"
    title = "The model's profit" if costs.gains else "The model's decisions"
    cards = [Card(title, wording.amount(outcome.mean_cost * scale), f"{period}; {basis}")]

    baselines = baselines_to_beat(subject.result, outcome)
    if len(baselines) == 1:  # with two, their savings take the room
        n_rows = baselines[0].saving.rows
        rows = "on the same rows" if n_rows == len(outcome) else f"on the {n_rows:,} rows that have one"
        amount = wording.amount(baselines[0].mean_cost * scale)
        cards.append(Card(shortened(baselines[0].title, 40), amount, f"{period}, {rows}"))
    for baseline in reversed(baselines):  # the last card is highlighted
        saving = baseline.saving
        title = wording.saving.capitalize()
        if len(baselines) > 1:
            title += f" against {shortened(baseline.phrase, 40)}"
        note = period
        if 0 < saving.mean <= wording.signed(baseline.mean_cost):
            note += f", or {saving.mean / wording.signed(baseline.mean_cost):.0%}"
        if saving.rows < len(outcome) and len(baselines) > 1:
            note += f", on the {saving.rows:,} rows that have one"
        if rows_a_year:
            note += f"; {format_number(saving.mean)} a {baseline.unit}"
        else:
            note += f"; {format_number(saving.total)} in total"
        cards.append(Card(title, costs.amount(saving.mean * scale), note))
    return cards


def _rule_sentence(subject: _Subject) -> str:
    """Say what the rule is, and how often it takes each action."""
    result = subject.result
    shares = _action_shares_phrase(subject)
    if result.model.rule_in_words:
        return f"{result.model.rule_in_words} It decides {shares}."
    if result.model.is_readable:
        return f"The model ({result.experiment.kind.title}) is given whole under “The rule”. It decides {shares}."
    columns = counted(len(result.model.features), "column")
    thresholds = threshold_sentence(subject.explanation.reliability)
    return f"The model ({result.experiment.kind.title}) reads {columns}, and decides {shares}. {thresholds}".rstrip()


def _action_shares_phrase(subject: _Subject) -> str:
    """Return a phrase such as "'keep' for 80% of rows and 'call' for 20%", with the commonest action first."""
    shares = subject.outcome.workload
    phrases = []
    for action in np.argsort(-shares, kind="stable"):
        if shares[action] > 0:
            decimals = 1 if shares[action] < 0.01 else 0
            phrases.append(f"{subject.costs.actions[action]!r} for {shares[action]:.{decimals}%}")
    if len(phrases) > _MAX_ACTIONS_NAMED:
        n_named = _MAX_ACTIONS_NAMED - 1
        phrases[n_named:] = [f"{len(phrases) - n_named} others for the rest"]
    phrases[0] += f" of {subject.outcome.counted_unit}s"
    return joined(phrases)


def _costliest_mistake_sentence(subject: _Subject) -> str:
    """Say which kind of mistake costs most in total."""
    outcome = subject.outcome
    costs = subject.costs
    is_mistake = (regrets(outcome.typical_costs) > 0) & (outcome.confusion > 0)
    if not is_mistake.any():
        return "On these rows, every decision is the best for its row's class."
    # With gains, a mistake may lose nothing and yet forgo much, so it is measured against the right decision.
    amounts = outcome.regret_totals if costs.gains else outcome.bill
    mistake_totals = np.where(is_mistake, amounts, -np.inf)
    opening = "The most profit is lost by" if costs.gains else "The largest part of the bill is for"
    action, actual = np.unravel_index(mistake_totals.argmax(), mistake_totals.shape)
    count = format_count(outcome.confusion[action, actual])
    class_count = format_count(outcome.confusion[:, actual].sum())
    total = costs.amount(mistake_totals[action, actual])
    if rows_a_year := subject.result.experiment.rows_a_year:
        total = f"{costs.amount(mistake_totals[action, actual] * rows_a_year / outcome.n_cases)} a year"
    weighting = ""
    if outcome.class_multipliers is not None:
        multiplier = format_number(outcome.class_multipliers[actual])
        weighting = f", with each counted as {multiplier} by the class shares in use"
    return (
        f"{opening} deciding {costs.actions[action]!r} on {count} of the {class_count} "
        f"{outcome.counted_unit}s that are really {costs.classes[actual]!r}. "
        f"That comes to {total}{weighting}."
    )


def _checks_sentence(result: Result) -> str:
    """Say how many of the checks that could be made were passed, and name any that failed."""
    checks = [check for check in checks_on(result) if check.passed is not None]
    failed = [f"“{check.claim}”" for check in checks if not check.passed]
    if failed:
        return f"It passed {len(checks) - len(failed)} of {len(checks)} checks, and failed {' and '.join(failed)}."
    return f"It passed all {len(checks)} checks: {'; '.join(check.claim.lower() for check in checks)}."


def _places_with_individual_rows(subject: _Subject) -> list[str]:
    """Return where the report shows individual rows, which whoever passes it on needs to know."""
    places = []
    if shows_individual_rows(subject.scene):
        places.append("as points on the maps under “The model”")
    elif is_at_a_row(subject.scene):
        places.append("as the probe on the maps under “The model”")
    if subject.explanation.breakdown.shows_individual_rows:
        places.append(f"as a group of one under “{subject.costs.wording.where}”")
    return places


# The evidence


def _rule(subject: _Subject) -> Values | None:
    """Return a readable model's rule, drawn and as text, and the chart of its cost against its size."""
    model = subject.result.model
    if not model.is_readable:
        return None
    return {
        "image": _image(subject.scene, ["rule"], height=6.4),
        "sizes": _image(subject.scene, ["size"], height=3.2),
        "text": model.printed_rule(),
    }


def _savings(subject: _Subject) -> Values:
    """Return the table of savings against every baseline."""
    result = subject.result
    baselines = baselines_of(result, subject.outcome, blind_outcome(result, subject.part))
    return {"rows": savings_rows(result, baselines)}


def _changes(subject: _Subject) -> Values | None:
    """Return the decisions that changed from today and from each kept result, if there are any such to compare with."""
    comparisons = all_changes(subject.result, subject.scene.pins, subject.part)
    return {"comparisons": comparisons} if comparisons else None


def _assumptions(subject: _Subject) -> Values | None:
    """Return the figure and the table of how far each assumption moves the outcome, if there are any."""
    if subject.sensitivity is None:
        return None
    height = 2.2 + 0.35 * len(subject.costs.assumptions)
    return {"image": _image(subject.scene, ["sensitivity"], height), "rows": subject.sensitivity.table()}


def _limits(subject: _Subject) -> Values | None:
    """Return the costs that the limits imply, and how each limit fares."""
    result = subject.result
    costs = subject.costs
    if not result.model.finding.limits:
        return None
    descriptions = [
        (heading(priced.limit), " ".join(result.limit_summary.sentences(priced, subject.part)))
        for priced in result.model.finding.limits
    ]
    implied_costs = result.model.implied_costs_at()
    return {
        "implied_costs": _shaded(subject, _amount_rows(costs, implied_costs), regrets(implied_costs)),
        "costs_vary_by_row": bool(costs.columns),
        "descriptions": descriptions,
        "promise": result.limit_summary.guarantee(),
    }


def _comparison(subject: _Subject) -> Values | None:
    """Return the comparison with other models, if one was made."""
    comparison = subject.comparison
    if comparison is None or comparison.best is None:
        return None
    rows_without_times = [cells[:-1] for cells in comparison.table()]
    return {"verdict": comparison.verdict, "rows": rows_without_times, "n_splits": comparison.splits}


def _drivers(subject: _Subject) -> Values:
    """Return the figures of permutation importance and of calibration."""
    return {
        "n_rows": f"{subject.explanation.importance.rows:,}",
        "image": _image(subject.scene, ["columns", "reliability"], height=3.9),
    }


def _groups(subject: _Subject) -> Values:
    """Return the figure and the table of the cost by group."""
    explanation = subject.explanation
    height = 1.6 + 0.3 * len(explanation.breakdown.groups)
    return {"image": _image(subject.scene, ["groups"], height), "rows": explanation.group_rows(_MAX_ACTION_COLUMNS)}


def _mistakes(subject: _Subject) -> Values:
    """Return the confusion matrix, and the total cost in each of its cells."""
    outcome = subject.outcome
    experiment = subject.result.experiment
    totals = outcome.bill * experiment.cases_in_total(outcome.n_cases) / outcome.n_cases
    return {
        "rows_phrase": subject.result.rows_phrase(subject.part),
        "total_phrase": experiment.total_phrase,
        "confusion": _shaded(subject, table_rows(subject.result, "confusion", subject.part), outcome.burden),
        "total_costs": _shaded(subject, _amount_rows(subject.costs, totals), outcome.burden),
        "weights_note": weights_note(outcome, subject.costs.classes),
    }


def _checks(subject: _Subject) -> Values:
    """Return each check, with whether it was passed and what it found."""
    rows = [
        {"status": _CHECK_STATUS[check.passed], "claim": check.claim, "finding": check.finding}
        for check in checks_on(subject.result)
    ]
    return {"rows": rows}


# What went in


def _costs(subject: _Subject) -> Values:
    """Return the cost matrix, and its cells as sentences with the costliest mistakes first."""
    values = subject.result.model.costs_at()
    regret = regrets(values)
    cells = [cell for cell in np.ndindex(values.shape) if regret[cell] > 0 or values[cell] != 0]
    cells.sort(key=lambda cell: -regret[cell])
    if len(cells) > _MAX_COST_SENTENCES:
        remainder = "The table has the rest."
    elif not cells:
        remainder = f"Nothing {subject.costs.wording.verb}s anything."
    elif len(cells) < values.size:
        remainder = f"All else {subject.costs.wording.verb}s nothing."
    else:
        remainder = ""
    return {
        "matrix": _shaded(subject, table_rows(subject.result, "costs"), regret),
        "sentences": [_cost_sentence(subject.costs, action, actual) for action, actual in cells[:_MAX_COST_SENTENCES]],
        "remainder": remainder,
    }


def _cost_sentence(costs: CostSheet, action: int, actual: int) -> list[tuple[str, bool]]:
    """Return one cost as a sentence in pieces, each with whether it is bold. The user's names and amounts are."""
    fence = "\0"  # a page cannot show this character, so a name loses nothing without it
    sentence = costs.sentence(action, actual, lambda text: fence + text.replace(fence, "") + fence)
    return [(piece, index % 2 == 1) for index, piece in enumerate(sentence.split(fence))]


def _ranges(subject: _Subject) -> Values | None:
    """Return what follows from the costs that are known only to lie in ranges, if there are any."""
    paragraphs = subject.result.range_paragraphs()
    if not paragraphs:
        return None
    views = _applicable_views(subject.result, ["cost-curve", "drummond-holte"])
    return {"paragraphs": paragraphs, "image": _image(subject.scene, views, height=3.6)}


def _model(subject: _Subject) -> Values:
    """Return the model's description, the settings that the user gave, the notes on its training, and its maps."""
    result = subject.result
    experiment = result.experiment
    derived = ("columns", "column_types")  # an external model gets these from the data
    views = _applicable_views(result, ["predictor", "adversary"])
    return {
        "title": experiment.kind.title,
        "summary": experiment.kind.summary,
        "settings": [f"{name} = {value}" for name, value in experiment.parameters.items() if name not in derived],
        "notes": [note.text for note in all_notes(result) if not note.is_warning],
        "image": _image(subject.scene, views, height=4.6),
    }


def _data(subject: _Subject) -> Values:
    """Return the table of the classes, and the facts and notes on the data."""
    data = subject.result.data
    columns = [
        ["Class", *data.classes],
        ["Rows", *(f"{count:,}" for count in data.class_counts)],
        ["Share", *(f"{count / len(data):.1%}" for count in data.class_counts)],
    ]
    class_shares = subject.result.experiment.class_shares
    if class_shares:
        columns.append(["Share in use", *(f"{share / sum(class_shares):.1%}" for share in class_shares)])
    current_decisions = f" Today's decisions are in {data.current!r}." if data.current else ""
    facts = [
        f"{counted(len(data), 'row')}, labelled by {data.label!r}.{current_decisions}",
        f"{counted(len(data.features), 'feature')}: {listed(data.features, 30)}.",
        *data.notes,
    ]
    return {"rows": list(zip(*columns, strict=True)), "facts": facts}


def _remake(subject: _Subject) -> Values:
    """Return the command that reproduces the numbers, or why there is none."""
    try:
        return {"command": as_command(subject.result, subject.experiment_path), "problem": None}
    except InputError as error:
        return {"command": None, "problem": str(error)}


SECTIONS: dict[str, Callable[[_Subject], Values | None]] = {
    "rule": _rule,
    "savings": _savings,
    "changes": _changes,
    "assumptions": _assumptions,
    "limits": _limits,
    "comparison": _comparison,
    "drivers": _drivers,
    "groups": _groups,
    "mistakes": _mistakes,
    "checks": _checks,
    "costs": _costs,
    "ranges": _ranges,
    "model": _model,
    "data": _data,
    "remake": _remake,
}


# Tables and figures


def _amount_rows(costs: CostSheet, amounts: Floats) -> Rows:
    """Return amounts of shape (n_actions, n_classes) as a table, with the unit of the costs in its corner."""
    return matrix_rows(costs, [[costs.wording.number(amount) for amount in row] for row in amounts], are_amounts=True)


def _shaded(subject: _Subject, rows: Rows, amounts: Floats) -> ShadedTable:
    """Return a table with its cells shaded in proportion to `amounts`, of shape (n_actions, n_classes)."""
    return ShadedTable.of(rows, amounts, subject.scene.palette)


def _applicable_views(result: Result, names: Sequence[str]) -> list[str]:
    """Return those of the named views that can be drawn of this result."""
    return [name for name in names if VIEWS[name].applies(result)]


def _image(scene: Scene, view_names: Sequence[str], height: float) -> Image:
    """Draw views side by side, across the page. `height` is in inches."""
    options = FigureOptions(width=_FIGURE_WIDTH_INCHES, height=height, dpi=150, font_size=10)
    figures = draw_panels(scene, view_names, options)
    return Image(render(figures, options, None, "svg"), alt_text="; ".join(figure.title for figure in figures))
