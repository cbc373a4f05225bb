"""What each example says to see and to try, on samples other than the one that it opens with too."""

from dataclasses import replace

import numpy as np
import pytest

from csviz.costs.sheet import CostSheet
from csviz.data.editing import with_points, without_fresh_rows
from csviz.evaluation.baselines import bayes_rule, cost_blind, mixture_pair
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run
from csviz.readers.costs.cells import parse_cell

SEEDS = range(4)
MISSED = (0, 1)
CLAIMS = {}


def claim(check):
    CLAIMS[check.__name__.replace("_", "-")] = check
    return check


def after(result, cell, typed):
    experiment = result.experiment
    return run(experiment.with_costs(experiment.costs.with_cell(*cell, parse_cell(typed, []))), result.stages)


def with_setting(result, name, value):
    return run(result.experiment.with_setting(name, value), result.stages)


def blind(result):
    return cost_blind(result).priced_like(result)


def band(outcome):
    """The rows at which the adversary mixes its labels."""
    return outcome.belief.max(axis=1) < 0.99


@claim
def opening(result):
    dragged = after(result, (0, 3), "4")
    assert (result.test.shares.diagonal() > 0.6).all()
    assert np.mean(result.test.decisions == bayes_rule(result).test.decisions) > 0.8
    assert np.mean(dragged.test.decisions != result.test.decisions) > 0.07
    assert dragged.test.confusion[0, 3] < 0.5 * result.test.confusion[0, 3]
    assert dragged.test.workload[0] < result.test.workload[0] and dragged.test.workload[3] > result.test.workload[3]


@claim
def disease(result):
    ours, theirs, even = result.test, blind(result), after(result, MISSED, "1").test
    assert theirs.accuracy > ours.accuracy + 0.03 and theirs.mean_cost > 1.5 * ours.mean_cost
    assert theirs.shares[MISSED] > 0.4
    assert even.accuracy > ours.accuracy + 0.03 and even.confusion[MISSED] > 2 * ours.confusion[MISSED]


@claim
def grading(result):
    even = run(result.experiment.with_costs(CostSheet.zero_one(result.data.classes))).test
    too_low, too_high = np.triu(result.test.confusion, 1).sum(), np.tril(result.test.confusion, -1).sum()
    assert too_high > 3 * too_low and np.triu(even.confusion, 1).sum() > 2 * too_low
    assert result.test.mean_cost < 0.9 * blind(result).mean_cost


@claim
def refer(result):
    referred, doubt = result.test.decisions == 2, bayes_rule(result).test.belief.min(axis=1)
    assert 0.15 < referred.mean() < 0.45 and doubt[referred].mean() > 3 * doubt[~referred].mean()
    assert after(result, (2, 0), "0.75").test.workload[2] < 0.8 * referred.mean()


@claim
def limits(result):
    tried = [run(result.experiment.with_limit(MISSED, share), result.stages) for share in (0.12, 0.05, 0.015)]
    costs, misses = np.transpose([(one.test.mean_cost, one.test.shares[MISSED]) for one in tried])
    first, second = np.diff(costs) / -np.diff(misses)
    assert 0.025 < result.test.shares[MISSED] < 0.08 and result.model.surcharges[MISSED] > 1
    assert 0 < first < second


@claim
def ranges(result):
    def open_share(one):
        low, high = (corner.respond(one.data.X, {}).decisions for corner in one.model.corners)
        return np.mean(low != high)

    narrowed = after(result, MISSED, "10..20")
    assert 0 < 2 * open_share(narrowed) < open_share(result) < 0.5
    assert narrowed.model.finding.regret.least.regret < 0.5 * result.model.finding.regret.least.regret


@claim
def formulas(result):
    small, large = (result.model.respond(result.data.X, {"amount": amount}).decisions for amount in (500.0, 4000.0))
    assert (large >= small).all() and large.mean() > small.mean() + 0.1


@claim
def spirals(result):
    assert (result.test.shares.diagonal() > 0.9).all()
    assert with_setting(result, "features", "quadratic").test.mean_cost > 2 * result.test.mean_cost


@claim
def asif_eq1(result):
    assert result.test.workload[3] == 0 and after(result, (3, 2), "0").test.workload[3] > 0.1


@claim
def asif_fig2(result):
    assert 5 <= len(np.unique(result.test.belief.round(4), axis=0)) <= 7


@claim
def asif_fig3(result):
    mixes, lead = band(result.test), np.abs(np.diff(result.test.potentials)[:, 0])
    assert result.test.belief[mixes] == pytest.approx(0.5) and result.test.belief[~mixes].max(axis=1) == pytest.approx(
        1
    )
    assert lead[mixes].max() <= lead[~mixes].min()


@claim
def asif_fig4(result):
    train, data = result.train, without_fresh_rows(result.data)
    lead = np.abs(np.diff(train.potentials)[:, 0])
    assert train.mean_cost == 0
    assert [lead[train.actual == label].min() for label in (0, 1)] == pytest.approx([1, 1], abs=0.03)
    inside = 0.25 * data.X[train.actual == 0][lead[train.actual == 0].argmin()]
    painted = run(result.experiment.with_data(with_points(data, {"x1": inside[:1], "x2": inside[1:]}, 0)))
    slopes = [np.ptp(np.diff(one.model.respond(data.X, {}).potentials)) for one in (result, painted)]
    assert slopes[1] > 1.1 * slopes[0]


@claim
def asif_fig5(result):
    mixes = band(result.test)
    assert mixes.mean() > 0.15 and result.test.belief[mixes] == pytest.approx(0.5)
    assert band(with_setting(result, "alpha", 0.3).test).mean() > 1.2 * mixes.mean()


@claim
def asif_fig6(result):
    even = after(result, (1, 0), "1").test
    assert result.test.belief[band(result.test), 0] == pytest.approx(0.25)
    assert even.belief[band(even)] == pytest.approx(0.5) and even.workload[1] > result.test.workload[1] + 0.05


@claim
def mansjur(result):
    one, three = (
        [mixture.test.mean_cost for mixture in mixture_pair(some)]
        for some in (result, with_setting(result, "n_components", 3))
    )
    assert bayes_rule(result).test.mean_cost < one[1] < one[0]
    assert np.less(three, one).all()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_makes_its_point(name, seed):
    example = EXAMPLES[name]
    result = run(replace(example, recipe=replace(example.recipe, seed=seed)).experiment())
    CLAIMS[name](result)
    if (best := bayes_rule(result)) and not result.experiment.costs.ranges:
        assert best.test.mean_cost <= result.test.mean_cost


def test_each_example_has_a_title_of_its_own():
    assert len({example.experiment().data.name for example in EXAMPLES.values()}) == len(EXAMPLES)
