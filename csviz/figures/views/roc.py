"""This view draws the ROC curve of a two-class model, and the operating point that the costs select on it."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.text import whole_name
from csviz.costs.outcome import Outcome
from csviz.experiment.result import Result
from csviz.explain.reliability import Threshold, class_scores, rarer_class, thresholds_of
from csviz.figures.elements import dots, line, placeholder
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.scene import Scene

_MAX_VERTICES = 2000


def roc(scene: Scene) -> Figure:
    """Draw the curve of the model's class scores, and the point that its decisions reach.

    The rarer class is the positive one.
    """
    result = scene.result
    outcome = scene.outcome
    palette = scene.palette
    costs = result.experiment.costs
    if len(costs.classes) != 2 or len(np.unique(outcome.actual)) < 2:
        return placeholder("ROC curve", "It needs rows of exactly two classes.", palette)
    positive = rarer_class(result)
    negative = 1 - positive
    name = whole_name(costs.classes[positive])
    positive_action = costs.right_actions[positive]
    negative_action = costs.right_actions[negative]
    if positive_action == negative_action:
        return placeholder("ROC curve", "One action is the cheapest for both classes.", palette)
    chosen = whole_name(costs.actions[positive_action])
    x, y = outcome.shares[positive_action, [negative, positive]]  # the decisions' false and true positive rates
    layers: list[Layer] = [line([0, 1], [0, 1], palette.grid, palette, width=1)]
    legend = [Key("now", palette.accent, "circle")]
    thresholds = thresholds_of(result.model, positive, negative)

    if costs.extra_actions:
        # A second point counts the rows that get an extra action as caught too.
        extra_shares = np.delete(outcome.shares, costs.right_actions, axis=0).sum(axis=0)
        extra_x, extra_y = extra_shares[[negative, positive]]
        action = whole_name(costs.extra_actions[0]) if len(costs.extra_actions) == 1 else "extra actions"
        layers.append(line([x, x + extra_x], [y, y + extra_y], palette.accent, palette, width=1.3, dash="dashed"))
        layers.append(dots(x + extra_x, y + extra_y, palette.accent, palette, size=6))
        legend = [Key("outright", palette.accent, "circle"), Key(f"with {action}", palette.accent, dash="dashed")]
        missed = outcome.shares[negative_action, positive]
        note = f"Of {name}: {y:.0%} caught outright, {extra_y:.0%} sent to {action}, {missed:.0%} missed."
    elif not thresholds or thresholds[0].above != positive_action:
        note = "These costs imply no threshold: a mistake costs no more than being right."
    elif costs.columns:  # no line joins points of equal cost, since it matters which rows are caught
        note = (
            f"{_threshold_note(result, positive, thresholds[0])} Costs differ by row, so “now” can lie off the curve."
        )
    else:
        class_weights = np.bincount(outcome.actual, outcome.weights)
        odds = thresholds[0].probability / (1 - thresholds[0].probability)
        slope = odds * class_weights[negative] / class_weights[positive]
        iso_cost_x = np.clip(x + (np.array([0, 1]) - y) / slope, 0, 1)
        iso_cost_y = y + slope * (iso_cost_x - x)
        layers.append(line(iso_cost_x, iso_cost_y, palette.accent, palette, width=1.3, dash="dashed"))
        legend.append(Key("equal cost", palette.accent, dash="dashed"))
        note = _threshold_note(result, positive, thresholds[0])

    fpr, tpr = roc_points(outcome, positive)
    area = float(np.trapezoid(tpr, fpr))
    fpr, tpr = subsample_curve(fpr, tpr)
    layers.append(line(fpr, tpr, palette.ink, palette))
    layers.append(dots(x, y, palette.accent, palette, size=10))
    return Figure(
        f"ROC, {result.rows_phrase(scene.viewpoint.rows)}: area {area:.3f}",
        Axis(
            f"share of {whole_name(costs.classes[negative])} {costs.decided_as(positive_action)} {chosen}",
            (-0.03, 1.03),
        ),
        Axis(f"{name} caught", (-0.04, 1.06)),
        layers,
        legend,
        note=note,
    )


def _threshold_note(result: Result, positive: int, threshold: Threshold) -> str:
    """Say above which probability the costs call for the positive class's action, if the model has probabilities."""
    model = result.model
    if not model.is_calibrated:
        return "The curve ranks the rows by the model's scores."
    subject = "Mean costs" if model.costs.columns else "The costs"
    if model.surcharges is not None or model.acted_on:
        subject += " in use"
    action = whole_name(model.costs.actions[threshold.above])
    name = whole_name(model.costs.classes[positive])
    chance = "its chance" if action == name else f"the chance of {name}"
    return f"{subject} say: choose {action} once {chance} tops {threshold.percent}."


@cached()
def roc_points(outcome: Outcome, positive: int) -> tuple[Floats, Floats]:
    """Return the false and the true positive rate at every threshold, with each row counted by its weight."""
    from sklearn.metrics import roc_curve

    log_scores = np.log(np.maximum(class_scores(outcome, outcome.costs, outcome.right_actions), 1e-300))
    log_odds = log_scores[:, positive] - log_scores[:, 1 - positive]  # these still differ where a score rounds to 1
    fpr, tpr, _ = roc_curve(
        outcome.actual == positive, log_odds, sample_weight=outcome.weights, drop_intermediate=False
    )
    return fpr, tpr


def subsample_curve(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return as many evenly spaced vertices of a curve as are worth drawing, including both ends."""
    kept = np.unique(np.linspace(0, len(x) - 1, _MAX_VERTICES).astype(int))
    return x[kept], y[kept]
