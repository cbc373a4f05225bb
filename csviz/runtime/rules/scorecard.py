"""The rule of a scorecard: whole points for the bands of a few columns, whose totals give the class probabilities."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats, Ints, softmax
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.rules.bands import Bands, ReadableRule

POINTS_TO_DOUBLE = 10  # so many more points double a class's odds
MAX_POINTS = 1000  # in size, for one band or for the start


@dataclass(frozen=True)
class Characteristic:
    """One column of a scorecard, with the points of its bands."""

    bands: Bands
    points: Ints  # (bands, classes)

    def check(self) -> None:
        """Raise `InputError` unless each band has its points."""
        require_shapes(self, points=f"{self.bands.n_bands} classes")
        require((np.abs(self.points.astype(float)) <= MAX_POINTS).all(), "the points are too large.")


@dataclass(frozen=True)
class Scorecard(ReadableRule):
    """Adds up each class's points. Its probability is proportional to 2 ** (total / POINTS_TO_DOUBLE).

    With two classes only one has points, so there is one total, and with one cost matrix the actions are `cut_offs`.
    """

    characteristics: tuple[Characteristic, ...]
    start: Ints  # (classes,): the points that every row starts with
    scored_class: int | None = None  # with two classes, the one that has points; the other's are all zero

    def totals(self, X: Floats) -> Ints:
        """Return each class's total, (rows, classes), for X of shape (rows, encoded columns)."""
        totals = np.tile(self.start, (len(X), 1))
        for characteristic in self.characteristics:
            totals += characteristic.points[characteristic.bands.of_encoded(X)]
        return totals

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes)."""
        return self.probabilities(self.totals(X))

    @staticmethod
    def probabilities(totals: Ints) -> Floats:
        """Return the class probabilities for some totals. Both have shape (rows, classes)."""
        return softmax(totals * (np.log(2) / POINTS_TO_DOUBLE))

    def possible_totals(self) -> Ints:
        """Return every whole number from the lowest total of `scored_class` to the highest, as (totals, 2 classes)."""
        points = [characteristic.points[:, self.scored_class] for characteristic in self.characteristics]
        lowest = self.start[self.scored_class] + sum(column.min() for column in points)
        highest = self.start[self.scored_class] + sum(column.max() for column in points)
        totals = np.zeros((highest - lowest + 1, 2), dtype=np.int64)
        totals[:, self.scored_class] = np.arange(int(lowest), int(highest) + 1)
        return totals

    def cut_offs(self, costs: Floats, cost_scale: float) -> list[tuple[int, int]]:
        """Return pairs of a total of `scored_class` and the action from that total up, for one cost matrix.

        They are in increasing order, and the first total is the lowest possible.
        """
        totals = self.possible_totals()
        decisions = self.decide(self.probabilities(totals), costs, cost_scale).decisions
        starts = np.flatnonzero(np.diff(decisions, prepend=-1))
        return [(int(totals[index, self.scored_class]), int(decisions[index])) for index in starts]

    def check(self) -> None:
        """Raise `InputError` unless every part has points for the same classes."""
        require_shapes(self, start="classes")
        require((np.abs(self.start.astype(float)) <= MAX_POINTS).all(), "the points are too large.")
        points = [self.start[None], *(characteristic.points for characteristic in self.characteristics)]
        require(all(part.shape[1] == len(self.start) for part in points), "the points are for different classes.")
        if self.scored_class is not None:
            message = "the points are not those of one class out of two."
            require(len(self.start) == 2 and self.scored_class in (0, 1), message)
            require(not np.vstack(points)[:, 1 - self.scored_class].any(), message)
