"""The container of model and experiment files: a ZIP archive of JSON and raw arrays, which ends with its checksum.

Its first bytes say which kind of file it is, whatever its name. docs/file-formats.md describes the format. Whatever has
been released must stay readable, and a reader trusts nothing in a file.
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

T = TypeVar("T")
Kind = Literal["experiment", "model", "data"]
Migration = Callable[[dict[str, Any]], dict[str, Any]]

EXPERIMENT_SUFFIX = ".csviz"
MODEL_SUFFIX = ".csvizmodel"
DIGEST_LENGTH = 64  # of a SHA-256 digest in hexadecimal

_KIND_PHRASES = {"experiment": "an experiment file", "model": "a model file"}
_FORMAT_MEMBER = "format"
_CONTENT_MEMBER = "content.json"
# The archive's first member is not compressed, so its name and text follow the 30 bytes of its ZIP header.
_SIGNATURE = re.compile(rb"PK\x03\x04.{26}formatcsviz (experiment|model) ([1-9]\d{0,8})\n", re.DOTALL)
_MAX_SIGNATURE_BYTES = 64
_CHECKSUM_PREFIX = b"sha256:"

_DTYPES: dict[str, np.dtype[Any]] = {"float64": np.dtype("<f8"), "int64": np.dtype("<i8"), "bool": np.dtype("u1")}
_TYPE_OF_DTYPE_KIND = {"f": "float64", "i": "int64", "u": "int64", "b": "bool"}
_ARRAY_KEYS = {"array", "type", "shape"}

_MAX_CONTENT_BYTES = 256 * 1024**2
_MAX_ARRAYS = 60_000
_MAX_DIMENSIONS = 8
# Against ZIP bombs: any file may unpack to this much, and beyond it only to a multiple of its own size.
_ALWAYS_ALLOWED_BYTES = 32 * 1024**2
_MAX_COMPRESSION_RATIO = 100
_CHUNK_BYTES = 1024**2


class UnstorableContent(InputError):
    """The content is too large for a file, or holds a value that a file cannot."""


# Telling the kinds of file apart


def file_kind(path: PathLike) -> Kind:
    """Return which kind of file is at `path`.

    Whatever csviz did not save is "data". So is what cannot be read, for the data reader to explain.
    """
    try:
        kind, _ = _read_signature(path)
    except InputError:
        return "data"
    return kind


def require_kind(path: PathLike, kind: Kind) -> int:
    """Return a file's format version, or raise `InputError` if it is not of this kind."""
    found, version = _read_signature(path)
    expected = _KIND_PHRASES[kind]
    if found == "data":
        raise InputError(f"{path} is not {expected} saved by csviz, or its beginning is damaged or truncated.")
    if found != kind:
        raise InputError(f"{path} is {_KIND_PHRASES[found]}, not {expected}.")
    return version


def _read_signature(path: PathLike) -> tuple[Kind, int]:
    """Return the kind of file and its format version, which for a data file is 0."""
    with _open_for_reading(path) as stream:
        match = _SIGNATURE.match(stream.read(_MAX_SIGNATURE_BYTES))
    if match is None:
        return "data", 0
    kind: Kind = "model" if match[1] == b"model" else "experiment"
    return kind, int(match[2])


