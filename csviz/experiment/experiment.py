"""Everything that decides a result, as one immutable value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_SEED
from csviz.common.text import listed
from csviz.constraints.limit import DEFAULT_CONFIDENCE, Limit, Place, check_limits
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset, Recipe, Source
from csviz.data.label_leakage import find_label_leakage
from csviz.data.repeats import safe_split
from csviz.data.splits import Split
from csviz.experiment.current import match_current
from csviz.models.catalog import EXTERNAL_MODELS, MODELS, in_picking_order, model_kind
from csviz.models.kind import ModelKind

MODEL_FOR_TABLES = "blend"  # the cheapest on most real data
MODEL_FOR_POINTS = "adversarial"  # for generated and painted points, which are there to be looked at

_MAX_JUDGED_ROWS = 2000  # of each class, to find its cheapest action on every edit
MAX_ROWS_A_YEAR = 10**12


@dataclass(frozen=True)
class Experiment:
    """The data, costs, split, model, settings and seed of a run. Each `with_...` method returns an edited copy.

    Attributes
    ----------
    costs
        They have the same classes as the data, in the same order.
    model
        The name of a model in the catalog.
    settings
        The parameters that the user has set, by model and then by name.
    class_shares
        How common each class is in use, if the data's own proportions mislead.
    costs_are_features
        Whether a column that gives a cost stays a feature even if it leaks the label.
    tuning_costs
        The costs under which unset parameters are chosen, or None for the current costs. An edit of the costs keeps
        them, so that it keeps the choice, stays fast, and gives the same result when the experiment is run afresh.
    colours
        "#rrggbb" by class, for the classes that do not take the palette's colour.
    former_names
        The present name of each renamed class, by its name in the file.
    scores
        By class, the column that holds another system's scores for it.
    current_actions
        The action that the user has given for each word of the column `data.current`.
    limits
        Bounds on the confusion matrix. The model acts on whatever costs keep them.
    confidence
        The probability with which each limit must hold on fresh data, or None if it need only hold on average.
    tune_features
        Whether cross-validation chooses unset feature maps, in place of the model's `wide_defaults`.
    rows_a_year
        How many rows (or with weights, cases) are decided in a year. If it is given, totals are a year's.
    """

    data: Dataset
    costs: CostSheet
    split: Split = field(default_factory=Split)
    model: str = MODEL_FOR_POINTS
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    seed: int = 0
    class_shares: tuple[float, ...] | None = None
    costs_are_features: bool = False
    tuning_costs: CostSheet | None = None
    colours: Mapping[str, str] = field(default_factory=dict)
    former_names: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, str] = field(default_factory=dict)
    current_actions: Mapping[str, str] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()
    confidence: float | None = DEFAULT_CONFIDENCE
    tune_features: bool = False
    rows_a_year: float | None = None

    def __post_init__(self) -> None:
        """Raise `InputError` unless the fields agree with each other, and let the data settle the right actions."""
        model_kind(self.model)
        if self.costs.classes != self.data.classes:
            raise InputError(f"The costs are for {listed(self.costs.classes)}, not {listed(self.data.classes)}.")
        for name in self.costs.columns:
            if self.data.column(name).categories is not None:
                raise InputError(f"The column {name!r} holds text, so it cannot be a cost.")
        for name, column in self.scores.items():
            if name not in self.data.classes:
                raise InputError(f"There is no class {name!r} to score. The classes are {listed(self.data.classes)}.")
            if self.data.column(column).categories is not None:
                raise InputError(f"The column {column!r} holds text, so it cannot be a score.")
        if len(set(self.scores.values())) < len(self.scores):
            raise InputError("One column cannot hold the scores of two classes.")
        current = self.data.current
        if current is not None and self.data.column(current).name in self.data.features:
            raise InputError(f"{current!r} holds today's decisions, so it cannot be a feature.")
        if not self.features:
            raise InputError("No column is left to be a feature: each gives a cost, and gives the label away.")
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"The seed must be a whole number from 0 to {MAX_SEED}; got {self.seed}.")
        if self.rows_a_year is not None and not 0 < self.rows_a_year <= MAX_ROWS_A_YEAR:
            raise InputError(
                f"The rows a year must be above 0 and at most {MAX_ROWS_A_YEAR:,}; got {self.rows_a_year}."
            )
        check_limits(self.limits, self.confidence, self.costs.outline)
        object.__setattr__(self, "limits", tuple(limit.worded_for(self.costs.outline) for limit in self.limits))
        shares = self.class_shares
        if shares is not None:
            are_positive = all(0 < share < math.inf for share in shares)
            if len(shares) != len(self.data.classes) or not are_positive:
                raise InputError("Every class needs a share above zero.")
        if self.costs.columns and not self.costs.predicts_classes:
            object.__setattr__(self, "costs", self.costs.judged_by(_mean_costs_by_class(self.costs, self.data)))

    @classmethod
    def start(cls, data: Dataset, costs: CostSheet | None = None, **fields: Any) -> Experiment:
        """Create an experiment, by default with zero-one costs. The data takes the costs' classes, in their order."""
        costs = costs or CostSheet.zero_one(data.classes)
        absent = [name for name in data.classes if name not in costs.classes]
        if absent:
            raise InputError(f"There are no costs for the label {listed(absent)}.")
        return cls(data.with_classes(costs.classes), costs, **fields)

    @property
    def kind(self) -> ModelKind:
        """The model's entry in the catalog."""
        return model_kind(self.model)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The parameters that the user has set for the current model."""
        return self.settings.get(self.model, {})

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the columns that the model sees.

        A cost column is known when the decision is made, so it is among them unless it leaks the label. Another
        system's scores are kept from the other models, which are compared with them. A frozen model gets the columns
        that it was trained on, whatever the others see. The user's own estimator is not given a file's dates, since it
        would get them as text.
        """
        trained_on = self.parameters.get("columns") if self.reads == "table" else None
        if trained_on and {column.name for column in self.data.columns}.issuperset(trained_on):
            return tuple(trained_on)
        withheld = () if self.costs_are_features else self.leaking_cost_columns
        if self.reads == "table" and isinstance(self.data.origin, Source):
            withheld += tuple(column.name for column in self.data.columns if column.is_date)
        scores = tuple(self.scores.values())
        others = tuple(name for name in self.data.features if name not in withheld and name not in scores)
        return scores if scores and (self.reads == "scores" or not others) else others

    @cached_property
    def leaking_cost_columns(self) -> tuple[str, ...]:
        """The features that give a cost and that leak the label."""
        candidates = sorted(set(self.costs.columns) & set(self.data.features))
        if not candidates or self.data.is_drawn:
            return ()
        leaks = self.data.cached(find_label_leakage, candidates) or []
        return tuple(leak.column for leak in leaks)

    @cached_property
    def split_in_use(self) -> Split:
        """The split, changed to keep copies together if they would flatter a model. This takes a pass over the rows."""
        return self.data.cached(safe_split, self.features, self.split, self.seed, maxsize=8)

    @property
    def default_model(self) -> str:
        """The name of the model that this data gets when none is named."""
        return MODEL_FOR_POINTS if self.data.is_drawn else MODEL_FOR_TABLES

    @property
    def reads(self) -> str:
        """What the model takes: encoded "features", the "table" as it is, or another system's "scores"."""
        return EXTERNAL_MODELS[self.model].reads if self.model in EXTERNAL_MODELS else "features"

    @property
    def kinds(self) -> dict[str, ModelKind]:
        """The models on offer: any external ones, then csviz's own, with the comparison methods last."""
        external = {
            name: kind
            for name, kind in EXTERNAL_MODELS.items()
            if name == self.model or (self.scores if kind.reads == "scores" else name in self.settings)
        }
        return in_picking_order(external | MODELS)

    @property
    def settings_to_tune(self) -> tuple[str, ...]:
        """The settings that cross-validation will choose."""
        given = {**self.parameters, **self.implied_settings}
        return self.kind.settings_to_tune(given, self._is_wide) if self.kind.settings_to_tune else ()

    @property
    def implied_settings(self) -> Mapping[str, Any]:
        """The settings that the model takes by default because the data has more than two dimensions."""
        defaults = self.kind.wide_defaults
        return defaults(self.parameters) if defaults and self._is_wide and not self.tune_features else {}

    @property
    def _is_wide(self) -> bool:
        """Whether the encoded features have more than two dimensions."""
        columns = [self.data.column(name) for name in self.features]
        return len(columns) > 2 or any(len(column.categories or ()) > 2 for column in columns)

    @property
    def total_phrase(self) -> str:
        """The words that follow a total: "a year" or "in total"."""
        return "in total" if self.rows_a_year is None else "a year"

    def cases_in_total(self, n_cases: float) -> float:
        """Return what a mean over `n_cases` is multiplied by to give the total that is shown."""
        return n_cases if self.rows_a_year is None else self.rows_a_year

    def with_costs(self, costs: CostSheet) -> Experiment:
        """Return the experiment with edited costs. Chosen settings stay, unless the cost table changes its shape."""
        if costs == self.costs:
            return self
        same_shape = (costs.actions, costs.columns) == (self.costs.actions, self.costs.columns)
        tuning = (self.tuning_costs or self.costs) if same_shape else None
        return replace(self, costs=costs, tuning_costs=tuning, limits=self._limits_within(costs))

    def with_new_costs(self, costs: CostSheet) -> Experiment:
        """Return the experiment with loaded or pasted costs, which may add classes. Settings are chosen afresh."""
        grown = self.with_data(self.data.with_classes(costs.classes))
        return replace(grown, costs=costs, tuning_costs=None, limits=self._limits_within(costs))

    def with_new_action(self) -> Experiment:
        """Return the experiment with one more extra action.

        It costs a little more than being right, so that it is chosen where the model is unsure.
        """
        costs = self.costs
        names = ("refer", "order a test", *(f"action {number}" for number in range(3, len(costs.actions) + 4)))
        typical = costs.typical(lambda name: self.data.column(name).values)[list(costs.right_actions)]
        cost_if_right = typical.diagonal().max()
        cheapest_mistake = min(typical[typical > cost_if_right], default=cost_if_right + 1)
        cost = cost_if_right + 0.3 * (cheapest_mistake - cost_if_right)
        rounded_cost = float(f"{cost:.2g}")
        name = next(name for name in names if name not in costs.actions)
        return self.with_costs(costs.with_action(name, rounded_cost))

    def with_data(self, data: Dataset) -> Experiment:
        """Return the experiment on other rows or classes, without whatever no longer applies to them.

        Costs follow their classes by name. If they use a column that has gone, they go back to zero-one.
        """
        numeric = {column.name for column in data.columns if column.categories is None}
        are_costs_usable = set(self.costs.columns) <= numeric
        costs = self.costs.for_classes(data.classes) if are_costs_usable else CostSheet.zero_one(data.classes)
        names = {column.name for column in data.columns}
        split = self.split if self.split.column in (None, *names) else Split()
        shares = self.class_shares if data.classes == self.data.classes else None
        scores = {name: column for name, column in self.scores.items() if name in data.classes and column in numeric}
        model = self.default_model if self.reads == "scores" and not scores else self.model
        return replace(
            self,
            data=data,
            costs=costs,
            split=split,
            class_shares=shares,
            tuning_costs=None,
            scores=scores,
            model=model,
            limits=self._limits_within(costs),
            current_actions=self.current_actions if data.current == self.data.current else {},
        )

    def with_reread(self, data: Dataset) -> Experiment:
        """Return the experiment on the same file, read another way.

        If the new classes correspond one to one to the old, they keep the names and order that they have been given.
        """
        old = self.data
        old_ids = old.row_ids[: len(old) - old.test_rows]
        new_ids = data.row_ids[: len(data) - data.test_rows]
        _, old_rows, new_rows = np.intersect1d(old_ids, new_ids, return_indices=True)
        label_pairs = np.unique(np.column_stack([data.y[new_rows], old.y[old_rows]]), axis=0).tolist()
        given_names = {data.classes[new_label]: old.classes[old_label] for new_label, old_label in label_pairs}
        names = tuple(given_names.get(name, name) for name in data.classes)
        is_one_to_one = len(given_names) == len(label_pairs) and len(set(names)) == len(names)
        if data.label != old.label or not is_one_to_one:
            return self.with_data(data)
        order = [*old.classes, *(name for name in names if name not in old.classes)]
        return self.with_data(replace(data, classes=names).with_classes(order))

    def with_model(self, name: str) -> Experiment:
        """Return the experiment with another model, which keeps the settings that it shares with this one."""
        shared = {setting.name for setting in model_kind(name).settings if setting in self.kind.settings}
        kept = {key: value for key, value in self.settings.get(name, {}).items() if key not in shared}
        kept |= {key: value for key, value in self.parameters.items() if key in shared}
        return replace(self, model=name)._with_parameters(kept)

    def with_opening_model(self, picked: str = MODEL_FOR_POINTS) -> Experiment:
        """Return the experiment with the model that the window opens new data on.

        Two columns can be seen whole on the maps, so they keep the model that is `picked`. Others get the blend.
        """
        keeps_picked = len(self.features) <= 2 and picked in MODELS
        return self.with_model(picked if keeps_picked else MODEL_FOR_TABLES)

    def with_scores(self, scores: Mapping[str, str]) -> Experiment:
        """Return the experiment with these columns of scores, by class, and with the model that reads them.

        If there are none, that model is replaced by the default one.
        """
        reader = next(name for name, kind in EXTERNAL_MODELS.items() if kind.reads == "scores")
        if scores:
            return replace(self, scores=scores, model=reader)
        model = self.default_model if self.model == reader else self.model
        return replace(self, scores=scores, model=model)

    @property
    def limits_by_place(self) -> dict[Place, Limit]:
        """The limits, by their cell or margin of the confusion matrix."""
        return {self.place_of(limit): limit for limit in self.limits}

    def place_of(self, limit: Limit) -> Place:
        """Return the cell or margin of the confusion matrix that a limit bounds."""
        return limit.place(self.costs.outline)

    def with_limits(self, limits: Sequence[Limit]) -> Experiment:
        """Return the experiment with these limits added. Each replaces any limit in the same place."""
        added = {self.place_of(limit): limit.named_as_in(self.costs.outline) for limit in limits}
        return replace(self, limits=tuple((self.limits_by_place | added).values()))

    def with_limit(self, place: Place, value: float | None) -> Experiment:
        """Return the experiment with the limit in one place at this value, or for None without it."""
        limits = self.limits_by_place
        if value is None:
            limits.pop(place, None)
        elif place in limits:
            limits[place] = limits[place].with_value(value)
        else:
            limits[place] = Limit.at(place, self.costs.outline, value)
        return replace(self, limits=tuple(limits.values()))

    def with_setting(self, name: str, value: Any) -> Experiment:
        """Return the experiment with a parameter of its model set. None leaves it to its default, or to be chosen."""
        parameters = {**self.parameters, name: value}
        return self._with_parameters({key: value for key, value in parameters.items() if value is not None})

    def renamed(self, old: str, new: str) -> Experiment:
        """Return the experiment with a class or an extra action renamed, wherever it is named."""

        def rename(name: str) -> str:
            """Return the new name for the old one, and any other name as it is."""
            return new if name == old else name

        costs = self.costs.renamed(old, new)
        is_class = old in self.data.classes
        former_names = {original: rename(name) for original, name in self.former_names.items()}
        if is_class and old not in self.former_names.values():
            former_names.setdefault(old, new)
        current_actions: Mapping[str, str] = {}
        if self.data.current:  # a word that was matched by the old name could not be matched by the new one
            current_actions = match_current(self.data, self.costs.outline, self.current_actions).actions
        return replace(
            self,
            data=replace(self.data, classes=costs.classes) if is_class else self.data,
            costs=costs,
            scores={rename(name): column for name, column in self.scores.items()},
            colours={rename(name): colour for name, colour in self.colours.items()},
            tuning_costs=None if self.tuning_costs is None else self.tuning_costs.renamed(old, new),
            former_names={original: name for original, name in former_names.items() if original != name},
            current_actions={word: rename(action) for word, action in current_actions.items()},
            limits=tuple(limit.renamed(old, new) for limit in self.limits),
        )

    def with_action_renamed(self, old: str, new: str) -> Experiment:
        """Return the experiment with an action renamed, wherever it is named. A class of the same name keeps it."""

        def rename(name: str) -> str:
            """Return the new name for the old one, and any other name as it is."""
            return new if name == old else name

        costs = self.costs.with_action_renamed(old, new)
        current_actions: Mapping[str, str] = {}
        if self.data.current:  # a word that was matched by the old name could not be matched by the new one
            current_actions = match_current(self.data, self.costs.outline, self.current_actions).actions
        limits = [replace(limit, predicted=new) if limit.predicted == old else limit for limit in self.limits]
        return replace(
            self,
            costs=costs,
            colours={name if name in costs.classes else rename(name): colour for name, colour in self.colours.items()},
            tuning_costs=None if self.tuning_costs is None else self.tuning_costs.with_action_renamed(old, new),
            current_actions={word: rename(action) for word, action in current_actions.items()},
            limits=tuple(limits),
        )

    def with_class_order(self, classes: Sequence[str]) -> Experiment:
        """Return the experiment with its classes in this order.

        Generated data forgets its recipe, whose densities know the classes only by position.
        """
        data = self.data.with_classes(classes)
        if isinstance(data.origin, Recipe):
            data = replace(data, origin=None)
        shares = self.class_shares
        if shares is not None:
            shares = tuple(shares[self.data.classes.index(name)] for name in classes)
        return replace(self.with_data(data), class_shares=shares)

    def _limits_within(self, costs: CostSheet) -> tuple[Limit, ...]:
        """Return the limits whose class and action `costs` still has."""
        actions = (None, *costs.actions)
        classes = (None, *costs.classes)
        return tuple(limit for limit in self.limits if limit.predicted in actions and limit.actual in classes)

    def _with_parameters(self, parameters: Mapping[str, Any]) -> Experiment:
        """Return the experiment with these as all the set parameters of its model."""
        settings = {**self.settings, self.model: parameters}
        return replace(self, settings={model: values for model, values in settings.items() if values})


def _mean_costs_by_class(costs: CostSheet, data: Dataset) -> Floats:
    """Return each action's mean cost on the rows of each class, of shape (actions, classes)."""
    means = np.empty((len(costs.actions), len(costs.classes)))
    for actual, rows in enumerate(data.cached(_sample_each_class)):
        columns = {name: data.column(name).values[rows] for name in costs.columns}
        means[:, actual] = costs.typical(columns.__getitem__)[:, actual]
    return means


def _sample_each_class(data: Dataset) -> list[Ints]:
    """Return the indices of some rows of each class. A class that has no rows gets those of any class."""
    samples = []
    for actual, n_rows in enumerate(data.class_counts):
        rows = np.flatnonzero(data.y == actual) if n_rows else np.arange(len(data))
        samples.append(rows[spread_sample(len(rows), _MAX_JUDGED_ROWS)])
    return samples
