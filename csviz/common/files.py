"""Writing files so that nothing is lost, and finding the files that ship with csviz."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from csviz.common.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only once all of them are on disk."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Could not write {path}: it is a folder or a device, not a file.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Could not write {path}: the file is read-only.")
    draft = target.with_name(f".csviz-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        reason = error.strerror or str(error)
        kept = " The earlier file is unchanged." if target.exists() else ""
        raise InputError(f"Could not write {path}: {reason}.{kept}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode("utf-8"))


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Raise if `output` is one of `inputs`, under any name or link."""
    for source in inputs:
        with suppress(OSError):
            if source is not None and Path(output).samefile(source):
                raise InputError(f"{output} is also an input, and would be overwritten. Choose another name.")


def bundled(folder: str) -> Path:
    """The folder `resources`, `sample_data` or `docs`: beside the package in a clone, inside it in a wheel."""
    package = Path(__file__).resolve().parent.parent
    inside = package / "_bundled" / folder
    return inside if inside.is_dir() else package.parent / folder
