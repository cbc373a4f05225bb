"""`csviz export`: a model file as Python, SQL, a workbook or ONNX."""

from argparse import ArgumentParser, Namespace

from csviz.cli import options, terminal, train
from csviz.cli.terminal import Reply
from csviz.export.formats import export_model
from csviz.storage.outputs import EXPORT


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz export`."""
    parser.add_argument("model_file", metavar="MODEL", help="a model file or an experiment file")
    options.add_output(
        parser,
        "--out",
        EXPORT,
        metavar="FILE",
        required=True,
        help="the file to write; its suffix picks Python (.py), SQL (.sql), a workbook (.xlsx) or ONNX (.onnx)",
    )
    parser.add_argument(
        "--dialect",
        metavar="NAME",
        help="for SQL: the one engine that it is for, such as bigquery (default: SQLite, DuckDB and PostgreSQL)",
    )
    parser.add_argument(
        "--from", dest="table", metavar="TABLE", help="for SQL: the table of rows to decide (default: new_rows)"
    )
    options.add_with_training_rows(parser)


def execute(arguments: Namespace) -> Reply:
    """Write the model in the format that the name of the output picks."""
    model = train.model_from(arguments, to_store=True)
    notes = export_model(
        model,
        arguments.out,
        dialect=arguments.dialect,
        table=arguments.table,
        with_training_rows=arguments.with_training_rows,
    )
    terminal.notes(notes)
    return Reply(f"Wrote {arguments.out}.", {"out": arguments.out})
