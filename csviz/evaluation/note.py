"""A sentence that a person should read, and what they can do about it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from csviz.experiment.experiment import Experiment


@dataclass(frozen=True)
class Offer:
    """An edit that answers a note: a button in the window, and a flag on the command line."""

    title: str
    edit: Callable[[Experiment], Experiment] = field(compare=False)
    flag: str = ""


@dataclass(frozen=True)
class Note:
    text: str
    matters: bool = False  # it is shown beside the figures; the others are folded away
    is_warning: bool = False  # the figures may mislead. It matters too
    offer: Offer | None = None

    def __str__(self) -> str:
        return f"{self.text} Try {self.offer.flag}." if self.offer and self.offer.flag else self.text
