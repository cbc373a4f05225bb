"""What a search for costs found. Free of scikit-learn, so it loads fast."""

from dataclasses import dataclass

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.constraints.limit import Limit
from csviz.constraints.minimax_regret import ExpectedCosts, MinimaxSolution


@dataclass(frozen=True)
class PricedLimit:
    limit: Limit
    price: float  # the surcharge on each of its cells, in the user's units
    share: float  # on the held-out training rows, as are the figures below
    rows: int  # that the share is of
    added_cost: float  # a row, over the rule that keeps only the other limits
    tightest: float = 0.0  # the least value of this limit that these rows can promise with the confidence


@dataclass(frozen=True, eq=False)
class Regret:
    """Of the rule that acts on one value of each range, a row and in the user's units."""

    least: MinimaxSolution
    stakes: ExpectedCosts
    by_own_beliefs: bool  # otherwise it is expected under the blend's probabilities
    margin: float = 0.0  # for the error in those probabilities; every regret that is stated includes it

    @property
    def bound(self) -> float:
        """An upper bound on the true worst regret."""
        return self.least.regret + self.margin

    @property
    def midpoint_bound(self) -> float:
        """The worst regret of the rule for the midpoints, with the same margin."""
        return self.least.midpoint_regret + self.margin

    @property
    def bounds_if_known(self) -> Floats:
        """For each range, the bound that would be left if that cost were known."""
        return self.least.if_known + self.margin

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
    """The limits cannot all be kept, or promised.

    Attributes
    ----------
    reason : str
        Why not. The message adds the option that keeps limits on average, where that would work.
    nearest : tuple of tuple of Limit
        Each is a change to some of the limits, after which they can be kept.
    hold_on_average : bool
        Whether the limits can be kept as they are, on average.
    """

    def __init__(self, reason: str, nearest: tuple[tuple[Limit, ...], ...] = (), hold_on_average: bool = False) -> None:
        way_out = " To keep your limits on average only, give --confidence average, or confidence=None in Python."
        super().__init__(reason + way_out if hold_on_average else reason)
        self.reason = reason
        self.nearest = nearest
        self.hold_on_average = hold_on_average
