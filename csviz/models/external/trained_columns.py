"""The names, order and categories of the columns that a fitted estimator was trained on.

Many estimators take a table in another form without complaint and then predict badly. LightGBM ignores the names of
columns, and `OneHotEncoder(handle_unknown="ignore")` finds no match between `True` and `"True"`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.runtime.reading.labels import label_name, match_labels

BOOLEANS = {"true": True, "false": False}


@dataclass(frozen=True)
class Categories:
    """The values that an estimator knows in one column."""

    values: Sequence[Any] | None  # None if the estimator reads categories here, but did not record which
    needs_categorical_dtype: bool = False


@dataclass(frozen=True, eq=False)
class TrainedColumns:
    """Puts a DataFrame into the form that an estimator was trained on."""

    names: tuple[str, ...]
    dropped: frozenset[str] = frozenset()  # the estimator never reads these, so they may be absent
    categories: Mapping[str, Categories] = field(default_factory=dict)

    @classmethod
    def of(cls, estimator: Any, frame: pd.DataFrame) -> Self | None:
        """Find out what the fitted `estimator` expects, and refuse a `frame` that cannot be put into that form.

        Returns None if the estimator did not record the names of its columns.
        """
        names = trained_names(estimator)
        if names is None:
            return None
        dropped = dropped_names(estimator)
        ordered = cls(names, dropped).arrange(frame)
        categories = dict(_categories(estimator, ordered))
        for name, known in categories.items():
            _check_categories(ordered[name], known)
        return cls(names, dropped, categories)

    def arrange(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the columns in the trained order, with each category written as the estimator knows it."""
        found = find_columns(self.names, list(frame.columns), optional=self.dropped)
        columns = {}
        for name in self.names:
            if name not in found:
                columns[name] = pd.Series(np.nan, index=frame.index)
            elif name in self.categories:
                columns[name] = _as_known(frame[found[name]], self.categories[name])
            else:
                columns[name] = frame[found[name]]
        return pd.DataFrame(columns)


def trained_names(estimator: Any) -> tuple[str, ...] | None:
    """Return the names of the columns that a fitted estimator was trained on, or None if it recorded none."""
    estimator = _unwrapped(estimator)
    names = getattr(estimator, "feature_names_in_", None)
    if names is None:
        names = getattr(estimator, "feature_names_", None)  # CatBoost
    if names is None and isinstance(estimator, Pipeline):
        return trained_names(_steps(estimator)[0])
    if names is None:
        return None
    # LightGBM and CatBoost number the columns of an array.
    are_positions = all(name in (f"{position}", f"Column_{position}") for position, name in enumerate(names))
    return None if are_positions else tuple(map(str, names))


def trained_width(estimator: Any) -> int | None:
    """Return how many columns a fitted estimator was trained on, or None if it does not say."""
    return getattr(_unwrapped(estimator), "n_features_in_", None)


def takes_array(estimator: Any) -> bool:
    """Return whether a fitted estimator knows its columns only by position."""
    return trained_names(estimator) is None and trained_width(estimator) is not None


def dropped_names(estimator: Any) -> frozenset[str]:
    """Return the columns that a fitted pipeline's opening `ColumnTransformer` does not use."""
    estimator = _unwrapped(estimator)
    if isinstance(estimator, Pipeline):
        return dropped_names(_steps(estimator)[0])
    if not isinstance(estimator, ColumnTransformer) or not hasattr(estimator, "feature_names_in_"):
        return frozenset()
    names = list(estimator.feature_names_in_)
    dropped = set(names)
    for _, transformer, selection in estimator.transformers_:
        if transformer != "drop":
            dropped -= set(_selected(pd.DataFrame(columns=names), selection).columns)
    return frozenset(dropped)


def find_columns(wanted: Sequence[str], present: Sequence[Any], optional: frozenset[str]) -> dict[str, Any]:
    """Map each wanted name to its column among `present`. LightGBM writes the spaces in a name as underscores."""

    def key(name: Any) -> str:
        """Return the name as LightGBM writes it."""
        return "_".join(str(name).split())

    by_key = {key(name): name for name in present}
    found = {}
    for name in wanted:
        if name in present:
            found[name] = name
        elif key(name) in by_key:
            found[name] = by_key[key(name)]
    absent = [name for name in wanted if name not in found and name not in optional]
    if absent:
        raise InputError(
            f"Your model was trained on the column {listed(absent)}, which the data lacks. It has {listed(present)}."
        )
    return found


def _unwrapped(estimator: Any) -> Any:
    """Return the estimator that first receives the columns, looking through wrappers that only pass them on."""
    if isinstance(estimator, FrozenEstimator):
        return _unwrapped(estimator.estimator)
    if isinstance(estimator, CalibratedClassifierCV):
        return _unwrapped(estimator.calibrated_classifiers_[0].estimator)
    if hasattr(estimator, "best_estimator_"):
        return _unwrapped(estimator.best_estimator_)
    # Elsewhere `estimator_` can be an unfitted template, as in a forest, or be given only some of the columns.
    passes_on = {"LeastCostClassifier", "CostSearch", "FixedThresholdClassifier", "TunedThresholdClassifierCV"}
    if type(estimator).__name__ in passes_on:
        return _unwrapped(getattr(estimator, "estimator_", estimator.estimator))
    return estimator


def _steps(pipeline: Pipeline) -> list[Any]:
    """Return the steps of a pipeline that do something."""
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def _selected(frame: pd.DataFrame, selection: Any) -> pd.DataFrame:
    """Return the columns that a `ColumnTransformer` picks with `selection`."""
    return pd.DataFrame(_safe_indexing(frame, selection, axis=1))


