"""The rows of a result as a table that can be searched and sorted."""

import operator
import re
from dataclasses import dataclass, field

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.progress import checkpoint
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Column
from csviz.experiment.result import Part, Result

COST_COLUMN = 3  # the index of the "Cost" or "Profit" column in a listing

_MAX_DECIMALS = 8
_ROWS_TO_CHOOSE_DECIMALS = 200
_DISPLAY_TOLERANCE = 5e-5  # the relative error of a number as it is shown
_COMPARISON = re.compile(r"(?P<column>.+?)\s*(?P<sign><=|>=|!=|<|>|=)\s*(?P<operand>.*)")
_INEQUALITIES = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Query:
    """Which rows to list, and in what order."""

    part: Part = "test"
    cell: tuple[int, int] | None = None  # of the confusion matrix; None for all rows
    search: str = ""  # texts or numbers in any column, and comparisons such as "amount > 5000", joined by "and"
    sort_by: int = 0  # the index of a column of the listing
    descending: bool = False
    among: frozenset[int] | None = None  # the indices in the data of the only rows to list


@dataclass(frozen=True, eq=False)
class Listing:
    """The rows that match a query, in order, with the columns to show for them."""

    rows: Ints  # indices into the data
    columns: tuple[Column, ...]  # each has a value for every row of the data
    _decimals: dict[int, int | None] = field(default_factory=dict)  # for each column that has been shown

    def text(self, line: int, column_index: int) -> str:
        """Return the text of one cell. The numbers of a column have the same decimals, so that they line up."""
        column = self.columns[column_index]
        row = self.rows[line]
        if column_index not in self._decimals:
            self._decimals[column_index] = _shared_decimals(column, self.rows)
        decimals = self._decimals[column_index]
        brief = column.brief(row)
        if not brief or not decimals or "e" in brief:
            return brief
        value = column.values[row]
        rounded = f"{value:.{decimals}f}"
        if value != 0 and float(rounded) == 0:
            return brief  # a small number must not read as zero
        return rounded


def listing_of(result: Result, query: Query) -> Listing:
    """Select and sort the rows of a result that a query asks for."""
    outcome = result.outcome(query.part)
    columns = _listing_columns(result, outcome)
    rows = outcome.rows if query.cell is None else outcome.rows_in(*query.cell)
    if query.among is not None:
        rows = rows[np.isin(rows, list(query.among))]
    for term in query.search.casefold().split(" and "):
        if term.strip():
            rows = rows[_match_term(term.strip(), columns, rows)]
    sort_column = columns[query.sort_by if query.sort_by < len(columns) else 0]
    keys = _sort_keys(sort_column, rows)
    order = np.argsort(-keys if query.descending else keys, kind="stable")
    return Listing(rows[order], columns)


def _listing_columns(result: Result, outcome: Outcome) -> tuple[Column, ...]:
    """Return the columns that describe each row's outcome, followed by the data's own."""
    data = result.data

    def for_all_rows(values: Floats | Ints) -> Floats:
        """Spread the values of the outcome's rows over all the rows of the data, with NaN for the others."""
        full = np.full(len(data), np.nan)
        full[outcome.rows] = values
        return full

    wording = result.experiment.costs.wording
    columns = [
        Column("Data row", data.row_ids.astype(float)),
        Column("Actual", data.y.astype(float), data.classes),
        Column(
            result.experiment.costs.row_heading.capitalize(),
            for_all_rows(outcome.decisions),
            result.experiment.costs.actions,
        ),
        Column(wording.noun.capitalize(), for_all_rows(wording.signed(outcome.paid))),
    ]
    multiplicities = outcome.weights * (outcome.n_cases / len(outcome))  # how often each row counts in the total cost
    if not np.allclose(multiplicities, 1):
        columns.append(Column("Counts as", for_all_rows(multiplicities)))
    return (*columns, *data.columns)


def _shared_decimals(column: Column, rows: Ints) -> int | None:
    """Return how many decimals to show for a column's values in `rows`, or None if it is not numeric."""
    if column.categories is not None:
        return None
    sample = rows[spread_sample(len(rows), _ROWS_TO_CHOOSE_DECIMALS)]
    magnitudes = np.abs(column.values[sample])
    if (magnitudes > 0).any():  # use the larger half, since the small values would need many decimals
        sample = sample[magnitudes >= np.median(magnitudes[magnitudes > 0])]
    texts = [column.brief(row) for row in sample]
    decimals = max((len(text.partition(".")[2]) for text in texts if "e" not in text), default=0)
    if decimals == 0 and (magnitudes % 1 > 0).any():
        return 2
    return min(decimals, _MAX_DECIMALS)


def _match_term(term: str, columns: tuple[Column, ...], rows: Ints) -> Bools:
    """Return which of `rows` match one search term: a comparison on a column, or else a value in any column."""
    by_name = {column.name.casefold(): column for column in columns}
    comparison = _COMPARISON.fullmatch(term)
    if comparison and comparison["column"] in by_name:
        return _compare(by_name[comparison["column"]], rows, comparison["sign"], comparison["operand"])
    matches = np.zeros(len(rows), bool)
    for column in columns:
        checkpoint()
        if column.categories is None:
            matches |= _compare(column, rows, "=", term)
        else:
            matches |= _in_categories(column, rows, [term in name.casefold() for name in column.categories])
    return matches


def _compare(column: Column, rows: Ints, sign: str, operand: str) -> Bools:
    """Return which of `rows` satisfy `column sign operand`. An empty operand stands for a missing cell."""
    if sign == "!=":
        return ~_compare(column, rows, "=", operand)
    values = column.values[rows]
    if not operand:
        return np.isnan(values) if sign == "=" else np.ones(len(rows), bool)
    if column.categories is not None:
        compare = _INEQUALITIES.get(sign, operator.eq)
        return _in_categories(column, rows, [compare(name.casefold(), operand) for name in column.categories])
    try:
        number = float(operand.replace(",", ""))
    except ValueError:
        return np.zeros(len(rows), bool)
    if sign != "=":
        return _INEQUALITIES[sign](values, number)
    is_equal_as_shown = np.isclose(values, number, rtol=_DISPLAY_TOLERANCE, atol=0) & (values % 1 != 0)
    return (values == number) | is_equal_as_shown


def _in_categories(column: Column, rows: Ints, is_wanted: list[bool]) -> Bools:
    """Return which of `rows` have a wanted category. `is_wanted` has an entry for each of the column's categories."""
    return np.isin(column.values[rows], np.flatnonzero(is_wanted))


def _sort_keys(column: Column, rows: Ints) -> Floats:
    """Return a sort key for each of `rows`. Missing cells get NaN, which sorts last in either direction."""
    values = column.values[rows]
    if column.categories is None:
        return values
    alphabetical_ranks = np.argsort(np.argsort([name.casefold() for name in column.categories]))
    codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    return np.append(alphabetical_ranks, np.nan)[codes]
