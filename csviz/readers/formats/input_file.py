"""A file or a paste that is being read: its bytes, its lines of text, and the notes that the readers make on it."""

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
from csviz.common.text import counted, shortened
from csviz.readers.formats.charsets import TextScan, scan_text
from csviz.readers.formats.containers import CompressedFile, find_compressed, find_parquet_parts

MAX_LINE_LENGTH = 1 << 23  # characters
_START_SIZE = 1 << 16  # bytes
_LINES_PER_CHECKPOINT = 256


class Notes:
    """The notes on one file, without repeats. Something that happens on many lines gets one note with a count.

    `place` is what the file's positions are called: "line" in text, and "row" in a sheet.
    """

    def __init__(self, name: str, place: str = "line") -> None:
        self.name = name
        self.place = place
        self._notes: dict[str, None] = {}  # an ordered set
        self._tallies: dict[str, tuple[int, int]] = {}  # by template: the count, and the first line

    def add(self, note: str) -> None:
        """Add a note, unless it is there already."""
        self._notes[note] = None

    def tally(self, template: str, line: int) -> None:
        """Count one more line for the note `template`, which has {} where the number of lines goes."""
        count, first_line = self._tallies.get(template, (0, line))
        self._tallies[template] = (count + 1, first_line)

    def locate(self, line: int) -> str:
        """Return the file's name and a line in it, for a message."""
        return f"{self.name}, {self.place} {line:,}"

    def __iter__(self) -> Iterator[str]:
        yield from self._notes
        for template, (count, first_line) in self._tallies.items():
            prefix = "first at " if count > 1 else ""
            yield f"{template.format(counted(count, self.place))} ({prefix}{self.place} {first_line:,})."


