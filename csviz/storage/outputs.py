"""The one guard that every output passes before any slow work, so that writing it loses nothing.

The command line, the window and `save_model` all call `check_outputs`, with the files that their work came from.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.records import require
from csviz.common.text import joined
from csviz.data.dataset import Dataset, Source
from csviz.storage.container import EXPERIMENT_SUFFIX, MODEL_SUFFIX, file_kind

_MAX_HEADER_BYTES = 4096

# A model or experiment file may have any name, such as `model.v2`, except one that promises another format.
_SUFFIXES_OF_KNOWN_FORMATS = frozenset(
    [
        EXPERIMENT_SUFFIX, MODEL_SUFFIX,
        ".csv", ".tsv", ".tab", ".txt", ".arff", ".libsvm", ".svm", ".cost", ".parquet", ".feather", ".arrow", ".db",
        ".sqlite", ".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".doc", ".docx", ".gz", ".bz2", ".xz", ".tar",
        ".json", ".jsonl", ".xml", ".yaml", ".yml", ".toml", ".htm", ".html", ".md", ".tex",
        ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".py", ".ipynb", ".r", ".js", ".sql",
        ".pkl", ".pickle", ".joblib", ".skops", ".onnx", ".pmml", ".npy", ".npz", ".pt", ".pth", ".h5", ".keras",
        ".safetensors", ".rds",
    ]
)  # fmt: skip


@dataclass(frozen=True)
class OutputKind:
    """What an output holds, and the suffixes of the formats in which that can be written."""

    title: str
    suffixes: tuple[str, ...]  # with "" if a name needs no suffix


EXPERIMENT = OutputKind("An experiment", (EXPERIMENT_SUFFIX,))
MODEL = OutputKind("A model", (MODEL_SUFFIX,))
EXPORT = OutputKind("An exported model", (".py", ".sql", ".xlsx", ".onnx", ""))
REPORT = OutputKind("A report", (".html", ".htm", ""))
ROWS = OutputKind("Rows", (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ""))
POINTS = OutputKind("Points", (".csv", ""))
COSTS = OutputKind("Costs", (".csv", ".tsv", ".txt", ".xlsx"))
TABLE = OutputKind("A table", (".csv", ".md", ".tex", ".txt"))
FIGURE = OutputKind("A figure", (".png", ".svg", ".pdf"))
PAGE = OutputKind("A page", (".html", ".htm"))
ANIMATION = OutputKind("An animation", (".gif", ".png"))

_SAVED_KINDS = {"experiment": EXPERIMENT, "model": MODEL}


class Output(NamedTuple):
    """A file that is about to be written."""

    path: PathLike
    kind: OutputKind


@dataclass(frozen=True)
class ProtectedFile:
    """A file that some work was made from, and that its outputs must not replace.

    It is known by its path and, once `fingerprinted`, by two SHA-256 digests. That of its bytes finds it after it was
    moved, renamed or linked. That of its name and first line finds it after it was edited, moved or not. A model file
    stores only the digests.
    """

    path: str = ""
    holds_costs: bool = False  # edited costs may be saved back to it
    size: int = 0
    content_digest: str = ""
    header_digest: str = ""

    @classmethod
    def at(cls, path: PathLike, *, holds_costs: bool = False) -> "ProtectedFile":
        """Return the file at `path`, under a name that does not depend on the working directory."""
        return cls(os.path.realpath(path), holds_costs)

    def fingerprinted(self) -> "ProtectedFile":
        """Return the file with its digests. Existing ones are kept, and a pipe or a missing file gets none."""
        path = Path(self.path)
        with suppress(OSError):
            if not self.content_digest and path.is_file():
                size = path.stat().st_size
                return replace(
                    self, size=size, content_digest=_content_digest(path), header_digest=_header_digest(path)
                )
        return self

    def is_at(self, path: PathLike) -> bool:
        """Return whether `path` is this file under any name or link, or lies in it if it is a folder of parts."""
        target = Path(os.path.realpath(path))
        for place in (target, *target.parents):
            with suppress(OSError):
                if self.path and place.samefile(self.path):
                    return True
        return False

    def is_recognised_in(self, path: PathLike) -> bool:
        """Return whether the file at `path` has this one's bytes, or its name and first line."""
        target = Path(os.path.realpath(path))
        with suppress(OSError):
            if self.content_digest and target.is_file():
                has_same_bytes = target.stat().st_size == self.size and _content_digest(target) == self.content_digest
                return has_same_bytes or _header_digest(target) == self.header_digest
        return False

    def check(self) -> None:
        """Raise `InputError` if the path, as it was read from a file, cannot be one."""
        require("\0" not in self.path, "a file's name is not a path.")


