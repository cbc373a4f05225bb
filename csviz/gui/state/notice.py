"""A message for the bar above the plots."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Notice:
    """A message for the bar above the plots."""

    text: str
    is_problem: bool = False
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict)  # what each button does, by its title
    next_step: str = ""  # what to try, on a line of its own
    title: str = ""