@contextmanager
def _open_for_reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a regular file, and turn any failure to read it into `InputError`."""
    try:
        if not Path(path).is_file():  # opening a pipe would wait for ever, or use up what it holds
            raise InputError(f"{path} is not a file." if Path(path).exists() else f"There is no file {path}.")
        with Path(path).open("rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror or error}.") from None


# Writing


def write_container(
    path: PathLike, kind: Kind, migrations: Sequence[Migration], content: Mapping[str, Any], *, private: bool = False
) -> None:
    """Write `content`, which is made of JSON's values and numpy arrays, to a file.

    Equal arrays are stored once, and equal content gives equal bytes. The version written is the one that `migrations`
    lead to from version 1. Only its owner can read a `private` file.
    """
    arrays: dict[str, NDArray[Any]] = {}
    try:
        text = json.dumps(
            {"written_by": f"csviz {__version__}", **content},
            default=lambda value: _encode_numpy(value, arrays),
            allow_nan=False,
        ).encode()
    except (TypeError, ValueError) as error:
        raise UnstorableContent(f"Could not write {path}: it holds a value that cannot be saved ({error}).") from None
    unpacked_size = len(text) + sum(array.nbytes for array in arrays.values())
    max_size = MAX_FILE_BYTES - _ALWAYS_ALLOWED_BYTES  # leaves room for the archive's own headers
    if unpacked_size > max_size or len(text) > _MAX_CONTENT_BYTES or len(arrays) > _MAX_ARRAYS:
        raise UnstorableContent(
            f"Could not write {path}: it would be too large to open. Use fewer rows, columns or kept results."
        )

    texts = {_FORMAT_MEMBER: f"csviz {kind} {len(migrations) + 1}\n".encode(), _CONTENT_MEMBER: text}
    archive = _pack(texts, arrays, zipfile.ZIP_DEFLATED)
    if unpacked_size > _max_unpacked_size(len(archive)) - _CHUNK_BYTES:  # a reader would take it for a ZIP bomb
        archive = _pack(texts, arrays, zipfile.ZIP_STORED)
    before_digest = archive[:-DIGEST_LENGTH]
    with atomic_write(path, private=private) as stream:
        stream.write(before_digest)
        stream.write(hashlib.sha256(before_digest).hexdigest().encode())


def _encode_numpy(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """Return a numpy value as JSON's values. An array's bytes are added to `arrays`, and a reference is returned."""
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in _TYPE_OF_DTYPE_KIND:
        raise TypeError(f"a {type(value).__name__}")
    checkpoint()
    type_name = _TYPE_OF_DTYPE_KIND[value.dtype.kind]
    raw_bytes = np.ascontiguousarray(value, _DTYPES[type_name]).reshape(-1).view(np.uint8)
    name = f"arrays/{hashlib.sha256(raw_bytes.data).hexdigest()[:32]}"
    arrays[name] = raw_bytes
    return {"array": name, "type": type_name, "shape": value.shape}


def _pack(texts: Mapping[str, bytes], arrays: Mapping[str, NDArray[Any]], compression: int) -> memoryview:
    """Return a ZIP archive in which only the arrays are compressed. Its comment, at its end, has room for a digest."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = _CHECKSUM_PREFIX + bytes(DIGEST_LENGTH)
        for name, text in texts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
        for name, array in arrays.items():
            checkpoint()
            archive.writestr(zipfile.ZipInfo(name), array.data, compression, compresslevel=1)
    return buffer.getbuffer()


def _max_unpacked_size(file_size: int) -> int:
    """Return how many bytes a file of this size may unpack to."""
    return min(max(_ALWAYS_ALLOWED_BYTES, _MAX_COMPRESSION_RATIO * file_size), MAX_FILE_BYTES)


# Reading


