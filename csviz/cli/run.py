"""`csviz run`: a saved experiment's numbers."""

from argparse import ArgumentParser, Namespace

from csviz.cli import train
from csviz.cli.terminal import Reply
from csviz.storage.kinds import require_kind


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="EXPERIMENT", help="a file saved by the window or by train --save-experiment")
    parser.set_defaults(save_experiment=None)
    train.add_outputs(parser)


def execute(arguments: Namespace) -> Reply:
    require_kind(arguments.data, "experiment")
    return train.execute(arguments)
