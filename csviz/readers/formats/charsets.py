"""One quick pass over a text file, for its encoding and its number of lines."""

import codecs
from typing import BinaryIO, NamedTuple

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint

_BLOCK = 1 << 22
_SAMPLE = 1 << 16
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
    while block := stream.read(_BLOCK) + stream.readline(_SAMPLE):
        checkpoint()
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


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")
