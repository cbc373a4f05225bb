"""The table of studies. Each names a function of a `Setup` that returns `Findings`, without importing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Setup:
    out: Path
    jobs: int = 1
    first_seed: int = 0
    data: Path | None = None
    methods: tuple[str, ...] = ()  # none for all
    trials: int | None = None


class Findings(NamedTuple):
    text: str
    facts: Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    summary: str
    module: str
    options: tuple[str, ...]  # the fields of `Setup` that it heeds, beyond `out` and `jobs`

    def run(self, setup: Setup) -> Findings:
        return resolve_name(f"csviz.papers.{self.module}:run")(setup)


STUDIES = {
    "adversarial-figures": Study("Figs. 2 to 6 of Asif et al., 2015", "game_figures", ("first_seed",)),
    "adversarial-benchmark": Study("their Figs. 7 and 8", "benchmark", ("first_seed", "data", "methods")),
    "mixture": Study("Fig. 1 and Tables 1 to 3 of Mansjur et al., 2008", "mixture", ("first_seed", "trials")),
}
