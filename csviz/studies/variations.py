"""What a study can vary. Each variation turns a draw and a value into the world in which the models are judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_ROWS
from csviz.common.text import format_count, format_number, listed, shortened, whole_name
from csviz.costs.outcome import share_weights
from csviz.data.dataset import Recipe
from csviz.evaluation.comparison_results import Plan, has_one_split
from csviz.experiment.experiment import Experiment
from csviz.studies.draws import Draw, make_draws, with_fresh_rows

MAX_VALUES = 50

_N_HALVINGS = 5  # of the training rows
_MIN_ROWS_PER_CLASS = 4
_ODDS_RATIOS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_SHIFTS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)
_NOISE_SHARES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4)


@dataclass(frozen=True, eq=False)
class Variation:
    """One thing that varies over a study, and the values that it takes.

    Attributes
    ----------
    values
        They rise, and place the study's points along its axis.
    subject
        The class or column that varies, or "" if the variation has none or applies to all.
    present
        The value that is nearest to the experiment as it stands.
    """

    name: ClassVar[str]  # the word after --vary
    title: ClassVar[str]
    question: ClassVar[str]  # what a study of it answers
    subject_noun: ClassVar[str] = ""  # what its subject is, if it takes one
    has_frozen_models: ClassVar[bool] = False  # whether models that are trained once are also tested at every value
    leads_with_frozen: ClassVar[bool] = False  # whether the main curves are theirs
    is_random: ClassVar[bool] = False  # whether its worlds differ from draw to draw, even on one split
    is_logarithmic: ClassVar[bool] = False
    tests_other_rows_at_each_value: ClassVar[bool] = False

    experiment: Experiment
    draws: Sequence[Draw]
    values: tuple[float, ...]
    subject: str = ""
    present: float = 0.0

    @classmethod
    def of(cls, experiment: Experiment, plan: Plan, subject: str, values: Sequence[float]) -> "Variation":
        """Set the variation up. An empty subject or no values stand for the defaults."""
        raise NotImplementedError

    @classmethod
    def subjects(cls, experiment: Experiment) -> tuple[str, ...]:
        """Return the classes or columns that it can apply to, with the default first."""
        return ()

    @classmethod
    def applies_to(cls, experiment: Experiment) -> bool:
        """Return whether the data has anything for it to vary."""
        return not cls.subject_noun or any(cls.subjects(experiment))

    @classmethod
    def can_repeat(cls, experiment: Experiment) -> bool:
        """Return whether there can be more than one draw."""
        return cls.is_random or not has_one_split(experiment)

    @property
    def label(self) -> str:
        """What the values are, to head an axis or a column."""
        raise NotImplementedError

    def format(self, value: float) -> str:
        """Return a value as text."""
        return format_number(value)

    def world(self, draw: Draw, value: float) -> Draw:
        """Return the draw as it is at this value."""
        raise NotImplementedError

    def frozen_world(self, draw: Draw) -> Draw:
        """Return the draw that a frozen model is trained on."""
        return draw

    @classmethod
    def chosen_subject(cls, experiment: Experiment, subject: str) -> str:
        """Return `subject` or, if that is empty, the default one. Raise `InputError` if it is not on offer."""
        offered = cls.subjects(experiment)
        if not subject:
            return offered[0] if offered else ""
        if not cls.subject_noun:
            raise InputError(f"A study of {cls.name} applies to no one class or column; got {subject!r}.")
        if subject not in offered:
            choices = listed(name for name in offered if name) or "none"
            raise InputError(f"This study cannot take the {cls.subject_noun} {subject!r}. It can take {choices}.")
        return subject


class TrainingRows(Variation):
    """The models train on fewer or more rows."""

    name = "rows"
    title = "Vary the training rows"
    question = "How many rows does each model need?"
    is_random = True
    is_logarithmic = True

    @classmethod
    def of(cls, experiment: Experiment, plan: Plan, subject: str, values: Sequence[float]) -> Variation:
        """Set up nested samples, which by default halve the training rows again and again."""
        n_classes = np.count_nonzero(experiment.data.class_counts)
        for value in values:
            if value != int(value) or not n_classes <= value <= MAX_ROWS:
                raise InputError(
                    f"A number of training rows must be a whole number from {n_classes} to {MAX_ROWS:,}; got {value:g}."
                )
        experiment = with_fresh_rows(experiment, int(max(values, default=0)))
        draws = make_draws(experiment, plan, is_random=cls.is_random)
        available = min(len(draw.train_rows) for draw in draws)
        if max(values, default=0) > available:
            raise InputError(f"There are only {available:,} training rows; got {max(values):,.0f}.")
        halves = [available // 2**n_halvings for n_halvings in range(_N_HALVINGS, 0, -1)]
        defaults = [*(n_rows for n_rows in halves if n_rows >= _MIN_ROWS_PER_CLASS * n_classes), available]
        sizes = tuple(int(value) for value in values or defaults)
        return cls(experiment, draws, sizes, present=sizes[-1])

    @property
    def label(self) -> str:
        """What the values are."""
        return "training rows"

    def format(self, value: float) -> str:
        """Return a number of rows as text."""
        return format_count(value)

    def world(self, draw: Draw, value: float) -> Draw:
        """Return the draw with only so many of its training rows."""
        return draw.with_sample_of(int(value))


class ClassShare(Variation):
    """One class becomes rarer or commoner. The rows are weighted, not resampled, so this adds no noise."""

    name = "shares"
    title = "Vary a class's share"
    question = "What happens when a class becomes rarer or commoner?"
    subject_noun = "class"
    has_frozen_models = True
    leads_with_frozen = True

    @classmethod
    def subjects(cls, experiment: Experiment) -> tuple[str, ...]:
        """Return the classes that have rows. The one that is dearest to get wrong comes first, and then the rarest."""
        data = experiment.data
        stakes = np.ptp(experiment.costs.typical(lambda name: data.column(name).values), axis=0)
        order = np.lexsort((data.class_counts, -stakes))
        return tuple(data.classes[label] for label in order if data.class_counts[label])

    @classmethod
    def of(cls, experiment: Experiment, plan: Plan, subject: str, values: Sequence[float]) -> Variation:
        """Set up the shares, which by default run from an eighth of the class's present odds to eight times them."""
        for value in values:
            if not 0 < value < 1:
                raise InputError(f"A class's share must be above 0 and below 100%; got {_as_percent(value)}.")
        experiment = with_fresh_rows(experiment)
        draws = make_draws(experiment, plan, is_random=cls.is_random)
        label = experiment.data.classes.index(subject)
        if not all(label in experiment.data.y[draw.test_rows] for draw in draws):
            raise InputError(f"The class {subject!r} has too few rows to be among the test rows of every split.")
        present = float(_class_shares(experiment)[label])
        if present == 1:
            raise InputError(f"Every row is of the class {subject!r}, so its share cannot vary.")
        odds = present / (1 - present) * np.array(_ODDS_RATIOS)
        return cls(experiment, draws, tuple(values or (odds / (1 + odds)).tolist()), subject, present)

    @property
    def label(self) -> str:
        """What the values are."""
        return f"share of {whole_name(self.subject)}"

    def format(self, value: float) -> str:
        """Return a share as a percentage."""
        return _as_percent(value)

    def world(self, draw: Draw, value: float) -> Draw:
        """Return the draw with this share of the class. The other classes keep their proportions."""
        if np.isclose(value, self.present, rtol=1e-12, atol=0):
            return draw
        shares = _class_shares(self.experiment) * (1 - value) / (1 - self.present)
        shares[self.experiment.data.classes.index(self.subject)] = value
        shares[shares == 0] = 1  # a share must be positive, and that of a class without rows has no effect
        return replace(draw, experiment=replace(draw.experiment, class_shares=tuple(shares.tolist())))


