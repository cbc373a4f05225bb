"""What a model's numbers and a table's cells may honestly be called."""

from csviz.common.text import aligned_numbers, shortened
from csviz.costs.sheet import Cell
from csviz.experiment.result import Result
from csviz.figures.scene import Scene

POTENTIALS = "A potential is a learnt bonus that the adversary gets for playing that class here."


def is_scored(result: Result) -> bool:
    """Whether its posteriors and risks are only scores, as they are once a mixture has been trained on costs."""
    return not (result.model.is_calibrated or result.model.plays_game)


def belief_name(result: Result) -> str:
    return "score" if is_scored(result) else "posterior"


def risk_name(result: Result) -> str:
    return "risk score" if is_scored(result) else "risk"


def with_unit(label: str, result: Result) -> str:
    unit = result.experiment.costs.unit
    return f"{label} ({shortened(unit, 12)})" if unit else label


def compared(result: Result, *values: float) -> list[str]:
    """Costs to the same places, each with its unit."""
    return [f"{text} {result.experiment.costs.unit}".rstrip() for text in aligned_numbers(values)]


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
