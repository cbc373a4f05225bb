"""How training went. The x of both figures is the position in the history, so a click can scrub to it."""

import math

import numpy as np

from csviz.common.text import format_number, round_up
from csviz.experiment.result import Result
from csviz.figures.elements import dots, line, padded, upright, waiting
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.scene import Scene
from csviz.models.abilities import TrainsInSteps

_TEACHER = "The teacher is the mean of many richer mixtures, which this one learns to imitate."


def training_curve(scene: Scene) -> Figure:
    result, palette = scene.final or scene.result, scene.palette
    if not result.history or not isinstance(result.model.estimator, TrainsInSteps):
        return waiting("Training", "This model is not trained in steps.", palette)
    curves = result.model.estimator.curves()
    names, objective, second = curves.names, curves.objective, curves.second
    if curves.in_cost_units:
        floor = result.train.costs.min(axis=-2)
        least = floor[result.train.actual] if floor.ndim == 1 else floor[np.arange(len(floor)), result.train.actual]
        objective, second = (values + np.mean(least * result.train.weights) for values in (objective, second))
        title, label, span = "Training cost by iteration", "cost a row", padded([*objective, *second])
    else:  # early bounds are far below, and say nothing
        title, label, span = (
            "Objective by iteration",
            "objective, in scaled costs",
            padded([*objective, max(second.max(), 0), 0]),
        )
    x, now = np.arange(len(objective)), _position(scene, result)
    layers: list[Layer] = [
        upright(now, span, palette),
        line(x, np.maximum(second, span[0] - 50 * np.ptp(span)), palette.muted, palette, 1.5, "dashed"),
        line(x, objective, palette.ink, palette),
        dots([now, now], [objective[now], second[now]], palette.accent, palette, 8),
    ]
    legend = [Key(names[0], palette.ink, dash="solid"), Key(names[1], palette.muted, dash="dashed")]
    note = _TEACHER if "teacher" in names[0] else ""
    return Figure(title, _iterations(result), Axis(label, span), layers, legend, note=note)


def gap_curve(scene: Scene) -> Figure:
    from csviz.solvers.adversarial.program import OBJECTIVE_FLOOR

    result, palette = scene.final or scene.result, scene.palette
    if not result.history or not result.model.plays_game:
        return waiting("Gap", "Only the adversarial model has a gap.", palette)
    shares = np.array([step.check / max(step.objective, OBJECTIVE_FLOOR) for step in result.history])
    heights = np.log10(np.clip(np.nan_to_num(shares, nan=1e16), 1e-16, 1e16))
    goal = math.log10(result.model.estimator.tol)
    span, across, now = padded([*heights, goal, goal + 1], 0.1), _iterations(result), _position(scene, result)
    powers = range(math.ceil(span[0]), math.floor(span[1]) + 1)
    ticks = [(float(power), format_number(10.0**power)) for power in powers[:: len(powers) // 6 + 1]]
    layers: list[Layer] = [
        upright(now, span, palette),
        line(across.span, [goal, goal], palette.muted, palette, 1.2, "dashed"),
        line(np.arange(len(heights)), heights, palette.ink, palette),
        dots(now, heights[now], palette.accent, palette, 8),
    ]
    legend = [Key("relative gap", palette.ink, dash="solid"), Key("close enough to stop", palette.muted, dash="dashed")]
    note = f"The gap itself, the most still to gain, is {format_number(result.history[now].check, 2)}."
    up = Axis("gap ÷ objective", span, ticks)
    return Figure("Gap, as a share of the objective", across, up, layers, legend, note=note)


def _position(scene: Scene, result: Result) -> int:
    """The step on show. A mixture's final model is its best step, which need not be its last."""
    step = scene.viewpoint.step
    return step if step is not None and 0 <= step < len(result.history) else int(result.model.estimator.curves().kept)


def _iterations(result: Result) -> Axis:
    history = result.history
    every = max(1, round(round_up(len(history) / 6)))
    ticks = [(float(at), f"{history[at].iteration:,}") for at in range(0, len(history), every)]
    return Axis("iteration", padded([0, max(len(history) - 1, 1)], 0.03), ticks)
