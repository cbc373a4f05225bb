"""What a fitted model may be able to do. Other code asks `isinstance(estimator, Ability)`, never what kind it is."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

from csviz.common.arrays import Floats
from csviz.models.response import Curves, Step


@runtime_checkable
class GivesProbabilities(Protocol):
    @property
    def is_calibrated(self) -> bool:
        """False where they are only scores to decide by."""

    def predict_proba(self, X: Any) -> Floats: ...


@runtime_checkable
class PlaysGame(Protocol):
    """Its responses hold both players' strategies and the potentials, and a gap certifies its training."""

    gap_: float
    tol: float

    def equilibrium(self, X: Any, row_costs: Any = None) -> Any: ...


@runtime_checkable
class HasComponents(Protocol):
    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Each Gaussian's class (a position in `classes_`), weight in it, mean and covariance, in X's own units."""


@runtime_checkable
class TrainsInSteps(Protocol):
    history_: Sequence[Step]

    def at_step(self, step: int) -> Self:
        """A fitted copy as it stood at `history_[step]`."""

    def curves(self) -> Curves: ...
