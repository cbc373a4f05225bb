"""95% intervals for a mean over trials.

What a comparison of models has found so far, and what can be concluded from it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, format_number, listed
from csviz.costs.intervals import Interval, mean_interval
from csviz.costs.limit import Limit, Measure
from csviz.evaluation.note import Note
from csviz.evaluation.parallel import check_jobs
from csviz.evaluation.savings import marked, span
from csviz.experiment.experiment import Experiment
from csviz.experiment.related_rows import related_rows
from csviz.experiment.result import Result
from csviz.models.catalog import model_kind


def half_width(values: ArrayLike, overlap: float = 0.0) -> float:
    """Half the width of Student's interval for the mean of `values`; zero if there is only one.

    Splits of one data set share training rows, so their scores agree more than independent ones would. For them,
    `overlap` is test rows over training rows, which gives Nadeau and Bengio's corrected resampled interval.
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return 0.0
    return float(stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) * np.sqrt(1 / len(sample) + overlap))


MAX_REPEATS = 1000
MAX_RANDOM_COSTS = 1000


def has_one_split(experiment: Experiment) -> bool:
    """Tell whether there is nothing to repeat, because a test file or the latest rows fix both sets of rows."""
    data = experiment.data
    return not data.fresh_rows and (data.test_rows > 0 or experiment.split.kind == "latest")


@dataclass(frozen=True)
class Plan:
    models: tuple[str, ...]
    repeats: int | None = None  # None is 5 hold-outs or new samples, or one round of folds. See `has_one_split`
    folds: int | None = None  # None keeps the experiment's own split
    random_costs: int = 0  # average over this many random cost matrices, in place of the experiment's costs
    jobs: int = 1

    def __post_init__(self) -> None:
        if not self.models or len(set(self.models)) < len(self.models):
            raise InputError("Name at least one model to compare, and each only once.")
        for name in self.models:
            model_kind(name)
        if self.repeats is not None and not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"The number of repeats must be from 1 to {MAX_REPEATS:,}; got {self.repeats}.")
        if not 0 <= self.random_costs <= MAX_RANDOM_COSTS:
            raise InputError(f"There can be from 0 to {MAX_RANDOM_COSTS:,} random costs; got {self.random_costs}.")
        check_jobs(self.jobs)


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on one split, under each cost matrix."""

    rows: Ints  # the test rows
    training_rows: int
    paid: Floats  # each test row's weighted cost, averaged over the cost matrices
    by_costs: Floats  # the mean cost under each matrix
    row_noise: Interval  # how far the interval from these rows alone reaches below and above the mean
    possible: Interval  # the least and the most that any decision can cost
    seconds: float  # for one fit, its tuning included
    notes: tuple[str, ...]
    converged: bool
    result: Result | None  # kept for the first split only
    widest_gap: float = 0.0  # the most by which two decisions on a typical row can differ in cost
    measures: tuple[Measure, ...] = ()  # of each limit on the test rows, under each cost matrix


@dataclass(frozen=True)
class Standing:
    """One model's figures. They are None until its first trial is in, and if it failed."""

    name: str
    mean_cost: float | None = None
    interval: Interval | None = None
    difference: float | None = None  # its mean cost less the best's
    difference_interval: Interval | None = None  # None for the best itself
    seconds: float | None = None
    result: Result | None = None  # on the first split, for a small decision plot
    notes: tuple[str, ...] = ()
    converged: bool = True
    error: str | None = None
    training_samples: int = 0  # how many its figures are from
    breaks: tuple[Limit, ...] = ()  # the limits that it exceeds on the test rows, by more than chance explains

    @property
    def title(self) -> str:
        return marked(model_kind(self.name).title, self.breaks)

    @property
    def paid_more(self) -> bool:
        """Whether its fits cost more than the best model's, by more than the luck of the test rows explains."""
        return self.difference_interval is not None and self.difference_interval[0] > 0

    @property
    def is_clearly_worse(self) -> bool:
        """Whether the method is dearer. One training sample cannot show that, however many rows are tested."""
        return self.paid_more and self.training_samples > 1


