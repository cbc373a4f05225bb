"""A draw is one training sample with its test rows. Repeated draws show how much a method owes to luck."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.errors import InputError
from csviz.common.progress import quietly, watching_with
from csviz.data.dataset import Dataset, Recipe
from csviz.data.generators import LARGE_SAMPLE, generate, labels_of_generated_classes, with_new_training_sample
from csviz.evaluation.compare_models import DEFAULT_REPEATS, make_splits
from csviz.evaluation.comparison_results import MAX_REPEATS, Plan, has_one_split
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.stages import Stages
from csviz.experiment.table_model import TableModel

DRAWS_ON_A_MAP = 10
_GENERATED_DRAWS = 10  # more than the splits of a file, since these are quick and each is wholly new


@dataclass(frozen=True, eq=False)
class Draw:
    """An experiment with the indices of the rows to train on and to test on."""

    experiment: Experiment
    train_rows: Ints
    test_rows: Ints
    number: int = 0  # from 0, among the draws of a study

    def random_generator(self) -> np.random.Generator:
        """Return a generator that depends on the experiment's seed and this draw's number alone."""
        return np.random.default_rng([self.experiment.seed, self.number])

    def with_data(self, data: Dataset) -> "Draw":
        """Return the draw on a changed copy of its data."""
        return replace(self, experiment=replace(self.experiment, data=data))

    def with_sample_of(self, n_rows: int) -> "Draw":
        """Return the draw with a stratified sample of its training rows. A larger sample contains every smaller one."""
        shuffled = self.random_generator().permutation(self.train_rows)
        labels = self.experiment.data.y[shuffled]
        # Each class is spread evenly over the order, and its first row comes first.
        positions = np.zeros(len(shuffled))
        for label in np.unique(labels):
            is_member = labels == label
            positions[is_member] = np.linspace(0, 1, is_member.sum(), endpoint=False)
        sample = shuffled[np.argsort(positions, kind="stable")[:n_rows]]
        return replace(self, train_rows=np.sort(sample))


def with_guards_settled(experiment: Experiment) -> Experiment:
    """Return the experiment with its features and its split fixed as they are on the data that the user gave.

    Otherwise a column that gives the label away could pass for harmless once some labels are made wrong.
    """
    withheld = () if experiment.costs_are_features else experiment.leaking_cost_columns
    features = [name for name in experiment.data.features if name not in withheld]
    data = experiment.data.with_features(features) if withheld else experiment.data
    return replace(experiment, data=data, costs_are_features=True, split=experiment.split_in_use)


def with_fresh_rows(experiment: Experiment, min_training_rows: int = 0) -> Experiment:
    """Return an experiment on generated data with at least so many training rows, and with fresh rows to test on.

    An experiment on any other data is returned as it is.
    """
    data = experiment.data
    recipe = data.origin
    if not isinstance(recipe, Recipe) or (data.fresh_rows and data.own_rows >= min_training_rows):
        return experiment
    rows_per_class = max(recipe.rows_per_class, math.ceil(min_training_rows / recipe.classes))
    larger = generate(replace(recipe, rows_per_class=rows_per_class, fresh_rows=recipe.fresh_rows or LARGE_SAMPLE))
    labels = labels_of_generated_classes(data)[larger.y]
    return replace(experiment, data=replace(larger, features=data.features, classes=data.classes, y=labels))


def make_draws(experiment: Experiment, plan: Plan, *, is_random: bool) -> list[Draw]:
    """Return a study's draws: new samples of generated data, or else new splits.

    Fixed test rows allow only one split. It is repeated if the study `is_random`, and so differs from draw to draw.
    """
    if experiment.data.fresh_rows:
        plan = replace(plan, repeats=plan.repeats or _GENERATED_DRAWS)
    splits = make_splits(experiment, plan)
    if is_random and has_one_split(experiment):
        splits *= plan.repeats or DEFAULT_REPEATS
    return [Draw(_resampled(experiment, number), *rows, number) for number, rows in enumerate(splits)]


def _resampled(experiment: Experiment, number: int) -> Experiment:
    """Return the experiment with a new training sample, if it has fresh rows."""
    if not experiment.data.fresh_rows:
        return experiment
    return replace(experiment, data=_data_of_draw(experiment, number))


def _data_of_draw(experiment: Experiment, number: int) -> Dataset:
    """Return generated data with the training sample that the experiment's seed and a draw's number choose."""
    return with_new_training_sample(experiment.data, experiment.seed * MAX_REPEATS + number)


def models_of_other_draws(result: Result, *, isolate: bool = False) -> Iterator[tuple[TableModel, ...]]:
    """Yield a growing tuple of the result's model, trained with the same settings on other samples.

    Generated data is drawn anew. Of other data each model gets a random half of the training rows, because fits to
    halves scatter round the fit to the whole as much as fits to new samples of full size would. For `isolate`,
    see `run`.
    """
    experiment = with_guards_settled(result.experiment)
    rows = result.train.rows
    chosen = result.stages.choose(result.experiment, rows)
    models: list[TableModel] = []
    for number in range(DRAWS_ON_A_MAP):
        draw = Draw(experiment, rows, rows[:0], number)
        if isinstance(experiment.data.origin, Recipe):
            draw = draw.with_data(_data_of_draw(experiment, number))
        else:
            draw = draw.with_sample_of(max(len(rows) // 2, len(experiment.data.classes)))
        with suppress(InputError), quietly(), watching_with(uses_processes=isolate):  # a sample may not keep a limit
            models.append(Stages().fit(draw.experiment, draw.train_rows, chosen))
        yield tuple(models)
