"""The costs and the confusion matrix as pictures."""

import math
from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import format_number, shortened
from csviz.costs.normal_form import regrets
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Region, Text
from csviz.figures.view import Scene
from csviz.figures.wording import percent, with_unit

_LETTER, _LINE = 8.0, 17.0  # screen pixels at the normal font size
_SMALLEST_TEXT = 0.5

Texts = Sequence[Sequence[str]]


def table(
    scene: Scene,
    title: str,
    texts: Texts,
    amounts: Floats,
    *,
    details: Texts | None = None,
    outlined: Sequence[Region] = (),
    more_rows: Sequence[str] = (),
    more_columns: Sequence[str] = (),
    note: str = "",
) -> Figure:
    """`[action, actual]`, shaded by `amounts`. The cell (a, j) spans j to j + 1 across, and a to a + 1 down.

    `texts` may go on into further rows and columns, which are not shaded. `details` are shown where they fit.
    """
    palette, costs = scene.palette, scene.result.experiment.costs
    rows, columns = [*costs.actions, *more_rows], [*costs.classes, *more_columns]
    width, height = (side / scene.density / scene.style.scale for side in scene.pixels)
    width, height = width / len(columns), height / len(rows)

    def fitting(cells: Texts, lines: int) -> float:
        return min(
            1.0, (width - 3) / (_LETTER * max(1, *(len(text) for row in cells for text in row))), height / _LINE / lines
        )

    cells = list(np.ndindex(amounts.shape))
    shares = np.sqrt(np.abs(amounts) / (np.abs(amounts).max() or 1))
    fills = [palette.shade(shares[cell]) for cell in cells]
    layers: list[Layer] = [
        Boxes([cell_box(*cell) for cell in cells], fills, palette.grid),
        Boxes(outlined, [None] * len(outlined), palette.accent, 2 * scene.style.scale),
    ]
    scale = fitting(texts, 1)
    detail_scale = min(0.8 * scale, fitting(details, 2)) if details else 0
    if scale < _SMALLEST_TEXT:
        note = f"{note} There is no room for the numbers: stronger shading is more.".strip()
        texts = []
    for down, row in enumerate(texts):
        for along, text in enumerate(row):
            detail = details[down][along] if details and detail_scale > 0.6 and (down, along) in cells else ""
            shift = 0.45 * _LINE * detail_scale / height if detail else 0
            if text:
                layers.append(Text(along + 0.5, down + 0.5 - shift, text, palette.ink, scale=scale))
            if detail:
                layers.append(
                    Text(along + 0.5, down + 0.5 + 1.15 * shift, detail, palette.ink + "b0", scale=detail_scale)
                )

    letters = max(3, int(width / (0.85 * _LETTER)))
    across = Axis("actual class", (-0.02, len(columns) + 0.02), _ticks(columns, letters, width, letters * 6.5))
    side = "action" if costs.extra_actions else "predicted class"
    return Figure(title, across, Axis(side, (len(rows) + 0.02, -0.02), _ticks(rows, 14, height, 12)), layers, note=note)


def cell_box(action: int, actual: int) -> Region:
    return actual, actual + 1, action, action + 1


def costs_table(scene: Scene) -> Figure:
    result = scene.result
    texts = [[shortened(cell.brief, 18) for cell in row] for row in result.experiment.costs.cells]
    note = "Shaded at each column's mean." if result.experiment.costs.columns else ""
    amounts = regrets(result.model.costs_at())
    return table(scene, with_unit("Costs", result), texts, amounts, outlined=_selected(scene), note=note)


def confusion_table(scene: Scene, name: str = "Confusion") -> Figure:
    result, view, outcome = scene.result, scene.view, scene.outcome
    details = None
    if view.confusion == "shares":
        values, what = outcome.shares, "Shares of each actual class."
        texts = [[percent(share) for share in row] for row in values]
    else:
        values = outcome.bill if view.confusion == "cost" else outcome.confusion.astype(float)
        what = f"{with_unit('Total cost', result)} in each cell." if view.confusion == "cost" else ""
        texts = [[format_number(value) for value in row] for row in values]
    before = scene.before.priced_like(result, view.rows) if scene.before and view.ghost else None
    if before and view.confusion == "counts" and not outcome.is_randomised:
        changes = (outcome.confusion - before.confusion).tolist()
        details = [[f"{change:+,}".replace("-", "−") if change else "" for change in row] for row in changes]
    expected = "Expected, for the randomised predictor." if outcome.is_randomised else ""
    paid = f"Mean cost {result.experiment.costs.amount(outcome.mean_cost)}."
    note = " ".join(filter(None, [what, expected, paid, "Signed numbers are the edit's change." if details else ""]))
    mistakes = values * (1 - np.eye(*values.shape))
    title = f"{name}, {result.rows_phrase(view.rows)}"
    return table(scene, title, texts, mistakes, details=details, outlined=_selected(scene), note=note)


def _selected(scene: Scene) -> list[Region]:
    return [cell_box(*scene.cell)] if scene.cell else []


def _ticks(names: Sequence[str], letters: int, room: float, longest: float) -> list[tuple[float, str]]:
    """Every name, or every few where they would collide."""
    labels = [shortened(name, letters) for name in names]
    every = max(1, math.ceil(min(longest, 4 + _LETTER * max(map(len, labels))) / room))
    return [(at + 0.5, label) for at, label in enumerate(labels)][::every]
