"""The flags that commands share, and the guard that keeps their outputs from replacing their inputs."""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from collections.abc import Callable, Collection, Iterable
from typing import Any

from csviz.cli import terminal
from csviz.evaluation.diagnostics import notes_before_training
from csviz.export.table_formats import FORMATS
from csviz.scripting.options import OPTIONS, Option
from csviz.scripting.request import open_request
from csviz.storage.container import file_kind
from csviz.storage.experiment_file import Document
from csviz.storage.outputs import Output, OutputKind, ProtectedFile, check_outputs

INPUT_ARGUMENTS = ("data", "test", "costs", "model_file")  # those that name a file to read

_INTRODUCTIONS = {
    "reading data": "A column is a name from the header, or a position from 1.",
    "costs": "Without any, every mistake costs 1.",
    "test rows": "By default a seeded, stratified 30% of the rows is held out.",
}


def add_options(parser: ArgumentParser, *headings: str, without: Collection[str] = (), introduction: str = "") -> None:
    """Add the options under these headings of the table `OPTIONS`, except those named in `without`."""
    for heading in headings:
        group = parser.add_argument_group(heading, introduction or _INTRODUCTIONS.get(heading))
        for option in OPTIONS[heading]:
            if option.name not in without:
                help_text = option.described.replace("%", "%%")
                group.add_argument(option.flag, dest=option.name, help=help_text, **_argparse_keywords(option))


def _argparse_keywords(option: Option) -> dict[str, Any]:
    """Return the keywords of `add_argument` that say what follows an option's flag."""
    if option.metavar is None:
        return {"action": "store_true"}
    keywords: dict[str, Any] = {"action": "append" if option.many else "store", "type": option.read}
    if isinstance(option.metavar, tuple):
        keywords["choices"] = option.metavar
    else:
        keywords["metavar"] = option.metavar
    return keywords


def add_training(parser: ArgumentParser, data_help: str, without: Collection[str] = ()) -> None:
    """Add the DATA argument and every option of an experiment."""
    parser.add_argument("data", nargs="?", metavar="DATA", help=data_help)
    add_options(parser, *OPTIONS, without=without)


def add_format(parser: ArgumentParser) -> None:
    """Add the flag that chooses a printed table's format."""
    parser.add_argument("--format", choices=FORMATS, help="print the table in this format")


def add_output(
    parser: _ActionsContainer, flag: str, writes: OutputKind | Callable[[Namespace], list[Output]], **keywords: Any
) -> None:
    """Add a flag that names an output, so that `guard_outputs` knows of it.

    `writes` is the kind of the file or, where the flag's value is not itself the file, a function that lists the files.
    """
    action = parser.add_argument(flag, **keywords)
    earlier = parser.get_default("outputs") or {}
    parser.set_defaults(outputs=earlier | {action.dest: writes})


def add_with_training_rows(parser: ArgumentParser) -> None:
    """Add the flag that lets a model leave with training rows in it."""
    parser.add_argument(
        "--with-training-rows",
        action="store_true",
        help="allow a model that cannot be stored without training rows, such as an SVM; its file reveals them",
    )


def outputs_of(arguments: Namespace) -> list[Output]:
    """Return every file that the command is asked to write."""
    outputs: list[Output] = []
    for name, writes in getattr(arguments, "outputs", {}).items():
        path = getattr(arguments, name)
        if path is not None:
            outputs += [Output(path, writes)] if isinstance(writes, OutputKind) else writes(arguments)
    return outputs


def guard_outputs(arguments: Namespace, more_inputs: Iterable[ProtectedFile] = ()) -> None:
    """Check all the command's outputs against the files that it names to read, and against `more_inputs`."""
    paths = [getattr(arguments, name, None) for name in INPUT_ARGUMENTS]
    named = [ProtectedFile.at(path) for path in paths if path]
    check_outputs(outputs_of(arguments), [*named, *more_inputs])


def guard_outputs_before_reading(arguments: Namespace, path: str | None) -> None:
    """Check the outputs before a data file is read, which may be slow.

    A saved file opens quickly and knows of more inputs, so there the check waits, and can give the real cause.
    """
    if path is None or file_kind(path) == "data":
        guard_outputs(arguments)


def document_from(arguments: Namespace, **overrides: Any) -> Document:
    """Return the experiment that the arguments ask for, after checking the outputs and printing the readers' notes."""
    guard_outputs_before_reading(arguments, arguments.data)
    document, notes = open_request(vars(arguments) | overrides)
    guard_outputs(arguments, document.protected_files)
    terminal.notes([*notes, *notes_before_training(document.experiment)])
    return document
