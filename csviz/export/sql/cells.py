"""Reading a cell in SQL, whatever type its column has.

A cast that fails stops a query in PostgreSQL and gives 0 in SQLite, and the two share no regular expressions. So each
cell is first taken as text, and is tested with the few string functions that all engines have. The operations whose
names are in capitals are SQL's own.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from csviz.export.expressions.columns import (
    DateCell,
    NameCell,
    NumberCell,
    in_iso_order,
    with_replacements,
    without_signs,
)
from csviz.export.expressions.nodes import NEVER, Expression, Operand, all_of, any_of, apply, choose, lookup
from csviz.runtime.reading.cells import name_key
from csviz.runtime.reading.encoding import Cycle, Input
from csviz.runtime.reading.new_rows import RowReader

_IS_SQLITE = apply("LIKE", "a", "A")  # only its LIKE ignores case
_DIGITS = "0123456789"
_MAX_DATE_LENGTH = 60
_RUNS_OF_SPACES = (8, 4, 2, 2)  # replacing each in turn by one space shortens any run of up to 38
_DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
# The weekday, from Monday, of the day before each month in a year that is a multiple of 400. January and February
# count as the last months of the year before, so that a leap day comes at the end.
_WEEKDAY_OFFSETS = [6, 2, 1, 4, 6, 2, 4, 0, 3, 5, 1, 3]


@dataclass(frozen=True)
class SqlCells:
    """The cells of a row of a table in a database."""

    reader: RowReader
    may_be_sqlite: bool
    can_tell_text: bool  # whether the engine is one on which `_is_text` works

    def text(self, name: str) -> Expression:
        """Read a cell as text, which is empty for NULL."""
        as_text = apply("TEXT", apply("column", value=name))
        return apply("COALESCE", apply("TRIM", as_text), "").named(f"{name} text")

    def name(self, name: str, characters: Mapping[str, str]) -> NameCell:
        """Read a category, without a control character at its end, such as what is left of a line's ending."""
        text = self.text(name)
        length = apply("LENGTH", text)
        ends_in_control = (length > 0) & (_substring(text, length, 1) < " ")
        tidied = choose([(ends_in_control, apply("SUBSTRING", text, 1, length - 1))], text)
        tidied = with_replacements(name, tidied, characters, "REPLACE")
        if any(" " in name_key(category) for category in self._feature(name).categories or ()):
            for n_spaces in _RUNS_OF_SPACES:
                tidied = apply("REPLACE", tidied, " " * n_spaces, " ")
        tidied = apply("LOWER", apply("TRIM", tidied)).named(f"{name} tidied")
        number = apply("ONLY IF", _is_plain_number(tidied), apply("DOUBLE", tidied)).named(f"{name} as number")
        return NameCell(text, tidied, ~apply("IS NULL", number), number)

    def number(self, name: str) -> NumberCell:
        """Read a number, which as text may have a currency sign, thousands marks, a per cent sign or its unit."""
        text = self.text(name)
        bare = without_signs(name, text, self.reader, "REPLACE")
        plain = self._with_decimal_point(name, bare, text).named(f"{name} plain")
        number = apply("DOUBLE", plain)

        if self.may_be_sqlite and not self._may_be_boolean(name):
            # SQLite writes only 15 digits as text. The others write a number exactly, and write a single-precision
            # 0.35 as 0.35, which a cast would make 0.3499999940.
            direct = apply("DOUBLE", apply("column", value=name))
            number = choose([(_IS_SQLITE & plain.equals(text), direct)], number)
        number = apply("ONLY IF", _is_plain_number(plain), number).named(f"{name} number")
        return NumberCell(~apply("IS NULL", number), number, text)

    def date(self, name: str) -> DateCell:
        """Read a date or a timestamp, or text such as 2024-03-31 or 31/3/2024, with or without a time."""
        written = self.text(name)
        text = _year_first(written, name in self.reader.notation.month_first).named(f"{name} iso")
        has_time = _is_like(text, "____-__-__ __:__%", "____-__-__T__:__%") & ~_is_like(apply("LOWER", text), "%m%")
        day_digits = apply("||", *(_substring(text, start, length) for start, length in [(1, 4), (6, 2), (9, 2)]))
        cases = [
            (_is_like(text, "____-__-__"), apply("||", day_digits, "00")),
            (has_time, apply("||", day_digits, _substring(text, 12, 2))),
        ]
        digits = choose(cases, "none").named(f"{name} digits")
        has_digits = apply("LTRIM", digits, _DIGITS).equals("")

        def field(label: str, start: int, length: int) -> Expression:
            """Return some of the digits as a whole number, or 0 if there is no date."""
            return apply("INTEGER", choose([(has_digits, _substring(digits, start, length))], "0")).named(label)

        year = field(f"{name} year", 1, 4)
        month = field(f"{name} month number", 5, 2)
        day = field(f"{name} day", 7, 2)
        hour = field(f"{name} hour number", 9, 2)
        is_leap = apply("%", year, 400).equals(0) | (apply("%", year, 4).equals(0) & ~apply("%", year, 100).equals(0))
        n_days = choose([(month.equals(2) & is_leap, 29)], lookup(month, _DAYS_IN_MONTH, first=1))
        is_date = all_of([year >= 1, month >= 1, month <= 12, day >= 1, day <= n_days, hour <= 23])

        # Gauss's formula, which needs no division.
        march_year = choose([(month <= 2, year - 1)], year)
        year_shift = apply("%", march_year, 4) * 5 + apply("%", march_year, 100) * 4 + apply("%", march_year, 400) * 6
        weekday = apply("%", year_shift + lookup(month, _WEEKDAY_OFFSETS, first=1) + day, 7)
        parts: dict[Cycle, Expression] = {"hour": hour, "weekday": weekday, "month": month - 1}
        return DateCell(is_date, parts, written)

    def _feature(self, name: str) -> Input:
        """Return one of the model's columns."""
        return next(feature for feature in self.reader.inputs if feature.name == name)

    def _may_be_boolean(self, name: str) -> bool:
        """Return whether a column may be of booleans, which PostgreSQL cannot cast to numbers or compare with them."""
        return self.reader.is_flag(self._feature(name))

    def _is_text(self, name: str) -> Expression:
        """Return the condition that a cell which looks like a plain number is stored as text.

        The engines share no function that gives a type. DuckDB and PostgreSQL give a literal the type of the column
        beside it, so that 00 stays as it is only beside text. SQLite sorts every number before any text.
        """
        if not self.can_tell_text or self._may_be_boolean(name):
            return NEVER
        cell = apply("column", value=name)
        keeps_zeros = apply("TEXT", apply("IN ITS TYPE", cell, "00")).equals("00")
        if not self.may_be_sqlite:
            return keeps_zeros
        sorts_as_text = (apply("COALESCE", cell, "0") >= "+0") | _is_like(apply("TEXT", cell), " %")
        return keeps_zeros & (~_IS_SQLITE | sorts_as_text)

    def _with_decimal_point(self, name: str, bare: Expression, text: Expression) -> Expression:
        """Return a number's text without its thousands marks, and with a point as its decimal mark."""
        decimal = self.reader.decimal_of(name)
        thousands = "," if decimal == "." else "."
        unsigned = apply("LTRIM", bare, "+-")
        after_digits = apply("LTRIM", unsigned, _DIGITS)
        group = f"{thousands}___"
        conditions = [
            _is_like(after_digits, group, f"{group}{decimal}%", f"{group}{group}%"),
            apply("IN", apply("LENGTH", unsigned) - apply("LENGTH", after_digits), 1, 2, 3),
            ~_is_like(unsigned, "0%", f"%{thousands}_e%"),
        ]
        if thousands == ".":  # a numeric column's 1.125 must not become 1125
            conditions.append(~bare.equals(text) | _is_like(bare, "%,%", "%.%.%") | self._is_text(name))
        ungrouped = choose([(all_of(conditions), apply("REPLACE", bare, thousands, ""))], bare)
        return apply("REPLACE", ungrouped, ",", ".")


