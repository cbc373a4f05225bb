from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from csviz.common.errors import InputError
from csviz.common.processes import shut_down
from csviz.costs.presets import random_costs
from csviz.data.dataset import Recipe
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Comparison, Plan
from csviz.evaluation.trials import Trial
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.readers.loading import dataset_from_text

EXPERIMENT = Experiment.start(generate(Recipe("rings", rows_per_class=60, classes=2, overlap=0.5)))


def final(plan, experiment=EXPERIMENT, **options):
    return list(compare(experiment, plan, **options))[-1]


def numbers(comparison):
    return [(one.name, one.mean_cost, one.interval, one.difference_interval) for one in comparison.standings]


@pytest.mark.parametrize("split", [Split(), Split("folds", folds=3)])
def test_one_round_costs_what_running_the_experiment_does(split):
    experiment = replace(EXPERIMENT, split=split, model="gmm")
    (standing,), outcome = final(Plan(("gmm",), repeats=1), experiment).standings, run(experiment).test
    assert standing.mean_cost == pytest.approx(outcome.mean_cost)
    if split.kind == "random":
        assert standing.interval == pytest.approx(outcome.interval)


def test_paired_interval_is_nadeau_and_bengios():
    def trials(costs):
        return tuple(
            Trial(np.arange(30), 70, np.full(30, cost), np.array([cost]), (0, 0), (0, 1), 1, (), True, None)
            for cost in costs
        )

    cheap, dear = np.array([0.2, 0.3, 0.25, 0.21]), np.array([0.3, 0.32, 0.4, 0.25])
    comparison = Comparison(EXPERIMENT, Plan(("svm", "gmm")), 4, {"svm": trials(dear), "gmm": trials(cheap)})
    spread = np.sqrt((1 / 4 + 30 / 70) * np.var(dear - cheap, ddof=1))
    assert comparison.standings[0].difference_interval == pytest.approx(
        stats.t.interval(0.95, 3, (dear - cheap).mean(), spread)
    )
    assert comparison.best.name == "gmm"
    assert "cannot tell it apart from “SVM, least risk”" in comparison.verdict


def test_results_fill_in_and_a_failure_sinks_nothing_else():
    settings = {"gmm": {"n_components": 0}, "boosting": {"ridge": 0}}
    steps = list(compare(replace(EXPERIMENT, settings=settings), Plan(("gmm", "boosting", "cost-blind"), repeats=4)))
    shares = [step.share_done for step in steps]
    assert shares[0] == 0 and shares == sorted(set(shares)) and steps[-1].finished
    assert steps[0].verdict == "No results yet." and steps[3].verdict.startswith("So far")
    failed, linear, quadratic = steps[-1].standings
    assert "n_components" in failed.error and failed.mean_cost is None
    assert linear.is_clearly_worse and quadratic is steps[-1].best
    assert "clearly cheaper than “Guess-averse boosting”" in steps[-1].verdict
    assert [row[0] for row in steps[-1].table()[1:]] == [quadratic.title, linear.title, failed.title]
    assert quadratic.result.experiment.model == "cost-blind"


def test_tiny_data_gets_possible_intervals_and_a_word_on_the_untested_class():
    rows = [f"{number % 5},{label}" for number, label in enumerate("aaaaaabbbbbc")]
    experiment = Experiment.start(dataset_from_text("\n".join(["x,class", *rows])))
    comparison = final(Plan(("gmm", "cost-blind"), folds=2), experiment)
    assert all(0 <= one.interval[0] < one.interval[1] <= 1 for one in comparison.standings)
    assert "no test rows of 'c'" in comparison.verdict


def test_random_costs_are_averaged():
    experiment, costs = replace(EXPERIMENT, model="gmm"), []
    for seed in range(3):
        costs.append(
            run(experiment.with_costs(experiment.costs.with_class_costs(random_costs(2, seed)))).test.mean_cost
        )
    assert final(Plan(("gmm",), repeats=1, random_costs=3)).best.mean_cost == pytest.approx(np.mean(costs))


def test_numbers_do_not_depend_on_the_workers():
    plan = Plan(("adversarial", "gmm", "csova"), repeats=2, random_costs=2)
    alone = numbers(final(plan))
    try:
        assert numbers(final(replace(plan, jobs=2))) == alone
        assert numbers(final(plan, isolate=True)) == alone
    finally:
        shut_down()


def test_repeats_on_fresh_rows_draw_new_training_samples_and_the_interval_allows_for_them():
    experiment = Experiment.start(generate(Recipe("rings", 20, 2, overlap=0.5, fresh_rows=4000)))
    comparison = final(Plan(("cost-blind", "boosting"), repeats=4), experiment)
    costs = [trial.mean_costs[0] for trial in comparison.trials["cost-blind"]]
    assert len(costs) == 4 and np.ptp(costs) > 0 and costs[0] == run(experiment.with_model("cost-blind")).test.mean_cost
    assert max(costs) < 0.4, "each new row must come from its own class"
    low, high = stats.t.interval(0.95, 3, np.mean(costs), stats.sem(costs))
    assert comparison.standings[0].interval[0] < low and comparison.standings[0].interval[1] > high
    assert "4 training samples and 4,000 test rows" in comparison.verdict


@pytest.mark.parametrize("experiment", [EXPERIMENT, replace(EXPERIMENT, split=Split("latest"))])
def test_one_training_sample_never_makes_a_method_clearly_cheaper(experiment):
    experiment = experiment.with_data(generate(Recipe("rings", 500, 2, overlap=0.3)))
    comparison = final(Plan(("cost-blind", "boosting"), repeats=1), experiment)
    linear = comparison.standings[1]
    assert linear.difference_interval[0] > 0 and not linear.is_clearly_worse
    assert "clearly" not in comparison.verdict and "trained once" in comparison.verdict


def test_bad_plans_are_refused():
    for fields in ({"models": ()}, {"models": ("svm", "svm")}, {"models": ("shrub",)}, {"repeats": 0}, {"jobs": 0}):
        with pytest.raises(InputError):
            Plan(**{"models": ("svm",), **fields})
    with pytest.raises(InputError, match="rows to test on"):
        final(Plan(("svm",)), replace(EXPERIMENT, split=Split(test_fraction=0)))
