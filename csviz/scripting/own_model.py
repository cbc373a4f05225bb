"""An estimator object as the model of an experiment."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from csviz.common.errors import InputError
from csviz.common.text import counted, listed
from csviz.data.dataset import Column, Dataset, Source
from csviz.estimators.catalog import kind_of
from csviz.experiment.experiment import Experiment
from csviz.models.catalog import EXTERNAL_MODELS
from csviz.runtime.reading.cells import parse_number
from csviz.runtime.reading.labels import label_name, match_labels

if TYPE_CHECKING:
    from csviz.models.external.on_table import ColumnType


def with_estimator(experiment: Experiment, model: Any, X: Any = None) -> Experiment:
    """Make `model` the experiment's model. `X` is the caller's own table, if the data was made from one.

    One of csviz's own estimators becomes that model with its settings. Any other is wrapped, with the experiment's
    costs.
    """
    from sklearn.frozen import FrozenEstimator

    from csviz.estimators.external import LeastCostClassifier

    if not hasattr(model, "fit") or not hasattr(model, "get_params") or isinstance(model, type):
        raise InputError(f"model must be a model's name, or an instance of a scikit-learn classifier; got {model!r}.")
    kind = kind_of(model)
    settings = {"estimator": model}
    if kind or isinstance(model, LeastCostClassifier):
        settings = {name: value for name, value in model.get_params(deep=False).items() if name != "cost"}
    if kind is None:
        kind = next(one for one in EXTERNAL_MODELS.values() if one.reads == "table")
        types = _column_types(experiment.data, X)
        if isinstance(settings["estimator"], FrozenEstimator):
            types = _frozen_columns(experiment, settings["estimator"], types, X)
            _refuse_guessed_codes(experiment.data, types)
            experiment = _with_known_categories(experiment, settings["estimator"], types)
            settings["columns"] = tuple(types)
        settings["column_types"] = types
    return replace(experiment, model=kind.name, settings={**experiment.settings, kind.name: settings})


def _column_types(data: Dataset, X: Any) -> dict[str, ColumnType]:
    """Return the pandas types of the data's columns, where a DataFrame or a Parquet file declares them."""
    import pandas as pd

    from csviz.models.external.on_table import ColumnType
    from csviz.readers.formats.parquet import pandas_types

    if isinstance(X, pd.DataFrame):
        return {column.name: ColumnType.of(cells) for column, (_, cells) in zip(data.columns, X.items(), strict=True)}
    if isinstance(data.origin, Source):
        return {name: ColumnType(name, dtype) for name, dtype in pandas_types(data.origin.path).items()}
    return {}


def _frozen_columns(experiment: Experiment, frozen: Any, types: dict[str, ColumnType], X: Any) -> dict[str, ColumnType]:
    """Return the columns of the data that a frozen estimator needs, in its order and with its names for them."""
    from csviz.models.external.on_table import ColumnType
    from csviz.models.external.trained_columns import dropped_names, find_columns, trained_names, trained_width

    data = experiment.data
    present = [column.name for column in data.columns]
    names = trained_names(frozen)
    if names is None:
        width = trained_width(frozen)
        without_dates = [name for name in data.features if not data.column(name).is_date]
        candidates = (without_dates, data.features, experiment.features, present)
        choices = [columns for columns in candidates if width in (None, len(columns))]
        if not choices:
            raise InputError(
                f"Your model was trained on {counted(width or 0, 'unnamed column')}, but the features here are "
                f"{listed(data.features)}. Choose its columns, in its order, with features=[…]."
            )
        return {name: types.get(name, ColumnType(name)) for name in choices[0]}
    is_array = X is not None and not hasattr(X, "columns")
    if is_array and len(names) == len(present):
        found = dict(zip(names, present, strict=True))
    else:
        found = find_columns(names, present, optional=dropped_names(frozen))
    return {ours: replace(types.get(ours, ColumnType(ours)), name=theirs) for theirs, ours in found.items()}


def _refuse_guessed_codes(data: Dataset, names: Iterable[str]) -> None:
    """Raise if a code was guessed to mean missing, since only its owner knows how a frozen model was given it."""
    entries = data.origin.options.missing if isinstance(data.origin, Source) else ()
    declared = {parse_number(entry.rpartition("=")[2]) for entry in entries}
    for name in names:
        for code in data.notation.missing.get(name, ()):
            if parse_number(code) not in declared:
                raise InputError(
                    f"In {name!r}, {code} seems to mean missing. If your model was trained with blanks in its place, "
                    f"give missing={{{name!r}: {code}}}; if with the number itself, missing={{{name!r}: None}}."
                )


def _with_known_categories(experiment: Experiment, frozen: Any, types: dict[str, ColumnType]) -> Experiment:
    """Give each column that a frozen estimator reads as categories all the categories that it knows.

    Maps then ask it only about values that it knows, and a new row may hold a category that this data lacks.
    """
    import pandas as pd

    from csviz.models.external.trained_columns import TrainedColumns

    data = experiment.data
    columns = {column.name: column for column in data.columns}
    cells = {one.name: one.restore(columns[name].values, columns[name].categories) for name, one in types.items()}
    trained = TrainedColumns.of(frozen, pd.DataFrame(cells))
    if trained is None:
        return experiment
    must_be_numbers = {*experiment.costs.columns, *experiment.scores.values(), experiment.split.column, data.weight}
    for name, column_type in types.items():
        known = trained.categories.get(column_type.name)
        if known and known.values and name not in must_be_numbers:
            columns[name] = _with_categories(columns[name], [value for value in known.values if not pd.isna(value)])
    return replace(experiment, data=replace(data, columns=tuple(columns.values())))


def _with_categories(column: Column, known: Sequence[Any]) -> Column:
    """Return `column` as categories: those that it holds, and then any others among `known`."""
    if column.categories is None:
        if all(isinstance(value, bool) for value in known):
            return column
        is_present = ~np.isnan(column.values)
        numbers = np.unique(column.values[is_present])
        positions = np.where(is_present, np.searchsorted(numbers, column.values), np.nan)
        column = Column(column.name, positions, tuple(map(label_name, numbers)))
    held = column.categories or ()
    folded = {text.casefold() for text in held}
    unmatched = [label_name(value) for value, at in zip(known, match_labels(known, held), strict=True) if at is None]
    return replace(column, categories=(*held, *(text for text in unmatched if text.strip().casefold() not in folded)))
