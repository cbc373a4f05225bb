"""A result's rows as a table that can be searched and sorted."""

import operator
import re
from dataclasses import dataclass, field

import numpy as np

from csviz.common.arrays import Bools, Ints, spread_sample
from csviz.common.progress import checkpoint
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Column
from csviz.experiment.result import Part, Result

COST = 3  # its place among the columns

_MOST_DECIMALS = 8
_COMPARISON = re.compile(r"(.+?)\s*(<=|>=|!=|<|>|=)\s*(.*)")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Query:
    part: Part = "test"
    cell: tuple[int, int] | None = None  # of the confusion matrix; None for all rows
    search: str = ""  # texts or numbers in any column, and comparisons such as "amount > 5000", joined by "and"
    sort_by: int = 0
    descending: bool = False


@dataclass(frozen=True, eq=False)
class Listing:
    rows: Ints  # positions in the data
    columns: tuple[Column, ...]  # with a value for every row of the data
    _decimals: dict[int, int | None] = field(default_factory=dict)

    def text(self, line: int, at: int) -> str:
        """A cell. The numbers of a column have the same decimals, so that they line up."""
        column, row = self.columns[at], self.rows[line]
        if at not in self._decimals:
            self._decimals[at] = _shared_decimals(column, self.rows)
        brief, decimals = column.brief(row), self._decimals[at]
        if not (brief and decimals) or "e" in brief:
            return brief
        rounded = f"{column.values[row]:.{decimals}f}"
        return rounded if float(rounded) or not column.values[row] else brief  # a small number must not read as zero


def _shared_decimals(column: Column, rows: Ints) -> int | None:
    if column.categories is not None:
        return None
    some = rows[spread_sample(len(rows), 200)]
    sizes = np.abs(column.values[some])
    larger = some[sizes >= np.median(sizes[sizes > 0])] if (sizes > 0).any() else some  # the small ones would need many
    places = [len(text.partition(".")[2]) for text in map(column.brief, larger) if "e" not in text]
    has_fractions = bool((sizes % 1 > 0).any())
    return min(max(places, default=0) or 2 * has_fractions, _MOST_DECIMALS)


def listing_of(result: Result, query: Query) -> Listing:
    data, outcome, actions = result.data, result.outcome(query.part), result.experiment.costs.actions
    decisions, paid = np.full((2, len(data)), np.nan)
    decisions[outcome.rows], paid[outcome.rows] = outcome.decisions, outcome.paid
    columns = (
        Column("Data row", data.row_ids.astype(float)),
        Column("Actual", data.y.astype(float), data.classes),
        Column("Predicted", decisions, actions),
        Column("Cost", paid),
        *_weight_column(outcome, len(data)),
        *data.columns,
    )
    rows = outcome.rows if query.cell is None else outcome.rows_in(*query.cell)
    for term in filter(None, map(str.strip, query.search.casefold().split(" and "))):
        rows = rows[_found(term, columns, rows)]
    keys = _sort_keys(columns[query.sort_by if query.sort_by < len(columns) else 0], rows)
    return Listing(rows[np.argsort(-keys if query.descending else keys, kind="stable")], columns)


def _weight_column(outcome: Outcome, n_rows: int) -> list[Column]:
    """Return a column of how many times each row's cost counts in the total, unless every row counts once."""
    counted_as = outcome.weights * (outcome.n_cases / len(outcome))
    if np.allclose(counted_as, 1):
        return []
    values = np.full(n_rows, np.nan)
    values[outcome.rows] = counted_as
    return [Column("Counts as", values)]


def _found(term: str, columns: tuple[Column, ...], rows: Ints) -> Bools:
    named = {column.name.casefold(): column for column in columns}
    if (parts := _COMPARISON.fullmatch(term)) and parts[1] in named:
        return _compared(named[parts[1]], rows, parts[2], parts[3])
    found = np.zeros(len(rows), bool)
    for column in columns:
        checkpoint()
        if column.categories is None:
            found |= _compared(column, rows, "=", term)
        else:
            found |= _having(column, rows, [term in name.casefold() for name in column.categories])
    return found


def _compared(column: Column, rows: Ints, sign: str, wanted: str) -> Bools:
    """Nothing after the sign stands for a missing cell."""
    values = column.values[rows]
    if sign == "!=":
        return ~_compared(column, rows, "=", wanted)
    if not wanted:
        return np.isnan(values) | (sign != "=")
    if column.categories is not None:
        holds = _ORDERS.get(sign, operator.eq)
        return _having(column, rows, [holds(name.casefold(), wanted) for name in column.categories])
    try:
        number = float(wanted.replace(",", ""))
    except ValueError:
        return np.zeros(len(rows), bool)
    if sign != "=":
        return _ORDERS[sign](values, number)
    return (values == number) | (np.isclose(values, number, rtol=5e-5, atol=0) & (values % 1 != 0))  # as it is shown


def _having(column: Column, rows: Ints, is_wanted: list[bool]) -> Bools:
    return np.isin(column.values[rows], np.flatnonzero(is_wanted))


def _sort_keys(column: Column, rows: Ints) -> np.ndarray:
    """Missing cells are NaN, which comes last either way."""
    if column.categories is None:
        return column.values[rows]
    ranks = np.argsort(np.argsort([name.casefold() for name in column.categories]))
    return np.append(ranks, np.nan)[np.nan_to_num(column.values[rows], nan=-1).astype(np.intp)]
