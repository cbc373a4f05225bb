"""Which columns matter: how far the cost rises when each is shuffled."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.progress import checkpoint, report
from csviz.costs.intervals import Interval
from csviz.costs.outcome import Outcome
from csviz.data.encoding import stored_rows
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.decisions import regrets

_WORK = 2_000_000  # rows that a small linear model would be asked about, over all the columns
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 300, 20_000, 10
_CELLS_AT_ONCE = 100_000  # so that an edit never waits long


@dataclass(frozen=True)
class Rise:
    name: str
    cost_increase: float  # a row
    interval: Interval


@dataclass(frozen=True)
class Importance:
    experiment: Experiment
    columns: tuple[Rise, ...]  # the largest first
    rows: int  # fewer than there are, for a large file
    shuffles: int

    @property
    def clear(self) -> list[Rise]:
        return [rise for rise in self.columns if rise.interval[0] > 0]


@cached()
def importance_of(result: Result, part: Part) -> Importance:
    """Each row is decided by the model that decided it in the result, and keeps its own costs."""
    random, features = np.random.default_rng(result.experiment.seed), result.model.features
    affordable = _WORK / len(features) / result.model.effort
    outcome = _thinned(result.outcome(part), int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)), random)
    shuffles = int(np.clip(affordable / len(outcome), 1, _MOST_SHUFFLES))
    donors = np.array([_shuffle(outcome.weights, random) for _ in range(shuffles)])
    deciders = [
        (model, stored_rows(model.inputs, result.data, outcome.rows), np.flatnonzero(np.isin(outcome.rows, rows)))
        for model, rows in result.deciders(part)
    ]
    most, rises = float(regrets(outcome.typical_costs).max()), []
    for at, name in enumerate(features):
        report("Shuffling the columns", at / len(features))
        decisions = np.tile(outcome.decisions, (shuffles, 1))  # as they stay, for a fold's model without the column
        for model, stored, places in deciders:
            if name in model.features:
                column = model.features.index(name)
                decisions[:, places] = _decided(model, stored[places], column, stored[donors[:, places], column])
        changes = np.mean([outcome.deciding(one).paid - outcome.paid for one in decisions], axis=0)
        # A row's mean over many shuffles seldom comes near the extremes that one shuffle can reach.
        reach = max(most / np.sqrt(shuffles), min(float(np.abs(changes).max()), most))
        mean = float(np.average(changes, weights=outcome.weights))
        rises.append(Rise(name, mean, outcome.interval_of(changes, (-reach, reach))))
    rises.sort(key=lambda rise: -rise.cost_increase)
    return Importance(result.experiment, tuple(rises), len(outcome), shuffles)


def _thinned(outcome: Outcome, most: int, random: np.random.Generator) -> Outcome:
    """The rare classes stay whole, and the weights make up for it."""
    chances = chances_of_keeping(outcome.actual, most)
    return replace(outcome, weights=outcome.weights / chances).among(random.random(len(outcome)) < chances)


def _shuffle(weights: Floats, random: np.random.Generator) -> np.ndarray:
    """A permutation of the rows, but that each comes up as often as its weight, whose mean is 1, says."""
    marks = (np.arange(len(weights)) + random.uniform(0.01, 0.99)) * weights.mean()
    return random.permutation(np.searchsorted(weights.cumsum(), marks))


def _decided(model: TableModel, stored: Floats, column: int, values: Floats) -> np.ndarray:
    """(shuffles, rows), with each row of `values` in the column."""
    flat, decisions = values.ravel(), np.empty(values.size, np.intp)
    step = max(64, int(_CELLS_AT_ONCE / stored.shape[1] / np.sqrt(model.effort)))
    for start in range(0, len(flat), step):
        checkpoint()
        turns = np.arange(start, min(start + step, len(flat)))
        own = stored[turns % len(stored)]
        changed = own[:, : len(model.features)].copy()
        changed[:, column] = flat[turns]
        decisions[turns] = model.respond(changed, model.cost_columns_of(own)).decisions
    return decisions.reshape(values.shape)
