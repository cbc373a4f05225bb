"""Reproduces Mansjur et al.'s Fig. 1 and Tables 1 to 3, on fixed true mixtures and averaged over random ones."""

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
from csviz.papers.output import Output, Piece, run_pieces

_DEFAULT_TRIALS = 30
_MAX_TRIALS = 10_000
_RANDOM_MIXTURES_PER_TRIAL = 4
_CLASS_NAMES = [str(number + 1) for number in range(CLASSES)]
_PALETTE = Palette(Style(), CostSheet.zero_one(_CLASS_NAMES))
_METHODS = tuple(MODELS.values())
_BASELINE = list(MODELS).index("Baseline")
# Every combination, as ((index, number of components), (index, dear cost)).
_SETTINGS = list(product(enumerate(COMPONENTS), enumerate(DEAR_COSTS)))


def run(setup: Setup) -> Findings:
    """Run the trials, and write the figure and the tables."""
    n_trials = _DEFAULT_TRIALS if setup.trials is None else setup.trials
    if not 2 <= n_trials <= _MAX_TRIALS:
        raise InputError(f"The number of trials must be from 2 to {_MAX_TRIALS:,}; got {n_trials}.")
    output = Output(setup.out)
    seeds = range(setup.first_seed, setup.first_seed + _RANDOM_MIXTURES_PER_TRIAL * n_trials)
    pieces = [Piece("Fixed mixtures", (None, seed, _METHODS)) for seed in seeds[:n_trials]]
    pieces += [Piece("Random mixtures", (seed, seed, _METHODS)) for seed in seeds]
    records = run_pieces(run_trial, pieces, output.journal, setup.jobs)
    # Both are indexed by trial, number of components, dear cost and model.
    confusions = np.array([record["confusions"] for record in records], float)
    costs = np.array([record["costs"] for record in records], float)
    dear_counts = confusions[..., *DEAR_CELL]
    fixed = slice(n_trials)
    random = slice(n_trials, None)

    output.figures("figure-1", [_mixtures_figure(setup.first_seed)])
    for index, dear_cost in enumerate(DEAR_COSTS[:2]):
        condition = f"when predicting 1 for a 4 costs {dear_cost}"
        title = f"Table {index + 1}. Mean test confusion over {n_trials} trials, {condition}"
        output.table(f"table-{index + 1}", title, _confusion_table(confusions[fixed, 0, index].mean(axis=0)))
    count_title = "Test rows of class 4 predicted as 1"
    cost_title = "Mean test cost"
    over_random = f"over {len(seeds)} random mixtures"
    output.table("table-3", f"Table 3. {count_title}", _summary_table(dear_counts[fixed], decimals=2))
    output.table("costs", cost_title, _summary_table(costs[fixed], decimals=4))
    output.table("table-3-random", f"{count_title}, {over_random}", _summary_table(dear_counts[random], decimals=2))
    output.table("costs-random", f"{cost_title}, {over_random}", _summary_table(costs[random], decimals=4))
    output.table(
        "savings", "What cost training saves", _savings_table({"Fixed": costs[fixed], "Random": costs[random]})
    )
    output.say(
        "Plain EM is one start with no prior on the variances, like the paper's baseline; ours is the best of three. "
        "Brackets hold standard deviations over trials. A change is from the baseline, with its paired 95% interval. "
        f"Each class has {ROWS_PER_CLASS} training rows and as many test rows; costs are measured on a further "
        f"{PRICING_ROWS_PER_CLASS:,}. The paper does not give its mixtures, so figures agree in kind at best."
    )
    return output.findings({"fixed": _mean_costs(costs[fixed]), "random": _mean_costs(costs[random])})


