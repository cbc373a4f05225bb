"""Asif et al.'s Figs. 2 to 6, computed from the games and from trained models."""

from dataclasses import replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.costs.matrix import CostMatrix
from csviz.costs.sheet import CostSheet
from csviz.data.generators import GENERATORS
from csviz.estimators.classifiers import AdversarialClassifier
from csviz.figures.figure import Axis, ColourBar, Figure, Image, Key, Points, Region
from csviz.figures.palette import Palette, mix_colours, rgb_channels
from csviz.figures.scene import Style
from csviz.figures.views.objective import objective_lines, objective_triangle
from csviz.papers.catalog import Findings, Setup
from csviz.papers.output import Output

_PALETTE = Palette(Style(), CostSheet.zero_one(["1", "2"]))
_ZERO_ONE = [[0, 1], [1, 0]]
_TRIANGLES = {
    "Zero-one costs": [[0, 1, 1], [1, 0, 1], [1, 1, 0]],
    "[0 2 3; 2 0 1; 1 3 0], predicted by actual": [[0, 2, 3], [2, 0, 1], [1, 3, 0]],
}
_EXAMPLES = {  # by figure: the generator, the costs as [predicted, actual], and their description
    4: ("separable", _ZERO_ONE, "separable, zero-one costs"),
    5: ("overlapping", _ZERO_ONE, "not separable, zero-one costs"),
    6: ("overlapping", [[0, 1], [3, 0]], "predicting 2 for a 1 costs 3"),
}
_ROWS_PER_CLASS = 40
_FRESH_ROWS_PER_CLASS = 20_000
_PIXELS = 500


def run(setup: Setup) -> Findings:
    output = Output(setup.out)
    output.figures("figure-2", [_triangle(title, costs) for title, costs in _TRIANGLES.items()])
    output.figures("figure-3", [_lines("A mixed equilibrium", 0.4), _lines("A pure equilibrium", 1.5)])
    facts = {}
    for done, (number, (generator, costs, description)) in enumerate(_EXAMPLES.items()):
        progress.report(f"Figure {number}", done / len(_EXAMPLES))
        panels, facts[f"figure-{number}"] = _example(generator, np.array(costs, float), description, setup.first_seed)
        output.figures(f"figure-{number}", panels)
    header = ["Figure", "Adversary's share of class 1 in the band", "Game's cost on new rows", "Real cost on them"]
    rows = [[name.removeprefix("figure-"), *(f"{value:.4f}" for value in own.values())] for name, own in facts.items()]
    output.table("games", "What the models of Figs. 4 to 6 play, and pay", [header, *rows])
    output.say("Both costs are the randomised predictor's. Theorem 4 makes the first a bound only under its condition.")
    return output.findings(facts)


def _grid(region: Region) -> tuple[Floats, Floats]:
    steps = (np.arange(_PIXELS) + 0.5) / _PIXELS
    left, right, bottom, top = region
    x, y = np.meshgrid(left + (right - left) * steps, bottom + (top - bottom) * steps)
    return x, y


def _triangle(title: str, costs: list[list[int]]) -> Figure:
    """Fig. 2: the predictor's least expected cost against each mixture of three labels."""
    sheet = CostSheet.of(costs, ["1", "2", "3"])
    return replace(objective_triangle(sheet.factors, np.zeros(3), Palette(Style(), sheet)), title=title)


def _lines(title: str, lead: float) -> Figure:
    """Fig. 3: what the adversary maximises when the second class's potential leads by `lead`."""
    figure = objective_lines(_PALETTE.costs.factors, np.array([0, lead]), _PALETTE)
    return replace(figure, title=f"{title}: ψ₂ − ψ₁ = {lead:g}")


def _example(generator: str, costs: Floats, description: str, seed: int) -> tuple[list[Figure], dict[str, float]]:
    """Figs. 4 to 6: both strategies of a linear model, and the figures that the paper's text claims for them."""
    population = GENERATORS[generator].population(2, 0.5)
    X, y = population.sample([_ROWS_PER_CLASS] * 2, 2 * seed)
    model = AdversarialClassifier(CostMatrix(costs, rows="predicted"), features="linear", alpha=1e-4, tol=1e-6)
    model.fit(X, y)
    low, high = X.min(axis=0) - 0.4, X.max(axis=0) + 0.4
    region = (low[0], high[0], low[1], high[1])
    plane = model.equilibrium(np.column_stack([axis.ravel() for axis in _grid(region)]))
    panels = [
        _strategy(f"{player}: {description}", strategy[:, 1], region, X, y)
        for player, strategy in (("Adversary", plane.adversary), ("Predictor", plane.predictor))
    ]
    fresh_X, fresh_y = population.sample([_FRESH_ROWS_PER_CLASS] * 2, 2 * seed + 1)
    fresh = model.equilibrium(fresh_X)
    return panels, {
        "adversary_in_band": float(plane.adversary[plane.adversary.min(axis=1) > 1e-6, 0].mean()),
        "game_cost": float(fresh.expected_cost.mean()),
        "real_cost": float((fresh.predictor * costs.T[fresh_y]).sum(axis=1).mean()),
    }


def _strategy(title: str, second: Floats, region: Region, X: Floats, y: Ints) -> Figure:
    first_tint, second_tint = (mix_colours(_PALETTE.paper, _PALETTE.colour(j), 0.55) for j in range(2))
    colours = [first_tint, _PALETTE.paper, second_tint]
    planes = [np.interp(second, [0, 0.5, 1], channel) for channel in zip(*map(rgb_channels, colours), strict=True)]
    rgba = np.column_stack([*planes, np.full(len(second), 255)]).round().astype(np.uint8)
    points = [
        Points(X[y == j, 0], X[y == j, 1], _PALETTE.colour(j), _PALETTE.shape(j), edge=_PALETTE.ink) for j in range(2)
    ]
    return Figure(
        title,
        Axis("x1", region[:2]),
        Axis("x2", region[2:]),
        [Image(rgba.reshape(_PIXELS, _PIXELS, 4), region), *points],
        [Key(f"Class {j + 1}", _PALETTE.colour(j), _PALETTE.shape(j)) for j in range(2)],
        ColourBar("Probability of playing class 2", colours, (0, 1)),
    )
