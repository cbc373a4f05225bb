"""Whether a model's probabilities can be trusted, and what it costs that they cannot."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.cache import cached
from csviz.common.progress import checkpoint
from csviz.common.text import format_number
from csviz.costs.intervals import Saving
from csviz.costs.outcome import Outcome
from csviz.experiment.encoded import cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.explain.breakdown import Estimate, share_of
from csviz.explain.class_scores import class_leanings
from csviz.models.calibration import fit_calibration
from csviz.runtime.decisions import expected_costs, regrets

_FOLDS, _FEWEST_ROWS, _ROWS_TO_FIT = 5, 30, 10_000
_ROWS_A_BIN, _MOST_BINS = 40, 10
_CHANCES = np.union1d(np.linspace(0, 1, 2001), np.geomspace(1e-6, 0.05, 2000))


@dataclass(frozen=True)
class Bin:
    rows: int
    said: float  # the mean probability or, for a model without any, the mean rank of its score from 0 to 1
    observed: Estimate  # the share that is really of the class


@dataclass(frozen=True)
class Threshold:
    chance: float  # of the class
    below: int  # the cheapest action on each side
    above: int

    @property
    def percent(self) -> str:
        """The chance as every caption writes it: to two figures, and more where it is close to certainty."""
        nines = int(-np.log10(max(1 - self.chance, 1e-9)))
        return f"{format_number(100 * self.chance, 2 + nines)}%"


@dataclass(frozen=True)
class Curve:
    bins: tuple[Bin, ...]
    rival: int  # the class that the model most often weighs it against
    thresholds: tuple[Threshold, ...]


@dataclass(frozen=True)
class Reliability:
    experiment: Experiment
    has_probabilities: bool
    curves: tuple[Curve, ...]  # for each class, against all the others
    main_class: int  # the rarer of two, or of more the one that costs most
    lost: Saving | None  # what recalibrating would save; None with too few rows
    agreement: float  # the share of its decisions that are the cheapest under its own probabilities


@cached()
def reliability_of(result: Result, part: Part) -> Reliability:
    """It is judged at the costs that the model acts on, or dropping a limit would count as a saving."""
    model, outcome = result.model, result.outcome(part)
    outcome = replace(outcome, costs=model.implied_costs_at(cost_columns(model.costs, result.data, outcome.rows)))
    leanings = class_leanings(outcome, outcome.costs)
    has_probabilities = model.is_calibrated
    overlaps = leanings.T @ leanings
    np.fill_diagonal(overlaps, -1)
    curves = tuple(
        Curve(_bins(outcome, one, leanings[:, one], has_probabilities), rival, thresholds_of(model, one, rival))
        for one, rival in enumerate(overlaps.argmax(axis=1).tolist())
    )
    main = rarer_class(result) if len(curves) == 2 else int(outcome.bill.sum(axis=0).argmax())
    decisions = _recalibrated(outcome, leanings, result.experiment.seed)
    lost = None if decisions is None else outcome.deciding(decisions).saving_over(outcome)
    agrees = _cheapest(outcome, leanings) == outcome.decisions
    return Reliability(
        result.experiment, has_probabilities, curves, main, lost, has_probabilities * float(agrees.mean())
    )


def _bins(outcome: Outcome, one: int, leanings: Floats, are_probabilities: bool) -> tuple[Bin, ...]:
    """Rows that tie stay together."""
    _, places = np.unique(leanings, return_inverse=True)
    weights = np.bincount(places, outcome.weights)
    ranks = ((weights.cumsum() - weights / 2) / weights.sum())[places]
    # Half by rank and half by probability, so that a rare class's few high ones are not lost in one bin.
    along = (ranks + leanings) / 2 if are_probabilities else ranks
    count = int(np.clip(len(outcome) // _ROWS_A_BIN, 3, _MOST_BINS))
    numbers, bins = np.minimum((along * count).astype(int), count - 1), []
    for number in np.unique(numbers):
        checkpoint()
        rows = outcome.among(numbers == number)
        said = (leanings if are_probabilities else ranks)[numbers == number]
        bins.append(Bin(len(rows), float(np.average(said, weights=rows.weights)), share_of(rows, rows.actual == one)))
    return tuple(bins)


def rarer_class(result: Result) -> int:
    """Return the class of two that figures speak of. Classes of much the same size keep their order."""
    counts = result.data.class_counts
    return 0 if counts[0] < 0.8 * counts[1] else 1


def thresholds_of(model: TableModel, one: int, rival: int) -> tuple[Threshold, ...]:
    """Return the probabilities of class `one`, against `rival` alone, at which the cheapest action changes.

    They follow from the costs that the model acts on. Costs that differ by row are taken at their training means, as
    in the cost table, so the thresholds are the same whichever rows are on show.
    """
    at_none, at_all = regrets(model.implied_costs_at()).T[[rival, one]]
    cheapest = (np.outer(1 - _CHANCES, at_none) + np.outer(_CHANCES, at_all))[1:-1].argmin(axis=1)
    found = []
    for step in np.flatnonzero(np.diff(cheapest)):
        below, above = cheapest[step : step + 2].tolist()
        gap = at_none[above] - at_none[below]
        found.append(Threshold(float(gap / (gap + at_all[below] - at_all[above])), below, above))
    return tuple(found)


def _recalibrated(outcome: Outcome, leanings: Floats, seed: int) -> Ints | None:
    """The cheapest actions once the leanings are recalibrated, each row's on rows of other groups."""
    units = np.arange(len(outcome)) if outcome.groups is None else np.unique(outcome.groups, return_inverse=True)[1]
    if len(outcome) < _FEWEST_ROWS or units.max() == 0 or outcome.actual.min() == outcome.actual.max():
        return None
    folds = (np.random.default_rng(seed).permutation(units.max() + 1) % _FOLDS)[units]
    logits, probabilities = np.log(leanings + 1e-300), np.empty(leanings.shape)
    for fold in np.unique(folds):
        others = np.flatnonzero(folds != fold)
        others = others[spread_sample(len(others), _ROWS_TO_FIT)]
        actual, weights = outcome.actual[others], outcome.weights[others]
        counts = np.bincount(actual, weights, leanings.shape[1]) + 0.5
        calibration = fit_calibration(logits[others], actual, weights, "logits", counts / counts.sum())
        probabilities[folds == fold] = calibration.probabilities(logits[folds == fold])
    return _cheapest(outcome, probabilities)


def _cheapest(outcome: Outcome, probabilities: Floats) -> Ints:
    return expected_costs(regrets(outcome.costs), probabilities).argmin(axis=1)