@dataclass(frozen=True, eq=False)
class Comparison:
    experiment: Experiment  # with the split that was used
    plan: Plan
    splits: int  # how many each model is to be tried on
    trials: Mapping[str, tuple[Trial, ...]] = field(default_factory=dict)
    errors: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[Note, ...] = ()  # about the data, which no ranking can be trusted over

    @property
    def share_done(self) -> float:
        done = [self.splits if name in self.errors else len(self.trials.get(name, ())) for name in self.plan.models]
        return sum(done) / (self.splits * len(done))

    @property
    def finished(self) -> bool:
        return self.share_done == 1

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        """In the plan's order. All are figured on the same splits: those that every model under way has done."""
        common = self._common
        leader = min(common, key=lambda name: (bool(_broken_limits(common[name])), _mean(common[name])), default="")
        return tuple(
            _standing(name, common[name], common[leader], self.experiment)
            if name in common
            else Standing(name, error=self.errors.get(name))
            for name in self.plan.models
        )

    @property
    def best(self) -> Standing | None:
        return next((one for one in self.standings if one.difference == 0 and not one.difference_interval), None)

    @property
    def basis(self) -> str:
        """What the figures are from, such as "5 splits, each with 45 test rows"."""
        trials = next(iter(self._common.values()), ())
        if not trials:
            return "no splits yet"
        rows = counted(round(float(np.mean([len(trial.rows) for trial in trials]))), "test row")
        word = "fold" if self.experiment.split.kind == "folds" else "split"
        if self.experiment.split.by_group and (groups := related_rows(self.experiment, trials[0].rows)) is not None:
            rows += f" in {counted(len(np.unique(groups)), 'group')}"
        if self.splits == 1:
            phrase = rows
        elif self.experiment.data.fresh_rows:
            phrase = f"{counted(len(trials), 'training sample')} and {rows}"
        else:
            phrase = f"{counted(len(trials), word)} of about {rows}"
        matrices = counted(self.plan.random_costs, "random cost matrix", "random cost matrices")
        return f"{phrase}, under {matrices}" if self.plan.random_costs else phrase

    @property
    def verdict(self) -> str:
        """A plain sentence on whether the data can tell the models apart, and one on any class left untested."""
        data, trials = self.experiment.data, next(iter(self._common.values()), ())
        tested = {label for trial in trials for label in np.unique(data.y[trial.rows])}
        untested = [data.classes[label] for label in np.flatnonzero(data.class_counts) if label not in tested]
        gap = f" There are no test rows of {listed(untested)}, so the costs leave it out."
        return self._ranking + (gap if trials and untested else "")

    @property
    def _ranking(self) -> str:
        if (best := self.best) is None:
            return "No model could be trained." if self.finished else "No results yet."
        if best.breaks:
            return f"On {self.basis}, no model keeps the limits."
        others = [one for one in self.standings if one.difference_interval and not one.breaks]
        close = [one.title for one in others if not one.is_clearly_worse]
        opening = f"{'On' if self.finished else 'So far, on'} {self.basis}, “{best.title}”"
        if self.warnings:
            return f"{opening} costs least, but that cannot be trusted. {' '.join(note.text for note in self.warnings)}"
        if not others and any(one.breaks for one in self.standings):
            return f"{opening} is the only model that keeps the limits."
        if any(one.breaks for one in self.standings):
            opening += ", of the models that keep the limits,"
        if not others:
            return f"{opening} is the only model with a result."
        if best.training_samples == 1:
            return f"{opening} costs least. {self._one_sample_caveat(others)}"
        if not close:
            rest = "every other model" if len(others) > 1 else f"“{others[0].title}”"
            return f"{opening} costs least, and is clearly cheaper than {rest}."
        names = " or ".join(filter(None, [", ".join(f"“{title}”" for title in close[:-1]), f"“{close[-1]}”"]))
        rest = " It is clearly cheaper than the rest." if len(close) < len(others) else ""
        return f"{opening} costs least, but the data cannot tell it apart from {names}.{rest}"

    def _one_sample_caveat(self, others: Sequence[Standing]) -> str:
        """Say what a single training sample shows of the `others`, and what it cannot."""
        close = " or ".join(f"“{one.title}”" for one in others if not one.paid_more)
        sentences = [f"These rows cannot tell it apart from {close}."] if close else []
        sentences.append("Each model was trained once, so another training sample could change the order.")
        if has_one_split(self.experiment):
            sentences.append("The test rows are fixed, so there are no other splits to repeat this on.")
        elif self.splits == 1:
            sentences.append("More repeats would tell.")
        return " ".join(sentences)

    def table(self) -> list[list[str]]:
        """Rows of text under a header, cheapest first."""
        unit = "" if self.plan.random_costs else self.experiment.costs.unit
        cost = f"Mean test cost ({unit})" if unit else "Mean test cost"
        rows = [["Model", cost, "95% interval", "Above the best", "95% paired interval", "Fit (s)"]]
        for one in sorted(self.standings, key=lambda one: np.inf if one.difference is None else one.difference):
            if one.mean_cost is None:
                rows.append([one.title, "failed" if one.error else "waiting", "", "", "", ""])
                continue
            above = format_number(one.difference or 0) if one.difference_interval else "best"
            figures = [format_number(one.mean_cost), span(one.interval), above, span(one.difference_interval)]
            rows.append([one.title, *figures, format_number(one.seconds or 0, 2)])
        return rows

    @cached_property
    def _common(self) -> dict[str, tuple[Trial, ...]]:
        alive = {name: self.trials[name] for name in self.plan.models if name in self.trials.keys() - self.errors}
        count = min(map(len, alive.values()), default=0)
        return {name: trials[:count] for name, trials in alive.items()}


