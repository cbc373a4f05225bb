"""The model file: a fitted model and, if it was trained on a table, how that table's columns are read.

The fields of the dataclasses here are the file's keys, which docs/file-formats.md describes.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.max_sizes import MAX_ACTIONS, MAX_CELLS, MAX_CLASSES, MAX_COST
from csviz.common.records import Scalar, plain, record, require
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.estimators.catalog import kind_of, make_estimator
from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.experiment.training_summary import TrainingSummary
from csviz.models.catalog import model_kind
from csviz.models.fitted import FittedModel, ModelCosts, ModelSpec
from csviz.models.held_out import rows_without_copies
from csviz.models.kind import ModelKind
from csviz.runtime.reading.columns import Notation
from csviz.runtime.reading.encoding import Encoder
from csviz.runtime.reading.labels import label_name
from csviz.solvers.microaggregation import MIN_GROUP_SIZE
from csviz.storage.container import read_container, write_container
from csviz.storage.migrations import MODEL_MIGRATIONS
from csviz.storage.outputs import (
    MODEL,
    Output,
    ProtectedFile,
    check_outputs,
    fingerprinted,
    source_files,
)

Label = bool | int | float | str
LabelType = Literal[
    "str", "object", "bool", "float16", "float32", "float64",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

_NEEDS_SUPPORT_VECTORS = (
    "This model needs its support vectors, which are training rows: anyone with the file could read them. "
    "The blend holds none."
)
_HOW_TO_ALLOW_ROWS = "To write it all the same, add --with-training-rows (in Python, with_training_rows=True)."

_MIN_ROWS_TO_TRIM = 20
_ROWS_PER_TRIMMED_VALUE = 500


@dataclass(frozen=True)
class _CostMatrix:
    """The estimator's parameter `cost`, with any labels that it was given."""

    values: Floats  # [action, actual]
    classes: tuple[Label, ...] | None
    actions: tuple[Label, ...] | None


@dataclass(frozen=True)
class _Table:
    """The fields of a `TableModel`, other than its fitted models."""

    encoder: Encoder
    costs: CostSheet
    label: str
    cost_means: Mapping[str, float]
    memory: TrainingSummary | None = None
    surcharges: Floats | None = None
    formula_means: Mapping[str, float] = field(default_factory=dict)
    acted_on: tuple[float, ...] = ()
    notation: Notation = field(default_factory=Notation)


@dataclass(frozen=True)
class _CornerFit:
    """What differs from the main fit in a model that was fitted at one corner of the costs' ranges."""

    cost_scale: float
    state: Any


@dataclass(frozen=True)
class _Range:
    """Where nearly all of a numeric column's training values lie."""

    column: str
    low: float
    high: float


@dataclass(frozen=True)
class _Content:
    """The top level of a model file."""

    model: str
    parameters: Mapping[str, Scalar | tuple[str, ...]]
    cost: _CostMatrix | None
    label_type: LabelType
    classes: tuple[Label, ...]
    actions: tuple[Label, ...]
    n_features: int
    feature_names: tuple[str, ...] | None
    cost_values: Floats
    cost_scale: float
    uses_row_costs: bool
    state: Any  # the estimator's own, which it checks
    table: _Table | None
    ranges: tuple[_Range, ...]
    corner_fits: tuple[_CornerFit, ...] = ()
    input_files: tuple[ProtectedFile, ...] = ()  # without their paths


def save_model(model: Any, path: PathLike, *, data: Dataset | None = None, with_training_rows: bool = False) -> None:
    """Write a model file, which holds no training row. It never replaces a file that the model was made from.

    Parameters
    ----------
    model : a fitted estimator of csviz's, or the model of `run_experiment`
        Of a `CostSearch`, the model that it found is saved.
    path : path
    data : the result of `read_data`, optional
        The training rows, from which the file tells the window which region to show.
    with_training_rows : bool, default=False
        Allow a model that cannot be stored without training rows, which anyone with the file can then read: a support
        vector machine, or a kernel model that was saved by release 1.1 or earlier.

    Examples
    --------
    >>> save_model(run_experiment(generate={"generator": "moons"}).model, "moons.csvizmodel")
    """
    model = plain_model(model)
    savable_name(model)  # raises if it cannot be saved
    inputs = list(input_files_of(model))
    if data is not None:
        inputs += source_files(data)
    check_outputs([Output(path, MODEL)], inputs)
    check_training_rows(fitted_model_of(model), with_training_rows)
    write_container(path, "model", MODEL_MIGRATIONS, model_content(model, data, inputs))


