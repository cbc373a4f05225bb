"""An `Example` describes a ready-made experiment and a lesson on it, without generating any rows until it is opened."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from csviz.constraints.limit import Limit
from csviz.costs.presets import PRESETS
from csviz.costs.sheet import CostSheet, Place
from csviz.data.dataset import Column, Dataset, Recipe
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.figures.figure import Region
from csviz.figures.scene import Viewpoint
from csviz.lessons.lesson import Lesson, Narrator, Step
from csviz.readers.costs.cells import parse_cell

_MAP_MARGIN = 0.4  # round the training rows, in the features' unit

Costs = str | list[list[float]]  # a preset's name, or [action, actual]


@dataclass(frozen=True)
class StepPlan:
    """One step of an example: its words, its view, and how its experiment differs from the example's own.

    `costs` and `limits` replace the example's, and `typed` and `settings` add to them.
    """

    narrator: Narrator
    exercise: str
    viewpoint: Viewpoint
    tab: str = "Surfaces"
    describes_picture: bool = True
    costs: Costs | None = None
    typed: Mapping[Place, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    limits: tuple[Limit, ...] | None = None


@dataclass(frozen=True)
class Example:
    """A ready-made experiment, and the steps of the lesson on it."""

    title: str
    recipe: Recipe
    costs: Costs
    steps: tuple[StepPlan, ...]
    model: str = "adversarial"
    settings: Mapping[str, Any] = field(default_factory=dict)
    classes: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()  # by default, the classes
    limits: tuple[Limit, ...] = ()
    typed: Mapping[Place, str] = field(default_factory=dict)  # cells that are not plain numbers
    amounts: str | None = None  # the name of a further column, of sums of money that say nothing of the class
    frames_training_rows: bool = False  # whether the maps show just the training rows' region, as `reproduce` does

    @property
    def viewpoint(self) -> Viewpoint:
        """The view that the example opens on."""
        return self.steps[0].viewpoint

    def experiment(self) -> Experiment:
        """Generate the example's rows, and return them with its own costs and model."""
        return self._experiment_on(self._data())

    def lesson(self) -> Lesson:
        """Generate the example's rows, and return its steps, which all share them."""
        data = self._data()
        return Lesson(self.title, tuple(self._step(plan, data) for plan in self.steps))

    def _data(self) -> Dataset:
        """Generate the rows, with the example's names."""
        data = generate(self.recipe)
        data = replace(data, name=self.title, classes=self.classes or data.classes)
        if not self.amounts:
            return data
        sums = np.round(np.random.default_rng(0).lognormal(7, 0.7, len(data)), -1)
        return replace(data, columns=(*data.columns, Column(self.amounts, sums)), origin=None)

    def _experiment_on(self, data: Dataset) -> Experiment:
        """Return the example's experiment on these rows."""
        values = PRESETS[self.costs].values(data.class_counts, 0) if isinstance(self.costs, str) else self.costs
        costs = CostSheet.of(np.asarray(values), data.classes, actions=self.actions)
        for place, text in self.typed.items():
            costs = costs.with_cell(*place, parse_cell(text, [column.name for column in data.columns]))
        settings = {self.model: dict(self.settings)} if self.settings else {}
        split = Split(test_fraction=0 if data.fresh_rows else 0.5)
        return Experiment(data, costs, split, self.model, settings, limits=self.limits)

    def _step(self, plan: StepPlan, data: Dataset) -> Step:
        """Return the step that a plan describes."""
        varied = replace(
            self,
            costs=plan.costs or self.costs,
            typed={**self.typed, **plan.typed},
            settings={**self.settings, **plan.settings},
            limits=self.limits if plan.limits is None else plan.limits,
        )
        viewpoint = plan.viewpoint
        if self.frames_training_rows:
            viewpoint = replace(viewpoint, region=training_region(data))
        return Step(
            varied._experiment_on(data),
            viewpoint,
            plan.tab,
            exercise=plan.exercise,
            narrator=plan.narrator,
            describes_picture=plan.describes_picture,
        )


def training_region(data: Dataset) -> Region:
    """Return the region that just holds the rows of generated data, apart from its fresh sample."""
    X = data.X[: data.own_rows]
    left, bottom = (X.min(axis=0) - _MAP_MARGIN).tolist()
    right, top = (X.max(axis=0) + _MAP_MARGIN).tolist()
    return left, right, bottom, top
