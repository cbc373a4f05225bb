"""What each step of each example says is true of its result, on samples other than the one that it opens with too."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from sklearn.svm import SVC

from csviz.common.text import format_number
from csviz.data.editing import without_fresh_rows, without_rows
from csviz.evaluation.baselines import bayes_rule, cost_blind, mixture_pair
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.figures.scene import Scene
from csviz.lessons.lesson import Step
from csviz.papers import game_figures
from csviz.readers.costs.cells import parse_cell

SEEDS = range(4)
MISSED = (0, 1)
CLAIMS = {}


@dataclass
class Shown:
    """A step and a result, with the test rows' numbers counted afresh from the decisions."""

    step: Step
    result: Result

    @property
    def test(self):
        return self.result.test

    @property
    def words(self):
        result = self.result
        mixtures = mixture_pair(result) if result.experiment.model == "gmm" else None
        scene = Scene(
            result, self.step.viewpoint, blind=cost_blind(result), bayes=bayes_rule(result), mixtures=mixtures
        )
        return self.step.words(scene, self.step.tab)

    @property
    def accuracy(self):
        return np.mean(self.test.decisions == self.test.actual)

    @property
    def blind_cost(self):
        return cost_blind(self.result).priced_like(self.result).mean_cost

    @property
    def at_probe(self):
        return self.result.model.respond(np.array([self.step.viewpoint.probe]), {})

    def count(self, action, actual):
        return int(np.sum((self.test.decisions == action) & (self.test.actual == actual)))

    def share(self, action, actual):
        return np.mean(self.test.decisions[self.test.actual == actual] == action)

    def edited(self, experiment):
        return Shown(self.step, run(experiment, self.result.stages))

    def after(self, cell, typed):
        experiment = self.result.experiment
        return self.edited(experiment.with_costs(experiment.costs.with_cell(*cell, parse_cell(typed, []))))

    def says(self, *phrases):
        words = self.words
        assert [phrase for phrase in phrases if phrase not in words] == [], words


def claim(check):
    CLAIMS[check.__name__.replace("_", "-")] = check
    return check


def band(outcome):
    """The rows at which the adversary mixes its labels."""
    return outcome.belief.max(axis=1) < 0.99


def mix_in_words(shares, classes):
    played = [(share, name) for share, name in zip(shares, classes, strict=True) if share > 1e-6]
    return ", ".join(f"{share:.0%} {name}" for share, name in played) if len(played) > 1 else f"only {played[0][1]}"


@claim
def opening(even, dear, adversary):
    even.says("costs 1.", f"happens to {even.count(0, 3)} of the 512 test rows", f"mistake to {even.count(3, 0)}.")
    dragged = even.after((0, 3), "4")
    dragged.says("costs 4.", f"happens to {dragged.count(0, 3)} of")
    assert dear.count(0, 3) < 0.5 * even.count(0, 3) and dear.count(3, 0) > even.count(3, 0)
    dear.says(f"A in {dear.count(0, 3)} row", f"against {even.count(0, 3)} for", f"D in {dear.count(3, 0)}, against")
    assert dear.test.mean_cost < dear.blind_cost
    adversary.says(f"plays {mix_in_words(adversary.at_probe.belief[0], 'ABCD')}:")


@claim
def disease(even, dear):
    assert even.accuracy > dear.accuracy + 0.03 and even.share(*MISSED) > max(0.4, 2 * dear.share(*MISSED))
    assert dear.blind_cost > 1.5 * dear.test.mean_cost
    even.says(f"right for {even.accuracy:.1%}", f"misses {even.share(*MISSED):.0%}", "right for 95.0%.")
    dear.says(f"misses {dear.share(*MISSED):.0%} of the ill, against {even.share(*MISSED):.0%}")
    dear.says(f"{dear.accuracy:.1%}, against {even.accuracy:.1%}", f"against {format_number(dear.blind_cost)}.")


@claim
def grading(even, uneven):
    too_low = [np.sum(one.test.decisions < one.test.actual) for one in (even, uneven)]
    too_high = np.sum(uneven.test.decisions > uneven.test.actual)
    assert too_high > 3 * too_low[1] and too_low[0] > 2 * too_low[1]
    even.says("II costs 1,", f"{too_low[0]:,} rows are graded too low")
    uneven.says("II costs 3,", "IV costs 1.", f"{too_low[1]:,} rows are graded too low, and {too_high:,} too high")


