"""What a search for the implied costs found, or why it failed.

The field names of these dataclasses are keys in experiment files. Costs and regrets are means per row, in the user's
units.
"""

from dataclasses import dataclass

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.constraints.grid_regret import GridCosts
from csviz.constraints.limit import Limit
from csviz.constraints.minimax_regret import ExpectedCosts, MinimaxSolution


@dataclass(frozen=True)
class PricedLimit:
    """A limit with its Lagrange multiplier, and its effect on the held-out training rows."""

    limit: Limit
    price: float  # the multiplier: the surcharge on each of the limit's cells; 0 if the limit is not binding
    share: float  # what the limit measures on those rows; for a floor, the precision
    rows: int  # how many rows that is a share of
    added_cost: float  # compared with the rule that keeps only the other limits
    tightest: float = 0.0  # the tightest value of this limit that these rows can certify with the confidence


@dataclass(frozen=True, eq=False)
class Regret:
    """The minimax-regret rule for some ranges of costs, with upper confidence bounds on its regret."""

    least: MinimaxSolution
    stakes: ExpectedCosts | GridCosts  # of the held-out rows on which it was found
    by_own_beliefs: bool  # whether costs are expected under the model's own probabilities, or else the blend's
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
class CostSearchResult:
    """Why a model acts on costs other than the user's own. It is empty without limits and ranges."""

    limits: tuple[PricedLimit, ...] = ()
    confidence: float | None = None  # None if the limits hold on average
    rows: int = 0  # the number of held-out training rows
    cost: float = 0.0  # on those rows, at the user's own costs
    notes: tuple[str, ...] = ()
    regret: Regret | None = None  # where some costs are ranges


class UnmetLimits(InputError):
    """The limits cannot all be kept, or there are too few rows to certify them.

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
        advice = " To keep your limits on average only, give --confidence average, or confidence=None in Python."
        super().__init__(reason + advice if hold_on_average else reason)
        self.reason = reason
        self.nearest = nearest
        self.hold_on_average = hold_on_average
