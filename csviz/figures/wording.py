"""What a model's numbers and a table's cells may honestly be called."""

from csviz.common.text import shortened
from csviz.experiment.result import Result
from csviz.figures.scene import Scene
from csviz.models.abilities import GivesProbabilities

POTENTIALS = "A potential is a bonus, learnt from the rows, that the adversary gets for playing that class here."


def is_scored(result: Result) -> bool:
    """Whether its posteriors and risks are only scores, as they are once a mixture has been trained on costs."""
    estimator = result.model.estimator
    return isinstance(estimator, GivesProbabilities) and not estimator.is_calibrated


def belief_name(result: Result) -> str:
    return "score" if is_scored(result) else "posterior"


def risk_name(result: Result) -> str:
    return "risk score" if is_scored(result) else "risk"


def with_unit(label: str, result: Result) -> str:
    unit = result.experiment.costs.unit
    return f"{label} ({shortened(unit, 12)})" if unit else label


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
