"""Asif et al.'s benchmark: each data set under ten random cost matrices, with their methods and ours."""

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
from csviz.papers.journal import Piece, Record, complete
from csviz.papers.output import Output

_PALETTE = Palette(Style(), CostSheet.zero_one(["paper's", "other"]))
_PAPERS, _OTHERS = (mix_colours(_PALETTE.paper, _PALETTE.colour(group), 0.6) for group in range(2))
_CAPS = (
    f"Settings are chosen once for each data set, on training rows. Tuning uses at most {logistic.TUNING_ROWS:,} rows "
    f"for logistic regression, {svm.TUNING_ROWS:,} for the SVM, {boosting.TUNING_ROWS:,} for boosting and "
    f"{reductions.TUNING_ROWS:,} for CSOVO and CSOVA. Those two train on at most {REDUCTION_ROWS:,} rows, and a "
    f"Laplacian SVM on {svm.LAPLACIAN_ROWS:,}. The adversarial model tunes on samples too, and trains to a gap of "
    f"{GAP:.0%}."
)


def run(setup: Setup) -> Findings:
    methods = list(dict.fromkeys(setup.methods or METHODS))
    if unknown := [name for name in methods if name not in METHODS]:
        raise InputError(f"The benchmark has no method {listed(unknown)}. It has {listed(METHODS, 20)}.")
    sets = sets_in(setup.data) if setup.data else bundled_sets()
    output, names = Output(setup.out), [one.name for one in sets]
    pieces = [
        Piece(f"{one.name}: {METHODS[method].title}", (method, one.X, one.y, one.test_rows, setup.first_seed))
        for method in methods
        for one in sets
    ]
    records = complete(try_method, pieces, output.journal, setup.jobs)
    by_method = [records[first : first + len(sets)] for first in range(0, len(records), len(sets))]
    costs = np.array([[record["costs"] for record in own] for own in by_method])  # (methods, sets, tasks)
    is_whole = names == list(PAPER_COSTS)

    seeds = f"cost seeds {setup.first_seed} to {setup.first_seed + TASKS - 1}"
    title = f"Mean test cost over {counted(len(sets), 'data set')}, {seeds}"
    output.table("figure-8", title, _overall(methods, costs, by_method, is_whole))
    output.table("figure-7", None, _by_set(methods, names, costs))
    output.table("tasks", None, _by_task(methods, names, by_method, setup.first_seed))
    published = [METHODS[method].paper_mean if is_whole else None for method in methods]
    output.figures(
        "figure-8", [_bars(title, methods, costs.mean(axis=1), published)], FigureOptions(6.5, 2 + len(methods) / 5)
    )
    panels = []
    for at, name in enumerate(names):
        published = [PAPER_COSTS.get(name) if method == "adversarial" else None for method in methods]
        panels.append(_bars(name, methods, costs[:, at], published))
    output.figures("figure-7", panels, FigureOptions(columns=3, dpi=120))
    output.say("The paired interval is over data sets. " + _CAPS)
    if not setup.data:
        output.say(f"These are the data sets that scikit-learn bundles. {LAYOUT}")
    figures = [
        {"name": method, "mean_cost": own.mean(), "by_data_set": dict(zip(names, own.mean(axis=1), strict=True))}
        for method, own in zip(methods, costs, strict=True)
    ]
    return output.findings({"methods": figures})


def _overall(methods: list[str], costs: Floats, records: list[list[Record]], is_whole: bool) -> list[list[str]]:
    by_set = costs.mean(axis=2)
    rows = [["Method", "Mean cost", "Paper", f"Less {METHODS[methods[0]].title}", "Unconverged", "CPU (s)"]]
    for at in np.argsort(by_set.mean(axis=1), kind="stable"):
        method, gaps = METHODS[methods[at]], by_set[at] - by_set[0]
        reach = f" ± {half_width(gaps):.4f}" if len(gaps) > 1 else ""
        rows.append(
            [
                method.title,
                f"{by_set[at].mean():.4f}",
                f"{method.paper_mean:.4f}" if is_whole and method.paper_mean else "",
                f"{gaps.mean():+.4f}{reach}" if at else "",
                f"{sum(record['unconverged'] for record in records[at])} of {costs[at].size}",
                f"{sum(record['seconds'] for record in records[at]):.0f}",
            ]
        )
    return rows


def _by_set(methods: list[str], names: list[str], costs: Floats) -> list[list[str]]:
    rows = [["Data set", "Paper's adversarial", *(METHODS[method].title for method in methods)]]
    for name, means in zip(names, costs.mean(axis=2).T, strict=True):
        rows.append([name, f"{PAPER_COSTS[name]:.4f}" if name in PAPER_COSTS else "", *(f"{m:.4f}" for m in means)])
    return rows


def _by_task(methods: list[str], names: list[str], records: list[list[Record]], first_seed: int) -> list[list[str]]:
    rows = [["Method", "Data set", "Chosen settings", *(f"Seed {first_seed + task}" for task in range(TASKS))]]
    for method, own in zip(methods, records, strict=True):
        for name, record in zip(names, own, strict=True):
            chosen = " ".join(f"{key}={value}" for key, value in record["chosen"].items())
            rows.append([method, name, chosen, *(f"{cost:.6f}" for cost in record["costs"])])
    return rows


def _bars(title: str, methods: list[str], costs: Floats, published: Sequence[float | None]) -> Figure:
    """`costs` is (methods, tasks)."""
    means, reach = costs.mean(axis=1), np.array([half_width(own) for own in costs])
    places, gaps = np.arange(len(methods), dtype=float), np.full(len(methods), np.nan)
    marks = np.array(published, dtype=float)
    layers: list[Layer] = [
        Boxes(
            [(0, mean, place - 0.36, place + 0.36) for place, mean in zip(places, means, strict=True)],
            [_PAPERS if METHODS[method].paper_mean else _OTHERS for method in methods],
        ),
        Line(np.ravel([means - reach, means + reach, gaps], "F"), np.ravel([places, places, gaps], "F"), _PALETTE.ink),
    ]
    legend = [Key("The paper's methods", _PAPERS), Key("Others", _OTHERS)]
    legend.append(Key("95% interval over tasks", _PALETTE.ink, dash="solid"))
    if (known := ~np.isnan(marks)).any():
        layers.append(Points(marks[known], places[known], _PALETTE.ink, "diamond"))
        legend.append(Key("As published", _PALETTE.ink, "diamond"))
    top = 1.05 * max(float(np.nanmax([*(means + reach), *marks])), 1e-3)
    ticks = [(place, METHODS[method].title) for place, method in enumerate(methods)]
    return Figure(title, Axis("Mean test cost", (0, top)), Axis("", (len(methods) - 0.4, -0.6), ticks), layers, legend)
