"""The model file: a fitted estimator, and where it was trained on a table, how that table's columns are read."""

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


@dataclass(frozen=True)
class _CostMatrix:
    values: Floats  # [action, actual]
    classes: tuple[Label, ...] | None
    actions: tuple[Label, ...] | None


@dataclass(frozen=True)
class _Table:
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
    cost_scale: float
    state: Any


@dataclass(frozen=True)
class _Range:
    column: str
    low: float
    high: float


@dataclass(frozen=True)
class _Content:
    model: str
    parameters: Mapping[str, Scalar | tuple[str, ...]]
    cost: _CostMatrix | None
    label_type: LabelType
    classes: tuple[Label, ...]
    extra_actions: tuple[Label, ...]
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
    savable_name(model)
    inputs = [*input_files_of(model), *(source_files(data) if data is not None else ())]
    check_outputs([Output(path, MODEL)], inputs)
    check_training_rows(fitted_model_of(model), with_training_rows)
    write_container(path, "model", MODEL_MIGRATIONS, model_content(model, data, inputs))


def model_content(model: Any, data: Dataset | None = None, inputs: Iterable[ProtectedFile] = ()) -> dict[str, Any]:
    """Return what a file holds of a fitted model, as plain values and arrays."""
    name = savable_name(model)
    table = model if isinstance(model, TableModel) else None
    estimator = fitted_model_of(model)
    if table:
        parameters = estimator.spec.parameters
        cost = estimator.spec.cost
    else:
        parameters = model.get_params(deep=False)
        cost = parameters.pop("cost")
    classes = estimator.classes_
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # it has moved on since the fit, so it could not repeat it
    names = getattr(model, "feature_names_in_", None)
    ranges = estimator.column_ranges if data is None else _ranges(data, table)
    label_type: Any = "str" if classes.dtype.kind == "U" else classes.dtype.name
    content = _Content(
        name,
        parameters,
        None
        if cost is None
        else _CostMatrix(cost.values, _labels(cost.classes) or None, _labels(cost.actions) or None),
        label_type,
        _labels(classes),
        _labels(estimator.actions_[len(classes) :]),
        estimator.n_features_in_,
        None if names is None else tuple(names),
        estimator.cost_values_,
        estimator.cost_scale_,
        estimator.uses_row_costs_,
        estimator.to_state(),
        None if table is None else _Table(**{part.name: getattr(table, part.name) for part in fields(_Table)}),
        tuple(_Range(column, *bounds) for column, bounds in ranges.items()),
        tuple(_CornerFit(fit.cost_scale_, fit.to_state()) for fit in (table.corner_fits if table else ())),
        _without_paths(inputs),
    )
    return plain(content)


def load_model(path: PathLike) -> Any:
    """The model as it was saved. Nothing in the file is executed.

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
    """For a search, the model that it found."""
    return model.plain_model() if hasattr(model, "plain_model") else model


def savable_name(model: Any) -> str:
    """The name, in the table of models, of a fitted model that can be saved."""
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


def _labels(labels: Any) -> tuple[Label, ...]:
    given = () if labels is None else labels
    values = tuple(label.item() if isinstance(label, np.generic) else label for label in given)
    for label, value in zip(given, values, strict=True):
        if not isinstance(value, Label) or isinstance(label, np.datetime64 | np.timedelta64):
            raise InputError(f"A model file's labels must be text, numbers or booleans; got {label!r}.")
    return values


def _ranges(data: Dataset, table: TableModel | None) -> dict[str, tuple[float, float]]:
    """Return where nearly all of each column's numbers lie.

    Each end is a mean of five values, so that it is no one's own, and the extremes, which may be mistyped, are skipped.
    """
    used = {*table.features, *table.costs.columns} if table else set(data.features)
    originals = rows_without_copies(data.X, data.y)
    ranges = {}
    for column in data.columns:
        if column.name in used and column.categories is None:
            values = column.values[originals]
            known = np.sort(values[np.isfinite(values)])
            if len(known) >= 2 * MIN_GROUP_SIZE:
                skipped = 0 if len(known) < 20 else 1 + len(known) // 500
                usual = known[skipped : len(known) - skipped] / MIN_GROUP_SIZE  # dividing first, or a sum may overflow
                ranges[column.name] = (float(usual[:MIN_GROUP_SIZE].sum()), float(usual[-MIN_GROUP_SIZE:].sum()))
    return ranges


def model_from_content(content: dict[str, Any]) -> Any:
    """Undo `model_content`, trusting nothing. Return a `TableModel`, or else a scikit-learn estimator."""
    stored = record(_Content, content, "file")
    estimator = _fitted_model(stored)
    require(all(span.low <= span.high for span in stored.ranges), "A column's range runs backwards.")
    estimator = replace(
        estimator,
        column_ranges={span.column: (span.low, span.high) for span in stored.ranges},
        input_files=tuple(replace(file, path="") for file in stored.input_files),
    )
    table = stored.table
    if table is None:
        return _as_estimator(estimator, stored)
    encoder, costs = table.encoder, table.costs
    require(encoder.width == stored.n_features, "Its columns do not match its parameters.")
    actions = (*stored.classes, *stored.extra_actions)
    require((*sorted(costs.classes), *costs.extra_actions) == actions, "Its costs do not match its classes.")
    by_row = set(costs.columns) == set(table.cost_means) and bool(costs.columns) == stored.uses_row_costs
    require(by_row and len(costs.classes) == len(stored.classes), "Its costs do not match its columns.")
    require(set(map(str, costs.formulas)) == set(table.formula_means), "Its formulas do not match their means.")
    if table.memory is not None:
        table.memory.check_against(encoder, costs)
    surcharges = np.zeros_like(stored.cost_values) if table.surcharges is None else table.surcharges
    require(surcharges.shape == stored.cost_values.shape, "Its surcharges do not match its costs.")
    checked_costs(surcharges, "Its surcharges", dimensions=2)
    low, high = costs.ends
    is_within = len(table.acted_on) == len(low) and ((low <= table.acted_on) & (table.acted_on <= high)).all()
    require(is_within or not table.acted_on, "The costs that it acts on do not lie in its ranges.")
    model = TableModel(stored.model, estimator=estimator, **vars(table))
    if stored.corner_fits:
        require(table.acted_on and len(stored.corner_fits) == len(model.corners), "Its fits do not match its ranges.")
        model = replace(
            model, corner_fits=tuple(_fitted_model(replace(stored, **vars(fit))) for fit in stored.corner_fits)
        )
    # Cells that draw on a column were averaged with the rows' weights, which the file does not hold.
    fixed = in_estimator_order(model.settled.evaluate(dict.fromkeys(costs.columns, np.nan)) + surcharges, costs)
    require(bool((np.isnan(fixed) | np.isclose(fixed, stored.cost_values)).all()), "Its two cost tables differ.")
    checked_costs(model.costs_at(), "Its costs", dimensions=2)
    return model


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

    actions = (*stored.classes, *stored.extra_actions)
    require(0 < len(stored.classes) <= MAX_CLASSES and len(actions) <= MAX_ACTIONS, "It has no classes, or too many.")
    require(len(set(map(label_name, actions))) == len(actions), "Two of its classes or actions have the same name.")
    classes = _typed(stored.classes, stored.label_type)
    typed_actions = np.array(actions, dtype=object) if stored.extra_actions else classes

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


def _typed(labels: tuple[Label, ...], label_type: str) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        typed = np.array(labels, dtype=label_type)
    require(tuple(typed.tolist()) == labels, "Its classes are not of the type that it claims.")
    return typed
