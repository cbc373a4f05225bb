"""Numbers and names as people read them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

_SIGNED_NUMBER = re.compile(r"[+-]\s?[$€£¥]?[\d.,]*\d[\d.,]*([eE][+-]?\d+)?\s?[%$€£¥]?")


def format_number(value: float, digits: int = 3, *, padded: bool = False) -> str:
    """About `digits` significant figures: no exponent at everyday sizes, and no trailing zeros unless `padded`."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals and not padded else text


def aligned_numbers(values: Sequence[float]) -> list[str]:
    """As `format_number`, but numbers of like size get the same places, so that they line up in a column."""
    texts = [format_number(value) for value in values]
    places = [len(format_number(value, padded=True).partition(".")[2]) for value in values if abs(value) > 0]
    if not places or max(places) - min(places) > 1 or any("e" in text for text in texts):
        return texts
    return [text if text == "–" else f"{value:,.{max(places)}f}" for value, text in zip(values, texts, strict=True)]


def speller(size: float) -> Callable[[float], str]:
    """Numbers to the same last place, about a hundredth of `size`."""
    places = max(2 - math.floor(math.log10(size) + 0.3), 0) if size > 0 else 2

    def spelt(value: float) -> str:
        rounded = round(float(value), places)
        if not rounded:
            return "≈0" if value else "0"
        is_everyday = places < 7 and abs(value) < 1e9
        return (f"{rounded:,.{places}f}" if is_everyday else format_number(rounded, 4)).replace("-", "−")

    return spelt


def with_minus_signs(text: str) -> str:
    """For pictures. Text for terminals and files keeps the hyphens, which programs can read."""
    return re.sub(r"(?<![^\s('])-(?=\d)", "−", text)


def percent(share: float, places: int = 0) -> str:
    """Never rounded to none or all when it is neither."""
    last = 0.01 / 10**places
    if 1e-9 < share < last / 2:
        return f"<{last:.{places}%}"
    return f">{1 - last:.{places}%}" if 1 - last / 2 < share < 1 - 1e-9 else f"{abs(share):.{places}%}"


def round_up(least: float) -> float:
    """The first of …0.5, 1, 2, 5, 10, 20… that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least or 1))
    return next((step * power for step in (1, 2, 5) if step * power >= least), 10 * power)


def exact_number(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def format_count(count: float) -> str:
    """Return a number of rows or cases as text: in full if it is whole or large, and otherwise to three figures."""
    return f"{count:,.0f}" if count == round(count) or count >= 100 else format_number(count, 3)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message: 'a', 'b' and 3 more."""
    quoted = [repr(str(name)) for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def shortened(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def abridged(text: str, most: int) -> str:
    """As `shortened`, but it loses its middle, since names that stand side by side often begin alike."""
    line, end = " ".join(text.split()), (most - 1) // 2
    return line if len(line) <= most else f"{line[: most - 1 - end]}…{line[len(line) - end :]}"


def spreadsheet_safe(cell: str) -> str:
    """Mark with an apostrophe a cell that a spreadsheet would run as a formula. Signed numbers stay as they are."""
    bare = cell.strip()
    runs = len(bare) > 1 and bare[0] in "=+-@" and not _SIGNED_NUMBER.fullmatch(bare)
    return "'" + cell if runs else cell


def without_text_mark(cell: str) -> str:
    """Undo `spreadsheet_safe`."""
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell


def listed_shares(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
