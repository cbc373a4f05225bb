"""A cost curve compares one rule's expected cost, which is linear in each cost, with the best rule's at each value."""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import cached
from csviz.common.text import format_number, whole_name
from csviz.constraints.finding import Regret
from csviz.constraints.ranges import interpolate
from csviz.experiment.result import Result
from csviz.explain.reliability import rarer_class
from csviz.figures.elements import cost_label, dots, line, padded_span, placeholder, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Key, Layer
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene
from csviz.figures.views.roc import roc_points, subsample_curve

_RANGE_FRACTIONS = np.linspace(0, 1, 41)  # the positions along a range at which the curves are computed


def cost_curve(scene: Scene) -> Figure:
    """Draw the expected cost across the selected range, or else across the one that is most worth narrowing."""
    result = scene.result
    palette = scene.palette
    costs = result.model.costs
    regret = result.model.finding.regret
    if regret is None:
        return placeholder("Cost across a range", "Type a range, such as 5..50, in a cost.", palette)
    positions = [position for position, _ in costs.ranges]
    index = positions.index(scene.cell) if scene.cell in positions else (regret.narrow_first or 0)
    subject = positions[index]
    wording = costs.wording
    ends = costs.ends[:, index]
    if not isinstance(subject, str):
        action, actual = subject
        x_label = cost_label(scene, subject, costs.cells[action][actual])
        ends = wording.signed(ends)
    elif costs.assumption(subject).is_percentage:
        x_label = f"{subject} (%)"
        ends = 100 * ends
    else:
        x_label = subject

    x = interpolate(ends, _RANGE_FRACTIONS)
    chosen_costs, midpoint_costs, best_costs = map(wording.signed, _costs_along_range(regret, index))
    fraction_in_use = regret.least.point[index]
    x_in_use = interpolate(ends, fraction_in_use)
    cost_in_use = np.interp(fraction_in_use, _RANGE_FRACTIONS, chosen_costs)
    layers: list[Layer] = [
        line(x, midpoint_costs, palette.muted, palette, width=1.2, dash="dotted"),
        line(x, best_costs, palette.ink, palette),
        line(x, chosen_costs, palette.accent, palette, dash="dashed"),
        dots(x_in_use, cost_in_use, palette.accent, palette, size=10),
    ]

    title = f"{wording.noun.capitalize()} across the range"
    if result.model.finding.limits:
        title += ", before limits"
    max_regret = max(wording.signed(chosen_costs - best_costs).max(), 0)
    note = f"The gap is the expected regret: up to {costs.amount(max_regret, 2)} a row"
    note += ", with the other ranges at the values that the model uses." if len(positions) > 1 else "."
    return Figure(
        title,
        Axis(x_label, padded_span(x, 0.025)),
        Axis(with_unit(f"expected {wording.noun} a row", result), padded_span([chosen_costs, best_costs])),
        layers,
        [*_common_keys(palette), Key("midpoint's", palette.muted, dash="dotted")],
        note=note,
    )


@cached(maxsize=3)
def _costs_along_range(regret: Regret, index: int) -> tuple[Floats, Floats, Floats]:
    """Return the expected costs of the chosen rule, the rule for the midpoints and the best rule, along one range.

    The other ranges stay at the values that the chosen rule uses.
    """
    point_in_use = regret.least.point
    points = np.where(np.arange(len(point_in_use)) == index, _RANGE_FRACTIONS[:, None], point_in_use)
    chosen_costs = regret.stakes.cost_of(regret.least.rule, points)
    midpoint_costs = regret.stakes.cost_of(regret.least.midpoint_rule, points)
    best_costs = np.array([regret.stakes.least_cost(point) for point in points])
    return chosen_costs, midpoint_costs, best_costs


def has_two_choices(result: Result) -> bool:
    """Tell whether there are two classes, each with a right action of its own, and no extra action."""
    costs = result.experiment.costs
    return len(costs.actions) == len(costs.classes) == 2 and not costs.extra_actions


def drummond_holte(scene: Scene) -> Figure:
    """Draw Drummond and Holte's cost curve: the normalised expected cost against the probability cost.

    With two classes, the costs and the class shares reduce to that one number, so one curve covers all possible costs.
    """
    result = scene.result
    model = result.model
    outcome = scene.outcome
    palette = scene.palette
    if not has_two_choices(result) or len(np.unique(outcome.actual)) < 2:
        return placeholder("Cost curve", "It needs rows of exactly two classes, and no extra action.", palette)
    positive = rarer_class(result)
    negative = 1 - positive

    # Each threshold is a line from its false positive rate to its false negative rate.
    fpr, tpr = subsample_curve(*roc_points(outcome, positive))
    x = np.linspace(0, 1, 201)
    lower_envelope = (np.outer(1 - tpr, x) + np.outer(fpr, 1 - x)).min(axis=0)
    by_class = list(model.costs.right_actions)  # these rows put the right answers on the diagonal
    shares = outcome.shares[by_class]
    error_rates = (shares[positive, negative], shares[negative, positive])

    class_weights = np.bincount(outcome.actual, outcome.weights)
    current_x = _probability_cost(model.implied_costs_at()[by_class], class_weights, positive)
    current_y = float(np.interp(current_x, [0, 1], error_rates))
    top = max(0.52, 1.1 * current_y)
    layers: list[Layer] = [
        line([0, 0.5, 1], [0, 0.5, 0], palette.muted, palette, width=1),
        line(x, lower_envelope, palette.ink, palette),
        line([0, 1], error_rates, palette.accent, palette, dash="dashed"),
        dots(current_x, current_y, palette.accent, palette, size=10),
    ]
    legend = _common_keys(palette)
    note = "The stake is the cost of getting every row wrong. Grey lines give everybody one answer."
    if model.costs.columns:
        note += " Every row is priced at the mean costs here."
    if model.costs.ranges:
        corner_costs = [replace(corner, surcharges=None).implied_costs_at() for corner in model.corners]
        corner_x = [_probability_cost(costs[by_class], class_weights, positive) for costs in corner_costs]
        low = min(corner_x)
        high = max(corner_x)
        fill = mix_colours(palette.paper, palette.accent, 0.14)
        layers.insert(0, Boxes([(low, high, 0, top)], [fill]))
        legend.append(Key("your range", fill))
        note += f" Your range is {format_number(low, 2)} to {format_number(high, 2)}."
    return Figure(
        f"Every cost ratio, {result.rows_phrase(scene.viewpoint.rows)}",
        Axis(f"share of the stake that is on {whole_name(model.costs.classes[positive])} rows", (-0.02, 1.02)),
        Axis("share of the stake lost", (0, top)),
        layers,
        legend,
        note=note,
    )


def _probability_cost(costs: Floats, class_weights: Floats | Ints, positive: int) -> float:
    """Return the positive class's share of the cost of misclassifying every row, for a 2 by 2 cost matrix."""
    mistake_costs = np.maximum(costs[::-1].diagonal() - costs.diagonal(), 0)
    totals = mistake_costs * class_weights
    return float(totals[positive] / totals.sum()) if totals.any() else 0.5


def _common_keys(palette: Palette) -> list[Key]:
    """Return the legend entries that both curves have."""
    return [Key("this rule", palette.accent, dash="dashed"), Key("best at each value", palette.ink, dash="solid")]
