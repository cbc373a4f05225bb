"""A file or a paste, and its lines of text whatever their encoding and line ends."""

from __future__ import annotations

import io
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.max_sizes import MAX_FILE_BYTES
from csviz.common.progress import checkpoint
from csviz.common.text import counted
from csviz.readers.formats.charsets import TextScan, scan_text
from csviz.readers.formats.compressed import Compressed, find_compressed
from csviz.readers.formats.parquet_parts import find_parts

_START = 1 << 16
_LONGEST_LINE = 1 << 23


class Notes:
    """Notes on a file, each said once. Something that happens on many lines is said with a count."""

    def __init__(self, name: str, place: str = "line") -> None:
        self.name, self.place = name, place
        self._notes: dict[str, None] = {}
        self._tallies: dict[str, tuple[int, int]] = {}

    def add(self, note: str) -> None:
        self._notes[note] = None

    def tally(self, what: str, line: int) -> None:
        """`what` has {} where the count of lines goes."""
        count, first = self._tallies.get(what, (0, line))
        self._tallies[what] = count + 1, first

    def at(self, line: int) -> str:
        return f"{self.name}, {self.place} {line:,}"

    def __iter__(self) -> Iterator[str]:
        yield from self._notes
        for what, (count, first) in self._tallies.items():
            yield f"{what.format(counted(count, self.place))} ({'first at ' * (count > 1)}{self.place} {first:,})."


class InputFile:
    def __init__(
        self,
        path: PathLike | None = None,
        text: str | None = None,
        encoding: str | None = None,
        cells_wanted: int | None = None,
        text_name: str = "The pasted text",
    ) -> None:
        """With `cells_wanted`, only about that many from the start are read."""
        self.cells_wanted = cells_wanted
        self.path = None if path is None else Path(path)
        self.name = text_name if self.path is None else self.path.name
        self._pasted = (text or "").encode("utf-8", "replace")
        self.encoding = "utf-8" if self.path is None else encoding
        self.compressed: Compressed | None = None
        self.parts: list[Path] = []  # the Parquet files, if the path is a folder
        if path and self.path is not None and os.path.isdir(self.path):  # noqa: PTH112
            self.name = self.path.resolve().name
            self.parts = find_parts(self.path)
            self.start = b""
            self.size = sum(part.stat().st_size for part in self.parts)
        elif self.path is not None and os.path.exists(self.path) and not self.path.is_file():  # noqa: PTH110
            raise InputError(f"{path} is a folder or a device, not a file.")
        else:
            with self._bytes() as stream:
                self.start = stream.read(_START)
                self.size = stream.seek(0, os.SEEK_END)
        if self.size > MAX_FILE_BYTES:
            raise InputError(
                f"{self.name} is {self.size / 2**30:.1f} GB, and the limit is {MAX_FILE_BYTES / 2**30:g} GB. "
                "Save a sample of its rows."
            )
        if self.path is not None and (found := find_compressed(self.path, self.start)):
            self.compressed, self.size = found, found.size
            with self._bytes() as stream:
                self.start = stream.read(_START)
        self.suffix = Path(self.compressed.name if self.compressed else self.name).suffix.lower()

    @cached_property
    def scan(self) -> TextScan:
        with self._bytes() as stream:
            return scan_text(stream, self.name, self.encoding)

    @cached_property
    def first_lines(self) -> list[str]:
        """The lines at the start, by which formats know their own files."""
        lines = self.start.decode(self.scan.encoding, "ignore").lstrip("\ufeff").splitlines()
        return lines[:-1] if self.size > _START and len(lines) > 1 else lines

    @contextmanager
    def lines(self) -> Iterator[Lines]:
        with self._bytes() as stream, io.TextIOWrapper(stream, self.scan.encoding, "replace", newline="") as text:
            yield Lines(text, stream, self)

    def _bytes(self) -> BinaryIO:
        try:
            if self.compressed:
                return self.compressed.open()
            return io.BytesIO(self._pasted) if self.path is None else self.path.open("rb")
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"Could not read {self.path}: {getattr(error, 'strerror', None) or error}.") from error


class Lines:
    """Counted lines with their ends. Text can be taken a block at a time, and put back."""

    def __init__(self, stream: io.TextIOWrapper, undecoded: BinaryIO, file: InputFile) -> None:
        self.name, self.notes = file.name, Notes(file.name)
        if not file.encoding and not stream.encoding.startswith(("utf", "ascii")):
            self.notes.add(f"Read as {stream.encoding}, as it is not UTF-8. If names look wrong, set the encoding.")
        self.number = 0  # of the line last given
        self.waiting: deque[str] = deque()
        self._stream, self._bytes, self._size = stream, undecoded, file.size
        self.put_back(self._next_line().lstrip("\ufeff"))

    def __iter__(self) -> Lines:
        return self

    def __next__(self) -> str:
        line = self.waiting.popleft() if self.waiting else self._next_line()
        if not line:
            raise StopIteration
        self.number += 1
        if self.number % 256 == 0:
            checkpoint()
        return line

    def block(self, characters: int) -> str:
        """Whole lines, which are not counted."""
        text = "".join(self.waiting) + self._checked(self._stream.read(characters)) + self._next_line()
        self.waiting.clear()
        return text

    def put_back(self, text: str) -> None:
        self.waiting.extend(io.StringIO(text, newline=""))

    def share_read(self) -> float:
        return self._bytes.tell() / max(1, self._size)

    def _next_line(self) -> str:
        line = self._stream.readline(_LONGEST_LINE)
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{self.name} has a line of over {_LONGEST_LINE:,} characters, so it is not a table.")
        return self._checked(line)

    def _checked(self, text: str) -> str:
        if "\ufffd" in text:
            self.notes.add(f"Some characters are not valid {self._stream.encoding}, and are shown as \ufffd.")
        return text