def _categories(estimator: Any, frame: pd.DataFrame) -> Iterator[tuple[str, Categories]]:
    """Yield the categories that `estimator` knows in each of the columns of `frame`, which reach it unchanged."""
    estimator = _unwrapped(estimator)
    if isinstance(estimator, Pipeline):
        # An imputer keeps the values that it is given. After any other step, they are no longer the table's own.
        steps = [step for step in _steps(estimator) if not _keeps_values(step, frame)]
        if steps:
            yield from _categories(steps[0], frame)
    elif isinstance(estimator, ColumnTransformer):
        for _, transformer, selection in estimator.transformers_:
            yield from _categories(transformer, _selected(frame, selection))
    elif isinstance(estimator, VotingClassifier | StackingClassifier):
        for member in estimator.estimators_:
            yield from _categories(member, frame)
    elif isinstance(estimator, HistGradientBoostingClassifier):
        yield from _categories(getattr(estimator, "_preprocessor", None), frame)
    elif hasattr(estimator, "categories_"):  # OneHotEncoder, OrdinalEncoder and TargetEncoder
        for name, values in zip(frame.columns, estimator.categories_, strict=True):
            yield name, Categories(values.tolist())
    elif hasattr(estimator, "booster_"):
        yield from _lightgbm_categories(estimator.booster_, frame)
    elif hasattr(estimator, "get_booster"):
        yield from _xgboost_categories(estimator.get_booster(), frame)


def _keeps_values(step: Any, frame: pd.DataFrame) -> bool:
    """Return whether a pipeline's step passes every column on with its known values unchanged."""
    return isinstance(step, SimpleImputer) and len(step.get_feature_names_out()) == frame.shape[1]


def _lightgbm_categories(booster: Any, frame: pd.DataFrame) -> Iterator[tuple[str, Categories]]:
    """Yield the categories that LightGBM knows. It records them in order, but not which columns they belong to."""
    recorded = booster.pandas_categorical or []
    if not recorded:
        return
    declared = [frame.columns[position] for position in booster.params.get("categorical_column", [])]
    typed = list(frame.select_dtypes("category").columns)
    not_numbers = list(frame.select_dtypes(exclude=["number", "bool"]).columns)
    for candidates in ({*declared, *not_numbers}, {*declared}, {*typed}):
        if len(candidates) == len(recorded):
            names = [name for name in frame.columns if name in candidates]
            for name, values in zip(names, recorded, strict=True):
                yield name, Categories(values, needs_categorical_dtype=True)
            return
    raise InputError(
        f"Your LightGBM model was trained on {len(recorded)} pandas categoricals, and it is not clear which columns "
        "they were. Give it a DataFrame with the types that it was trained on."
    )


def _xgboost_categories(booster: Any, frame: pd.DataFrame) -> Iterator[tuple[str, Categories]]:
    """Yield the categories that XGBoost knows. It records the columns and, from version 3.1, their categories."""
    positions = [position for position, kind in enumerate(booster.feature_types or []) if kind == "c"]
    recorded: list[Any] = []
    if positions and hasattr(booster, "get_categories"):
        recorded = booster.get_categories(export_to_arrow=True).to_arrow() or []
    for position in positions:
        values = recorded[position][1].to_pylist() if recorded else None
        yield frame.columns[position], Categories(values, needs_categorical_dtype=True)


def _check_categories(column: pd.Series, known: Categories) -> None:
    """Refuse a column that the estimator would misread."""
    if known.values is None:
        if not isinstance(column.dtype, pd.CategoricalDtype):
            raise InputError(
                f"Your model does not record the order of the categories of {column.name!r}. "
                "Give it a DataFrame with the types that it was trained on."
            )
        return
    present = column.dropna().unique().tolist()
    if present and not _known_spellings(present, known.values):
        raise InputError(
            f"Your model was trained on the categories {listed(known.values, 5)} of {column.name!r}, "
            f"but here that column holds {listed(present, 5)}."
        )


def _known_spellings(values: Sequence[Any], known: Sequence[Any]) -> dict[Any, Any]:
    """Map each of `values` to the known category that it stands for, if any: `"1"` to `1`, or `"TRUE"` to `True`."""

    def key(value: Any) -> Any:
        """Return the value without differences of case or surrounding spaces."""
        if not isinstance(value, str):
            return value
        text = value.strip().casefold()
        return BOOLEANS.get(text, text)

    known = [category for category in known if not pd.isna(category)]
    by_key = {key(category): category for category in known}
    spellings = {}
    for value, position in zip(values, match_labels(values, known), strict=True):
        if position is not None:
            spellings[value] = known[position]
        elif key(value) in by_key:
            spellings[value] = by_key[key(value)]
    return spellings


def _as_known(column: pd.Series, known: Categories) -> pd.Series:
    """Return `column` with its values written and typed as the estimator's categories are."""
    if known.values is None:
        return column
    codes, distinct = pd.factorize(column)
    present = distinct.tolist()
    spellings = _known_spellings(present, known.values)
    if known.needs_categorical_dtype:
        position_of = {category: position for position, category in enumerate(known.values)}
        positions = [position_of[spellings[value]] if value in spellings else -1 for value in present]
        cells = pd.Categorical.from_codes(np.array([*positions, -1])[codes], known.values)
        return pd.Series(cells, index=column.index)

    are_texts = any(isinstance(category, str) for category in known.values)
    values = [spellings.get(value, label_name(value) if are_texts else value) for value in present]
    missing = next((category for category in known.values if pd.isna(category)), np.nan)  # None is not NaN to them
    is_unchanged = all(type(new) is type(old) and new == old for new, old in zip(values, present, strict=True))
    if is_unchanged and missing is not None:
        return column
    converted = pd.Series(np.array([*values, missing], dtype=object)[codes], index=column.index, dtype=object)
    return converted if are_texts else converted.infer_objects()
