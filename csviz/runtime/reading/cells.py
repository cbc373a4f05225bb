"""Cells as people type them: numbers, names, and the many ways to say "missing"."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from csviz.common.arrays import Bools, Floats, spread_sample
from csviz.common.text import without_text_mark
from csviz.costs.labels import match_labels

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
TRUTH_VALUES = dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai"], 1.0) | dict.fromkeys(
    ["0", "false", "f", "no", "n", "falsch", "faux"], 0.0
)

_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫₴₦฿¢￥]|kr\.?|zł|Kč|Ft|Rs\.?|DM"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR)"
)


def _number_pattern(point: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?) *(?:{_CURRENCY} *(?P<inner_sign>-?))?"
        rf"(?=[{point}]?\d)(?P<whole>{grouped}|\d*)(?:[{point}](?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d{{1,4}}))?"
        rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?P<last_sign>-?)",
        re.ASCII,
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
# The commonest spellings, which need only their marks taken out. Several times quicker than the full pattern.
_USUAL_NUMBER = {
    point: (
        re.compile(rf"-?[$€£]?(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)([{point}]\d+)? ?[€%]?", re.ASCII),
        str.maketrans({point: ".", "%": "e-2"} | dict.fromkeys(f"{thousands}$€£ ")),
    )
    for point, thousands in (".,", ",.")
}
_BRACKETED = re.compile(rf"(?:{_CURRENCY} *)?\(([^()]*)\)(?: *{_CURRENCY})?")
_NO_MONEY = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
TOTAL_WORDS = (
    "(grand |sub[- ]?)?totals?|sum|mean|average|(gesamt|zwischen|end)?summe|(ins)?gesamt|gesamtergebnis|somme|"
    "total g[ée]n[ée]ral|sous-total|totale|(sub)?totaal|suma|summa|razem|итого|всего|合計|合计|总计|小計|小计"
)
# Such a word, perhaps with a year or a remark in brackets; or a group's subtotal, as spreadsheets head it.
_TOTAL = re.compile(
    rf"(?i:({TOTAL_WORDS})( \d{{4}}| ?\(.*\))? ?:?|(sub[- ]?total|zwischensumme|sous-total)\W.*)|.+ (Total|Ergebnis)"
)
# Without a space, a single letter or a capital is more likely part of a code, such as 12A.
_WITH_UNIT = re.compile(r"(?P<number>[-+]?\d[\d.,]{0,30})(?P<unit>\s[^\W\d_][\w/]{0,11}|[a-zµ][a-z/²³]{1,5}|\s?°[CF]?)")
_FEW_VALUES = 10
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_PLAIN_MARKS = str.maketrans("\u2212\u2013\u2010\u2011", "----")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_WHOLE_WITH_POINT = re.compile(r"([-+]?\d+)(?:\.0+|,00?)")
_USUAL_GAPS = frozenset({"", "NA", "N/A", "n/a", "NULL", "null", "?", "-"})
_NO_GROUPING = str.maketrans("", "", ",. '’")


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number, or None. Thousands marks and currencies are dropped, `5%` is 0.05 and `$(5)` and `5-` are -5."""
    bare = _unwrapped(text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS))
    bare = bare.removeprefix("'")  # a spreadsheet's mark for a number kept as text
    bracketed = _BRACKETED.fullmatch(bare) if "(" in bare else None
    found = _NUMBER[decimal].fullmatch(bracketed[1].strip() if bracketed else bare)
    if found is None:
        if "-" in bare and (text == " -   " or _NO_MONEY.fullmatch(bare)):  # how accounting formats show zero
            return 0.0
        return float(bare.replace("∞", "inf")) if _INFINITY.fullmatch(bare) else None
    sign = "-" if bracketed or "-" in (found["sign"], found["inner_sign"], found["last_sign"]) else ""
    power = int(found["power"] or 0) - (2 if found["percent"] else 0)
    return float(f"{sign}0{found['whole'].translate(_NO_GROUPING)}.{found['fraction'] or 0}e{power}")


