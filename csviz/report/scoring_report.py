"""The report on a scored file: what was decided, whether the model did as promised, and what has drifted.

This module gathers the values, and `templates/scoring.html` lays them out.
"""

from csviz.common.files import PathLike
from csviz.common.text import counted, format_count
from csviz.costs.sheet import CostSheet
from csviz.evaluation.savings import assumptions_sentence
from csviz.experiment.table_model import TableModel
from csviz.export.table_formats import Rows
from csviz.export.tables import cost_rows, matrix_rows
from csviz.figures.palette import Palette, Style
from csviz.figures.print.files import FigureOptions, render
from csviz.report.rendering import Card, Image, write_page
from csviz.scoring.plans import Plan, gains_curve
from csviz.scoring.sentences import limit_sentence, promise_verdict, undecided_sentence
from csviz.scoring.summary import ScoringSummary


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
        wording=model.costs.wording,
        curves=[_curve_image(plan, model.costs) for plan in summary.plans if plan.curve],
        model_title=model.kind.title,
    )


def _verdict(model: TableModel, summary: ScoringSummary) -> str:
    """Return the opening paragraph, on the decisions, the limits, the promised cost and drift."""
    sentences = [f"The model decided {counted(summary.decided, 'row')}.", undecided_sentence(summary)]
    sentences += [limit_sentence(measure) for measure in summary.limits]
    sentences += [plan.sentences(model.costs) for plan in summary.plans]
    sentences.append(promise_verdict(summary, model.costs))
    sentences.append(assumptions_sentence(model.costs))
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
    wording = costs.wording
    cards = []

    def add_card(title: str, amount: float, basis: str) -> None:
        """Add a card for a mean amount."""
        cards.append(Card(title, costs.amount(amount), f"a {unit}, {basis}"))

    if summary.mean_cost is not None:
        add_card(f"{wording.noun.capitalize()} on these rows", wording.signed(summary.mean_cost), "by their labels")
    if summary.overruled and summary.expected_cost is not None:
        basis = "within the counts, by the model's probabilities"
        add_card(f"Expected {wording.noun}", wording.signed(summary.expected_cost), basis)
    if promise is None:
        return cards
    if not summary.overruled:
        basis = f"on {counted(promise.rows, 'test row')}; 95% interval {wording.range(promise.interval)}"
        add_card(f"Promised {wording.noun}", wording.signed(promise.cost.value), basis)
    if promise.baseline is not None and promise.saving is not None and summary.saving is not None:
        basis = f"against always choosing {costs.actions[promise.baseline]!r}"
        if not summary.overruled:
            basis += f"; {costs.amount(promise.saving.value)} was promised"
        add_card(wording.saving.capitalize(), summary.saving, basis)
    return cards


def _curve_image(plan: Plan, costs: CostSheet) -> Image:
    """Draw a plan's gains curve."""
    figure = gains_curve(plan, Palette(Style(), costs))
    options = FigureOptions(width=9.6, height=3.6, dpi=150, font_size=10)
    return Image(render([figure], options, None, "svg"), alt_text=figure.title)


def _decision_rows(model: TableModel, summary: ScoringSummary) -> Rows:
    """Return the table of how many rows each action got, beside its share at training where that is comparable."""
    columns = [
        ["Decision", *model.costs.actions],
        ["Rows", *(f"{count:,}" for count in summary.decisions)],
        ["Share", *(f"{count / max(summary.decided, 1):.1%}" for count in summary.decisions)],
    ]
    if model.memory and model.memory.actions.rows and not summary.overruled:
        columns.append(["Before", *(f"{share:.1%}" for share in model.memory.actions.values)])
    return list(zip(*columns, strict=True))


def _confusion_rows(summary: ScoringSummary, costs: CostSheet) -> Rows | None:
    """Return the confusion matrix of the labelled rows, or None if no row has a label."""
    if summary.confusion is None:
        return None
    return matrix_rows(costs, [[format_count(count) for count in row] for row in summary.confusion])
