"""`csviz report`: one HTML page about a result."""

from argparse import ArgumentParser, Namespace

from csviz.cli import options
from csviz.cli.plot import scene_of
from csviz.cli.terminal import Reply
from csviz.exports.report import write_report
from csviz.scripting.run_experiment import summary


def add_arguments(parser: ArgumentParser) -> None:
    options.add_training(parser, "a data or experiment file")
    parser.add_argument("--out", metavar="HTML", required=True, help="the page to write")


def execute(arguments: Namespace) -> Reply:
    scene = scene_of(options.document_from(arguments, [arguments.out]))
    write_report(scene, arguments.out, arguments.data)
    return Reply(f"Wrote {arguments.out}.", {**summary(scene.result), "out": arguments.out})
