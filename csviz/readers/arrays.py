"""A data set and its costs from a program's own arrays or DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CELLS, MAX_CLASSES, MAX_COLUMNS, MAX_ROWS
from csviz.costs.alignment import align, positions
from csviz.costs.labels import label_name
from csviz.costs.matrix import CostMatrix
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column, Dataset


def from_arrays(X: Any, y: Any, costs: CostMatrix | None) -> tuple[Dataset, CostSheet]:
    """Columns of numbers and of dates stay so, and all others are categories. Nothing is guessed or left out."""
    X, labels = X.toarray() if hasattr(X, "toarray") else X, np.asarray(y)
    try:
        frame = pd.DataFrame(X).infer_objects()
    except (ValueError, TypeError) as error:
        raise InputError(f"X must be a table of rows and columns ({error}).") from None
    if labels.shape != (len(frame),) or frame.empty:
        raise InputError(f"y must have one label for each row of X; got shapes {labels.shape} and {frame.shape}.")
    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS or frame.size > MAX_CELLS:
        raise InputError(f"X can have {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells at most.")
    if (unlabelled := pd.isna(labels)).any():
        raise InputError(f"y has no label at position {unlabelled.argmax()}. Leave such rows out.")
    if not 1 < len(distinct := pd.factorize(labels, sort=True)[1]) <= MAX_CLASSES:
        raise InputError(f"y must have from 2 to {MAX_CLASSES} classes; it has {len(distinct):,}.")
    names = [f"x{name + 1}" if isinstance(frame.columns, pd.RangeIndex) else str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError("The columns of X must all have different names.")
    aligned = align(costs, distinct)
    actions, label = list(map(label_name, aligned.actions)), str(getattr(y, "name", None) or "class")
    while label in names:
        label += "_"
    sheet = CostSheet.of(aligned.values, actions[: len(aligned.classes)], actions[len(aligned.classes) :])
    columns = tuple(_column(name, cells) for name, (_, cells) in zip(names, frame.items(), strict=True))
    y, row_ids = positions(labels, aligned.classes), np.arange(1, len(labels) + 1)
    return Dataset("Your data", columns, tuple(names), label, sheet.classes, y, row_ids), sheet


def _column(name: str, cells: pd.Series) -> Column:
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(float, na_value=np.nan)
        return Column(name, np.where(np.isfinite(values), values, np.nan))
    is_date = pd.api.types.is_datetime64_any_dtype(cells)
    codes, categories = pd.factorize(cells.astype(object).map(label_name, na_action="ignore"), sort=True)
    return Column(name, np.where(codes < 0, np.nan, codes), tuple(categories), is_date)
