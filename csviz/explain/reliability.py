"""Calibration of a model: its class scores, reliability curves, thresholds, and what recalibration would save."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.cache import cached
from csviz.common.progress import checkpoint
from csviz.common.text import format_number
from csviz.costs.intervals import Saving
from csviz.costs.outcome import Outcome
from csviz.evaluation.savings import counted_unit, format_interval
from csviz.experiment.encoded import cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.explain.breakdown import Estimate, share_of
from csviz.models.calibration import fit_calibration
from csviz.runtime.arrays import softmax
from csviz.runtime.decisions import Response, expected_costs, regrets

_N_FOLDS = 5
_MIN_ROWS_TO_RECALIBRATE = 30
_MAX_ROWS_TO_FIT = 10_000
_ROWS_PER_BIN = 40
_MIN_BINS = 3
_MAX_BINS = 10
_MIN_AGREEMENT = 0.95  # below this, thresholds on a probability do not describe how the model decides
_TINY = 1e-300
# Where thresholds are looked for. The grid is finer near zero, where the thresholds of rare, costly classes lie.
_PROBABILITY_GRID = np.union1d(np.linspace(0, 1, 2001), np.geomspace(1e-6, 0.05, 2000))


@dataclass(frozen=True)
class Bin:
    """One point of a reliability curve: rows with similar scores for a class."""

    rows: int  # how many it has
    predicted: float  # the mean probability or, for an uncalibrated model, the mean rank of the score from 0 to 1
    observed: Estimate  # the share that is really of the class


@dataclass(frozen=True)
class Threshold:
    """A probability of one class at which the cheapest action changes."""

    probability: float
    below: int  # the cheapest action just below it
    above: int  # and just above it

    @property
    def percent(self) -> str:
        """The probability as every caption writes it: to two figures, and more where it is close to certainty."""
        n_nines = int(-np.log10(max(1 - self.probability, 1e-9)))
        return f"{format_number(100 * self.probability, 2 + n_nines)}%"


@dataclass(frozen=True)
class Curve:
    """The reliability curve of one class against all the others."""

    bins: tuple[Bin, ...]
    rival: int  # the class that the model most often confuses it with
    thresholds: tuple[Threshold, ...]  # against that class alone


@dataclass(frozen=True)
class Reliability:
    """How well a model is calibrated on some rows, and what its miscalibration costs."""

    experiment: Experiment
    is_calibrated: bool  # whether the model claims to be calibrated
    curves: tuple[Curve, ...]  # one for each class
    main_class: int  # the rarer of two classes, or of more the one that costs most
    recalibration_saving: Saving | None  # None with too few rows
    agreement: float  # the share of its decisions that are the cheapest under its own probabilities; 0 without any


def class_scores(response: Response | Outcome, costs: Floats, right_actions: tuple[int, ...]) -> Floats:
    """Return the class scores by which every figure ranks rows: shape (rows, classes), with each row summing to 1.

    They are the model's probabilities if it has any. An adversary's strategy is never used, as it is flat over regions.
    `costs` has shape (actions, classes) or (rows, actions, classes).
    """
    if response.probabilities is not None:
        return response.probabilities
    if response.potentials is not None:
        max_regret = regrets(costs).max(axis=(-2, -1))
        scale = np.where(max_regret > 0, max_regret, 1)
        return softmax(response.potentials / scale[..., None])
    if response.belief is not None:
        return response.belief
    scores = response.preference[:, right_actions] + _TINY
    return scores / scores.sum(axis=1, keepdims=True)


@cached()
def reliability_of(result: Result, part: Part) -> Reliability:
    """Measure the calibration of a result's model on the rows `part`.

    Decisions are priced at the implied costs, which the model acts on. At the user's own costs, merely dropping a limit
    would count as a saving from recalibration.
    """
    model = result.model
    outcome = result.outcome(part)
    implied_costs = model.implied_costs_at(cost_columns(model.costs, result.data, outcome.rows))
    outcome = replace(outcome, costs=implied_costs)
    scores = class_scores(outcome, implied_costs, outcome.right_actions)

    overlaps = scores.T @ scores
    np.fill_diagonal(overlaps, -1)
    curves = []
    for label, rival in enumerate(overlaps.argmax(axis=1).tolist()):
        bins = _reliability_bins(outcome, label, scores[:, label], model.is_calibrated)
        curves.append(Curve(bins, rival, thresholds_of(model, label, rival)))

    main_class = rarer_class(result) if len(curves) == 2 else int(outcome.bill.sum(axis=0).argmax())
    recalibrated = _recalibrated_decisions(outcome, scores, result.experiment.seed)
    saving = None if recalibrated is None else outcome.deciding(recalibrated).saving_over(outcome)
    agreement = 0.0
    if model.is_calibrated:
        agreement = float(np.mean(_cheapest_actions(outcome, scores) == outcome.decisions))
    return Reliability(result.experiment, model.is_calibrated, tuple(curves), main_class, saving, agreement)


def rarer_class(result: Result) -> int:
    """Return which of two classes the figures treat as positive: the second, unless the first is clearly rarer."""
    counts = result.data.class_counts
    return 0 if counts[0] < 0.8 * counts[1] else 1


def thresholds_of(model: TableModel, label: int, rival: int) -> tuple[Threshold, ...]:
    """Return the probabilities of class `label`, against `rival` alone, at which the cheapest action changes.

    They follow from the costs that the model acts on. Costs that differ by row are taken at their training means, as
    in the cost table, so the thresholds are the same whichever rows are on show.
    """
    regret = regrets(model.implied_costs_at())
    if_rival = regret[:, rival]
    if_label = regret[:, label]
    expected = np.outer(1 - _PROBABILITY_GRID, if_rival) + np.outer(_PROBABILITY_GRID, if_label)
    cheapest = expected[1:-1].argmin(axis=1)
    thresholds = []
    for index in np.flatnonzero(np.diff(cheapest)):
        below, above = cheapest[index : index + 2].tolist()
        gap = if_rival[above] - if_rival[below]
        crossing = float(gap / (gap + if_label[below] - if_label[above]))
        thresholds.append(Threshold(crossing, below, above))
    return tuple(thresholds)


def threshold_sentence(reliability: Reliability) -> str:
    """Describe a two-class model as thresholds on one probability. Return "" if that is not how it decides."""
    costs = reliability.experiment.costs
    thresholds = reliability.curves[reliability.main_class].thresholds
    if len(costs.classes) != 2 or not thresholds or reliability.agreement < _MIN_AGREEMENT:
        return ""
    about = "about " if reliability.agreement < 1 else ""
    steps = [f"{costs.actions[threshold.above]!r} above {about}{threshold.percent}" for threshold in thresholds]
    sentence = (
        f"It estimates each row's chance of {costs.classes[reliability.main_class]!r}, and chooses {', '.join(steps)}, "
        f"and otherwise {costs.actions[thresholds[0].below]!r}."
    )
    if costs.columns:
        sentence += " Those cut-offs are at the mean costs; each row has its own."
    return sentence


def reliability_sentence(reliability: Reliability) -> str:
    """Describe what recalibrating the model would save."""
    saving = reliability.recalibration_saving
    verb = "gain" if reliability.experiment.costs.gains else "save"
    if saving is None:
        return f"There are too few rows to tell what recalibrating would {verb}."
    remedy = "Recalibrating its probabilities" if reliability.is_calibrated else "Calibrating its scores"
    unit = counted_unit(reliability.experiment)
    if saving.mean <= 0:
        return f"{remedy} would {verb} nothing ({format_interval(saving.interval)} a {unit})."
    caveat = "" if saving.is_clear else ", which chance could explain"
    amount = reliability.experiment.costs.amount(saving.mean)
    return f"{remedy} would {verb} {amount} a {unit} ({format_interval(saving.interval)}){caveat}."


def _reliability_bins(outcome: Outcome, label: int, scores: Floats, are_probabilities: bool) -> tuple[Bin, ...]:
    """Bin the rows by their `scores` for the class `label`, of shape (rows,). Rows that tie share a bin."""
    _, tie_groups = np.unique(scores, return_inverse=True)
    weights = np.bincount(tie_groups, outcome.weights)
    ranks = ((weights.cumsum() - weights / 2) / weights.sum())[tie_groups]
    predicted = scores if are_probabilities else ranks
    # Half by rank and half by probability, so that a rare class's few high probabilities are not lost in one bin.
    positions = (ranks + scores) / 2 if are_probabilities else ranks
    n_bins = int(np.clip(len(outcome) // _ROWS_PER_BIN, _MIN_BINS, _MAX_BINS))
    bin_ids = np.minimum((positions * n_bins).astype(int), n_bins - 1)

    bins = []
    for bin_id in np.unique(bin_ids):
        checkpoint()
        is_member = bin_ids == bin_id
        members = outcome.among(is_member)
        mean_predicted = float(np.average(predicted[is_member], weights=members.weights))
        bins.append(Bin(len(members), mean_predicted, share_of(members, members.actual == label)))
    return tuple(bins)


def _recalibrated_decisions(outcome: Outcome, scores: Floats, seed: int) -> Ints | None:
    """Return each row's cheapest action after recalibrating `scores`, of shape (rows, classes); None with too few rows.

    The calibration is cross-fitted, with related rows in the same fold, so that no row is calibrated on its own label.
    """
    if outcome.groups is None:
        groups = np.arange(len(outcome))
    else:
        _, groups = np.unique(outcome.groups, return_inverse=True)
    n_groups = groups.max() + 1
    has_one_class = outcome.actual.min() == outcome.actual.max()
    if len(outcome) < _MIN_ROWS_TO_RECALIBRATE or n_groups == 1 or has_one_class:
        return None

    fold_of_group = np.random.default_rng(seed).permutation(n_groups) % _N_FOLDS
    folds = fold_of_group[groups]
    logits = np.log(scores + _TINY)
    probabilities = np.empty(scores.shape)
    for fold in np.unique(folds):
        train = np.flatnonzero(folds != fold)
        train = train[spread_sample(len(train), _MAX_ROWS_TO_FIT)]
        y = outcome.actual[train]
        weights = outcome.weights[train]
        counts = np.bincount(y, weights, scores.shape[1]) + 0.5
        calibration = fit_calibration(logits[train], y, weights, "logits", counts / counts.sum())
        probabilities[folds == fold] = calibration.probabilities(logits[folds == fold])
    return _cheapest_actions(outcome, probabilities)


def _cheapest_actions(outcome: Outcome, probabilities: Floats) -> Ints:
    """Return each row's action of least expected cost under `probabilities`, of shape (rows, classes)."""
    return expected_costs(regrets(outcome.costs), probabilities).argmin(axis=1)
