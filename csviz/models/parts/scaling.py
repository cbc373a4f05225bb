"""Fitting a `Scaler`, in a way that one mistyped value cannot spoil and that stores no row's own value."""

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.text import listed
from csviz.data.outliers import inlier_mask
from csviz.runtime.scaling import SCALINGS, Scaler
from csviz.solvers.microaggregation import distinct_rows, rounded_outwards, value_groups

_MAX_VALUE = 1e300
_N_KNOTS = 128
_BLOCK_CELLS = 300_000

# These three are multiples of a column's range.
_LOOSE_CLIP_MARGIN = 1e4  # on a side without outliers; it only keeps later arithmetic finite
_OUTLIER_CLIP_MARGIN = 0.4  # how far outside the range an outlier is put
_MIN_DEVIATION = 1e-4  # only very uneven weights give less


def fit_scaler(X: Floats, weights: Floats | None = None, kind: str = "standard") -> Scaler:
    """Fit a scaling of this kind to X, (rows, columns), with a weight for each row."""
    if kind not in SCALINGS:
        raise InputError(f"scaling must be one of {listed(SCALINGS)}; got {kind!r}.")
    weights = np.ones(len(X)) if weights is None else weights / weights.max()
    distinct = distinct_rows(X) if kind == "rank" else np.empty(0, dtype=np.intp)
    block_width = max(1, _BLOCK_CELLS // len(X))
    blocks = []
    for start in range(0, X.shape[1], block_width):
        checkpoint()
        blocks.append(_fit_columns(X[:, start : start + block_width], weights, kind, distinct))
    return Scaler(
        kind,
        centre=np.concatenate([block.centre for block in blocks]),
        spread=np.concatenate([block.spread for block in blocks]),
        low=np.concatenate([block.low for block in blocks]),
        high=np.concatenate([block.high for block in blocks]),
        knots=np.concatenate([block.knots for block in blocks]),
        levels=np.concatenate([block.levels for block in blocks]),
    )


def _fit_columns(X: Floats, weights: Floats, kind: str, distinct: Ints) -> Scaler:
    """Fit a scaler to a block of columns, leaving out their outliers. Rank knots come from the `distinct` rows."""
    columns = np.clip(X.T, -_MAX_VALUE, _MAX_VALUE, order="C")
    is_inlier = inlier_mask(columns)
    minimum = columns.min(axis=1, where=is_inlier, initial=np.inf)
    maximum = columns.max(axis=1, where=is_inlier, initial=-np.inf)
    magnitude = np.maximum(np.abs(minimum), np.abs(maximum))
    is_constant = maximum - minimum <= np.maximum(4 * np.finfo(float).eps * magnitude, 1 / _MAX_VALUE)
    span = np.where(is_constant, np.maximum(magnitude, 1.0), maximum - minimum)

    # The moments are taken on a scale of 0 to 1, where no square can overflow.
    unit = (np.clip(columns, minimum[:, None], maximum[:, None]) - minimum[:, None]) / span[:, None]
    total_weight = is_inlier @ weights
    unit_mean = (unit * is_inlier) @ weights / total_weight
    unit_deviation = np.sqrt(((unit - unit_mean[:, None]) * is_inlier) ** 2 @ weights / total_weight)
    mean = minimum + unit_mean * span
    deviation = span * np.where(is_constant, 1, np.maximum(unit_deviation, _MIN_DEVIATION))

    # The extremes are one person's values, unless the column is binary or constant.
    is_binary = is_constant | ((unit == 0) | (unit == 1)).all(axis=1)
    bottom = np.where(is_binary, minimum, rounded_outwards(minimum, mean, deviation))
    top = np.where(is_binary, maximum, rounded_outwards(maximum, mean, deviation))
    extent = np.where(is_binary, span, top - bottom)
    centre = mean if kind == "standard" else bottom
    spread = deviation if kind == "standard" else extent

    # Where outliers exist they are clipped close by, or their squares would outweigh all the other rows.
    loose_margin = _LOOSE_CLIP_MARGIN * np.minimum(extent, _MAX_VALUE / _LOOSE_CLIP_MARGIN)
    outlier_margin = extent * _OUTLIER_CLIP_MARGIN
    low = bottom - np.where(columns.min(axis=1) < minimum, outlier_margin, loose_margin)
    high = top + np.where(columns.max(axis=1) > maximum, outlier_margin, loose_margin)
    # Training learns nothing about a constant column, so new values in it are ignored.
    low[is_constant] = minimum[is_constant]
    high[is_constant] = minimum[is_constant]

    knots = np.empty((len(columns), _N_KNOTS if kind == "rank" else 0))
    levels = np.empty_like(knots)
    if kind == "rank":
        for index, column in enumerate(columns):
            scaled = (np.clip(column, low[index], high[index]) - centre[index]) / spread[index]
            knots[index], levels[index] = _rank_knots(scaled, weights, distinct)
    return Scaler(kind, centre=centre, spread=spread, low=low, high=high, knots=knots, levels=levels)


def _rank_knots(column: Floats, weights: Floats, distinct: Ints) -> tuple[Floats, Floats]:
    """Return points on a column's min-max scale, and their mid-ranks, centred and stretched to about unit variance.

    The points are the ends of the scale, and means of runs of neighbouring values. The last is repeated to fill up.
    """
    values, value_indices = np.unique(column, return_inverse=True)
    mass = np.bincount(value_indices, weights) / weights.sum()
    ranks = np.cumsum(mass) - mass / 2
    is_inlier = (column[distinct] >= 0) & (column[distinct] <= 1)
    means, _ = value_groups(column[distinct][is_inlier], _N_KNOTS - 2)
    knots = np.union1d(means, [0.0, 1.0])
    knots = np.pad(knots, (0, _N_KNOTS - len(knots)), mode="edge")
    levels = np.interp(knots, values, ranks) - 0.5
    # Few rows give few knots, between which the ranks would be squeezed together.
    interpolated_variance = mass @ np.interp(values, knots, levels) ** 2
    stretch = np.sqrt(mass @ (ranks - 0.5) ** 2 / interpolated_variance) if interpolated_variance > 0 else 1.0
    return knots, levels * stretch * np.sqrt(12)  # a uniform variable has variance 1/12