def is_number(text: str) -> bool:
    return parse_number(text) is not None or parse_number(text, ",") is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of `texts` are numbers, or None if they do not tell: `1,250` reads both ways."""
    lead = sum((parse_number(text, ".") is not None) - (parse_number(text, ",") is not None) for text in texts)
    return None if lead == 0 else "." if lead > 0 else ","


def column_decimal(texts: Sequence[str], usual: str) -> str:
    """Return a column's decimal mark: its file's `usual` one, unless a sample of its cells shows only the other."""
    other = "," if usual == "." else "."
    sample = [texts[at] for at in spread_sample(len(texts), 300)]
    if not any(other in text for text in sample):
        return usual
    shown = {decimal_mark([text]) for text in sample} - {None}
    return other if shown == {other} else usual


def read_numbers(texts: Sequence[str], decimal: str, decimal_is_sure: bool = False) -> Floats:
    """Return each text as a number, or NaN if it is not one. No text affects how another is read.

    A text that is a number under either mark, such as `1,250`, is read with `decimal`. One that is a number only under
    the other mark is read with that, unless `decimal_is_sure`.
    """
    joined = "".join(texts)
    if decimal == "." and joined.isascii() and "_" not in joined:  # Python reads 1_2 as 12
        with suppress(ValueError):
            return np.array([float("nan" if text in _USUAL_GAPS else text) for text in texts])
    other = "," if decimal == "." else "."
    usual, without_marks = _USUAL_NUMBER[decimal]

    def read(text: str) -> float | None:
        if usual.fullmatch(text):
            return float(text.translate(without_marks))
        number = parse_number(text, decimal)
        return parse_number(text, other) if number is None and not decimal_is_sure else number

    return np.array(list(map(read, texts)), dtype=float)


def truth_value(text: str) -> float | None:
    """Return 1.0 for a spelling of true, such as `TRUE`, `yes` or `1`; 0.0 for one of false; and otherwise None."""
    return TRUTH_VALUES.get(clean_value(text).lower())


def is_missing(text: str) -> bool:
    """Whether this stands for a missing number."""
    return text.strip().lower() in MISSING_IN_NUMBERS


def shared_unit(texts: Sequence[str]) -> str:
    """Return the unit that follows the numbers of a column such as `4.6 cm`, or "" if there is not just one.

    `texts` are the column's different cells. A few values serve as well as categories, so they have no unit.
    """
    sample = [texts[at].strip() for at in spread_sample(len(texts), 300).tolist()]
    filled = [text for text in sample if not is_missing(text)]
    units = []
    for text in filled:
        found = _WITH_UNIT.fullmatch(text)
        if found and not is_number(text) and is_number(found["number"]):
            units.append(found["unit"].strip())
    if len(units) <= max(_FEW_VALUES, 0.9 * len(filled)):
        return ""
    unit = max(units, key=len)  # "months" and not "month"
    return unit if set(units) <= _spellings_of_unit(unit) else ""


def without_unit(texts: Sequence[str], unit: str) -> Sequence[str]:
    """Return the texts with `unit` taken off those that are a number followed by it."""
    if not unit:
        return texts
    spellings = _spellings_of_unit(unit)
    matches = (_WITH_UNIT.fullmatch(text.strip()) for text in texts)
    return [
        found["number"] if found and found["unit"].strip() in spellings else text
        for text, found in zip(texts, matches, strict=True)
    ]


def _spellings_of_unit(unit: str) -> set[str]:
    """Return a unit and its singular. A symbol such as `ms` has none."""
    return {unit, unit.removesuffix("s")} if len(unit) > 3 else {unit}


def are_codes(texts: Sequence[str], numbers: Floats, codes: Sequence[str]) -> Bools:
    """Return which cells hold one of the `codes` for a missing value, as the same number or as the same name.

    `numbers`, (cells,), is what the `texts` read as. Cells that came as numbers have no texts.
    """
    is_code = np.isin(numbers, [number for number in map(parse_number, codes) if number is not None])
    names = {name_key(code) for code in codes if parse_number(code) is None}
    if names and texts:
        is_code |= np.array([name_key(text) in names for text in texts])
    return is_code


def is_total(text: str) -> bool:
    """Return whether `text` is a heading for a row or a column that sums up the others."""
    return _TOTAL.fullmatch(text) is not None


def clean_name(text: str) -> str:
    """A column's, a class's or a category's name, without what a spreadsheet or an editor added to it."""
    return unicodedata.normalize("NFC", without_text_mark(_unwrapped(text)))


def clean_value(text: str) -> str:
    """As `clean_name`, and `1.0` is `1`."""
    name = clean_name(text)
    whole = _WHOLE_WITH_POINT.fullmatch(name)
    return whole[1] if whole else name


def name_key(text: str) -> str:
    """What names that differ only in case, spacing, a full stop or the width of their letters have in common."""
    key = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    is_full_stop = key.endswith(".") and not re.search(r"(^|\.[^\W\d]?)\.$", key)  # not that of n.a. or of ...
    return key[:-1] if is_full_stop else key


def match_names(texts: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Return each text's position among `names`, or None.

    A text matches a name as written, as the same number, as the only one alike but for case, or as the same truth
    value where the names have one spelling of true and one of false.
    """
    found = match_labels(map(clean_name, texts), names)
    if None not in found:
        return found
    alike: dict[str, int | None] = {}
    for position, name in enumerate(names):
        key = name_key(clean_value(name))
        alike[key] = None if key in alike else position
    truths = [(TRUTH_VALUES[key], position) for key, position in alike.items() if key in TRUTH_VALUES]
    if sorted(truth for truth, _ in truths) == [0, 1]:
        position_of = dict(truths)
        alike |= {spelling: position_of[truth] for spelling, truth in TRUTH_VALUES.items()}
    return [alike.get(name_key(clean_value(text))) if at is None else at for text, at in zip(texts, found, strict=True)]


def _unwrapped(text: str) -> str:
    bare = (text if text.isprintable() else _INVISIBLE.sub("", text)).strip()
    return bare[2:-1] if bare.startswith('="') and bare.endswith('"') and bare.count('"') == 2 else bare
