"""`csviz export`: a model file as a Python file."""

from argparse import ArgumentParser, Namespace

from csviz.cli import options
from csviz.cli.terminal import Reply
from csviz.exports.python.module import export_python
from csviz.storage.model_file import load_model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model_file", metavar="MODEL", help="a model file")
    parser.add_argument("--out", metavar="FILE", required=True, help="the Python file to write")


def execute(arguments: Namespace) -> Reply:
    options.check_outputs(arguments, [arguments.out], arguments.model_file)
    export_python(load_model(arguments.model_file), arguments.out)
    return Reply(f"Wrote {arguments.out}.", {"out": arguments.out})
