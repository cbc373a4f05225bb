"""One self-contained HTML page about a result. Every piece of text passes through `escape` on its way in."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from string import Template

import numpy as np

from csviz import __version__
from csviz.analysis.notes import notes_on
from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write, bundled, refuse_overwriting
from csviz.common.progress import report
from csviz.common.text import counted, format_number, listed
from csviz.costs.normal_form import regrets
from csviz.experiment.result import Result
from csviz.exports.commands import as_command
from csviz.exports.table_formats import Rows
from csviz.exports.tables import blind_outcome, labelled, table_rows
from csviz.figures.palette import Palette, Style
from csviz.figures.print.files import render
from csviz.figures.print.options import FigureOptions
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import VIEWS
from csviz.storage.outputs import source_files

_MOST_SENTENCES = 12
_PAGE = FigureOptions(width=9.6, dpi=150, font_size=10)


def write_report(scene: Scene, path: PathLike, experiment_path: PathLike | None = None) -> None:
    """It shows the finished model and its rounded decisions, in the light style, whatever the window was showing."""
    result = scene.final or scene.result
    refuse_overwriting(path, [experiment_path, *source_files(result.data)])
    scene = Scene(result, replace(scene.viewpoint, step=None, randomised=False), Style(), pins=scene.pins)
    report("Writing the report")
    page = Template((bundled("resources") / "report.html").read_text(encoding="utf-8")).substitute(
        name=escape(result.data.name),
        headline=_headline(scene),
        data=_data(result),
        costs=_costs(scene),
        model=_model(scene),
        outcome=_outcome(scene),
        remake=_remake(result, experiment_path),
        version=__version__,
    )
    with atomic_write(path) as stream:
        stream.write(page.encode("utf-8", "replace"))


def _headline(scene: Scene) -> str:
    result, part, outcome = scene.result, scene.viewpoint.rows, scene.outcome
    costs, (action, single) = result.experiment.costs, outcome.best_single
    low, high = outcome.interval
    mean, always = costs.amount(outcome.mean_cost), f"always choosing {costs.actions[action]!r}"
    verdict = f"On {result.rows_phrase(part)}, the model's decisions cost {mean} a row"
    if np.isclose(outcome.mean_cost, single, rtol=1e-9, atol=0):
        verdict += f", the same as {always}."
    else:
        gap = outcome.mean_cost - single
        verdict += f", which is {costs.amount(abs(gap))} {'more' if gap > 0 else 'less'} than {always}."
    if result.part(part) == "train":
        detail = "on the rows that it learnt from"
        verdict += " Training rows flatter a model, so expect new ones to cost more."
    else:
        detail = f"95% interval {format_number(low)} to {format_number(high)}"
        verdict += " That difference is within the model's 95% interval." * (low <= single <= high)
    cards = [(result.experiment.kind.title, mean, detail), ("Best single answer", costs.amount(single), always)]
    if (blind := blind_outcome(result, part)) is not None:
        cards.insert(1, ("Cost-blind model", costs.amount(blind.mean_cost), "trained without the costs"))
    shown = "".join(
        f'<div class="card">{escape(title)}<strong>{escape(figure)}</strong>'
        f'<span class="quiet">a row; {escape(note)}</span></div>'
        for title, figure, note in cards
    )
    warning = "" if result.converged else _paragraph("Training stopped short. See the notes on the model.", "warning")
    return f'{_paragraph(verdict, "verdict")}{warning}<div class="cards">{shown}</div>'


def _data(result: Result) -> str:
    data, shares = result.data, result.experiment.class_shares
    columns = [["Class", *data.classes], ["Rows", *(f"{count:,}" for count in data.class_counts)]]
    columns.append(["Share", *(f"{count / len(data):.1%}" for count in data.class_counts)])
    if shares:
        columns.append(["Share in use", *(f"{share / sum(shares):.1%}" for share in shares)])
    facts = [
        f"{counted(len(data), 'row')}, labelled by {data.label!r}.",
        f"{counted(len(data.features), 'feature')}: {listed(data.features, 30)}.",
        _split_sentence(result),
        *data.notes,
    ]
    return _side_by_side(_table(list(zip(*columns, strict=True))), _bullets(map(escape, facts)))


def _split_sentence(result: Result) -> str:
    split, seed = result.experiment.split, result.experiment.seed
    if result.test is None:
        return "All rows were used for training, and none for testing."
    if result.data.test_rows:
        how = "came from a separate file"
    else:
        how = {
            "folds": f"were each held out in one of {split.folds} folds (seed {seed})",
            "random": f"were held out at random, class by class (seed {seed})",
            "group": f"were held out as whole groups of {split.column!r} (seed {seed})",
            "latest": f"are the latest by {split.column!r}" if split.column else "are the last in the file",
        }[split.kind]
    return f"The {result.rows_phrase()} {how}."


def _costs(scene: Scene) -> str:
    """The dearest mistakes are read out first."""
    result = scene.result
    costs, values = result.experiment.costs, result.model.costs_at()
    regret = regrets(values)
    cells = [cell for cell in np.ndindex(values.shape) if regret[cell] > 0 or values[cell] != 0]
    cells.sort(key=lambda cell: -regret[cell])
    sentences = [costs.sentence(a, j, lambda text: f"<b>{escape(text)}</b>") for a, j in cells[:_MOST_SENTENCES]]
    if len(cells) > _MOST_SENTENCES:
        sentences.append("The table has the rest.")
    elif len(cells) < values.size:
        sentences.append("All else costs nothing." if cells else "Nothing costs anything.")
    table = _table(table_rows(result, "costs"), shading=(scene.palette, regret))
    return _side_by_side(table, _bullets(sentences))


def _model(scene: Scene) -> str:
    result = scene.result
    kind, given = result.experiment.kind, result.experiment.parameters
    settings = f" Set by hand: {', '.join(f'{name} = {value}' for name, value in given.items())}." if given else ""
    names = [name for name in ("predictor", "adversary") if VIEWS[name].applies(result)]
    figures = draw_panels(scene, names, _PAGE)
    picture = b64encode(render(figures, _PAGE, scene.style, "svg")).decode()
    described = escape("; ".join(figure.title for figure in figures))
    return (
        f"<p><b>{escape(kind.title)}.</b> {escape(kind.summary + settings)}</p>"
        f"{_bullets(map(escape, notes_on(result)))}"
        f'<img alt="{described}" src="data:image/svg+xml;base64,{picture}">'
    )


def _outcome(scene: Scene) -> str:
    result, part, outcome = scene.result, scene.viewpoint.rows, scene.outcome
    costs, rows = result.experiment.costs, result.rows_phrase(part)
    bill = labelled(costs, ([format_number(paid) for paid in row] for row in outcome.bill), costs.unit)
    return _table(table_rows(result, "results", part)) + _side_by_side(
        _table(table_rows(result, "confusion", part), f"Decisions on {rows}", (scene.palette, outcome.shares)),
        _table(bill, "What they cost in total", (scene.palette, np.abs(outcome.bill))),
    )


def _remake(result: Result, experiment_path: PathLike | None) -> str:
    try:
        return f"<pre>{escape(as_command(result, experiment_path))}</pre>"
    except InputError as reason:
        return _paragraph(f"No command could be given. {reason}")


def _paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def _bullets(markup: Iterable[str]) -> str:
    items = "".join(f"<li>{item}</li>" for item in markup)
    return items and f"<ul>{items}</ul>"


def _side_by_side(*markup: str) -> str:
    return f'<div class="pair">{"".join(markup)}</div>'


def _table(rows: Rows, caption: str = "", shading: tuple[Palette, Floats] | None = None) -> str:
    def cell(row: int, column: int, text: str) -> str:
        if shading is None:
            return f"<td>{escape(text)}</td>"
        palette, amounts = shading
        return (
            f'<td style="background:{palette.shade(amounts[row, column] / (amounts.max() or 1))}">{escape(text)}</td>'
        )

    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in rows[0])
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(cell(row, *entry) for entry in enumerate(texts))}</tr>'
        for row, (name, *texts) in enumerate(rows[1:])
    )
    return (
        f'<div class="table"><table class="{"matrix" if shading else ""}">'
        f"{caption and f'<caption>{escape(caption)}</caption>'}<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
        "</table></div>"
    )
