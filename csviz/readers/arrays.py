"""Making a data set and its costs from a program's own arrays or DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CELLS, MAX_CLASSES, MAX_COLUMNS, MAX_ROWS
from csviz.costs.alignment import align, positions
from csviz.costs.matrix import CostMatrix
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.runtime.reading.labels import label_name


def from_arrays(X: Any, y: Any, costs: CostMatrix | None) -> tuple[Dataset, CostSheet]:
    """Return `X`, (n_rows, n_features), and `y`, (n_rows,), as a data set, with the costs in its order of classes.

    Columns of numbers and of dates stay so, and all others are categories. Nothing is guessed or left out.
    """
    labels = np.asarray(y)
    frame = _to_frame(X)
    _check_shapes(frame, labels)
    distinct_labels = _find_classes(labels)
    names = _feature_names(frame)
    label = str(getattr(y, "name", None) or "class")
    while label in names:
        label += "_"

    aligned = align(costs, distinct_labels)
    actions = list(map(label_name, aligned.actions))
    classes = list(map(label_name, aligned.classes))
    sheet = CostSheet.of(aligned.values, classes, actions=actions)
    dataset = Dataset(
        name="Your data",
        columns=tuple(_to_column(name, frame.iloc[:, position]) for position, name in enumerate(names)),
        features=tuple(names),
        label=label,
        classes=sheet.classes,
        y=positions(labels, aligned.classes),
        row_ids=np.arange(1, len(labels) + 1),
    )
    return dataset, sheet


def _to_frame(X: Any) -> pd.DataFrame:
    """Return an array, a sparse matrix or a DataFrame as a DataFrame."""
    if hasattr(X, "toarray"):
        X = X.toarray()
    try:
        return pd.DataFrame(X).infer_objects()
    except (ValueError, TypeError) as error:
        raise InputError(f"X must be a table of rows and columns ({error}).") from None


def _check_shapes(frame: pd.DataFrame, labels: np.ndarray) -> None:
    """Raise `InputError` unless there is one label for each row, and the table is neither empty nor too large."""
    if labels.shape != (len(frame),) or frame.empty:
        raise InputError(f"y must have one label for each row of X; got shapes {labels.shape} and {frame.shape}.")
    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS or frame.size > MAX_CELLS:
        raise InputError(f"X can have {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells at most.")


def _find_classes(labels: np.ndarray) -> np.ndarray:
    """Return the distinct labels, sorted. Raise `InputError` if a label is missing, or there are too few or many."""
    is_missing = pd.isna(labels)
    if is_missing.any():
        raise InputError(f"y has no label at position {is_missing.argmax()}. Leave such rows out.")
    _, classes = pd.factorize(labels, sort=True)
    if not 1 < len(classes) <= MAX_CLASSES:
        raise InputError(f"y must have from 2 to {MAX_CLASSES} classes; it has {len(classes):,}.")
    return classes


def _feature_names(frame: pd.DataFrame) -> list[str]:
    """Return the columns' names, which are x1, x2 and so on if they have none."""
    is_unnamed = isinstance(frame.columns, pd.RangeIndex)
    names = [f"x{name + 1}" if is_unnamed else str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError("The columns of X must all have different names.")
    return names


def _to_column(name: str, series: pd.Series) -> Column:
    """Return a series as numbers, with infinities missing, or else as categories."""
    if pd.api.types.is_numeric_dtype(series):
        values = series.to_numpy(float, na_value=np.nan)
        return Column(name, np.where(np.isfinite(values), values, np.nan))
    is_date = pd.api.types.is_datetime64_any_dtype(series)
    texts = series.astype(object).map(label_name, na_action="ignore")
    codes, categories = pd.factorize(texts, sort=True)
    return Column(name, np.where(codes < 0, np.nan, codes), tuple(categories), is_date)
