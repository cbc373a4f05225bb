"""Single cells as people type them: numbers, and the many ways to say "missing"."""

import re
from collections.abc import Iterable

# Spreadsheet errors and blanks never name a class or a category. The words might.
NEVER_A_NAME = frozenset(
    {"", "?", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#n/d", "#n/b", "<na>", "\\n"}
)
MISSING_IN_TEXT = NEVER_A_NAME | {"na", "n/a", "n.a.", "nan", "null", "nat"}
MISSING_IN_NUMBERS = MISSING_IN_TEXT | {"none", "nil", "missing", "unknown", "-", "--", "–", "—", ".", "..", "-nan"}

_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫₴₦฿¢￥]|kr\.?|zł|Kč|Ft|Rs\.?|DM"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR)"
)


def _number_pattern(point: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?) ?(?:{_CURRENCY} ?(?P<inner_sign>-?))?"
        rf"(?=[{point}]?\d)(?P<whole>{grouped}|\d*)(?:[{point}](?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d{{1,4}}))?"
        rf" ?(?:(?P<percent>%)|{_CURRENCY})?",
        re.ASCII,
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_PLAIN_MARKS = str.maketrans("\u2212\u2013\u00a0\u202f\u2009", "--   ")
_NO_GROUPING = str.maketrans("", "", ",. '’")


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number, or None. Thousands marks and currency signs are dropped, `5%` is 0.05 and `(5)` is -5."""
    bare = text.translate(_PLAIN_MARKS).strip()
    bracketed = bare.startswith("(") and bare.endswith(")")
    found = _NUMBER[decimal].fullmatch(bare[1:-1].strip() if bracketed else bare)
    if found is None:
        return float(bare.replace("∞", "inf")) if _INFINITY.fullmatch(bare) else None
    sign = "-" if bracketed or "-" in (found["sign"], found["inner_sign"]) else ""
    power = int(found["power"] or 0) - (2 if found["percent"] else 0)
    return float(f"{sign}0{found['whole'].translate(_NO_GROUPING)}.{found['fraction'] or 0}e{power}")


def is_number(text: str) -> bool:
    return parse_number(text) is not None or parse_number(text, ",") is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of `texts` are numbers, or None if they do not tell: `1,250` reads both ways."""
    lead = sum((parse_number(text, ".") is not None) - (parse_number(text, ",") is not None) for text in texts)
    return None if lead == 0 else "." if lead > 0 else ","


def name_key(text: str) -> str:
    """What names that differ only in case or spacing have in common."""
    return " ".join(text.split()).casefold()
