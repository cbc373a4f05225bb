"""The flags that commands share, made from the table of options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from csviz.analysis.notes import notes_before_training
from csviz.cli import terminal
from csviz.common.errors import InputError
from csviz.common.files import PathLike, refuse_overwriting
from csviz.exports.table_formats import FORMATS
from csviz.scripting.options import OPTIONS
from csviz.scripting.request import open_request
from csviz.storage.experiment_file import Document
from csviz.storage.outputs import check_writable, same_file, source_files

_INTRODUCTIONS = {
    "reading data": "A column is a name from the header, or a position from 1.",
    "costs": "Without any, every mistake costs 1.",
    "test rows": "By default a seeded, stratified 30% of the rows is held out.",
}


def add_options(parser: ArgumentParser, *headings: str, without: Collection[str] = ()) -> None:
    for heading in headings:
        group = parser.add_argument_group(heading, _INTRODUCTIONS.get(heading))
        for option in (option for option in OPTIONS[heading] if option.name not in without):
            form: dict[str, Any] = {"action": "store_true"}
            if option.metavar is not None:
                shown = "choices" if isinstance(option.metavar, tuple) else "metavar"
                form = {"action": "append" if option.many else "store", "type": option.read, shown: option.metavar}
            group.add_argument(option.flag, dest=option.name, help=option.described.replace("%", "%%"), **form)


def add_training(parser: ArgumentParser, what: str, without: Collection[str] = ()) -> None:
    """DATA and all that makes an experiment of it."""
    parser.add_argument("data", nargs="?", metavar="DATA", help=what)
    add_options(parser, *OPTIONS, without=without)


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, help="print the table in this format")


def document_from(arguments: Namespace, outputs: Sequence[PathLike | None] = (), **instead: Any) -> Document:
    """Check the outputs, read the files, and say what the readers guessed or changed."""
    check_outputs(arguments, outputs)
    document, notes = open_request(vars(arguments) | instead)
    check_outputs(arguments, outputs, *source_files(document.experiment.data), *document.cost_files)
    terminal.notes([*notes, *notes_before_training(document.experiment)])
    return document


def check_outputs(arguments: Namespace, outputs: Iterable[PathLike | None], *inputs: PathLike | None) -> None:
    """Before any slow work: each output can be written, and is neither an input nor another output."""
    read = [*inputs, *map(vars(arguments).get, ("data", "test", "costs"))]
    earlier: list[PathLike] = []
    for output in outputs:
        if output is None:
            continue
        refuse_overwriting(output, read)
        check_writable(output)
        if any(same_file(output, other) for other in earlier):
            raise InputError(f"{output} is named for two outputs. Give each its own name.")
        earlier.append(output)