def model_content(model: Any, data: Dataset | None = None, inputs: Iterable[ProtectedFile] = ()) -> dict[str, Any]:
    """Return what a file holds of a `TableModel` or a fitted estimator, as plain values and arrays."""
    name = savable_name(model)
    fitted = fitted_model_of(model)
    table_model = model if isinstance(model, TableModel) else None
    if table_model is None:
        parameters = model.get_params(deep=False)
        cost = parameters.pop("cost")
        table = None
        corner_fits: tuple[_CornerFit, ...] = ()
    else:
        parameters = dict(fitted.spec.parameters)
        cost = fitted.spec.cost
        table = _Table(**{key.name: getattr(table_model, key.name) for key in fields(_Table)})
        corner_fits = tuple(_CornerFit(fit.cost_scale_, fit.to_state()) for fit in table_model.corner_fits)
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # it has moved on since the fit, so it could not repeat it

    stored_cost = None
    if cost is not None:
        stored_cost = _CostMatrix(cost.values, _plain_labels(cost.classes) or None, _plain_labels(cost.actions) or None)
    classes = fitted.classes_
    label_type: Any = "str" if classes.dtype.kind == "U" else classes.dtype.name
    feature_names = getattr(model, "feature_names_in_", None)
    ranges = fitted.column_ranges if data is None else _column_ranges(data, table_model)
    content = _Content(
        model=name,
        parameters=parameters,
        cost=stored_cost,
        label_type=label_type,
        classes=_plain_labels(classes),
        actions=_plain_labels(fitted.actions_),
        n_features=fitted.n_features_in_,
        feature_names=None if feature_names is None else tuple(feature_names),
        cost_values=fitted.cost_values_,
        cost_scale=fitted.cost_scale_,
        uses_row_costs=fitted.uses_row_costs_,
        state=fitted.to_state(),
        table=table,
        ranges=tuple(_Range(column, low, high) for column, (low, high) in ranges.items()),
        corner_fits=corner_fits,
        input_files=_without_paths(inputs),
    )
    return plain(content)


def load_model(path: PathLike) -> Any:
    """Read a model file, and return the model as it was saved. Nothing in the file is executed.

    Parameters
    ----------
    path : path

    Returns
    -------
    The fitted estimator, or the model of `run_experiment`.

    Examples
    --------
    >>> save_model(CostSensitiveGMM().fit([[0], [1], [4], [5]], [7, 7, 8, 8]), "small.csvizmodel")
    >>> load_model("small.csvizmodel").predict([[4.5]]).tolist()
    [8]
    """
    return read_container(path, "model", MODEL_MIGRATIONS, model_from_content)


def with_input_files(model: TableModel, files: Iterable[ProtectedFile]) -> TableModel:
    """Return the model with a record of the files that it was made from, which no output made from it may replace."""
    return replace(model, estimator=replace(model.estimator, input_files=tuple(files)))


def input_files_of(model: Any) -> tuple[ProtectedFile, ...]:
    """Return the files that a model, bare or trained on a table, is known to have been made from."""
    return fitted_model_of(model).input_files


def fitted_model_of(model: Any) -> FittedModel:
    """Return the plain fitted model inside a `TableModel` or a fitted scikit-learn estimator of csviz's."""
    return model.estimator if isinstance(model, TableModel) else model.model_


def check_training_rows(model: FittedModel, with_training_rows: bool) -> None:
    """Refuse a fitted model whose file would hold training rows, unless those are allowed."""
    if model.holds_training_rows and not with_training_rows:
        raise InputError(f"{why_rows_are_held(model)} {_HOW_TO_ALLOW_ROWS}")


def check_support_vectors(kind: ModelKind, with_training_rows: bool) -> None:
    """Do as `check_training_rows`, for a model that has yet to be trained."""
    if kind.keeps_support_vectors and not with_training_rows:
        raise InputError(f"{_NEEDS_SUPPORT_VECTORS} {_HOW_TO_ALLOW_ROWS}")


def why_rows_are_held(model: FittedModel) -> str:
    """Say why a fitted model cannot be stored without training rows, and what can."""
    if model.spec.kind.keeps_support_vectors:
        return _NEEDS_SUPPORT_VECTORS
    return (
        "This model was saved by an earlier release, and is built on training rows: anyone with the file could read "
        "them. Trained again, it would hold none."
    )


