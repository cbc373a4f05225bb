"""These views draw the cost matrix and the confusion matrix as shaded tables.

A table has a row for each action and a column for each actual class. The cell in row i and column j spans j to j + 1
on the x axis, and i to i + 1 on the y axis, which runs downwards.
"""

import math
from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import format_count, format_number, percent, whole_name
from csviz.constraints.limit import percent as limit_percent
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Recipe
from csviz.figures.elements import format_costs, join_sentences, weights_note, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Region, Text
from csviz.figures.headings import ColumnHeadings
from csviz.figures.palette import Palette
from csviz.figures.scene import Scene
from csviz.runtime.decisions import regrets

CellTexts = Sequence[Sequence[str]]  # indexed [row][column]

# The next two are in screen pixels, at the normal font size.
_LETTER_WIDTH = 8.0
_LINE_HEIGHT = 17.0
_MIN_TEXT_SCALE = 0.5
_MIN_DETAIL_SCALE = 0.6
_TYPICAL_NAME_LETTERS = 16  # in a line of a row's heading
_MAX_ROW_LETTERS = 32
_MAX_ROW_LETTERS_ON_PAPER = 20
_MIN_COLUMN_LETTERS = 3
_MIN_LETTERS_ON_PAPER = 10  # there, headings that would collide are slanted


def costs_table(scene: Scene) -> Figure:
    """Draw the cost matrix, shaded by regret, with the value taken from each range and what the limits add."""
    result = scene.result
    model = result.model
    wording = result.experiment.costs.wording
    texts = [[whole_name(cell.brief) for cell in row] for row in result.experiment.costs.shown_cells]
    amounts = regrets(model.costs_at())
    notes = [f"Shaded at each {wording.noun}'s mean."] if result.experiment.costs.columns else []

    details = np.full(amounts.shape, "", dtype=object)
    for position, value in zip(model.costs.ranged_places, model.acted_on, strict=False):
        details[position] = f"as {wording.number(value)}"
    if model.surcharges is not None:
        for action, actual in np.argwhere(model.surcharges):
            surcharge = wording.change(model.surcharges[action, actual])
            details[action, actual] = f"{details[action, actual]} {surcharge}".strip()
        notes.append("Signed numbers are what the limits add.")
    return draw_table(
        scene,
        with_unit(wording.plural.capitalize(), result),
        texts,
        amounts,
        details=details.tolist() if any(details.flat) else None,
        outlined=_selected_boxes(scene),
        note=join_sentences(notes),
    )


def confusion_table(scene: Scene, name: str = "Confusion", reference: Outcome | None = None) -> Figure:
    """Draw the confusion matrix, shaded by cost, with the last edit's changes and the limits.

    A table that stands beside another takes its scale of shades and its decimals from that one's `reference` outcome.
    """
    result = scene.result
    outcome = scene.outcome
    scale_outcome = outcome if reference is None else reference
    texts, contents_note = _confusion_texts(scene, outcome)
    details = _changes_since_edit(scene, outcome)

    rows = result.rows_phrase(scene.viewpoint.rows)
    noun = result.experiment.costs.wording.noun
    mean_cost, _ = format_costs(result, outcome.mean_cost, scale_outcome.mean_cost)
    if reference is None and not isinstance(result.data.origin, Recipe):
        title = f"{name}, {rows}"
        cost_note = f"Mean {noun} {mean_cost}."
    else:  # it may be one of several in a row, with little room for a title
        title = "This model's confusion" if reference is None else name
        cost_note = f"Mean {noun} {mean_cost}, {rows}."
    notes = [
        contents_note,
        "Expected, for the randomised predictor." if outcome.is_randomised else "",
        cost_note,
        weights_note(outcome, result.data.classes),
        "Shaded by loss." if result.experiment.costs.gains else "Shaded by cost.",
        "Signed numbers are the edit's change." if details else "",
    ]

    for priced in result.model.finding.limits:
        limit = priced.limit
        notes.append(f"Limit: {limit}.")
        action, actual = result.experiment.place_of(limit)
        if action is not None and isinstance(actual, int):
            details = details or [[""] * len(row) for row in texts]
            details[action][actual] = f"≤{limit_percent(limit.value)}"
    return draw_table(
        scene,
        title,
        texts,
        outcome.burden,
        details=details,
        outlined=_selected_boxes(scene),
        note=join_sentences(notes),
        reference_amount=float(scale_outcome.burden.max()),
    )


