"""Finding out before slow work that its result will have somewhere to go."""

import os
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import Dataset, Source


def check_writable(path: PathLike) -> None:
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {os.fspath(path) or 'to an empty name'}: it is a folder or a device.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: the file or its folder is read-only.")


def source_files(data: Dataset) -> list[str]:
    """The files that the rows were read from, which no output may replace."""
    origin = data.origin
    return [name for name in (origin.path, origin.test_path) if name] if isinstance(origin, Source) else []


def same_file(one: PathLike, other: PathLike) -> bool:
    """Whether two names lead to one place, even if nothing is there yet."""
    return place_of(one) == place_of(other)


def place_of(path: PathLike) -> str:
    return os.path.normcase(os.path.realpath(path))
