"""Finding out before slow work that its result will have somewhere to go."""

import os
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike


def check_writable(path: PathLike) -> None:
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {os.fspath(path) or 'to an empty name'}: it is a folder or a device.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: the file or its folder is read-only.")


def same_file(one: PathLike, other: PathLike) -> bool:
    """Whether two names lead to one place, even if nothing is there yet."""
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))
