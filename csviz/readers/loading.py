"""Reading a file or a paste as a `Dataset`. The window, the command line and Python all read through here.

There are three steps. `read_table` reads the cells, `column_uses` gives each column its role, and `build_dataset`
converts the columns to numbers and categories.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from csviz.common.files import PathLike
from csviz.data.dataset import Dataset, ReadOptions, Source
from csviz.readers.building import build_dataset
from csviz.readers.formats.input_file import InputFile
from csviz.readers.missing_codes import as_entries
from csviz.readers.raw_table import read_table
from csviz.readers.roles import column_uses
from csviz.readers.second_file import read_test_table


def read_data(
    path: PathLike,
    *,
    label: str | int | None = None,
    ignore: Iterable[str | int] | str = (),
    numeric: Iterable[str | int] | str = (),
    categorical: Iterable[str | int] | str = (),
    as_written: Iterable[str | int] | str = (),
    merge: Iterable[str | int] | str = (),
    month_first: Iterable[str | int] | str = (),
    current: str | int | None = None,
    weight: str | int | None = None,
    missing: Mapping[str, Any] | Iterable[str] | str = (),
    sheet: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read labelled rows from delimited text, a spreadsheet, Parquet, ARFF, Orange's .tab or LIBSVM.

    Whatever is not given is guessed, and the result's `notes` say what was guessed, merged, dropped or retyped.

    Parameters
    ----------
    path
        The file. Text may be gzipped or zipped.
    label, ignore, numeric, categorical
        Columns, each by its name or its position from 1.
    as_written
        Columns in which every different text is a class or a category, and only an empty cell is missing.
    merge
        Columns in which texts that differ only in case, or are the same number, are one, and `NA` is missing.
    month_first
        Columns of dates in which 02/01/2024 is in February.
    current
        The column of the decisions made today. It is never a feature.
    weight
        The column of how many cases each row stands for. It is never a feature; `case_weights` holds it.
    missing
        Codes that mean "missing", as `{"age": 999, "job": ["refused", "n/k"]}` or `["age=999"]`. Usual codes such as
        -9999 are recognised anyway, except in a column that is given None.
    sheet
        The sheet of a workbook. By default, the one with the largest table.
    separator
        One character; `" "` is any run of spaces.
    header_row
        The header's line or row from 1, or 0 if there is none.
    decimal
        `"."` or `","`.
    encoding
        A Python codec's name, such as `"cp1250"`.

    Returns
    -------
    Dataset
        `X` and `labels` are the rows, `features` and `classes` their names, and `table()` gives every column.

    Examples
    --------
    >>> read_data("sample_data/loans.csv", label="outcome").classes
    ('defaulted', 'repaid')
    """
    options = ReadOptions(
        label=_as_name(label),
        ignore=_as_names(ignore),
        numeric=_as_names(numeric),
        categorical=_as_names(categorical),
        sheet=sheet,
        separator=separator,
        header_row=header_row,
        decimal=decimal,
        encoding=encoding,
        as_written=_as_names(as_written),
        merge=_as_names(merge),
        month_first=_as_names(month_first),
        current=_as_name(current),
        weight=_as_name(weight),
        missing=as_entries(missing),
    )
    return load_dataset(Source(os.fspath(path), options))


def _as_names(columns: Iterable[str | int] | str) -> tuple[str, ...]:
    """Return one column or several, each given by name or position, as `ReadOptions` holds them."""
    return (str(columns),) if isinstance(columns, str | int) else tuple(map(str, columns))


def _as_name(column: str | int | None) -> str | None:
    """Return a column that is given by name or position as `ReadOptions` holds it."""
    return None if column is None else str(column)


def load_dataset(source: Source) -> Dataset:
    """Read a source's file, and its test file if it has one."""
    options = source.options
    raw = read_table(InputFile(source.path, encoding=options.encoding), options)
    uses = column_uses(raw, options)
    test = None if source.test_path is None else read_test_table(source, raw, uses)
    return replace(build_dataset(raw, uses, test), origin=source)


def dataset_from_text(text: str, options: ReadOptions | None = None) -> Dataset:
    """Read a table that was pasted from the clipboard."""
    options = options or ReadOptions()
    raw = read_table(InputFile(text=text), options)
    return replace(build_dataset(raw, column_uses(raw, options)), name="Pasted data")
