"""Parsing cells as people type them: numbers, names, totals, and the many ways to say "missing"."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from csviz.runtime.arrays import Bools, Floats
from csviz.runtime.reading.labels import match_labels
from csviz.runtime.text import without_text_mark

LARGEST_NUMBER = 1e100  # the squares and sums of larger ones overflow

# Spreadsheet errors and blanks never name a class or a category. The words might.
NEVER_A_NAME = frozenset(
    {"", "?", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#n/d", "#n/b", "<na>", "\\n"}
    | {"#unsaved!", "#error!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#getting_data"}
    | {f"err:{code}" for code in range(501, 541)}
)
MISSING_IN_TEXT = NEVER_A_NAME | {"na", "n/a", "n.a.", "nan", "null", "nat"}
MISSING_IN_NUMBERS = MISSING_IN_TEXT | {"none", "nil", "missing", "unknown", "-", "--", "–", "—", ".", "..", "-nan"}
# The usual spellings of a flag, in lower case, and the number that each stands for.
TRUTH_VALUES = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n", "falsch", "faux"], 0.0),
}

_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫₴₦฿¢￥]|kr\.?|zł|Kč|Ft|Rs\.?|DM"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR)"
)


def _number_pattern(point: str, thousands: str) -> re.Pattern[str]:
    """Return the pattern of a number with these marks. Its digits may be grouped in threes, or in the Indian way."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?) *(?:{_CURRENCY} *(?P<inner_sign>-?))?"
        rf"(?=[{point}]?\d)(?P<whole>{grouped}|\d*)(?:[{point}](?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d{{1,4}}))?"
        rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?P<last_sign>-?)",
        re.ASCII,
    )


# By decimal mark, the pattern of any number.
_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
# By decimal mark, a pattern for the commonest spellings, and a translation table that makes those ready for `float`.
# This is several times quicker than the full pattern.
_COMMON_NUMBER = {
    point: (
        re.compile(rf"-?[$€£]?(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)([{point}]\d+)? ?[€%]?", re.ASCII),
        str.maketrans({point: ".", "%": "e-2"} | dict.fromkeys(f"{thousands}$€£ ")),
    )
    for point, thousands in (".,", ",.")
}
_BRACKETED = re.compile(rf"(?:{_CURRENCY} *)?\(([^()]*)\)(?: *{_CURRENCY})?")
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
TOTAL_WORDS = (
    "(grand |sub[- ]?)?totals?|sum|mean|average|(gesamt|zwischen|end)?summe|(ins)?gesamt|gesamtergebnis|somme|"
    "total g[ée]n[ée]ral|sous-total|totale|(sub)?totaal|suma|summa|razem|итого|всего|合計|合计|总计|小計|小计"
)
# Such a word, perhaps with a year or a remark in brackets; or a group's subtotal, as spreadsheets head it.
_TOTAL = re.compile(
    rf"(?i:({TOTAL_WORDS})( \d{{4}}| ?\(.*\))? ?:?|(sub[- ]?total|zwischensumme|sous-total)\W.*)|.+ (Total|Ergebnis)"
)
# Without a space, a single letter or a capital is more likely part of a code, such as 12A.
NUMBER_WITH_UNIT = re.compile(
    r"(?P<number>[-+]?\d[\d.,]{0,30})(?P<unit>\s[^\W\d_][\w/]{0,11}|[a-zµ][a-z/²³]{1,5}|\s?°[CF]?)"
)
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_ASCII_MINUS = str.maketrans("\u2212\u2013\u2010\u2011", "----")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_WHOLE_WITH_POINT = re.compile(r"([-+]?\d+)(?:\.0+|,00?)")
_COMMON_BLANKS = frozenset({"", "NA", "N/A", "n/a", "NULL", "null", "?", "-"})
_NO_GROUPING = str.maketrans("", "", ",. '’")


def parse_number(text: str, decimal: str = ".") -> float | None:
    """Return the number in a cell, or None.

    Thousands marks and currencies are dropped, `5%` is 0.05, and `$(5)` and `5-` are -5.
    """
    normalised = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_ASCII_MINUS)
    stripped = _strip_cell(normalised).removeprefix("'")  # a spreadsheet's mark for a number kept as text
    bracketed = _BRACKETED.fullmatch(stripped) if "(" in stripped else None
    match = _NUMBER[decimal].fullmatch(bracketed[1].strip() if bracketed else stripped)
    if match is None:
        if "-" in stripped and (text == " -   " or _ACCOUNTING_ZERO.fullmatch(stripped)):  # accountants' zero
            return 0.0
        if _INFINITY.fullmatch(stripped):
            return float(stripped.replace("∞", "inf"))
        return None
    is_negative = bracketed is not None or "-" in (match["sign"], match["inner_sign"], match["last_sign"])
    sign = "-" if is_negative else ""
    whole = match["whole"].translate(_NO_GROUPING)
    power = int(match["power"] or 0) - (2 if match["percent"] else 0)
    return float(f"{sign}0{whole}.{match['fraction'] or 0}e{power}")


