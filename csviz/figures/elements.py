"""The views build their figures from these shared elements: lines, markers, axis limits and labels.

The labels call a model's numbers probabilities and expected costs only if the model is calibrated. Otherwise they
call them scores.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.text import aligned_numbers, format_number, percent, shortened, whole_name
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import Cell
from csviz.experiment.result import Result
from csviz.figures.figure import Axis, Dash, Figure, Line, Points, Shape, Text
from csviz.figures.palette import Palette
from csviz.figures.scene import Scene

DASHES: tuple[Dash, ...] = ("solid", "dashed", "dotted")

_MAX_WEIGHTS_LISTED = 6


def placeholder(title: str, message: str, palette: Palette) -> Figure:
    """Return a figure with only a message, to stand in for one that cannot be drawn, or not yet."""
    hidden = Axis("", (0, 1), visible=False)
    return Figure(title, hidden, hidden, [Text(0.5, 0.5, message, palette.muted, scale=0.95)])


def padded_span(values: ArrayLike, margin: float = 0.07) -> tuple[float, float]:
    """Return axis limits that enclose the finite values, with a relative margin. The limits always differ."""
    finite = np.asarray(values, dtype=float)[np.isfinite(values)]
    low = float(finite.min()) if finite.size else 0.0
    high = float(finite.max()) if finite.size else 1.0
    magnitude = max(abs(low), abs(high))
    is_constant = high - low <= 1e-12 * magnitude
    padding = (0.1 * magnitude or 0.5) if is_constant else margin * (high - low)
    return low - padding, high + padding


def line(x: ArrayLike, y: ArrayLike, colour: str, palette: Palette, width: float = 1.8, dash: Dash = "solid") -> Line:
    """Return a line whose width is scaled as the style asks."""
    return Line(np.array(x, dtype=float), np.array(y, dtype=float), colour, width * palette.style.scale, dash)


def dots(x: ArrayLike, y: ArrayLike, colour: str, palette: Palette, size: float = 5, shape: Shape = "circle") -> Points:
    """Return one or more markers whose size is scaled as the style asks."""
    return Points(
        np.array(x, dtype=float, ndmin=1),
        np.array(y, dtype=float, ndmin=1),
        colour,
        shape,
        size=size * palette.style.scale,
        edge=palette.paper,
    )


def current_value_line(x: float, y_span: tuple[float, float], palette: Palette, handle: str = "") -> Line:
    """Return the vertical line that marks the current value of x on a curve. With a `handle`, it can be dragged."""
    return replace(line([x, x], y_span, palette.accent, palette, width=1.2), handle=handle)


def belief_name(result: Result) -> str:
    """Return what to call the number that the model gives each class."""
    return "posterior" if result.model.is_calibrated else "score"


def format_belief(result: Result, belief: float, decimals: int = 0) -> str:
    """Format the number that the model gives a class. It is a percentage only if it is a probability."""
    return percent(belief, decimals) if result.model.is_calibrated else f"{belief:.{decimals + 2}f}"


def risk_name(result: Result) -> str:
    """Return what to call the sum of an action's costs, weighted by the numbers that the model gives the classes."""
    if result.experiment.costs.gains:
        return "expected profit" if result.model.is_calibrated else "profit score"
    return "risk" if result.model.is_calibrated else "risk score"


def risk_label(result: Result) -> str:
    """Return `risk_name` as an axis label. It has the costs' unit only if the risk is a real expected cost."""
    return with_unit(risk_name(result), result) if result.model.is_calibrated else risk_name(result)


def with_unit(label: str, result: Result) -> str:
    """Return the label followed by the unit of the costs, if they have one."""
    unit = result.experiment.costs.unit
    return f"{label} ({shortened(unit, 12)})" if unit else label


def format_costs(result: Result, *values: float) -> list[str]:
    """Format costs that are to be compared, as they are shown, with the same decimals and each with its unit."""
    wording = result.experiment.costs.wording
    return [f"{text} {wording.unit}".rstrip() for text in aligned_numbers(list(map(wording.signed, values)))]


def join_sentences(sentences: Iterable[str]) -> str:
    """Join the sentences of a note with spaces, leaving out the empty ones."""
    return " ".join(sentence for sentence in sentences if sentence)


def weights_note(outcome: Outcome, classes: Sequence[str]) -> str:
    """Return a sentence that gives the weight of each class in the costs, or "" if the classes are not reweighted."""
    multipliers = outcome.class_multipliers
    if multipliers is None:
        return ""
    present = np.flatnonzero(outcome.class_rows)
    parts = [
        f"{whole_name(classes[index])} × {format_number(multipliers[index])}" for index in present[:_MAX_WEIGHTS_LISTED]
    ]
    if len(present) > _MAX_WEIGHTS_LISTED:
        parts.append("and so on")
    return f"Costs weigh the counts by the class shares in use: {', '.join(parts)}."


def cost_label(scene: Scene, position: tuple[int, int], cell: Cell) -> str:
    """Return the label of an axis along which the factor of the cell at `position` varies."""
    phrase = cell_phrase(scene, position)
    noun = scene.result.experiment.costs.wording.noun
    if cell.formula and len(cell.multiplied) > 12:
        return f"{phrase}: multiple of formula"
    if cell.by_row:
        return f"{noun} of {phrase}, × {shortened(cell.multiplied, 16)}"
    return with_unit(f"{noun} of {phrase}", scene.result)


def cell_phrase(scene: Scene, cell: tuple[int, int] | None = None) -> str:
    """Describe the rows that a cell counts, as in "D predicted as A". The default is the selected cell."""
    costs = scene.result.experiment.costs
    action, actual = cell or scene.cell or (0, 0)
    class_name = whole_name(costs.classes[actual])
    if not costs.is_extra(action):
        return f"{class_name} {costs.decided_as(action)} {whole_name(costs.actions[action])}"
    return f"{class_name} → {whole_name(costs.actions[action])}"
