"""What a model's numbers and a table's cells may honestly be called."""

from collections.abc import Sequence

import numpy as np

from csviz.common.text import aligned_numbers, format_number, percent, shortened
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import Cell
from csviz.experiment.result import Result
from csviz.figures.scene import Scene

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
