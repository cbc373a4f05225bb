"""What a search for costs found. Free of scikit-learn, so it loads fast."""

from dataclasses import dataclass

from csviz.common.errors import InputError
from csviz.costs.limit import Limit


@dataclass(frozen=True)
class PricedLimit:
    limit: Limit
    price: float  # the surcharge on each of its cells, in the user's units
    share: float  # on the held-out training rows, as are the figures below
    rows: int  # that the share is of
    added_cost: float  # a row, over the rule that keeps only the other limits


@dataclass(frozen=True)
class Finding:
    limits: tuple[PricedLimit, ...] = ()
    confidence: float | None = None
    rows: int = 0  # held-out training rows
    cost: float = 0.0  # a row on those, in the person's own costs
    notes: tuple[str, ...] = ()


class UnmetLimits(InputError):
    """The limits cannot all be kept, or promised. Each of `nearest` is a change to some, after which they can."""

    def __init__(self, message: str, nearest: tuple[tuple[Limit, ...], ...] = ()) -> None:
        super().__init__(message)
        self.nearest = nearest
