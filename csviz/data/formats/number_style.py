"""Which decimal mark a table uses, and which of its columns hold plain numbers."""

import re
from collections import Counter

from csviz.common.errors import InputError
from csviz.data.cells import PLAIN_NUMBER, decimal_mark, is_missing, is_number
from csviz.data.formats.table import Remarks, Row

_EITHER_WAY = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")


def checked_decimal(decimal: str | None) -> str | None:
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ','; got {decimal!r}.")
    return decimal


def find_decimal(head: list[Row], separator: str, remarks: Remarks) -> str:
    columns = [dict.fromkeys(cells) for cells in zip(*(row.cells[:200] for row in head), strict=True)]
    marked = [[cell for cell in cells if "," in cell or "." in cell][:50] for cells in columns]
    votes = Counter(filter(None, map(decimal_mark, marked)))
    if votes:
        return "," if votes[","] > votes["."] else "."
    for cells, some in zip(columns, marked, strict=True):
        example = next(filter(is_number, some), "")
        if (found := _EITHER_WAY.search(example)) and (found[1], separator) != (".", ","):
            mark = found[1]
            beside_hundreds = any(re.fullmatch(r"\D*[1-9]\d\d\D*", cell) for cell in cells)
            groups = beside_hundreds or (mark == "," and separator != ";")
            if mark == "." and separator != ";":
                return "."
            meaning = "a thousands separator" if groups else "the decimal mark"
            remarks.add(
                f"In numbers such as {example.strip()}, {mark!r} was read as {meaning}. If not, set the decimal mark."
            )
            return {".": ",", ",": "."}[mark] if groups else mark
    return "."


def plain_number_columns(head: list[Row], decimal: str) -> set[int]:
    plain = PLAIN_NUMBER[decimal].fullmatch

    def is_plain(cells: set[str]) -> bool:
        known = [cell for cell in cells if not is_missing(cell)]
        return bool(known) and all(map(plain, known))

    columns = zip(*(row.cells for row in head), strict=True)
    return {position for position, cells in enumerate(columns) if is_plain(set(cells))}
