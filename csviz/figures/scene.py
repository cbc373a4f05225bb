"""A `Scene` holds everything that figures are drawn from, and its `Viewpoint` says how the result is looked at.

Changing a viewpoint never retrains the model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from csviz.common.quality import Quality
from csviz.constraints.frontier import Frontier
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.evaluation.model_pair import ModelPair
from csviz.evaluation.size_curve import SizeCurve
from csviz.evaluation.sweep import Sweep
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.explain.breakdown import Breakdown
from csviz.explain.importance import Importance
from csviz.explain.reliability import Reliability
from csviz.figures.figure import Region
from csviz.figures.palette import Palette, Style
from csviz.models.abilities import HasComponents


@dataclass(frozen=True)
class MapLayer:
    """An optional overlay that a map can show besides its regions, boundary and points."""

    title: str
    meaning: str  # the text of the layer's tooltip
    applies: Callable[[Result], bool] = lambda result: True


LAYERS = {
    "before": MapLayer("Before", "The boundary from before the last edit"),
    "unsure": MapLayer("Less sure", "Paler where the decision's lead over the next is small"),
    "rings": MapLayer("Rows of the selected cell", "A ring round each row that the selected cell counts"),
    "far": MapLayer("Far from data", "Hatching where no training row is near"),
    "blind": MapLayer("Cost-blind model", "The boundary of the same model when it ignores the costs"),
    "draws": MapLayer("Other samples", "The boundaries that the same model finds on other samples of the data"),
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
    """The user's choices of what to show.

    It is saved with an experiment, so it holds plain values only and its field names are keys of the file format.
    Names and cells that no longer exist are ignored.

    Attributes
    ----------
    region
        The visible part of the plane. None fits the data.
    axes
        The two plotted features. None chooses an informative pair, or the principal plane for wide data.
    principal
        Whether to plot the first two principal components instead.
    held
        The values at which the other features and the cost columns are held fixed. None stands for a missing value.
    probe
        The point whose decision is explained, in plot coordinates. None chooses an instructive point.
    probe_pinned
        Whether the probe stays where it is, instead of following the pointer.
    cell
        The selected cell of the cost matrix, as (action, actual class).
    rows
        The rows on which the confusion matrix, the mean cost and the sweep are computed.
    points
        Whether the maps draw those rows, all rows or none.
    surface
        Whether the maps are coloured by the decisions, by one class or action alone, or by the expected cost.
    alone
        What the surface "alone" shows, as an index into `surface_names`.
    confusion
        What the cells of the confusion matrix show.
    shows_precision
        Whether precision and recall are shown below it.
    randomised
        Whether to evaluate the adversarial predictor's mixed strategy instead of its most likely action.
    layers
        The names of the `LAYERS` that are switched on.
    step
        An index into the training history. None shows the final model.
    row
        The index in the data of the row that the probe was last pinned on.
    by
        The column by which the cost is broken down. None chooses the one by which it differs most.
    checked_class
        The class whose probabilities the reliability diagram shows.
    decisions_only
        Whether the Surfaces tab gives all its space to the first map.
    adversary_first
        Whether the Surfaces tab puts its second map on the left, as Asif et al.'s figures do.
    section
        The line of the cross-section, as (x, y) of its start and then of its end. None chooses an instructive line.
    shows_section
        Whether the cross-section is shown, so that the maps mark its line.
    pair
        The names of the two models that are shown side by side. None chooses them.
    shows_pair
        Whether the Surfaces tab shows those two models instead of its own two maps.
    """

    region: Region | None = None
    axes: tuple[str, str] | None = None
    principal: bool = False
    held: Mapping[str, float | None] = field(default_factory=dict)
    probe: tuple[float, float] | None = None
    probe_pinned: bool = False
    cell: tuple[int, int] | None = None
    rows: Part = "test"
    points: Literal["rows", "all", "none"] = "rows"
    surface: Literal["decisions", "alone", "cost"] = "decisions"
    alone: int = 0
    confusion: Literal["counts", "shares", "cost"] = "counts"
    randomised: bool = False
    layers: tuple[str, ...] = ("before", "unsure")
    step: int | None = None
    row: int | None = None
    by: str | None = None
    checked_class: str | None = None
    decisions_only: bool = False
    adversary_first: bool = False
    section: tuple[float, float, float, float] | None = None
    shows_section: bool = False
    pair: tuple[str, str] | None = None
    shows_pair: bool = False
    shows_precision: bool = False

    def with_layer(self, name: str, on: bool = True) -> "Viewpoint":
        """Return a copy in which the named layer is switched on or off."""
        layers = {*self.layers, name} if on else set(self.layers) - {name}
        return replace(self, layers=tuple(sorted(layers)))


def surface_names(costs: CostSheet) -> tuple[str, ...]:
    """Return what `Viewpoint.alone` indexes: the actions, and then the classes that are not actions."""
    return tuple(dict.fromkeys((*costs.actions, *costs.classes)))


@dataclass(frozen=True, eq=False)
class Scene:
    """A result, the way to look at it, and the slower analyses of it that have finished so far.

    A view that needs an analysis which is still None draws a placeholder that says so.
    """

    result: Result  # already rewound to `viewpoint.step`
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    style: Style = field(default_factory=Style)
    final: Result | None = None  # the result before it was rewound, for the training curves
    before: Result | None = None  # the result before the last edit
    pins: tuple[Result, ...] = ()  # the results that the user kept to compare with
    sweep: Sweep | None = None
    frontier: Frontier | None = None
    bayes: Result | None = None  # the Bayes rule of generated data
    blind: Result | None = None  # the same model, trained without the costs
    mixtures: tuple[Result, Result] | None = None  # the baseline and the cost-trained Gaussian mixture
    pair: ModelPair | None = None  # the two models that are shown side by side
    draws: tuple[TableModel, ...] | None = None  # the same model, trained on other samples
    # The next four may belong to an earlier result.
    sizes: SizeCurve | None = None
    importance: Importance | None = None
    breakdown: Breakdown | None = None
    reliability: Reliability | None = None
    pixels: tuple[int, int] = (480, 480)  # the width and height of one plot area, in device pixels
    density: float = 1.0  # device pixels per screen pixel, so that stripes keep their width
    on_paper: bool = False  # whether it is for a file; `pixels` is then estimated before the labels are laid out
    quality: Quality = Quality.FINAL  # the quality of the drawing, which is a preview during a drag

    @property
    def palette(self) -> Palette:
        """The colours and shapes for this result's actions, in this style."""
        return Palette(self.style, self.result.experiment.costs, self.result.experiment.colours)

    @property
    def plot_size(self) -> tuple[float, float]:
        """The width and height of the plot area, in units in which the normal font is about 13 high."""
        width, height = (max(side, 1) / self.density / self.style.scale for side in self.pixels)
        return width, height

    @property
    def cell(self) -> tuple[int, int] | None:
        """The selected cell, or None if there is none or the cost matrix no longer has it."""
        if not self.viewpoint.cell:
            return None
        costs = self.result.experiment.costs
        action, actual = self.viewpoint.cell
        if 0 <= action < len(costs.actions) and 0 <= actual < len(costs.classes):
            return self.viewpoint.cell
        return None

    @property
    def outcome(self) -> Outcome:
        """The outcome on the viewpoint's rows. It is the randomised predictor's if that is asked for and exists."""
        outcome = self.result.outcome(self.viewpoint.rows)
        if self.viewpoint.randomised and self.result.model.plays_game:
            return outcome.randomised()
        return outcome
