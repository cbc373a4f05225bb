"""The plan and the results of a comparison of models: trials, confidence intervals, the ranking and the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, format_number, joined, listed
from csviz.constraints.limit import Limit
from csviz.costs.intervals import Interval, mean_interval
from csviz.costs.wording import Wording
from csviz.evaluation.note import Note
from csviz.evaluation.parallel import check_jobs
from csviz.evaluation.savings import format_interval, mark_if_over_limit
from csviz.evaluation.trials import Trial
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result, dependence_groups
from csviz.models.catalog import model_kind

MAX_REPEATS = 1000
MAX_RANDOM_COSTS = 1000


@dataclass(frozen=True)
class Plan:
    """Which models to compare, and on how many splits and cost matrices."""

    models: tuple[str, ...]
    repeats: int | None = None  # None is 5 hold-outs or new samples, or one round of folds. See `has_one_split`
    folds: int | None = None  # None keeps the experiment's own split
    random_costs: int = 0  # average over this many random cost matrices, in place of the experiment's costs
    jobs: int = 1

    def __post_init__(self) -> None:
        if not self.models or len(set(self.models)) < len(self.models):
            raise InputError("Name at least one model to compare, and each only once.")
        for name in self.models:
            model_kind(name)  # raises for an unknown name
        if self.repeats is not None and not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"The number of repeats must be from 1 to {MAX_REPEATS:,}; got {self.repeats}.")
        if not 0 <= self.random_costs <= MAX_RANDOM_COSTS:
            raise InputError(f"There can be from 0 to {MAX_RANDOM_COSTS:,} random costs; got {self.random_costs}.")
        check_jobs(self.jobs)


def has_one_split(experiment: Experiment) -> bool:
    """Return whether there is nothing to repeat, because a test file or the latest rows fix both sets of rows."""
    data = experiment.data
    return not data.fresh_rows and (data.test_rows > 0 or experiment.split.kind == "latest")


@dataclass(frozen=True)
class Standing:
    """One model's statistics over its trials. They are None until its first trial has finished, and if it failed."""

    name: str
    mean_cost: float | None = None
    interval: Interval | None = None
    wording: Wording = field(default_factory=Wording, kw_only=True)  # how its costs are shown
    difference: float | None = None  # its mean cost minus the best model's
    difference_interval: Interval | None = None  # paired; None for the best model itself
    seconds: float | None = None
    result: Result | None = None  # on the first split, for a small decision plot
    notes: tuple[str, ...] = ()
    converged: bool = True
    error: str | None = None
    training_samples: int = 0  # how many its statistics are from
    breaks: tuple[Limit, ...] = ()  # the limits that it exceeds on the test rows, by more than chance explains

    @property
    def title(self) -> str:
        """The model's title, marked if it breaks a limit."""
        return mark_if_over_limit(model_kind(self.name).title, self.breaks)

    @property
    def paid_more(self) -> bool:
        """Whether its fits cost more than the best model's, by more than the choice of test rows explains."""
        return self.difference_interval is not None and self.difference_interval[0] > 0

    @property
    def is_clearly_worse(self) -> bool:
        """Whether the method itself costs more. One training sample cannot show that, however many rows are tested."""
        return self.paid_more and self.training_samples > 1


