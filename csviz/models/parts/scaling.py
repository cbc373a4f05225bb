"""Bringing columns to a common scale, in a way that one mistyped value cannot spoil."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes
from csviz.common.text import listed
from csviz.data.far_values import near

SCALINGS = ("standard", "minmax", "rank")

_OPEN_BOUND = 1e4  # spreads; only keeps later arithmetic finite
_LARGEST = 1e300
_LEAST_DEVIATION = 1e-4  # of the range; only very uneven weights give less
_KNOTS = 128
_BLOCK_CELLS = 300_000


@dataclass(frozen=True)
class Scaler:
    """Maps a column x to `(clip(x, low, high) - centre) / spread`.

    Rank scaling then interpolates that between `knots` and `levels`, each of shape (columns, knots).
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
        if kind not in SCALINGS:
            raise InputError(f"scaling must be one of {listed(SCALINGS)}; got {kind!r}.")
        shares = np.ones(len(X)) if weights is None else weights / weights.max()
        width = max(1, _BLOCK_CELLS // len(X))
        blocks = [_fit_block(X[:, start : start + width], shares, kind) for start in range(0, X.shape[1], width)]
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


def _fit_block(X: Floats, weights: Floats, kind: str) -> tuple[Floats, ...]:
    checkpoint()
    columns = np.clip(X.T, -_LARGEST, _LARGEST, order="C")
    kept = near(columns)
    least = columns.min(axis=1, where=kept, initial=np.inf)
    most = columns.max(axis=1, where=kept, initial=-np.inf)
    size = np.maximum(np.abs(least), np.abs(most))
    flat = most - least <= np.maximum(4 * np.finfo(float).eps * size, 1 / _LARGEST)
    span = np.where(flat, np.maximum(size, 1.0), most - least)
    centre, spread = least, span
    if kind == "standard":
        unit = (np.clip(columns, least[:, None], most[:, None]) - least[:, None]) / span[:, None]
        total = kept @ weights
        mean = (unit * kept) @ weights / total
        deviation = np.sqrt(((unit - mean[:, None]) * kept) ** 2 @ weights / total)
        centre, spread = least + mean * span, span * np.where(flat, 1, np.maximum(deviation, _LEAST_DEVIATION))

    # Where far values exist they are drawn in close, or their squares would outweigh all the other rows.
    reach = _OPEN_BOUND * np.minimum(span, _LARGEST / _OPEN_BOUND)
    low = least - np.where(columns.min(axis=1) < least, span / 2, reach)
    high = most + np.where(columns.max(axis=1) > most, span / 2, reach)
    low[flat] = high[flat] = least[flat]  # training learns nothing about a constant column, so it is ignored
    knots, levels = np.empty((2, len(columns), _KNOTS if kind == "rank" else 0))
    if kind == "rank":
        for at, column in enumerate(columns):
            knots[at], levels[at] = _rank_knots((np.clip(column, low[at], high[at]) - centre[at]) / spread[at], weights)
    return centre, spread, low, high, knots, levels


def _rank_knots(column: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Values and their mid-ranks, the ranks centred and stretched to about unit variance."""
    values, codes = np.unique(column, return_inverse=True)
    mass = np.bincount(codes, weights) / weights.sum()
    ranks = np.cumsum(mass) - mass / 2
    if len(values) <= _KNOTS:
        kept = np.minimum(np.arange(_KNOTS), len(values) - 1)
    else:  # evenly spaced in rank and in position together, so that a much-repeated value does not take every knot
        pace = ranks + np.linspace(0, 1, len(values))
        kept = np.minimum(np.searchsorted(pace, np.linspace(pace[0], pace[-1], _KNOTS)), len(values) - 1)
    return values[kept], (ranks[kept] - 0.5) * np.sqrt(12)
