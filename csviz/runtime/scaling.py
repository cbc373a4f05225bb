"""Bringing columns to a common scale."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checks import require, require_shapes

SCALINGS = ("standard", "minmax", "rank")


@dataclass(frozen=True)
class Scaler:
    """Maps a column x to `(clip(x, low, high) - centre) / spread`.

    Rank scaling then maps the result along the piecewise linear function that takes `knots` to `levels`.
    Nothing here is one row's value: the bounds are rounded outwards, and a knot is a mean over at least five rows.
    """

    kind: str  # one of SCALINGS
    centre: Floats  # (columns,), as are the next three
    spread: Floats
    low: Floats
    high: Floats
    knots: Floats  # (columns, knots); there are no knots unless the kind is "rank"
    levels: Floats  # (columns, knots)

    def transform(self, X: Floats) -> Floats:
        """Return X, (rows, columns), scaled. Each column of the result is contiguous in memory."""
        columns = np.maximum(X.T, self.low[:, None], order="C")
        np.minimum(columns, self.high[:, None], out=columns)
        columns -= self.centre[:, None]
        columns /= self.spread[:, None]
        if self.kind == "rank":
            for column, knots, levels in zip(columns, self.knots, self.levels, strict=True):
                column[:] = np.interp(column, knots, levels)
        return columns.T

    def check(self) -> None:
        """Raise `InputError` unless the fields describe a scaling."""
        require_shapes(self, centre="d", spread="d", low="d", high="d", knots="d knots", levels="d knots")
        message = "scaling needs a known kind, finite centres, positive spreads and ordered bounds."
        require(self.kind in SCALINGS, message)
        require(self.kind != "rank" or self.knots.size > 0, message)
        require(np.isfinite(self.centre).all() and (self.spread > 0).all(), message)
        require((self.low <= self.high).all() and (np.diff(self.knots) >= 0).all(), message)
