"""What the readable rules share: the bands that a person's own column is cut into, and how ties are broken."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checks import require
from csviz.runtime.decisions import Response, expected_regrets, least_risk
from csviz.runtime.reading.encoding import CYCLE_LENGTHS, UNSEEN, Cycle, Input, date_part, moments_of_levels

# Whole points and round probabilities make exact ties common, and rounding must not be what breaks them.
TIED_SHARE = 1e-9
MAX_NAMED_CATEGORIES = 100  # of a column with more, a rule can name only those that have an indicator


@dataclass(frozen=True)
class Bands:
    """One of a person's columns, cut into a few bands that are numbered from 0.

    A number's band is the count of the `edges` that it has reached, so a value exactly at an edge belongs to the band
    above. A category, or the hour, weekday or month of a date, has the band that `level_bands` lists for it.
    A date with no part in use is only blank or not, like a number without edges.
    """

    column: Input
    position: int  # the index of its first column in an encoded row
    edges: tuple[float, ...] = ()  # for numbers, in increasing order
    level_bands: tuple[int, ...] = ()  # the band of each of `column.categories`, or of each level of `cycle`
    cycle: Cycle | None = None  # for dates, the part that is used
    blank: int = 0  # the band of a blank cell, which other values may share
    unseen: int = 0  # the band of a category that is not among `column.categories`

    @property
    def n_bands(self) -> int:
        """How many bands there are."""
        return 1 + max(len(self.edges), self.blank, self.unseen, *self.level_bands)

    @property
    def is_ordered(self) -> bool:
        """Whether its bands are set by `edges`, and not by `level_bands`."""
        return self.column.categories is None and self.cycle is None

    def of_stored(self, values: Floats) -> Ints:
        """Return the band of each value of the column in stored form, of shape (rows,)."""
        is_blank = ~np.isfinite(values)
        known = np.where(is_blank, 0, values)
        if self.is_ordered:
            bands = np.searchsorted(self.edges, known, side="right")
        elif self.cycle:
            bands = np.array(self.level_bands)[date_part(known, self.cycle)]
        else:
            bands = np.array([*self.level_bands, self.unseen])[known.astype(np.intp)]  # `UNSEEN` finds the last
        return np.where(is_blank, self.blank, bands)

    def of_encoded(self, X: Floats) -> Ints:
        """Return the band of each row of X, which has shape (rows, encoded columns)."""
        return self.of_stored(self.decode(X))

    def decode(self, X: Floats) -> Floats:
        """Recover the column's stored form, (rows,), from encoded rows, as far as the encoding tells values apart.

        The rules take encoded rows so that they share those rows, and the fit, with the blend that teaches them.
        """
        encoded = X[:, self.position : self.position + self.column.width]
        if self.column.is_number:
            is_blank = encoded[:, 1] > 0.5 if self.column.blanks == "flagged" else False
            return np.where(is_blank, np.nan, encoded[:, 0])
        values, used, codes = self._codebook
        encoded = encoded[:, used]
        distances = [np.abs(encoded - code).sum(axis=1) for code in codes]
        return values[np.argmin(distances, axis=0)]

    @cached_property
    def _codebook(self) -> tuple[Floats, slice, Floats]:
        """A stored value for each level, the encoded columns that tell the levels apart, and their codes there."""
        if self.cycle:
            values = moments_of_levels(self.cycle)
            start = 2 * self.column.cycles.index(self.cycle)
            used = slice(start, start + 2)  # the sine and the cosine
        elif self.is_ordered:
            values = np.array([0, np.nan])
            used = slice(None)
        elif len(self.level_bands) <= MAX_NAMED_CATEGORIES:
            values = np.array([UNSEEN, *range(len(self.level_bands)), np.nan])
            used = slice(None)
        else:
            values = np.array([UNSEEN, *self.column.marked, np.nan])
            used = slice(len(self.column.marked) + (self.column.blanks == "flagged"))
        return values, used, self.column.transform(values)[:, used]

    def check(self) -> None:
        """Raise `InputError` unless the bands suit the column."""
        message = f"the bands of {self.column.name!r} are damaged."
        require(self.cycle in (self.column.cycles or (None,)), message)
        n_levels = CYCLE_LENGTHS[self.cycle] if self.cycle else len(self.column.categories or ())
        require(len(self.level_bands) == n_levels, message)
        require(self.column.is_number or not self.edges, message)
        require(np.isfinite(self.edges).all() and (np.diff(self.edges) > 0).all(), message)
        require(min(self.position, self.blank, self.unseen, *self.level_bands) >= 0, message)


class ReadableRule:
    """The base of the rules that a person can apply by hand. Their `evaluate` returns class probabilities."""

    def decide(self, posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the first action whose expected regret is the least, to within a share of `TIED_SHARE`."""
        regret = expected_regrets(posteriors, costs, cost_scale)
        is_least = regret <= regret.min(axis=1, keepdims=True) * (1 + TIED_SHARE)
        return replace(least_risk(posteriors, costs, cost_scale), decisions=is_least.argmax(axis=1))
