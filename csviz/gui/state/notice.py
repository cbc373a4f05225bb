"""A message for the bar above the plots."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Notice:
    text: str
    is_problem: bool = False
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict)  # buttons, by their titles
    next_step: str = ""  # what to try, on a line of its own
    title: str = ""
