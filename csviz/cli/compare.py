"""`csviz compare`: several models on the same splits."""

from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from csviz.cli import options, terminal, workers
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Comparison, Plan
from csviz.experiment.experiment import Experiment
from csviz.export.table_formats import format_rows, save_rows
from csviz.figures.print.files import FigureOptions, save_figures
from csviz.figures.print.panels import comparison_panels
from csviz.models.catalog import MODELS, model_kind
from csviz.scripting.words import read_names
from csviz.storage.outputs import FIGURE, TABLE

_DEFAULT_MODELS = "adversarial,gmm,logistic,forest,cost-blind"


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz compare`."""
    options.add_training(parser, "a data or experiment file", without=["model"])
    group = parser.add_argument_group(
        "comparison", "--set NAME=VALUE reaches every model that has the parameter; --set MODEL.NAME=VALUE only one."
    )
    group.add_argument(
        "--models",
        metavar="A,B...",
        default=_DEFAULT_MODELS,
        help=f"'all', or some of {', '.join(MODELS)} (default: {_DEFAULT_MODELS})",
    )
    group.add_argument("--repeats", metavar="N", type=int, help="new splits or samples (default: 5, or 1 with --folds)")
    group.add_argument("--random-costs", metavar="N", type=int, default=0, help="average over N random cost matrices")
    options.add_output(group, "--out", TABLE, metavar="FILE", help="write the table: .csv, .md, .tex or .txt")
    options.add_output(
        group, "--plot", FIGURE, metavar="FIGURE", help="draw the costs and the decisions: .png, .svg or .pdf"
    )
    options.add_format(parser)
    workers.add_workers(parser)


def execute(arguments: Namespace) -> Reply:
    """Compare the models, write the table and the plot if they are asked for, and return the verdict."""
    names = tuple(MODELS) if arguments.models == "all" else read_names(arguments.models)
    if arguments.scores and arguments.models in ("all", _DEFAULT_MODELS):
        names = ("scores", *names)
    plan = Plan(names, arguments.repeats, random_costs=arguments.random_costs, jobs=arguments.jobs)
    given = _settings_by_model(dict(arguments.settings or ()), names)
    document = options.document_from(arguments, settings=None)
    experiment = document.experiment
    settings = {name: {**experiment.settings.get(name, {}), **given[name]} for name in names}
    with workers.on_cluster(arguments.scheduler):
        comparison = final_comparison(replace(experiment, settings=settings), plan)

    if comparison.best is None:
        raise InputError(" ".join(["No model could be trained.", *dict.fromkeys(comparison.errors.values())]))
    if comparison.splits == 1 and (plan.repeats or 1) > 1:
        terminal.note("The test rows are fixed, so they are used once and --repeats has no effect.")
    for standing in comparison.standings:
        notes = [standing.error] if standing.error else standing.notes
        terminal.notes(f"{standing.name}: {note}" for note in notes)
    if arguments.out:
        save_rows(comparison.table(), arguments.out)
    if arguments.plot:
        panels = comparison_panels(comparison, FigureOptions(), viewpoint=document.viewpoint)
        save_figures(panels, arguments.plot)
    table = format_rows(comparison.table(), arguments.format or "text")
    return Reply(table if arguments.format else f"{table}\n{comparison.verdict}", _facts(comparison))


def final_comparison(experiment: Experiment, plan: Plan) -> Comparison:
    """Run a comparison to its end, passing over the partial results that it yields on the way."""
    return deque(compare(experiment, plan), maxlen=1).pop()


def _settings_by_model(settings: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Return the `--set` values for each model. `MODEL.NAME` overrules a bare `NAME`, which is for all."""
    given: dict[str, dict[str, Any]] = {name: {} for name in names}
    shared_first = sorted(settings.items(), key=lambda item: "." in item[0])
    for key, value in shared_first:
        model, _, parameter = key.rpartition(".")
        kinds = [model_kind(name) for name in names if model in ("", name)]
        accepting_models = [
            kind.name for kind in kinds if parameter in kind.parameter_names and parameter not in kind.fixed
        ]
        if not accepting_models:
            raise InputError(f"{key!r} is not a setting of {listed(names, 20)}.")
        for name in accepting_models:
            given[name][parameter] = value
    return given


def _facts(comparison: Comparison) -> dict[str, Any]:
    """Return the comparison for `--json`."""
    keys = ("name", "mean_cost", "interval", "difference", "difference_interval", "seconds", "converged", "error")
    models = []
    for standing in comparison.standings:
        figures = {key: getattr(standing, key) for key in keys}
        figures["breaks_limits"] = [str(limit) for limit in standing.breaks]
        models.append(figures)
    return {
        "models": models,
        "best": None if comparison.best is None else comparison.best.name,
        "splits": comparison.splits,
        "verdict": comparison.verdict,
    }