def read_container(
    path: PathLike, kind: Kind, migrations: Sequence[Migration], build: Callable[[dict[str, Any]], T]
) -> T:
    """Read a file's content, bring it up to date, and return `build(content)`.

    `migrations[n - 1]` leads from version n to n + 1. An `InputError` from `build` is reported as damage to the file.
    """
    version = require_kind(path, kind)
    newest = len(migrations) + 1
    if version > newest:
        raise InputError(
            f"{path} was saved by a newer csviz, in format version {version}; this one reads up to version {newest}. "
            "Update csviz to open it."
        )
    with _open_for_reading(path) as stream:
        file_size = Path(path).stat().st_size
        if file_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too large: csviz opens files of up to {MAX_FILE_BYTES // 1024**3} GB.")
        _verify_checksum(path, stream, file_size)
        try:
            with zipfile.ZipFile(stream) as archive:
                content = _unpack(archive, file_size)
        except (ValueError, RuntimeError, EOFError, OverflowError, zipfile.BadZipFile, zlib.error) as error:
            raise _damaged_file_error(path, error) from None
    try:
        for migrate in migrations[version - 1 :]:
            content = migrate(content)
        return build(content)
    except InputError as error:
        raise _damaged_file_error(path, error) from None


def _damaged_file_error(path: PathLike, cause: Exception) -> InputError:
    """Return the error which says that a file is damaged, and how."""
    return InputError(f"{path} is damaged. {str(cause).rstrip('.')}.")


def _verify_checksum(path: PathLike, stream: BinaryIO, file_size: int) -> None:
    """Raise `InputError` unless the file ends with the digest of all its other bytes."""
    stream.seek(max(file_size - DIGEST_LENGTH - len(_CHECKSUM_PREFIX), 0))
    checksum = re.fullmatch(_CHECKSUM_PREFIX + b"(.{%d})" % DIGEST_LENGTH, stream.read(), re.DOTALL)
    if checksum is None:
        raise InputError(f"{path} is truncated or altered: it does not end with its checksum. Use another copy.")
    stream.seek(0)
    digest = hashlib.sha256()
    n_covered = file_size - DIGEST_LENGTH
    for start in range(0, n_covered, _CHUNK_BYTES):
        checkpoint()
        digest.update(stream.read(min(_CHUNK_BYTES, n_covered - start)))
    if digest.hexdigest().encode() != checksum[1]:
        raise InputError(f"{path} was altered or damaged after it was saved: its checksum is wrong. Use another copy.")


def _unpack(archive: zipfile.ZipFile, file_size: int) -> dict[str, Any]:
    """Return an archive's JSON content, with its arrays in the places of the references to them."""
    members = {member.filename: member for member in archive.infolist()}
    _check_members(members, file_size)

    @cache
    def read_member(name: str) -> bytes:
        """Return a member's bytes, unpacking them once however many references there are."""
        checkpoint()
        with archive.open(name) as member:
            return member.read(members[name].file_size)  # with a size, it never unpacks more

    def resolve_reference(entry: dict[str, Any]) -> Any:
        """Return the array that a JSON object refers to, or else the object."""
        # Tables keyed by users' own names never hold a list, so they cannot pass for an array.
        if entry.keys() != _ARRAY_KEYS or not isinstance(entry["shape"], list):
            return entry
        name = str(entry["array"])
        require(name in members, "An array is missing")
        return _decode_array(read_member(name), str(entry["type"]), entry["shape"])

    text = read_member(_CONTENT_MEMBER).decode()
    content = json.loads(text, object_hook=resolve_reference, parse_constant=_parse_finite, parse_float=_parse_finite)
    require(isinstance(content, dict), f"Its {_CONTENT_MEMBER} is not a JSON object")
    return content


def _check_members(members: Mapping[str, zipfile.ZipInfo], file_size: int) -> None:
    """Raise `InputError` unless an archive has its content, and is safe to unpack."""
    n_arrays = len(members) - 2
    unpacked_size = sum(member.file_size for member in members.values())
    if n_arrays > _MAX_ARRAYS or unpacked_size > _max_unpacked_size(file_size):
        raise InputError("It would unpack to far more than its own size")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members.values()):
        raise InputError("It uses an unknown kind of compression")
    if _CONTENT_MEMBER not in members or members[_CONTENT_MEMBER].file_size > min(file_size, _MAX_CONTENT_BYTES):
        raise InputError(f"Its {_CONTENT_MEMBER} is missing or too large")


def _decode_array(raw_bytes: bytes, type_name: str, shape: list[Any]) -> NDArray[Any]:
    """Return the array that the bytes hold, after checking that they are of that type and shape."""
    is_shape = len(shape) <= _MAX_DIMENSIONS and all(type(n) is int and 0 <= n <= MAX_FILE_BYTES for n in shape)
    if type_name not in _DTYPES or not is_shape or math.prod(shape) * _DTYPES[type_name].itemsize != len(raw_bytes):
        raise InputError("An array does not have the type or the shape that it claims")
    array = np.frombuffer(raw_bytes, _DTYPES[type_name]).reshape(shape)
    if type_name != "bool":
        return array.astype(type_name, copy=False)
    require(array.max(initial=0) <= 1, "An array of true and false holds other values")
    return array.view(bool)


def _parse_finite(text: str) -> float:
    """Return a number of the JSON, refusing NaN and the infinities."""
    number = float(text)
    require(math.isfinite(number), f"It holds the number {text[:20]}, which is not finite")
    return number
