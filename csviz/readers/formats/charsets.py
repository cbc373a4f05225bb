"""Finding how a text file's characters are encoded."""

import codecs
import re
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint

_BLOCK = 1 << 22
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODE_PAGES = [*(f"cp{page}" for page in range(1250, 1258)), "cp932", "gb18030", "cp949", "cp950", "mac_roman"]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
# What other code pages look like when read as Western European: runs of accents, or odd signs within a word.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[^\x00-\x7f]{5}|[a-z][³¹¿¾¥£ŽÀ-Þƒ‡ˆ‰Ÿ][a-z]|\ufffd")


@dataclass(frozen=True)
class Survey:
    encoding: str
    line_count: int
    notes: tuple[str, ...] = ()


def survey(stream: BinaryIO, name: str, encoding: str | None) -> Survey:
    """One quick pass over the whole file, since its only accent may be on its last line."""
    start = stream.read(4096)
    encoding = _checked(encoding, start) if encoding else _wide_encoding(start)
    if encoding is None and len(_CONTROL.findall(start)) > len(start) / 20:
        raise InputError(f"{name} is neither text nor a spreadsheet. Save the table as CSV or .xlsx.")
    stream.seek(0)
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    line_count, unreadable = 0, b""
    while block := stream.read(_BLOCK):
        checkpoint()
        line_count += count_lines(block)
        try:
            if not unreadable:
                decoder.decode(block, final=len(block) < _BLOCK)
        except UnicodeError:
            unreadable = block
    if not unreadable:
        return Survey(encoding or "utf-8", line_count)
    unusual = b"\n".join([line[:4000] for line in unreadable.splitlines() if not line.isascii()][:500])
    as_utf8 = unusual.decode("utf-8", "replace")
    if encoding or len(re.findall(r"[^\x00-\x7f\ufffd]", as_utf8)) > 2 * as_utf8.count("\ufffd"):
        encoding = encoding or "utf-8"
        return Survey(encoding, line_count, (f"Some characters are not valid {encoding}, and are shown as \ufffd.",))
    encoding = _code_page(unusual)
    note = f"The text is not UTF-8, and was read as {encoding}. If names look wrong, set the encoding."
    return Survey(encoding, line_count, (note,))


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")


def _checked(encoding: str, start: bytes) -> str:
    try:
        b"a,b\n".decode(encoding, "replace")
        known = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    return (_wide_encoding(start) or f"{known}-le") if known in ("utf-16", "utf-32") else known


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) < len(start) / 40:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _code_page(sample: bytes) -> str:
    """Western European wherever that reads well: on a few accented names, detectors often pick a neighbour of it."""
    if not _NOT_WESTERN.search(sample.decode("cp1252", "replace")):
        return "cp1252"
    from charset_normalizer import from_bytes

    words = b" ".join(dict.fromkeys(re.findall(rb"[^,;\t\n]*[\x80-\xff][^,;\t\n]*", sample[:20_000])))
    best = from_bytes(words, cp_isolation=_CODE_PAGES, threshold=0.5).best()
    return "cp1252" if best is None else best.encoding
