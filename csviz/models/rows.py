"""The rows that a fit function trains on."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import HasCache
from csviz.runtime.reading.encoding import Encoder


@dataclass(frozen=True, eq=False)
class Rows(HasCache):
    """Checked training rows, without their costs. So `rows.cached(fit, *settings)` outlasts any cost edit."""

    X: Floats  # (n_rows, n_features)
    y: Ints  # (n_rows,): indices into `classes`; a class may have no rows
    weights: Floats  # (n_rows,): above zero, and as given: a weight of 2 stands for the row twice
    classes: NDArray[Any]  # sorted
    groups: Ints | None = None  # rows of one group must be held out together
    times: Floats | None = None  # a held-out row must be later than the rows that are trained on
    encoder: Encoder | None = None  # what the columns stand for, where the rows came from a table
    # The rows in the encoder's stored form, if it has target encodings. Those columns of `X` are then cross-fitted.
    stored: Floats | None = None

    @property
    def unencoded(self) -> Floats:
        """The rows in a form that owes nothing to their labels, in which copies of a row are equal."""
        return self.X if self.stored is None else self.stored

    def among(self, indices: Ints) -> "Rows":
        """Return some of the rows, encoded as they are. To train on a fold, see `held_out.rows_of_fold`."""
        return replace(
            self,
            X=self.X[indices],
            y=self.y[indices],
            weights=self.weights[indices],
            groups=None if self.groups is None else self.groups[indices],
            times=None if self.times is None else self.times[indices],
            stored=None if self.stored is None else self.stored[indices],
        )