def _without_paths(files: Iterable[ProtectedFile]) -> tuple[ProtectedFile, ...]:
    """Return the files by their digests alone, since a model file is shared and paths may be private."""
    unnamed = [replace(file, path="") for file in fingerprinted(files) if file.content_digest]
    return tuple(dict.fromkeys(unnamed))


def plain_model(model: Any) -> Any:
    """Return the model that a `CostSearch` found, or any other model as it is."""
    return model.plain_model() if hasattr(model, "plain_model") else model


def savable_name(model: Any) -> str:
    """Return a fitted model's name in the catalog of models, or raise `InputError` if it cannot be saved."""
    kind = model.kind if isinstance(model, TableModel) else kind_of(model)
    title = type(model).__name__
    if isinstance(model, TableModel) and not model.kind.savable:
        title = type(model.estimator.spec.settings.estimator).__name__
    if kind is None or not kind.savable:
        raise InputError(
            f"{title} cannot be stored without its code, and a model file runs none. Write its probabilities to a "
            "column and train with --scores, which can be saved and exported; or keep it with joblib.dump."
        )
    if not isinstance(model, TableModel) and not hasattr(model, "model_"):
        raise InputError(f"This {title} is not fitted yet. Call fit first.")
    return kind.name


def _plain_labels(labels: Any) -> tuple[Label, ...]:
    """Return labels, or None, as a tuple of Python's own values. Raise `InputError` if a file cannot hold one."""
    if labels is None:
        return ()
    values = []
    for label in labels:
        value = label.item() if isinstance(label, np.generic) else label
        if not isinstance(value, Label) or isinstance(label, np.datetime64 | np.timedelta64):
            raise InputError(f"A model file's labels must be text, numbers or booleans; got {label!r}.")
        values.append(value)
    return tuple(values)


def _column_ranges(data: Dataset, model: TableModel | None) -> dict[str, tuple[float, float]]:
    """Return where nearly all of the numbers lie in each numeric column that the model uses.

    Each end is a mean of five values, so that it is no one's own, and the extremes, which may be mistyped, are skipped.
    """
    used = {*model.features, *model.costs.columns} if model else set(data.features)
    distinct_rows = rows_without_copies(data.X, data.y)
    ranges = {}
    for column in data.columns:
        if column.name not in used or column.categories is not None:
            continue
        values = column.values[distinct_rows]
        values = np.sort(values[np.isfinite(values)])
        if len(values) < 2 * MIN_GROUP_SIZE:
            continue
        n_trimmed = 0 if len(values) < _MIN_ROWS_TO_TRIM else 1 + len(values) // _ROWS_PER_TRIMMED_VALUE
        terms = values[n_trimmed : len(values) - n_trimmed] / MIN_GROUP_SIZE  # dividing first, or a sum may overflow
        ranges[column.name] = (float(terms[:MIN_GROUP_SIZE].sum()), float(terms[-MIN_GROUP_SIZE:].sum()))
    return ranges


def model_from_content(content: dict[str, Any]) -> Any:
    """Undo `model_content`, trusting nothing. Return a `TableModel`, or else a scikit-learn estimator."""
    stored = record(_Content, content, "file")
    fitted = _fitted_model(stored)
    require(all(span.low <= span.high for span in stored.ranges), "A column's range runs backwards.")
    fitted = replace(
        fitted,
        column_ranges={span.column: (span.low, span.high) for span in stored.ranges},
        input_files=tuple(replace(file, path="") for file in stored.input_files),
    )
    if stored.table is None:
        return _as_estimator(fitted, stored)
    return _as_table_model(fitted, stored, stored.table)


def _as_table_model(fitted: FittedModel, stored: _Content, table: _Table) -> TableModel:
    """Return the `TableModel` that was saved, after checking that the table's costs are those that it was fitted to."""
    _check_table(table, stored)
    model = TableModel(stored.model, estimator=fitted, **vars(table))
    if stored.corner_fits:
        require(table.acted_on and len(stored.corner_fits) == len(model.corners), "Its fits do not match its ranges.")
        corners = [replace(stored, cost_scale=fit.cost_scale, state=fit.state) for fit in stored.corner_fits]
        model = replace(model, corner_fits=tuple(_fitted_model(corner) for corner in corners))

    # Cells that draw on a column were averaged with the rows' weights, which the file does not hold. They become NaN
    # here, and only the others are compared.
    fixed_costs = model.settled.evaluate(dict.fromkeys(table.costs.columns, np.nan))
    if table.surcharges is not None:
        fixed_costs = fixed_costs + table.surcharges
    fixed_costs = in_estimator_order(fixed_costs, table.costs)
    is_consistent = np.isnan(fixed_costs) | np.isclose(fixed_costs, stored.cost_values)
    require(bool(is_consistent.all()), "Its two cost tables differ.")
    checked_costs(model.costs_at(), "Its costs", dimensions=2)
    return model