@dataclass(frozen=True, eq=False)
class Comparison:
    """The trials of a comparison so far, and what can be concluded from them."""

    experiment: Experiment  # with the split that was used
    plan: Plan
    splits: int  # how many each model is to be tried on
    trials: Mapping[str, tuple[Trial, ...]] = field(default_factory=dict)  # by model name
    errors: Mapping[str, str] = field(default_factory=dict)  # by model name
    warnings: tuple[Note, ...] = ()  # problems with the data that make any ranking untrustworthy

    def with_trial(self, model: str, trial_or_error: Trial | str) -> "Comparison":
        """Return the comparison with one more trial of a model, or with the message that says why the model failed."""
        if isinstance(trial_or_error, str):
            return replace(self, errors={model: trial_or_error, **self.errors})
        return replace(self, trials={**self.trials, model: (*self.trials.get(model, ()), trial_or_error)})

    @property
    def wording(self) -> Wording:
        """How the amounts are signed and named. Random matrices hold plain costs, whatever the user's table does."""
        return Wording() if self.plan.random_costs else self.experiment.costs.wording

    @property
    def gap_heading(self) -> str:
        """What a model's difference from the best is called. It is never negative for a model that is allowed."""
        return "Below the best" if self.wording.gains else "Above the best"

    @property
    def share_done(self) -> float:
        """The share of the trials that have finished. A model that failed counts as done."""
        done = [self.splits if name in self.errors else len(self.trials.get(name, ())) for name in self.plan.models]
        return sum(done) / (self.splits * len(done))

    @property
    def finished(self) -> bool:
        """Whether no trial is left to run."""
        return self.share_done == 1

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the models that are compared."""
        return self.plan.models

    @property
    def has_results(self) -> bool:
        """Whether any model has been tested."""
        return self.best is not None

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        """Each model's statistics, in the plan's order, on the splits that every running model has finished."""
        shared = self._shared_trials

        def rank(name: str) -> tuple[bool, float]:
            """Order the models by mean cost, with those that break a limit last."""
            return bool(_broken_limits(shared[name])), _mean_cost(shared[name])

        best_name = min(shared, key=rank, default="")
        standings = []
        for name in self.plan.models:
            if name in shared:
                standing = _summarise_trials(name, shared[name], shared[best_name], self.experiment)
                standings.append(replace(standing, wording=self.wording))
            else:
                standings.append(Standing(name, error=self.errors.get(name)))
        return tuple(standings)

    @property
    def best(self) -> Standing | None:
        """The standing that the others are compared with, or None if no model has a result."""
        for standing in self.standings:
            if standing.difference == 0 and not standing.difference_interval:
                return standing
        return None

    @property
    def basis(self) -> str:
        """A phrase for what the statistics are from, such as "5 splits of about 45 test rows"."""
        trials = self._first_model_trials
        if not trials:
            return "no splits yet"
        split = self.experiment.split
        mean_test_rows = round(float(np.mean([len(trial.rows) for trial in trials])))
        rows = counted(mean_test_rows, "test row")
        groups = dependence_groups(self.experiment, trials[0].rows) if split.by_group else None
        if groups is not None:
            rows += f" in {counted(len(np.unique(groups)), 'group')}"

        if self.splits == 1:
            phrase = rows
        elif self.experiment.data.fresh_rows:
            phrase = f"{counted(len(trials), 'training sample')} and {rows}"
        else:
            noun = "fold" if split.kind == "folds" else "split"
            phrase = f"{counted(len(trials), noun)} of about {rows}"
        if self.plan.random_costs:
            phrase += f", under {counted(self.plan.random_costs, 'random cost matrix', 'random cost matrices')}"
        return phrase

    @property
    def verdict(self) -> str:
        """A sentence on whether the data can tell the models apart, and one on any class that was not tested."""
        data = self.experiment.data
        trials = self._first_model_trials
        tested = {label for trial in trials for label in np.unique(data.y[trial.rows])}
        untested = [data.classes[label] for label in np.flatnonzero(data.class_counts) if label not in tested]
        verdict = self._describe_ranking()
        if trials and untested:
            verdict += f" There are no test rows of {listed(untested)}, so the costs leave it out."
        return verdict

    def table(self) -> list[list[str]]:
        """Return the standings as rows of text under a header, cheapest first."""
        cost_header = f"Mean test {self.wording.noun}"
        if self.wording.unit:
            cost_header += f" ({self.wording.unit})"
        header = ["Model", cost_header, "95% interval", self.gap_heading, "95% paired interval", "Fit (s)"]
        ranked = sorted(
            self.standings, key=lambda standing: np.inf if standing.difference is None else standing.difference
        )
        return [header, *(_table_row(standing) for standing in ranked)]

    def confusion_table(self) -> list[list[str]]:
        """Return each model's confusion matrix as mean ± standard deviation over the splits, one under another."""
        costs = self.experiment.costs
        heading = "Predicted" if costs.predicts_classes else "Decision"
        rows = [["Model", heading, *(f"Actual {name}" for name in costs.classes)]]
        for name, trials in self._shared_trials.items():
            confusions = np.array([trial.confusion for trial in trials])
            for action, counts in zip(costs.actions, confusions.transpose(1, 2, 0), strict=True):
                rows.append([model_kind(name).title, action, *(_mean_and_deviation(cell) for cell in counts)])
        return rows

    def _describe_ranking(self) -> str:
        """Say which model costs least, and from which others the data can tell it apart."""
        best = self.best
        if best is None:
            return "No model could be trained." if self.finished else "No results yet."
        if best.breaks:
            return f"On {self.basis}, no model keeps the limits."
        opening = f"{'On' if self.finished else 'So far, on'} {self.basis}, “{best.title}”"
        does_best = self.wording.does_best
        if self.warnings:
            warnings = " ".join(note.text for note in self.warnings)
            return f"{opening} {does_best}, but that cannot be trusted. {warnings}"

        others = [standing for standing in self.standings if standing.difference_interval and not standing.breaks]
        if any(standing.breaks for standing in self.standings):
            if not others:
                return f"{opening} is the only model that keeps the limits."
            opening += ", of the models that keep the limits,"
        if not others:
            return f"{opening} is the only model with a result."
        if best.training_samples == 1:
            return f"{opening} {does_best}. {self._one_sample_caveat(others)}"

        close = [f"“{standing.title}”" for standing in others if not standing.is_clearly_worse]
        if not close:
            beaten = "every other model" if len(others) > 1 else f"“{others[0].title}”"
            return f"{opening} {does_best}, and is clearly {self.wording.better} than {beaten}."
        names = joined(close, "or")
        rest = f" It is clearly {self.wording.better} than the rest." if len(close) < len(others) else ""
        return f"{opening} {does_best}, but the data cannot tell it apart from {names}.{rest}"

    def _one_sample_caveat(self, others: Sequence[Standing]) -> str:
        """Say what a single training sample shows of the `others`, and what it cannot."""
        close = " or ".join(f"“{standing.title}”" for standing in others if not standing.paid_more)
        sentences = [f"These rows cannot tell it apart from {close}."] if close else []
        sentences.append("Each model was trained once, so another training sample could change the order.")
        if has_one_split(self.experiment):
            sentences.append("The test rows are fixed, so there are no other splits to repeat this on.")
        elif self.splits == 1:
            sentences.append("More repeats would tell.")
        return " ".join(sentences)

    @cached_property
    def _shared_trials(self) -> dict[str, tuple[Trial, ...]]:
        """The trials of each model that has some and has not failed, on the splits that all of those have finished."""
        names = [name for name in self.plan.models if name in self.trials and name not in self.errors]
        n_shared = min((len(self.trials[name]) for name in names), default=0)
        return {name: self.trials[name][:n_shared] for name in names}

    @property
    def _first_model_trials(self) -> tuple[Trial, ...]:
        """The shared trials of one model, which have the same rows as any other model's."""
        return next(iter(self._shared_trials.values()), ())


