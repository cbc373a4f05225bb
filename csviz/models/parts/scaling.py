"""Bringing columns to a common scale, in a way that one mistyped value cannot spoil."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes
from csviz.common.text import listed
from csviz.data.far_values import near
from csviz.solvers.microaggregation import distinct_rows, rounded_outwards, value_groups

SCALINGS = ("standard", "minmax", "rank")

_OPEN_BOUND = 1e4  # spreads; only keeps later arithmetic finite
_FAR_MARGIN = 0.4  # of the range: how far outside it a far value is put
_LARGEST = 1e300
_LEAST_DEVIATION = 1e-4  # of the range; only very uneven weights give less
_KNOTS = 128
_BLOCK_CELLS = 300_000


@dataclass(frozen=True)
class Scaler:
    """Maps a column x to `(clip(x, low, high) - centre) / spread`.

    Rank scaling then interpolates that between `knots` and `levels`, each of shape (columns, knots).
    Nothing here is one row's value: the bounds are rounded outwards, and a knot is a mean over at least five rows.
    """

    kind: str
    centre: Floats
    spread: Floats
    low: Floats
    high: Floats
    knots: Floats
    levels: Floats

    @classmethod
    def fit(cls, X: Floats, weights: Floats | None = None, kind: str = "standard") -> "Scaler":
        """Fit a scaling of this kind to X, (rows, columns), with a weight for each row."""
        if kind not in SCALINGS:
            raise InputError(f"scaling must be one of {listed(SCALINGS)}; got {kind!r}.")
        shares = np.ones(len(X)) if weights is None else weights / weights.max()
        width = max(1, _BLOCK_CELLS // len(X))
        distinct = distinct_rows(X) if kind == "rank" else np.empty(0, dtype=np.intp)
        starts = range(0, X.shape[1], width)
        blocks = [_fit_block(X[:, start : start + width], shares, kind, distinct) for start in starts]
        return cls(kind, *map(np.concatenate, zip(*blocks, strict=True)))

    def transform(self, X: Floats) -> Floats:
        """The scaled rows, laid out so that each column is contiguous."""
        columns = np.maximum(X.T, self.low[:, None], order="C")
        np.minimum(columns, self.high[:, None], out=columns)
        columns -= self.centre[:, None]
        columns /= self.spread[:, None]
        if self.kind == "rank":
            for column, knots, levels in zip(columns, self.knots, self.levels, strict=True):
                column[:] = np.interp(column, knots, levels)
        return columns.T

    def check(self) -> None:
        require_shapes(self, centre="d", spread="d", low="d", high="d", knots="d knots", levels="d knots")
        known = self.kind in SCALINGS and (self.kind != "rank" or self.knots.size)
        in_order = (self.spread > 0).all() and (self.low <= self.high).all() and (np.diff(self.knots) >= 0).all()
        in_order &= np.isfinite(self.centre).all()
        require(known and in_order, "scaling needs a known kind, finite centres, positive spreads and ordered bounds.")


def _fit_block(X: Floats, weights: Floats, kind: str, distinct: Ints) -> tuple[Floats, ...]:
    """Return the arrays of a `Scaler` for some of the columns. Rank knots are made from the `distinct` rows."""
    checkpoint()
    columns = np.clip(X.T, -_LARGEST, _LARGEST, order="C")
    kept = near(columns)
    least = columns.min(axis=1, where=kept, initial=np.inf)
    most = columns.max(axis=1, where=kept, initial=-np.inf)
    size = np.maximum(np.abs(least), np.abs(most))
    flat = most - least <= np.maximum(4 * np.finfo(float).eps * size, 1 / _LARGEST)
    span = np.where(flat, np.maximum(size, 1.0), most - least)

    # The moments are taken on a scale of 0 to 1, where no square can overflow.
    unit = (np.clip(columns, least[:, None], most[:, None]) - least[:, None]) / span[:, None]
    total = kept @ weights
    unit_mean = (unit * kept) @ weights / total
    unit_deviation = np.sqrt(((unit - unit_mean[:, None]) * kept) ** 2 @ weights / total)
    mean = least + unit_mean * span
    deviation = span * np.where(flat, 1, np.maximum(unit_deviation, _LEAST_DEVIATION))

    # The extremes are one person's values, unless the column is a flag or a constant.
    is_flag = flat | ((unit == 0) | (unit == 1)).all(axis=1)
    bottom = np.where(is_flag, least, rounded_outwards(least, mean, deviation))
    top = np.where(is_flag, most, rounded_outwards(most, mean, deviation))
    extent = np.where(is_flag, span, top - bottom)
    centre = mean if kind == "standard" else bottom
    spread = deviation if kind == "standard" else extent

    # Where far values exist they are drawn in close, or their squares would outweigh all the other rows.
    reach = _OPEN_BOUND * np.minimum(extent, _LARGEST / _OPEN_BOUND)
    low = bottom - np.where(columns.min(axis=1) < least, extent * _FAR_MARGIN, reach)
    high = top + np.where(columns.max(axis=1) > most, extent * _FAR_MARGIN, reach)
    low[flat] = high[flat] = least[flat]  # training learns nothing about a constant column, so it is ignored
    knots, levels = np.empty((2, len(columns), _KNOTS if kind == "rank" else 0))
    if kind == "rank":
        for at, column in enumerate(columns):
            scaled = (np.clip(column, low[at], high[at]) - centre[at]) / spread[at]
            knots[at], levels[at] = _rank_knots(scaled, weights, distinct)
    return centre, spread, low, high, knots, levels


def _rank_knots(column: Floats, weights: Floats, distinct: Ints) -> tuple[Floats, Floats]:
    """Return points on a column's min-max scale, and their mid-ranks, centred and stretched to about unit variance.

    The points are the ends of the scale, and means of runs of neighbouring values. The last is repeated to fill up.
    """
    values, codes = np.unique(column, return_inverse=True)
    mass = np.bincount(codes, weights) / weights.sum()
    ranks = np.cumsum(mass) - mass / 2
    is_near = (column[distinct] >= 0) & (column[distinct] <= 1)
    means, _ = value_groups(column[distinct][is_near], _KNOTS - 2)
    knots = np.union1d(means, [0.0, 1.0])
    knots = np.pad(knots, (0, _KNOTS - len(knots)), mode="edge")
    levels = np.interp(knots, values, ranks) - 0.5
    # Few rows give few knots, between which the ranks would be squeezed together.
    interpolated_variance = mass @ np.interp(values, knots, levels) ** 2
    stretch = np.sqrt(mass @ (ranks - 0.5) ** 2 / interpolated_variance) if interpolated_variance > 0 else 1.0
    return knots, levels * stretch * np.sqrt(12)
