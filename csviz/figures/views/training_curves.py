"""These views show the progress of training.

The x of both is an index into the training history, so that a click on the plot can select that step.
"""

import math

import numpy as np

from csviz.common.text import format_number, round_up
from csviz.costs.outcome import Outcome
from csviz.experiment.result import Result
from csviz.figures.elements import current_value_line, dots, line, padded_span, placeholder
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.scene import Scene
from csviz.models.abilities import TrainsInSteps

_TEACHER_NOTE = "The teacher is the mean of many richer mixtures, which this one learns to imitate."


def training_curve(scene: Scene) -> Figure:
    """Draw the objective at each iteration, with the model's second curve, such as a lower bound."""
    result = scene.final or scene.result
    palette = scene.palette
    if not result.history or not isinstance(result.model.estimator, TrainsInSteps):
        return placeholder("Training", "This model is not trained in steps.", palette)
    curves = result.model.estimator.curves()
    if curves.in_cost_units:
        # The curves are regrets, and adding the unavoidable cost turns them into costs.
        offset = _unavoidable_cost(result.train)
        wording = result.experiment.costs.wording
        objective = wording.signed(curves.objective + offset)
        second = wording.signed(curves.second + offset)
        title = f"Training {wording.noun} by iteration"
        label = f"{wording.noun} a row"
        y_span = padded_span([*objective, *second])
    else:
        objective = curves.objective
        second = curves.second
        title = "Objective by iteration"
        label = "objective, in scaled costs"
        y_span = padded_span([*objective, max(second.max(), 0), 0])  # early bounds are far below, and tell nothing

    x = np.arange(len(objective))
    step = _shown_step(scene, result)
    clipped_second = np.maximum(second, y_span[0] - 50 * np.ptp(y_span))
    layers: list[Layer] = [
        current_value_line(step, y_span, palette),
        line(x, clipped_second, palette.muted, palette, width=1.5, dash="dashed"),
        line(x, objective, palette.ink, palette),
        dots([step, step], [objective[step], second[step]], palette.accent, palette, size=8),
    ]
    legend = [Key(curves.names[0], palette.ink, dash="solid"), Key(curves.names[1], palette.muted, dash="dashed")]
    note = _TEACHER_NOTE if "teacher" in curves.names[0] else ""
    return Figure(title, _iteration_axis(result), Axis(label, y_span), layers, legend, note=note)


def gap_curve(scene: Scene) -> Figure:
    """Draw the adversarial model's relative duality gap at each iteration, on a log scale, with the tolerance."""
    from csviz.solvers.adversarial.program import OBJECTIVE_FLOOR

    result = scene.final or scene.result
    palette = scene.palette
    if not result.history or not result.model.plays_game:
        return placeholder("Gap", "Only the adversarial model has a gap.", palette)
    relative_gaps = np.array([step.check / max(step.objective, OBJECTIVE_FLOOR) for step in result.history])
    log_gaps = np.log10(np.clip(np.nan_to_num(relative_gaps, nan=1e16), 1e-16, 1e16))
    log_tolerance = math.log10(result.model.estimator.tol)

    x_axis = _iteration_axis(result)
    y_span = padded_span([*log_gaps, log_tolerance, log_tolerance + 1], 0.1)
    powers = range(math.ceil(y_span[0]), math.floor(y_span[1]) + 1)
    ticks = [(float(power), format_number(10.0**power)) for power in powers[:: len(powers) // 6 + 1]]
    y_axis = Axis("gap ÷ objective", y_span, ticks, format_value=_format_power_of_ten)

    step = _shown_step(scene, result)
    layers: list[Layer] = [
        current_value_line(step, y_span, palette),
        line(x_axis.span, [log_tolerance, log_tolerance], palette.muted, palette, width=1.2, dash="dashed"),
        line(np.arange(len(log_gaps)), log_gaps, palette.ink, palette),
        dots(step, log_gaps[step], palette.accent, palette, size=8),
    ]
    legend = [Key("relative gap", palette.ink, dash="solid"), Key("close enough to stop", palette.muted, dash="dashed")]
    note = f"The gap itself, the most still to gain, is {format_number(result.history[step].check, 2)}."
    return Figure("Gap, as a share of the objective", x_axis, y_axis, layers, legend, note=note)


def _unavoidable_cost(outcome: Outcome) -> float:
    """Return the mean cost of giving every row the cheapest action for its actual class."""
    min_costs = outcome.costs.min(axis=-2)  # shape (n_classes,), or (n_rows, n_classes) if the costs differ by row
    if min_costs.ndim == 1:
        row_costs = min_costs[outcome.actual]
    else:
        row_costs = min_costs[np.arange(len(min_costs)), outcome.actual]
    return float(np.mean(row_costs * outcome.weights))


def _shown_step(scene: Scene, result: Result) -> int:
    """Return the index of the step on show. A mixture's final model is its best step, which need not be its last."""
    step = scene.viewpoint.step
    if step is not None and 0 <= step < len(result.history):
        return step
    return int(result.model.estimator.curves().kept)


def _iteration_axis(result: Result) -> Axis:
    """Return an axis that runs over the indices of the history, and is labelled with the iteration numbers."""
    history = result.history
    stride = max(1, round(round_up(len(history) / 6)))
    ticks = [(float(index), f"{history[index].iteration:,}") for index in range(0, len(history), stride)]

    def format_index(position: float) -> str:
        """Return the iteration at an index of the history. Between two indices, or beyond them, there is none."""
        is_index = position % 1 == 0 and 0 <= position < len(history)
        return f"{history[int(position)].iteration:,}" if is_index else ""

    return Axis("iteration", padded_span([0, max(len(history) - 1, 1)], 0.03), ticks, format_value=format_index)


def _format_power_of_ten(exponent: float) -> str:
    """Return the value at a position on a logarithmic axis, or "" if it is beyond floating point."""
    return format_number(10.0**exponent) if abs(exponent) < 300 else ""
