"""The table of views. A line here puts a view in the export dialog and on the command line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.data.dataset import Recipe
from csviz.experiment.result import Result
from csviz.figures.figure import Figure
from csviz.figures.scene import Scene
from csviz.figures.views import objective, payoff, roc, strategies, surfaces, sweeps, tables, training_curves
from csviz.figures.views.baselines import rival_confusion, rival_decisions


@dataclass(frozen=True)
class ViewKind:
    name: str
    title: str
    draw: Callable[[Scene], Figure]
    applies: Callable[[Result], bool] = lambda result: True
    # The scene's "sweep", "bayes" or "mixtures"; and "probe" if the figure follows the pointer.
    needs: frozenset[str] = frozenset()


def _has_belief(result: Result) -> bool:
    return result.train.belief is not None


def _has_objective(result: Result) -> bool:
    return _has_belief(result) and len(result.data.classes) in (2, 3)


def _has_two_classes(result: Result) -> bool:
    return len(result.data.classes) == 2


def _has_history(result: Result) -> bool:
    return len(result.history) > 0


def _is_game(result: Result) -> bool:
    return result.model.kind.family == "game"


def _is_mixture(result: Result) -> bool:
    return result.model.kind.family == "mixture"


def _is_generated(result: Result) -> bool:
    data = result.data
    whole = data.features == tuple(column.name for column in data.columns)
    return isinstance(data.origin, Recipe) and whole and data.origin.classes == len(data.classes)


_PROBE, _SWEEP, _BAYES, _PAIR = (frozenset({need}) for need in ("probe", "sweep", "bayes", "mixtures"))

_KINDS = (
    ViewKind("predictor", "Decisions", surfaces.predictor),
    ViewKind("adversary", "Adversary or posteriors", surfaces.adversary),
    ViewKind("costs", "Costs", tables.costs_table),
    ViewKind("confusion", "Confusion", tables.confusion_table),
    ViewKind("sweep", "Sweep: mistakes", sweeps.sweep_counts, needs=_SWEEP),
    ViewKind("sweep-cost", "Sweep: total cost", sweeps.sweep_cost, needs=_SWEEP),
    ViewKind("roc", "ROC curve", roc.roc, _has_two_classes),
    ViewKind("strategies", "Probe: bars", strategies.strategies, needs=_PROBE),
    ViewKind("payoff", "Probe: table", payoff.payoff_table, _has_belief, _PROBE),
    ViewKind("objective", "Probe: objective", objective.objective, _has_objective, _PROBE),
    ViewKind("training", "Training curve", training_curves.training_curve, _has_history),
    ViewKind("gap", "Training gap", training_curves.gap_curve, _is_game),
    ViewKind("true", "True rule", partial(rival_decisions, "true"), _is_generated, _BAYES),
    ViewKind("baseline", "Baseline", partial(rival_decisions, "baseline"), _is_mixture, _PAIR),
    ViewKind("trained", "Cost-trained", partial(rival_decisions, "trained"), _is_mixture, _PAIR),
    ViewKind("true-confusion", "True rule: confusion", partial(rival_confusion, "true"), _is_generated, _BAYES),
    ViewKind("baseline-confusion", "Baseline: confusion", partial(rival_confusion, "baseline"), _is_mixture, _PAIR),
    ViewKind("trained-confusion", "Cost-trained: confusion", partial(rival_confusion, "trained"), _is_mixture, _PAIR),
)
VIEWS = {kind.name: kind for kind in _KINDS}


def view_kind(name: str) -> ViewKind:
    if name not in VIEWS:
        raise InputError(f"There is no view {name!r}. The views are {listed(VIEWS, 30)}.")
    return VIEWS[name]


def draw(name: str, scene: Scene) -> Figure:
    return view_kind(name).draw(scene)
