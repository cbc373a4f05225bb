"""These functions draw views as the panels of a page.

The window fills in slow analyses, such as a sweep, bit by bit. For a page they are all computed before it is drawn.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import report
from csviz.common.quality import Quality
from csviz.common.text import listed
from csviz.evaluation.baselines import bayes_rule, cost_blind, mixture_pair
from csviz.evaluation.comparison_results import Comparison
from csviz.evaluation.model_pair import model_pair
from csviz.evaluation.size_curve import size_curve
from csviz.evaluation.sweep import Sweep, sweep
from csviz.experiment.result import Result
from csviz.explain.breakdown import breakdown_of
from csviz.explain.importance import importance_of
from csviz.explain.reliability import reliability_of
from csviz.figures.figure import SCREEN_FONT_PIXELS, Figure
from csviz.figures.palette import Style
from csviz.figures.print.files import FigureOptions
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import MODEL_ONLY_VIEWS, VIEWS, draw, view_kind
from csviz.figures.views.comparison import interval_figure, standing_plot
from csviz.figures.views.study import bound_figure, curves_figure
from csviz.studies.draws import DRAWS_ON_A_MAP, models_of_other_draws
from csviz.studies.results import Study

_FIRST_SPLIT_NOTE = "Plots show the first split; their titles give the mean over all splits."

# These estimate, in ems, what each plot loses to its labels and footer, and what the page loses to its own.
_PLOT_MARGIN_WIDTH = 5.8
_PLOT_MARGIN_HEIGHT = 7.5
_PAGE_MARGIN_HEIGHT = 3


def complete_scene(scene: Scene, view_names: Sequence[str], *, isolate: bool = False) -> Scene:
    """Return the scene with every analysis that the named views need.

    A scene without a `final` result is also rewound to its viewpoint's step. `isolate` is passed on to the analyses
    that train models. An `InputError` is raised if a view does not apply to the result.
    """
    result = scene.final or scene.result
    viewpoint = scene.viewpoint
    _check_views_apply(view_names, result)
    needs = {need for name in view_names for need in VIEWS[name].needs}
    if scene.final is None and viewpoint.step is not None and 0 <= viewpoint.step < len(result.history):
        scene = replace(scene, result=result.at_step(viewpoint.step), final=result)
    if scene.bayes is None and ("bayes" in viewpoint.layers or "bayes" in needs):
        scene = replace(scene, bayes=bayes_rule(result))
    if scene.blind is None and "blind" in viewpoint.layers:
        with suppress(InputError):  # data that it cannot be trained on has no such baseline
            scene = replace(scene, blind=cost_blind(result, isolate=isolate))
    if "draws" in viewpoint.layers and len(scene.draws or ()) < DRAWS_ON_A_MAP:
        for models in models_of_other_draws(result, isolate=isolate):
            report("Training on other samples", len(models) / DRAWS_ON_A_MAP)
            scene = replace(scene, draws=models)
    if scene.mixtures is None and "mixtures" in needs:
        scene = replace(scene, mixtures=mixture_pair(result))
    if "pair" in needs and not (scene.pair and scene.pair.is_final and scene.pair.is_for(result, viewpoint.pair)):
        report("Training the two models")
        scene = replace(scene, pair=model_pair(result, viewpoint.pair, isolate=isolate))
    if "frontier" in needs and not (scene.frontier and scene.frontier.finished):
        for partial_frontier in result.frontier(scene.cell):
            report(f"Trying other limits: point {len(partial_frontier.points)}")
            scene = replace(scene, frontier=partial_frontier)
    if "sizes" in needs and not (scene.sizes and scene.sizes.finished and scene.sizes.is_for(result, viewpoint.rows)):
        for curve in size_curve(result, viewpoint.rows):
            report(f"Trying other sizes: point {len(curve.costs)}")
            scene = replace(scene, sizes=curve)
    if "importance" in needs:
        scene = replace(scene, importance=importance_of(result, viewpoint.rows))
    if "breakdown" in needs:
        scene = replace(scene, breakdown=breakdown_of(result, viewpoint.rows, viewpoint.by))
    if "reliability" in needs:
        scene = replace(scene, reliability=reliability_of(result, viewpoint.rows))
    if "sweep" in needs:
        scene = replace(scene, sweep=_finished_sweep(scene, result, isolate))
    return scene


def _check_views_apply(view_names: Sequence[str], result: Result) -> None:
    """Raise an `InputError` if a view is unknown, or has no meaning for this result."""
    for name in view_names:
        if not view_kind(name).applies(result):
            usable = listed((kind.name for kind in VIEWS.values() if kind.applies(result)), len(VIEWS))
            raise InputError(f"The view {name!r} has no meaning for this model and data. These have: {usable}.")


def _finished_sweep(scene: Scene, result: Result, isolate: bool) -> Sweep | None:
    """Return the sweep of the selected cell, or else of the costliest mistake. The scene's is reused if it fits."""
    cell = scene.cell or costliest_mistake(result)
    rows = scene.viewpoint.rows
    latest = scene.sweep
    if latest and latest.finished and latest.cell == cell and latest.part == result.part(rows):
        return latest
    for latest in sweep(result.experiment, cell, rows, isolate=isolate):
        report(f"Sweeping the cost: point {len(latest.points)}")
    return latest


