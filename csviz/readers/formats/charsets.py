"""One pass over the bytes of a text file, which finds its encoding and counts its lines."""

import codecs
import re
import string
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint

_BLOCK_SIZE = 1 << 22  # bytes
_SAMPLE_SIZE = 1 << 16
_MAX_IDLE_LINES = 1_100_000  # a spreadsheet may save all of its 1,048,576 rows, however few are filled
_FILLER = bytes(set(range(128)) - set((string.ascii_letters + string.digits + "\r\n#%/").encode()))
_FROM_ACCENT_TO_END_OF_WORD = re.compile(rb"[\x80-\xff][0-9@-\xff]*")
# What spreadsheets and editors write. Among all that chardet knows, a few words too often fit a rare one better.
_COMMON_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "mac_roman"),
    *("cp932", "gb18030", "cp949", "big5"),
]


class TextScan(NamedTuple):
    """What one pass over a text file finds."""

    encoding: str
    line_count: int
    example_word: str  # a word that is not plain ASCII, as it reads in `encoding`; empty if there is none


def scan_text(stream: BinaryIO, name: str, encoding: str | None) -> TextScan:
    """Count the lines of the file `name`, and let chardet choose its encoding unless one is given.

    chardet is given the words that are not plain ASCII. It scores only the first 16 kB of its input, and the digits of
    a table mislead it, so given the file itself it misreads many in cp1252 and cp1250.
    """
    import chardet

    line_count = 0
    evidence = b""
    for block in read_line_blocks(stream, name):
        line_count += _count_line_ends(block)
        if len(evidence) < _SAMPLE_SIZE:
            evidence += block if b"\0" in block else _accented_words(block)  # UTF-16 cannot be cut into words

    if not encoding:
        guess = chardet.detect(
            evidence, max_bytes=_SAMPLE_SIZE, include_encodings=_COMMON_ENCODINGS, compat_names=False
        )
        encoding = guess["encoding"]
    if encoding is None:
        raise InputError(f"{name} is neither text nor a spreadsheet. Save the table as CSV or .xlsx.")
    try:
        b"a,b\n".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None

    # The word with the most different accents is the likeliest to show a wrong guess.
    words = evidence[:_SAMPLE_SIZE].decode(encoding, "replace").split()
    example_word = max(words, key=lambda word: sum(not letter.isascii() for letter in set(word)), default="")
    return TextScan(codecs.lookup(encoding).name, line_count, example_word)


def _accented_words(block: bytes) -> bytes:
    """Return the first words of `block` that have a byte outside ASCII, each followed by a space."""
    if block.isascii():
        return b""
    words = bytearray()
    for match in _FROM_ACCENT_TO_END_OF_WORD.finditer(block):
        start = match.start()
        while block[start - 1 : start].isalpha():
            start -= 1
        words += block[start : match.end()] + b" "
        if len(words) >= _SAMPLE_SIZE:
            break
    return bytes(words)


def read_line_blocks(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """Yield the bytes in blocks of whole lines. Refuse a flood of lines that the readers would skip one at a time."""
    total_idle = 0
    total_filled = 0
    while block := stream.read(_BLOCK_SIZE) + stream.readline(_SAMPLE_SIZE):
        checkpoint()
        n_idle, n_filled = _count_idle_lines(block[:_SAMPLE_SIZE])
        if n_idle > n_filled:
            n_idle, n_filled = _count_idle_lines(block)
        else:  # an ordinary block is not worth counting whole
            n_filled = n_filled * len(block) // min(len(block), _SAMPLE_SIZE)
        total_idle += n_idle
        total_filled += n_filled
        if total_idle > _MAX_IDLE_LINES + 10 * total_filled:
            raise InputError(f"{name} has over {_MAX_IDLE_LINES:,} lines that are blank or comments. Remove them.")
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


def _count_line_ends(data: bytes) -> int:
    """Return the number of line feeds or, if there are none, of carriage returns."""
    n_line_feeds = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    return n_line_feeds or data.count(b"\r")
