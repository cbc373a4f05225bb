"""`csviz compare`: several models on the same splits, once or over a study in which one thing varies."""

from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from csviz.cli import options, terminal, workers
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Comparison, Plan, Standing
from csviz.experiment.experiment import Experiment
from csviz.export.table_formats import format_rows, save_estimates, save_rows
from csviz.figures.palette import Style
from csviz.figures.print.files import FigureOptions, save_figures
from csviz.figures.print.panels import StudyPanels, comparison_panels
from csviz.figures.scene import Viewpoint
from csviz.models.catalog import MODELS, model_kind
from csviz.scripting.words import read_names, read_values
from csviz.storage.outputs import FIGURE, TABLE
from csviz.studies.results import Study, StudyPlan
from csviz.studies.running import VARIATIONS, finished_study

_DEFAULT_MODELS = "adversarial,gmm,logistic,forest,cost-blind"


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz compare`."""
    options.add_training(parser, "a data or experiment file", without=["model", "scenarios"])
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
    options.add_output(
        group, "--confusions", TABLE, metavar="FILE", help="write the confusion matrices, as mean ± deviation"
    )
    study = parser.add_argument_group("study", "Compare the models again and again while one thing varies.")
    study.add_argument(
        "--vary",
        choices=VARIATIONS,
        help="the number of training rows, a class's share, the features, the share of wrong labels, or the period",
    )
    study.add_argument("--of", metavar="NAME", default="", help="the class for shares; the column for shift or time")
    study.add_argument("--values", metavar="A,B...", type=read_values, default=(), help="in place of the default ones")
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
    experiment = replace(experiment, settings=settings)
    if arguments.vary:
        with workers.on_cluster(arguments.scheduler):
            study = finished_study(experiment, StudyPlan(arguments.vary, plan, arguments.of, arguments.values))
        return _study_reply(study, arguments)
    if arguments.of or arguments.values:
        raise InputError("--of and --values belong to a study. Say what varies with --vary.")
    with workers.on_cluster(arguments.scheduler):
        comparison = final_comparison(experiment, plan)
    return _comparison_reply(comparison, document.viewpoint, arguments)


def _comparison_reply(comparison: Comparison, viewpoint: Viewpoint, arguments: Namespace) -> Reply:
    """Write the files that are asked for, and return the comparison's table and verdict."""
    if comparison.best is None:
        raise InputError(" ".join(["No model could be trained.", *dict.fromkeys(comparison.errors.values())]))
    if comparison.splits == 1 and (comparison.plan.repeats or 1) > 1:
        terminal.note("The test rows are fixed, so they are used once and --repeats has no effect.")
    for standing in comparison.standings:
        notes = [standing.error] if standing.error else standing.notes
        terminal.notes(f"{standing.name}: {note}" for note in notes)
    if arguments.out:
        save_rows(comparison.table(), arguments.out)
    if arguments.confusions:
        save_estimates(comparison.confusion_table(), arguments.confusions, n_name_columns=2)
    if arguments.plot:
        panels = comparison_panels(comparison, FigureOptions(), viewpoint=viewpoint)
        save_figures(panels, arguments.plot)
    table = format_rows(comparison.table(), arguments.format or "text")
    return Reply(table if arguments.format else f"{table}\n{comparison.verdict}", _facts(comparison))


def _study_reply(study: Study, arguments: Namespace) -> Reply:
    """Write the files that are asked for, and return the study's table and verdict."""
    if not study.has_results:
        raise InputError(" ".join([study.verdict, *study.errors]))
    terminal.notes(study.errors)
    if arguments.out:
        save_rows(study.table(), arguments.out)
    if arguments.confusions:
        save_estimates(study.confusion_table(), arguments.confusions, n_name_columns=3)
    if arguments.plot:
        panels = StudyPanels(study)
        save_figures(panels.draw(list(panels.titles), FigureOptions(), Style()), arguments.plot)
    table = format_rows(study.table(), arguments.format or "text")
    return Reply(table if arguments.format else f"{table}\n{study.basis} {study.verdict}", _study_facts(study))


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


def _standing_facts(standing: Standing, keys: Sequence[str]) -> dict[str, Any]:
    """Return the named figures of a standing, with the limits that it breaks, for `--json`."""
    figures = {key: getattr(standing, key) for key in keys}
    figures["breaks_limits"] = [str(limit) for limit in standing.breaks]
    return figures


def _facts(comparison: Comparison) -> dict[str, Any]:
    """Return the comparison for `--json`."""
    keys = ("name", "mean_cost", "interval", "difference", "difference_interval", "seconds", "converged", "error")
    return {
        "models": [_standing_facts(standing, keys) for standing in comparison.standings],
        "best": None if comparison.best is None else comparison.best.name,
        "splits": comparison.splits,
        "verdict": comparison.verdict,
    }


def _study_facts(study: Study) -> dict[str, Any]:
    """Return the study for `--json`."""
    variation = study.variation

    def curve(name: str, points: Sequence[Comparison]) -> list[dict[str, Any]]:
        """Return a model's figures at each value of one series."""
        keys = ("mean_cost", "interval", "difference", "difference_interval", "error")
        return [_standing_facts(standing, keys) for standing in study.curve(name, points)]

    _, *other_series = study.series.items()
    models = []
    for name in study.models:
        figures: dict[str, Any] = {"name": name, "curve": curve(name, study.main)}
        figures |= {series: curve(name, points) for series, points in other_series}
        if name == study.bounded_model:
            figures["bound"] = [point and point._asdict() for point in study.bound_curve(name)]
        models.append(figures)
    return {
        "vary": variation.name,
        "of": variation.subject or None,
        "values": variation.values,
        "labels": [variation.format(value) for value in variation.values],
        "draws": len(variation.draws),
        "models": models,
        "bayes": study.bayes_costs or None,
        "verdict": study.verdict,
    }
