"""A person's own estimator in an experiment.

An experiment holds its rows in stored form, as numbers and indices of categories. This module turns them back into the
table that the estimator takes, and leaves the training and calibration to `wrapped`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.models.external.entry import OwnSettings
from csviz.models.external.trained_columns import BOOLEANS, TrainedColumns, dropped_names, takes_array
from csviz.models.external.wrapped import (
    TableRows,
    WrappedRule,
    fit_wrapped,
    held_out_probabilities,
    in_sample_probabilities,
    train_copy,
)
from csviz.models.fitted import Fit, FittedModel
from csviz.models.rows import Rows
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.reading.encoding import Encoder, Input
from csviz.runtime.reading.labels import as_number, label_name

# How the columns are handed over: in their own types, with text as pandas categoricals, as an array, or encoded.
Form = Literal["typed", "categorical", "array", "encoded"]


@dataclass(frozen=True, eq=False)
class ColumnType:
    """How to turn a column of a `Dataset`, which holds only numbers and texts, back into the person's own."""

    name: Any  # what the estimator calls the column
    dtype: Any = None  # None is what `pandas.read_csv` would make of it
    originals: Mapping[str, Any] = field(default_factory=dict)  # the value that each category's text stands for

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Describe a column of a DataFrame."""
        if pd.api.types.is_numeric_dtype(column):
            return cls(column.name, column.dtype)
        return cls(column.name, column.dtype, {label_name(value): value for value in column.dropna().astype(object)})

    def restore(self, stored: Floats, categories: tuple[str, ...] | None) -> pd.Series:
        """Return the column for `stored`, (rows,), which holds numbers or positions among `categories`."""
        if categories is None:
            return self._numbers(stored)
        originals = _as_pandas_reads(categories) | dict(self.originals)
        values = np.array([*(originals[text] for text in categories), np.nan], dtype=object)
        positions = np.nan_to_num(stored, nan=-1).astype(np.intp)
        column = pd.Series(values[positions], dtype=object)
        if pd.api.types.is_datetime64_any_dtype(self.dtype):
            return pd.to_datetime(column, format="ISO8601").astype(self.dtype)
        if self.dtype is None or (column.isna().any() and not _can_hold_blanks(self.dtype)):
            return column.infer_objects()
        if isinstance(self.dtype, pd.CategoricalDtype) and not column.dropna().isin(self.dtype.categories).all():
            return column.infer_objects().astype("category")
        return column.astype(self.dtype)

    def _numbers(self, stored: Floats) -> pd.Series:
        """Return a column of numbers in its own type, where that can hold them."""
        column = pd.Series(stored)
        if self.dtype is None:
            are_whole = bool(((stored % 1 == 0) & (np.abs(stored) < 2**53)).all())
            return column.astype(np.int64) if are_whole else column
        if column.isna().any() and not _can_hold_blanks(self.dtype):
            return column
        if pd.api.types.is_timedelta64_dtype(self.dtype):
            return pd.to_timedelta(column, unit="s")
        # A map asks about points between the rows and beyond them.
        if pd.api.types.is_bool_dtype(self.dtype):
            column = column.round().clip(0, 1)
        elif pd.api.types.is_integer_dtype(self.dtype):
            limits = np.iinfo(getattr(self.dtype, "numpy_dtype", self.dtype))
            column = column.round().clip(limits.min, limits.max)
        return column.astype(self.dtype)


def _can_hold_blanks(dtype: Any) -> bool:
    """Return whether a column of this type can hold a missing value."""
    return not (isinstance(dtype, np.dtype) and dtype.kind in "biu")


def _as_pandas_reads(texts: tuple[str, ...]) -> dict[str, Any]:
    """Map the texts of a column to booleans if all are, or to numbers if all are, and otherwise to themselves."""
    if all(text.lower() in BOOLEANS for text in texts):
        return {text: BOOLEANS[text.lower()] for text in texts}
    if all(as_number(text) is not None for text in texts):
        numbers = pd.to_numeric(np.array(texts, dtype=object)).tolist()
        if len(set(numbers)) == len(texts):
            return dict(zip(texts, numbers, strict=True))
    return dict(zip(texts, texts, strict=True))


@dataclass(frozen=True, eq=False)
class _Presentation:
    """Turns stored rows, (rows, features), into the table that the person's estimator takes."""

    encoder: Encoder
    types: Mapping[str, ColumnType]
    form: Form
    trained: TrainedColumns | None = None  # of a frozen estimator

    def __call__(self, stored: Floats) -> Any:
        """Return the table for these rows."""
        if self.form == "encoded":
            return Encoder(self.encoder.inputs).transform(stored)
        columns = {}
        for feature, values in zip(self.encoder.inputs, stored.T, strict=True):
            column_type = self.types.get(feature.name, ColumnType(feature.name))
            columns[column_type.name] = self._column(feature, column_type, values)
        frame = pd.DataFrame(columns)
        if self.form != "array":
            return frame
        are_numbers = all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
        return frame.to_numpy(float, na_value=np.nan) if are_numbers else frame.to_numpy(object)

    def _column(self, feature: Input, column_type: ColumnType, stored: Floats) -> pd.Series:
        """Return one column of the table. An index below zero stands for a category that training never saw."""
        column = column_type.restore(stored, feature.categories)
        if self.trained and feature.categories is not None and (stored < 0).any():
            return self._with_unseen(column, stored < 0, column_type.name)
        if self.form != "categorical" or feature.categories is None or column.dtype == bool:
            return column
        every_value = column_type.restore(np.arange(len(feature.categories), dtype=float), feature.categories)
        return column.astype(pd.CategoricalDtype(every_value.tolist()))

    def _with_unseen(self, column: pd.Series, is_unseen: Bools, name: str) -> pd.Series:
        """Return a column for a frozen estimator in which new rows hold texts that the stored form could not keep."""
        assert self.trained is not None
        known = self.trained.categories.get(name)
        if name in self.trained.dropped or (known and known.needs_categorical_dtype):
            return column
        if known is None or known.values is None:
            raise InputError(
                f"{name!r} holds a value that the experiment's data lacks, and your model may read its text. "
                "To decide such rows, give them to a LeastCostClassifier of the frozen model."
            )
        numbers = [value for value in known.values if not isinstance(value, str) and not pd.isna(value)]
        unknown_category = max(numbers) + 1 if numbers else "(not seen in training)"
        return column.astype(object).mask(is_unseen, unknown_category).infer_objects()


