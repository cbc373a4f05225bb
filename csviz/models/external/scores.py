"""The cheapest decisions from columns of another system's probabilities or raw scores."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal

import numpy as np
from scipy.special import ndtri

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.text import exact_number, listed
from csviz.costs.alignment import positions
from csviz.models.external.curves import calibrate
from csviz.models.external.entry import ScoreSettings
from csviz.models.fitted import Fit, FittedModel
from csviz.models.rows import Rows
from csviz.runtime.rules.scores import Curve, ScoreRule

_MAX_STEPS = 500
_MIN_ROWS_PER_STEP = 5


def fit_scores(rows: Rows, costs: Floats, settings: ScoreSettings) -> Fit:
    """Calibrate the columns of scores, which does not depend on the costs."""
    if len(settings.score_classes) != rows.X.shape[1]:
        raise InputError("Say which columns hold the scores: --scores CLASS=COLUMN, or their role under Columns….")
    column_classes = positions(np.array(settings.score_classes, dtype=object), rows.classes).tolist()
    rule = rows.cached(_calibrate_scores, column_classes)
    is_falling = [curve.log_odds[-1] < curve.log_odds[0] for curve in rule.curves]
    if not any(is_falling):
        return Fit(rule)
    names = listed(np.array(settings.score_classes)[is_falling])
    return Fit(rule, notes=[f"A higher score makes {names} less likely, not more, and it is used that way round."])


class ScoreModel(FittedModel):
    """The fitted calibration of another system's scores. Its rule is a `ScoreRule`."""

    def held_out_evaluations(self, rows: Rows) -> Floats:
        """Return the rule's own probabilities for the training rows, (n_rows, n_classes).

        The scores were not fitted to these rows, and the calibration keeps their order. So with one score the rule is a
        cut-off, which a limit chooses as an order statistic, as in the Neyman-Pearson umbrella algorithm.
        """
        return self.rule_.evaluate(rows.X, len(rows.classes))

    def rule_in_words(self, columns: Sequence[str]) -> str:
        """With one score, say which ranges of it get each action."""
        if len(columns) > 1:
            return ""
        names = [repr(str(action)) for action in self.actions_]
        lowest = names[self._decision_at(self.rule_.curves[0].knots[0])]
        clauses = [f"{names[action]} above {exact_number(cut_off)}" for cut_off, action in reversed(self._cut_offs())]
        words = f"{', '.join(clauses)}, and otherwise {lowest}" if clauses else f"{lowest}, whatever the score"
        sentence = f"The rule on {columns[0]!r}: {words}."
        if self.uses_row_costs_:
            sentence += " That is at the mean costs; each row's own move it."
        return sentence

    def _decision_at(self, score: float) -> int:
        """Return the index of the action that this score gets."""
        return int(self.respond_at_costs(np.array([[score]]), self.cost_values_).decisions[0])

    def _cut_offs(self) -> list[tuple[float, int]]:
        """Return each score above which the decision changes, from the lowest, with the action above it."""
        knots = self.rule_.curves[0].knots
        decisions = self.respond_at_costs(knots[:, None], self.cost_values_).decisions
        cut_offs = []
        for index in np.flatnonzero(np.diff(decisions)):
            low = float(knots[index])
            high = float(knots[index + 1])
            # Neighbouring knots of a staircase have no number between them. Older model files have sloping curves,
            # whose cut-off is found by bisection.
            while low < low / 2 + high / 2 < high:
                middle = low / 2 + high / 2
                if self._decision_at(middle) == decisions[index]:
                    low = middle
                else:
                    high = middle
            cut_offs.append((low, int(decisions[index + 1])))
        return cut_offs


def _calibrate_scores(rows: Rows, column_classes: Sequence[int]) -> ScoreRule:
    """Fit the calibration of the score columns, whose classes are at the indices `column_classes`."""
    calibration = calibrate(rows.X, rows.y, rows.weights, column_classes, len(rows.classes))
    if len(column_classes) == 1:
        calibration = replace(calibration, curves=(_as_staircase(calibration.curves[0], rows.X[:, 0]),))
    return ScoreRule(calibration.curves, calibration.coef)


def _as_staircase(curve: Curve, scores: Floats) -> Curve:
    """Return the curve as steps whose edges are short decimals between the training scores, of shape (rows,).

    Whatever the costs, the decision then changes exactly at an edge, so the cut-off that is printed is the one that
    runs. Tied scores share a step. Steps are narrower towards both ends, where dear mistakes put the cut-off.
    """
    ordered = np.sort(scores)
    normal_scores = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    bins = normal_scores // (np.ptp(normal_scores) / _MAX_STEPS or 1.0)
    bin_starts = np.flatnonzero(np.diff(bins)) + 1
    # Each step starts at the first of some tied scores, and a band of many ties gets a step to itself.
    tie_starts = np.searchsorted(ordered, ordered[bin_starts], side="left")
    tie_ends = np.searchsorted(ordered, ordered[bin_starts], side="right")
    is_band = tie_ends - tie_starts > 1
    starts = [0]
    for start in np.union1d(tie_starts, tie_ends[is_band]).tolist():
        if min(start - starts[-1], len(ordered) - start) >= _MIN_ROWS_PER_STEP:
            starts.append(start)
    means = [step.mean() for step in np.split(ordered, starts[1:])]
    log_odds = np.interp(means, curve.knots, curve.log_odds)
    if len(starts) == 1:
        return Curve(curve.column, np.zeros(1), log_odds)
    above = np.array(starts[1:])
    below = ordered[above - 1]
    # An edge may be a score that five rows share, but is never one row's own.
    lowest_edges = np.where(ordered[above - _MIN_ROWS_PER_STEP] == below, below, np.nextafter(below, np.inf))
    edges = np.array([_shortest_decimal(low, high) for low, high in zip(lowest_edges, ordered[above], strict=True)])
    knots = np.column_stack([edges, np.nextafter(edges, np.inf)]).ravel()
    return Curve(curve.column, knots, np.repeat(log_odds, 2)[1:-1])


def _shortest_decimal(low: float, high: float) -> float:
    """Return the number with the fewest digits that is at least `low` and below `high`."""
    if low >= high:  # no number lies between two neighbouring scores
        return float(np.nextafter(high, -np.inf))
    exact_low = Decimal(repr(float(low)))
    place = Decimal(max(abs(low), abs(high))).adjusted()
    while True:
        rounded = float(exact_low.quantize(Decimal(1).scaleb(place), ROUND_CEILING))
        if rounded < high:
            return rounded + 0.0  # never -0.0
        place -= 1
