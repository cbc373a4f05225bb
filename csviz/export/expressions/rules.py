"""The class probabilities of the simpler rules, as expressions. Each function mirrors the `evaluate` of its rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.export.expressions.columns import Column
from csviz.export.expressions.nodes import (
    ALWAYS,
    Expression,
    apply,
    as_expression,
    choose,
    count_passed,
    lookup,
    total,
    weighted_sum,
)
from csviz.models.readable.wording import band_phrase
from csviz.runtime.arrays import MIN_LOG_PROBABILITY, Floats
from csviz.runtime.rules.bands import Bands
from csviz.runtime.rules.linear import LogisticRule
from csviz.runtime.rules.mixture import MixtureRule
from csviz.runtime.rules.scorecard import POINTS_TO_DOUBLE, Scorecard
from csviz.runtime.rules.scores import Curve, ScoreRule
from csviz.runtime.rules.tree import QuestionTree
from csviz.runtime.scaling import Scaler


@dataclass(frozen=True)
class Row:
    """What a rule's expressions are made from."""

    columns: Mapping[str, Column]  # the model's features, in order
    classes: Sequence[str]  # in the estimator's order
    has_fixed_costs: bool  # whether the costs are constants, so that a table of probabilities becomes one of actions

    def encoded(self) -> list[Expression]:
        """Return the encoded row, which is what the rule's `evaluate` takes."""
        return [value for column in self.columns.values() for value in column.encoded()]

    def encoded_names(self) -> list[str]:
        """Return the name of the column that each encoded value comes from."""
        return [name for name, column in self.columns.items() for _ in range(column.feature.width)]


def class_probabilities(rule: Any, row: Row) -> list[Expression]:
    """Return each class's probability under a rule whose type is in `RULES`."""
    probabilities = RULES[type(rule)](rule, row)
    return [value.named(f"probability of {name}") for value, name in zip(probabilities, row.classes, strict=True)]


def _scorecard(rule: Scorecard, row: Row) -> list[Expression]:
    """Add up the points of each class, and turn the totals into probabilities."""
    bands = [_band(characteristic.bands, row) for characteristic in rule.characteristics]
    totals = []
    for actual, name in enumerate(row.classes):
        whose = f" for {name}" if rule.scored_class is None else ""
        points = [as_expression(rule.start[actual])]
        for characteristic, band in zip(rule.characteristics, bands, strict=True):
            label = f"{characteristic.bands.column.name} points{whose}"
            phrases = [band_phrase(characteristic.bands, index) for index in range(characteristic.bands.n_bands)]
            points.append(lookup(band, characteristic.points[:, actual], row_names=phrases).named(label))
        totals.append(total(points).named(f"total points{whose}"))

    if rule.scored_class is None or not row.has_fixed_costs:
        return _softmax([points * (np.log(2) / POINTS_TO_DOUBLE) for points in totals], row.classes)
    possible_totals = rule.possible_totals()
    lowest = int(possible_totals[0, rule.scored_class])
    return [lookup(totals[rule.scored_class], column, lowest) for column in rule.probabilities(possible_totals).T]


def _tree(rule: QuestionTree, row: Row) -> list[Expression]:
    """Find the row's leaf, and look up its probabilities."""
    cases = []  # a leaf comes after those that turn off its path, so it need only test where it takes band 1
    pending = [(0, ALWAYS)]
    while pending:
        node, is_reached = pending.pop()
        if node >= len(rule.questions):
            cases.append((is_reached, node - len(rule.questions)))
            continue
        question = rule.questions[node]
        pending.append((question.children[0], is_reached))
        pending.append((question.children[1], is_reached & _band(question.bands, row).equals(1)))
    leaf = choose(cases[:-1], cases[-1][1]).named("leaf")
    return [lookup(leaf, column) for column in rule.probabilities.T]


def _band(bands: Bands, row: Row) -> Expression:
    """Return the band of the row's cell, as `Bands.of_encoded` does."""
    feature = bands.column
    column = row.columns[feature.name]
    if feature.is_number:
        band = count_passed(column.number, bands.edges)
        if feature.blanks == "flagged":
            band = choose([(column.is_blank, bands.blank)], band)
    else:
        levels = column.levels[feature.cycles.index(bands.cycle) if bands.cycle else 0]
        band = levels.tabulate(lambda stored: replace(bands, position=0).of_encoded(feature.transform(stored)))
    return band.named(f"{feature.name} band")


def _scores(rule: ScoreRule, row: Row) -> list[Expression]:
    """Calibrate each column of scores by its curve, and combine their log odds."""
    scores = row.encoded()
    names = row.encoded_names()
    log_odds = [_curve(curve, scores[curve.column], names[curve.column]) for curve in rule.curves]
    return _softmax([weighted_sum([as_expression(1.0), *log_odds], weights) for weights in rule.coef], row.classes)


