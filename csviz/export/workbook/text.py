"""Putting people's own text into a workbook so that it stays text, and the styles that the sheets share."""

import re
from typing import Any

from openpyxl.styles import Alignment, Font, PatternFill

BOLD = Font(name="Calibri", size=11, bold=True)
LEFT = Alignment(horizontal="left")
TO_FILL_IN = PatternFill("solid", fgColor="FFF6D9")

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_FORMAT = "@"


def printable(text: str) -> str:
    """Return a text without the control characters that a workbook cannot hold."""
    return _NOT_IN_XML.sub("", text)


def put_text(cell: Any, text: str) -> Any:
    """Fill an openpyxl cell with text, and return the cell. Even once edited, `=SUM(A1)` does not become a formula."""
    cell.value = printable(text)
    cell.data_type = "s"
    cell.number_format = _TEXT_FORMAT
    return cell
