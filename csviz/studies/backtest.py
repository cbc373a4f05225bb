"""The rolling backtest, which tests each period's rows with models that were trained on the rows before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import shortened
from csviz.data.dataset import Column
from csviz.data.splits import Split, groups_and_times, times_of
from csviz.evaluation.comparison_results import Plan
from csviz.experiment.experiment import Experiment
from csviz.studies.draws import Draw
from csviz.studies.variations import Variation

_MAX_PERIODS = 16  # those that are only trained on included
_MIN_MEAN_ROWS = 20  # in a period
_MIN_TRAINING_SHARE = 0.25  # of the rows, before the first period that is tested
_CALENDAR_PERIODS = ("D", "W", "M", "Q", "Y")  # pandas's names, from a day to a year


@dataclass(frozen=True, eq=False)
class Backtest(Variation):
    """The models are retrained before each period, and also frozen before the first. A value is a period's index."""

    name = "time"
    title = "Backtest over time"
    question = "What would each model have cost, period by period?"
    subject_noun = "column"
    has_frozen_models = True
    tests_other_rows_at_each_value = True

    period_of_row: Ints | None = None  # (rows,); -1 for a row without a time, which takes no part
    period_names: tuple[str, ...] = ()

    @classmethod
    def subjects(cls, experiment: Experiment) -> tuple[str, ...]:
        """Return the columns that may hold the time: that of a split by time, those of dates, and those of numbers."""
        if experiment.data.is_drawn:
            return ()
        numbers = [column.name for column in experiment.data.columns if column.categories is None]
        return tuple(dict.fromkeys([*time_columns(experiment), *numbers]))

    @classmethod
    def applies_to(cls, experiment: Experiment) -> bool:
        """Return whether the data is known to have a time. A column of numbers is, once the split goes by it."""
        return bool(time_columns(experiment))

    @classmethod
    def can_repeat(cls, experiment: Experiment) -> bool:
        """Return False, since the periods fix the rows."""
        return False

    @classmethod
    def chosen_subject(cls, experiment: Experiment, subject: str) -> str:
        """Return the column that holds the time. A column of numbers must be named, since few of them are times."""
        if not subject and not time_columns(experiment):
            raise InputError("The data has no column of dates. Name the column that puts its rows in order of time.")
        return super().chosen_subject(experiment, subject)

    @classmethod
    def of(cls, experiment: Experiment, plan: Plan, subject: str, values: Sequence[float]) -> Variation:
        """Cut the rows into periods. The rows of a test file take part like any others."""
        if values:
            raise InputError("A backtest takes its periods from the data, so it has no values to give.")
        split = Split("latest", column=subject, copies_together=experiment.split.copies_together)
        experiment = replace(experiment, data=replace(experiment.data, test_rows=0), split=split)
        column = experiment.data.column(subject)
        _, times = groups_and_times(experiment.data, split)
        assert times is not None
        has_time = np.isfinite(times) & np.isfinite(times_of(column))
        periods, names = _periods(times[has_time], column)
        period_of_row = np.full(len(times), -1)
        period_of_row[has_time] = periods

        sizes = np.bincount(periods)
        n_rows_before = np.cumsum(sizes) - sizes
        tested = np.flatnonzero(n_rows_before >= _MIN_TRAINING_SHARE * len(periods)).tolist()
        if not tested:
            raise InputError(f"{subject!r} has too few different times, or too few rows, to cut into periods.")
        whole = Draw(experiment, np.flatnonzero(has_time), np.flatnonzero(has_time))
        return cls(experiment, [whole], tuple(tested), subject, tested[-1], period_of_row, names)

    @property
    def label(self) -> str:
        """What the values are."""
        return f"period of {shortened(self.subject, 30)}"

    def format(self, value: float) -> str:
        """Return the name of the period at this index."""
        return self.period_names[int(np.clip(round(value), 0, len(self.period_names) - 1))]

    def world(self, draw: Draw, value: float) -> Draw:
        """Return the draw that trains on all the earlier periods, and tests on this one."""
        periods = self.period_of_row
        assert periods is not None
        is_earlier = (periods >= 0) & (periods < value)
        return replace(draw, train_rows=np.flatnonzero(is_earlier), test_rows=np.flatnonzero(periods == value))

    def frozen_world(self, draw: Draw) -> Draw:
        """Return the draw that trains on the rows before the first period that is tested."""
        return self.world(draw, self.values[0])


def time_columns(experiment: Experiment) -> tuple[str, ...]:
    """Return the columns that are known to hold times: the one that the split goes by, and then those of dates."""
    split = experiment.split
    ordering = [split.column] if split.kind == "latest" and split.column else []
    return tuple(dict.fromkeys([*ordering, *(column.name for column in experiment.data.columns if column.is_date)]))


def _periods(times: Floats, column: Column) -> tuple[Ints, tuple[str, ...]]:
    """Return each time's period, numbered from 0 in order, and the periods' names.

    Dates go by the shortest unit of the calendar that gives few enough periods. Numbers, and dates for which no unit
    does, go in runs with about as many rows each.
    """
    max_periods = int(np.clip(len(times) // _MIN_MEAN_ROWS, 1, _MAX_PERIODS))
    if column.categories is None:
        distinct, positions = np.unique(times, return_inverse=True)
        return _runs(positions, [f"{time:.12g}" for time in distinct], max_periods)

    import pandas as pd

    dates = pd.to_datetime(times, unit="s")
    finer = None
    for unit in _CALENDAR_PERIODS:
        positions, periods = pd.factorize(dates.to_period(unit), sort=True)
        names = [f"week of {period.start_time:%Y-%m-%d}" if unit == "W" else str(period) for period in periods]
        if len(names) <= max_periods:
            is_too_coarse = len(names) < 3 and finer is not None
            return _runs(*finer, max_periods) if finer and is_too_coarse else (positions, tuple(names))
        finer = (positions, names)
    return _runs(positions, names, max_periods)


def _runs(positions: Ints, names: Sequence[str], max_periods: int) -> tuple[Ints, tuple[str, ...]]:
    """Merge neighbouring times into at most `max_periods` runs, and return each row's run and the runs' names.

    `positions` holds each row's index among the `names`, which are in order of time.
    """
    if len(names) <= max_periods:
        return positions, tuple(names)
    sizes = np.bincount(positions)
    n_rows_before = np.cumsum(sizes) - sizes
    _, firsts, run_of_time = np.unique(
        n_rows_before * max_periods // len(positions), return_index=True, return_inverse=True
    )
    lasts = [*(firsts[1:] - 1), len(names) - 1]
    run_names = [
        names[first] if first == last else f"{names[first]} to {names[last]}"
        for first, last in zip(firsts, lasts, strict=True)
    ]
    return run_of_time[positions], tuple(run_names)
