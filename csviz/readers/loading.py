"""From a file or a paste to a `Dataset`. The window, the command line and Python all read through here."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.limits import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import counted, listed
from csviz.data.dataset import Column, Dataset, ReadOptions, Source
from csviz.data.dates import two_way_date
from csviz.readers.cells import clean_value, is_total
from csviz.readers.column_types import Where, as_categories, as_label, as_numbers, far_value_notes
from csviz.readers.formats.input_file import InputFile
from csviz.readers.raw_table import Cells, RawTable, read_table
from csviz.readers.roles import ColumnUse, column_uses
from csviz.readers.second_file import matched_columns, read_test_table

_FEW_CLASSES = 20


def read_data(
    path: PathLike,
    *,
    label: str | int | None = None,
    ignore: Iterable[str | int] | str = (),
    numeric: Iterable[str | int] | str = (),
    categorical: Iterable[str | int] | str = (),
    sheet: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read labelled rows from delimited text, a spreadsheet, ARFF, Orange's .tab or LIBSVM.

    Whatever is not given is guessed, and the result's `notes` say what was guessed, merged, dropped or retyped.

    Parameters
    ----------
    label, ignore, numeric, categorical
        Columns, each by its name or its position from 1.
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
    """

    def names(columns: Iterable[str | int] | str) -> tuple[str, ...]:
        return (str(columns),) if isinstance(columns, str | int) else tuple(map(str, columns))

    roles = None if label is None else str(label), names(ignore), names(numeric), names(categorical)
    return load_dataset(Source(os.fspath(path), ReadOptions(*roles, sheet, separator, header_row, decimal, encoding)))


def load_dataset(source: Source) -> Dataset:
    options = source.options
    raw = read_table(InputFile(source.path, encoding=options.encoding), options)
    uses, test = column_uses(raw, options), None
    if source.test_path is not None:
        test = read_test_table(source, raw, [name for name, use in uses.items() if use.role != "ignored"])
    return replace(build_dataset(raw, uses, test), origin=source)


def dataset_from_text(text: str, options: ReadOptions | None = None) -> Dataset:
    """A table pasted from the clipboard."""
    options = options or ReadOptions()
    raw = read_table(InputFile(text=text), options)
    return replace(build_dataset(raw, column_uses(raw, options)), name="Pasted data")


def build_dataset(raw: RawTable, uses: dict[str, ColumnUse], test: RawTable | None = None) -> Dataset:
    label, features = _label_and_features(raw, uses)
    cells = raw.columns if test is None else _with_test_rows(raw, test, uses)
    notes = [*raw.table.notes, *_guesses(raw, uses)]
    notes += [] if test is None else [f"{test.name}: {note}" for note in test.table.notes]

    def where(row: int) -> str:
        if test is None or row < len(raw.lines):
            return f"{raw.table.notes.place} {raw.lines[row]:,}"
        return test.table.notes.at(test.lines[row - len(raw.lines)])

    labels = _labels(raw, label, cells[label], uses, notes)
    labels = _without_total(labels, where, notes)
    kept = ~np.isnan(labels.values)
    if not kept[: len(raw.lines)].any() or (test is not None and not kept[len(raw.lines) :].any()):
        lacking = test if test is not None and kept[: len(raw.lines)].any() else raw
        raise InputError(f"{lacking.name} has no row with a label in {label!r}. Choose another column as the label.")

    columns = []
    for name, use in uses.items():
        checkpoint()
        said = [] if use.role == "ignored" else notes
        if name != label and use.numeric:
            columns.append(as_numbers(name, cells[name], where, said))
        elif name != label:
            columns.append(as_categories(name, cells[name], use.declared.values, said))
    used = set(features)
    notes += far_value_notes([column for column in columns if column.name in used], kept, where)
    notes += _date_notes(columns)
    if not kept.all():
        columns = [replace(column, values=column.values[kept]) for column in columns]
    gaps = {column.name: int(np.isnan(column.values).sum()) for column in columns if column.name in used}
    if missing := sum(gaps.values()):
        notes.append(
            f"{counted(missing, 'missing cell')} in {listed((name for name in gaps if gaps[name]), 5)} "
            "will take the median or the commonest category of the training rows."
        )
    return Dataset(
        name=raw.name,
        columns=tuple(columns),
        features=features,
        label=label,
        classes=labels.categories or (),
        y=labels.values[kept].astype(np.intp),
        row_ids=np.flatnonzero(kept) + 1,
        test_rows=int(kept[len(raw.lines) :].sum()),
        declared_classes=tuple(map(clean_value, uses[label].declared.values)),
        notes=tuple(notes),
    )


