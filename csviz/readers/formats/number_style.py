"""Which decimal mark a table uses, and which of its columns hold plain numbers."""

import re
from collections import Counter
from itertools import filterfalse

from csviz.common.progress import checkpoint
from csviz.readers.cells import decimal_mark, is_missing, is_number
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.table import Row

_EITHER_WAY = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")
# Those who put the currency first group digits with commas, and those who put it last with points.
_GROUPED_MONEY = re.compile(r"[$€£¥₹]\d+,\d|\.\d+\s?€")
# No plus signs, leading zeros or very long whole numbers: in a label or an id, their spelling matters.
_PLAIN = {
    mark: re.compile(rf" *-?(0|[1-9]\d{{0,14}}|(?=[{mark}]\d))([{mark}]\d*)?([eE][-+]?\d+)? *", re.ASCII)
    for mark in ".,"
}


def shown_decimal(head: list[Row]) -> str | None:
    """The mark that these rows show, or None if all their numbers read both ways."""
    votes = Counter(filter(None, (decimal_mark(marked) for _, marked in _columns(head))))
    return None if not votes else "," if votes[","] > votes["."] else "."


def _columns(head: list[Row]) -> list[tuple[list[str], list[str]]]:
    """Each column's different cells, and some of them that hold a mark."""
    columns = [list(dict.fromkeys(cells)) for cells in zip(*(row.cells[:200] for row in head), strict=True)]
    return [(cells, [cell for cell in cells if "," in cell or "." in cell][:50]) for cells in columns]


def find_decimal(head: list[Row], separator: str, notes: Notes, way_out: str = "set the decimal mark") -> str:
    if shown := shown_decimal(head):
        return shown
    for cells, some in _columns(head):
        example = next(filter(is_number, some), "")
        if (found := _EITHER_WAY.search(example)) and (found[1], separator) != (".", ","):
            mark = found[1]
            beside_hundreds = any(re.fullmatch(r"\D*[1-9]\d\d\D*", cell) for cell in cells)
            all_round = len(some) >= 10 and all(cell.endswith("0") for cell in some)  # 38.200 is seldom 38.2
            is_grouped_money = _GROUPED_MONEY.search(example) is not None
            if mark == "." and separator != ";" and not (beside_hundreds or all_round or is_grouped_money):
                continue
            groups = is_grouped_money or (beside_hundreds if separator == ";" else mark == ",")
            meaning = "a thousands separator" if groups else "the decimal mark"
            notes.add(f"In numbers such as {example.strip()}, {mark!r} was read as {meaning}. If not, {way_out}.")
            return {".": ",", ",": "."}[mark] if groups else mark
    return "."


def plain_number_columns(head: list[Row], decimal: str) -> set[int]:
    plain = _PLAIN[decimal].fullmatch

    def is_plain(cells: set[str]) -> bool:
        checkpoint()
        others = list(filterfalse(plain, cells))
        return len(others) < len(cells) and all(map(is_missing, others))

    columns = zip(*(row.cells for row in head), strict=True)
    return {position for position, cells in enumerate(columns) if is_plain(set(cells))}
