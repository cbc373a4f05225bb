"""Telling experiment, model and data files apart by their first bytes, whatever their names.

The envelope of model and experiment files: a ZIP archive of JSON and raw arrays, sealed with a checksum.

docs/file-formats.md describes it. Whatever has been released must stay readable.
"""

import hashlib
import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from csviz import __version__
from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.common.max_sizes import MAX_FILE_BYTES
from csviz.common.progress import checkpoint
from csviz.common.records import require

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


T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]

_CONTENT = "content.json"
_SEAL = b"sha256:"
DIGEST_LENGTH = 64
_TYPES: dict[str, np.dtype[Any]] = {"float64": np.dtype("<f8"), "int64": np.dtype("<i8"), "bool": np.dtype("u1")}
_ARRAY_KEYS = {"array", "type", "shape"}
_MOST_CONTENT_BYTES = 256 * 1024**2
_MOST_MEMBERS = 60_000
_FREE_BYTES = 32 * 1024**2  # any file may unpack to this much; beyond it, only to _MOST_GROWTH times its size
_MOST_GROWTH = 100
_CHUNK = 1024**2


class UnstorableContent(InputError):
    """The content is too large for a file, or holds a value that a file cannot."""


def write_container(
    path: PathLike, kind: Kind, migrations: Sequence[Migration], content: Mapping[str, Any], *, private: bool = False
) -> None:
    """`content` is JSON's values and numpy arrays. Equal arrays are stored once, and equal content gives equal bytes.

    The version written is the one that `migrations` lead to from version 1. Only its owner can read a `private` file.
    """
    arrays: dict[str, NDArray[Any]] = {}
    try:
        text = json.dumps(
            {"written_by": f"csviz {__version__}", **content},
            default=lambda value: _reference(value, arrays),
            allow_nan=False,
        ).encode()
    except (TypeError, ValueError) as error:
        raise UnstorableContent(f"Could not write {path}: it holds a value that cannot be saved ({error}).") from None
    members = {HEADING_MEMBER: f"csviz {kind} {len(migrations) + 1}\n".encode(), _CONTENT: text}
    unpacked = len(text) + sum(array.nbytes for array in arrays.values())
    if unpacked > MAX_FILE_BYTES - _FREE_BYTES or len(text) > _MOST_CONTENT_BYTES or len(arrays) > _MOST_MEMBERS:
        raise UnstorableContent(
            f"Could not write {path}: it would be too large to open. Use fewer rows, columns or kept results."
        )
    packed = _packed(members, arrays, zipfile.ZIP_DEFLATED)
    if unpacked > _allowance(len(packed)) - _CHUNK:  # a reader would take it for a bomb
        packed = _packed(members, arrays, zipfile.ZIP_STORED)
    sealed = packed[:-DIGEST_LENGTH]
    with atomic_write(path, private=private) as stream:
        stream.write(sealed)
        stream.write(hashlib.sha256(sealed).hexdigest().encode())


