"""The report on a result: what the decisions cost and save, the evidence for that, and what went in.

Each section is a function that returns plain values, or None if the section does not apply. `SECTIONS` lists them
under the names by which `templates/result.html`, which lays them out, knows them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.progress import report
from csviz.common.text import counted, listed
from csviz.constraints.limit_summary import heading
from csviz.costs.sheet import CostSheet
from csviz.evaluation.changes import all_changes
from csviz.evaluation.checks import checks_on
from csviz.evaluation.comparison_results import Comparison
from csviz.evaluation.diagnostics import all_notes
from csviz.evaluation.savings import baselines_of
from csviz.experiment.result import Result
from csviz.export.commands import as_command
from csviz.export.table_formats import Rows
from csviz.export.tables import blind_outcome, matrix_rows, savings_rows, table_rows
from csviz.figures.elements import weights_note
from csviz.figures.palette import Style
from csviz.figures.print.files import FigureOptions, render
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import VIEWS
from csviz.report.headline import headline
from csviz.report.rendering import Image, ShadedTable, write_page
from csviz.report.subject import Subject, Values
from csviz.runtime.decisions import regrets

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
    subject = Subject(Scene(result, viewpoint, Style(), pins=scene.pins), comparison, experiment_path)
    sections = {}
    for index, (name, gather) in enumerate(SECTIONS.items()):
        report("Writing the report", index / len(SECTIONS))
        sections[name] = gather(subject)
    wording = result.experiment.costs.wording
    write_page("result.html", path, name=result.data.name, wording=wording, headline=headline(subject), **sections)


# The evidence


def _rule(subject: Subject) -> Values | None:
    """Return a readable model's rule, drawn and as text, and the chart of its cost against its size."""
    model = subject.result.model
    if not model.is_readable:
        return None
    return {
        "image": _image(subject.scene, ["rule"], height=6.4),
        "sizes": _image(subject.scene, ["size"], height=3.2),
        "text": model.printed_rule(),
    }


def _savings(subject: Subject) -> Values:
    """Return the table of savings against every baseline."""
    result = subject.result
    baselines = baselines_of(result, subject.outcome, blind_outcome(result, subject.part))
    return {"rows": savings_rows(result, baselines)}


def _changes(subject: Subject) -> Values | None:
    """Return the decisions that changed from today and from each kept result, if there are any such to compare with."""
    comparisons = all_changes(subject.result, subject.scene.pins, subject.part)
    return {"comparisons": comparisons} if comparisons else None


def _assumptions(subject: Subject) -> Values | None:
    """Return the figure and the table of how far each assumption moves the outcome, if there are any."""
    if subject.sensitivity is None:
        return None
    height = 2.2 + 0.35 * len(subject.costs.assumptions)
    return {"image": _image(subject.scene, ["sensitivity"], height), "rows": subject.sensitivity.table()}


def _limits(subject: Subject) -> Values | None:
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


def _comparison(subject: Subject) -> Values | None:
    """Return the comparison with other models, if one was made."""
    comparison = subject.comparison
    if comparison is None or comparison.best is None:
        return None
    rows_without_times = [cells[:-1] for cells in comparison.table()]
    return {"verdict": comparison.verdict, "rows": rows_without_times, "n_splits": comparison.splits}


def _drivers(subject: Subject) -> Values:
    """Return the figures of permutation importance and of calibration."""
    return {
        "n_rows": f"{subject.explanation.importance.rows:,}",
        "image": _image(subject.scene, ["columns", "reliability"], height=3.9),
    }


def _groups(subject: Subject) -> Values:
    """Return the figure and the table of the cost by group."""
    explanation = subject.explanation
    height = 1.6 + 0.3 * len(explanation.breakdown.groups)
    return {"image": _image(subject.scene, ["groups"], height), "rows": explanation.group_rows(_MAX_ACTION_COLUMNS)}


def _mistakes(subject: Subject) -> Values:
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


def _checks(subject: Subject) -> Values:
    """Return each check, with whether it was passed and what it found."""
    rows = [
        {"status": _CHECK_STATUS[check.passed], "claim": check.claim, "finding": check.finding}
        for check in checks_on(subject.result)
    ]
    return {"rows": rows}


# What went in


def _costs(subject: Subject) -> Values:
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


def _ranges(subject: Subject) -> Values | None:
    """Return what follows from the costs that are known only to lie in ranges, if there are any."""
    paragraphs = subject.result.range_paragraphs()
    if not paragraphs:
        return None
    views = _applicable_views(subject.result, ["cost-curve", "drummond-holte"])
    return {"paragraphs": paragraphs, "image": _image(subject.scene, views, height=3.6)}


def _model(subject: Subject) -> Values:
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


def _data(subject: Subject) -> Values:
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


def _remake(subject: Subject) -> Values:
    """Return the command that reproduces the numbers, or why there is none."""
    try:
        return {"command": as_command(subject.result, subject.experiment_path), "problem": None}
    except InputError as error:
        return {"command": None, "problem": str(error)}


SECTIONS: dict[str, Callable[[Subject], Values | None]] = {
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


def _shaded(subject: Subject, rows: Rows, amounts: Floats) -> ShadedTable:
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
