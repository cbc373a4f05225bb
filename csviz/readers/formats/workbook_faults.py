"""Finding, in a workbook's XML, what the workbook parser shows as empty cells.

Those are errors, formulas with no saved value, and the merged ranges of an .ods file. The parser's own process imports
this module, and starts quickly only while it imports nothing heavy.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

UNSAVED = "#UNSAVED!"
# A quick search for an error or a formula without a value, which saves parsing most sheets.
_MAY_HAVE_FAULTS = re.compile(rb"""t=["']e["']|(?:</f>|<f\b[^<>]*/>)\s*+(?:<v\s*/>|<v></v>|</c>)|:f[ >]""")

CellPosition = tuple[int, int]  # row and column, from 0


@dataclass
class SheetFindings:
    """What one sheet's XML shows."""

    faults: dict[CellPosition, str] = field(default_factory=dict)  # the error, or UNSAVED
    merged: list[tuple[CellPosition, CellPosition]] = field(default_factory=list)  # first and last cells


def find_faults(archive: ZipFile, sheet: str) -> SheetFindings:
    """Search one sheet of a zipped workbook. Nothing is found in .xlsb, which is not XML."""
    members = archive.namelist()
    if "xl/workbook.xml" in members:
        return SheetFindings(_find_in_excel(archive, sheet))
    if "content.xml" in members:
        return _find_in_open_document(archive.read("content.xml"), sheet)
    return SheetFindings()


def cell_name(position: CellPosition) -> str:
    """Return a cell's name in a spreadsheet, such as B2."""
    row, column = position
    letters = ""
    remaining = column + 1
    while remaining:
        remaining, letter = divmod(remaining - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"


def _column_number(letters: str) -> int:
    """Return the number of a column such as AB, from 1."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _find_in_excel(archive: ZipFile, sheet: str) -> dict[CellPosition, str]:
    """Return the errors and the formulas with no saved value in one sheet of an .xlsx file."""
    workbook = fromstring(archive.read("xl/workbook.xml"))
    xml = _read_excel_sheet(archive, workbook, sheet)
    # Some libraries save 0 for every formula, and ask the spreadsheet to work them all out when it opens the file.
    zeros_are_placeholders = any(
        setting.get("fullCalcOnLoad") in ("1", "true") for setting in workbook.iterfind("{*}calcPr")
    )
    if not (zeros_are_placeholders and b"</f>" in xml) and not _MAY_HAVE_FAULTS.search(xml):
        return {}

    faults = {}
    zeros = []
    for position, cell in _error_and_formula_cells(xml):
        value = cell.findtext("{*}v") or ""
        if cell.get("t") == "e":
            faults[position] = value or "#N/A"
        elif cell.find("{*}f") is not None:
            if value == "0":
                zeros.append(position)
            elif value or cell.get("t") in ("str", "inlineStr"):
                zeros_are_placeholders = False
            else:
                faults[position] = UNSAVED
    if zeros_are_placeholders:
        faults.update(dict.fromkeys(zeros, UNSAVED))
    return faults


def _read_excel_sheet(archive: ZipFile, workbook: Element, sheet: str) -> bytes:
    """Return the XML of the sheet with this name."""
    sheet_element = next(element for element in workbook.iterfind(".//{*}sheet") if element.get("name") == sheet)
    relationship_id = _attributes(sheet_element)["id"]
    relationships = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in relationships if element.get("Id") == relationship_id)
    path = f"xl/{target.removeprefix('/').removeprefix('xl/')}".lower()
    return archive.read(next(name for name in archive.namelist() if name.lower() == path))


def _error_and_formula_cells(xml: bytes) -> Iterator[tuple[CellPosition, Element]]:
    """Yield the cells of an Excel sheet that hold an error or a formula."""
    row = -1
    for _, element in iterparse(BytesIO(xml)):
        if not element.tag.endswith("}row"):
            continue
        row = int(element.attrib["r"]) - 1 if "r" in element.attrib else row + 1
        for order, cell in enumerate(element):
            if cell.get("t") == "e" or (len(cell) and cell[0].tag.endswith("}f")):
                letters = cell.get("r", "").rstrip("0123456789").upper()
                column = _column_number(letters) - 1 if letters else order
                yield (row, column), cell
        element.clear()


def _find_in_open_document(xml: bytes, sheet: str) -> SheetFindings:
    """Return the faults and the merged ranges in one sheet of an .ods file."""
    findings = SheetFindings()
    if b"-spanned" not in xml and b"formula" not in xml:
        return findings
    row = 0
    is_wanted_sheet = False
    for event, element in iterparse(BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag.endswith("}table"):
            row = 0
            is_wanted_sheet = _attributes(element).get("name") == sheet
        elif event == "end" and element.tag.endswith("}table-row"):
            if is_wanted_sheet:
                _search_open_document_row(element, row, findings)
            row += int(_attributes(element).get("number-rows-repeated", 1))
            element.clear()
    return findings


def _search_open_document_row(element: Element, row: int, findings: SheetFindings) -> None:
    """Add the faults of one row, and the merged ranges that start in it, to `findings`."""
    column = 0
    for cell in element:
        attributes = _attributes(cell)
        n_rows = int(attributes.get("number-rows-spanned", 1))
        n_columns = int(attributes.get("number-columns-spanned", 1))
        if n_rows * n_columns > 1:
            findings.merged.append(((row, column), (row + n_rows - 1, column + n_columns - 1)))
        value_types = [value for name, value in cell.items() if name.endswith("}value-type")]  # in two namespaces
        if "error" in value_types or ("formula" in attributes and not value_types):
            findings.faults[row, column] = "".join(cell.itertext()).strip() or UNSAVED
        column += int(attributes.get("number-columns-repeated", 1))


def _attributes(element: Element) -> dict[str, str]:
    """Return an element's attributes by their names without namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}
