"""Everything that decides a result, as one immutable value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.limit import DEFAULT_CONFIDENCE, Limit, Place, check_limits
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset, Recipe, Source
from csviz.data.label_leakage import find_label_leakage
from csviz.data.repeats import safe_split
from csviz.data.splits import Split
from csviz.experiment.current import match_current
from csviz.models.catalog import BROUGHT, MODELS, in_picking_order, model_kind
from csviz.models.kind import ModelKind

MODEL_FOR_TABLES = "blend"  # the cheapest on most real data
MODEL_FOR_POINTS = "adversarial"  # for generated and painted points, which are there to be looked at


@dataclass(frozen=True)
class Experiment:
    data: Dataset
    costs: CostSheet  # with the same classes as the data, in the same order
    split: Split = field(default_factory=Split)
    model: str = MODEL_FOR_POINTS
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by model: only what a person has set
    seed: int = 0
    class_shares: tuple[float, ...] | None = None  # how common each class is in use, where the data misleads
    costs_are_features: bool = False  # whether a cost column stays a feature even if it gives the label away
    # The costs under which unset settings are chosen; None for the current ones. A cost edit keeps them, so that it
    # keeps the choice, stays fast, and gives the same result when the experiment is run afresh.
    tuning_costs: CostSheet | None = None
    colours: Mapping[str, str] = field(default_factory=dict)  # "#rrggbb" by class, where not the palette's
    former_names: Mapping[str, str] = field(default_factory=dict)  # a renamed class's name in its file, to its name now
    scores: Mapping[str, str] = field(default_factory=dict)  # by class, the column of another system's scores for it
    current_actions: Mapping[str, str] = field(default_factory=dict)  # by word of `data.current`, where given
    limits: tuple[Limit, ...] = ()  # on the confusion matrix; the model acts on whatever costs keep them
    confidence: float | None = DEFAULT_CONFIDENCE  # that each limit holds on fresh data; None for on average
    tune_features: bool = False  # cross-validation chooses unset features, in place of the model's `wide_defaults`

    def __post_init__(self) -> None:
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
        if (current := self.data.current) is not None and self.data.column(current).name in self.data.features:
            raise InputError(f"{current!r} holds today's decisions, so it cannot be a feature.")
        if not self.features:
            raise InputError("No column is left to be a feature: each gives a cost, and gives the label away.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}; got {self.seed}.")
        check_limits(self.limits, self.confidence, self.costs.actions, self.costs.classes)
        shares = self.class_shares
        if shares is not None and (len(shares) != len(self.data.classes) or not all(0 < s < math.inf for s in shares)):
            raise InputError("Every class needs a share above zero.")

    @classmethod
    def start(cls, data: Dataset, costs: CostSheet | None = None, **fields: Any) -> Experiment:
        """Zero-one costs by default. The data takes the costs' order of classes, and any that it lacks."""
        costs = costs or CostSheet.zero_one(data.classes)
        if absent := [name for name in data.classes if name not in costs.classes]:
            raise InputError(f"There are no costs for the label {listed(absent)}.")
        return cls(data.with_classes(costs.classes), costs, **fields)

    @property
    def kind(self) -> ModelKind:
        return model_kind(self.model)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """What a person has set for the current model."""
        return self.settings.get(self.model, {})

    @property
    def features(self) -> tuple[str, ...]:
        """Return the columns that the model sees.

        A cost column is known when the decision is made, so it is among them unless it gives the label away. Another
        system's scores are kept from the other models, which are compared with them. A frozen model gets the columns
        that it was trained on, whatever the others see. A person's own estimator is not given a file's dates, since it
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
        """Return the features that give a cost and that the check for label leakage names."""
        candidates = sorted(set(self.costs.columns) & set(self.data.features))
        if not candidates or self.data.is_drawn:
            return ()
        leaks = self.data.cached(find_label_leakage, candidates) or []
        return tuple(leak.column for leak in leaks)

    @cached_property
    def split_in_use(self) -> Split:
        """Return the split, which keeps copies together unasked where they would flatter a model. It reads the rows."""
        return self.data.cached(safe_split, self.features, self.split, self.seed, maxsize=8)

    @property
    def default_model(self) -> str:
        """Return the name of the model that this data gets when none is named."""
        return MODEL_FOR_POINTS if self.data.is_drawn else MODEL_FOR_TABLES

    @property
    def reads(self) -> str:
        return BROUGHT[self.model].reads if self.model in BROUGHT else "features"

    @property
    def kinds(self) -> dict[str, ModelKind]:
        """The models on offer: any that was brought, then csviz's own, with the comparison methods last."""
        brought = {
            name: kind
            for name, kind in BROUGHT.items()
            if name == self.model or (self.scores if kind.reads == "scores" else name in self.settings)
        }
        return in_picking_order(brought | MODELS)

    @property
    def open_settings(self) -> tuple[str, ...]:
        """The settings that cross-validation will choose."""
        given = {**self.parameters, **self.implied_settings}
        return self.kind.open_settings(given, self._is_wide) if self.kind.open_settings else ()

    @property
    def implied_settings(self) -> Mapping[str, Any]:
        """The settings that are taken unasked, because the data is more than a plane."""
        defaults = self.kind.wide_defaults
        return defaults(self.parameters) if defaults and self._is_wide and not self.tune_features else {}

    @property
    def _is_wide(self) -> bool:
        columns = [self.data.column(name) for name in self.features]
        return len(columns) > 2 or any(len(column.categories or ()) > 2 for column in columns)

    def with_costs(self, costs: CostSheet) -> Experiment:
        """An edit of the costs. Settings that were chosen stay chosen, unless the table changes its shape."""
        if costs == self.costs:
            return self
        same_shape = (costs.actions, costs.columns) == (self.costs.actions, self.costs.columns)
        tuning = (self.tuning_costs or self.costs) if same_shape else None
        return replace(self, costs=costs, tuning_costs=tuning, limits=self._limits_within(costs))

    def with_new_costs(self, costs: CostSheet) -> Experiment:
        """Costs from a file or a paste, which may bring classes that the data lacks. Settings are chosen afresh."""
        grown = self.with_data(self.data.with_classes(costs.classes))
        return replace(grown, costs=costs, tuning_costs=None, limits=self._limits_within(costs))

    def with_new_action(self) -> Experiment:
        """It costs a little more than being right, so that it is chosen where the model is unsure."""
        costs = self.costs
        names = ("refer", "order a test", *(f"action {number}" for number in range(3, len(costs.actions) + 4)))
        typical = costs.typical(lambda name: self.data.column(name).values)[: len(costs.classes)]
        right = typical.diagonal().max()
        cheapest_mistake = min(typical[typical > right], default=right + 1)
        cost = float(f"{right + 0.3 * (cheapest_mistake - right):.2g}")
        return self.with_costs(costs.with_action(next(name for name in names if name not in costs.actions), cost))

    def with_data(self, data: Dataset) -> Experiment:
        """Other rows or classes. The costs follow by name; those that draw on a column now gone start again."""
        numeric = {column.name for column in data.columns if column.categories is None}
        usable = set(self.costs.columns) <= numeric
        costs = self.costs.for_classes(data.classes) if usable else CostSheet.zero_one(data.classes)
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
        """The same file read another way. Its classes keep the names and the order that they have been given."""
        old = self.data
        old_ids = old.row_ids[: len(old) - old.test_rows]
        new_ids = data.row_ids[: len(data) - data.test_rows]
        _, was, now = np.intersect1d(old_ids, new_ids, return_indices=True)
        pairs = np.unique(np.column_stack([data.y[now], old.y[was]]), axis=0).tolist()
        given = {data.classes[new]: old.classes[earlier] for new, earlier in pairs}
        names = tuple(given.get(name, name) for name in data.classes)
        if data.label != old.label or len(given) < len(pairs) or len(set(names)) < len(names):
            return self.with_data(data)
        order = [*old.classes, *(name for name in names if name not in old.classes)]
        return self.with_data(replace(data, classes=names).with_classes(order))

    def with_model(self, name: str) -> Experiment:
        """Another model, keeping the settings that it shares with this one."""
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
        """Columns of scores by class, and the model that reads them. Without any, that model gives way to the usual."""
        reader = next(name for name, kind in BROUGHT.items() if kind.reads == "scores")
        if scores:
            return replace(self, scores=scores, model=reader)
        model = self.default_model if self.model == reader else self.model
        return replace(self, scores=scores, model=model)

    @property
    def limits_by_place(self) -> dict[Place, Limit]:
        return {self.place_of(limit): limit for limit in self.limits}

    def place_of(self, limit: Limit) -> Place:
        return limit.place(self.costs.actions, self.costs.classes)

    def with_limits(self, limits: Sequence[Limit]) -> Experiment:
        """They join the present ones, or replace those in the same place."""
        return reduce(lambda old, limit: old.with_limit(old.place_of(limit), limit.at_most), limits, self)

    def with_limit(self, place: Place, at_most: float | None) -> Experiment:
        """Set the limit on a cell or a margin of the confusion matrix, or with None lift it."""
        limit = None if at_most is None else Limit.at(place, self.costs.actions, at_most)
        limits = tuple(filter(None, (self.limits_by_place | {place: limit}).values()))
        return replace(self, limits=limits)

    def with_setting(self, name: str, value: Any) -> Experiment:
        """Set a parameter of the current model, or with None leave it to its default or to be chosen."""
        parameters = {**self.parameters, name: value}
        return self._with_parameters({key: value for key, value in parameters.items() if value is not None})

    def renamed(self, old: str, new: str) -> Experiment:
        """A class or an extra action under another name."""
        costs = self.costs.renamed(old, new)
        data = replace(self.data, classes=costs.classes) if old in self.data.classes else self.data
        colours = {new if name == old else name: colour for name, colour in self.colours.items()}
        tuning = self.tuning_costs and self.tuning_costs.renamed(old, new)
        former = {first: new if name == old else name for first, name in self.former_names.items()}
        if old in self.data.classes and old not in self.former_names.values():
            former.setdefault(old, new)
        former = {first: name for first, name in former.items() if first != name}
        scores = {new if name == old else name: column for name, column in self.scores.items()}
        matched = match_current(self.data, self.costs.actions, self.current_actions).actions if data.current else {}
        words = {word: new if action == old else action for word, action in matched.items()}
        return replace(
            self,
            data=data,
            costs=costs,
            scores=scores,
            colours=colours,
            tuning_costs=tuning,
            former_names=former,
            current_actions=words,
            limits=tuple(limit.renamed(old, new) for limit in self.limits),
        )

    def with_class_order(self, classes: Sequence[str]) -> Experiment:
        """Generated data forgets its density, which knows the classes only by position."""
        data = self.data.with_classes(classes)
        moved = self.with_data(replace(data, origin=None) if isinstance(data.origin, Recipe) else data)
        shares = self.class_shares and tuple(self.class_shares[self.data.classes.index(name)] for name in classes)
        return replace(moved, class_shares=shares)

    def _limits_within(self, costs: CostSheet) -> tuple[Limit, ...]:
        """A limit goes with the class or the action that it names."""
        actions, classes = (None, *costs.actions), (None, *costs.classes)
        return tuple(limit for limit in self.limits if limit.predicted in actions and limit.actual in classes)

    def _with_parameters(self, parameters: Mapping[str, Any]) -> Experiment:
        settings = {**self.settings, self.model: parameters}
        return replace(self, settings={model: values for model, values in settings.items() if values})