class FeatureShift(Variation):
    """Numeric features rise while the rows keep their labels, as when an instrument drifts."""

    name = "shift"
    title = "Shift the features"
    question = "What happens when the features drift?"
    subject_noun = "column"
    has_frozen_models = True
    leads_with_frozen = True

    @classmethod
    def subjects(cls, experiment: Experiment) -> tuple[str, ...]:
        """Return "", which stands for all, and the numeric features that give no cost, score or split."""
        fixed = {*experiment.costs.columns, *experiment.scores.values(), experiment.split.column}
        numeric = [column.name for column in experiment.data.feature_columns if column.categories is None]
        return ("", *(name for name in numeric if name not in fixed))

    @classmethod
    def of(cls, experiment: Experiment, plan: Plan, subject: str, values: Sequence[float]) -> Variation:
        """Set up the shifts, in standard deviations of each column."""
        if not cls.applies_to(experiment):
            raise InputError("No feature can be shifted: each holds categories, or gives a cost or a score.")
        if any(experiment.with_model(name).reads == "scores" for name in plan.models):
            raise InputError("Another system's scores cannot follow a shift of the features. Leave that model out.")
        experiment = with_fresh_rows(experiment)
        return cls(experiment, make_draws(experiment, plan, is_random=cls.is_random), tuple(values or _SHIFTS), subject)

    @property
    def label(self) -> str:
        """What the values are."""
        return f"shift of {shortened(self.subject, 30) or 'every numeric feature'} (standard deviations)"

    def world(self, draw: Draw, value: float) -> Draw:
        """Return the draw with the features of all its rows shifted."""
        shifted = (self.subject,) if self.subject else self.subjects(self.experiment)
        data = draw.experiment.data
        columns = []
        for column in data.columns:
            if column.name in shifted and np.isfinite(column.values).any():
                deviation = np.nanstd(self.experiment.data.column(column.name).values)
                column = replace(column, values=column.values + value * deviation)
            columns.append(column)
        return draw.with_data(replace(data, columns=tuple(columns)))


