"""`csviz report`: one HTML page about a result."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from csviz.cli import options
from csviz.cli.compare import final_comparison
from csviz.cli.plot import add_explaining, explaining, scene_of
from csviz.cli.terminal import Reply
from csviz.evaluation.comparison_results import Plan
from csviz.report.result_report import write_report
from csviz.scripting.run_experiment import summary
from csviz.scripting.words import read_names
from csviz.storage.outputs import REPORT


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz report`."""
    options.add_training(parser, "a data or experiment file")
    options.add_output(parser, "--out", REPORT, metavar="HTML", required=True, help="the page to write")
    parser.add_argument("--compare", metavar="A,B...", help="compare the model with these, and report that too")
    add_explaining(parser.add_argument_group("explanations"))


def execute(arguments: Namespace) -> Reply:
    """Train the model, compare it with any others that are named, and write the report."""
    document = options.document_from(arguments)
    experiment = document.experiment
    viewpoint = replace(document.viewpoint, **explaining(arguments, experiment))
    comparison = None
    if arguments.compare:
        models = tuple(dict.fromkeys([experiment.model, *read_names(arguments.compare)]))
        comparison = final_comparison(replace(experiment, tuning_costs=None), Plan(models))
    scene = scene_of(replace(document, viewpoint=viewpoint))
    write_report(scene, arguments.out, arguments.data, comparison)
    return Reply(f"Wrote {arguments.out}.", {**summary(scene.result, scene.pins), "out": arguments.out})
