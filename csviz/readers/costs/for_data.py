"""Reading costs for some data, whose labels may then have to be read again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from csviz.common.errors import InputError
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset, Source
from csviz.readers.cells import MISSING_IN_TEXT, name_key
from csviz.readers.loading import load_dataset
from csviz.readers.spellings import alike_names

CostReader = Callable[[Dataset], tuple[CostSheet, list[str]]]


def costs_for(data: Dataset, read: CostReader) -> tuple[Dataset, CostSheet, list[str]]:
    """The data, its costs, and notes. Labels that the costs name as different classes do not stay merged or missing."""
    sheet, notes = read(data)
    absent = set(sheet.classes) - set(data.classes)
    merged = [name for group in alike_names(sheet.classes) if absent.intersection(group) for name in group]
    dropped = [name for name in absent if name_key(name) in MISSING_IN_TEXT]
    if (merged or dropped) and (again := _as_written(data, sorted(absent))) is not None:
        with suppress(*([] if merged else [InputError])):  # the other words for a missing label may have no costs
            sheet, notes = read(again)
            return again, sheet, [f"The costs name more classes, so {data.label!r} was read again as written.", *notes]
    return data, sheet, notes


def _as_written(data: Dataset, wanted: Sequence[str]) -> Dataset | None:
    """The data with its labels as written, if that finds a `wanted` class and its file still gives the same rows."""
    source = data.origin
    if not isinstance(source, Source) or data.label in (*source.options.as_written, *source.options.merge):
        return None
    options = replace(source.options, as_written=(*source.options.as_written, data.label))
    with suppress(InputError):
        again = load_dataset(replace(source, options=options))
        fresh = load_dataset(source)
        is_alike = set(fresh.classes) <= set(data.classes)
        is_unchanged = is_alike and fresh.with_classes(data.classes).rows_key == data.rows_key
        if is_unchanged and again.label == data.label and not set(wanted).isdisjoint(again.classes):
            return again.with_features(data.features)
    return None
