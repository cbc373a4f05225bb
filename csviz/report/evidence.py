"""What the saving rests on: other models, the columns, the groups, the mistakes that remain, and the checks."""

from html import escape

import numpy as np

from csviz.common.text import format_count, format_number
from csviz.evaluation.checks import checks_on
from csviz.export.tables import matrix_rows, table_rows
from csviz.figures.wording import weights_note
from csviz.report.markup import paragraph, side_by_side, table, views
from csviz.report.subject import Subject
from csviz.runtime.decisions import regrets

_ACTIONS_ACROSS = 3  # that fit on A4
_OUTCOMES = {True: "passed", False: "failed", None: "not made"}


def comparison(subject: Subject) -> str:
    compared = subject.comparison
    if compared is None or compared.best is None:
        return ""
    own_splits = "Each model was trained afresh on each split, so these costs can differ from the one above."
    without_times = [cells[:-1] for cells in compared.table()]
    return paragraph(compared.verdict) + table(without_times) + paragraph(own_splits * (compared.splits > 1), "quiet")


def drivers(subject: Subject) -> str:
    how = (
        f"Each column was shuffled among {subject.explanation.importance.rows:,} rows, and the rule decided them "
        "again. This describes the model, not causes in the world. Lines are 95% intervals."
    )
    return views(subject.scene, ["columns", "reliability"], 3.9) + paragraph(how, "quiet")


def groups(subject: Subject) -> str:
    found = subject.explanation
    how = "A mistake is a row called another class. Lines and brackets are 95% intervals."
    picture = views(subject.scene, ["groups"], 1.6 + 0.3 * len(found.breakdown.groups))
    return picture + table(found.group_rows(_ACTIONS_ACROSS)) + paragraph(how, "quiet")


def mistakes(subject: Subject) -> str:
    result, outcome, palette = subject.result, subject.outcome, subject.scene.palette
    costs, counts = result.experiment.costs, table_rows(result, "confusion", subject.scene.viewpoint.rows)
    bill = matrix_rows(costs, ([format_number(paid) for paid in row] for row in outcome.bill), costs.unit)
    tables = side_by_side(
        table(counts, f"Decisions on {subject.rows_phrase}", (palette, outcome.burden)),
        table(bill, "What they cost in total", (palette, outcome.burden)),
    )
    return tables + paragraph(weights_note(outcome, costs.classes), "quiet")


def dearest_mistake(subject: Subject) -> str:
    outcome, costs = subject.outcome, subject.result.experiment.costs
    is_mistake = (regrets(outcome.typical_costs) > 0) & (outcome.confusion > 0)
    if not is_mistake.any():
        return "On these rows, every decision is the cheapest for its row's class."
    action, actual = np.unravel_index(np.where(is_mistake, outcome.bill, -np.inf).argmax(), is_mistake.shape)
    count = format_count(outcome.confusion[action, actual])
    class_count = format_count(outcome.confusion[:, actual].sum())
    weighting = ""
    if outcome.class_multipliers is not None:
        weighting = (
            f", with each counted as {format_number(outcome.class_multipliers[actual])} by the class shares in use"
        )
    return (
        f"The largest part of the bill is for deciding {costs.actions[action]!r} on {count} of the {class_count} "
        f"{outcome.counted_unit}s that are really {costs.classes[actual]!r}. "
        f"That comes to {costs.amount(outcome.bill[action, actual])}{weighting}."
    )


def checks(subject: Subject) -> str:
    lines = (
        f'<tr><td class="{_OUTCOMES[check.passed]}">{_OUTCOMES[check.passed].capitalize()}</td>'
        f'<th scope="row">{escape(check.claim)}</th><td>{escape(check.finding)}</td></tr>'
        for check in checks_on(subject.result)
    )
    return f'<div class="table"><table class="checks"><tbody>{"".join(lines)}</tbody></table></div>'
