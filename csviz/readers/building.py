"""From a table whose columns have their uses to a `Dataset`, with notes on every guess."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Bools
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import counted, format_count, listed, shortened
from csviz.data.dataset import Column, Dataset, Notation
from csviz.data.weights import expand_counts, is_count_table
from csviz.readers.column_types import (
    Where,
    as_numbers,
    check_labelled,
    far_value_notes,
    is_flag,
    note_unlabelled,
    read_labels,
)
from csviz.readers.missing_codes import NO_CODE, guess_codes
from csviz.readers.raw_table import Cells, RawTable
from csviz.readers.roles import FEATURE_ROLES, ColumnUse
from csviz.readers.second_file import matched_columns
from csviz.readers.spellings import Doubt, Spellings, tidied
from csviz.runtime.reading.cells import match_names
from csviz.runtime.reading.dates import shows_month_first, two_way_date


def build_dataset(
    raw: RawTable, uses: dict[str, ColumnUse], test: RawTable | None = None, doubts: dict[str, Doubt] | None = None
) -> Dataset:
    """`doubts` is filled with the columns whose texts might be read another way, even if the table is refused."""
    doubts = {} if doubts is None else doubts
    if test is not None:
        uses = _without_untestable(uses, matched_columns(raw, test))
    label, features = _label_and_features(raw, uses)
    cells = raw.columns if test is None else _with_test_rows(raw, test, uses)
    tested = {} if test is None else _declared_in_test(raw, test)
    notes = [*raw.table.notes, *_guesses(raw, uses)]
    notes += [] if test is None else [f"{test.name}: {note}" for note in test.table.notes]

    codes = _missing_codes(raw, uses, notes, doubts)
    cells = {name: column.without_codes(codes.get(name, ())) for name, column in cells.items()}

    units = {name: cells[name].unit for name, use in uses.items() if use.numeric and cells[name].unit}
    notes += [f"{name!r} was read as numbers, in {unit}." for name, unit in units.items() if name in features]

    def where(row: int) -> str:
        if test is None or row < len(raw.lines):
            return f"{raw.table.notes.place} {raw.lines[row]:,}"
        return test.table.notes.at(test.lines[row - len(raw.lines)])

    numeric = [at for at, name in enumerate(raw.table.names) if name in uses and uses[name].numeric]
    marks = {row.cells[at].strip().lower() for row in raw.table.head for at in numeric}
    spellings = Spellings(notes, len(raw.lines), marks, doubts)

    def as_names(name: str) -> Column:
        column = spellings.column(name, cells[name].as_texts(), uses[name])
        if uses[name].role != "ignored" and uses[name].way != "as_written":
            try:
                _refuse_undeclared(column, uses[name].declared.values, slice(len(raw.lines)), where)
                _refuse_undeclared(column, tested.get(name, ()), slice(len(raw.lines), None), where)
            except InputError:
                doubts[name] = "spelling"  # so that the preview offers the way out that the message names
                raise
        return column

    labels = read_labels(label, cells[label], as_names)
    note_unlabelled(labels, where, notes)
    kept = ~np.isnan(labels.values)
    check_labelled(labels, raw, test)

    columns = []
    for name, use in uses.items():
        checkpoint()
        if use.numeric:
            columns.append(as_numbers(name, cells[name], where, [] if use.role == "ignored" else notes))
        elif name != label:
            columns.append(replace(as_names(name), is_date=use.role == "date", is_tentative=use.is_tentative))
    notes += spellings.missing_notes()
    used = set(features)
    notes += far_value_notes([column for column in columns if column.name in used], kept, where)
    notes += _date_notes(columns, doubts)
    current = next((column for column in columns if uses[column.name].role == "current"), None)
    unlabelled = {} if current is None else _unlabelled(current, kept)
    weight = next((column for column in columns if uses[column.name].role == "weight"), None)
    if weight is not None:
        kept = _rows_with_cases(weight, kept, len(raw.lines), where, notes)
    if not kept.all():
        columns = [replace(column, values=column.values[kept]) for column in columns]
    gaps = {column.name: int(np.isnan(column.values).sum()) for column in columns if column.name in used}
    if missing := sum(gaps.values()):
        with_gaps = listed((name for name in gaps if gaps[name]), 5)
        notes.append(f"{counted(missing, 'missing cell')} in {with_gaps}. The model can learn what a blank says.")
    data = Dataset(
        name=raw.name,
        columns=tuple(columns),
        features=features,
        label=label,
        classes=labels.categories or (),
        y=labels.values[kept].astype(np.intp),
        row_ids=np.flatnonzero(kept) + 1,
        test_rows=int(kept[len(raw.lines) :].sum()),
        declared_classes=tuple(tidied(uses[label].declared.values)),
        notes=tuple(dict.fromkeys(notes)),
        current=None if current is None else current.name,
        unlabelled=unlabelled,
        weight=None if weight is None else weight.name,
        notation=replace(_notation(raw, uses, columns), missing=codes, units=units),
    )
    return data if weight is None else _with_weights_applied(data)


def _missing_codes(
    raw: RawTable, uses: dict[str, ColumnUse], notes: list[str], doubts: dict[str, Doubt]
) -> dict[str, tuple[str, ...]]:
    """Return each column's codes for a missing value: those declared, and those that the training file shows."""
    codes = {}
    guessed = {}
    for name, use in uses.items():
        checkpoint()
        declared = raw.codes.get(name, ())
        found = guess_codes(raw.columns[name].numbers) if use.role == "number" else ()
        if found:
            doubts[name] = "codes"
        if found and NO_CODE not in declared:
            guessed[name] = found
        if all_codes := (*filter(None, declared), *guessed.get(name, ())):
            codes[name] = all_codes
    if guessed:
        places = [f"{' and '.join(found)} in {name!r}" for name, found in guessed.items()]
        more = f"; and codes in {counted(len(places) - 5, 'more column')}" if len(places) > 5 else ""
        notes.append(
            f"Read as missing, being a usual code and far from the real values: {'; '.join(places[:5])}{more}. "
            f'To keep it as a number, declare no code (--missing "{next(iter(guessed))}=").'
        )
    return codes


