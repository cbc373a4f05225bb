"""What the workbook parser shows as empty cells: errors, formulas with no saved value, and .ods merged ranges.

The parser's own process imports this, and starts quickly only while this imports nothing heavy.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

UNSAVED = "#UNSAVED!"
_MAY_HAVE_FAULTS = re.compile(rb"""t=["']e["']|(?:</f>|<f\b[^<>]*/>)\s*+(?:<v\s*/>|<v></v>|</c>)|:f[ >]""")

Place = tuple[int, int]  # row and column, from 0


@dataclass
class Found:
    faults: dict[Place, str] = field(default_factory=dict)  # the error, or UNSAVED
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def find_faults(archive: ZipFile, sheet: str) -> Found:
    """Nothing is found in .xlsb."""
    if "xl/workbook.xml" in archive.namelist():
        return Found(_in_excel(archive, sheet))
    return _in_open_document(archive.read("content.xml"), sheet) if "content.xml" in archive.namelist() else Found()


def cell_name(place: Place) -> str:
    letters, column = "", place[1] + 1
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{place[0] + 1}"


def _in_excel(archive: ZipFile, sheet: str) -> dict[Place, str]:
    book, links = (fromstring(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels"))
    link = next(_attributes(one)["id"] for one in book.iterfind(".//{*}sheet") if one.get("name") == sheet)
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    path = f"xl/{target.removeprefix('/').removeprefix('xl/')}".lower()
    xml = archive.read(next(name for name in archive.namelist() if name.lower() == path))
    # Some libraries save 0 for every formula, and ask the spreadsheet to work them all out when it opens the file.
    zeros_stand_in = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr"))
    if not (zeros_stand_in and b"</f>" in xml) and not _MAY_HAVE_FAULTS.search(xml):
        return {}
    faults, zeros = {}, []
    for place, cell in _excel_cells(xml):
        value = cell.findtext("{*}v") or ""
        if cell.get("t") == "e":
            faults[place] = value or "#N/A"
        elif cell.find("{*}f") is not None:
            if value == "0":
                zeros.append(place)
            elif value or cell.get("t") in ("str", "inlineStr"):
                zeros_stand_in = False
            else:
                faults[place] = UNSAVED
    return faults | dict.fromkeys(zeros if zeros_stand_in else (), UNSAVED)


def _excel_cells(xml: bytes) -> Iterator[tuple[Place, Element]]:
    """Those that hold an error or a formula."""
    row = -1
    for _, element in iterparse(BytesIO(xml)):
        if element.tag.endswith("}row"):
            row = int(element.get("r", row + 2)) - 1
            for position, cell in enumerate(element):
                if cell.get("t") == "e" or (len(cell) and cell[0].tag.endswith("}f")):
                    letters = cell.get("r", "").rstrip("0123456789").upper()
                    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
                    yield (row, column - 1 if letters else position), cell
            element.clear()


def _in_open_document(xml: bytes, sheet: str) -> Found:
    found, row, is_ours = Found(), 0, False
    if b"-spanned" not in xml and b"formula" not in xml:
        return found
    for event, element in iterparse(BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag.endswith("}table"):
            row, is_ours = 0, _attributes(element).get("name") == sheet
        elif event == "end" and element.tag.endswith("}table-row"):
            column = 0
            for cell in element if is_ours else ():
                said = _attributes(cell)
                rows, columns = (int(said.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if rows * columns > 1:
                    found.merged.append(((row, column), (row + rows - 1, column + columns - 1)))
                kinds = [kind for name, kind in cell.items() if name.endswith("}value-type")]
                if "error" in kinds or ("formula" in said and not kinds):
                    found.faults[row, column] = "".join(cell.itertext()).strip() or UNSAVED
                column += int(said.get("number-columns-repeated", 1))
            row += int(_attributes(element).get("number-rows-repeated", 1))
            element.clear()
    return found


def _attributes(element: Element) -> dict[str, Any]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}
