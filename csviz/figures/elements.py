"""Small parts that the line charts share.

What a model's numbers and a table's cells may honestly be called.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.text import aligned_numbers, format_number, percent, shortened
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import Cell
from csviz.experiment.result import Result
from csviz.figures.figure import Axis, Dash, Figure, Line, Points, Shape, Text
from csviz.figures.palette import Palette
from csviz.figures.scene import Scene

DASHES: tuple[Dash, ...] = ("solid", "dashed", "dotted")


def waiting(title: str, why: str, palette: Palette) -> Figure:
    """In place of a figure that cannot be drawn, or not yet."""
    hidden = Axis("", (0, 1), visible=False)
    return Figure(title, hidden, hidden, [Text(0.5, 0.5, why, palette.muted, scale=0.95)])


def padded(values: ArrayLike, margin: float = 0.07) -> tuple[float, float]:
    """A span with some room around the finite values. It is never empty."""
    finite = np.asarray(values, dtype=float)[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    size = max(abs(low), abs(high))
    room = margin * (high - low) if high - low > 1e-12 * size else 0.1 * size or 0.5
    return low - room, high + room


def line(x: ArrayLike, y: ArrayLike, colour: str, palette: Palette, width: float = 1.8, dash: Dash = "solid") -> Line:
    return Line(np.array(x, dtype=float), np.array(y, dtype=float), colour, width * palette.style.scale, dash)


def dots(x: ArrayLike, y: ArrayLike, colour: str, palette: Palette, size: float = 5, shape: Shape = "circle") -> Points:
    across, up = np.array(x, dtype=float, ndmin=1), np.array(y, dtype=float, ndmin=1)
    return Points(across, up, colour, shape, size * palette.style.scale, palette.paper)


def upright(x: float, span: tuple[float, float], palette: Palette) -> Line:
    """Marks the present on a curve."""
    return line([x, x], span, palette.accent, palette, 1.2)


POTENTIALS = "A potential is a learnt bonus that the adversary gets for playing that class here."
_MOST_WEIGHTS = 6


def belief_name(result: Result) -> str:
    """Return what to call a model's number for a class."""
    return "posterior" if result.model.is_calibrated else "score"


def belief_text(result: Result, belief: float, places: int = 0) -> str:
    """Return a model's number for a class as text: a percentage only if it is a probability."""
    return percent(belief, places) if result.model.is_calibrated else f"{belief:.{places + 2}f}"


def risk_name(result: Result) -> str:
    """Return what to call the costs of an action weighted by those numbers."""
    return "risk" if result.model.is_calibrated else "risk score"


def risk_label(result: Result) -> str:
    """Return `risk_name` for an axis. It has the costs' unit only if it is a real expected cost."""
    return with_unit("risk", result) if result.model.is_calibrated else risk_name(result)


def with_unit(label: str, result: Result) -> str:
    unit = result.experiment.costs.unit
    return f"{label} ({shortened(unit, 12)})" if unit else label


def compared(result: Result, *values: float) -> list[str]:
    """Costs to the same places, each with its unit."""
    return [f"{text} {result.experiment.costs.unit}".rstrip() for text in aligned_numbers(values)]


def weights_note(outcome: Outcome, classes: Sequence[str]) -> str:
    """Say what each class's counts are multiplied by before they are priced, or nothing if they are not."""
    multipliers = outcome.class_multipliers
    if multipliers is None:
        return ""
    present = np.flatnonzero(outcome.class_rows)
    parts = [f"{shortened(classes[at], 20)} × {format_number(multipliers[at])}" for at in present[:_MOST_WEIGHTS]]
    if len(present) > _MOST_WEIGHTS:
        parts.append("and so on")
    return f"Costs weigh the counts by the class shares in use: {', '.join(parts)}."


def cost_label(scene: Scene, place: tuple[int, int], cell: Cell) -> str:
    """For an axis along which one cell's factor varies."""
    rows = cell_phrase(scene, place, 12)
    if cell.formula and len(cell.multiplied) > 12:
        return f"{rows}: multiple of formula"
    if cell.by_row:
        return f"cost of {rows}, × {shortened(cell.multiplied, 16)}"
    return with_unit(f"cost of {rows}", scene.result)


def cell_phrase(scene: Scene, cell: tuple[int, int] | None = None, most: int = 14) -> str:
    """The rows of a cell, the selected one by default: "D predicted as A"."""
    costs = scene.result.experiment.costs
    action, actual = cell or scene.cell or (0, 0)
    name, chosen = shortened(costs.classes[actual], most), costs.actions[action]
    return (
        f"{name} predicted as {shortened(chosen, most)}"
        if action < len(costs.classes)
        else f"{name} → {shortened(chosen, most + 8)}"
    )
