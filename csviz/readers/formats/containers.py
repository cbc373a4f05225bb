"""Tables that come inside something else: a text file in a gzip or zip file, or Parquet parts in a folder."""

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
from csviz.readers.formats.charsets import read_line_blocks

# The bytes with which files of each kind start.
GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"

_ZIP_HEADER_SIZE = 30  # the first member's name comes next
_ZIP_ENCRYPTED_FLAG = 1
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".arff", ".data", ".libsvm", ".svm", ".cost"}
_DAMAGE_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)

_PART_NAME = re.compile(r"part[-.]\d.*\.parquet")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class CompressedFile:
    """The text file inside a gzip file, or the zip file's `member`.

    It is unpacked once when it is made, so that damage and excessive size are found before any row is read.
    """

    def __init__(self, path: Path, member: zipfile.ZipInfo | None) -> None:
        self._path = path
        self._member = member
        self.name = path.stem if member is None else member.filename
        self.size = 0
        if member is not None:
            self._check_size(member.file_size)
        with self.open() as stream:
            for block in read_line_blocks(stream, path.name):
                self.size += len(block)
                self._check_size(self.size)

    def open(self) -> BinaryIO:
        """Open the unpacked bytes."""
        if self._member is None:
            return cast(BinaryIO, gzip.open(self._path))
        with zipfile.ZipFile(self._path) as archive:  # an open member outlives its archive
            return cast(BinaryIO, archive.open(self._member))

    def _check_size(self, size: int) -> None:
        """Raise `InputError` if this many unpacked bytes are too many."""
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"{self._path.name} unpacks to more than the limit of {MAX_FILE_BYTES / 2**30:g} GB. "
                "Save a sample of its rows."
            )


def find_compressed(path: Path, start: bytes) -> CompressedFile | None:
    """Return the file inside `path`, whose first bytes are `start`, or None if `path` is not compressed.

    Workbooks and csviz's own files are zip files too, but they do not count as compressed.
    """
    try:
        if start.startswith(GZIP):
            return CompressedFile(path, None)
        if not start.startswith(ZIP) or start[_ZIP_HEADER_SIZE:].startswith(b"formatcsviz "):
            return None
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        is_workbook = any(member.filename == "content.xml" or member.filename.startswith("xl/") for member in members)
        if is_workbook:
            return None
        return CompressedFile(path, _find_only_table(members, path.name))
    except InputError:
        raise
    except _DAMAGE_ERRORS:
        raise InputError(f"{path.name} is damaged or cut short. Save or download it again.") from None


def _find_only_table(members: list[zipfile.ZipInfo], name: str) -> zipfile.ZipInfo:
    """Return the one table in the zip file `name`. Raise `InputError` if there is not just one that can be read."""
    paths = {member: PurePosixPath(member.filename) for member in members if not member.filename.endswith("/")}
    visible = [member for member, path in paths.items() if not path.name.startswith(".")]  # macOS adds ._name
    tables = [member for member in visible if paths[member].suffix.lower() in _TABLE_SUFFIXES] or visible
    if len(tables) != 1:
        contents = listed(member.filename for member in tables) or "no file"
        raise InputError(f"{name} holds {contents}. Unpack it, and open one table.")
    table = tables[0]
    if table.flag_bits & _ZIP_ENCRYPTED_FLAG:
        raise InputError(f"{name} is protected by a password. Unpack it first.")
    if table.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the rest unpack without bound
        raise InputError(f"{name} is compressed in an unusual way. Unpack it first.")
    return table


# Folders of Parquet parts, as Spark, Dask and pandas write them


def find_parquet_parts(folder: Path) -> list[Path]:
    """Return the Parquet files in `folder` and in its `name=value` subfolders, with `part.2` before `part.10`."""
    for log, system in _TRANSACTION_LOGS.items():
        if (folder / log).is_dir():
            raise InputError(
                f"{folder} is a {system} table, whose files may hold deleted rows. Export it as plain Parquet."
            )
    try:
        parts = list(_walk_parts(folder))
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


def enclosing_table(path: Path) -> Path:
    """Return the folder of which `path` is one part, or `path` itself if it is a table of its own."""
    folder = path.parent
    while "=" in folder.name:
        folder = folder.parent
    if folder != path.parent:
        is_part = path.suffix == ".parquet"
    else:
        siblings = [sibling for sibling in folder.glob("*.parquet") if not sibling.name.startswith(("_", "."))]
        are_named_as_parts = all(_PART_NAME.fullmatch(sibling.name) for sibling in siblings)
        is_part = path in siblings and len(siblings) > 1 and are_named_as_parts
    return folder if is_part else path


def _walk_parts(folder: Path) -> Iterator[Path]:
    """Yield the parts below `folder`. Names that begin with `_` or `.` are markers, checksums and unfinished work."""
    for path in sorted(folder.iterdir(), key=_natural_sort_key):
        is_partition = "=" in path.name and path.is_dir() and not path.is_symlink()
        if is_partition and not path.name.startswith("."):
            yield from _walk_parts(path)
        elif path.is_file() and not path.name.startswith(("_", ".")) and _is_part(path):
            yield path


def _natural_sort_key(path: Path) -> str:
    """Return a file's name with its numbers padded, so that they sort by value."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def _is_part(path: Path) -> bool:
    """Return whether a file is Parquet. Its suffix is enough, so that a damaged part is reported and not skipped."""
    with path.open("rb") as stream:
        return path.suffix == ".parquet" or stream.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC
