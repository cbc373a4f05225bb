"""The costs and the confusion matrix as pictures."""

import math
from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import abridged, format_count, format_number, percent, shortened
from csviz.constraints.limit import percent as limit_percent
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Recipe
from csviz.figures.elements import compared, weights_note, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Region, Text
from csviz.figures.scene import Scene
from csviz.runtime.decisions import regrets

_LETTER, _LINE = 8.0, 17.0  # screen pixels at the normal font size
_SMALLEST_TEXT = 0.5
_SIDE_LETTERS = 16

Texts = Sequence[Sequence[str]]


def table(
    scene: Scene,
    title: str,
    texts: Texts,
    amounts: Floats,
    *,
    details: Texts | None = None,
    outlined: Sequence[Region] = (),
    names: tuple[Sequence[str], Sequence[str]] | None = None,
    note: str = "",
    dark_at: float | None = None,
    largest: float = 1.0,
) -> Figure:
    """`[action, actual]`, shaded by `amounts`. The cell (a, j) spans j to j + 1 across, and a to a + 1 down.

    With `names` for the rows and columns, `texts` may go on past `amounts`. `details` are shown where they fit.
    Tables with the same amount for `dark_at` share one scale of shades. `largest` is the most that text is scaled by.
    """
    palette, costs = scene.palette, scene.result.experiment.costs
    rows, columns = names or (costs.actions, costs.classes)
    # A page's estimate of the room does not know of long names at the side.
    beside = 0.7 * _LETTER * max(0, min(max(map(len, rows)), _SIDE_LETTERS) - 2) * scene.on_paper
    width, height = max(scene.room[0] - beside, 20) / len(columns), scene.room[1] / len(rows)

    def fitting(cells: Texts, lines: int) -> float:
        longest = max(1, *(len(text) for row in cells for text in row))
        return min(largest, 0.86 * width / (_LETTER * longest), height / _LINE / lines)

    cells = list(np.ndindex(amounts.shape))
    strongest = min(0.3 * (len(np.unique(amounts)) - 1), 0.9)  # an even table stays pale
    if dark_at is not None:
        strongest = 0.75  # which leaves darker shades for a dearer table
    shares = strongest * (np.abs(amounts) / (dark_at or np.abs(amounts).max() or 1)) ** 0.7
    layers: list[Layer] = [
        Boxes(
            [cell_box(*cell) for cell in cells], [palette.shade(float(shares[cell])) for cell in cells], palette.grid
        ),
        Boxes(outlined, [None] * len(outlined), palette.accent, 2 * scene.style.scale),
    ]
    scale = fitting(texts, 1)
    small = min(0.8 * scale, fitting(details, 2)) if details else 0
    if scale < _SMALLEST_TEXT:
        texts, note = [], f"{note} No room for the numbers: stronger shading is more.".strip()
    for down, row in enumerate(texts):
        for along, text in enumerate(row):
            has_detail = details and small > 0.6 and down < amounts.shape[0] and along < amounts.shape[1]
            detail = details[down][along] if details and has_detail else ""
            shift = 0.45 * _LINE * small / height if detail else 0
            colour = palette.muted if text in ("0", "0%", "≈0") else palette.ink
            layers.append(Text(along + 0.5, down + 0.5 - shift, text, colour, scale=scale))
            if detail:
                layers.append(Text(along + 0.5, down + 0.5 + 1.15 * shift, detail, palette.ink + "c0", scale=small))

    # On paper, names that would collide are slanted.
    letters = max(10 if scene.on_paper else 3, int(width / (0.8 * _LETTER)))
    lengths = np.array([len(name) for name in columns])
    if ((lengths[1:] + lengths[:-1]) / 2 < letters).all():  # a long name has room between short ones
        letters = max(letters, min(lengths.max(), _SIDE_LETTERS))
    needed = 11 if scene.on_paper else min(lengths.max(), 3) * 0.8 * _LETTER
    heads = _ticks(columns[: amounts.shape[1]], letters, needed / width)
    heads += [(at + 0.5, name) for at, name in enumerate(columns) if at >= amounts.shape[1]]  # a margin's, whole
    across = Axis("actual class", (-0.02, len(columns) + 0.02), heads, on_top=True)
    side = "action" if costs.extra_actions else "predicted class"
    down_side = Axis(side, (len(rows) + 0.02, -0.02), _ticks(rows, _SIDE_LETTERS, 12 / height))
    return Figure(title, across, down_side, layers, note=note)