def _mean(trials: Sequence[Trial]) -> float:
    return float(np.concatenate([trial.paid for trial in trials]).mean())


def _broken_limits(trials: Sequence[Trial]) -> tuple[Limit, ...]:
    """Return the limits whose mean share over the trials exceeds them by more than chance explains."""
    tested = np.concatenate([trial.rows for trial in trials])
    independent_trials = len(np.unique(tested)) * len(trials) / len(tested)  # splits may share test rows
    measures = [found for trial in trials for found in trial.measures if found.rows]
    broken = []
    for limit in dict.fromkeys(found.limit for found in measures):
        own = [found for found in measures if found.limit == limit]
        share = float(np.mean([found.share for found in own]))
        effective_rows = independent_trials * float(np.mean([found.effective_rows for found in own]))
        if not replace(own[0], share=share, effective_rows=effective_rows).kept:
            broken.append(limit)
    return tuple(broken)


def _standing(name: str, trials: Sequence[Trial], best: Sequence[Trial], experiment: Experiment) -> Standing:
    mean, difference = _mean(trials), _mean(trials) - _mean(best)
    tested = np.concatenate([trial.rows for trial in trials])
    overlap = len(tested) / sum(trial.training_rows for trial in trials)
    distinct, places, times = np.unique(tested, return_inverse=True, return_counts=True)

    def reach(table: Floats, from_rows: float) -> float:
        """Return how far an interval reaches from the mean of `table`, whose shape is (splits, cost matrices)."""
        by_split = table.mean(axis=1)
        if experiment.data.fresh_rows:  # independent training samples share their test rows, so both errors add up
            from_data = float(np.hypot(half_width(by_split), from_rows))
        else:  # a few splits can agree by luck, so the rows' own noise is a floor
            from_data = max(half_width(by_split, overlap), from_rows)
        return float(np.hypot(from_data, half_width(table.mean(axis=0))))

    table = np.array([trial.by_costs for trial in trials])
    below, above = np.mean([trial.row_noise for trial in trials], axis=0) * np.sqrt(len(trials[0].rows) / len(distinct))
    gaps = np.concatenate([own.paid - other.paid for own, other in zip(trials, best, strict=True)])
    possible = [mean, *(cost for trial in trials for cost in trial.possible)]
    by_row, widest = np.bincount(places, gaps) / times, max(trial.widest_gap for trial in trials)
    groups, actual = related_rows(experiment, distinct), experiment.data.y[distinct]
    from_rows = np.abs(np.subtract(mean_interval(by_row, (-widest, widest), None, groups, actual), by_row.mean()))
    less, more = (reach(table - [trial.by_costs for trial in best], side) for side in from_rows)
    return Standing(
        name,
        mean,
        (max(mean - reach(table, below), min(possible)), min(mean + reach(table, above), max(possible))),
        difference,
        None if trials is best else (difference - less, difference + more),
        float(np.mean([trial.seconds for trial in trials])),
        trials[0].result,
        tuple(dict.fromkeys(note for trial in trials for note in trial.notes)),
        all(trial.converged for trial in trials),
        training_samples=len(trials),
        breaks=_broken_limits(trials),
    )
