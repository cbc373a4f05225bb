"""`csviz report`: one HTML page about a result."""

from argparse import ArgumentParser, Namespace
from collections import deque
from dataclasses import replace

from csviz.cli import options
from csviz.cli.plot import add_explaining, explaining, scene_of
from csviz.cli.terminal import Reply
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Plan
from csviz.report.page import write_report
from csviz.scripting.run_experiment import summary
from csviz.scripting.words import read_names
from csviz.storage.outputs import (
    REPORT,
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_training(parser, "a data or experiment file")
    options.add_output(parser, "--out", REPORT, metavar="HTML", required=True, help="the page to write")
    parser.add_argument("--compare", metavar="A,B...", help="compare the model with these, and report that too")
    add_explaining(parser.add_argument_group("explanations"))


def execute(arguments: Namespace) -> Reply:
    document, comparison = options.document_from(arguments), None
    document = replace(document, viewpoint=replace(document.viewpoint, **explaining(arguments, document.experiment)))
    if arguments.compare:
        plan = Plan(tuple(dict.fromkeys([document.experiment.model, *read_names(arguments.compare)])))
        comparison = deque(compare(replace(document.experiment, tuning_costs=None), plan), maxlen=1).pop()
    scene = scene_of(document)
    write_report(scene, arguments.out, arguments.data, comparison)
    return Reply(f"Wrote {arguments.out}.", {**summary(scene.result), "out": arguments.out})
