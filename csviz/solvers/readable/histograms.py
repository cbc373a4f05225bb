"""Binned rows, and the sums of their targets in each bin, on which both searches work."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from csviz.common.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Binned:
    """Rows in which each variable has been replaced by the number of its bin.

    An ordered variable's bins rise with its value, and its blanks are in the very last bin, `n_bins - 1`. The bins of
    any other variable are categories. Bins may be empty.
    """

    codes: NDArray[np.int32]  # (rows, variables); the width of a sparse array's indices, which spares a copy
    is_ordered: Bools  # (variables,)
    n_bins: int

    def only(self, variables: Ints | list[int]) -> "Binned":
        """Return the rows with only these variables."""
        return Binned(np.ascontiguousarray(self.codes[:, variables]), self.is_ordered[variables], self.n_bins)

    def histograms(self, targets: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """Sum the `targets` of these `rows`, (rows, targets), in each bin. The result is (variables, bins, targets)."""
        codes = self.codes[rows]
        n_rows, n_variables = codes.shape
        cells = (codes + np.arange(n_variables, dtype=codes.dtype) * self.n_bins).ravel()
        row_starts = np.arange(n_rows + 1, dtype=codes.dtype) * n_variables
        one_hot = csc_array((np.ones(len(cells)), cells, row_starts), shape=(n_variables * self.n_bins, n_rows))
        return (one_hot @ targets).reshape(n_variables, self.n_bins, -1)


def principal_axis(vectors: Floats) -> Floats:
    """Return the unit vector, (columns,), along which the rows of `vectors` are longest, with a repeatable sign."""
    axis = np.linalg.eigh(vectors.T @ vectors)[1][:, -1]
    return axis * np.sign(axis[np.argmax(np.abs(axis).round(6))])
