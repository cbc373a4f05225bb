"""Mansjur et al.'s Fig. 1 and Tables 1 to 3, on fixed true mixtures and averaged over random ones."""

from itertools import product

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.costs.sheet import CostSheet
from csviz.evaluation.comparison_results import half_width
from csviz.figures.figure import Axis, Figure, Key, Line, Points
from csviz.figures.palette import Palette
from csviz.figures.scene import Style
from csviz.papers.catalog import Findings, Setup
from csviz.papers.journal import Piece, complete
from csviz.papers.mixture_trials import (
    CLASSES,
    COMPONENTS,
    DEAR_CELL,
    DEAR_COSTS,
    MODELS,
    PRICING_ROWS_PER_CLASS,
    ROWS_PER_CLASS,
    run_trial,
    true_mixtures,
)
from csviz.papers.output import Output

_TRIALS = 30
_MOST_TRIALS = 10_000
_RANDOM_MIXTURES_PER_TRIAL = 4
_NAMES = [str(number + 1) for number in range(CLASSES)]
_PALETTE = Palette(Style(), CostSheet.zero_one(_NAMES))
_METHODS = tuple(MODELS.values())
_BASELINE = list(MODELS).index("Baseline")
_SETTINGS = list(product(enumerate(COMPONENTS), enumerate(DEAR_COSTS)))


def run(setup: Setup) -> Findings:
    trials = _TRIALS if setup.trials is None else setup.trials
    if not 2 <= trials <= _MOST_TRIALS:
        raise InputError(f"The number of trials must be from 2 to {_MOST_TRIALS:,}; got {trials}.")
    output, seeds = Output(setup.out), range(setup.first_seed, setup.first_seed + _RANDOM_MIXTURES_PER_TRIAL * trials)
    pieces = [Piece("Fixed mixtures", (None, seed, _METHODS)) for seed in seeds[:trials]]
    pieces += [Piece("Random mixtures", (seed, seed, _METHODS)) for seed in seeds]
    records = complete(run_trial, pieces, output.journal, setup.jobs)
    # Both are indexed by trial, components, dear cost and model.
    confusions, costs = (np.array([record[name] for record in records], float) for name in ("confusions", "costs"))
    dear_counts = confusions[..., *DEAR_CELL]
    fixed, random = slice(trials), slice(trials, None)

    output.figures("figure-1", [_scatter(setup.first_seed)])
    for at, dear in enumerate(DEAR_COSTS[:2]):
        title = f"Table {at + 1}. Mean test confusion over {trials} trials, when predicting 1 for a 4 costs {dear}"
        output.table(f"table-{at + 1}", title, _confusion_rows(confusions[fixed, 0, at].mean(axis=0)))
    cell, cost = "Test rows of class 4 predicted as 1", "Mean test cost"
    many = f"over {len(seeds)} random mixtures"
    output.table("table-3", f"Table 3. {cell}", _summary(dear_counts[fixed], 2))
    output.table("costs", cost, _summary(costs[fixed], 4))
    output.table("table-3-random", f"{cell}, {many}", _summary(dear_counts[random], 2))
    output.table("costs-random", f"{cost}, {many}", _summary(costs[random], 4))
    output.table("savings", "What cost training saves", _savings({"Fixed": costs[fixed], "Random": costs[random]}))
    output.say(
        "Plain EM is one start with no prior on the variances, like the paper's baseline; ours is the best of three. "
        "Brackets hold standard deviations over trials. A change is from the baseline, with its paired 95% interval. "
        f"Each class has {ROWS_PER_CLASS} training rows and as many test rows; costs are measured on a further "
        f"{PRICING_ROWS_PER_CLASS:,}. The paper does not give its mixtures, so figures agree in kind at best."
    )
    return output.findings({"fixed": _facts(costs[fixed]), "random": _facts(costs[random])})


def _confusion_rows(confusions: Floats) -> list[list[str]]:
    rows = [["Model", "Predicted", *(f"Actual {name}" for name in _NAMES)]]
    for model, confusion in zip(MODELS, confusions, strict=True):
        rows += [[model, name, *(f"{n:.1f}" for n in row)] for name, row in zip(_NAMES, confusion, strict=True)]
    return rows


def _summary(values: Floats, decimals: int) -> list[list[str]]:
    trained = range(_BASELINE + 1, len(MODELS))
    rows = [["Components", "Dear cost", *MODELS, *(f"{list(MODELS)[model]}: change" for model in trained)]]
    for (across, components), (down, dear) in _SETTINGS:
        own = values[:, across, down].T
        spreads = [f"{one.mean():.{decimals}f} ({one.std(ddof=1):.{decimals}f})" for one in own]
        gaps = [own[model] - own[_BASELINE] for model in trained]
        changes = [f"{gap.mean():+.{decimals}f} ± {half_width(gap):.{decimals}f}" for gap in gaps]
        rows.append([str(components), str(dear), *spreads, *changes])
    return rows


def _savings(studies: dict[str, Floats]) -> list[list[str]]:
    """As a share of each baseline's cost, with a paired 95% interval."""
    rows = [["Mixtures", "Components", "Dear cost", "Against the baseline", "Against plain EM"]]
    for (name, costs), ((across, components), (down, dear)) in product(studies.items(), _SETTINGS):
        own = dict(zip(MODELS, costs[:, across, down].T, strict=True))
        shares = [(own[other] - own["Cost-trained"]) / own[other].mean() for other in ("Baseline", "Plain EM")]
        rows.append([name, str(components), str(dear), *(f"{s.mean():.1%} ± {half_width(s):.1%}" for s in shares)])
    return rows


def _facts(costs: Floats) -> list[dict[str, object]]:
    means = costs.mean(axis=0)
    return [
        {
            "components": components,
            "dear_cost": dear,
            "mean_cost": dict(zip(_METHODS, means[across, down], strict=True)),
        }
        for (across, components), (down, dear) in _SETTINGS
    ]


def _scatter(seed: int) -> Figure:
    population = true_mixtures(None)
    X, y = population.sample([ROWS_PER_CLASS] * CLASSES, 3 * seed)
    turn = np.linspace(0, 2 * np.pi, 80)
    circle = np.array([np.cos(turn), np.sin(turn)])
    points = [Points(X[y == j, 0], X[y == j, 1], _PALETTE.colour(j), _PALETTE.shape(j), 5) for j in range(CLASSES)]
    ellipses = [
        Line(mean[0] + axes[0] @ circle, mean[1] + axes[1] @ circle, _PALETTE.colour(j))
        for j, one in enumerate(population.classes)
        for mean, axes in zip(one.means, one.axes, strict=True)
    ]
    low, high = X.min(axis=0) - 0.5, X.max(axis=0) + 0.5
    return Figure(
        "The true mixtures, and one trial's training rows",
        Axis("x1", (low[0], high[0])),
        Axis("x2", (low[1], high[1])),
        [*points, *ellipses],
        [Key(f"Class {name}", _PALETTE.colour(j), _PALETTE.shape(j)) for j, name in enumerate(_NAMES)],
        note="Each ellipse is one standard deviation from a component's mean.",
        equal_scales=True,
    )