def _table_row(standing: Standing) -> list[str]:
    """Return one model's row of `Comparison.table`."""
    if standing.mean_cost is None:
        return [standing.title, "failed" if standing.error else "waiting", "", "", "", ""]
    return [
        standing.title,
        standing.wording.number(standing.mean_cost),
        standing.wording.range(standing.interval) if standing.interval else "",
        format_number(standing.difference or 0) if standing.difference_interval else "best",
        format_interval(standing.difference_interval),
        format_number(standing.seconds or 0, 2),
    ]


def _mean_and_deviation(counts: Floats) -> str:
    """Format a cell's counts over the splits. One split has no deviation."""
    mean = f"{counts.mean():.1f}"
    return mean if len(counts) == 1 else f"{mean} ± {counts.std(ddof=1):.1f}"


def half_width(values: ArrayLike, overlap: float = 0.0) -> float:
    """Return half the width of Student's 95% interval for the mean of `values`, or zero if there is only one.

    Splits of one data set share training rows, so their scores agree more than independent ones would. For them,
    `overlap` is test rows over training rows, which gives Nadeau and Bengio's corrected resampled interval.
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return 0.0
    t_quantile = stdtrit(len(sample) - 1, 0.975)
    return float(t_quantile * sample.std(ddof=1) * np.sqrt(1 / len(sample) + overlap))


def _summarise_trials(name: str, trials: Sequence[Trial], best: Sequence[Trial], experiment: Experiment) -> Standing:
    """Return a model's standing from its `trials`, and the trials of the `best` model on the same splits."""
    return Standing(
        name,
        mean_cost=_mean_cost(trials),
        interval=_cost_interval(trials, experiment),
        difference=_mean_cost(trials) - _mean_cost(best),
        difference_interval=None if trials is best else _paired_interval(trials, best, experiment),
        seconds=float(np.mean([trial.seconds for trial in trials])),
        result=trials[0].result,
        notes=tuple(dict.fromkeys(note for trial in trials for note in trial.notes)),
        converged=all(trial.converged for trial in trials),
        training_samples=len(trials),
        breaks=_broken_limits(trials),
    )