@dataclass(frozen=True, eq=False)
class OwnRule(LeastRiskRule):
    """The wrapped estimator's rule, applied to rows in stored form."""

    presentation: _Presentation
    wrapped: WrappedRule

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (n_rows, n_classes)."""
        with _as_input_errors():
            return self.wrapped.evaluate(self.presentation(np.asarray(X)), n_classes)


class OwnModel(FittedModel):
    """The fitted model of a person's own estimator. Its X is in stored form, and may hold blanks."""

    @property
    def estimator_(self) -> Any:
        """The fitted scikit-learn classifier."""
        return self.rule_.wrapped.estimator

    def held_out_evaluations(self, rows: Rows) -> Floats:
        """Return the training rows' out-of-fold probabilities, (n_rows, n_classes), or NaN where there are none."""
        with _as_input_errors():
            _, table_rows = _presented(rows, self.spec.settings)
            return held_out_probabilities(self.rule_.wrapped, table_rows, self.spec.settings)

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        with _as_input_errors():
            _, table_rows = _presented(rows, self.spec.settings)
            return in_sample_probabilities(self.rule_.wrapped, table_rows, self.spec.settings)

    def _checked(self, X: Any) -> Any:
        """Return X as it is."""
        return X


def fit_own_model(rows: Rows, costs: Floats, settings: OwnSettings) -> Fit:
    """Find the form in which the estimator takes the rows, and then train and calibrate it."""
    if settings.estimator is None:
        raise InputError("Your own model is given in Python: run_experiment(model=…) or explore(model=…).")
    with _as_input_errors():
        presentation, table_rows = _presented(rows, settings)
        fit = fit_wrapped(table_rows, costs, settings)
    notes = [*fit.notes, *_presentation_notes(settings.estimator, presentation)]
    return Fit(OwnRule(presentation, fit.rule), notes=notes)