def _confusion_texts(scene: Scene, outcome: Outcome) -> tuple[CellTexts, str]:
    """Return the counts, shares or costs that the viewpoint asks for, and a note that says which they are."""
    if scene.viewpoint.confusion == "shares":
        return [[percent(share) for share in row] for row in outcome.shares], "Shares of each actual class."
    if scene.viewpoint.confusion == "cost":
        wording = scene.result.experiment.costs.wording
        values = wording.signed(outcome.bill)
        note = f"{with_unit(f'Total {wording.noun}', scene.result)} in each cell."
    else:
        values = outcome.confusion.astype(float)
        note = ""
    return [[format_number(value) for value in row] for row in values], note


def _changes_since_edit(scene: Scene, outcome: Outcome) -> list[list[str]] | None:
    """Return the change in each count since before the last edit, or None if there is none to show."""
    before = scene.before.priced_like(scene.result, scene.viewpoint.rows) if scene.before else None
    if not before or scene.viewpoint.confusion != "counts" or outcome.is_randomised:
        return None
    changes = (outcome.confusion - before.confusion).tolist()
    return [[_format_change(change) for change in row] for row in changes]


def _format_change(change: float) -> str:
    """Return a change in a count with its sign, or nothing for no change."""
    if not change:
        return ""
    return ("+" if change > 0 else "−") + format_count(abs(change))


def _selected_boxes(scene: Scene) -> list[Region]:
    """Return the region of the selected cell, in a list that is empty if no cell is selected."""
    return [cell_box(*scene.cell)] if scene.cell else []


def cell_box(row: int, column: int) -> Region:
    """Return the region that a cell of a table covers."""
    return column, column + 1, row, row + 1


def draw_table(
    scene: Scene,
    title: str,
    texts: CellTexts,
    amounts: Floats,
    *,
    details: CellTexts | None = None,
    outlined: Sequence[Region] = (),
    names: tuple[Sequence[str], Sequence[str]] | None = None,
    note: str = "",
    reference_amount: float | None = None,
    max_text_scale: float = 1.0,
) -> Figure:
    """Draw a shaded table, with its text scaled to fit the cells.

    Parameters
    ----------
    texts
        The main text of each cell. With `names`, it may have extra rows and columns, which are left unshaded.
    amounts
        The values by which the cells are shaded, shape (n_rows, n_columns).
    details
        A smaller second line for each shaded cell, which is shown if it fits.
    outlined
        The regions to outline in the accent colour.
    names
        The names of the rows and of the columns. The default is the actions and the classes.
    reference_amount
        The amount that gets a fixed, dark shade. Tables with the same one share a scale.
    max_text_scale
        The largest scale of the text, relative to the normal font.
    """
    palette = scene.palette
    costs = scene.result.experiment.costs
    row_names, column_names = names or (costs.actions, costs.classes)
    cell_width, cell_height = _cell_size(scene, row_names, len(column_names))
    layers: list[Layer] = [
        _shaded_cells(amounts, reference_amount, palette),
        Boxes(outlined, [None] * len(outlined), edge=palette.accent, width=2 * scene.style.scale),
    ]

    scale = min(max_text_scale, _fitting_scale(texts, cell_width, cell_height, n_lines=1))
    detail_scale = min(0.8 * scale, _fitting_scale(details, cell_width, cell_height, n_lines=2)) if details else 0
    if scale < _MIN_TEXT_SCALE:
        texts = []
        note = join_sentences([note, "No room for the numbers: stronger shading is more."])
    if detail_scale <= _MIN_DETAIL_SCALE:
        details = None
    n_shaded_rows, n_shaded_columns = amounts.shape
    for row, row_texts in enumerate(texts):
        for column, text in enumerate(row_texts):
            detail = details[row][column] if details and row < n_shaded_rows and column < n_shaded_columns else ""
            x = column + 0.5
            y = row + 0.5
            shift = 0.45 * _LINE_HEIGHT * detail_scale / cell_height if detail else 0
            colour = palette.muted if text in ("0", "0%", "≈0") else palette.ink
            layers.append(Text(x, y - shift, text, colour, scale=scale))
            if detail:
                layers.append(Text(x, y + 1.15 * shift, detail, palette.ink + "c0", scale=detail_scale))

    headings = column_headings(scene, row_names, column_names, n_shaded_columns)
    min_width = 11.0 if scene.on_paper else min(max(map(len, headings.texts)), 3) * 0.8 * _LETTER_WIDTH
    column_ticks = _ticks(headings.texts, cells_per_heading=min_width / cell_width)
    column_ticks += [(column + 0.5, column_names[column]) for column in range(n_shaded_columns, len(column_names))]
    x_axis = Axis("actual class", (-0.02, len(column_names) + 0.02), column_ticks, on_top=True)
    max_lines = int(cell_height / _LINE_HEIGHT / (1.25 if scene.on_paper else 0.9))  # a page's size is an estimate
    max_letters = _MAX_ROW_LETTERS_ON_PAPER if scene.on_paper else _MAX_ROW_LETTERS
    row_headings, key = headings.with_rows(row_names, max_lines, max_letters)
    row_ticks = _ticks(row_headings, cells_per_heading=12 / cell_height)
    note = join_sentences([key, note])
    y_axis = Axis(
        "predicted class" if costs.actions == costs.classes else "action", (len(row_names) + 0.02, -0.02), row_ticks
    )
    return Figure(title, x_axis, y_axis, layers, note=note)


