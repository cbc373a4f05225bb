"""`Note`, a message for the user about a result, and `Offer`, the edit that it may suggest."""

from collections.abc import Callable
from dataclasses import dataclass, field

from csviz.experiment.experiment import Experiment


@dataclass(frozen=True)
class Offer:
    """An edit of the experiment that resolves a note: a button in the window, and a flag on the command line."""

    title: str
    edit: Callable[[Experiment], Experiment] = field(compare=False)
    flag: str = ""


@dataclass(frozen=True)
class Note:
    """A message for the user, with how prominently to show it."""

    text: str
    matters: bool = False  # whether it is shown beside the figures; other notes are collapsed
    is_warning: bool = False  # whether the figures may mislead; a warning is always shown beside them
    offer: Offer | None = None

    def __str__(self) -> str:
        if self.offer and self.offer.flag:
            return f"{self.text} Try {self.offer.flag}."
        return self.text
