"""The table of views. A line here puts a view in the export dialog and on the command line."""

from collections.abc import Callable
from dataclasses import dataclass

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.experiment.result import Result
from csviz.figures import strategies, surfaces
from csviz.figures.figure import Figure
from csviz.figures.view import Scene


@dataclass(frozen=True)
class ViewKind:
    name: str
    title: str
    draw: Callable[[Scene], Figure]
    applies: Callable[[Result], bool] = lambda result: True
    # The scene's "sweep", "bayes" or "mixtures"; and "probe" if the figure follows the pointer.
    needs: frozenset[str] = frozenset()


_PROBE = frozenset({"probe"})

_KINDS = (
    ViewKind("predictor", "Decisions", surfaces.predictor),
    ViewKind("adversary", "Adversary or posteriors", surfaces.adversary),
    ViewKind("strategies", "Strategies at the probe", strategies.strategies, needs=_PROBE),
)
VIEWS = {kind.name: kind for kind in _KINDS}


def view_kind(name: str) -> ViewKind:
    if name not in VIEWS:
        raise InputError(f"There is no view {name!r}. The views are {listed(VIEWS, 30)}.")
    return VIEWS[name]


def draw(name: str, scene: Scene) -> Figure:
    return view_kind(name).draw(scene)
