"""Reproduces Asif et al.'s benchmark: each data set under ten random cost matrices, with their methods and ours."""

from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.text import counted, listed
from csviz.costs.sheet import CostSheet
from csviz.evaluation.comparison_results import half_width
from csviz.figures.figure import Axis, Boxes, Figure, Key, Layer, Line, Points
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.print.files import FigureOptions
from csviz.figures.scene import Style
from csviz.models.peers import boosting, logistic, reductions, svm
from csviz.papers.benchmark_data import LAYOUT, PAPER_COSTS, bundled_sets, sets_in
from csviz.papers.benchmark_methods import GAP, METHODS, REDUCTION_ROWS, TASKS, try_method
from csviz.papers.catalog import Findings, Setup
from csviz.papers.output import Output, Piece, Record, run_pieces

_PALETTE = Palette(Style(), CostSheet.zero_one(["paper's", "other"]))
_PAPER_COLOUR = mix_colours(_PALETTE.paper, _PALETTE.colour(0), 0.6)
_OTHER_COLOUR = mix_colours(_PALETTE.paper, _PALETTE.colour(1), 0.6)
_BAR_HALF_HEIGHT = 0.36
_ROW_LIMITS_NOTE = (
    f"Settings are chosen once for each data set, on training rows. Tuning uses at most {logistic.TUNING_ROWS:,} rows "
    f"for logistic regression, {svm.TUNING_ROWS:,} for the SVM, {boosting.TUNING_ROWS:,} for boosting and "
    f"{reductions.TUNING_ROWS:,} for CSOVO and CSOVA. Those two train on at most {REDUCTION_ROWS:,} rows, and a "
    f"Laplacian SVM on {svm.LAPLACIAN_ROWS:,}. The adversarial model tunes on samples too, and trains to a gap of "
    f"{GAP:.0%}."
)


def run(setup: Setup) -> Findings:
    """Evaluate every method on every data set, and write Figs. 7 and 8 with their tables."""
    methods = list(dict.fromkeys(setup.methods or METHODS))
    unknown = [name for name in methods if name not in METHODS]
    if unknown:
        raise InputError(f"The benchmark has no method {listed(unknown)}. It has {listed(METHODS, 20)}.")
    sets = sets_in(setup.data) if setup.data else bundled_sets()
    output = Output(setup.out)
    names = [dataset.name for dataset in sets]
    pieces = [
        Piece(
            f"{dataset.name}: {METHODS[method].title}",
            (method, dataset.X, dataset.y, dataset.test_rows, setup.first_seed),
        )
        for method in methods
        for dataset in sets
    ]
    records = run_pieces(try_method, pieces, output.journal, setup.jobs)
    by_method = [records[first : first + len(sets)] for first in range(0, len(records), len(sets))]
    costs = np.array(
        [[record["costs"] for record in method_records] for method_records in by_method]
    )  # (n_methods, n_sets, n_tasks)
    has_paper_sets = names == list(PAPER_COSTS)

    seeds = f"cost seeds {setup.first_seed} to {setup.first_seed + TASKS - 1}"
    title = f"Mean test cost over {counted(len(sets), 'data set')}, {seeds}"
    output.table("figure-8", title, _overall_table(methods, costs, by_method, has_paper_sets))
    output.table("figure-7", None, _table_by_set(methods, names, costs))
    output.table("tasks", None, _table_by_task(methods, names, by_method, setup.first_seed))
    paper_means = [METHODS[method].paper_mean if has_paper_sets else None for method in methods]
    overall_chart = _bar_chart(title, methods, costs.mean(axis=1), paper_means)
    output.figures("figure-8", [overall_chart], FigureOptions(width=6.5, height=2 + len(methods) / 5))
    panels = []
    for index, name in enumerate(names):
        published = [PAPER_COSTS.get(name) if method == "adversarial" else None for method in methods]
        panels.append(_bar_chart(name, methods, costs[:, index], published))
    output.figures("figure-7", panels, FigureOptions(columns=3, dpi=120))
    output.say("The paired interval is over data sets. " + _ROW_LIMITS_NOTE)
    if not setup.data:
        output.say(f"These are the data sets that scikit-learn bundles. {LAYOUT}")
    facts = [
        {
            "name": method,
            "mean_cost": method_costs.mean(),
            "by_data_set": dict(zip(names, method_costs.mean(axis=1), strict=True)),
        }
        for method, method_costs in zip(methods, costs, strict=True)
    ]
    return output.findings({"methods": facts})