@claim
def refer(usual, cheap):
    referred = usual.test.decisions == 2
    doubt = bayes_rule(usual.result).test.belief.min(axis=1)
    assert 0.15 < referred.mean() < 0.45 and doubt[referred].mean() > 3 * doubt[~referred].mean()
    for one in (usual, cheap):
        share = np.mean(one.test.decisions == 2)
        one.says("whatever the truth", f"refers {share:.0%}", f"right for {one.accuracy / (1 - share):.1%}")
    assert cheap.test.workload[2] > 1.2 * referred.mean()
    usual.after((2, 0), "0.75").says("0.75 for an A and 0.2 for a B")


@claim
def limits(free, limited, chart):
    assert free.share(*MISSED) > 0.15 and 0.025 < limited.share(*MISSED) < 0.08
    free.says(f"misses {free.share(*MISSED):.1%}", f"alarm for {free.share(1, 0):.1%}")
    price = 1 + limited.result.model.surcharges[MISSED]
    limited.says("at most 5%", f"cost {format_number(price)}, not 1", f"misses {limited.share(*MISSED):.1%}")
    assert np.mean(free.after(MISSED, str(price)).test.decisions == limited.test.decisions) > 0.999
    added = float(chart.words.partition(" adds ")[2].split()[0])
    assert added == pytest.approx(limited.test.mean_cost - free.test.mean_cost, abs=0.03)
    limited.edited(limited.result.experiment.with_limit(MISSED, 0.5)).says("a limit of 50% on misses with no help")


@claim
def ranges(wide, narrow):
    def open_share(one, low, high):
        chance = one.test.probabilities[:, 1]
        return np.mean((chance * low < 1 - chance) & (chance * high > 1 - chance))

    assert 0 < 2 * open_share(narrow, 10, 20) < open_share(wide, 5, 50) < 0.5
    wide.says("between 5 and 50", f"holds {open_share(wide, 5, 50):.0%}")
    narrow.says("between 10 and 20", f"holds {open_share(narrow, 10, 20):.0%}")
    assert wide.after(MISSED, "7").words == ""


@claim
def formulas(small, large, every):
    for one, amount in ((small, 400), (large, 4000)):
        threshold = 150 / (150 + 0.6 * amount)
        one.says(f"loan of {amount:,}.", f"loses {0.6 * amount:,.0f},", f"tops {threshold:.0%}")
        response = one.result.model.respond(one.result.data.X, {"amount": float(amount)})
        assert np.array_equal(response.decisions == 1, response.probabilities[:, 1] > threshold)
    amounts = every.result.data.column("amount").values[every.test.rows]
    smaller, larger = (every.test.decisions[(amounts > np.median(amounts)) == side].mean() for side in (False, True))
    assert larger > smaller + 0.05
    every.says(f"{smaller:.0%} of the smaller", f"{larger:.0%} of the larger")


@claim
def spirals(quadratic, kernel):
    assert kernel.accuracy > 0.9 and quadratic.test.mean_cost > 2 * kernel.test.mean_cost
    quadratic.says("Quadratic", f"cost is {format_number(1 - quadratic.accuracy)} a row")
    kernel.says("RBF", f"cost is {format_number(1 - kernel.accuracy)} a row")


@claim
def asif_eq1(printed, lowered, game):
    assert not np.any(printed.test.decisions == 3) and np.mean(lowered.test.decisions == 3) > 0.1
    printed.says("never needed", "predicted for 0%", f"{printed.share(0, 3):.0%} are called A")
    for one in (lowered, printed.after((3, 2), "0")):
        one.says("when the truth is C.", f"predicted for {np.mean(one.test.decisions == 3):.0%}")
        assert "never" not in one.words
    game.says(f"adversary plays {mix_in_words(game.at_probe.belief[0], 'ABCD')},")


@claim
def asif_fig2(*steps):
    assert 5 <= len(np.unique(steps[0].test.belief.round(4), axis=0)) <= 7  # the dot hops among a few points
    for one in steps:
        belief = one.at_probe.belief[0]
        place = ("a corner", "on an edge", "inside the triangle")[np.sum(belief > 1e-6) - 1]
        one.says(f"{place}: {mix_in_words(belief, 'ABC')}.")


@claim
def asif_fig3(near, far, uneven):
    near.says("where they cross: 50% A, 50% B")
    far.says("at one end: only B")
    uneven.says("where they cross: 25% A, 75% B")
    for one, share in ((near, 0.5), (far, 0), (uneven, 0.25)):
        shares = np.linspace(0, 1, 101)
        costs = one.result.experiment.costs.factors + one.at_probe.potentials[0]
        assert shares[(costs @ [shares, 1 - shares]).min(axis=0).argmax()] == pytest.approx(share)


