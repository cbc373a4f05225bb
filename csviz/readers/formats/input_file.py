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
from csviz.common.limits import MAX_FILE_BYTES
from csviz.common.progress import checkpoint
from csviz.readers.formats.charsets import Survey, survey

_START = 1 << 16
_LONGEST_LINE = 1 << 23


class InputFile:
    def __init__(
        self,
        path: PathLike | None = None,
        text: str | None = None,
        encoding: str | None = None,
        cells_wanted: int | None = None,
    ) -> None:
        """With `cells_wanted`, only about that many from the start are read."""
        self.cells_wanted = cells_wanted
        self.path = None if path is None else Path(path)
        self.name = "The pasted text" if self.path is None else self.path.name
        self._pasted = (text or "").encode("utf-8", "replace")
        self._encoding = "utf-8" if self.path is None else encoding
        if self.path is not None and os.path.exists(self.path) and not self.path.is_file():  # noqa: PTH110
            raise InputError(f"{path} is a folder or a device, not a file.")
        with self._bytes() as stream:
            self.start = stream.read(_START)
            self.size = stream.seek(0, os.SEEK_END)
        if self.size > MAX_FILE_BYTES:
            raise InputError(
                f"{self.name} is {self.size / 2**30:.1f} GB, and the limit is {MAX_FILE_BYTES / 2**30:g} GB. "
                "Save a sample of its rows."
            )

    @cached_property
    def survey(self) -> Survey:
        with self._bytes() as stream:
            return survey(stream, self.name, self._encoding)

    @cached_property
    def first_lines(self) -> list[str]:
        """The lines at the start, by which formats know their own files."""
        lines = self.start.decode(self.survey.encoding, "ignore").lstrip("\ufeff").splitlines()
        return lines[:-1] if self.size > _START and len(lines) > 1 else lines

    @contextmanager
    def lines(self) -> Iterator[Lines]:
        with self._bytes() as stream, io.TextIOWrapper(stream, self.survey.encoding, "replace", newline="") as text:
            yield Lines(text, stream, self)

    @contextmanager
    def _bytes(self) -> Iterator[BinaryIO]:
        try:
            stream = io.BytesIO(self._pasted) if self.path is None else self.path.open("rb")
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"Could not read {self.path}: {getattr(error, 'strerror', None) or error}.") from error
        with stream:
            yield stream


class Lines:
    """Counted lines with their ends. Text can be taken a block at a time, and put back."""

    def __init__(self, stream: io.TextIOWrapper, undecoded: BinaryIO, file: InputFile) -> None:
        self.name = file.name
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
        text = "".join(self.waiting) + self._stream.read(characters) + self._next_line()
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
        return line
