"""Reproduces Asif et al.'s Figs. 2 to 6, from the games and from trained models."""

from dataclasses import replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.costs.matrix import CostMatrix
from csviz.costs.sheet import CostSheet
from csviz.data.generators import GENERATORS
from csviz.estimators.classifiers import AdversarialClassifier
from csviz.examples.catalog import EXAMPLES
from csviz.examples.example import Example, training_region
from csviz.figures.figure import Axis, Figure, Key, Points, Region
from csviz.figures.maps.scales import class_scale
from csviz.figures.maps.shading import as_image, colours_on_scale
from csviz.figures.palette import Palette
from csviz.figures.scene import Style
from csviz.figures.views.objective import objective_lines, objective_triangle
from csviz.papers.catalog import Findings, Setup
from csviz.papers.output import Output

_PALETTE = Palette(Style(), CostSheet.zero_one(["1", "2"]))
_TRIANGLES = {
    "Zero-one costs": [[0, 1, 1], [1, 0, 1], [1, 1, 0]],
    "[0 2 3; 2 0 1; 1 3 0], predicted by actual": [[0, 2, 3], [2, 0, 1], [1, 3, 0]],
}
_DESCRIPTIONS = {4: "separable, zero-one costs", 5: "not separable, zero-one costs", 6: "predicting 2 for a 1 costs 3"}
_TEST_ROWS_PER_CLASS = 20_000
_PIXELS = 500  # along each side of a map
_MIN_MIXED_PROBABILITY = 1e-6  # the band is where the adversary plays both classes more often than this


def run(setup: Setup) -> Findings:
    """Write the five figures, and a table of what the trained models play and pay."""
    output = Output(setup.out)
    output.figures("figure-2", [_triangle_figure(title, costs) for title, costs in _TRIANGLES.items()])
    output.figures("figure-3", [_lines_figure("A mixed equilibrium", 0.4), _lines_figure("A pure equilibrium", 1.5)])
    facts = {}
    for n_done, (number, description) in enumerate(_DESCRIPTIONS.items()):
        progress.report(f"Figure {number}", n_done / len(_DESCRIPTIONS))
        panels, measures = _run_example(EXAMPLES[f"asif-fig{number}"], description, setup.first_seed)
        facts[f"figure-{number}"] = measures
        output.figures(f"figure-{number}", panels)
    header = ["Figure", "Adversary's share of class 1 in the band", "Game's cost on new rows", "Real cost on them"]
    rows = [
        [name.removeprefix("figure-"), *(f"{value:.4f}" for value in measures.values())]
        for name, measures in facts.items()
    ]
    output.table("games", "What the models of Figs. 4 to 6 play, and pay", [header, *rows])
    output.say("Both costs are the randomised predictor's. Theorem 4 makes the first a bound only under its condition.")
    return output.findings(facts)


def _pixel_centres(region: Region) -> Floats:
    """Return the centres of a map's pixels, row by row, with shape (n_pixels, 2)."""
    steps = (np.arange(_PIXELS) + 0.5) / _PIXELS
    left, right, bottom, top = region
    x, y = np.meshgrid(left + (right - left) * steps, bottom + (top - bottom) * steps)
    return np.column_stack([x.ravel(), y.ravel()])


def _triangle_figure(title: str, costs: list[list[int]]) -> Figure:
    """Draw a panel of Fig. 2: the predictor's least expected cost against each mixture of three labels."""
    sheet = CostSheet.of(costs, ["1", "2", "3"])
    return replace(objective_triangle(sheet.factors, np.zeros(3), Palette(Style(), sheet)), title=title)


def _lines_figure(title: str, lead: float) -> Figure:
    """Draw a panel of Fig. 3: what the adversary maximises when the second class's potential leads by `lead`."""
    figure = objective_lines(_PALETTE.costs.factors, np.array([0, lead]), _PALETTE)
    return replace(figure, title=f"{title}: ψ₂ − ψ₁ = {lead:g}")


def _run_example(example: Example, description: str, seed: int) -> tuple[list[Figure], dict[str, float]]:
    """Train the linear model of one of Figs. 4 to 6. Return both players' maps, and the values the paper claims."""
    recipe = replace(example.recipe, seed=2 * seed, fresh_rows=0)
    population = GENERATORS[recipe.generator].population(recipe.classes, recipe.overlap)
    experiment = replace(example, recipe=recipe).experiment()
    X = experiment.data.X
    y = experiment.data.y
    costs = experiment.costs.factors
    model = AdversarialClassifier(CostMatrix(costs, rows="predicted"), **example.settings)
    model.fit(X, y)
    region = training_region(experiment.data)
    on_grid = model.equilibrium(_pixel_centres(region))
    panels = [
        _strategy_map(f"{player}: {description}", strategy[:, 1], region, X, y)
        for player, strategy in (("Adversary", on_grid.adversary), ("Predictor", on_grid.predictor))
    ]
    X_test, y_test = population.sample([_TEST_ROWS_PER_CLASS] * 2, 2 * seed + 1)
    on_test = model.equilibrium(X_test)
    in_band = on_grid.adversary.min(axis=1) > _MIN_MIXED_PROBABILITY
    real_costs = (on_test.predictor * costs.T[y_test]).sum(axis=1)
    return panels, {
        "adversary_in_band": float(on_grid.adversary[in_band, 0].mean()),
        "game_cost": float(on_test.expected_cost.mean()),
        "real_cost": float(real_costs.mean()),
    }


def _strategy_map(title: str, probabilities: Floats, region: Region, X: Floats, y: Ints) -> Figure:
    """Draw a player's `probabilities` (n_pixels,) of playing the second class, under the training rows."""
    scale = class_scale("Probability of playing class 2", _PALETTE, actual=1)
    pixels = colours_on_scale(probabilities, scale).reshape(_PIXELS, _PIXELS)
    points = [
        Points(X[y == j, 0], X[y == j, 1], _PALETTE.colour(j), _PALETTE.shape(j), edge=_PALETTE.ink) for j in range(2)
    ]
    return Figure(
        title,
        Axis("x1", region[:2]),
        Axis("x2", region[2:]),
        [as_image(pixels, region), *points],
        [Key(f"Class {j + 1}", _PALETTE.colour(j), _PALETTE.shape(j)) for j in range(2)],
        scale,
    )
