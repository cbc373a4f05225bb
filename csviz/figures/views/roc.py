"""The ROC curve of a two-class model, with where the costs put it."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.stages import stage
from csviz.common.text import format_number, shortened
from csviz.costs.outcome import Outcome
from csviz.experiment.result import Result
from csviz.figures.charts import dots, line, waiting
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.scene import Scene

_MOST_VERTICES = 2000


def roc(scene: Scene) -> Figure:
    result, outcome, palette = scene.result, scene.outcome, scene.palette
    costs = result.experiment.costs
    if len(costs.classes) != 2 or len(np.unique(outcome.actual)) < 2:
        return waiting("ROC curve", "It needs rows of exactly two classes.", palette)
    caught = class_to_catch(result)
    name, other = (shortened(costs.classes[at], 12) for at in (caught, 1 - caught))
    false, true = roc_points(outcome, caught)
    area = float(np.trapezoid(true, false))
    kept = np.unique(np.linspace(0, len(false) - 1, _MOST_VERTICES).astype(int))
    x, y = outcome.shares[caught, [1 - caught, caught]]
    layers: list[Layer] = [line([0, 1], [0, 1], palette.grid, palette, 1)]
    legend = [Key("now", palette.accent, "circle")]

    # What it would cost to get every row of a class wrong, beyond getting them right; and the same for one row.
    acted_on = outcome.costs + (result.model.implied_costs_at() - result.model.costs_at())
    prices = np.broadcast_to(acted_on, (len(outcome), *outcome.costs.shape[-2:]))
    rows, actual = np.arange(len(outcome)), outcome.actual
    losses = np.bincount(actual, (prices[rows, 1 - actual, actual] - prices[rows, actual, actual]) * outcome.weights)
    each = losses / np.bincount(actual, outcome.weights)
    if costs.extra_actions:
        aside = outcome.shares[2:, [1 - caught, caught]].sum(axis=0)
        action = shortened(costs.extra_actions[0], 12) if len(costs.extra_actions) == 1 else "extra actions"
        layers.append(line([x, x + aside[0]], [y, y + aside[1]], palette.accent, palette, 1.3, "dashed"))
        layers.append(dots(x + aside[0], y + aside[1], palette.accent, palette, 6))
        legend = [Key("outright", palette.accent, "circle"), Key(f"with {action}", palette.accent, dash="dashed")]
        missed = outcome.shares[1 - caught, caught]
        note = f"Of {name}: {y:.0%} caught outright, {aside[1]:.0%} sent to {action}, {missed:.0%} missed."
    elif (losses <= 0).any():
        note = "These costs imply no threshold: a mistake costs no more than being right."
    else:
        slope = losses[1 - caught] / losses[caught]
        ends = np.clip(x + (np.array([0, 1]) - y) / slope, 0, 1)
        layers.append(line(ends, y + slope * (ends - x), palette.accent, palette, 1.3, "dashed"))
        legend.append(Key("equal cost", palette.accent, dash="dashed"))
        threshold = format_number(100 * each[1 - caught] / each.sum())
        whose = ("Mean costs" if costs.columns else "The costs") + " in use" * bool((acted_on != outcome.costs).any())
        note = f"{whose} say: choose {name} once its chance tops {threshold}%."
        note += " Costs differ by row, so “now” can lie below the curve." * bool(costs.columns)
    layers += [line(false[kept], true[kept], palette.ink, palette), dots(x, y, palette.accent, palette, 10)]
    return Figure(
        f"ROC, {result.rows_phrase(scene.viewpoint.rows)}: area {area:.3f}",
        Axis(f"share of {other} predicted as {name}", (-0.03, 1.03)),
        Axis(f"{name} caught", (-0.04, 1.06)),
        layers,
        legend,
        note=note,
    )


def class_to_catch(result: Result) -> int:
    """The rarer one. Classes of much the same size must not swap with every painted point."""
    counts = result.data.class_counts
    return 0 if counts[0] < 0.8 * counts[1] else 1


@stage()
def roc_points(outcome: Outcome, caught: int) -> tuple[Floats, Floats]:
    """The false and the true positive rate at every threshold."""
    from sklearn.metrics import roc_curve

    scores = np.nan_to_num((2 * caught - 1) * _leaning(outcome))
    false, true, _ = roc_curve(outcome.actual == caught, scores, drop_intermediate=False)
    return false, true


def _leaning(outcome: Outcome) -> Floats:
    """How far the model leans to the second class on each row."""
    if outcome.potentials is not None:  # the strategies are flat away from the boundary, but these still rank rows
        return outcome.potentials[:, 1] - outcome.potentials[:, 0]
    scores = outcome.preference if outcome.belief is None else outcome.belief
    logs = np.log(np.maximum(scores[:, :2], 1e-300))
    return logs[:, 1] - logs[:, 0]
