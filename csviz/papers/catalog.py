"""The table of studies. Each names a module whose `run` turns a `Setup` into `Findings`, without importing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

SUMMARY_FILE = "findings.md"
FIGURE_FORMATS = ("png", "pdf")


@dataclass(frozen=True)
class Setup:
    """The options of `csviz reproduce`: the output folder, the number of processes, and those of single studies."""

    out: Path
    jobs: int = 1
    first_seed: int = 0
    data: Path | None = None
    methods: tuple[str, ...] = ()  # empty for all of them
    trials: int | None = None


class Findings(NamedTuple):
    """A study's result, as text to print and as values for JSON."""

    text: str
    facts: Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    """A part of a paper that can be reproduced, with the options that it takes and the files that it writes."""

    summary: str
    module: str
    options: tuple[str, ...]  # the fields of `Setup` that it uses, beyond `out` and `jobs`
    tables: tuple[str, ...]  # the names of the files that it writes, without their suffixes
    figures: tuple[str, ...]

    def run(self, setup: Setup) -> Findings:
        """Import the study's module, and run it."""
        return resolve_name(f"csviz.papers.{self.module}:run")(setup)


STUDIES = {
    "adversarial-figures": Study(
        "Figs. 2 to 6 of Asif et al., 2015",
        "game_figures",
        ("first_seed",),
        tables=("games",),
        figures=("figure-2", "figure-3", "figure-4", "figure-5", "figure-6"),
    ),
    "adversarial-benchmark": Study(
        "their Figs. 7 and 8",
        "benchmark",
        ("first_seed", "data", "methods"),
        tables=("figure-7", "figure-8", "tasks"),
        figures=("figure-7", "figure-8"),
    ),
    "mixture": Study(
        "Fig. 1 and Tables 1 to 3 of Mansjur et al., 2008",
        "mixture",
        ("first_seed", "trials"),
        tables=("table-1", "table-2", "table-3", "table-3-random", "costs", "costs-random", "savings"),
        figures=("figure-1",),
    ),
}
