"""`csviz export`: a model file as a Python file."""

from argparse import ArgumentParser, Namespace

from csviz.cli import options, train
from csviz.cli.terminal import Reply
from csviz.export.python.module import export_python
from csviz.storage.outputs import PYTHON


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz export`."""
    parser.add_argument("model_file", metavar="MODEL", help="a model file or an experiment file")
    options.add_output(
        parser, "--out", PYTHON, metavar="FILE", required=True, help="the Python file to write, ending in .py"
    )
    options.add_with_training_rows(parser)


def execute(arguments: Namespace) -> Reply:
    """Write the model as a Python file."""
    model = train.model_from(arguments, to_store=True)
    export_python(model, arguments.out, with_training_rows=arguments.with_training_rows)
    return Reply(f"Wrote {arguments.out}.", {"out": arguments.out})