def _notation(raw: RawTable, uses: dict[str, ColumnUse], columns: list[Column]) -> Notation:
    """Return how the training file wrote its numbers, dates and flags, for reading new rows in the same way."""
    file_decimal = raw.table.settings.decimal or "."
    column_decimals: dict[str, Any] = {}
    month_first = []
    flags = []
    for column in columns:
        if column.categories is not None:
            if uses[column.name].way == "month_first" or shows_month_first(column.categories):
                month_first.append(column.name)
            continue
        if raw.columns[column.name].decimal != file_decimal:
            column_decimals[column.name] = raw.columns[column.name].decimal
        if is_flag(column.values):
            flags.append(column.name)
    decimal: Any = "," if file_decimal == "," or _implies_decimal_comma(raw, columns) else "."
    return Notation(decimal, column_decimals, tuple(month_first), tuple(flags))


def _implies_decimal_comma(raw: RawTable, columns: list[Column]) -> bool:
    """Return whether the file has semicolons between its cells, and no number in it shows a decimal mark."""
    if raw.table.settings.separator != ";":
        return False
    numeric = [column for column in columns if column.categories is None]
    positions = [raw.table.names.index(column.name) for column in numeric]
    has_marks = any("." in row.cells[at] or "," in row.cells[at] for row in raw.table.head for at in positions)
    return not has_marks and not any((column.values % 1 > 0).any() for column in numeric)


def _rows_with_cases(weight: Column, labelled: Bools, n_training: int, where: Where, notes: list[str]) -> Bools:
    """Return which labelled rows stand for any case, and refuse a weight that is missing, negative or not a number."""
    if weight.categories is not None:
        raise InputError(f"{weight.name!r} is read as text, so it cannot hold weights.")
    invalid = np.flatnonzero(labelled & ~(weight.values >= 0))
    if len(invalid):
        fault = "a negative number" if weight.values[invalid[0]] < 0 else "no number"
        raise InputError(
            f"The weight {weight.name!r} has {fault} at {where(invalid[0])}. "
            "Every row needs a weight of 0 or more: how many cases it stands for."
        )
    kept = labelled & (weight.values > 0)
    for part in np.split(kept, [n_training]):
        if len(part) and not part.any():
            raise InputError(f"The weight {weight.name!r} is 0 in every row of a file, so its rows stand for nothing.")
    n_left_out = int(labelled.sum() - kept.sum())
    if n_left_out:
        notes.append(f"Left out {counted(n_left_out, 'row')} with a weight of 0.")
    return kept


