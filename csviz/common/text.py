"""Formatting numbers and names for people to read."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from csviz.runtime.text import exact_number as exact_number
from csviz.runtime.text import joined as joined
from csviz.runtime.text import listed as listed
from csviz.runtime.text import shortened as shortened
from csviz.runtime.text import spreadsheet_safe as spreadsheet_safe
from csviz.runtime.text import without_text_mark as without_text_mark

_NOT_A_NUMBER = "–"
_MAX_IN_FULL = 1e15  # beside smaller numbers
_MAX_DECIMALS_OF_ZERO = 4
_MAX_NAME_LENGTH = 80  # characters; a longer text is no name


def format_number(value: float, digits: int = 3, *, padded: bool = False) -> str:
    """Format a number to about `digits` significant figures, with an exponent only if it is tiny or huge.

    Trailing zeros are dropped unless `padded`.
    """
    if not math.isfinite(value):
        return _NOT_A_NUMBER
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")  # 1e+09 becomes 1e9
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    if decimals and not padded:
        return text.rstrip("0").rstrip(".")
    return text


def aligned_numbers(values: Sequence[float]) -> list[str]:
    """Format numbers as `format_number` does, but with the same decimal places if they are of similar size."""
    texts = [format_number(value) for value in values]
    sizes = [abs(value) for value in values if math.isfinite(value) and value != 0]
    if sizes and min(sizes) < 1e9 <= max(sizes) < _MAX_IN_FULL:  # an exponent would hide which is larger
        return [
            f"{value:,.0f}" if 1e9 <= abs(value) < math.inf else text for value, text in zip(values, texts, strict=True)
        ]
    padded_texts = [format_number(value, padded=True) for value in values if abs(value) > 0]
    decimals = [len(text.partition(".")[2]) for text in padded_texts]
    if not decimals or max(decimals) - min(decimals) > 1 or any("e" in text for text in texts):
        return texts
    if max(decimals) > _MAX_DECIMALS_OF_ZERO and 0 in values:
        return texts
    return [f"{value:,.{max(decimals)}f}" if math.isfinite(value) else _NOT_A_NUMBER for value in values]


def number_formatter(magnitude: float) -> Callable[[float], str]:
    """Return a function that formats numbers to one fixed precision, about a hundredth of `magnitude`."""
    decimals = max(2 - math.floor(math.log10(magnitude) + 0.3), 0) if magnitude > 0 else 2

    def format_value(value: float) -> str:
        """Format one number, with a typographic minus sign."""
        rounded = round(float(value), decimals)
        if rounded == 0:
            return "0" if value == 0 else "≈0"
        needs_no_exponent = decimals < 7 and abs(value) < 1e9
        text = f"{rounded:,.{decimals}f}" if needs_no_exponent else format_number(rounded, 4)
        return text.replace("-", "−")

    return format_value


def with_minus_signs(text: str) -> str:
    """Give negative numbers a typographic minus, for figures. Terminals and files keep hyphens, which programs read."""
    return re.sub(r"(?<![^\s('])-(?=\d)", "−", text)


def percent(share: float, decimals: int = 0) -> str:
    """Format a fraction as a percentage. One that would wrongly round to 0% or 100% becomes "<1%" or ">99%"."""
    resolution = 0.01 / 10**decimals
    if 1e-9 < share < resolution / 2:
        return f"<{resolution:.{decimals}%}"
    if 1 - resolution / 2 < share < 1 - 1e-9:
        return f">{1 - resolution:.{decimals}%}"
    return f"{abs(share):.{decimals}%}"


def round_up(value: float) -> float:
    """Return the first of …0.5, 1, 2, 5, 10, 20… that is at least `value`, or 1 for 0."""
    if value == 0:
        return 1.0
    power = 10.0 ** math.floor(math.log10(value))
    for multiple in (1, 2, 5):
        if multiple * power >= value:
            return multiple * power
    return 10 * power


def format_count(count: float) -> str:
    """Return a number of rows or cases as text: in full if it is whole or large, and otherwise to three figures."""
    return f"{count:,.0f}" if count == round(count) or count >= 100 else format_number(count, 3)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun, as in "1 row" or "2,000 rows". The plural defaults to the noun with an s."""
    if count == 1:
        return f"{count:,} {noun}"
    return f"{count:,} {plural}" if plural else f"{count:,} {noun}s"


def listed_shares(shares: Mapping[str, float]) -> str:
    """Return names with their percentages, as in `trees 70%, linear 30%`."""
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items())


def whole_name(name: str) -> str:
    """Return the name of a class or an action on one line. Whatever shows it wraps it, and does not cut it."""
    return shortened(name, _MAX_NAME_LENGTH)


def abridged(text: str, max_length: int) -> str:
    """Shorten the text by cutting out its middle, since names that stand side by side often begin alike."""
    line = " ".join(text.split())
    if len(line) <= max_length:
        return line
    tail_length = (max_length - 1) // 2
    head_length = max_length - 1 - tail_length
    return f"{line[:head_length]}…{line[len(line) - tail_length :]}"
