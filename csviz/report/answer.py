"""What the report leads with: the decision, and what it saves."""

from html import escape

import numpy as np

from csviz.common.text import counted, format_number, shortened
from csviz.evaluation.checks import checks_on
from csviz.evaluation.notes import all_notes
from csviz.evaluation.savings import first_baseline, span, verdict
from csviz.explain.wording import (
    breakdown_sentence,
    importance_sentence,
    reliability_sentence,
    threshold_sentence,
)
from csviz.export.tables import savings_rows
from csviz.figures.maps.points import is_at_a_row, shows_individual_rows
from csviz.report.evidence import dearest_mistake
from csviz.report.markup import paragraph, table
from csviz.report.subject import Subject

_MOST_NAMED = 4


def headline(subject: Subject) -> str:
    result, outcome = subject.result, subject.outcome
    mean = result.experiment.costs.amount(outcome.mean_cost)
    cost = f"On {subject.rows_phrase}, the model's decisions cost {mean} a {outcome.counted_unit}."
    saving = verdict(result, outcome, "It")
    warnings = [note.text for note in all_notes(result) if note.is_warning]
    if not subject.is_held_out:
        warnings.insert(0, "Training rows flatter a model, so expect new ones to cost more.")
    if not result.converged:
        warnings.append("Training stopped short. See the notes on the model.")
    said = paragraph(f"{cost} {saving}", "verdict") + "".join(paragraph(text, "warning") for text in warnings)
    return said + _cards(subject) + _in_brief(subject) + paragraph(_individual_rows(subject), "quiet")


def _individual_rows(subject: Subject) -> str:
    """Say where the report shows individual rows, for whoever is about to pass it on; nothing if it shows none."""
    places = []
    if shows_individual_rows(subject.scene):
        places.append("as points on the maps under “The model”")
    elif is_at_a_row(subject.scene):
        places.append("as the probe on the maps under “The model”")
    if subject.explanation.breakdown.shows_individual_rows:
        places.append("as a group of one under “Where the cost falls”")
    return f"This report shows individual rows of the data, {' and '.join(places)}." if places else ""


def _in_brief(subject: Subject) -> str:
    found = subject.explanation
    answers = {
        "The rule": _decision(subject),
        "What drives it": importance_sentence(found.importance),
        "Where it fails": f"{dearest_mistake(subject)} {breakdown_sentence(found.breakdown)}",
        "What was checked": f"{_checked(subject)} {reliability_sentence(found.reliability)}",
    }
    lines = "".join(f"<dt>{question}</dt><dd>{escape(answer)}</dd>" for question, answer in answers.items())
    return f'<dl class="brief">{lines}</dl>'


def savings(subject: Subject) -> str:
    how = (
        "Each rule is priced on the same rows as the model, and each interval comes from their differences row by row. "
        "A saving below zero means that the model costs more. The cost-blind model is the same one, ignoring the costs."
    )
    return table(savings_rows(subject.result, subject.baselines)) + paragraph(how, "quiet")


def _decision(subject: Subject) -> str:
    result, shares = subject.result, subject.outcome.workload
    used = [at for at in np.argsort(-shares, kind="stable") if shares[at] > 0]
    parts = [f"{result.experiment.costs.actions[at]!r} for {shares[at]:.{int(shares[at] < 0.01)}%}" for at in used]
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED - 1 :] = [f"{len(parts) - _MOST_NAMED + 1} others for the rest"]
    chosen = " and ".join(
        filter(None, [", ".join([f"{parts[0]} of {subject.outcome.counted_unit}s", *parts[1:-1]]), *parts[1:][-1:]])
    )
    if in_words := result.model.rule_in_words:
        return f"{in_words} It decides {chosen}."
    columns = counted(len(result.model.features), "column")
    cut_offs = threshold_sentence(subject.explanation.reliability)
    return f"The model ({result.experiment.kind.title}) reads {columns}, and decides {chosen}. {cut_offs}".rstrip()


def _checked(subject: Subject) -> str:
    made = [check for check in checks_on(subject.result) if check.passed is not None]
    if failed := [f"“{check.claim}”" for check in made if not check.passed]:
        return f"It passed {len(made) - len(failed)} of {len(made)} checks, and failed {' and '.join(failed)}."
    return f"It passed all {len(made)} checks: {'; '.join(check.claim.lower() for check in made)}."


def _cards(subject: Subject) -> str:
    """Return the model's cost and, unless the limits leave no baseline, the one to beat and the saving against it."""
    result = subject.result
    outcome = subject.outcome
    amount = result.experiment.costs.amount
    own = f"95% interval {span(outcome.interval)}" if subject.is_held_out else "on the rows that it learnt from"
    cards = [("The model's decisions", amount(outcome.mean_cost), f"a {outcome.counted_unit}; {own}")]
    if first := first_baseline(result, outcome):
        saving = first.saving
        rows = "on the same rows" if saving.rows == len(outcome) else f"on the {saving.rows:,} rows that have one"
        share = f", or {saving.mean / first.mean_cost:.0%}" if 0 < saving.mean <= first.mean_cost else ""
        cards += [
            (shortened(first.title, 40), amount(first.mean_cost), f"a {first.unit}, {rows}"),
            ("Saving", amount(saving.mean), f"a {first.unit}{share}; {format_number(saving.total)} in total"),
        ]
    shown = "".join(
        f'<div class="card">{escape(title)}<strong>{escape(figure)}</strong>'
        f'<span class="quiet">{escape(note)}</span></div>'
        for title, figure, note in cards
    )
    return f'<div class="cards">{shown}</div>'