def _overall_table(
    methods: list[str], costs: Floats, records: list[list[Record]], has_paper_sets: bool
) -> list[list[str]]:
    """Return a row for each method, cheapest first, with its paired difference from the first of `methods`.

    `costs` has shape (n_methods, n_sets, n_tasks). The paper's means are shown only beside the paper's own data sets.
    """
    by_set = costs.mean(axis=2)
    rows = [["Method", "Mean cost", "Paper", f"Less {METHODS[methods[0]].title}", "Unconverged", "CPU (s)"]]
    for index in np.argsort(by_set.mean(axis=1), kind="stable"):
        method = METHODS[methods[index]]
        differences = by_set[index] - by_set[0]
        interval = f" ± {half_width(differences):.4f}" if len(differences) > 1 else ""
        rows.append(
            [
                method.title,
                f"{by_set[index].mean():.4f}",
                f"{method.paper_mean:.4f}" if has_paper_sets and method.paper_mean else "",
                f"{differences.mean():+.4f}{interval}" if index else "",
                f"{sum(record['unconverged'] for record in records[index])} of {costs[index].size}",
                f"{sum(record['seconds'] for record in records[index]):.0f}",
            ]
        )
    return rows


def _table_by_set(methods: list[str], names: list[str], costs: Floats) -> list[list[str]]:
    """Return each method's mean cost on each data set, from `costs` of shape (n_methods, n_sets, n_tasks)."""
    rows = [["Data set", "Paper's adversarial", *(METHODS[method].title for method in methods)]]
    for name, means in zip(names, costs.mean(axis=2).T, strict=True):
        published = f"{PAPER_COSTS[name]:.4f}" if name in PAPER_COSTS else ""
        rows.append([name, published, *(f"{mean:.4f}" for mean in means)])
    return rows


def _table_by_task(
    methods: list[str], names: list[str], records: list[list[Record]], first_seed: int
) -> list[list[str]]:
    """Return the chosen settings and each task's cost, for every method and data set."""
    rows = [["Method", "Data set", "Chosen settings", *(f"Seed {first_seed + task}" for task in range(TASKS))]]
    for method, method_records in zip(methods, records, strict=True):
        for name, record in zip(names, method_records, strict=True):
            chosen = " ".join(f"{key}={value}" for key, value in record["chosen"].items())
            rows.append([method, name, chosen, *(f"{cost:.6f}" for cost in record["costs"])])
    return rows


def _bar_chart(title: str, methods: list[str], costs: Floats, published: Sequence[float | None]) -> Figure:
    """Draw each method's mean of `costs` (n_methods, n_tasks), with its interval and any published value."""
    means = costs.mean(axis=1)
    half_widths = np.array([half_width(task_costs) for task_costs in costs])
    positions = np.arange(len(methods), dtype=float)
    published_costs = np.array(published, dtype=float)  # None becomes NaN
    # All the error bars are one line, which a NaN breaks after each bar.
    breaks = np.full(len(methods), np.nan)
    error_x = np.column_stack([means - half_widths, means + half_widths, breaks]).ravel()
    error_y = np.column_stack([positions, positions, breaks]).ravel()
    layers: list[Layer] = [
        Boxes(
            [
                (0, mean, position - _BAR_HALF_HEIGHT, position + _BAR_HALF_HEIGHT)
                for position, mean in zip(positions, means, strict=True)
            ],
            [_PAPER_COLOUR if METHODS[method].paper_mean else _OTHER_COLOUR for method in methods],
        ),
        Line(error_x, error_y, _PALETTE.ink),
    ]
    legend = [Key("The paper's methods", _PAPER_COLOUR), Key("Others", _OTHER_COLOUR)]
    legend.append(Key("95% interval over tasks", _PALETTE.ink, dash="solid"))
    is_published = ~np.isnan(published_costs)
    if is_published.any():
        layers.append(Points(published_costs[is_published], positions[is_published], _PALETTE.ink, "diamond"))
        legend.append(Key("As published", _PALETTE.ink, "diamond"))
    x_max = 1.05 * max(float(np.nanmax([*(means + half_widths), *published_costs])), 1e-3)
    ticks = [(position, METHODS[method].title) for position, method in enumerate(methods)]
    x_axis = Axis("Mean test cost", (0, x_max))
    y_axis = Axis("", (len(methods) - 0.4, -0.6), ticks)
    return Figure(title, x_axis, y_axis, layers, legend)