def read_container(
    path: PathLike, kind: Kind, migrations: Sequence[Migration], build: Callable[[dict[str, Any]], T]
) -> T:
    """`build(content)`, with the content brought up to date: `migrations[n - 1]` leads from version n to n + 1."""
    version, newest = require_kind(path, kind), len(migrations) + 1
    if version > newest:
        raise InputError(
            f"{path} was saved by a newer csviz, in format version {version}; this one reads up to version {newest}. "
            "Update csviz to open it."
        )
    with opened(path) as stream:
        size = Path(path).stat().st_size
        if size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too large: csviz opens files of up to {MAX_FILE_BYTES // 1024**3} GB.")
        _check_seal(path, stream, size)
        try:
            with zipfile.ZipFile(stream) as archive:
                content = _unpacked(archive, size)
        except (ValueError, RuntimeError, EOFError, OverflowError, zipfile.BadZipFile, zlib.error) as error:
            raise _damaged(path, error) from None
    try:
        for migrate in migrations[version - 1 :]:
            content = migrate(content)
        return build(content)
    except InputError as error:
        raise _damaged(path, error) from None


def _damaged(path: PathLike, error: Exception) -> InputError:
    return InputError(f"{path} is damaged. {str(error).rstrip('.')}.")


def _allowance(size: int) -> int:
    return min(max(_FREE_BYTES, _MOST_GROWTH * size), MAX_FILE_BYTES)


def _reference(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiub":
        raise TypeError(f"a {type(value).__name__}")
    checkpoint()
    type_name = {"f": "float64", "b": "bool"}.get(value.dtype.kind, "int64")
    flat = np.ascontiguousarray(value, _TYPES[type_name]).reshape(-1).view(np.uint8)
    name = f"arrays/{hashlib.sha256(flat.data).hexdigest()[:32]}"
    arrays[name] = flat
    return {"array": name, "type": type_name, "shape": value.shape}


def _packed(members: Mapping[str, bytes], arrays: Mapping[str, NDArray[Any]], compression: int) -> memoryview:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = _SEAL + bytes(DIGEST_LENGTH)
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text)
        for name, array in arrays.items():
            checkpoint()
            archive.writestr(zipfile.ZipInfo(name), array.data, compression, compresslevel=1)
    return buffer.getbuffer()


def _check_seal(path: PathLike, stream: BinaryIO, size: int) -> None:
    stream.seek(max(size - DIGEST_LENGTH - len(_SEAL), 0))
    seal = re.fullmatch(_SEAL + b"(.{%d})" % DIGEST_LENGTH, stream.read(), re.DOTALL)
    if seal is None:
        raise InputError(f"{path} is truncated or altered: it does not end with its checksum. Use another copy.")
    stream.seek(0)
    digest, covered = hashlib.sha256(), size - DIGEST_LENGTH
    for start in range(0, covered, _CHUNK):
        checkpoint()
        digest.update(stream.read(min(_CHUNK, covered - start)))
    if digest.hexdigest().encode() != seal[1]:
        raise InputError(f"{path} was altered or damaged after it was saved: its checksum is wrong. Use another copy.")


def _unpacked(archive: zipfile.ZipFile, size: int) -> dict[str, Any]:
    members = {member.filename: member for member in archive.infolist()}
    if len(members) > _MOST_MEMBERS + 2 or sum(member.file_size for member in members.values()) > _allowance(size):
        raise InputError("It would unpack to far more than its own size")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members.values()):
        raise InputError("It uses an unknown kind of compression")
    if _CONTENT not in members or members[_CONTENT].file_size > min(size, _MOST_CONTENT_BYTES):
        raise InputError(f"Its {_CONTENT} is missing or too large")

    @cache
    def member_bytes(name: str) -> bytes:
        checkpoint()
        with archive.open(name) as member:
            return member.read(members[name].file_size)  # with a size, it never unpacks more

    def resolved(entry: dict[str, Any]) -> Any:
        # Tables keyed by people's own names never hold a list, so they cannot pass for an array.
        if entry.keys() != _ARRAY_KEYS or not isinstance(entry["shape"], list):
            return entry
        require(str(entry["array"]) in members, "An array is missing")
        return _array(member_bytes(str(entry["array"])), str(entry["type"]), entry["shape"])

    text = member_bytes(_CONTENT).decode()
    content = json.loads(text, object_hook=resolved, parse_constant=_finite, parse_float=_finite)
    require(isinstance(content, dict), f"Its {_CONTENT} is not a JSON object")
    return content


def _array(stored: bytes, type_name: str, shape: list[Any]) -> NDArray[Any]:
    sizes_fit = len(shape) <= 8 and all(type(size) is int and 0 <= size <= MAX_FILE_BYTES for size in shape)
    if type_name not in _TYPES or not sizes_fit or math.prod(shape) * _TYPES[type_name].itemsize != len(stored):
        raise InputError("An array does not have the type or the shape that it claims")
    array = np.frombuffer(stored, _TYPES[type_name]).reshape(shape)
    if type_name != "bool":
        return array.astype(type_name, copy=False)
    require(array.max(initial=0) <= 1, "An array of true and false holds other values")
    return array.view(bool)


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), f"It holds the number {text[:20]}, which is not finite")
    return float(text)
