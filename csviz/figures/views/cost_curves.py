"""One rule's cost, which is a straight line, beside the best rule's at each value of a cost."""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.text import format_number, shortened
from csviz.constraints.finding import Regret
from csviz.constraints.minimax_regret import cost_at
from csviz.constraints.ranges import interpolate
from csviz.experiment.result import Result
from csviz.explain.reliability import rarer_class
from csviz.figures.elements import cost_label, dots, line, padded, waiting, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Key, Layer
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene
from csviz.figures.views.roc import roc_points

_ALONG = np.linspace(0, 1, 41)
_MOST_THRESHOLDS = 2000


def cost_curve(scene: Scene) -> Figure:
    """Across the selected range, or else the one most worth narrowing."""
    result, palette = scene.result, scene.palette
    costs, found = result.model.costs, result.model.finding.regret
    if found is None:
        return waiting("Cost across a range", "Type a range, such as 5..50, in a cost.", palette)
    places = [place for place, _ in costs.ranges]
    number = places.index(scene.cell) if scene.cell in places else found.narrow_first or 0
    cell, share = costs.ranges[number][1], found.least.point[number]
    x, (chosen, midpoint, best) = interpolate(costs.ends[:, number], _ALONG), _across(found, number)
    acted = interpolate(costs.ends[:, number], share), np.interp(share, _ALONG, chosen)
    layers: list[Layer] = [
        line(x, midpoint, palette.muted, palette, 1.2, "dotted"),
        line(x, best, palette.ink, palette),
        line(x, chosen, palette.accent, palette, 1.8, "dashed"),
        dots(*acted, palette.accent, palette, 10),
    ]
    note = f"The gap is the expected regret: up to {costs.amount(max((chosen - best).max(), 0), 2)} a row"
    note += ", with the other ranges at the values that the model uses." if len(places) > 1 else "."
    return Figure(
        "Cost across the range" + ", before limits" * bool(result.model.finding.limits),
        Axis(cost_label(scene, places[number], cell), padded(x, 0.025)),
        Axis(with_unit("expected cost a row", result), padded([chosen, best])),
        layers,
        [*_keys(palette), Key("midpoint's", palette.muted, dash="dotted")],
        note=note,
    )


def has_two_choices(result: Result) -> bool:
    return len(result.experiment.costs.actions) == len(result.experiment.costs.classes) == 2


def drummond_holte(scene: Scene) -> Figure:
    """Two classes' costs and shares come down to one number, so one curve covers every cost that there could be."""
    result, outcome, palette = scene.result, scene.outcome, scene.palette
    if not has_two_choices(result) or len(np.unique(outcome.actual)) < 2:
        return waiting("Cost curve", "It needs rows of exactly two classes, and no extra action.", palette)
    caught, model = rarer_class(result), result.model
    false, true = roc_points(outcome, caught)
    kept = np.unique(np.linspace(0, len(false) - 1, _MOST_THRESHOLDS).astype(int))
    x = np.linspace(0, 1, 201)
    best = (np.outer(1 - true[kept], x) + np.outer(false[kept], 1 - x)).min(axis=0)
    own = outcome.shares[caught, 1 - caught], outcome.shares[1 - caught, caught]

    def place_of(costs: Floats) -> float:
        stakes = np.maximum(costs[::-1].diagonal() - costs.diagonal(), 0) * np.bincount(outcome.actual, outcome.weights)
        return float(stakes[caught] / stakes.sum()) if stakes.any() else 0.5

    now, top = place_of(model.implied_costs_at()), 0.52
    layers: list[Layer] = [
        line([0, 0.5, 1], [0, 0.5, 0], palette.muted, palette, 1),
        line(x, best, palette.ink, palette),
        line([0, 1], own, palette.accent, palette, 1.8, "dashed"),
        dots(now, height := np.interp(now, [0, 1], own), palette.accent, palette, 10),
    ]
    legend, top = _keys(palette), max(top, 1.1 * float(height))
    note = "The stake is the cost of getting every row wrong. Grey lines give everybody one answer."
    if model.costs.columns:
        note = f"{note} Every row is priced at the mean costs here."
    if model.costs.ranges:
        reach = [place_of(replace(corner, surcharges=None).implied_costs_at()) for corner in model.corners]
        tint = mix_colours(palette.paper, palette.accent, 0.14)
        layers.insert(0, Boxes([(min(reach), max(reach), 0, top)], [tint]))
        legend.append(Key("your range", tint))
        note = f"{note} Your range is {format_number(min(reach), 2)} to {format_number(max(reach), 2)}."
    return Figure(
        f"Every cost ratio, {result.rows_phrase(scene.viewpoint.rows)}",
        Axis(f"share of the stake that is on {shortened(model.costs.classes[caught], 12)} rows", (-0.02, 1.02)),
        Axis("share of the stake lost", (0, top)),
        layers,
        legend,
        note=note,
    )


def _keys(palette: Palette) -> list[Key]:
    return [Key("this rule", palette.accent, dash="dashed"), Key("best at each value", palette.ink, dash="solid")]


@cached(maxsize=3)
def _across(found: Regret, number: int) -> tuple[Floats, Floats, Floats]:
    """The cost of the chosen rule, of the midpoints' and of the best, along one range."""
    stakes, chosen = found.stakes, found.least.point
    points = np.where(np.arange(len(chosen)) == number, _ALONG[:, None], chosen)
    own, midpoint = (cost_at(rule, points) for rule in (found.least.rule, found.least.midpoint_rule))
    return own, midpoint, np.array([stakes.least_cost(point) for point in points])
