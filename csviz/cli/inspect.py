"""`csviz inspect`: how a data file is read."""

from argparse import ArgumentParser, Namespace

import numpy as np

from csviz.cli import options
from csviz.cli.terminal import Reply
from csviz.common.text import counted, format_count, format_number
from csviz.data.dataset import Column, Dataset
from csviz.export.table_formats import format_rows


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz inspect`."""
    parser.add_argument("data", metavar="DATA", help="a data or experiment file")
    options.add_options(parser, "reading data")


def execute(arguments: Namespace) -> Reply:
    """Read the file, and return what its columns and classes were taken to be."""
    data = options.document_from(arguments).experiment.data
    facts = {
        "rows": data.source_rows,
        "label": data.label,
        "features": data.features,
        "categorical": [column.name for column in data.feature_columns if _role(column) == "category"],
        "ignored": [column.name for column in data.columns if column.name not in (*data.features, data.weight)],
        "class_counts": dict(zip(data.classes, map(_whole_if_possible, data.class_cases.tolist()), strict=True)),
        "missing_cells": sum(map(_count_missing, data.feature_columns)),
    }
    dates = [column.name for column in data.feature_columns if column.is_date]
    if dates:
        facts["dates"] = dates
    if data.weight is not None:
        facts["weight"] = data.weight
    return Reply(_text(data), facts)


def _text(data: Dataset) -> str:
    """Return the size of the table, and tables of its classes and of its columns."""
    n_cases = data.class_cases.sum() or 1
    classes = [
        [name, format_count(count), f"{count / n_cases:.1%}"]
        for name, count in zip(data.classes, data.class_cases.tolist(), strict=True)
    ]
    roles = {column.name: _role(column) for column in data.feature_columns}
    uses = roles if data.weight is None else {data.weight: "weight", **roles}
    columns = [
        [column.name, uses.get(column.name, "ignored"), f"{_count_missing(column):,}", _describe_values(column)]
        for column in data.columns
    ]
    if data.from_counts:  # its weights have been spread over the cases, so their range says nothing
        weight_row = next(row for row in columns if row[0] == data.weight)
        weight_row[-1] = f"{format_count(n_cases)} in all"
    size = f"{counted(data.source_rows, 'row')}, {counted(len(roles), 'feature')}"
    return "\n".join(
        [
            f"{data.name}: {size}, label {data.label!r}\n",
            format_rows([["Class", "Rows" if data.weight is None else "Cases", "Share"], *classes], "text"),
            format_rows([["Column", "Used as", "Missing", "Values"], *columns], "text"),
        ]
    )


def _role(column: Column) -> str:
    """Return what a feature is read as."""
    if column.is_date:
        return "date"
    return "number" if column.categories is None else "category"


def _whole_if_possible(count: float) -> float:
    """Return a count as an integer unless it has a fraction, so that JSON writes 12 and not 12.0."""
    return int(count) if count.is_integer() else count


def _count_missing(column: Column) -> int:
    """Return how many cells of a column are missing."""
    return int(np.isnan(column.values).sum())


def _describe_values(column: Column) -> str:
    """Return a column's range, or how many categories or dates it has."""
    if column.is_date:
        return counted(len(column.categories or ()), "date")
    if column.categories is not None:
        return counted(len(column.categories), "category", "categories")
    known = column.values[~np.isnan(column.values)]
    return f"{format_number(known.min())} to {format_number(known.max())}" if len(known) else "none"
