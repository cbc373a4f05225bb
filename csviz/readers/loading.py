"""From a file or a paste to a `Dataset`. The window, the command line and Python all read through here."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Bools, Ints
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.limits import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import counted, listed
from csviz.data.dataset import Column, Dataset, ReadOptions, Source
from csviz.data.dates import two_way_date
from csviz.readers.cells import clean_value, is_total
from csviz.readers.column_types import Typed, Where, as_categories, as_label, as_numbers, far_value_notes
from csviz.readers.formats.input_file import InputFile
from csviz.readers.raw_table import Cells, RawTable, read_table
from csviz.readers.roles import Plan, plan_columns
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
    plans, test = plan_columns(raw, options), None
    if source.test_path is not None:
        test = read_test_table(source, raw, [name for name, plan in plans.items() if plan.role != "ignored"])
    return replace(build_dataset(raw, plans, test), origin=source)


def dataset_from_text(text: str, options: ReadOptions | None = None) -> Dataset:
    """A table pasted from the clipboard."""
    options = options or ReadOptions()
    raw = read_table(InputFile(text=text), options)
    return replace(build_dataset(raw, plan_columns(raw, options)), name="Pasted data")


def build_dataset(raw: RawTable, plans: dict[str, Plan], test: RawTable | None = None) -> Dataset:
    label, features = _label_and_features(raw, plans)
    cells = raw.columns if test is None else _with_test_rows(raw, test, plans)
    notes = [*raw.table.remarks, *_guesses(raw, plans)]
    notes += [] if test is None else [f"{test.name}: {note}" for note in test.table.remarks]

    def where(row: int) -> str:
        if test is None or row < len(raw.lines):
            return f"{raw.table.remarks.place} {raw.lines[row]:,}"
        return f"{test.name}, {test.table.remarks.place} {test.lines[row - len(raw.lines)]:,}"

    labels = _labels(raw, label, cells[label], plans)
    notes += labels.notes
    kept, classes = _labelled_rows(labels.column, where, notes)
    if not kept[: len(raw.lines)].any() or (test is not None and not kept[len(raw.lines) :].any()):
        lacking = test if test is not None and kept[: len(raw.lines)].any() else raw
        raise InputError(f"{lacking.name} has no row with a label in {label!r}. Choose another column as the label.")

    columns = []
    for name, plan in plans.items():
        checkpoint()
        if name != label:
            values = plan.declared.values
            typed = as_numbers(name, cells[name], where) if plan.numeric else as_categories(name, cells[name], values)
            notes += typed.notes if plan.role != "ignored" else ()
            columns.append(typed.column)
    used = {column.name for column in columns if plans[column.name].role != "ignored"}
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
        classes=classes,
        y=_class_positions(labels.column, classes, kept),
        row_ids=np.flatnonzero(kept) + 1,
        test_rows=int(kept[len(raw.lines) :].sum()),
        declared_classes=tuple(map(clean_value, plans[label].declared.values)),
        notes=tuple(notes),
    )


def _label_and_features(raw: RawTable, plans: dict[str, Plan]) -> tuple[str, tuple[str, ...]]:
    if len(plans) < 2:
        raise InputError(
            f"{raw.name} seems to have {counted(len(plans), 'column')}, and a label and a feature need two. "
            "If it has more, set the separator."
        )
    label = next((name for name, plan in plans.items() if plan.role == "label"), None)
    if label is None:
        raise InputError(
            f"No column of {raw.name} looks like a label, which names each row's class and has at most {MAX_CLASSES} "
            f"different values. Choose the label among {listed(plans)}, or add one."
        )
    features = tuple(name for name, plan in plans.items() if plan.role in ("number", "category"))
    if not features:
        reasons = [
            f"{name!r} is ignored because {plan.reason}"
            for name, plan in plans.items()
            if name != label and plan.reason
        ]
        why = f" ({'; '.join(reasons[:3])})" if reasons else ""
        raise InputError(f"{raw.name} has no column left as a feature{why}. Mark one as numbers or as categories.")
    return label, features


def _with_test_rows(raw: RawTable, test: RawTable, plans: dict[str, Plan]) -> dict[str, Cells]:
    found = matched_columns(raw, test)
    absent = [name for name, plan in plans.items() if name not in found and plan.role != "ignored"]
    if absent and not test.table.omits_zeros:
        raise InputError(f"{test.name} lacks the column {listed(absent)} of {raw.name}. It has {listed(test.columns)}.")
    stand_in = Cells(np.full(len(test.lines), 0.0 if test.table.omits_zeros else np.nan))
    return {
        name: cells.followed_by(test.columns[found[name]] if name in found else stand_in)
        for name, cells in raw.columns.items()
    }


def _guesses(raw: RawTable, plans: dict[str, Plan]) -> Iterator[str]:
    grouped = defaultdict(list)
    for name, plan in plans.items():
        if plan.reason:
            grouped[plan.role, plan.reason].append(name)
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


def _labels(raw: RawTable, label: str, cells: Cells, plans: dict[str, Plan]) -> Typed:
    def too_many(count: int) -> InputError:
        return InputError(
            f"The label {label!r} has {count:,} different values, and the limit is {MAX_CLASSES} classes. "
            "Choose another column as the label, or group its values into classes."
        )

    count = len(np.unique(cells.numbers)) if cells.texts is None else len(cells.texts.distinct)
    if count > 20 * MAX_CLASSES:  # more than any merging could mend
        raise too_many(count)
    numeric = [at for at, name in enumerate(raw.table.names) if name in plans and name != label and plans[name].numeric]
    in_numbers = {row.cells[at].strip().lower() for row in raw.table.head for at in numeric}
    typed = as_label(label, cells, plans[label].declared.values, in_numbers)
    if (count := len(typed.column.categories or ())) > MAX_CLASSES:
        raise too_many(count)
    if count > _FEW_CLASSES and (cells.numbers[np.isfinite(cells.numbers)] % 1).any():
        raise InputError(
            f"The label {label!r} has {count} different values with fractions, so it is a measurement and not a class. "
            "Choose another column as the label, or group its values into classes."
        )
    return typed


def _labelled_rows(labels: Column, where: Where, notes: list[str]) -> tuple[Bools, tuple[str, ...]]:
    """Which rows have a class, and the classes."""
    kept, classes = ~np.isnan(labels.values), labels.categories or ()
    if len(rows := np.flatnonzero(~kept)):
        notes.append(
            f"Left out {counted(len(rows), 'row')} with no label ({'first at ' * (len(rows) > 1)}{where(rows[0])})."
        )
    last = len(kept) - 1
    if is_total(labels.text(last)) and (labels.values == labels.values[last]).sum() == 1 and len(classes) > 2:
        notes.append(f"Left out {where(last)}, {labels.text(last)!r}, which seems to sum up the others.")
        kept[last] = False
        classes = tuple(name for name in classes if name != labels.text(last))
    return kept, classes


def _class_positions(labels: Column, classes: tuple[str, ...], kept: Bools) -> Ints:
    moved = np.cumsum([name in classes for name in labels.categories or ()], dtype=np.intp) - 1
    return moved[labels.values[kept].astype(np.intp)]