def _label_and_features(raw: RawTable, uses: dict[str, ColumnUse]) -> tuple[str, tuple[str, ...]]:
    if len(uses) < 2:
        raise InputError(
            f"{raw.name} seems to have {counted(len(uses), 'column')}, and a label and a feature need two. "
            "If it has more, set the separator."
        )
    label = next((name for name, use in uses.items() if use.role == "label"), None)
    if label is None:
        raise InputError(
            f"No column of {raw.name} looks like a label, which names each row's class and has at most {MAX_CLASSES} "
            f"different values. Choose the label among {listed(uses)}, or add one."
        )
    features = tuple(name for name, use in uses.items() if use.role in ("number", "category"))
    if not features:
        reasons = [f"{name!r} is ignored because {u.reason}" for name, u in uses.items() if name != label and u.reason]
        why = f" ({'; '.join(reasons[:3])})" if reasons else ""
        raise InputError(f"{raw.name} has no column left as a feature{why}. Mark one as numbers or as categories.")
    return label, features


def _with_test_rows(raw: RawTable, test: RawTable, uses: dict[str, ColumnUse]) -> dict[str, Cells]:
    found = matched_columns(raw, test)
    absent = [name for name, use in uses.items() if name not in found and use.role != "ignored"]
    if absent and not test.table.omits_zeros:
        raise InputError(f"{test.name} lacks the column {listed(absent)} of {raw.name}. It has {listed(test.columns)}.")
    stand_in = Cells(np.full(len(test.lines), 0.0 if test.table.omits_zeros else np.nan))
    return {
        name: cells.followed_by(test.columns[found[name]] if name in found else stand_in)
        for name, cells in raw.columns.items()
    }


def _guesses(raw: RawTable, uses: dict[str, ColumnUse]) -> Iterator[str]:
    grouped = defaultdict(list)
    for name, use in uses.items():
        if use.reason:
            grouped[use.role, use.reason].append(name)
    for (role, reason), names in grouped.items():
        if role == "label":
            yield f"The label was guessed to be {listed(names)}."
        else:
            done = "Ignored" if role == "ignored" else "Read as categories:"
            yield f"{done} {listed(names)}, {'as' if len(names) == 1 else 'each as'} {reason}."
    headed = zip(raw.table.header, raw.table.names, strict=True)
    if renamed := [name for written, name in headed if name.startswith(f"{written.strip()} (") and written.strip()]:
        yield f"Repeated column names were numbered: {listed(renamed)}."


def _date_notes(columns: list[Column]) -> Iterator[str]:
    for column in columns:
        if example := two_way_date(column.categories or ()):
            yield (
                f"The dates in {column.name!r}, such as {example}, read both ways. To find the latest rows, the day is "
                "taken to come first. If the month does, write them as 2024-12-31."
            )


def _labels(raw: RawTable, label: str, cells: Cells, uses: dict[str, ColumnUse], notes: list[str]) -> Column:
    def refuse(count: int, why: str = f", and the limit is {MAX_CLASSES} classes") -> NoReturn:
        raise InputError(
            f"The label {label!r} has {count:,} different values{why}. "
            "Choose another column as the label, or group its values into classes."
        )

    count = len(np.unique(cells.numbers)) if cells.texts is None else len(cells.texts.distinct)
    if count > 20 * MAX_CLASSES:  # more than any merging could mend
        refuse(count)
    numeric = [at for at, name in enumerate(raw.table.names) if name in uses and name != label and uses[name].numeric]
    in_numbers = {row.cells[at].strip().lower() for row in raw.table.head for at in numeric}
    column = as_label(label, cells, uses[label].declared.values, in_numbers, notes)
    if (count := len(column.categories or ())) > MAX_CLASSES:
        refuse(count)
    if count > _FEW_CLASSES and (cells.numbers[np.isfinite(cells.numbers)] % 1).any():
        refuse(count, " with fractions, so it is a measurement and not a class")
    return column


def _without_total(labels: Column, where: Where, notes: list[str]) -> Column:
    """Notes the rows with no label, and takes the label from a last row that sums up the others."""
    values, classes, last = labels.values, labels.categories or (), len(labels.values) - 1
    if len(rows := np.flatnonzero(np.isnan(values))):
        first = "first at " * (len(rows) > 1)
        notes.append(f"Left out {counted(len(rows), 'row')} with no label ({first}{where(rows[0])}).")
    if not (is_total(total := labels.text(last)) and (values == values[last]).sum() == 1 and len(classes) > 2):
        return labels
    notes.append(f"Left out {where(last)}, {total!r}, which seems to sum up the others.")
    moved = np.append(values[:-1] - (values[:-1] > values[last]), np.nan)
    return Column(labels.name, moved, tuple(name for name in classes if name != total))
