"""Other results on the same data, side by side: the true rule, the baseline mixture and the cost-trained one."""

from dataclasses import replace

from csviz.experiment.result import Result
from csviz.figures.charts import waiting
from csviz.figures.figure import Figure
from csviz.figures.scene import Scene
from csviz.figures.views.maps import predictor
from csviz.figures.views.tables import confusion_table
from csviz.figures.wording import compared

TRUE_RULE = "True (Bayes)"


def decision_plot(scene: Scene, result: Result, title: str) -> Figure:
    """Another result's decisions with nothing to compare them with, seen as the scene is."""
    viewpoint = replace(scene.viewpoint.with_layer("bayes", False), surface="decisions", probe_pinned=False)
    return replace(predictor(replace(scene, result=result, viewpoint=viewpoint, before=None, pins=())), title=title)


def baseline_map(name: str, scene: Scene) -> Figure:
    if (result := _baseline(name, scene)) is None:
        return waiting(name, "Not worked out yet.", scene.palette)
    paid = compared(result, result.outcome(scene.viewpoint.rows).mean_cost, scene.outcome.mean_cost)[0]
    rows = "training" if result.part(scene.viewpoint.rows) == "train" else "test"
    free = ", no limits" if name == TRUE_RULE and result.experiment.limits else ""
    return decision_plot(scene, result, f"{name}{free}: {rows} cost {paid}")


def baseline_table(name: str, scene: Scene) -> Figure:
    if (result := _baseline(name, scene)) is None:
        return waiting(name, "Not worked out yet.", scene.palette)
    return confusion_table(replace(scene, result=result, before=None), name, scene.outcome)


def _baseline(name: str, scene: Scene) -> Result | None:
    return scene.bayes if name == TRUE_RULE else scene.mixtures[name != "Baseline"] if scene.mixtures else None
