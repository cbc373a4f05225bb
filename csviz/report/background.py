"""What went in: the costs, the model and the data, and the command that gives the same numbers."""

from html import escape

import numpy as np

from csviz.common.errors import InputError
from csviz.common.text import counted, listed
from csviz.evaluation.notes import all_notes
from csviz.export.commands import as_command
from csviz.export.tables import table_rows
from csviz.figures.views.catalog import VIEWS
from csviz.report.markup import bullets, paragraph, side_by_side, table, views
from csviz.report.subject import Subject
from csviz.runtime.decisions import regrets

_MOST_SENTENCES = 12


def costs(subject: Subject) -> str:
    """The dearest mistakes are read out first."""
    result = subject.result
    sheet, values = result.experiment.costs, result.model.costs_at()
    regret = regrets(values)
    cells = [cell for cell in np.ndindex(values.shape) if regret[cell] > 0 or values[cell] != 0]
    cells.sort(key=lambda cell: -regret[cell])
    sentences = [sheet.sentence(a, j, lambda text: f"<b>{escape(text)}</b>") for a, j in cells[:_MOST_SENTENCES]]
    if len(cells) > _MOST_SENTENCES:
        sentences.append("The table has the rest.")
    elif len(cells) < values.size:
        sentences.append("All else costs nothing." if cells else "Nothing costs anything.")
    return side_by_side(table(table_rows(result, "costs"), shading=(subject.scene.palette, regret)), bullets(sentences))


def model(subject: Subject) -> str:
    result = subject.result
    kind = result.experiment.kind
    derived = ("columns", "column_types")  # for a person's own model, from the data
    given = {name: value for name, value in result.experiment.parameters.items() if name not in derived}
    settings = f" Set by hand: {', '.join(f'{name} = {value}' for name, value in given.items())}." if given else ""
    return (
        f"<p><b>{escape(kind.title)}.</b> {escape(kind.summary + settings)}</p>"
        + bullets(escape(note.text) for note in all_notes(result) if not note.is_warning)
        + views(subject.scene, [name for name in ("predictor", "adversary") if VIEWS[name].applies(result)], 4.6)
    )


def data(subject: Subject) -> str:
    rows, shares = subject.result.data, subject.result.experiment.class_shares
    columns = [["Class", *rows.classes], ["Rows", *(f"{count:,}" for count in rows.class_counts)]]
    columns.append(["Share", *(f"{count / len(rows):.1%}" for count in rows.class_counts)])
    if shares:
        columns.append(["Share in use", *(f"{share / sum(shares):.1%}" for share in shares)])
    today = f" Today's decisions are in {rows.current!r}." if rows.current else ""
    facts = [
        f"{counted(len(rows), 'row')}, labelled by {rows.label!r}.{today}",
        f"{counted(len(rows.features), 'feature')}: {listed(rows.features, 30)}.",
        *rows.notes,
    ]
    return side_by_side(table(list(zip(*columns, strict=True))), bullets(map(escape, facts)))


def remake(subject: Subject) -> str:
    try:
        return f"<pre>{escape(as_command(subject.result, subject.experiment_path))}</pre>"
    except InputError as reason:
        return paragraph(f"No command could be given. {reason}")
