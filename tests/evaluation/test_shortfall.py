"""The reason that is given where a paper's model is no cheaper than its baseline."""

import re
from dataclasses import replace

import numpy as np
import pytest

from csviz.costs.cell import Cell
from csviz.evaluation.baselines import cost_blind, mixture_pair
from csviz.evaluation.shortfall import game_shortfall, mixture_shortfall
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run


def paid(result, costs, part):
    outcome = result.outcome(part)
    return costs.factors[outcome.decisions, outcome.actual].mean()


@pytest.mark.parametrize("cost", [1, 1.05, 1.2, 0.8, 6])
def test_the_game_has_a_reason_exactly_when_it_is_no_cheaper(cost):
    experiment = EXAMPLES["opening"].experiment()
    costs = experiment.costs.with_cell(0, 3, Cell(cost))
    result = run(experiment.with_costs(costs))
    blind = cost_blind(result)
    reason = game_shortfall(result, blind)
    assert bool(reason) == (paid(result, costs, "test") >= paid(blind, costs, "test"))
    assert ("every mistake counts the same" in reason) == (cost == 1)
    if share := re.search(r"change (\d+)% of", reason):
        assert int(share[1]) == round(100 * np.mean(result.test.decisions != blind.test.decisions))


@pytest.mark.parametrize("seed", range(3))
def test_the_mixture_is_said_to_overfit_only_if_it_did_better_in_training(seed):
    example = EXAMPLES["mansjur"]
    experiment = replace(example, recipe=replace(example.recipe, seed=seed)).lesson().steps[0].experiment
    baseline, result = mixture_pair(run(experiment))
    gain = {
        part: paid(baseline, experiment.costs, part) - paid(result, experiment.costs, part)
        for part in ("train", "test")
    }
    reason = mixture_shortfall(result, baseline)
    assert bool(reason) == (gain["test"] <= 0)
    assert ("does not carry over" in reason) == (gain["test"] <= 0 < gain["train"])
    assert ("as printed" in reason) == (max(gain.values()) <= 0)
