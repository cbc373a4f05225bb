"""Formatting numbers and names for messages, and the mark that keeps a cell from being run as a formula."""

import re
from collections.abc import Iterable, Sequence

_SIGNED_NUMBER = re.compile(r"[+-]\s?[$€£¥]?[\d.,]*\d[\d.,]*([eE][+-]?\d+)?\s?[%$€£¥]?")


def exact_number(value: float) -> str:
    """Return the shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")  # adding 0.0 turns -0.0 into 0.0


def listed(names: Iterable[object], max_names: int = 8) -> str:
    """Return the names quoted and joined for a message, as in `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    if len(quoted) > max_names:
        quoted[max_names:] = [f"{len(quoted) - max_names} more"]
    return joined(quoted)


def joined(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Return the phrases as a list in a sentence, as in `a, b and c`."""
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}"


def shortened(text: str, max_length: int) -> str:
    """Return the text on one line, cut off with an ellipsis if it is longer than `max_length`."""
    line = " ".join(text.split())
    return line if len(line) <= max_length else line[: max_length - 1] + "…"


def spreadsheet_safe(cell: str) -> str:
    """Mark with an apostrophe a cell that a spreadsheet would run as a formula. Signed numbers stay as they are."""
    stripped = cell.strip()
    is_formula = len(stripped) > 1 and stripped[0] in "=+-@" and not _SIGNED_NUMBER.fullmatch(stripped)
    return "'" + cell if is_formula else cell


def without_text_mark(cell: str) -> str:
    """Undo `spreadsheet_safe`."""
    is_marked = cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell
    return cell[1:] if is_marked else cell
