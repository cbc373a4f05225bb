"""Expressions as spreadsheet formulas. They use only functions that Excel 2013 and LibreOffice both have."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from csviz.export.expressions.nodes import Edges, Expression, Spellings
from csviz.export.workbook.text import printable
from csviz.runtime.text import exact_number

ROW = "\0"  # stands for the row's number; `printable` keeps it out of all text
REPEATS_OPERANDS = ("match",)
WORD_SEPARATOR = "|"

_PRECEDENCES = {"<": 1, "<=": 1, "=": 1, "&": 2, "+": 3, "-": 3, "*": 4, "/": 4}
_TIGHTEST = 5


class Tables(Protocol):
    """Where the numbers and names of a rule are kept. Each method returns a reference to cells."""

    def positions(self) -> str:
        """Return the range of every column's place among the pasted ones."""

    def position_of(self, column: str) -> str:
        """Return the cell that finds a column among the pasted ones."""

    def entries_of(self, lookup: Expression) -> str:
        """Return the range of a lookup's entries."""

    def edges_of(self, count: Expression) -> str:
        """Return the range of the edges that a number is counted against."""

    def spellings_of(self, label: str, numbers: Mapping[str, int]) -> tuple[str, str]:
        """Return the range of some texts, and that of the numbers which they stand for."""

    def words_of(self, words: tuple[str, ...]) -> str:
        """Return the cell that holds some words between `WORD_SEPARATOR`s."""


@dataclass(frozen=True)
class Formulas:
    """Writes expressions as formulas, without the `=`, in which a step is a reference to its cell in the same row."""

    letters: Mapping[Expression, str]  # the column of each step
    pasted_row: str  # the range of one row's pasted cells
    tables: Tables | None  # None for formulas that need none

    def reference(self, expression: Expression, min_precedence: int = 0) -> str:
        """Return a step's cell, or else the definition, in brackets if it binds more loosely than `min_precedence`."""
        if expression in self.letters:
            return f"{self.letters[expression]}{ROW}"
        text = self.definition(expression)
        return text if _PRECEDENCES.get(expression.operation, _TIGHTEST) >= min_precedence else f"({text})"

    def definition(self, expression: Expression) -> str:
        """Return the formula that works an expression out."""
        operation = expression.operation
        if operation == "constant":
            return _literal(expression.value)
        if operation == "name":
            return str(expression.value)
        if operation == "pasted row":
            return self.pasted_row
        if operation in ("positions", "column", "lookup", "count", "match", "word"):
            return self._from_tables(expression)
        if operation in _PRECEDENCES:
            first, *others = expression.operands
            precedence = _PRECEDENCES[operation]
            terms = [self.reference(first, precedence), *(self.reference(other, precedence + 1) for other in others)]
            return operation.join(terms)
        if operation == "negate":
            return f"-{self.reference(expression.operands[0], _TIGHTEST)}"

        operands = [self.reference(operand) for operand in expression.operands]
        if operation == "choose":
            cases = [f"IF({operands[place]},{operands[place + 1]}," for place in range(0, len(operands) - 1, 2)]
            return "".join([*cases, operands[-1], ")" * len(cases)])
        function = operation.upper() if operation.islower() else operation
        return f"{function}({','.join(operands)})"

    def _from_tables(self, expression: Expression) -> str:
        """Return the formula of an operation that refers to the rule's cells."""
        assert self.tables is not None
        if expression.operation == "positions":
            return self.tables.positions()
        if expression.operation == "column":
            return f"INDEX({self.pasted_row},1,{self.tables.position_of(expression.value)})"
        subject = expression.operands[0]
        if expression.operation == "lookup":
            place = f"{self.reference(subject, _PRECEDENCES['+'])}{1 - expression.value.first:+}"
            return f"INDEX({self.tables.entries_of(expression)},{place})"
        if expression.operation == "count":
            edges: Edges = expression.value
            comparison = "<=" if edges.inclusive else "<"
            return f"SUMPRODUCT(--({self.tables.edges_of(expression)}{comparison}{self.reference(subject, 2)}))"
        text = self.reference(subject, _TIGHTEST)
        if expression.operation == "word":
            delimited = f'"{WORD_SEPARATOR}"&LOWER({text})&"{WORD_SEPARATOR}"'
            return f"ISNUMBER(FIND({delimited},{self.tables.words_of(expression.value)}))"

        # MATCH would take * and ? in a text for wildcards.
        spellings: Spellings = expression.value
        folded = f'LOWER(IF(RIGHT({text})=".",LEFT({text},LEN({text})-1),{text}))'
        formula = self.reference(expression.operands[1])
        searches = [(spellings.loose, folded), (spellings.exact, text)]
        if any(key.endswith(".") for key in spellings.loose):  # such as u.s.
            searches.insert(1, (spellings.loose, f"LOWER({text})"))
        for numbers, sought in searches:
            if numbers:
                texts, values = self.tables.spellings_of(expression.label, numbers)
                is_found = f"--EXACT({texts},{sought})"
                formula = f"IF(SUMPRODUCT({is_found})>0,SUMPRODUCT({is_found},{values}),{formula})"
        return formula


def _literal(value: bool | float | str) -> str:
    """Return a constant as a formula writes it."""
    if isinstance(value, str):
        return '"' + printable(value).replace('"', '""') + '"'
    if isinstance(value, bool):
        return "TRUE()" if value else "FALSE()"
    return exact_number(value).upper()
