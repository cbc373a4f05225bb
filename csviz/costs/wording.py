"""Putting amounts in the user's terms: as costs, or as profit where their table holds gains.

Everything in csviz computes with costs, where less is better. A sign changes only here, as an amount is shown.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from csviz.common.text import format_number
from csviz.costs.cell import Cell

_Amount = TypeVar("_Amount", bound=Any)  # a number, an array or a `Cell`


@dataclass(frozen=True)
class Wording:
    """How amounts are signed and named. Each method takes costs, whatever the user's table holds.

    Attributes
    ----------
    gains : bool
        Whether amounts are shown as profit, which is minus the cost.
    unit : str
        The unit of the amounts, such as a currency.
    """

    gains: bool = False
    unit: str = ""

    @property
    def noun(self) -> str:
        """What an amount is called: "cost" or "profit"."""
        return "profit" if self.gains else "cost"

    @property
    def plural(self) -> str:
        """What the cells of the table are called: "costs" or "gains"."""
        return "gains" if self.gains else "costs"

    @property
    def best(self) -> str:
        """The word for the best of several amounts: "lowest" or "highest"."""
        return "highest" if self.gains else "lowest"

    @property
    def saving(self) -> str:
        """What an improvement is called: "saving" or "extra profit". It has the same sign under both names."""
        return "extra profit" if self.gains else "saving"

    @property
    def loss(self) -> str:
        """What a worsening is called: "added cost" or "lost profit". It has the same sign under both names."""
        return "lost profit" if self.gains else "added cost"

    @property
    def verb(self) -> str:
        """What decisions do, to come before an amount as it is shown: "cost" or "earn"."""
        return "earn" if self.gains else "cost"

    @property
    def does_best(self) -> str:
        """What the best of several rules does: "costs least" or "earns most"."""
        return "earns most" if self.gains else "costs least"

    @property
    def better(self) -> str:
        """What the better of two rules is: "cheaper" or "more profitable"."""
        return "more profitable" if self.gains else "cheaper"

    @property
    def worse(self) -> str:
        """What the worse of two rules is: "dearer" or "less profitable"."""
        return "less profitable" if self.gains else "dearer"

    @property
    def where(self) -> str:
        """The title of the amounts by group. Profit that "falls" would read as profit that drops."""
        return "Where the profit is made" if self.gains else "Where the cost falls"

    def signed(self, cost: _Amount) -> _Amount:
        """Return a cost as it is shown. The change undoes itself, so it also turns what was typed into a cost."""
        if not self.gains:
            return cost
        negated: Any = -cost if isinstance(cost, Cell) else 0 - cost  # zero stays 0.0, and never becomes -0.0
        return negated

    def interval(self, ends: tuple[float, float]) -> tuple[float, float]:
        """Return an interval of costs as it is shown, with the low end first."""
        low, high = ends
        return (-high, -low) if self.gains else (low, high)

    def number(self, cost: float, digits: int = 3) -> str:
        """Format a cost as it is shown, without the unit."""
        return format_number(self.signed(cost), digits)

    def range(self, ends: tuple[float, float]) -> str:
        """Format an interval of costs as it is shown, as "low to high"."""
        return " to ".join(format_number(end) for end in self.interval(ends))

    def amount(self, cost: float, digits: int = 3) -> str:
        """Format a cost as it is shown, with the unit, to follow `noun`."""
        return self._with_unit(self.signed(cost), digits)

    def change(self, added_cost: float, digits: int = 3) -> str:
        """Format what is added to a cost as it is shown, always with its sign: "+3" or "−3"."""
        sign = "+" if self.signed(added_cost) > 0 else "−"
        return f"{sign}{format_number(abs(added_cost), digits)}"

    def phrase(self, cost: float, digits: int = 3, markup: Callable[[str], str] = str) -> str:
        """Say what something comes to, with no minus sign: "costs 3 EUR", "earns 3 EUR" or "loses 3 EUR"."""
        size = markup(self._with_unit(abs(cost), digits))
        if self.gains:
            return f"loses {size}" if cost > 0 else f"earns {size}"
        return f"earns {size}" if cost < 0 else f"costs {size}"

    def difference(self, added_cost: float, digits: int = 3) -> str:
        """Say how something compares, to come before "than": "costs 3 EUR more" or "earns 3 EUR less"."""
        verb = "earns" if self.gains else "costs"
        direction = "more" if self.signed(added_cost) >= 0 else "less"
        return f"{verb} {self._with_unit(abs(added_cost), digits)} {direction}"

    def _with_unit(self, value: float, digits: int) -> str:
        """Format a number as it is, with the unit."""
        return f"{format_number(value, digits)} {self.unit}".rstrip()
