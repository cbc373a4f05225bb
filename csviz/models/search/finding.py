"""What a search for costs found. Free of scikit-learn, so it loads fast."""

from dataclasses import dataclass

from csviz.common.errors import InputError
from csviz.costs.limit import Limit
from csviz.solvers.regret import LeastRegret, Stakes


@dataclass(frozen=True)
class PricedLimit:
    limit: Limit
    price: float  # the surcharge on each of its cells, in the user's units
    share: float  # on the held-out training rows, as are the figures below
    rows: int  # that the share is of
    added_cost: float  # a row, over the rule that keeps only the other limits


@dataclass(frozen=True, eq=False)
class Regret:
    """Of the rule that acts on one value of each range, a row and in the user's units."""

    least: LeastRegret
    stakes: Stakes
    by_own_beliefs: bool  # otherwise it is expected under the blend's probabilities

    @property
    def narrow_first(self) -> int | None:
        """The range that would leave the least regret if its cost were known. None where there is no regret."""
        return int(self.least.if_known.argmin()) if self.least.regret else None


@dataclass(frozen=True)
class Finding:
    limits: tuple[PricedLimit, ...] = ()
    confidence: float | None = None
    rows: int = 0  # held-out training rows
    cost: float = 0.0  # a row on those, in the person's own costs
    notes: tuple[str, ...] = ()
    regret: Regret | None = None  # where some costs are ranges


class UnmetLimits(InputError):
    """The limits cannot all be kept, or promised. Each of `nearest` is a change to some, after which they can."""

    def __init__(self, message: str, nearest: tuple[tuple[Limit, ...], ...] = ()) -> None:
        super().__init__(message)
        self.nearest = nearest
