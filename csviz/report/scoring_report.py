"""The report on a scored file: what was decided, whether the model did as promised, and what has drifted.

This module gathers the values, and `templates/scoring.html` lays them out.
"""

from csviz.common.files import PathLike
from csviz.common.text import counted, format_count, format_number
from csviz.costs.sheet import CostSheet
from csviz.experiment.table_model import TableModel
from csviz.export.table_formats import Rows
from csviz.export.tables import cost_rows, matrix_rows
from csviz.report.rendering import Card, write_page
from csviz.scoring.summary import ScoringSummary, limit_sentence, promise_verdict, undecided_sentence


def write_scoring_report(model: TableModel, summary: ScoringSummary, file_name: str, path: PathLike) -> None:
    """Write the report on the scored file `file_name` to `path`."""
    write_page(
        "scoring.html",
        path,
        name=file_name,
        verdict=_verdict(model, summary),
        headline_cards=_cards(summary, model.costs),
        quotes_cells=summary.quotes_cells,
        drift=[drift.text for drift in summary.drift],
        decisions=_decision_rows(model, summary),
        costs=cost_rows(model.costs, exact=False),
        confusion=_confusion_rows(summary, model.costs),
        labelled_rows=counted(summary.labelled, "row"),
        notes=summary.notes,
        model_title=model.kind.title,
    )


def _verdict(model: TableModel, summary: ScoringSummary) -> str:
    """Return the opening paragraph, on the decisions, the limits, the promised cost and drift."""
    sentences = [f"The model decided {counted(summary.decided, 'row')}.", undecided_sentence(summary)]
    sentences += [limit_sentence(measure) for measure in summary.limits]
    sentences.append(promise_verdict(summary))
    if summary.drift:
        sentences.append("Some things have moved since training.")
    elif model.memory is None:
        sentences.append("This model file has no summary of its training.")
    elif summary.keeps_limits:
        sentences.append("Nothing has moved since training.")
    return " ".join(sentence for sentence in sentences if sentence)


def _cards(summary: ScoringSummary, costs: CostSheet) -> list[Card]:
    """Return the headline figures. Those of the test rows are left out where capacities changed the decisions."""
    unit = "row" if summary.weight is None else "case"
    promise = summary.promise
    cards = []

    def add_card(title: str, amount: float, basis: str) -> None:
        """Add a card for a mean amount."""
        cards.append(Card(title, costs.amount(amount), f"a {unit}, {basis}"))

    if summary.mean_cost is not None:
        add_card("Cost on these rows", summary.mean_cost, "by their labels")
    if summary.overruled and summary.expected_cost is not None:
        add_card("Expected cost", summary.expected_cost, "within the counts, by the model's probabilities")
    if promise is None:
        return cards
    if not summary.overruled:
        low, high = promise.interval
        basis = f"on {counted(promise.rows, 'test row')}; 95% interval {format_number(low)} to {format_number(high)}"
        add_card("Promised cost", promise.cost.value, basis)
    if promise.baseline is not None and promise.saving is not None and summary.saving is not None:
        basis = f"against always choosing {costs.actions[promise.baseline]!r}"
        if not summary.overruled:
            basis += f"; {costs.amount(promise.saving.value)} was promised"
        add_card("Saving", summary.saving, basis)
    return cards


def _decision_rows(model: TableModel, summary: ScoringSummary) -> Rows:
    """Return the table of how many rows each action got, beside its share at training where that is comparable."""
    columns = [
        ["Decision", *model.costs.actions],
        ["Rows", *(f"{count:,}" for count in summary.decisions)],
        ["Share", *(f"{count / max(summary.decided, 1):.1%}" for count in summary.decisions)],
    ]
    if model.memory and not summary.overruled:
        columns.append(["Before", *(f"{share:.1%}" for share in model.memory.actions.values)])
    return list(zip(*columns, strict=True))


def _confusion_rows(summary: ScoringSummary, costs: CostSheet) -> Rows | None:
    """Return the confusion matrix of the labelled rows, or None if no row has a label."""
    if summary.confusion is None:
        return None
    return matrix_rows(costs, [[format_count(count) for count in row] for row in summary.confusion])