class InputFile:
    """A file, a folder of Parquet parts or pasted text. A gzip or zip file stands for the one file inside it.

    Parameters
    ----------
    path, text
        The file or folder; or, if there is none, the pasted text.
    encoding
        The file's text encoding, or None to guess it.
    max_cells
        If given, only about this many cells are read, from the start.
    text_name
        What messages call pasted text.

    Attributes
    ----------
    start
        The first bytes, by which the formats recognise their files.
    size
        The number of bytes, after unpacking.
    parts
        The Parquet files, if the path is a folder.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        text: str | None = None,
        encoding: str | None = None,
        max_cells: int | None = None,
        text_name: str = "The pasted text",
    ) -> None:
        self.max_cells = max_cells
        self.path = None if path is None else Path(path)
        self.name = text_name if self.path is None else self.path.name
        self.encoding = "utf-8" if self.path is None else encoding
        self.compressed: CompressedFile | None = None
        self.parts: list[Path] = []
        self._pasted = (text or "").encode("utf-8", "replace")

        # os.path answers False for a path that cannot be looked at, where Path raises.
        if path and self.path is not None and os.path.isdir(self.path):  # noqa: PTH112
            self.name = self.path.resolve().name
            self.parts = find_parquet_parts(self.path)
            self.start = b""
            self.size = sum(part.stat().st_size for part in self.parts)
        elif self.path is not None and os.path.exists(self.path) and not self.path.is_file():  # noqa: PTH110
            raise InputError(f"{path} is a folder or a device, not a file.")
        else:
            with self._open_bytes() as stream:
                self.start = stream.read(_START_SIZE)
                self.size = stream.seek(0, os.SEEK_END)
        if self.size > MAX_FILE_BYTES:
            raise InputError(
                f"{self.name} is {self.size / 2**30:.1f} GB, and the limit is {MAX_FILE_BYTES / 2**30:g} GB. "
                "Save a sample of its rows."
            )

        if self.path is not None:
            self.compressed = find_compressed(self.path, self.start)
        if self.compressed:
            self.size = self.compressed.size
            with self._open_bytes() as stream:
                self.start = stream.read(_START_SIZE)
        self.suffix = Path(self.compressed.name if self.compressed else self.name).suffix.lower()

    @cached_property
    def scan(self) -> TextScan:
        """Return the encoding and the number of lines, which take one pass over the file."""
        with self._open_bytes() as stream:
            return scan_text(stream, self.name, self.encoding)

    @cached_property
    def first_lines(self) -> list[str]:
        """Return the whole lines in `start`, without their endings."""
        lines = self.start.decode(self.scan.encoding, "ignore").lstrip("\ufeff").splitlines()
        is_cut_short = self.size > _START_SIZE and len(lines) > 1
        return lines[:-1] if is_cut_short else lines

    @contextmanager
    def lines(self) -> Iterator[Lines]:
        """Open the file as text, from its start."""
        with self._open_bytes() as stream, io.TextIOWrapper(stream, self.scan.encoding, "replace", newline="") as text:
            yield Lines(text, stream, self)

    def _open_bytes(self) -> BinaryIO:
        """Open the bytes, unpacked if the file is compressed."""
        try:
            if self.compressed:
                return self.compressed.open()
            return io.BytesIO(self._pasted) if self.path is None else self.path.open("rb")
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"Could not read {self.path}: {getattr(error, 'strerror', None) or error}.") from error


class Lines:
    """An iterator over a text's lines, with their endings, that counts them. Text can also be taken in blocks.

    Attributes
    ----------
    number
        The number of the line last given, from 1.
    pending
        The lines that were put back, and come next.
    """

    def __init__(self, text_stream: io.TextIOWrapper, byte_stream: BinaryIO, file: InputFile) -> None:
        self.name = file.name
        self.notes = Notes(file.name)
        self.number = 0
        self.pending: deque[str] = deque()
        self._text_stream = text_stream
        self._byte_stream = byte_stream
        self._size = file.size

        encoding = text_stream.encoding
        if not file.encoding and not encoding.startswith(("utf", "ascii")):
            word = shortened(file.scan.example_word, 30)
            self.notes.add(
                f"Read as {encoding}, as it is not UTF-8. If names such as {word!r} look wrong, set the encoding."
            )
        try:
            first_line = self._read_line()
        except UnicodeError:  # undecodable bytes are replaced, so only a missing byte order mark raises this
            raise InputError(
                f"{self.name} does not start with the byte order mark of {encoding}. "
                f"Set the encoding to {encoding}-le or {encoding}-be, or leave it to be guessed."
            ) from None
        self.put_back(first_line.lstrip("\ufeff"))

    def __iter__(self) -> Lines:
        return self

    def __next__(self) -> str:
        line = self.pending.popleft() if self.pending else self._read_line()
        if not line:
            raise StopIteration
        self.number += 1
        if self.number % _LINES_PER_CHECKPOINT == 0:
            checkpoint()
        return line

    def read_block(self, n_characters: int) -> str:
        """Return the next whole lines, at least `n_characters` unless the text ends, without counting them."""
        pending_text = "".join(self.pending)
        self.pending.clear()
        text = self._text_stream.read(max(0, n_characters - len(pending_text)))
        self._note_invalid_characters(text)
        return pending_text + text + self._read_line()

    def put_back(self, text: str) -> None:
        """Give back lines that `read_block` has just returned, so that they come next."""
        self.pending.extend(io.StringIO(text, newline=""))

    def fraction_read(self) -> float:
        """Return the fraction of the file's bytes that have been read."""
        return self._byte_stream.tell() / max(1, self._size)

    def _read_line(self) -> str:
        """Return the stream's next line, or "" at its end."""
        line = self._text_stream.readline(MAX_LINE_LENGTH)
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(f"{self.name} has a line of over {MAX_LINE_LENGTH:,} characters, so it is not a table.")
        self._note_invalid_characters(line)
        return line

    def _note_invalid_characters(self, text: str) -> None:
        """Add a note if the decoder had to replace any of the characters in `text`."""
        if "\ufffd" in text:
            self.notes.add(f"Some characters are not valid {self._text_stream.encoding}, and are shown as \ufffd.")