def _confusion_table(confusions: Floats) -> list[list[str]]:
    """Return the models' `confusions` (n_models, n_predicted, n_actual), one under another."""
    rows = [["Model", "Predicted", *(f"Actual {name}" for name in _CLASS_NAMES)]]
    for model, confusion in zip(MODELS, confusions, strict=True):
        rows += [
            [model, name, *(f"{count:.1f}" for count in row)] for name, row in zip(_CLASS_NAMES, confusion, strict=True)
        ]
    return rows


def _summary_table(values: Floats, decimals: int) -> list[list[str]]:
    """Return each model's mean and standard deviation, and each cost-trained model's change from the baseline.

    `values` is indexed by trial, number of components, dear cost and model.
    """
    trained = range(_BASELINE + 1, len(MODELS))
    rows = [["Components", "Dear cost", *MODELS, *(f"{list(MODELS)[model]}: change" for model in trained)]]
    for (components_index, n_components), (cost_index, dear_cost) in _SETTINGS:
        by_model = values[:, components_index, cost_index].T
        means = [f"{trials.mean():.{decimals}f} ({trials.std(ddof=1):.{decimals}f})" for trials in by_model]
        differences = [by_model[model] - by_model[_BASELINE] for model in trained]
        changes = [
            f"{difference.mean():+.{decimals}f} ± {half_width(difference):.{decimals}f}" for difference in differences
        ]
        rows.append([str(n_components), str(dear_cost), *means, *changes])
    return rows


def _savings_table(studies: dict[str, Floats]) -> list[list[str]]:
    """Return what cost training saves, as a share of each baseline's cost, with a paired 95% interval."""
    rows = [["Mixtures", "Components", "Dear cost", "Against the baseline", "Against plain EM"]]
    for (name, costs), ((components_index, n_components), (cost_index, dear_cost)) in product(
        studies.items(), _SETTINGS
    ):
        by_model = dict(zip(MODELS, costs[:, components_index, cost_index].T, strict=True))
        savings = [
            (by_model[other] - by_model["Cost-trained"]) / by_model[other].mean() for other in ("Baseline", "Plain EM")
        ]
        cells = [f"{saving.mean():.1%} ± {half_width(saving):.1%}" for saving in savings]
        rows.append([name, str(n_components), str(dear_cost), *cells])
    return rows


def _mean_costs(costs: Floats) -> list[dict[str, object]]:
    """Return each model's mean cost over the trials, for every number of components and dear cost."""
    means = costs.mean(axis=0)
    return [
        {
            "components": n_components,
            "dear_cost": dear_cost,
            "mean_cost": dict(zip(_METHODS, means[components_index, cost_index], strict=True)),
        }
        for (components_index, n_components), (cost_index, dear_cost) in _SETTINGS
    ]


def _mixtures_figure(seed: int) -> Figure:
    """Draw Fig. 1: the fixed true mixtures, and the training rows of the trial with this seed."""
    population = true_mixtures(None)
    X, y = population.sample([ROWS_PER_CLASS] * CLASSES, 3 * seed)
    angles = np.linspace(0, 2 * np.pi, 80)
    circle = np.array([np.cos(angles), np.sin(angles)])
    points = [Points(X[y == j, 0], X[y == j, 1], _PALETTE.colour(j), _PALETTE.shape(j), 5) for j in range(CLASSES)]
    ellipses = [
        Line(mean[0] + axes[0] @ circle, mean[1] + axes[1] @ circle, _PALETTE.colour(j))
        for j, mixture in enumerate(population.classes)
        for mean, axes in zip(mixture.means, mixture.axes, strict=True)
    ]
    low = X.min(axis=0) - 0.5
    high = X.max(axis=0) + 0.5
    return Figure(
        "The true mixtures, and one trial's training rows",
        Axis("x1", (low[0], high[0])),
        Axis("x2", (low[1], high[1])),
        [*points, *ellipses],
        [Key(f"Class {name}", _PALETTE.colour(j), _PALETTE.shape(j)) for j, name in enumerate(_CLASS_NAMES)],
        note="Each ellipse is one standard deviation from a component's mean.",
        equal_scales=True,
    )
