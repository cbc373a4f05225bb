"""`csviz inspect`: how a data file is read."""

from argparse import ArgumentParser, Namespace

import numpy as np

from csviz.cli import options
from csviz.cli.terminal import Reply
from csviz.common.text import counted, format_number
from csviz.data.dataset import Column, Dataset
from csviz.exports.table_formats import format_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a data or experiment file")
    options.add_options(parser, "reading data")


def execute(arguments: Namespace) -> Reply:
    data = options.document_from(arguments).experiment.data
    facts = {
        "rows": len(data),
        "label": data.label,
        "features": data.features,
        "categorical": [column.name for column in data.feature_columns if _role(column) == "category"],
        "dates": [column.name for column in data.feature_columns if column.is_date],
        "ignored": [column.name for column in data.columns if column.name not in data.features],
        "class_counts": dict(zip(data.classes, data.class_counts, strict=True)),
        "missing_cells": sum(map(_missing, data.feature_columns)),
    }
    return Reply(_text(data), facts)


def _text(data: Dataset) -> str:
    classes = [
        [name, f"{count:,}", f"{count / max(len(data), 1):.1%}"]
        for name, count in zip(data.classes, data.class_counts.tolist(), strict=True)
    ]
    roles = {column.name: _role(column) for column in data.feature_columns}
    columns = [
        [column.name, roles.get(column.name, "ignored"), f"{_missing(column):,}", _span(column)]
        for column in data.columns
    ]
    return "\n".join(
        [
            f"{data.name}: {counted(len(data), 'row')}, {counted(len(roles), 'feature')}, label {data.label!r}\n",
            format_rows([["Class", "Rows", "Share"], *classes], "text"),
            format_rows([["Column", "Used as", "Missing", "Values"], *columns], "text"),
        ]
    )


def _role(column: Column) -> str:
    """Return what a feature is read as."""
    if column.is_date:
        return "date"
    return "number" if column.categories is None else "category"


def _missing(column: Column) -> int:
    return int(np.isnan(column.values).sum())


def _span(column: Column) -> str:
    if column.is_date:
        return counted(len(column.categories or ()), "date")
    if column.categories is not None:
        return counted(len(column.categories), "category", "categories")
    known = column.values[~np.isnan(column.values)]
    return f"{format_number(known.min())} to {format_number(known.max())}" if len(known) else "none"
