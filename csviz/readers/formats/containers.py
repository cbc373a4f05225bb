"""The one text file inside a gzip or zip file.

The files of a table that Spark, Dask or pandas wrote as a folder of Parquet parts.
"""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast
from urllib.parse import unquote

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_FILE_BYTES
from csviz.common.text import listed
from csviz.readers.formats.charsets import text_blocks

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
_TABLES = {".csv", ".tsv", ".tab", ".arff", ".data", ".libsvm", ".svm", ".cost"}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


class Compressed:
    """Unpacks it once on opening, so that damage and excess are found before any row is read."""

    def __init__(self, path: Path, member: zipfile.ZipInfo | None) -> None:
        self._path, self._member = path, member
        self.name = path.stem if member is None else member.filename
        self.size = 0
        self._check_size(member.file_size if member else 0)
        with self.open() as stream:
            for block in text_blocks(stream, path.name):
                self.size += len(block)
                self._check_size(self.size)

    def open(self) -> BinaryIO:
        if self._member is None:
            return cast(BinaryIO, gzip.open(self._path))
        with zipfile.ZipFile(self._path) as archive:  # an open member outlives its archive
            return cast(BinaryIO, archive.open(self._member))

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"{self._path.name} unpacks to more than the limit of {MAX_FILE_BYTES / 2**30:g} GB. "
                "Save a sample of its rows."
            )


def find_compressed(path: Path, start: bytes) -> Compressed | None:
    """None for what is not compressed, and for workbooks and csviz's own files, which are zip files too."""
    try:
        if start.startswith(GZIP):
            return Compressed(path, None)
        if not start.startswith(ZIP) or start[30:].startswith(b"formatcsviz "):
            return None
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        if any(member.filename == "content.xml" or member.filename.startswith("xl/") for member in members):
            return None
        return Compressed(path, _only_table(members, path.name))
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path.name} is damaged or cut short. Save or download it again.") from None


def _only_table(members: list[zipfile.ZipInfo], name: str) -> zipfile.ZipInfo:
    paths = {member: PurePosixPath(member.filename) for member in members if not member.filename.endswith("/")}
    shown = [member for member, path in paths.items() if not path.name.startswith(".")]  # macOS adds ._name
    tables = [member for member in shown if paths[member].suffix.lower() in _TABLES] or shown
    if len(tables) != 1:
        held = listed(member.filename for member in tables) or "no file"
        raise InputError(f"{name} holds {held}. Unpack it, and open one table.")
    if tables[0].flag_bits & 1:
        raise InputError(f"{name} is protected by a password. Unpack it first.")
    if tables[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the rest unpack without bound
        raise InputError(f"{name} is compressed in an unusual way. Unpack it first.")
    return tables[0]


MAGIC = b"PAR1"
_PART_NAME = re.compile(r"part[-.]\d.*\.parquet")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def find_parts(folder: Path) -> list[Path]:
    """Return the Parquet files in `folder` and in its `name=value` subfolders, with `part.2` before `part.10`."""
    for log, system in _TRANSACTION_LOGS.items():
        if (folder / log).is_dir():
            raise InputError(
                f"{folder} is a {system} table, whose files may hold deleted rows. Export it as plain Parquet."
            )
    try:
        parts = list(_walk(folder))
    except OSError as error:
        raise InputError(f"Could not read {error.filename or folder}: {error.strerror or error}.") from None
    if not parts:
        raise InputError(f"{folder} is a folder with no Parquet parts in it, not a file.")
    return parts


def partition_values(part: Path, folder: Path) -> dict[str, str]:
    """Return the columns that the subfolders of `part` stand for, such as `year=2024`. A missing value is empty."""
    values = {}
    for subfolder in part.relative_to(folder).parts[:-1]:
        name, _, value = subfolder.partition("=")
        values[unquote(name)] = "" if value == _NULL_PARTITION else unquote(value)
    return values


def whole_table(path: Path) -> Path:
    """Return the folder of which `path` is one part, or `path` itself if it is a table of its own."""
    folder = path.parent
    while "=" in folder.name:
        folder = folder.parent
    if folder != path.parent:
        is_part = path.suffix == ".parquet"
    else:
        siblings = [other for other in folder.glob("*.parquet") if not other.name.startswith(("_", "."))]
        is_part = path in siblings and len(siblings) > 1 and all(_PART_NAME.fullmatch(one.name) for one in siblings)
    return folder if is_part else path


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the parts below `folder`. Names that begin with `_` or `.` are markers, checksums and unfinished work."""
    for path in sorted(folder.iterdir(), key=lambda one: re.sub(r"\d+", lambda digits: digits[0].zfill(20), one.name)):
        is_partition = "=" in path.name and path.is_dir() and not path.is_symlink()
        if is_partition and not path.name.startswith("."):
            yield from _walk(path)
        elif path.is_file() and not path.name.startswith(("_", ".")) and _is_part(path):
            yield path


def _is_part(path: Path) -> bool:
    """Go by the suffix too, so that a damaged part is reported and not skipped."""
    with path.open("rb") as stream:
        return path.suffix == ".parquet" or stream.read(len(MAGIC)) == MAGIC