def column_headings(
    scene: Scene, row_names: Sequence[str], column_names: Sequence[str], n_classes: int
) -> ColumnHeadings:
    """Return the headings of a table's first `n_classes` columns, fitted to their width."""
    cell_width, _ = _cell_size(scene, row_names, len(column_names))
    min_letters = _MIN_LETTERS_ON_PAPER if scene.on_paper else _MIN_COLUMN_LETTERS
    return ColumnHeadings.of(column_names[:n_classes], max(min_letters, int(cell_width / (0.9 * _LETTER_WIDTH))))


def _cell_size(scene: Scene, row_names: Sequence[str], n_columns: int) -> tuple[float, float]:
    """Return the width and the height of a cell, in pixels."""
    width, height = scene.plot_size
    if scene.on_paper:  # a page's estimate of the plot's size does not allow for long names at the side
        n_letters = min(max(len(name) for name in row_names), _TYPICAL_NAME_LETTERS)
        width -= 0.7 * _LETTER_WIDTH * max(0, n_letters - 2)
    return max(width, 20) / n_columns, height / len(row_names)


def _shaded_cells(amounts: Floats, reference_amount: float | None, palette: Palette) -> Boxes:
    """Return a box for each amount, which is darker the larger its magnitude is."""
    # A table with few distinct values stays pale. A shared scale leaves darker shades for a table with higher costs.
    strength = min(0.3 * (len(np.unique(amounts)) - 1), 0.9) if reference_amount is None else 0.75
    full_amount = reference_amount or np.abs(amounts).max() or 1
    shades = strength * (np.abs(amounts) / full_amount) ** 0.7
    cells = list(np.ndindex(amounts.shape))
    fills = [palette.shade(float(shades[cell])) for cell in cells]
    return Boxes([cell_box(*cell) for cell in cells], fills, edge=palette.grid)


def _fitting_scale(texts: CellTexts, cell_width: float, cell_height: float, n_lines: int) -> float:
    """Return the largest scale at which the longest text fits in a cell that holds `n_lines` lines."""
    max_length = max(1, *(len(text) for row in texts for text in row))
    return min(0.86 * cell_width / (_LETTER_WIDTH * max_length), cell_height / _LINE_HEIGHT / n_lines)


def _ticks(headings: Sequence[str], cells_per_heading: float) -> list[tuple[float, str]]:
    """Return a tick for every heading, or for every few where a heading needs more room than one cell."""
    ticks = [(index + 0.5, heading) for index, heading in enumerate(headings)]
    return ticks[:: math.ceil(cells_per_heading)]
