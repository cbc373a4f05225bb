"""What a map can show besides its regions, boundary and points. `Viewpoint.layers` names those that are on."""

from collections.abc import Callable
from dataclasses import dataclass

from csviz.data.dataset import Recipe
from csviz.experiment.result import Result
from csviz.models.abilities import HasComponents


@dataclass(frozen=True)
class MapLayer:
    title: str
    meaning: str
    applies: Callable[[Result], bool] = lambda result: True


LAYERS = {
    "before": MapLayer("Before", "The boundary from before the last edit"),
    "unsure": MapLayer("Less sure", "Paler where the decision's lead over the next is small"),
    "rings": MapLayer("Rows of the selected cell", "A ring round each row that the selected cell counts"),
    "far": MapLayer("Far from data", "Hatching where no training row is near"),
    "blind": MapLayer("Cost-blind model", "The boundary of the same model when it ignores the costs"),
    "amounts": MapLayer(
        "Small and large amounts",
        "The boundary for rows with a low and a high value in the column that gives the costs",
        lambda result: bool(result.experiment.costs.columns),
    ),
    "bayes": MapLayer(
        "Bayes rule", "The best boundary for the true density", lambda result: isinstance(result.data.origin, Recipe)
    ),
    "gaussians": MapLayer(
        "Gaussians",
        "The mixture's components over the posteriors, at two standard deviations",
        lambda result: isinstance(result.model.estimator, HasComponents),
    ),
}
