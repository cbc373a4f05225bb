"""One HTML page on a scored file: what was decided, whether the promise held, and what has moved."""

from collections.abc import Iterable
from html import escape
from string import Template

from csviz import __version__
from csviz.common.files import PathLike, atomic_write, bundled
from csviz.common.text import counted, format_count, format_number
from csviz.costs.sheet import CostSheet
from csviz.experiment.table_model import TableModel
from csviz.export.table_formats import Rows
from csviz.export.tables import cost_rows, matrix_rows
from csviz.scoring.summary import ScoringSummary, limit_sentence, promise_verdict, undecided_sentence


def write_scoring_report(model: TableModel, scored: ScoringSummary, name: str, path: PathLike) -> None:
    """Write the page, which has the look of the report on training. `name` is the scored file's."""
    head, _, _ = (bundled("resources") / "report.html").read_text(encoding="utf-8").partition("<body>")
    costs = model.costs
    moved = [drift.text for drift in scored.drift]
    verdict = [f"The model decided {counted(scored.decided, 'row')}.", undecided_sentence(scored)]
    verdict += [*map(limit_sentence, scored.limits), promise_verdict(scored)]
    if moved:
        verdict.append("Some things have moved since training.")
    elif model.memory is None:
        verdict.append("This model file has no summary of its training.")
    elif scored.keeps_limits:
        verdict.append("Nothing has moved since training.")
    parts = [
        Template(head).safe_substitute(name=escape(name)),
        f'<body><header><p class="kicker">New rows, scored</p><h1>{escape(name)}</h1>',
        f'<p class="verdict">{escape(" ".join(filter(None, verdict)))}</p>',
        f'<div class="cards">{_cards(scored, costs)}</div></header>',
        '<p class="quiet">This report quotes cells of individual rows, as examples.</p>' * scored.quotes_cells,
        "<h2>What has moved</h2>" * bool(moved),
        *(f'<p class="warning">{escape(text)}</p>' for text in moved),
        f'<h2>Decisions</h2><div class="pair">{_table(_decisions(model, scored), "All decided rows")}',
        _table(cost_rows(costs, exact=False), "Costs"),
    ]
    if scored.confusion is not None:
        counts = matrix_rows(costs, (list(map(format_count, row)) for row in scored.confusion))
        parts.append(_table(counts, f"The {counted(scored.labelled, 'row')} with a label"))
    parts += ["</div>", "<h2>Notes</h2>" * bool(scored.notes), f"<ul>{_each('li', scored.notes)}</ul>"]
    parts.append(f"<footer>{escape(model.kind.title)}. Made with csviz {__version__}.</footer></body></html>")
    with atomic_write(path) as stream:
        stream.write("\n".join(parts).encode("utf-8", "replace"))


def _cards(scored: ScoringSummary, costs: CostSheet) -> str:
    """Return the headline figures. Those of the test rows are left out where counts changed the decisions."""
    cards = []
    promise = scored.promise
    if scored.mean_cost is not None:
        cards.append(("Cost on these rows", scored.mean_cost, "by their labels"))
    if scored.overruled and scored.expected_cost is not None:
        cards.append(("Expected cost", scored.expected_cost, "within the counts, by the model's probabilities"))
    if promise and not scored.overruled:
        low, high = map(format_number, promise.interval)
        basis = f"on {counted(promise.rows, 'test row')}; 95% interval {low} to {high}"
        cards.append(("Promised cost", promise.cost.value, basis))
    if promise and promise.baseline is not None and promise.saving is not None and scored.saving is not None:
        basis = f"against always choosing {costs.actions[promise.baseline]!r}"
        if not scored.overruled:
            basis += f"; {costs.amount(promise.saving.value)} was promised"
        cards.append(("Saving", scored.saving, basis))
    unit = "row" if scored.weight is None else "case"
    return "".join(
        f'<div class="card">{title}<strong>{escape(costs.amount(figure))}</strong>'
        f'<span class="quiet">a {unit}, {escape(note)}</span></div>'
        for title, figure, note in cards
    )


def _decisions(model: TableModel, scored: ScoringSummary) -> Rows:
    columns = [
        ["Decision", *model.costs.actions],
        ["Rows", *(f"{count:,}" for count in scored.decisions)],
        ["Share", *(f"{count / max(scored.decided, 1):.1%}" for count in scored.decisions)],
    ]
    if model.memory and not scored.overruled:
        columns.append(["Before", *(f"{share:.1%}" for share in model.memory.actions.values)])
    return list(zip(*columns, strict=True))


def _table(rows: Rows, caption: str) -> str:
    body = "".join(f"<tr>{_each('th', row[:1])}{_each('td', row[1:])}</tr>" for row in rows[1:])
    head = f"<caption>{caption}</caption><thead><tr>{_each('th', rows[0])}</tr></thead>"
    return f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>'


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
