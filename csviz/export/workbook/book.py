"""Writing the workbook. Its first sheet has, from the left: the decisions, the working, and the place to paste rows.

Each row of that sheet has all its own formulas, so rows can be filled down, sorted and deleted like any others.
"""

import textwrap
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from csviz import __version__
from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import checkpoint
from csviz.experiment.table_model import TableModel
from csviz.export.expressions.columns import Problem
from csviz.export.expressions.decision import RowModel
from csviz.export.expressions.nodes import Expression, any_of, apply, choose, name_of, steps_of
from csviz.export.names import UniqueNames
from csviz.export.workbook.cells import WorkbookCells
from csviz.export.workbook.cost_sheet import write_costs
from csviz.export.workbook.formulas import REPEATS_OPERANDS, ROW, Formulas
from csviz.export.workbook.rule_sheet import RuleSheet
from csviz.export.workbook.text import BOLD, TO_FILL_IN, put_text
from csviz.runtime.reading.cells import name_key
from csviz.runtime.reading.new_rows import TOTALS_ROW

DEFAULT_ROWS = 2000

_MAX_FORMULAS = 200_000  # a model with much working gets fewer rows, so that its workbook opens quickly
_MIN_PASTED_COLUMNS = 300
_PROBLEMS_PER_STEP = 40
_TOTAL_WORDS = ("total", "totals", "grand total", "subtotal", "sum")
# Excel's limits.
_MAX_FORMULA_LENGTH = 8192
_MAX_NESTING = 64
_MAX_ARGUMENTS = 255

_MONOSPACE = Font(name="Courier New", size=10)
_RESULT_FILL = PatternFill("solid", fgColor="DDEBF7")
_WORKING_FILL = PatternFill("solid", fgColor="EDEDED")

_ABOUT = """\
A cost-sensitive classifier ({title}), exported by csviz {version}.
Rows: paste your rows under the yellow headings. Or paste a whole table, with its headings, at {first_cell}: \
its columns may be in any order, and may include others.
Each row's decision is in column A. If a row cannot be decided, column B says why.
The formulas reach row {last_row:,}. For more, select the last row from A to {last_letter}, and fill down.
The working of each row is in the hidden columns after B. Click the + above the headings to see it.
Costs: change a yellow cell, and the decisions follow. The rule is not trained again, and limits are not searched for \
again, so after a change a limit may no longer hold.
Rule: the tables that the formulas look up."""