def _curve(curve: Curve, score: Expression, name: str) -> Expression:
    """Return a score's log odds. A staircase, which rises only between neighbouring numbers, is a plain lookup."""
    rises = np.flatnonzero(np.diff(curve.log_odds))
    edges = curve.knots[rises]
    if (np.nextafter(edges, np.inf) == curve.knots[rises + 1]).all():
        step = count_passed(score, edges, inclusive=False)
        return lookup(step, np.append(curve.log_odds[0], curve.log_odds[rises + 1]))
    return _interpolate(score, curve.knots, curve.log_odds, name).named(f"{name} log odds")


def _logistic(rule: LogisticRule, row: Row) -> list[Expression]:
    """Return the softmax of scores that are linear or quadratic in the scaled row."""
    assert rule.feature_map.scaler is not None
    scaled = _scale(rule.feature_map.scaler, row)
    terms = [as_expression(1.0), *scaled]
    if rule.feature_map.kind == "linear":
        return _softmax([weighted_sum(terms, weights) for weights in rule.coef], row.classes)

    # Each term multiplies a sum of the terms from itself on. Shared products would each need a step of their own.
    scores = []
    for weights in rule.coef:
        triangle = np.zeros((len(terms), len(terms)))
        triangle[np.triu_indices(len(terms))] = weights
        scores.append(weighted_sum([weighted_sum(terms, weights_of_term) for weights_of_term in triangle], terms))
    return _softmax(scores, row.classes)


def _mixture(rule: MixtureRule, row: Row) -> list[Expression]:
    """Return each class's share of the density, for Gaussians with diagonal covariances."""
    scaled = _scale(rule.scaler, row)
    used = [scaled[column] for column in rule.used_columns]
    powers = [as_expression(1.0), *used, *(value * value for value in used)]
    log_joints = [weighted_sum(powers, weights) for weights in rule.mixture.coefficients]
    shares = _softmax(log_joints, [f"component {number + 1}" for number in range(len(log_joints))])
    return [weighted_sum(shares, is_member) for is_member in rule.mixture.membership(len(row.classes))]


def _scale(scaler: Scaler, row: Row) -> list[Expression]:
    """Return the encoded row as `Scaler.transform` scales it."""
    scaled = []
    for place, (value, name) in enumerate(zip(row.encoded(), row.encoded_names(), strict=True)):
        clipped = choose(
            [(value < scaler.low[place], scaler.low[place]), (value > scaler.high[place], scaler.high[place])], value
        )
        result = (clipped - scaler.centre[place]) / scaler.spread[place]
        if scaler.kind == "rank":
            result = _interpolate(result, scaler.knots[place], scaler.levels[place], name)
        scaled.append(result.named(f"{name} scaled"))
    return scaled


def _interpolate(number: Expression, knots: Floats, values: Floats, name: str) -> Expression:
    """Return `np.interp(number, knots, values)`."""
    starts, heights, slopes = line_segments(knots, values)
    segment = count_passed(number, knots).named(f"{name} segment")
    return lookup(segment, slopes) * (number - lookup(segment, starts)) + lookup(segment, heights)


def line_segments(knots: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return where each piece of `np.interp` starts, its value there, and its slope.

    A piece's index is the count of the knots that a number has reached, so there is one more than there are knots. A
    piece too narrow to hold any number but its start is flat.
    """
    is_wide = knots[1:] > np.nextafter(knots[:-1], np.inf)
    slopes = np.divide(np.diff(values), np.diff(knots), out=np.zeros(len(is_wide)), where=is_wide)
    return np.append(knots[0], knots), np.append(values[0], values), np.pad(slopes, 1)


def _softmax(scores: Sequence[Expression], names: Sequence[str]) -> list[Expression]:
    """Return the softmax of some scores. Its exponents are bounded, since PostgreSQL stops at an underflow."""
    scores = [score.named(f"score of {name}") for score, name in zip(scores, names, strict=True)]
    highest = apply("max", *scores).named("highest score")
    odds = []
    for score, name in zip(scores, names, strict=True):
        lead = score - highest
        bounded = choose([(lead < MIN_LOG_PROBABILITY, MIN_LOG_PROBABILITY)], lead)
        odds.append(apply("exp", bounded).named(f"odds of {name}"))
    total_odds = total(odds).named("total odds")
    return [value / total_odds for value in odds]


RULES: dict[type, Callable[[Any, Row], list[Expression]]] = {
    Scorecard: _scorecard,
    QuestionTree: _tree,
    ScoreRule: _scores,
    LogisticRule: _logistic,
    MixtureRule: _mixture,
}