class LabelNoise(Variation):
    """Some training rows get the label of another class, chosen at random. The test labels stay right."""

    name = "noise"
    title = "Add wrong labels"
    question = "What do wrong training labels cost?"
    is_random = True

    @classmethod
    def of(cls, experiment: Experiment, plan: Plan, subject: str, values: Sequence[float]) -> Variation:
        """Set up the shares of wrong labels."""
        for value in values:
            if not 0 <= value < 1:
                raise InputError(f"The share of wrong labels must be from 0 to below 100%; got {_as_percent(value)}.")
        experiment = with_fresh_rows(experiment)
        return cls(experiment, make_draws(experiment, plan, is_random=cls.is_random), tuple(values or _NOISE_SHARES))

    @property
    def label(self) -> str:
        """What the values are."""
        return "wrong training labels"

    def format(self, value: float) -> str:
        """Return a share as a percentage."""
        return _as_percent(value)

    def world(self, draw: Draw, value: float) -> Draw:
        """Return the draw with this share of its training labels wrong. Those of a smaller share are among them."""
        data = draw.experiment.data
        generator = draw.random_generator()
        shuffled = generator.permutation(draw.train_rows)
        present, positions = np.unique(data.y[shuffled], return_inverse=True)
        steps = generator.integers(1, max(len(present), 2), len(shuffled))
        wrong_labels = present[(positions + steps) % len(present)]
        n_wrong = round(value * len(shuffled))
        labels = data.y.copy()
        labels[shuffled[:n_wrong]] = wrong_labels[:n_wrong]
        return draw.with_data(replace(data, y=labels))


def has_known_densities(experiment: Experiment) -> bool:
    """Return whether the true class probabilities of the experiment's rows are known."""
    data = experiment.data
    is_generated = isinstance(data.origin, Recipe) and data.origin.classes == len(data.classes)
    return is_generated and len(data.features) == len(data.columns)


def _class_shares(experiment: Experiment) -> Floats:
    """Return each class's share in use, of shape (classes,)."""
    data = experiment.data
    weights = share_weights(data.y, experiment.class_shares, data.case_weights)
    return np.bincount(data.y, weights, len(data.classes)) / weights.sum()


def _as_percent(share: float) -> str:
    """Return a share as a percentage with three digits."""
    return f"{format_number(100 * share)}%"
