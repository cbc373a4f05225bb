from dataclasses import replace

import numpy as np
import pytest

from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run
from csviz.figures.figure import Boxes, Line
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import draw


@pytest.fixture(scope="module")
def scene():
    example = EXAMPLES["ranges"]
    few = replace(example, recipe=replace(example.recipe, fresh_rows=600))  # with many, not every threshold is tried
    return Scene(run(few.experiment()), Viewpoint(cell=(0, 1)))


def lines(figure):
    return [layer for layer in figure.layers if isinstance(layer, Line)]


def test_the_widest_gap_across_the_only_range_is_the_worst_regret(scene):
    midpoint, best, chosen = lines(draw("cost-curve", scene))
    found = scene.result.model.finding.regret.least
    assert (best.x[0], best.x[-1]) == (5, 50)
    assert (chosen.y - best.y).min() > -1e-12 and np.allclose(np.diff(chosen.y, 2), 0)
    assert [(rule.y - best.y).max() for rule in (chosen, midpoint)] == pytest.approx(
        [found.regret, found.midpoint_regret]
    )


def test_the_normalised_curve_is_the_least_cost_of_any_threshold(scene):
    figure, outcome = draw("drummond-holte", scene), scene.outcome
    _, best, chosen = lines(figure)
    ill, chance = outcome.actual == 1, outcome.belief[:, 1]

    def cost(called_ill):
        return best.x * np.mean(~called_ill[ill]) + (1 - best.x) * np.mean(called_ill[~ill])

    assert best.y == pytest.approx(np.min([cost(chance >= cut) for cut in (*chance, 2)], axis=0))
    assert chosen.y == pytest.approx(cost(outcome.decisions == 1)[[0, -1]])
    band = next(layer for layer in figure.layers if isinstance(layer, Boxes)).regions[0][:2]
    assert band == pytest.approx([miss * ill.sum() / (miss * ill.sum() + (~ill).sum()) for miss in (5, 50)])


def test_the_hatching_runs_between_the_thresholds_of_the_two_ends(scene):
    hatch = lines(draw("predictor", scene))[-1]
    ends = np.column_stack([hatch.x, hatch.y])[np.isfinite(hatch.x)]
    healthy, ill = scene.result.model.predict_proba(ends).T
    assert np.quantile(np.log(healthy / ill), [0.25, 0.75]) == pytest.approx(np.log([5, 50]), abs=0.3)