def check_outputs(outputs: Iterable[Output], inputs: Iterable[ProtectedFile]) -> None:
    """Raise `InputError` unless every output can be written, in the format that its name promises, with nothing lost.

    An output may not replace one of `inputs`, another of `outputs`, or a model or experiment file of another kind.
    """
    inputs = list(inputs)
    places: set[str] = set()
    for output in outputs:
        _refuse_inputs(output, inputs)
        _check_writable(output.path)
        place = place_of(output.path)
        if place in places:
            raise InputError(f"{output.path} is named for two outputs. Give each its own name.")
        places.add(place)
        _refuse_saved_work(output)
        _check_suffix(output)


def has_known_suffix(path: PathLike) -> bool:
    """Return whether a name ends in the suffix of a known format, which csviz may or may not write."""
    return Path(path).suffix.lower() in _SUFFIXES_OF_KNOWN_FORMATS


def source_files(data: Dataset) -> list[ProtectedFile]:
    """Return the files that the rows were read from."""
    if not isinstance(data.origin, Source):
        return []
    return [ProtectedFile.at(path) for path in (data.origin.path, data.origin.test_path) if path]


def fingerprinted(files: Iterable[ProtectedFile]) -> tuple[ProtectedFile, ...]:
    """Return the files as they are stored: each once, with its digests, and a folder followed by its parts."""
    stored = []
    for file in dict.fromkeys(files):
        stored.append(file.fingerprinted())
        if file.path and Path(file.path).is_dir():
            stored += [ProtectedFile.at(part).fingerprinted() for part in sorted(Path(file.path).rglob("*.parquet"))]
    return tuple(dict.fromkeys(stored))


def same_file(first: PathLike, second: PathLike) -> bool:
    """Return whether two names lead to one place, even if nothing is there yet."""
    return place_of(first) == place_of(second)


def place_of(path: PathLike) -> str:
    """Return one spelling for all the names and symbolic links that lead to `path`."""
    return os.path.normcase(os.path.realpath(path))


def _refuse_inputs(output: Output, inputs: list[ProtectedFile]) -> None:
    """Raise `InputError` if the output would replace one of the inputs, known by its path or by its digests."""
    protected = [file for file in inputs if not (file.holds_costs and output.kind is COSTS)]
    for file in protected:
        if not file.is_at(output.path):
            continue
        if Path(file.path).is_dir():
            raise InputError(f"{output.path} is inside {file.path}, which is also an input. Choose another folder.")
        raise InputError(f"{output.path} is also an input, and would be overwritten. Choose another name.")
    for file in protected:
        if file.is_recognised_in(output.path):
            content = "costs" if file.holds_costs else "data"
            raise InputError(
                f"{output.path} is also an input: it holds the {content} that the model was made from, and would be "
                "overwritten. Choose another name."
            )


def _check_writable(path: PathLike) -> None:
    """Raise `InputError` unless a regular file can be written at `path`."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {os.fspath(path) or 'to an empty name'}: it is a folder or a device.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: the file or its folder is read-only.")


def _refuse_saved_work(output: Output) -> None:
    """Raise `InputError` if the output would replace a model or experiment file with something else."""
    found = file_kind(output.path)
    if found in _SAVED_KINDS and output.kind is not _SAVED_KINDS[found]:
        raise InputError(f"{output.path} is a saved {found}, and would be overwritten. Choose another name.")


def _check_suffix(output: Output) -> None:
    """Raise `InputError` if the output's name promises a format that it cannot be written in."""
    kind = output.kind
    suffix = Path(output.path).suffix.lower()
    takes_any_name = kind in _SAVED_KINDS.values()
    if suffix in kind.suffixes or (takes_any_name and not has_known_suffix(output.path)):
        return
    choices = joined([allowed for allowed in kind.suffixes if allowed], "or")
    wrong = f"as {suffix}" if suffix else "without a suffix"
    raise InputError(f"{kind.title} cannot be written {wrong}: the name {output.path} must end in {choices}.")


def _content_digest(path: Path) -> str:
    """Return the SHA-256 digest of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _header_digest(path: Path) -> str:
    """Return the SHA-256 digest of a file's name and first line."""
    with path.open("rb") as stream:
        header = stream.readline(_MAX_HEADER_BYTES).rstrip()
    return hashlib.sha256(os.fsencode(path.name) + b"\0" + header).hexdigest()
