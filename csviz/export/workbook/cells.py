"""Reading the cells that are pasted into a workbook. The operations in capitals are the spreadsheet's own functions."""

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
from csviz.export.expressions.nodes import Expression, Operand, all_of, any_of, apply, choose
from csviz.runtime.reading.encoding import Cycle
from csviz.runtime.reading.new_rows import RowReader

_MAX_DATE_LENGTH = 60
_MONDAY_IS_ZERO = 3  # the second argument of WEEKDAY
_FIRST_DAY = 61  # 1 March 1900; spreadsheet programs disagree about the days before it
_LAST_DAY = 2_958_465  # 31 December 9999


@dataclass(frozen=True)
class WorkbookCells:
    """The cells of a pasted row. A spreadsheet keeps most numbers and dates as numbers, but may hold some as text."""

    reader: RowReader

    def text(self, name: str) -> Expression:
        """Read a cell as text. An error such as #N/A is a blank, as it is in a file."""
        return apply("IFERROR", apply("TRIM", apply("&", apply("column", value=name), "")), "").named(f"{name} text")

    def name(self, name: str, characters: Mapping[str, str]) -> NameCell:
        """Read a category. A spreadsheet's TRIM also makes one space of several."""
        text = self.text(name)
        replaced = with_replacements(name, apply("SUBSTITUTE", text, apply("CHAR", 10), " "), characters, "SUBSTITUTE")
        tidied = apply("TRIM", apply("CLEAN", replaced)).named(f"{name} tidied")
        with_exponent = choose([(_contains(apply("LOWER", tidied), "e"), tidied)], apply("&", tidied, "e0"))
        is_plain = ~_contains(tidied, " ") & ~_contains(tidied, ",") & ~tidied.equals("")
        parsed = choose([(is_plain, apply("_xlfn.NUMBERVALUE", with_exponent, ".", ","))], "")
        number = _number_or(name, parsed, "as number")
        return NameCell(text, tidied, apply("ISNUMBER", number), apply("N", number))

    def number(self, name: str) -> NumberCell:
        """Read a number, which as text may have a currency sign, thousands marks, a per cent sign or its unit."""
        text = self.text(name)
        bare = without_signs(name, text, self.reader, "SUBSTITUTE")

        # NUMBERVALUE takes a thousands mark or a space anywhere, and in Excel a date too, unless there is an exponent.
        decimal = self.reader.decimal_of(name)
        thousands = "," if decimal == "." else "."
        unsigned = apply("SUBSTITUTE", apply("SUBSTITUTE", bare, "-", ""), "+", "").named(f"{name} unsigned")
        first_mark = _place_of(thousands, unsigned)
        after_group = apply("MID", unsigned, first_mark + 4, 1)
        is_grouped = all_of(
            [
                apply("MOD", _place_of(decimal, unsigned) - first_mark, 4).equals(0),
                any_of(after_group.equals(mark) for mark in ("", thousands, decimal)),
                (first_mark > 1) & (first_mark <= 4),
                ~apply("LEFT", unsigned).equals("0"),
                ~_contains(bare, "e"),
            ]
        )
        with_exponent = choose([(_contains(bare, "e"), bare)], apply("&", bare, "e0"))
        cases: list[tuple[Expression, Operand]] = [
            (_contains(bare, " ") | bare.equals(""), ""),
            (~_contains(bare, thousands) | is_grouped, apply("_xlfn.NUMBERVALUE", with_exponent, decimal, thousands)),
            (~_contains(bare, decimal), apply("_xlfn.NUMBERVALUE", with_exponent, thousands, decimal)),
        ]
        parsed = choose(cases, "")
        number = _number_or(name, parsed)
        return NumberCell(apply("ISNUMBER", number), apply("N", number), text)

    def date(self, name: str) -> DateCell:
        """Read a date, or text such as 2024-03-31 or 31/3/2024, with or without a time."""
        text = self.text(name)
        iso = _year_first(text, name in self.reader.notation.month_first).named(f"{name} iso")
        is_iso = apply("MID", iso, 5, 1).equals("-") & apply("ISNUMBER", apply("VALUE", apply("LEFT", iso, 4)))
        parsed = choose([(is_iso, apply("VALUE", apply("SUBSTITUTE", iso, "T", " ")))], "")
        serial = apply("N", _number_or(name, parsed))
        parts: dict[Cycle, Expression] = {
            "hour": apply("HOUR", serial),
            "weekday": apply("WEEKDAY", serial, _MONDAY_IS_ZERO),
            "month": apply("MONTH", serial) - 1,
        }
        return DateCell((serial >= _FIRST_DAY) & (serial <= _LAST_DAY), parts, text)


def _year_first(text: Expression, month_first: bool) -> Expression:
    """Rewrite a date such as 31/3/2024 as 2024-3-31. Any other text stays as it is."""
    slashed = apply("&", apply("SUBSTITUTE", apply("SUBSTITUTE", text, ".", "/"), "-", "/"), "//")
    first_mark = apply("FIND", "/", slashed)
    second_mark = apply("FIND", "/", slashed, first_mark + 1)
    first = apply("IFERROR", apply("VALUE", apply("LEFT", text, first_mark - 1)), 0)
    second = apply("IFERROR", apply("VALUE", apply("MID", text, first_mark + 1, second_mark - first_mark - 1)), 0)
    month, day = in_iso_order(first, second, 12, month_first)
    year = apply("MID", text, second_mark + 1, 4)
    time_of_day = apply("MID", text, second_mark + 5, _MAX_DATE_LENGTH)
    has_year_last = (first_mark <= 3) & (first > 0) & (second > 0) & apply("LEN", year).equals(4)
    return choose([(has_year_last, apply("&", year, "-", month, "-", day, time_of_day))], text)


def _number_or(name: str, parsed: Expression, step: str = "number") -> Expression:
    """Return a cell if it is a number, and otherwise what its text is `parsed` to, or "" if that fails."""
    cell = apply("column", value=name)
    return apply("IFERROR", choose([(apply("ISNUMBER", cell), cell)], parsed), "").named(f"{name} {step}")


def _place_of(mark: str, text: Expression) -> Expression:
    """Return where a mark first stands in a text, counting from 1, or the place after its end."""
    return apply("FIND", mark, apply("&", text, mark))


def _contains(text: Expression, mark: str) -> Expression:
    """Return the condition that a text has a mark."""
    return apply("ISNUMBER", apply("FIND", mark, text))
