"""One quick pass over a text file, for its encoding and its number of lines."""

import codecs
import string
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint

_BLOCK = 1 << 22
_SAMPLE = 1 << 16
_MOST_IDLE_LINES = 1_100_000  # a spreadsheet may save all of its 1,048,576 rows, however few are filled
_FILLER = bytes(set(range(128)) - set((string.ascii_letters + string.digits + "\r\n#%/").encode()))
# What spreadsheets and editors write. Among all that chardet knows, a few words too often fit a rare one better.
_IN_USE = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "mac_roman"),
    *(*(f"cp{page}" for page in range(1250, 1258)), "cp932", "gb18030", "cp949", "big5"),
]


class TextScan(NamedTuple):
    encoding: str
    line_count: int


def scan_text(stream: BinaryIO, name: str, encoding: str | None) -> TextScan:
    """The detector is shown the lines that are not plain ASCII, since a file's only accent may be on its last."""
    import chardet

    line_count, sample = 0, b""
    for block in text_blocks(stream, name):
        line_count += count_lines(block)
        if len(sample) < _SAMPLE and b"\0" in block:  # wide characters, which must not be cut apart
            sample += block
        elif len(sample) < _SAMPLE and not block.isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
    if not encoding:
        encoding = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=_IN_USE, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(f"{name} is neither text nor a spreadsheet. Save the table as CSV or .xlsx.")
    try:
        b"a,b\n".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    encoding = codecs.lookup(encoding).name
    if encoding in ("utf-16", "utf-32"):  # with no order named, Python refuses a file that has no byte order mark
        encoding += "-be" if sample.startswith((b"\0", b"\xfe")) else "-le"
    return TextScan(encoding, line_count)


def text_blocks(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """Yield the bytes in blocks of whole lines. Refuse a flood of lines that the readers would skip one at a time."""
    n_idle = 0
    n_filled = 0
    while block := stream.read(_BLOCK) + stream.readline(_SAMPLE):
        checkpoint()
        idle, filled = _count_idle_lines(block[:_SAMPLE])
        if idle > filled:  # an ordinary block is not worth counting whole
            idle, filled = _count_idle_lines(block)
        else:
            filled = filled * len(block) // min(len(block), _SAMPLE)
        n_idle += idle
        n_filled += filled
        if n_idle > _MOST_IDLE_LINES + 10 * n_filled:
            raise InputError(f"{name} has over {_MOST_IDLE_LINES:,} lines that are blank or comments. Remove them.")
        yield block


def _count_idle_lines(block: bytes) -> tuple[int, int]:
    """Return how many lines are blank or comments, and how many are not. A blank line has no letter or digit."""
    bare = block.translate(None, _FILLER)
    n_lines = bare.count(b"\n") + bare.count(b"\r") - bare.count(b"\r\n")
    characters = np.frombuffer(b"\n" + bare, np.uint8)
    is_line_end = (characters == ord("\n")) | (characters == ord("\r"))
    first_characters = characters[1:][is_line_end[:-1] & ~is_line_end[1:]]
    n_comments = int(np.isin(first_characters, list(b"%/")).sum())
    n_hashes = int((first_characters == ord("#")).sum())
    if n_hashes:  # a row may begin with a number such as #1001
        has_cells = sum(map(block.count, (b",", b";", b"\t", b"|"))) >= n_hashes
        n_comments += min(n_hashes, block.count(b"# ")) if has_cells else n_hashes
    n_filled = len(first_characters) - n_comments
    return max(0, n_lines - n_filled), n_filled


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")
