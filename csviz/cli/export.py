"""`csviz export`: a model file as a Python file."""

from argparse import ArgumentParser, Namespace

from csviz.cli import train
from csviz.cli.terminal import Reply
from csviz.exports.python.module import export_python


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model_file", metavar="MODEL", help="a model file, or an experiment file to train first")
    parser.add_argument("--out", metavar="FILE", required=True, help="the Python file to write")


def execute(arguments: Namespace) -> Reply:
    export_python(train.model_from(arguments), arguments.out)
    return Reply(f"Wrote {arguments.out}.", {"out": arguments.out})
