"""Putting a cost matrix's rows and columns in the order of a data set's labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.actions import order_actions
from csviz.costs.labels import RECODING_ADVICE
from csviz.costs.matrix import CostMatrix, require_cost_matrix
from csviz.runtime.reading.labels import as_number, label_name, match_labels


@dataclass(frozen=True)
class AlignedCosts:
    """A cost matrix in the order that estimators use."""

    classes: NDArray[Any]  # sorted, in the labels' own type
    actions: NDArray[Any]  # in the order that `order_actions` gives
    values: Floats  # (actions, classes), in those orders


def align(cost: CostMatrix | None, labels: NDArray[Any]) -> AlignedCosts:
    """Order `cost` by the data's sorted, distinct `labels`. None stands for zero-one costs.

    A matrix that names its classes may have some that the data lacks. They are sorted in among the labels.
    """
    if cost is None:
        return AlignedCosts(labels, labels, 1 - np.eye(len(labels)))
    require_cost_matrix(cost)
    if cost.classes is None or cost.actions is None:
        if len(labels) != len(cost.values):
            raise InputError(
                f"The cost matrix has {len(cost.values)} classes, but the data has {len(labels)}: {listed(labels)}. "
                "Name the matrix's classes if the data lacks some of them."
            )
        return AlignedCosts(labels, labels, np.array(cost.values))

    classes, columns = _sort_classes(cost.classes, labels)
    # An action that names a class becomes that class's label, in the labels' own type.
    label_of_column = dict(zip(columns, classes.tolist(), strict=True))
    matches = zip(cost.actions, match_labels(cost.actions, cost.classes), strict=True)
    names = [name if column is None else label_of_column[column] for name, column in matches]
    rows = order_actions(names, classes.tolist())
    ordered_names = [names[row] for row in rows]
    actions = classes if ordered_names == classes.tolist() else np.array(ordered_names, dtype=object)
    return AlignedCosts(classes, actions, cost.values[np.ix_(rows, columns)])


def positions(labels: NDArray[Any], names: Any) -> Ints:
    """Return each label's index among `names`, or raise `InputError` if one is not there."""
    if labels.dtype == object:  # labels of mixed types cannot be sorted, as `np.unique` would
        code_of: dict[Any, int] = {}
        codes = np.array([code_of.setdefault(label, len(code_of)) for label in labels.tolist()], dtype=np.intp)
        distinct = list(code_of)
    else:
        unique, codes = np.unique(labels, return_inverse=True)
        distinct = unique.tolist()
    indices = match_labels(distinct, list(names))
    unknown = [label_name(label) for label, index in zip(distinct, indices, strict=True) if index is None]
    if unknown:
        raise InputError(f"There are no costs for the label {listed(unknown)}. The costs name {listed(names)}.")
    return np.array(indices, dtype=np.intp)[codes]


def _sort_classes(names: tuple[Any, ...], labels: NDArray[Any]) -> tuple[NDArray[Any], list[int]]:
    """Return a matrix's classes, sorted and in the type of the data's `labels`, and the matrix's column for each."""
    _refuse_integer_codes(labels, names)
    label_of_column = dict(zip(positions(labels, names).tolist(), labels.tolist(), strict=True))
    if len(label_of_column) < len(labels):
        raise InputError(f"Two of the labels {listed(labels)} match the same class of the cost matrix.")
    for column, name in enumerate(names):
        if column not in label_of_column:
            label_of_column[column] = _convert_to_label_type(name, labels)

    classes = [label_of_column[column] for column in range(len(names))]
    mixes_text_and_numbers = len({isinstance(label, str) for label in classes}) > 1
    sort_keys = [label_name(label) for label in classes] if mixes_text_and_numbers else classes
    columns = sorted(range(len(names)), key=lambda column: sort_keys[column])
    dtype = object if mixes_text_and_numbers or labels.dtype == object else None
    return np.array([classes[column] for column in columns], dtype=dtype), columns


def _refuse_integer_codes(labels: NDArray[Any], names: tuple[Any, ...]) -> None:
    """Raise `InputError` if the labels look like indices into `names`. To take them as such would be a guess."""
    could_be_codes = labels.dtype.kind in "iu" and np.isin(labels, range(len(names))).all()
    if could_be_codes and None in match_labels(labels.tolist(), names):
        raise InputError(
            f"There are no costs for the labels {listed(labels)}. The costs name {listed(names)}. {RECODING_ADVICE} "
            "use cost=costs.in_label_order(y)."
        )


def _convert_to_label_type(name: Any, labels: NDArray[Any]) -> Any:
    """Return a class that the data lacks in the type of the data's labels, where that is possible."""
    example = labels.tolist()[0]
    if isinstance(example, str):
        return label_name(name)
    number = as_number(label_name(name))
    if number is None or isinstance(example, bool):
        return name
    if isinstance(example, int) and number == number.to_integral_value():
        return int(number)
    return float(number)
