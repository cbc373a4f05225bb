"""The options that commands share. Each one's `dest` is a field of `Request`."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from csviz.cli import terminal
from csviz.common.errors import InputError
from csviz.common.files import PathLike, refuse_overwriting
from csviz.data.generators import GENERATORS
from csviz.experiment.experiment import Experiment
from csviz.exports.table_formats import FORMATS
from csviz.models.catalog import MODELS
from csviz.scripting.request import Request
from csviz.storage.experiment_file import Document
from csviz.storage.outputs import check_writable, same_file, source_files

_FILES = ("data", "test", "costs")


def add_reading(parser: ArgumentParser, columns: bool = True) -> None:
    """How a file is read; with `columns`, also what each column is for."""
    group = parser.add_argument_group("reading data", "A column is a name from the header, or a position from 1.")
    group.add_argument("--label", metavar="COLUMN", help="the column of classes (default: declared, or guessed)")
    group.add_argument("--ignore", metavar="COLUMN", action="append", help="leave a column out; repeatable")
    if columns:
        group.add_argument(
            "--feature", dest="features", metavar="COLUMN", action="append", help="use only these columns; repeatable"
        )
        group.add_argument("--numeric", metavar="COLUMN", action="append", help="use a column as numbers; repeatable")
        group.add_argument(
            "--categorical", metavar="COLUMN", action="append", help="use a column as categories; repeatable"
        )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a spreadsheet")
    group.add_argument("--separator", metavar="MARK", type=_separator, help="one character, 'tab' or 'space'")
    group.add_argument("--header-row", metavar="N", type=int, help="the header's line, from 1; 0 for none")
    group.add_argument("--decimal", metavar="MARK", choices=(".", ","), help="the decimal mark: '.' or ','")
    group.add_argument("--encoding", metavar="NAME", help="the text encoding, such as cp1252")


def add_training(parser: ArgumentParser, what: str = "a data file", model: bool = True) -> None:
    """DATA and all that makes an experiment of it. Without `model`, there is no --model."""
    parser.add_argument("data", nargs="?", metavar="DATA", help=what)
    parser.add_argument(
        "--generate",
        metavar="NAME[,KEY=VALUE...]",
        type=_recipe,
        help=f"generated rows instead of a file: {', '.join(GENERATORS)}. "
        "The keys are rows_per_class, classes, overlap, imbalance and seed",
    )
    add_reading(parser)

    group = parser.add_argument_group("costs", "Without any, every mistake costs 1.")
    group.add_argument("--costs", metavar="FILE", help="a cost file")
    group.add_argument(
        "--cost-line", dest="cost_lines", metavar="CSV", action="append", help="or its lines, one by one; repeatable"
    )
    group.add_argument("--cost-rows", choices=("predicted", "actual"), help="what its rows are, if it does not say")
    group.add_argument("--unit", metavar="TEXT", help="the unit of the costs, such as EUR")
    group.add_argument("--costs-as-features", action="store_true", help="keep columns that give costs as features")
    group.add_argument(
        "--class-share",
        dest="class_shares",
        metavar="CLASS=SHARE",
        type=_share,
        action="append",
        help="how common a class is in use; give it for every class",
    )

    group = parser.add_argument_group("test rows", "By default a seeded, stratified 30% of the rows is held out.")
    group.add_argument("--test", metavar="FILE", help="a separate file of test rows")
    group.add_argument("--test-fraction", metavar="SHARE", type=float, help="the share held out; 0 for none")
    group.add_argument("--folds", metavar="N", type=int, help="cross-validate")
    group.add_argument("--split", choices=("random", "group", "latest"), help="which rows are held out")
    group.add_argument("--split-column", metavar="COLUMN", help="the column that names the groups, or orders the rows")

    group = parser.add_argument_group("model")
    if model:
        group.add_argument("--model", metavar="NAME", help=f"{', '.join(MODELS)} (default: adversarial)")
    group.add_argument(
        "--set",
        dest="settings",
        metavar="NAME=VALUE",
        type=_setting,
        action="append",
        help="a parameter of the estimator; repeatable",
    )
    group.add_argument("--seed", metavar="N", type=int, help="for the split and the model (default: 0)")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, help="print the table in this format")


def request_from(arguments: Namespace) -> Request:
    given = {field.name: getattr(arguments, field.name, None) for field in fields(Request)}
    for name in ("settings", "class_shares"):
        given[name] = dict(given[name] or ())
    typed: dict[str, Any] = {name: value if name in _FILES else _as_typed(value) for name, value in given.items()}
    return Request(**{name: value for name, value in typed.items() if value is not None})


def _as_typed(value: Any) -> Any:
    """An ASCII locale cannot decode other letters in a command's words, which are then nearly always UTF-8."""
    if isinstance(value, list):
        return list(map(_as_typed, value))
    if isinstance(value, dict):
        return {_as_typed(key): item for key, item in value.items()}
    return value.encode(errors="surrogateescape").decode(errors="replace") if isinstance(value, str) else value


def document_from(arguments: Namespace, outputs: Sequence[PathLike | None] = ()) -> Document:
    """Check the outputs, read the files, and say what the readers guessed or changed."""
    check_outputs(arguments, outputs)
    document, notes = request_from(arguments).open()
    check_outputs(arguments, outputs, *source_files(document.experiment.data))
    terminal.notes(notes)
    return document


def experiment_from(arguments: Namespace) -> Experiment:
    return document_from(arguments).experiment


def check_outputs(arguments: Namespace, outputs: Iterable[PathLike | None], *inputs: PathLike | None) -> None:
    """Before any slow work: each output can be written, and is neither an input nor another output."""
    read = [*inputs, *(getattr(arguments, name, None) for name in _FILES)]
    earlier: list[PathLike] = []
    for output in outputs:
        if output is None:
            continue
        refuse_overwriting(output, read)
        check_writable(output)
        if any(same_file(output, other) for other in earlier):
            raise InputError(f"{output} is named for two outputs. Give each its own name.")
        earlier.append(output)


def _value(text: str) -> Any:
    """A number, true, false or none where the text is one, and otherwise the text."""
    words = {"true": True, "false": False, "none": None, "null": None}
    if text.lower() in words:
        return words[text.lower()]
    for kind in (int, float):
        try:
            number = kind(text)
        except ValueError:
            continue
        if isinstance(number, float) and not math.isfinite(number):
            raise ArgumentTypeError(f"{text!r} is not a finite number")
        return number
    return text


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise ArgumentTypeError(f"expected NAME=VALUE; got {text!r}")
    return name.strip(), _value(value.strip())


def _share(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    if not name or type(number := _value(share)) not in (int, float):
        raise ArgumentTypeError(f"expected CLASS=NUMBER; got {text!r}")
    return name, number


def _recipe(text: str) -> dict[str, Any]:
    name, *settings = text.split(",")
    return {"generator": name.strip(), **dict(map(_setting, settings))}


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