def export_workbook(model: TableModel, path: PathLike, n_rows: int | None = None) -> list[str]:
    """Write a model as a workbook, and return notes on using it. By default it has formulas for `DEFAULT_ROWS` rows."""
    book = Workbook()
    rows_sheet = book.active
    rows_sheet.title = "Rows"
    editable = write_costs(book.create_sheet("Costs"), model)
    tables = RuleSheet(book.create_sheet("Rule"))
    names = [feature.name for feature in model.inputs]

    row_model = RowModel.of(model, WorkbookCells(model.reader), editable)
    results = _results(row_model)
    steps = [*results, *(step for step in steps_of(results, REPEATS_OPERANDS) if _is_working(step, results))]
    first = get_column_letter(len(steps) + 1)
    last = get_column_letter(len(steps) + max(_MIN_PASTED_COLUMNS, 2 * len(names)))
    tables.add_columns(names, f"Rows!${first}$1:${last}$1")
    letters = {step: get_column_letter(column) for column, step in enumerate(steps, start=1)}
    formulas = Formulas(letters, f"${first}{ROW}:${last}{ROW}", tables)
    for step in steps:  # the rule's own tables go before those for reading cells
        if step.operation == "lookup":
            tables.entries_of(step)
    definitions = [_checked(formulas.definition(step)) for step in steps]

    n_rows = n_rows or max(1, min(DEFAULT_ROWS, _MAX_FORMULAS // len(steps)))
    _write_headings(rows_sheet, steps, names)
    for row in range(2, n_rows + 2):
        checkpoint()
        rows_sheet.append(["=" + definition.replace(ROW, str(row)) for definition in definitions])
    about = _ABOUT.format(
        title=model.kind.title.lower(),
        version=__version__,
        first_cell=f"{first}1",
        last_row=n_rows + 1,
        last_letter=letters[steps[-1]],
    )
    _write_about(book.create_sheet("About"), about.splitlines(), model.printed_rule())
    with atomic_write(path) as stream:
        book.save(stream)
    return [
        f"Paste a table, with its headings, at {first}1. There are formulas for {n_rows:,} rows; fill down for more."
    ]


def _is_working(step: Expression, results: Sequence[Expression]) -> bool:
    """Return whether a step gets a column among the working. Cheap functions are repeated instead."""
    return step not in results and (bool(step.label) or step.operation not in ("ISNUMBER", "N", "FIND", "-"))


def _results(row_model: RowModel) -> list[Expression]:
    """Return the decision and the problem. Both are empty for a row into which nothing has been pasted."""
    problems = [*row_model.problems, Problem(_is_totals_row(row_model), TOTALS_ROW)]
    groups = [problems[start : start + _PROBLEMS_PER_STEP] for start in range(0, len(problems), _PROBLEMS_PER_STEP)]
    causes = apply("&", "", *(_causes(group).named("problems found") for group in groups))
    is_unused = apply("COUNTA", apply("pasted row")).equals(0)
    lacks_column = apply("MIN", apply("positions")).equals(0)
    cases = [(is_unused, ""), (lacks_column, "a column is missing: see the sheet Rule")]
    problem = choose(cases, apply("MID", causes, 3, 500)).named("problem")
    decision = choose([(is_unused | ~problem.equals(""), "")], row_model.action()).named("decision")
    return [decision, problem]


def _is_totals_row(row_model: RowModel) -> Expression:
    """Return the condition that a row starts with a word such as Total, and that nothing marks it as a real row."""
    columns = row_model.columns.values()
    known_words = {name_key(name) for column in columns for name in column.feature.categories or ()}
    first_cell = apply("IFERROR", apply("LOWER", apply("TRIM", apply("INDEX", apply("pasted row"), 1, 1))), "")
    heading = first_cell.named("first cell")
    has_gaps = any_of(column.is_blank for column in columns)
    has_known_category = any_of(column.levels[0].index >= 0 for column in columns if column.feature.categories)
    says_total = any_of(heading.equals(word) for word in _TOTAL_WORDS if word not in known_words)
    return says_total & (has_gaps | ~has_known_category)


def _causes(problems: Sequence[Problem]) -> Expression:
    """Return the causes of those problems that a row has, each after a semicolon."""
    return apply("&", *(choose([(problem.condition, f"; {problem.cause}")], "") for problem in problems))


def _checked(formula: str) -> str:
    """Return a formula, or raise `InputError` if it is more than a spreadsheet takes."""
    outside_text = "".join(formula.split('"')[::2])
    nesting = max(accumulate((sign == "(") - (sign == ")") for sign in outside_text), default=0)
    length = len(formula.replace(ROW, "1000000"))
    if length > _MAX_FORMULA_LENGTH or nesting > _MAX_NESTING or _most_arguments(outside_text) > _MAX_ARGUMENTS:
        raise InputError(
            "This model has too many columns, leaves or actions for a spreadsheet's formulas. Train a smaller one, or "
            "export it as SQL (.sql), ONNX (.onnx) or Python (.py)."
        )
    return formula


def _most_arguments(formula: str) -> int:
    """Return the largest number of arguments that a function has, in a formula without text."""
    open_calls = [1]
    most = 1
    for sign in formula:
        if sign == "(":
            open_calls.append(1)
        elif sign == ",":
            open_calls[-1] += 1
        elif sign == ")":
            most = max(most, open_calls.pop())
    return most


def _write_headings(worksheet: Any, steps: Sequence[Expression], names: Sequence[str]) -> None:
    """Write the first row, and fold the working away."""
    unique = UniqueNames(taken=names)
    headings = [(unique.add(name_of(step), " "), _WORKING_FILL) for step in steps]
    headings[:2] = [(heading, _RESULT_FILL) for heading, _ in headings[:2]]
    headings += [(name, TO_FILL_IN) for name in names]
    for column, (heading, fill) in enumerate(headings, start=1):
        cell = put_text(worksheet.cell(1, column), heading)
        cell.font = BOLD
        cell.fill = fill
        dimensions = worksheet.column_dimensions[get_column_letter(column)]
        dimensions.width = 28 if column == 2 else min(30, max(14, len(heading) + 3))
        if fill is _WORKING_FILL:
            dimensions.outlineLevel = 1
            dimensions.hidden = True
    worksheet.column_dimensions[get_column_letter(len(steps) + 1)].collapsed = True
    worksheet.freeze_panes = "B2"


def _write_about(worksheet: Any, paragraphs: Sequence[str], rule: str) -> None:
    """Write some paragraphs and then the printed rule, with a line in each row."""
    worksheet.sheet_view.showGridLines = False
    lines = [line for paragraph in paragraphs for line in [*textwrap.wrap(paragraph, 110), ""]]
    for row, line in enumerate(lines, start=1):
        worksheet.cell(row, 1, line)
    worksheet.cell(1, 1).font = BOLD
    if rule:
        worksheet.cell(len(lines) + 1, 1, "The rule, at the costs that it was exported with").font = BOLD
        for row, line in enumerate(rule.splitlines(), start=len(lines) + 2):
            put_text(worksheet.cell(row, 1), line).font = _MONOSPACE