@claim
def asif_fig4(hard, soft):
    hard.says("holds no training row", "support vector machine")
    train = hard.result.train
    X = hard.result.data.X[train.rows]
    lead = np.diff(train.potentials)[:, 0]
    assert np.abs(lead).min() == pytest.approx(1, abs=0.03)
    machine = SVC(kernel="linear", C=1e6).fit((X - X.mean(axis=0)) / X.std(axis=0), train.actual)
    assert np.corrcoef(lead, machine.decision_function((X - X.mean(axis=0)) / X.std(axis=0)))[0, 1] > 0.99
    n_inside = np.sum(np.abs(np.diff(soft.result.train.potentials)) < 0.98)
    assert n_inside > 5
    soft.says(f"holds {n_inside} of the 80 training rows")


def check_band(maps, section, first_share):
    mixes = band(maps.test)
    assert mixes.mean() > 0.15 and maps.test.belief[mixes, 0] == pytest.approx(first_share)
    assert np.ptp(maps.result.experiment.costs.factors @ [first_share, 1 - first_share]) == 0
    maps.says(f"class 1 with probability {first_share:.2f}", f"holds {mixes.mean():.0%} of")
    lead = np.diff(maps.test.potentials[mixes])[:, 0]
    assert abs(np.corrcoef(lead, maps.test.preference[mixes, 1])[0, 1]) == pytest.approx(1)  # a ramp
    section.says(f"plateau at {1 - first_share:.2f}")


@claim
def asif_fig5(maps, section):
    check_band(maps, section, 0.5)


@claim
def asif_fig6(maps, section):
    check_band(maps, section, 0.25)
    maps.after((1, 0), "9").says("for class 1 costs 9", "class 1 with probability 0.10")


@claim
def mansjur(printed, corrected, taught):
    baseline = printed.edited(printed.result.experiment.with_model("gmm-baseline")).test.mean_cost
    for one in (printed, corrected, taught):
        one.says(f"costs {one.test.mean_cost:.3f} a row, against the baseline's {baseline:.3f}")
        assert ("No cheaper" in one.words) == (one.test.mean_cost >= baseline)
        assert one.result.model.estimator.rule_.taught == (one is taught) == ("not in the paper" in one.words)
    printed.says("paper's own training")
    assert taught.test.mean_cost < corrected.test.mean_cost < baseline


@cache
def steps_of(name, seed):
    example = EXAMPLES[name]
    stages = Stages()
    lesson = replace(example, recipe=replace(example.recipe, seed=seed)).lesson()
    return [Shown(step, run(step.experiment, stages)) for step in lesson.steps]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_step_makes_its_point_in_words_that_are_true(name, seed):
    steps = steps_of(name, seed)
    assert 2 <= len(steps) <= 4 and all(shown.result.converged for shown in steps)
    CLAIMS[name](*steps)


def test_the_crosses_of_fig_2_are_where_its_exercises_say():
    assert [np.sum(shown.at_probe.belief > 1e-6) for shown in steps_of("asif-fig2", 0)] == [1, 2, 3]


def test_words_leave_when_a_class_has_no_rows():
    shown = steps_of("disease", 0)[0]
    data = without_fresh_rows(shown.result.data)
    healthy_only = without_rows(data, np.flatnonzero(data.y == 1))
    assert shown.edited(shown.result.experiment.with_data(healthy_only)).words == ""


def test_words_leave_when_their_subject_or_their_picture_goes():
    first, second, _ = steps_of("opening", 0)
    experiment = first.result.experiment
    for other in (experiment.renamed("D", "dog"), experiment.with_model("gmm-baseline"), experiment.with_new_action()):
        assert first.edited(other).words == ""
    scene = Scene(second.result, second.step.viewpoint)
    assert second.step.words(scene, "Surfaces") and not second.step.words(scene, "Game")
    assert not second.step.words(replace(scene, viewpoint=scene.viewpoint.with_layer("blind", False)), "Surfaces")


@pytest.mark.parametrize("number", [4, 5, 6])
def test_figs_4_to_6_have_the_rows_region_order_and_surface_of_reproduce(number):
    shown = steps_of(f"asif-fig{number}", 0)[0]
    view = shown.step.viewpoint
    (left, _), _ = game_figures._run_example(EXAMPLES[f"asif-fig{number}"], "", seed=0)
    train = shown.result.train
    first_class = shown.result.data.X[train.rows][train.actual == 0]
    assert np.array_equal(np.sort(left.layers[1].x), np.sort(first_class[:, 0]))
    assert view.region == (*left.x.span, *left.y.span)
    assert left.title.startswith("Adversary") and view.adversary_first
    assert left.colour_bar.label.endswith(shown.result.data.classes[view.alone])


def test_each_example_has_a_title_of_its_own():
    assert len({example.title for example in EXAMPLES.values()}) == len(EXAMPLES)
