"""Reading the cells that are pasted into a workbook. The operations in capitals are the spreadsheet's own functions."""

from dataclasses import dataclass

from csviz.export.expressions.columns import DateCell, NumberCell, without_signs
from csviz.export.expressions.nodes import Expression, all_of, apply, choose
from csviz.runtime.reading.encoding import Cycle
from csviz.runtime.reading.new_rows import RowReader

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

    def number(self, name: str) -> NumberCell:
        """Read a number, which as text may have a currency sign, thousands marks, a per cent sign or its unit."""
        text = self.text(name)
        bare = without_signs(name, text, self.reader, "SUBSTITUTE")

        # NUMBERVALUE takes a thousands mark or a space anywhere, and in Excel a date too, unless there is an exponent.
        decimal = self.reader.decimal_of(name)
        thousands = "," if decimal == "." else "."
        first_mark = _place_of(thousands, bare)
        is_grouped = all_of(
            [
                apply("MOD", _place_of(decimal, bare) - first_mark, 4).equals(0),
                first_mark <= 5,
                ~apply("LEFT", bare).equals("0"),
                ~_contains(bare, "e"),
            ]
        )
        is_plain = ~_contains(bare, " ") & ~bare.equals("") & (~_contains(bare, thousands) | is_grouped)
        with_exponent = choose([(_contains(bare, "e"), bare)], apply("&", bare, "e0"))
        parsed = choose([(is_plain, apply("_xlfn.NUMBERVALUE", with_exponent, decimal, thousands))], "")
        number = _number_or(name, parsed)
        return NumberCell(apply("ISNUMBER", number), apply("N", number), text)

    def date(self, name: str) -> DateCell:
        """Read a date, or text in the form 2024-03-31 with or without a time."""
        text = self.text(name)
        parsed = choose(
            [(apply("MID", text, 5, 1).equals("-"), apply("VALUE", apply("SUBSTITUTE", text, "T", " ")))], ""
        )
        serial = apply("N", _number_or(name, parsed))
        parts: dict[Cycle, Expression] = {
            "hour": apply("HOUR", serial),
            "weekday": apply("WEEKDAY", serial, _MONDAY_IS_ZERO),
            "month": apply("MONTH", serial) - 1,
        }
        return DateCell((serial >= _FIRST_DAY) & (serial <= _LAST_DAY), parts, text)


def _number_or(name: str, parsed: Expression) -> Expression:
    """Return a cell if it is a number, and otherwise what its text is `parsed` to, or "" if that fails."""
    cell = apply("column", value=name)
    return apply("IFERROR", choose([(apply("ISNUMBER", cell), cell)], parsed), "").named(f"{name} number")


def _place_of(mark: str, text: Expression) -> Expression:
    """Return where a mark first stands in a text, counting from 1, or the place after its end."""
    return apply("FIND", mark, apply("&", text, mark))


def _contains(text: Expression, mark: str) -> Expression:
    """Return the condition that a text has a mark."""
    return apply("ISNUMBER", apply("FIND", mark, text))