def _presentation_notes(estimator: Any, presentation: _Presentation) -> list[str]:
    """Return what a person should know about how their estimator was used."""
    is_frozen = isinstance(estimator, FrozenEstimator)
    name = type(estimator.estimator if is_frozen else estimator).__name__
    notes = []
    if is_frozen:
        notes.append(f"Your {name} is frozen. If it was trained on these rows, the test cost flatters it.")
    if presentation.form == "array":
        order = listed(presentation.encoder.names, 30)
        notes.append(f"Your {name} knows no names of columns, so it was given {order}, in that order.")
    elif presentation.form == "encoded":
        notes.append(f"Your {name} cannot take the columns as they are, so they were filled and encoded.")
    return notes


@contextmanager
def _as_input_errors() -> Iterator[None]:
    """Report a failure of the person's estimator as bad input, since it is no bug of csviz's."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has its own kinds
        raise InputError(f"Your model could not work on these rows. {type(error).__name__}: {error}") from error


def _presented(rows: Rows, settings: OwnSettings) -> tuple[_Presentation, TableRows]:
    """Return how the estimator is given rows, and the training rows in that form. Both outlast a change of costs."""
    return rows.cached(_choose_presentation, settings.estimator, settings.column_types or {})


def _choose_presentation(
    rows: Rows, estimator: Any, types: Mapping[str, ColumnType]
) -> tuple[_Presentation, TableRows]:
    """Choose the form in which `estimator` gets the rows, and return them in that form."""
    assert rows.encoder is not None
    is_frozen = isinstance(estimator, FrozenEstimator)
    if is_frozen:
        form: Form = "array" if takes_array(estimator) else "typed"
    else:
        form = _form_by_trial(rows, estimator, types)
    presentation = _Presentation(rows.encoder, types, form)
    table_rows = _as_table_rows(rows, presentation)
    if is_frozen and form == "typed":
        presentation = replace(presentation, trained=TrainedColumns.of(estimator, table_rows.table))
    return presentation, table_rows


def _form_by_trial(rows: Rows, estimator: Any, types: Mapping[str, ColumnType]) -> Form:
    """Return the form that `estimator` can be trained on. Only a trial tells whether it reads text and blanks.

    A pipeline that picks its columns by type drops those of another type without complaint, so the form of which it
    drops the least is taken.
    """
    assert rows.encoder is not None
    text_columns = {feature.name for feature in rows.encoder.inputs if feature.categories is not None}
    if not text_columns and np.isfinite(rows.X).all():
        return "typed"
    forms: list[Form]
    if not text_columns:
        forms = ["typed"]
    elif types:
        forms = ["typed", "categorical"]
    else:
        forms = ["categorical", "typed"]

    n_dropped: dict[Form, int] = {}
    for form in forms:
        try:
            table_rows = _as_table_rows(rows, _Presentation(rows.encoder, types, form))
            fitted = train_copy(estimator, table_rows, table_rows.all_indices).estimator
        except Exception:  # if the encoded rows fail too, that failure is reported
            continue
        n_dropped[form] = len(dropped_names(fitted) & text_columns)
        if n_dropped[form] == 0:
            break
    return min(n_dropped, key=lambda form: n_dropped[form], default="encoded")


def _as_table_rows(rows: Rows, presentation: _Presentation) -> TableRows:
    """Return the training rows as `presentation` gives them to the estimator."""
    # Classes that were whole numbers go back to being so, for settings such as `class_weight={1: 5}`.
    are_whole = all(name.lstrip("-").isdecimal() and str(as_number(name)) == name for name in rows.classes.tolist())
    labels = np.array([int(name) for name in rows.classes]) if are_whole else rows.classes
    indices = np.arange(len(rows.y), dtype=float)[:, None]
    table = presentation(rows.X)
    return TableRows(indices, rows.y, rows.weights, rows.classes, rows.groups, rows.times, table=table, labels=labels)
