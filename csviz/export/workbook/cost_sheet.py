"""The sheet of costs and assumptions, each in a named cell that the formulas refer to."""

import re
from typing import Any

from openpyxl.utils import absolute_coordinate
from openpyxl.workbook.defined_name import DefinedName

from csviz.costs.sheet import CostSheet
from csviz.experiment.table_model import TableModel
from csviz.export.expressions.costs import EditableCosts, formula_value, multiplied_formula
from csviz.export.expressions.nodes import Expression, apply
from csviz.export.names import UniqueNames
from csviz.export.workbook.formulas import Formulas
from csviz.export.workbook.text import BOLD, LEFT, TO_FILL_IN, put_text

_MAX_NAME_LENGTH = 80
# A spreadsheet would take these for a cell's address, in either style, or for a truth value.
_RESERVED_NAME = re.compile(r"[a-z]{1,3}\d+|(r\d*)?(c\d*)?|true|false", re.IGNORECASE)


def write_costs(worksheet: Any, model: TableModel) -> EditableCosts:
    """Fill the sheet, and return the expressions that refer to its cells."""
    sheet = _NamedCells(worksheet)
    costs = model.settled
    n_cells = len(costs.actions) * len(costs.classes)
    assumptions = _write_assumptions(sheet, costs, top=n_cells + 3)

    noun = costs.wording.noun
    unit = f" ({costs.unit})" if costs.unit else ""
    headings = ["Action", "Actual class", f"{noun.capitalize()}{unit}", "Times the row's", "Name of the cell"]
    if model.surcharges is not None:
        headings += ["Surcharge, to keep the limits", "Name of the cell"]
    sheet.write_headings(1, headings)

    cells = {}
    surcharges = {}
    for row in range(2, n_cells + 2):
        action, actual = place = divmod(row - 2, len(costs.classes))
        cell = costs.cells[action][actual]
        subject = f"{costs.actions[action]}_if_{costs.classes[actual]}"
        put_text(worksheet.cell(row, 1), costs.actions[action])
        put_text(worksheet.cell(row, 2), costs.classes[actual])
        content: float | str = costs.wording.signed(cell.factor) + 0.0
        if cell.by_row:
            put_text(worksheet.cell(row, 4), str(multiplied_formula(cell)))
        elif cell.formula:
            amount = formula_value(cell.formula, assumptions, faults=None) * content
            content = f"={Formulas({}, '', None).definition(amount)}"
        named = sheet.write(row, 3, content, f"{noun}_{subject}", name_column=5)
        cells[place] = -named if costs.gains else named
        if model.surcharges is not None:
            surcharges[place] = sheet.write(row, 6, float(model.surcharges[place]), f"surcharge_{subject}", 7)
    return EditableCosts(cells, surcharges, assumptions)


class _NamedCells:
    """Writes numbers that a person may change, and names their cells."""

    def __init__(self, worksheet: Any) -> None:
        self.worksheet = worksheet
        self._names = UniqueNames()
        for letter, width in zip("ABCDEFG", [22, 30, 16, 30, 36, 28, 40], strict=True):
            worksheet.column_dimensions[letter].width = width

    def write_headings(self, row: int, headings: list[str]) -> None:
        """Write a row of headings."""
        for column, heading in enumerate(headings, start=1):
            put_text(self.worksheet.cell(row, column), heading).font = BOLD

    def write(self, row: int, column: int, content: float | str, wanted_name: str, name_column: int) -> Expression:
        """Write a number or a formula, show its name in another column, and return the reference to it."""
        word = re.sub(r"[^A-Za-z0-9]+", "_", wanted_name)[:_MAX_NAME_LENGTH]
        name = self._names.add(f"{word}_" if _RESERVED_NAME.fullmatch(word) else word)
        cell = self.worksheet.cell(row, column, content)
        cell.alignment = LEFT
        if not isinstance(content, str):
            cell.fill = TO_FILL_IN
        address = f"{self.worksheet.title}!{absolute_coordinate(cell.coordinate)}"
        self.worksheet.parent.defined_names[name] = DefinedName(name, attr_text=address)
        put_text(self.worksheet.cell(row, name_column), name)
        return apply("name", value=name)


def _write_assumptions(sheet: _NamedCells, costs: CostSheet, top: int) -> dict[str, Expression]:
    """Write the assumptions, if there are any, and return the reference to each by its name."""
    if costs.assumptions:
        sheet.write_headings(top, ["Assumption", "Meaning", "Value", "", "Name of the cell"])
    references = {}
    for row, assumption in enumerate(costs.assumptions, start=top + 1):
        put_text(sheet.worksheet.cell(row, 1), assumption.name)
        put_text(sheet.worksheet.cell(row, 2), assumption.meaning)
        references[assumption.name] = sheet.write(row, 3, assumption.value, assumption.name, name_column=5)
        if assumption.is_percentage:
            sheet.worksheet.cell(row, 3).number_format = "0.0#%"
    return references