def costliest_mistake(result: Result) -> tuple[int, int]:
    """Return the (action, actual class) of the mistake with the highest regret. Ties go to the most frequent."""
    costs = result.model.costs_at()
    regret = costs - costs.min(axis=0)
    counts = result.outcome().confusion
    mistakes = [(action, actual) for action, actual in np.argwhere(~result.model.costs.is_right).tolist()]
    return max(mistakes, key=lambda cell: (regret[cell], counts[cell]), default=(0, 0))


def _sized_for_page(scene: Scene, options: FigureOptions, n_panels: int) -> Scene:
    """Return the scene with the size of one plot on the page, so that surfaces are sharp and text fits in tables."""
    page_width, page_height = options.size(n_panels)
    n_columns, n_rows = options.grid(n_panels)
    em = options.font_size / 72  # in inches
    width = max(page_width / n_columns - _PLOT_MARGIN_WIDTH * em, em)
    height = max((page_height - _PAGE_MARGIN_HEIGHT * em) / n_rows - _PLOT_MARGIN_HEIGHT * em, em)
    return replace(
        scene,
        pixels=(round(width * options.dpi), round(height * options.dpi)),
        density=em * options.dpi / SCREEN_FONT_PIXELS,
        on_paper=True,
        quality=Quality.FINAL,
    )


def draw_panels(scene: Scene, view_names: Sequence[str], options: FigureOptions) -> list[Figure]:
    """Complete the scene and draw the named views, at the size that `save_figures` gives them with these options."""
    scene = replace(scene, viewpoint=replace(scene.viewpoint, shows_section="section" in view_names))
    scene = complete_scene(_sized_for_page(scene, options, len(view_names)), view_names)
    return [draw(name, scene) for name in view_names]


class Panels(Protocol):
    """A set of named panels, from which the user chooses those to export."""

    @property
    def titles(self) -> Mapping[str, str]:
        """The title of each panel on offer, by its name."""

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        """Draw the named panels for one page."""


class ScenePanels:
    """The views that apply to a scene. Without `has_rows`, only those that need nothing but the model are offered."""

    def __init__(self, scene: Scene, has_rows: bool = True) -> None:
        self.scene = scene
        result = scene.final or scene.result
        names = VIEWS if has_rows else MODEL_ONLY_VIEWS
        self.titles = {name: VIEWS[name].title for name in names if VIEWS[name].applies(result)}

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        """Draw the named views. The completed scene is kept, so that a sweep is run only once."""
        scene = complete_scene(self.scene, names, isolate=True)
        self.scene = scene
        return draw_panels(replace(scene, style=style), names, options)


class ComparisonPanels:
    """The panels of a comparison: the mean costs, the paired differences, and each model's decisions."""

    def __init__(self, comparison: Comparison, viewpoint: Viewpoint | None = None) -> None:
        self._comparison = comparison
        self._viewpoint = viewpoint or Viewpoint()
        self._standings = {standing.name: standing for standing in comparison.standings if standing.result}
        self.titles = {"means": "Mean costs", "differences": "Paired differences"}
        self.titles |= {name: standing.title for name, standing in self._standings.items()}

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        """Draw the named panels for one page."""
        figures = []
        for name in names:
            standing = self._standings.get(name)
            if standing and standing.result:
                scene = _sized_for_page(Scene(standing.result, self._viewpoint, style), options, len(names))
                figure = standing_plot(standing, scene)
                note = f"{_FIRST_SPLIT_NOTE} {figure.note}".strip()
            else:
                figure = interval_figure(self._comparison, style, paired=name == "differences")
                note = self._comparison.verdict
            figures.append(replace(figure, note=note))
        return figures


def comparison_panels(
    comparison: Comparison, options: FigureOptions, style: Style | None = None, viewpoint: Viewpoint | None = None
) -> list[Figure]:
    """Draw all the panels of a comparison, for `save_figures` with the same options and style."""
    panels = ComparisonPanels(comparison, viewpoint)
    return panels.draw(list(panels.titles), options, style or Style())


class StudyPanels:
    """The panels of a study: the models' curves, and the game's bound if a model has one."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.titles = {"curves": "Curves"}
        if study.bounded_model:
            self.titles["bound"] = "The game's bound"

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        """Draw the named panels for one page."""
        return [(curves_figure if name == "curves" else bound_figure)(self._study, style) for name in names]