def cell_box(action: int, actual: int) -> Region:
    return actual, actual + 1, action, action + 1


def costs_table(scene: Scene) -> Figure:
    result = scene.result
    longest = max(18, 60 // len(result.data.classes))
    texts = [[shortened(cell.brief, longest) for cell in row] for row in result.experiment.costs.cells]
    note = "Shaded at each cost's mean." if result.experiment.costs.columns else ""
    amounts = regrets(result.model.costs_at())
    model, details = result.model, np.full(amounts.shape, "", dtype=object)
    for (place, _), value in zip(model.costs.ranges, model.acted_on, strict=False):
        details[place] = f"as {format_number(value)}"
    if model.surcharges is not None:
        for place in map(tuple, np.argwhere(model.surcharges)):
            details[place] = f"{details[place]} +{format_number(model.surcharges[place])}".strip()
        note = f"{note} Signed numbers are what the limits add.".strip()
    marks = details.tolist() if any(details.flat) else None
    return table(scene, with_unit("Costs", result), texts, amounts, details=marks, outlined=_selected(scene), note=note)


def confusion_table(scene: Scene, name: str = "Confusion", beside: Outcome | None = None) -> Figure:
    """Another rule's table takes its shades and its decimals from the outcome that it stands `beside`."""
    result, viewpoint, outcome = scene.result, scene.viewpoint, scene.outcome
    details = None
    if viewpoint.confusion == "shares":
        values, what = outcome.shares, "Shares of each actual class."
        texts = [[percent(share) for share in row] for row in values]
    else:
        values = outcome.bill if viewpoint.confusion == "cost" else outcome.confusion.astype(float)
        what = f"{with_unit('Total cost', result)} in each cell." if viewpoint.confusion == "cost" else ""
        texts = [[format_number(value) for value in row] for row in values]
    before = scene.before.priced_like(result, viewpoint.rows) if scene.before else None
    if before and viewpoint.confusion == "counts" and not outcome.is_randomised:
        changes = (outcome.confusion - before.confusion).tolist()
        details = [[_signed(change) for change in row] for row in changes]
    expected = "Expected, for the randomised predictor." if outcome.is_randomised else ""
    model, rows = outcome if beside is None else beside, result.rows_phrase(viewpoint.rows)
    paid = f"Mean cost {compared(result, outcome.mean_cost, model.mean_cost)[0]}"
    if beside is None and not isinstance(result.data.origin, Recipe):
        title, paid = f"{name}, {rows}", f"{paid}."
    else:  # it may be one of several in a row, with little room for a title
        title, paid = "This model's confusion" if beside is None else name, f"{paid}, {rows}."
    weighting = weights_note(outcome, result.data.classes)
    signed = "Signed numbers are the edit's change." if details else ""
    note = " ".join(filter(None, [what, expected, paid, weighting, "Shaded by cost.", signed]))
    limits = [priced.limit for priced in result.model.finding.limits]
    for limit in limits:
        action, actual = result.experiment.place_of(limit)
        if action is not None and actual is not None:
            details = details or [[""] * len(row) for row in texts]
            details[action][actual] = f"≤{limit_percent(limit.at_most)}"
    note += "".join(f" Limit: {limit}." for limit in limits)
    most, outlined = float(model.burden.max()), _selected(scene)
    return table(scene, title, texts, outcome.burden, details=details, outlined=outlined, note=note, dark_at=most)


def _signed(change: float) -> str:
    """Return a change in a count with its sign, or nothing for no change."""
    if not change:
        return ""
    return ("+" if change > 0 else "−") + format_count(abs(change))


def _selected(scene: Scene) -> list[Region]:
    return [cell_box(*scene.cell)] if scene.cell else []


def _ticks(names: Sequence[str], letters: int, cells_each: float) -> list[tuple[float, str]]:
    """Every name, or every few where each needs more room than a cell."""
    return [(at + 0.5, abridged(name, letters)) for at, name in enumerate(names)][:: math.ceil(cells_each)]