def _mean_cost(trials: Sequence[Trial]) -> float:
    """Return the mean cost over the test rows of all the trials."""
    return float(np.concatenate([trial.row_costs for trial in trials]).mean())


def _test_rows(trials: Sequence[Trial]) -> Ints:
    """Return the indices of all the trials' test rows. A row occurs once for each split that tests it."""
    return np.concatenate([trial.rows for trial in trials])


def _cost_interval(trials: Sequence[Trial], experiment: Experiment) -> Interval:
    """Return the 95% interval for a model's mean cost, clipped to what any decision can cost."""
    mean = _mean_cost(trials)
    scores = np.array([trial.mean_costs for trial in trials])
    share_per_split = len(trials[0].rows) / len(np.unique(_test_rows(trials)))
    row_errors = np.mean([trial.error_bar for trial in trials], axis=0) * np.sqrt(share_per_split)
    below, above = (_total_error(scores, row_error, trials, experiment) for row_error in row_errors)
    bounds = [mean, *(cost for trial in trials for cost in trial.cost_bounds)]
    return max(mean - below, min(bounds)), min(mean + above, max(bounds))


def _paired_interval(trials: Sequence[Trial], best: Sequence[Trial], experiment: Experiment) -> Interval:
    """Return the 95% interval for how much more a model costs than the best one, paired by row and by split."""
    rows, row_index, times_tested = np.unique(_test_rows(trials), return_inverse=True, return_counts=True)
    differences = np.concatenate([own.row_costs - other.row_costs for own, other in zip(trials, best, strict=True)])
    by_row = np.bincount(row_index, differences) / times_tested
    max_gap = max(trial.max_cost_gap for trial in trials)
    groups = dependence_groups(experiment, rows)
    row_interval = mean_interval(by_row, (-max_gap, max_gap), None, groups, experiment.data.y[rows])
    row_errors = np.abs(np.subtract(row_interval, by_row.mean()))

    scores = np.array([own.mean_costs - other.mean_costs for own, other in zip(trials, best, strict=True)])
    below, above = (_total_error(scores, row_error, trials, experiment) for row_error in row_errors)
    difference = _mean_cost(trials) - _mean_cost(best)
    return difference - below, difference + above


def _total_error(scores: Floats, row_error: float, trials: Sequence[Trial], experiment: Experiment) -> float:
    """Return how far an interval reaches on one side of the mean of `scores`, of shape (splits, cost matrices).

    It combines the variation over splits and over cost matrices with `row_error`, that from sampling the test rows.
    """
    by_split = scores.mean(axis=1)
    if experiment.data.fresh_rows or has_one_split(experiment):  # the test rows are shared, so both errors add up
        data_error = float(np.hypot(half_width(by_split), row_error))
    else:  # a few splits can agree by luck, so the rows' own error is a floor
        overlap = sum(len(trial.rows) for trial in trials) / sum(trial.n_train_rows for trial in trials)
        data_error = max(half_width(by_split, overlap), row_error)
    return float(np.hypot(data_error, half_width(scores.mean(axis=0))))


def _broken_limits(trials: Sequence[Trial]) -> tuple[Limit, ...]:
    """Return the limits whose mean share over the trials exceeds them by more than chance explains."""
    tested = _test_rows(trials)
    n_independent_trials = len(np.unique(tested)) * len(trials) / len(tested)  # splits may share test rows
    measures = [measure for trial in trials for measure in trial.measures if measure.rows]
    broken = []
    for limit in dict.fromkeys(measure.limit for measure in measures):
        of_limit = [measure for measure in measures if measure.limit == limit]
        share = float(np.mean([measure.share for measure in of_limit]))
        effective_rows = n_independent_trials * float(np.mean([measure.effective_rows for measure in of_limit]))
        pooled = replace(of_limit[0], share=share, effective_rows=effective_rows)
        if not pooled.kept:
            broken.append(limit)
    return tuple(broken)
