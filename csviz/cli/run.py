"""`csviz run`: a saved experiment's numbers."""

from argparse import ArgumentParser, Namespace

from csviz.cli import train
from csviz.cli.terminal import Reply
from csviz.storage.container import require_kind


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz run`."""
    parser.add_argument("data", metavar="EXPERIMENT", help="a file saved by the window or by train --save-experiment")
    parser.set_defaults(save_experiment=None)
    train.add_outputs(parser)


def execute(arguments: Namespace) -> Reply:
    """Run the experiment file as `csviz train` would, and refuse any other kind of file."""
    require_kind(arguments.data, "experiment")
    return train.execute(arguments)
