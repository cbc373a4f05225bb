"""The rows that the user has picked out with the lasso."""

from dataclasses import dataclass

from csviz.common.arrays import Floats, Ints
from csviz.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of one data set, with the outline that was drawn round them. It is neither saved nor undone."""

    data: Dataset  # the experiment's, when the rows were selected
    rows: Ints  # indices into the data, of training and test rows alike
    outline: Floats  # shape (n_vertices, 2)
    points: Floats  # where every row was on the map, shape (n_rows, 2); the outline means nothing on another map