def _year_first(text: Expression, month_first: bool) -> Expression:
    """Rewrite a date such as 31/3/2024 as 2024-03-31. Any other text stays as it is."""
    rest = text
    numbers = []
    conditions = []
    for _ in ("first", "second"):
        after = apply("LTRIM", rest, _DIGITS)
        n_digits = apply("LENGTH", rest) - apply("LENGTH", after)
        numbers.append(_substring(apply("||", "0", rest), n_digits, 2))
        conditions += [apply("IN", n_digits, 1, 2), apply("IN", _substring(after, 1, 1), "/", ".", "-")]
        rest = _substring(after, 2, _MAX_DATE_LENGTH)
    month, day = in_iso_order(numbers[0], numbers[1], "12", month_first)
    iso = apply("||", _substring(rest, 1, 4), "-", month, "-", day, _substring(rest, 5, _MAX_DATE_LENGTH))
    return choose([(all_of(conditions), iso)], text)


def _is_plain_number(text: Expression) -> Expression:
    """Return the condition that a lower-case text is a number such as -1.5e-07, which every engine can cast."""
    unsigned = apply("LTRIM", text, "+-")
    exponent = apply("RTRIM", apply("LTRIM", unsigned, f"{_DIGITS}."), _DIGITS)
    power = apply("LTRIM", apply("LTRIM", unsigned, f"{_DIGITS}."), "e+-")
    first_digit = _substring(apply("LTRIM", unsigned, "."), 1, 1)
    return all_of(
        [
            apply("IN", exponent, "", "e", "e-", "e+"),
            ~apply("LTRIM", first_digit, _DIGITS).equals(first_digit),
            apply("RTRIM", text, "e+-").equals(text),
            ~_is_like(text, "%.%.%"),
            ~_is_like(power, "____%") & (~_is_like(power, "___") | (power < "300")),  # PostgreSQL stops at 1e999
            apply("LENGTH", text) - apply("LENGTH", unsigned) <= 1,
        ]
    )


def _is_like(text: Expression, *patterns: str) -> Expression:
    """Return the condition that a text matches one of some patterns of LIKE."""
    return any_of(apply("LIKE", text, pattern) for pattern in patterns)


def _substring(text: Operand, start: Operand, length: int) -> Expression:
    """Return a part of a text, whose first character is at 1."""
    return apply("SUBSTRING", text, start, length)