def _check_table(table: _Table, stored: _Content) -> None:
    """Raise `InputError` unless the table's columns, costs and summary agree with each other and with the fit."""
    costs = table.costs
    require(table.encoder.width == stored.n_features, "Its columns do not match its parameters.")
    action_order, class_order = costs.estimator_order
    actions = tuple(costs.actions[action] for action in action_order)
    classes = tuple(costs.classes[actual] for actual in class_order)
    require((actions, classes) == (stored.actions, stored.classes), "Its costs do not match its classes.")
    has_cost_means = set(costs.columns) == set(table.cost_means)
    has_same_form = bool(costs.columns) == stored.uses_row_costs and len(costs.classes) == len(stored.classes)
    require(has_cost_means and has_same_form, "Its costs do not match its columns.")
    if table.memory is not None:
        table.memory.check_against(table.encoder, costs)
    if table.surcharges is not None:
        require(table.surcharges.shape == stored.cost_values.shape, "Its surcharges do not match its costs.")
        checked_costs(table.surcharges, "Its surcharges", dimensions=2)
    if table.acted_on:
        low, high = costs.ends
        is_within = len(table.acted_on) == len(low) and ((low <= table.acted_on) & (table.acted_on <= high)).all()
        require(is_within, "The costs that it acts on do not lie in its ranges.")
    settled = costs.settled(table.acted_on) if table.acted_on else costs
    formulas = {str(formula) for formula in (*costs.formulas, *settled.formulas)}
    require(formulas == set(table.formula_means), "Its formulas do not match their means.")


def _fitted_model(stored: _Content) -> FittedModel:
    """Return the plain fitted model, after checking its classes, costs and state."""
    kind = model_kind(stored.model)
    require(kind.savable and "cost" not in stored.parameters, "It does not hold a model that csviz saves.")
    cost = None
    if stored.cost is not None:
        cost = CostMatrix(
            stored.cost.values, rows="predicted", classes=stored.cost.classes, actions=stored.cost.actions
        )
    spec = ModelSpec.of(kind, cost, **stored.parameters)

    actions = stored.actions
    require(0 < len(stored.classes) <= MAX_CLASSES and len(actions) <= MAX_ACTIONS, "It has no classes, or too many.")
    for labels in (stored.classes, actions):
        are_distinct = len({label_name(label) for label in labels}) == len(labels)
        require(are_distinct, "Two of its classes or actions have the same name.")
    classes = _label_array(stored.classes, stored.label_type)
    typed_actions = classes if actions == stored.classes else np.array(actions, dtype=object)

    cost_values = checked_costs(stored.cost_values, "Its costs", dimensions=2)
    require(stored.cost_values.shape == (len(actions), len(stored.classes)), "Its costs do not match its classes.")
    require(0 < stored.cost_scale <= 4 * MAX_COST, "The scale of its costs is out of range.")
    costs = ModelCosts(classes, typed_actions, cost_values, stored.cost_scale, stored.uses_row_costs)

    require(0 < stored.n_features <= MAX_CELLS // 256, "It has no features, or too many.")
    model = spec.model_type.from_state(spec, costs, stored.n_features, stored.state)
    names = stored.feature_names
    if names is not None:
        require(len(set(names)) == len(names) == stored.n_features, "Its feature names do not match its features.")
    return model


def _as_estimator(model: FittedModel, stored: _Content) -> Any:
    """Return the scikit-learn estimator that was saved, with `model` as its fit."""
    estimator = make_estimator(stored.model, model.spec.cost, **stored.parameters).set_model(model)
    if stored.feature_names is not None:
        estimator.feature_names_in_ = np.array(stored.feature_names, dtype=object)
    return estimator


def _label_array(labels: tuple[Label, ...], label_type: str) -> NDArray[Any]:
    """Return labels as an array of their stored type, after checking that the type changes none of them."""
    with np.errstate(over="ignore"):
        typed = np.array(labels, dtype=label_type)
    require(tuple(typed.tolist()) == labels, "Its classes are not of the type that it claims.")
    return typed
