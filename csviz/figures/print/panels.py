"""The panels of a page. All that the window would fill in bit by bit is computed for them at once."""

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
from csviz.evaluation.frontier import frontier
from csviz.evaluation.sweep import sweep
from csviz.experiment.result import Result
from csviz.explain.breakdown import breakdown_of
from csviz.explain.importance import importance_of
from csviz.explain.reliability import reliability_of
from csviz.figures.figure import Figure
from csviz.figures.palette import Style
from csviz.figures.print.files import SCREEN_FONT_PIXELS, FigureOptions
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import MODEL_ONLY_VIEWS, VIEWS, draw, view_kind
from csviz.figures.views.comparison import interval_figure, standing_plot

_FIRST_SPLIT = "Plots show the first split; their titles give the mean over all splits."


def complete_scene(scene: Scene, view_names: Sequence[str], *, isolate: bool = False) -> Scene:
    """With all that these views need. A scene without a `final` result is wound back to its view's step."""
    result, viewpoint = scene.final or scene.result, scene.viewpoint
    for name in view_names:
        if not view_kind(name).applies(result):
            usable = listed((kind.name for kind in VIEWS.values() if kind.applies(result)), len(VIEWS))
            raise InputError(f"The view {name!r} has no meaning for this model and data. These have: {usable}.")
    needs = {need for name in view_names for need in VIEWS[name].needs}
    if scene.final is None and viewpoint.step is not None and 0 <= viewpoint.step < len(result.history):
        scene = replace(scene, result=result.at_step(viewpoint.step), final=result)
    if scene.bayes is None and "bayes" in (*viewpoint.layers, *needs):
        scene = replace(scene, bayes=bayes_rule(result))
    if scene.blind is None and "blind" in viewpoint.layers:
        with suppress(InputError):  # data that it cannot be trained on has no such baseline
            scene = replace(scene, blind=cost_blind(result, isolate=isolate))
    if scene.mixtures is None and "mixtures" in needs:
        scene = replace(scene, mixtures=mixture_pair(result))
    if "frontier" in needs and not (scene.frontier and scene.frontier.finished):
        for grown in frontier(result, scene.cell):
            report(f"Trying other limits: point {len(grown.points)}")
            scene = replace(scene, frontier=grown)
    if "importance" in needs:
        scene = replace(scene, importance=importance_of(result, viewpoint.rows))
    if "breakdown" in needs:
        scene = replace(scene, breakdown=breakdown_of(result, viewpoint.rows, viewpoint.by))
    if "reliability" in needs:
        scene = replace(scene, reliability=reliability_of(result, viewpoint.rows))
    if "sweep" in needs:
        cell, known = scene.cell or dearest_cell(result), scene.sweep
        if not (known and known.finished and (known.cell, known.part) == (cell, result.part(viewpoint.rows))):
            for known in sweep(result.experiment, cell, viewpoint.rows, isolate=isolate):
                report(f"Sweeping the cost: point {len(known.points)}")
        scene = replace(scene, sweep=known)
    return scene


def dearest_cell(result: Result) -> tuple[int, int]:
    """The mistake that costs most, or of those the commonest."""
    costs, counts = result.model.costs_at(), result.outcome().confusion
    mistakes = [cell for cell in np.ndindex(costs.shape) if cell[0] != cell[1]] or [(0, 0)]
    action, actual = max(mistakes, key=lambda cell: (costs[cell] - costs[:, cell[1]].min(), counts[cell]))
    return action, actual


def sized_for(scene: Scene, options: FigureOptions, panels: int) -> Scene:
    """With the pixels of one plot on a page, so that surfaces are sharp and the text in tables fits."""
    (width, height), (columns, rows) = options.size(panels), options.grid(panels)
    em = options.font_size / 72
    across, down = max(width / columns - 5.8 * em, em), max((height - 3 * em) / rows - 7.5 * em, em)
    pixels = round(across * options.dpi), round(down * options.dpi)
    return replace(
        scene, pixels=pixels, density=em * options.dpi / SCREEN_FONT_PIXELS, on_paper=True, quality=Quality.FINAL
    )


def draw_panels(scene: Scene, view_names: Sequence[str], options: FigureOptions) -> list[Figure]:
    """The views, completed and sized for `files.save_figures` with the same options."""
    scene = complete_scene(sized_for(scene, options, len(view_names)), view_names)
    return [draw(name, scene) for name in view_names]


class Panels(Protocol):
    @property
    def titles(self) -> Mapping[str, str]:
        """Of the panels on offer, by name."""

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]: ...


class ScenePanels:
    def __init__(self, scene: Scene, has_rows: bool = True) -> None:
        self.scene = scene
        kinds = (VIEWS[name] for name in (VIEWS if has_rows else MODEL_ONLY_VIEWS))
        self.titles = {kind.name: kind.title for kind in kinds if kind.applies(scene.final or scene.result)}

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        self.scene = scene = complete_scene(self.scene, names, isolate=True)  # kept, so a sweep is run only once
        return draw_panels(replace(scene, style=style), names, options)


class ComparisonPanels:
    """The intervals, and each model's decisions."""

    def __init__(self, comparison: Comparison, viewpoint: Viewpoint | None = None) -> None:
        self._comparison, self._view = comparison, viewpoint or Viewpoint()
        self._standings = {one.name: one for one in comparison.standings if one.result}
        self.titles = {"means": "Mean costs", "differences": "Paired differences"}
        self.titles |= {name: one.title for name, one in self._standings.items()}

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        def panel(name: str) -> Figure:
            if (standing := self._standings.get(name)) and standing.result:
                figure = standing_plot(
                    standing, sized_for(Scene(standing.result, self._view, style), options, len(names))
                )
                return replace(figure, note=f"{_FIRST_SPLIT} {figure.note}".strip())
            figure = interval_figure(self._comparison, style, paired=name == "differences")
            return replace(figure, note=self._comparison.verdict)

        return [panel(name) for name in names]


def comparison_panels(
    comparison: Comparison, options: FigureOptions, style: Style | None = None, viewpoint: Viewpoint | None = None
) -> list[Figure]:
    """All of them, for `files.save_figures` with the same options and style."""
    panels = ComparisonPanels(comparison, viewpoint)
    return panels.draw(list(panels.titles), options, style or Style())
