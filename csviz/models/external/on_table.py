"""A person's own estimator in an experiment, where the rows come from a table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator

from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.matrix import CostMatrix
from csviz.models.external.classifier import GivenRows, LeastCostClassifier, trained_rule
from csviz.models.external.trained_columns import BOOLEANS, TrainedColumns, dropped_names, takes_array
from csviz.models.rows import Rows, TrainingSet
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


class OwnModel(LeastCostClassifier):
    """A `LeastCostClassifier` whose X is in the form of `Dataset.X`.

    `column_types` says, by name, how to restore the person's own columns. `columns` are those that a frozen estimator
    needs, which the experiment hands over whatever the other models see.
    """

    def __init__(
        self,
        estimator: Any = None,
        cost: CostMatrix | None = None,
        *,
        calibration: str | None = "auto",
        random_state: int = 0,
        columns: tuple[str, ...] = (),
        column_types: Mapping[str, ColumnType] | None = None,
    ) -> None:
        super().__init__(estimator, cost, calibration=calibration, random_state=random_state)
        self.columns = columns
        self.column_types = column_types

    def effort(self) -> float:
        return 4 * super().effort()

    def _fit(self, training: TrainingSet) -> None:
        if self.estimator is None:
            raise InputError("Your own model is given in Python: run_experiment(model=…) or explore(model=…).")
        with self._blamed():
            self.presentation_, given = training.rows.cached(_presented, self.estimator, self.column_types)
            self._wrap(given)
        name = type(self.estimator.estimator if self._is_frozen else self.estimator).__name__
        if self._is_frozen:
            self.notes_.append(f"Your {name} is frozen. If it was trained on these rows, the test cost flatters it.")
        if self.presentation_.form == "array":
            order = listed(self.presentation_.encoder.names, 30)
            self.notes_.append(f"Your {name} knows no names of columns, so it was given {order}, in that order.")
        elif self.presentation_.form == "encoded":
            self.notes_.append(f"Your {name} cannot take the columns as they are, so they were filled and encoded.")

    def held_out_evaluations(self, rows: Rows) -> Floats:
        with self._blamed():
            return super().held_out_evaluations(rows.cached(_presented, self.estimator, self.column_types)[1])

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        with self._blamed():
            return super().in_sample_evaluations(rows.cached(_presented, self.estimator, self.column_types)[1])

    def predict_proba(self, X: ArrayLike) -> Floats:
        with self._blamed():
            return super().predict_proba(self.presentation_(np.asarray(X)))

    @property
    def _is_frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # each library has its own kinds
            raise InputError(f"Your model could not work on these rows. {type(error).__name__}: {error}") from error


def _presented(rows: Rows, estimator: Any, types: Mapping[str, ColumnType] | None) -> tuple[_Presentation, GivenRows]:
    """Choose the form in which `estimator` gets the rows, and return them in that form."""
    assert rows.encoder is not None
    # Classes that were whole numbers go back to being so, for settings such as `class_weight={1: 5}`.
    are_whole = all(name.lstrip("-").isdecimal() and str(as_number(name)) == name for name in rows.classes.tolist())
    labels = np.array([int(name) for name in rows.classes]) if are_whole else rows.classes
    positions = np.arange(len(rows.y), dtype=float)[:, None]

    def in_form(form: Form) -> tuple[_Presentation, GivenRows]:
        assert rows.encoder is not None
        presentation = _Presentation(rows.encoder, types or {}, form)
        shared = (rows.y, rows.weights, rows.classes, rows.groups, rows.times)
        return presentation, GivenRows(positions, *shared, table=presentation(rows.X), labels=labels)

    if isinstance(estimator, FrozenEstimator):
        if takes_array(estimator):
            return in_form("array")
        presentation, given = in_form("typed")
        return replace(presentation, trained=TrainedColumns.of(estimator, given.table)), given
    texts = {feature.name for feature in rows.encoder.inputs if feature.categories is not None}
    if not texts and np.isfinite(rows.X).all():
        return in_form("typed")

    # Only a trial can tell whether an estimator reads text and blanks for itself. A pipeline that picks its columns
    # by type drops those of another type without complaint, so the form of which it drops the least is taken.
    forms: list[Form] = ["typed", "categorical"] if types else ["categorical", "typed"]
    if not texts:
        forms = ["typed"]
    n_dropped: dict[Form, int] = {}
    for form in forms:
        try:
            fitted = trained_rule(estimator, in_form(form)[1], np.arange(len(rows.y))).estimator
        except Exception:  # if the encoded rows fail too, that failure is reported
            continue
        n_dropped[form] = len(dropped_names(fitted) & texts)
        if n_dropped[form] == 0:
            break
    return in_form(min(n_dropped, key=n_dropped.__getitem__, default="encoded"))
