"""What an estimator trains on."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.stages import Reusing
from csviz.data.encoding import Encoder


@dataclass(frozen=True, eq=False)
class Rows(Reusing):
    """Checked training rows, without their costs. So `rows.reuse(fit, *settings)` outlasts any cost edit."""

    X: Floats
    y: Ints  # positions among `classes`; a class may have no rows
    weights: Floats  # above zero, and as given: a weight of 2 stands for the row twice
    classes: NDArray[Any]  # sorted
    groups: Ints | None = None  # rows of one group must be held out together
    times: Floats | None = None  # rows must be held out from the earlier ones
    encoder: Encoder | None = None  # what the columns stand for, where the rows came from a table


@dataclass(frozen=True)
class TrainingSet:
    rows: Rows
    costs: Floats  # in normal form: (actions, classes), or (rows, actions, classes)

    @property
    def X(self) -> Floats:
        return self.rows.X

    @property
    def y(self) -> Ints:
        return self.rows.y

    @property
    def weights(self) -> Floats:
        return self.rows.weights
