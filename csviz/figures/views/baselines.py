"""Other results on the same data, side by side: the true rule, the baseline mixture and the cost-trained one."""

from dataclasses import replace
from typing import Literal

from csviz.experiment.result import Result
from csviz.figures.charts import waiting
from csviz.figures.figure import Figure
from csviz.figures.scene import Scene
from csviz.figures.views.surfaces import predictor
from csviz.figures.views.tables import confusion_table

Rival = Literal["true", "baseline", "trained"]

_TITLES = {"true": "True (Bayes)", "baseline": "Baseline", "trained": "Cost-trained"}


def decision_plot(scene: Scene, result: Result, title: str) -> Figure:
    """Another result's decisions with nothing to compare them with, seen as the scene is."""
    viewpoint = replace(scene.viewpoint, surface="decisions", bayes=False, probe_pinned=False)
    return replace(predictor(replace(scene, result=result, viewpoint=viewpoint, before=None, pins=())), title=title)


def rival_decisions(rival: Rival, scene: Scene) -> Figure:
    if (result := _result(rival, scene)) is None:
        return waiting(_TITLES[rival], "Not worked out yet.", scene.palette)
    paid = result.experiment.costs.amount(result.outcome(scene.viewpoint.rows).mean_cost)
    rows = "training" if result.part(scene.viewpoint.rows) == "train" else "test"
    return decision_plot(scene, result, f"{_TITLES[rival]}: {rows} cost {paid}")


def rival_confusion(rival: Rival, scene: Scene) -> Figure:
    if (result := _result(rival, scene)) is None:
        return waiting(_TITLES[rival], "Not worked out yet.", scene.palette)
    return confusion_table(replace(scene, result=result, before=None), _TITLES[rival])


def _result(rival: Rival, scene: Scene) -> Result | None:
    if rival == "true":
        return scene.bayes
    return scene.mixtures[rival == "trained"] if scene.mixtures else None
