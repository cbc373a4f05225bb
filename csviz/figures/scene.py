"""What a map can show besides its regions, boundary and points. `Viewpoint.layers` names those that are on.

How a result is looked at. Changing any of this never trains.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from csviz.common.quality import Quality
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Recipe
from csviz.evaluation.frontier import Frontier
from csviz.evaluation.sweep import Sweep
from csviz.experiment.result import Part, Result
from csviz.explain.breakdown import Breakdown
from csviz.explain.importance import Importance
from csviz.explain.reliability import Reliability
from csviz.figures.figure import Region
from csviz.figures.palette import Palette, Style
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


@dataclass(frozen=True)
class Viewpoint:
    """Plain values only, so that it is saved with an experiment. Names and cells that no longer exist are ignored."""

    region: Region | None = None  # None fits the data
    axes: tuple[str, str] | None = None  # the plotted features; None for a good pair, or a plane through wide data
    principal: bool = False  # plot the plane of the first two principal components instead
    # Where other features and cost columns are sliced. None slices a feature at a blank.
    held: Mapping[str, float | None] = field(default_factory=dict)
    probe: tuple[float, float] | None = None  # in plot coordinates; None for a telling point
    probe_pinned: bool = False
    cell: tuple[int, int] | None = None  # the selected (action, actual)
    rows: Part = "test"  # behind the confusion matrix, the mean cost and the sweep
    points: Literal["rows", "all", "none"] = "rows"
    surface: Literal["decisions", "alone", "cost"] = "decisions"
    alone: int = 0  # the action that the surface "alone" shows
    confusion: Literal["counts", "shares", "cost"] = "counts"
    randomised: bool = False  # price the adversarial predictor's mixed strategy instead of its rounded one
    layers: tuple[str, ...] = ("before", "unsure")  # those of `maps.layers.LAYERS` that are on
    step: int | None = None  # a position in the training history; None for the final model
    row: int | None = None  # the position in the data of the row that the probe was last pinned on
    by: str | None = None  # the column that the cost is broken down by; None for the one that it differs most by
    checked_class: str | None = None  # whose probabilities the reliability diagram shows
    decisions_only: bool = False  # the Surfaces tab gives all its room to the first map

    def with_layer(self, name: str, on: bool = True) -> "Viewpoint":
        layers = {*self.layers, name} if on else set(self.layers) - {name}
        return replace(self, layers=tuple(sorted(layers)))


@dataclass(frozen=True, eq=False)
class Scene:
    """All that figures are drawn from. A figure whose ingredient is still None says so in its note."""

    result: Result  # already wound back to `viewpoint.step`
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    style: Style = field(default_factory=Style)
    final: Result | None = None  # the result before it was wound back, for the training curves
    before: Result | None = None  # the result before the last edit
    pins: tuple[Result, ...] = ()
    sweep: Sweep | None = None
    frontier: Frontier | None = None
    bayes: Result | None = None
    blind: Result | None = None  # the model that never saw the costs
    mixtures: tuple[Result, Result] | None = None  # baseline and cost-trained
    importance: Importance | None = None  # these three may be of an earlier result
    breakdown: Breakdown | None = None
    reliability: Reliability | None = None
    pixels: tuple[int, int] = (480, 480)  # of one plot area, in device pixels
    density: float = 1.0  # device pixels to one screen pixel, so that stripes keep their width
    on_paper: bool = False  # then `pixels` is an estimate, made before the labels take their room
    quality: Quality = Quality.FINAL  # of the drawing, which in a drag is a preview

    @property
    def palette(self) -> Palette:
        return Palette(self.style, self.result.experiment.costs, self.result.experiment.colours)

    @property
    def room(self) -> tuple[float, float]:
        """The plot area in the pixels that text is measured in, where a normal font is about 13 high."""
        across, down = (max(side, 1) / self.density / self.style.scale for side in self.pixels)
        return across, down

    @property
    def cell(self) -> tuple[int, int] | None:
        """The selected cell, if the costs still have it."""
        costs, cell = self.result.experiment.costs, self.viewpoint.cell
        return cell if cell and 0 <= cell[0] < len(costs.actions) and 0 <= cell[1] < len(costs.classes) else None

    @property
    def outcome(self) -> Outcome:
        """On the view's rows, and for the randomised predictor if the view asks for it and there is one."""
        outcome = self.result.outcome(self.viewpoint.rows)
        return outcome.randomised() if self.viewpoint.randomised and self.result.model.plays_game else outcome
