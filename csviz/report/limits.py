"""The limits that the rule keeps: what each implies and costs, and how it fares."""

from html import escape

from csviz.common.text import format_number
from csviz.evaluation.limits import heading, limit_sentences, promise_sentence
from csviz.export.tables import matrix_rows
from csviz.report.markup import bullets, paragraph, side_by_side, table
from csviz.report.subject import Subject
from csviz.runtime.decisions import regrets


def limits(subject: Subject) -> str:
    result, part = subject.result, subject.scene.viewpoint.rows
    if not result.model.finding.limits:
        return ""
    said = (
        f"<b>{heading(priced.limit, escape)}.</b> {' '.join(limit_sentences(result, priced, part, escape))}"
        for priced in result.model.finding.limits
    )
    costs, implied = result.experiment.costs, result.model.implied_costs_at()
    rows = matrix_rows(costs, (map(format_number, row) for row in implied), costs.unit)
    caption = "The costs that the rule acts on" + ", at their mean" * bool(costs.columns)
    how = "The limits were priced on held-out training rows. All other figures here are in the costs as given."
    return side_by_side(table(rows, caption, (subject.scene.palette, regrets(implied))), bullets(said)) + paragraph(
        f"{promise_sentence(result)} {how}", "quiet"
    )
