"""Drift: what has changed between a model's training rows and new ones.

A share has drifted when the change is both large and beyond chance. The effect size is Cohen's h, the difference of
2·arcsin√share. Under it, 1% to 5% counts about as much as 50% to 62%, and the noise depends only on the row counts.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import format_number
from csviz.costs.sheet import CostSheet
from csviz.experiment.training_summary import (
    ColumnSummary,
    HeldOutPerformance,
    Mean,
    Shares,
    TrainingSummary,
    column_shares,
    shares_of,
)
from csviz.runtime.reading.encoding import Input

_MIN_EFFECT_SIZE = 0.2
_MIN_RELATIVE_COST_CHANGE = 0.05
_MIN_POOLED_CHANGE = 0.25  # in the share of rare or of new categories, in a column of many
_MAX_SPREAD_RATIO = 10  # of the new rows' costs to the test rows'

# The significance level of each family of tests, which Bonferroni's correction shares among its members. The chance of
# any false alarm in a file is at most about their sum.
_ALPHA_COLUMNS = 0.005
_ALPHA_CLASSES = 0.002
_ALPHA_ACTIONS = 0.002
_ALPHA_PROMISE = 0.01

_ANSCOMBE_PADDING = 3 / 8  # of a row: it keeps the variance of the arcsine true where counts are small
_MAX_SHARES_NAMED = 3


@dataclass(frozen=True)
class Drift:
    """One thing that has changed since training, and the sentences that say how."""

    column: str  # a column of the model, its label, or "decision", "cost" or "saving"
    text: str


def column_drift(
    training: TrainingSummary, inputs: Sequence[Input], rows: Floats, weights: Floats, required: Collection[str]
) -> list[Drift]:
    """Return the columns that have drifted.

    `rows`, of shape (n_rows, n_inputs), are the decided rows or a random sample of them. `required` names the columns
    without which a row gets no decision.
    """
    summaries = {column.name: column for column in training.columns}
    n_tests = sum(len(column.shares.values) + 1 for column in training.columns)
    drift = []
    for feature, values in zip(inputs, rows.T, strict=True):
        summary = summaries.get(feature.name)
        if summary is None:  # it gives costs that the model was not trained with
            continue
        is_required = feature.name in required
        sentences = _column_sentences(feature, summary, values, weights, _ALPHA_COLUMNS / n_tests, is_required)
        if sentences:
            drift.append(Drift(feature.name, " ".join(sentences)))
    return drift


def share_drift(
    training: TrainingSummary, costs: CostSheet, label: str, classes: Shares, actions: Shares
) -> list[Drift]:
    """Return what has drifted among the new rows' shares of each class, and of each of the model's actions."""
    drift = []
    drifted = _drifted_shares(training.classes, classes, _ALPHA_CLASSES / len(costs.classes))
    if drifted:
        changes = _describe_changes([repr(name) for name in costs.classes], training.classes, classes, drifted)
        drift.append(Drift(label, f"The label {label!r} is {changes}."))
    drifted = _drifted_shares(training.actions, actions, _ALPHA_ACTIONS / len(costs.actions))
    if drifted:
        changes = _describe_changes([repr(name) for name in costs.actions], training.actions, actions, drifted)
        drift.append(Drift("decision", f"The model chooses {changes}."))
    return drift


def broken_promises(
    promise: HeldOutPerformance, costs: CostSheet, cost: Mean, saving: Mean, n_rows: float
) -> list[Drift]:
    """Return the mean cost and saving, where they differ from the test rows' by more than the noise in both.

    `n_rows` is the effective number of new rows.
    """
    critical_value = NormalDist().inv_cdf(1 - _ALPHA_PROMISE / 4)  # for two two-sided tests
    comparisons = [("cost", costs.wording.noun, promise.cost, cost)]
    if promise.baseline is not None and promise.saving is not None:
        title = f"{costs.wording.saving} against always choosing {costs.actions[promise.baseline]!r}"
        comparisons.append(("saving", title, promise.saving, saving))
    drift = []
    for column, title, old, new in comparisons:
        # A few rows often hold no costly mistake, and then their own spread is too small.
        spread = max(old.spread, new.spread)
        if old.spread:  # a few wild costs must not hide themselves by widening the test
            spread = min(spread, _MAX_SPREAD_RATIO * old.spread)
        standard_error = math.hypot(old.error, spread / math.sqrt(n_rows))
        rounding_error = 1e-9 * new.spread
        threshold = max(critical_value * standard_error, _MIN_RELATIVE_COST_CHANGE * abs(old.value), rounding_error)
        if abs(new.value - old.value) > threshold:
            sign = costs.wording.signed(1) if column == "cost" else 1
            side = "above" if sign * new.value > sign * old.value else "below"
            now = costs.amount(sign * new.value)
            promised = costs.amount(sign * old.value)
            drift.append(Drift(column, f"The {title} is {now} a row, clearly {side} the {promised} that was promised."))
    return drift


def _column_sentences(
    feature: Input, old: ColumnSummary, values: Floats, weights: Floats, alpha: float, is_required: bool
) -> list[str]:
    """Say how a column's share of missing values and its distribution have drifted, if they have.

    A row that lacks a required column gets no decision and is not among `values`, so that share says nothing.
    """
    sentences = []
    missing = shares_of(np.array([weights[np.isnan(values)].sum()]), weights)
    if not is_required and _drifted_shares(old.missing, missing, alpha):
        sentences.append(f"{feature.name!r} is missing in {_describe_change(old.missing, missing, 0)}.")
    shares = column_shares(values, weights, old.cuts, None if feature.categories is None else old.common)
    drifted = _drifted_shares(old.shares, shares, alpha)
    if feature.categories is not None and len(old.common) < len(feature.categories):
        # Categories were common, or were kept, partly by chance, so the pooled shares of the others always rise.
        changes = np.abs(np.subtract(shares.values, old.shares.values))
        drifted = [index for index in drifted if index < len(old.common) or changes[index] >= _MIN_POOLED_CHANGE]
    if not drifted:
        return sentences
    if feature.categories is None:
        sentences.append(_describe_numeric_drift(old, values, shares, cut=drifted[0]))
    else:
        names = [repr(feature.categories[index]) for index in old.common]
        names += ["a rare category", "a new category"]
        sentences.append(f"{feature.name!r} is {_describe_changes(names, old.shares, shares, drifted)}.")
    return sentences


def _drifted_shares(old: Shares, new: Shares, alpha: float) -> list[int]:
    """Return the indices of the shares that have drifted, with the largest effect first."""
    if not (old.rows and new.rows):
        return []
    plain_effects = np.abs(_arcsine(new, 0) - _arcsine(old, 0))
    padded_effects = np.abs(_arcsine(new, _ANSCOMBE_PADDING) - _arcsine(old, _ANSCOMBE_PADDING))
    effects = np.minimum(plain_effects, padded_effects)
    standard_error = math.sqrt(1 / (old.rows + 0.5) + 1 / (new.rows + 0.5))
    threshold = max(_MIN_EFFECT_SIZE, NormalDist().inv_cdf(1 - alpha / 2) * standard_error)
    largest_first = np.argsort(-effects.round(9), kind="stable").tolist()
    return [index for index in largest_first if effects[index] > threshold]


def _arcsine(shares: Shares, padding: float) -> Floats:
    """Return 2·arcsin√share for each share, after adding `padding` rows both to it and to its complement."""
    padded = (np.array(shares.values) * shares.rows + padding) / (shares.rows + 2 * padding)
    return 2 * np.arcsin(np.sqrt(padded))


def _describe_numeric_drift(old: ColumnSummary, values: Floats, new: Shares, cut: int) -> str:
    """Say how a column's median has moved; or if it hardly has, how the share below one of its cut points has."""
    assert old.middle is not None
    low, old_median, high = old.middle
    median = float(np.nanmedian(values))
    if abs(median - old_median) <= (high - low) / 5 or format_number(median) == format_number(old_median):
        return f"{old.name!r} is below {format_number(old.cuts[cut], 4)} in {_describe_change(old.shares, new, cut)}."
    side = "higher" if median > old_median else "lower"
    medians = f"its median is {format_number(median)}, against {format_number(old_median)} in training"
    text = f"{old.name!r} is {side}: {medians}."
    # A ratio near a power of ten suggests another unit, in a column that keeps to one side of zero.
    if median * old_median > 0 and low * high > 0:
        log_ratio = math.log10(median / old_median)
        power = round(log_ratio)
        if power and abs(log_ratio - power) < 0.15:
            text += f" That is about {10 ** abs(power):,} times {side}. Has its unit changed?"
    return text


def _describe_changes(names: Sequence[str], old: Shares, new: Shares, drifted: Sequence[int]) -> str:
    """Describe the shares that drifted most. Where only two occur, the second would only repeat the first."""
    n_occurring = np.count_nonzero(np.add(old.values, new.values))
    n_named = 1 if n_occurring <= 2 else _MAX_SHARES_NAMED
    return "; ".join(f"{names[index]} in {_describe_change(old, new, index)}" for index in drifted[:n_named])


def _describe_change(old: Shares, new: Shares, index: int) -> str:
    """Return a phrase such as "12% of the rows, against 3% before"."""
    now = format_number(100 * new.values[index], 2)
    before = format_number(100 * old.values[index], 2)
    return f"{now}% of the rows, against {before}% before"
