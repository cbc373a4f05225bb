"""The files of a table that Spark, Dask or pandas wrote as a folder of Parquet parts."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from csviz.common.errors import InputError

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