def _with_weights_applied(data: Dataset) -> Dataset:
    """Return a table of counts as its cases, or a weighted sample as it is, with a note that says which it was."""
    cases = format_count(data.case_weights.sum())
    summary = f"By {data.weight!r}, the {counted(len(data), 'row')} stand for {cases} cases."
    if is_count_table(data):
        note = f"{summary} They are a table of counts, so the cases are split and judged one by one."
        data = expand_counts(data)
    else:
        note = f"{summary} They are taken as a sample: each is held out whole, and is one observation in an interval."
    return replace(data, notes=(*data.notes, note))


def _unlabelled(current: Column, kept: Bools) -> dict[str, int]:
    words, lost = current.categories or (), current.values[~kept]
    if len(words) > MAX_CLASSES:
        raise InputError(f"{current.name!r} has {len(words):,} different values, too many to be today's decisions.")
    places, counts = np.unique(lost[~np.isnan(lost)], return_counts=True)
    return {words[int(at)]: int(count) for at, count in zip(places, counts, strict=True)}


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
    features = tuple(name for name, use in uses.items() if use.role in FEATURE_ROLES)
    if not features:
        reasons = [f"{name!r} is ignored because {u.reason}" for name, u in uses.items() if name != label and u.reason]
        why = f" ({'; '.join(reasons[:3])})" if reasons else ""
        raise InputError(f"{raw.name} has no column left as a feature{why}. Mark one as numbers or as categories.")
    return label, features


def _without_untestable(uses: dict[str, ColumnUse], in_test_file: Collection[str]) -> dict[str, ColumnUse]:
    """Ignore the tentative features that the test file lacks."""
    lacking = [name for name, use in uses.items() if use.is_tentative and name not in in_test_file]
    return uses | {name: replace(uses[name], role="ignored", reason="the test file lacks it") for name in lacking}


def _with_test_rows(raw: RawTable, test: RawTable, uses: dict[str, ColumnUse]) -> dict[str, Cells]:
    found = matched_columns(raw, test)
    # A file that declares its own weights says, by declaring none, that each row is one case.
    unweighted = {name for name, use in uses.items() if use.declared.role == "weight" and not use.is_told}
    absent = [
        name for name, use in uses.items() if name not in found and name not in unweighted and use.role != "ignored"
    ]
    if absent and not test.table.omits_zeros:
        raise InputError(f"{test.name} lacks the column {listed(absent)} of {raw.name}. It has {listed(test.columns)}.")
    stand_in = Cells(np.full(len(test.lines), 0.0 if test.table.omits_zeros else np.nan))
    test_columns = dict.fromkeys(unweighted, Cells(np.ones(len(test.lines))))
    test_columns |= {name: test.columns[theirs] for name, theirs in found.items()}
    return {name: cells.followed_by(test_columns.get(name, stand_in)) for name, cells in raw.columns.items()}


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
    if dates := [name for name, use in uses.items() if use.role == "date"]:
        yield f"Of the dates in {listed(dates)}, a model can use only what recurs: the hour, the weekday and the month."
    headed = zip(raw.table.header, raw.table.names, strict=True)
    if renamed := [name for written, name in headed if name.startswith(f"{written.strip()} (") and written.strip()]:
        yield f"Repeated column names were numbered: {listed(renamed)}."


def _date_notes(columns: list[Column], doubts: dict[str, Doubt]) -> Iterator[str]:
    for column in columns:
        if example := two_way_date(column.categories or (), by_order_alone=not column.is_date):
            doubts[column.name] = "dates"
            yield (
                f"The dates in {column.name!r}, such as {example}, read both ways. The day is taken to come first. "
                "If the month does, say so (--month-first)."
            )


def _refuse_undeclared(column: Column, declared: Sequence[str], rows: slice, where: Where) -> None:
    if not declared:
        return
    strange = [at for at, found in enumerate(match_names(column.categories or (), declared)) if found is None]
    if len(found := np.flatnonzero(np.isin(column.values[rows], strange))):
        row = (rows.start or 0) + found[0]
        raise InputError(
            f"{column.name!r} has the value {shortened(column.text(row), 30)!r} ({where(row)}), but the header "
            f"declares only {listed(declared)}. Correct one of them, or read the column as written (--as-written)."
        )


def _declared_in_test(raw: RawTable, test: RawTable) -> dict[str, tuple[str, ...]]:
    """By the training file's names."""
    declared = {test.table.names[at]: column.values for at, column in test.table.declared.items()}
    return {name: declared.get(theirs, ()) for name, theirs in matched_columns(raw, test).items()}
