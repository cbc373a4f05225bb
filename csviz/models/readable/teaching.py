"""The transfer set: the rows on which a readable rule learns from the blend.

It is the training rows and some thousands of synthetic ones, all labelled with the blend's probabilities. A synthetic
row is a training row with about half of its cells taken from one of its nearest neighbours.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.cache import HasCache
from csviz.models.blend.model import fitted_blend
from csviz.models.held_out import copy_numbers_of
from csviz.models.rows import Rows
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.reading.encoding import Encoder, Input
from csviz.runtime.rules.blend import Blend

_MAX_REAL_ROWS = 10_000
_MAX_SYNTHETIC_ROWS = 5000
_MAX_OFFSPRING = 40  # synthetic rows for each real one
_NEIGHBOURS = 10
_BLOCK_ROWS = 500


@dataclass(frozen=True, eq=False)
class TransferSet(HasCache):
    """Rows with soft labels. The real ones come first. It owns the cached searches on them."""

    encoder: Encoder
    X: Floats  # (rows, encoded columns), encoded as new rows are
    probabilities: Floats  # (rows, classes): the blend's
    weights: Floats  # (rows,): they sum to the effective number of training rows
    sources: Ints  # (rows,): the training row that each is, or was made from
    n_real: int

    @property
    def is_real(self) -> Bools:
        """Which rows are training rows."""
        return np.arange(len(self.X)) < self.n_real


def transfer_set(rows: Rows, seed: int) -> TransferSet:
    """Return the transfer set of these rows, which is made once. It does not depend on the costs."""
    return rows.cached(_make_transfer_set, seed, maxsize=1)


def encoded_as_new(rows: Rows, indices: Ints | slice = slice(None)) -> Floats:
    """Return training rows as new rows would be encoded: with the final target encodings, and not cross-fitted."""
    if rows.encoder is None or rows.stored is None:
        return rows.X[indices]
    return rows.encoder.transform(rows.stored[indices])


def encoder_of_numbers(names: list[str]) -> Encoder:
    """Return the encoder of bare columns of numbers with these names, which have no blanks."""
    return Encoder(tuple(Input(name, 0.0) for name in names))


def _make_transfer_set(rows: Rows, seed: int) -> TransferSet:
    """Fit the blend, make the synthetic rows, and label them."""
    with progress.rescaled_progress(0, 0.85):
        blend = fitted_blend(rows, seed).blend
    progress.report("Learning from the blend", 0.85)
    encoder = rows.encoder or encoder_of_numbers([f"x{index + 1}" for index in range(rows.X.shape[1])])
    random = np.random.default_rng(seed)

    distinct, case_weights = _without_copies(rows)
    chances = chances_of_keeping(rows.y[distinct], _MAX_REAL_ROWS)
    is_kept = random.random(len(chances)) < chances
    kept = distinct[is_kept]
    real = encoded_as_new(rows, kept)
    real_weights = (case_weights / chances)[is_kept]

    originals = np.resize(random.permutation(len(kept)), min(_MAX_SYNTHETIC_ROWS, _MAX_OFFSPRING * len(kept)))
    donors = _random_neighbours(blend, real, originals, random)
    widths = [column.width for column in encoder.inputs]
    is_swapped = np.repeat(random.random((len(originals), len(widths))) < 0.5, widths, axis=1)
    X = np.vstack([real, np.where(is_swapped, real[donors], real[originals])])

    made_from = np.append(np.arange(len(kept)), originals)
    weights = real_weights[made_from] / np.bincount(made_from)[made_from]  # a row shares its weight with its offspring
    weights *= case_weights.sum() ** 2 / (case_weights @ case_weights) / weights.sum()
    return TransferSet(encoder, X, blend.evaluate(X, len(rows.classes)), weights, kept[made_from], len(kept))


def _without_copies(rows: Rows) -> tuple[Ints, Floats]:
    """Merge the copies of a row, as the blend does. Return one row of each set, and the set's relative weight.

    So a weight of 2 is the same as the row twice, and copies do not count as more evidence.
    """
    keys = copy_numbers_of(rows) * len(rows.classes) + rows.y
    _, distinct, set_of_row = np.unique(keys, return_index=True, return_inverse=True)
    _, exponent = np.frexp(rows.weights.max())
    weights = np.bincount(set_of_row, np.ldexp(rows.weights, -exponent))  # which is exact, and cannot overflow
    return distinct, weights / weights.max()


def _random_neighbours(blend: Blend, X: Floats, originals: Ints, random: np.random.Generator) -> Ints:
    """Return one of the nearest rows of X, picked at random, for each of the rows `originals`."""
    n_neighbours = min(_NEIGHBOURS, len(X) - 1)
    if n_neighbours == 0:
        return originals
    points = blend.inputs.transform(X)[:, : X.shape[1]].astype(np.float32)
    half_norms = np.einsum("ij,ij->i", points, points) / 2
    wanted, place_of_original = np.unique(originals, return_inverse=True)
    neighbours = np.empty((len(wanted), n_neighbours), dtype=np.intp)
    for start in range(0, len(wanted), _BLOCK_ROWS):
        progress.checkpoint()
        block = wanted[start : start + _BLOCK_ROWS]
        distances = half_norms - points[block] @ points.T  # in the order of the true distances
        distances[np.arange(len(block)), block] = np.inf
        nearest = np.argpartition(distances, n_neighbours - 1, axis=1)[:, :n_neighbours]
        neighbours[start : start + _BLOCK_ROWS] = np.sort(nearest, axis=1)
    return neighbours[place_of_original, random.integers(n_neighbours, size=len(originals))]
