"""Writing files so that nothing is lost, and finding the files that ship with csviz."""

import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import BinaryIO

from csviz.common.errors import InputError

PathLike = str | os.PathLike[str]

PRIVATE_FILE_MODE = 0o600
PRIVATE_FOLDER_MODE = 0o700

_partial_files: set[Path] = set()
_lock = threading.RLock()  # reentrant, because a signal handler can interrupt the thread that holds it


@contextmanager
def atomic_write(path: PathLike, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only once all of them are on disk.

    Until then they are in a partial file that only its owner can read. The finished file keeps the permissions of the
    one that it replaces, and a new one gets those of the umask. If `private`, it stays its owner's alone.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Could not write {path}: it is a folder or a device, not a file.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Could not write {path}: the file is read-only.")
    partial = target.with_name(f".csviz-{secrets.token_hex(6)}.part")
    try:
        with removed_afterwards(partial):
            with open(partial, "xb", opener=open_private) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if not private:
                _set_final_permissions(partial, target)
            partial.replace(target)
    except OSError as error:
        reason = error.strerror or str(error)
        kept = " The earlier file is unchanged." if target.exists() else ""
        raise InputError(f"Could not write {path}: {reason}.{kept}") from error


def open_private(path: PathLike, flags: int) -> int:
    """Open a file for the `opener` argument of `open`, so that only its owner can read it if it is created."""
    with _lock:  # none is created once `terminate` has begun
        return os.open(path, flags, PRIVATE_FILE_MODE)


@contextmanager
def removed_afterwards(partial: Path) -> Iterator[None]:
    """Remove a partial file when the block ends, or when SIGTERM ends the process within it.

    Only the main thread can handle signals, so a program that writes from others installs `terminate` itself. A
    handler that is already there is left alone.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    installs_handler = is_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if installs_handler:
        signal.signal(signal.SIGTERM, terminate)
    with _lock:
        _partial_files.add(partial)
    try:
        yield
    finally:
        with suppress(OSError):
            partial.unlink()
        with _lock:
            _partial_files.discard(partial)
        if installs_handler:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def terminate(signal_number: int, frame: FrameType | None) -> None:
    """Handle a signal by removing every partial file, and then letting the signal end the process."""
    with _lock:
        for partial in _partial_files:
            with suppress(OSError):
                partial.unlink()
        signal.signal(signal_number, signal.SIG_DFL)
        signal.raise_signal(signal_number)
        os._exit(128 + signal_number)  # the first process of a container is not ended by a signal's default action


def _set_final_permissions(partial: Path, target: Path) -> None:
    """Give a finished file the mode and group of the one that it will replace, or else the mode of any new file."""
    if not target.exists():
        with _lock:  # the umask can only be read by setting it
            umask = os.umask(0o077)
            os.umask(umask)
        partial.chmod(0o666 & ~umask)
        return
    replaced = target.stat()
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(partial, -1, replaced.st_gid)
    partial.chmod(replaced.st_mode)


def write_text(path: PathLike, text: str) -> None:
    """Write text to a file as UTF-8, atomically."""
    with atomic_write(path) as stream:
        stream.write(text.encode("utf-8"))


def bundled(folder: str) -> Path:
    """Return the folder `resources`, `sample_data` or `docs`: beside the package in a clone, inside it in a wheel."""
    package = Path(__file__).resolve().parent.parent
    inside = package / "_bundled" / folder
    return inside if inside.is_dir() else package.parent / folder
