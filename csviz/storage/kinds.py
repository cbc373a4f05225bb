"""Telling experiment, model and data files apart by their first bytes, whatever their names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from csviz.common.errors import InputError
from csviz.common.files import PathLike

Kind = Literal["experiment", "model", "data"]

EXPERIMENT_SUFFIX = ".csviz"
MODEL_SUFFIX = ".csvizmodel"
_NAMES = {"experiment": "an experiment file", "model": "a model file"}

# The archive's first member is not compressed, so its name and text follow the 30 bytes of its ZIP header.
HEADING_MEMBER = "format"
_HEADING = re.compile(rb"PK\x03\x04.{26}formatcsviz (experiment|model) ([1-9]\d{0,8})\n", re.DOTALL)


def file_kind(path: PathLike) -> Kind:
    """Whatever csviz did not save is "data". So is what cannot be read, for the data reader to explain."""
    try:
        with opened(path) as stream:
            return _read_heading(stream)[0]
    except InputError:
        return "data"


def require_kind(path: PathLike, kind: Kind) -> int:
    """The file's format version."""
    with opened(path) as stream:
        found, version = _read_heading(stream)
    if found == "data":
        raise InputError(f"{path} is not {_NAMES[kind]} saved by csviz, or its beginning is damaged or truncated.")
    if found != kind:
        raise InputError(f"{path} is {_NAMES[found]}, not {_NAMES[kind]}.")
    return version


def _read_heading(stream: BinaryIO) -> tuple[Kind, int]:
    """The kind of file, and its format version."""
    found = _HEADING.match(stream.read(64))
    if found is None:
        return "data", 0
    return "model" if found[1] == b"model" else "experiment", int(found[2])


@contextmanager
def opened(path: PathLike) -> Iterator[BinaryIO]:
    try:
        if not Path(path).is_file():  # opening a pipe would wait for ever, or use up what it holds
            raise InputError(f"{path} is not a file." if Path(path).exists() else f"There is no file {path}.")
        with Path(path).open("rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror or error}.") from None
