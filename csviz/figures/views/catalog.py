"""This is the table of views. A line here offers a view in the export dialog and on the command line."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.data.dataset import Recipe
from csviz.experiment.result import Result
from csviz.figures.figure import Figure
from csviz.figures.maps.points import is_at_a_row
from csviz.figures.scene import Scene
from csviz.figures.views import (
    cost_curves,
    explain,
    maps,
    objective,
    payoff,
    roc,
    section,
    sensitivity,
    strategies,
    sweeps,
    tables,
    training_curves,
)
from csviz.figures.views.comparison import BASELINE, COST_TRAINED, TRUE_RULE, baseline_map, baseline_table
from csviz.figures.views.readable.views import cost_by_size, rule
from csviz.figures.views.side_by_side import pair_map, pair_table
from csviz.models.abilities import HasComponents


@dataclass(frozen=True)
class ViewKind:
    """A view's names, the function that draws it, and what it needs."""

    name: str  # as given on the command line
    title: str  # as shown in the window
    draw: Callable[[Scene], Figure]
    applies: Callable[[Result], bool] = lambda result: True
    # The fields of `Scene` that it needs and that are computed late, such as "sweep"; or "probe" or "section" if it
    # follows the probe or the line of the cross-section.
    needs: frozenset[str] = frozenset()


def _has_belief(result: Result) -> bool:
    """Tell whether the model gives a probability or a score for each class."""
    return result.train.belief is not None


def _has_objective(result: Result) -> bool:
    """Tell whether the adversary's objective can be drawn, which it can for two or three classes."""
    return _has_belief(result) and len(result.data.classes) in (2, 3)


def _has_limits(result: Result) -> bool:
    """Tell whether the experiment has any limit."""
    return bool(result.experiment.limits)


def _has_assumptions(result: Result) -> bool:
    """Tell whether the costs use any named assumption."""
    return bool(result.experiment.costs.assumptions)


def _has_regret(result: Result) -> bool:
    """Tell whether the rule was chosen for ranges of costs."""
    return result.model.finding.regret is not None


def _is_mixture(result: Result) -> bool:
    """Tell whether the model is a Gaussian mixture."""
    return isinstance(result.model.estimator, HasComponents)


def _is_readable(result: Result) -> bool:
    """Tell whether the model is a scorecard or a small tree."""
    return result.model.is_readable


def _has_bayes_rule(result: Result) -> bool:
    """Tell whether the true density is known: the data is generated, and keeps all its features and classes."""
    data = result.data
    uses_all_columns = data.features == tuple(column.name for column in data.columns)
    return isinstance(data.origin, Recipe) and uses_all_columns and data.origin.classes == len(data.classes)


_PROBE = frozenset({"probe"})
_SWEEP = frozenset({"sweep"})
_BAYES = frozenset({"bayes"})
_MIXTURES = frozenset({"mixtures"})
_PAIR = frozenset({"pair"})