def is_number(text: str) -> bool:
    """Return whether the text is a number under either decimal mark."""
    return parse_number(text) is not None or parse_number(text, ",") is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the mark under which more of `texts` are numbers, or None if they do not tell, as `1,250` does not."""
    n_with_point = 0
    n_with_comma = 0
    for text in texts:
        n_with_point += parse_number(text, ".") is not None
        n_with_comma += parse_number(text, ",") is not None
    if n_with_point == n_with_comma:
        return None
    return "." if n_with_point > n_with_comma else ","


def read_numbers(texts: Sequence[str], decimal: str, decimal_is_sure: bool = False) -> Floats:
    """Return each text as a number, or NaN if it is not one; shape (texts,). No text affects how another is read.

    A text that is a number under either mark, such as `1,250`, is read with `decimal`. One that is a number only under
    the other mark is read with that, unless `decimal_is_sure`.
    """
    joined = "".join(texts)
    if decimal == "." and joined.isascii() and "_" not in joined:  # Python reads 1_2 as 12
        with suppress(ValueError):
            return np.array([float("nan" if text in _COMMON_BLANKS else text) for text in texts])

    other_decimal = "," if decimal == "." else "."
    common_pattern, to_plain_number = _COMMON_NUMBER[decimal]
    numbers: list[float | None] = []
    for text in texts:
        if common_pattern.fullmatch(text):
            numbers.append(float(text.translate(to_plain_number)))
            continue
        number = parse_number(text, decimal)
        if number is None and not decimal_is_sure:
            number = parse_number(text, other_decimal)
        numbers.append(number)
    return np.array(numbers, dtype=float)


def without_unit(texts: Sequence[str], unit: str) -> Sequence[str]:
    """Return the texts with `unit` taken off those that are a number followed by it."""
    if not unit:
        return texts
    spellings = unit_spellings(unit)
    stripped = []
    for text in texts:
        match = NUMBER_WITH_UNIT.fullmatch(text.strip())
        stripped.append(match["number"] if match and match["unit"].strip() in spellings else text)
    return stripped


def unit_spellings(unit: str) -> set[str]:
    """Return a unit and its singular. A symbol such as `ms` has no singular."""
    return {unit, unit.removesuffix("s")} if len(unit) > 3 else {unit}


def truth_value(text: str) -> float | None:
    """Return 1.0 for a spelling of true, such as `TRUE`, `yes` or `1`; 0.0 for one of false; and otherwise None."""
    return TRUTH_VALUES.get(clean_value(text).lower())


def is_missing(text: str) -> bool:
    """Return whether the text stands for a missing number."""
    return text.strip().lower() in MISSING_IN_NUMBERS


def are_codes(texts: Sequence[str], numbers: Floats, codes: Sequence[str]) -> Bools:
    """Return which cells hold one of the `codes` for a missing value, as the same number or as the same name.

    `numbers`, (cells,), is what the `texts` read as. Cells that came as numbers have no texts.
    """
    numeric_codes = []
    named_codes = set()
    for code in codes:
        number = parse_number(code)
        if number is None:
            named_codes.add(name_key(code))
        else:
            numeric_codes.append(number)
    is_code = np.isin(numbers, numeric_codes)
    if named_codes and texts:
        is_code |= np.array([name_key(text) in named_codes for text in texts])
    return is_code


def is_total(text: str) -> bool:
    """Return whether the text is a heading for a row or a column that sums up the others."""
    return _TOTAL.fullmatch(text) is not None


def clean_name(text: str) -> str:
    """Return a column's, a class's or a category's name without what a spreadsheet or an editor added to it."""
    return unicodedata.normalize("NFC", without_text_mark(_strip_cell(text)))


def clean_value(text: str) -> str:
    """Return the same as `clean_name`, but with a whole number such as `1.0` written as `1`."""
    name = clean_name(text)
    whole = _WHOLE_WITH_POINT.fullmatch(name)
    return whole[1] if whole else name


def name_key(text: str) -> str:
    """Return a key that is equal for names that differ only in case, spacing, a full stop or character width."""
    key = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    ends_in_full_stop = key.endswith(".") and not re.search(r"(^|\.[^\W\d]?)\.$", key)  # not that of n.a. or of ...
    return key[:-1] if ends_in_full_stop else key


def match_names(texts: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Return each text's index among `names`, or None where it has no match.

    A text matches a name as written, as the same number, as the only one alike but for case, or as the same truth
    value where the names have one spelling of true and one of false.
    """
    indices = match_labels([clean_name(text) for text in texts], names)
    if None not in indices:
        return indices

    index_by_key: dict[str, int | None] = {}
    for index, name in enumerate(names):
        key = name_key(clean_value(name))
        index_by_key[key] = None if key in index_by_key else index  # an ambiguous key matches nothing
    truths = [(TRUTH_VALUES[key], index) for key, index in index_by_key.items() if key in TRUTH_VALUES]
    if sorted(truth for truth, _ in truths) == [0, 1]:
        index_by_truth = dict(truths)
        index_by_key |= {spelling: index_by_truth[truth] for spelling, truth in TRUTH_VALUES.items()}
    return [
        index_by_key.get(name_key(clean_value(text))) if index is None else index
        for text, index in zip(texts, indices, strict=True)
    ]


def _strip_cell(text: str) -> str:
    """Return a cell without invisible characters, outer spaces, or the `="..."` by which Excel is told to keep text."""
    visible = text if text.isprintable() else _INVISIBLE.sub("", text)
    stripped = visible.strip()
    is_wrapped = stripped.startswith('="') and stripped.endswith('"') and stripped.count('"') == 2
    return stripped[2:-1] if is_wrapped else stripped