_KINDS = (
    ViewKind("predictor", "Decisions", maps.predictor),
    ViewKind("adversary", "Adversary or classes", maps.adversary),
    ViewKind("probability", "One class's probability", maps.probability),
    ViewKind("section", "Cross-section", section.section, needs=frozenset({"section"})),
    ViewKind("left", "Two models: left", partial(pair_map, 0), needs=_PAIR),
    ViewKind("right", "Two models: right", partial(pair_map, 1), needs=_PAIR),
    ViewKind("left-confusion", "Two models: left confusion", partial(pair_table, 0), needs=_PAIR),
    ViewKind("right-confusion", "Two models: right confusion", partial(pair_table, 1), needs=_PAIR),
    ViewKind("rule", "The rule", rule, _is_readable),
    ViewKind("size", "Cost by size", cost_by_size, _is_readable, frozenset({"sizes"})),
    ViewKind("costs", "Costs", tables.costs_table),
    ViewKind("confusion", "Confusion", tables.confusion_table),
    ViewKind("sweep", "Sweep: mistakes", sweeps.sweep_counts, needs=_SWEEP),
    ViewKind("sweep-cost", "Sweep: total cost", sweeps.sweep_cost, needs=_SWEEP),
    ViewKind("frontier", "Cost of a limit", sweeps.frontier_chart, _has_limits, frozenset({"frontier"})),
    ViewKind("roc", "ROC curve", roc.roc, lambda result: len(result.data.classes) == 2),
    ViewKind("cost-curve", "Cost across a range", cost_curves.cost_curve, _has_regret),
    ViewKind("drummond-holte", "Drummond and Holte's curve", cost_curves.drummond_holte, cost_curves.has_two_choices),
    ViewKind("sensitivity", "Which assumptions matter", sensitivity.tornado, _has_assumptions),
    ViewKind("columns", "Which columns matter", explain.importance, needs=frozenset({"importance"})),
    ViewKind("groups", "Where the cost falls", explain.breakdown, needs=frozenset({"breakdown"})),
    ViewKind("reliability", "Reliability", explain.reliability, needs=frozenset({"reliability"})),
    ViewKind("strategies", "Probe: bars", strategies.strategies, needs=_PROBE),
    ViewKind("payoff", "Probe: table", payoff.payoff_table, _has_belief, _PROBE),
    ViewKind("objective", "Probe: objective", objective.objective, _has_objective, _PROBE),
    ViewKind("training", "Training curve", training_curves.training_curve, lambda result: len(result.history) > 0),
    ViewKind("gap", "Training gap", training_curves.gap_curve, lambda result: result.model.plays_game),
    ViewKind("true", "True rule", partial(baseline_map, TRUE_RULE), _has_bayes_rule, _BAYES),
    ViewKind("baseline", "Baseline", partial(baseline_map, BASELINE), _is_mixture, _MIXTURES),
    ViewKind("trained", "Cost-trained", partial(baseline_map, COST_TRAINED), _is_mixture, _MIXTURES),
    ViewKind("true-confusion", "True rule: confusion", partial(baseline_table, TRUE_RULE), _has_bayes_rule, _BAYES),
    ViewKind("baseline-confusion", "Baseline: confusion", partial(baseline_table, BASELINE), _is_mixture, _MIXTURES),
    ViewKind(
        "trained-confusion", "Cost-trained: confusion", partial(baseline_table, COST_TRAINED), _is_mixture, _MIXTURES
    ),
)
VIEWS = {kind.name: kind for kind in _KINDS}
# These names stand for several views on the command line.
VIEW_GROUPS = {"side-by-side": ("left", "right", "left-confusion", "right-confusion")}
# These can be drawn from a model file alone. The others need the model's rows.
MODEL_ONLY_VIEWS = (
    "predictor",
    "adversary",
    "probability",
    "section",
    "rule",
    "costs",
    "strategies",
    "payoff",
    "objective",
)
# Asking for one of these implies the adversarial model.
GAME_VIEWS = ("adversary", "section", "strategies", "payoff", "objective", "training", "gap")


def view_kind(name: str) -> ViewKind:
    """Return the view with this name, or raise an `InputError` that lists the views."""
    if name not in VIEWS:
        raise InputError(f"There is no view {name!r}. The views are {listed(VIEWS, len(VIEWS))}.")
    return VIEWS[name]


def view_names(names: Iterable[str]) -> list[str]:
    """Return the views that these names stand for, with each group spelt out. An unknown name is refused."""
    return [view_kind(view).name for name in names for view in VIEW_GROUPS.get(name, (name,))]


def draw(name: str, scene: Scene) -> Figure:
    """Draw the named view. In a file, a view of the probe gets a note if it reveals a row of the data."""
    kind = view_kind(name)
    figure = kind.draw(scene)
    if scene.on_paper and "probe" in kind.needs and is_at_a_row(scene):
        return replace(figure, note=f"{figure.note} This is for an individual row of the data.".strip())
    return figure
