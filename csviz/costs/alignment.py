"""Lining a cost matrix up with the labels of some data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.labels import RECODING, as_number, label_name, match_labels
from csviz.costs.matrix import CostMatrix, require_cost_matrix


@dataclass(frozen=True)
class Aligned:
    classes: NDArray[Any]  # sorted, in the labels' own type
    actions: NDArray[Any]  # the classes, then any extra actions
    values: Floats  # [action, actual] in those orders


def align(cost: CostMatrix | None, labels: NDArray[Any]) -> Aligned:
    """Order `cost` by the sorted, distinct `labels` that the data holds. None is zero-one."""
    if cost is None:
        return Aligned(labels, labels, 1 - np.eye(len(labels)))
    require_cost_matrix(cost)
    if cost.classes is None or cost.actions is None:
        if len(labels) != len(cost.values):
            raise InputError(
                f"The cost matrix has {len(cost.values)} classes, but the data has {len(labels)}: {listed(labels)}. "
                "Name the matrix's classes if the data lacks some of them."
            )
        return Aligned(labels, labels, np.array(cost.values))

    _refuse_codes(labels, cost.classes)
    seen = dict(zip(positions(labels, cost.classes).tolist(), labels.tolist(), strict=True))
    if len(seen) < len(labels):
        raise InputError(f"Two of the labels {listed(labels)} match the same class of the cost matrix.")
    typed = [seen[j] if j in seen else _typed_like(name, labels) for j, name in enumerate(cost.classes)]
    one_kind = len({isinstance(label, str) for label in typed}) == 1
    columns = sorted(range(len(typed)), key=lambda j: typed[j] if one_kind else label_name(typed[j]))
    keeps_dtype = one_kind and labels.dtype != object
    classes = np.array([typed[j] for j in columns], dtype=None if keeps_dtype else object)

    rows = positions(np.array(cost.classes, dtype=object), cost.actions)[columns].tolist()
    extra = [a for a in range(len(cost.actions)) if a not in rows]
    actions = np.array([*classes.tolist(), *(cost.actions[a] for a in extra)], dtype=object) if extra else classes
    return Aligned(classes, actions, cost.values[np.ix_(rows + extra, columns)])


def positions(labels: NDArray[Any], names: Any) -> Ints:
    """Each label's position among `names`. A label that is not there is an error."""
    if labels.dtype == object:
        index: dict[Any, int] = {}
        codes = np.array([index.setdefault(label, len(index)) for label in labels.tolist()], dtype=np.intp)
        distinct = list(index)
    else:
        unique, codes = np.unique(labels, return_inverse=True)
        distinct = unique.tolist()
    found = match_labels(distinct, list(names))
    if absent := [label_name(label) for label, at in zip(distinct, found, strict=True) if at is None]:
        raise InputError(f"There are no costs for the label {listed(absent)}. The costs name {listed(names)}.")
    return np.array(found, dtype=np.intp)[codes]


def _refuse_codes(labels: NDArray[Any], names: tuple[Any, ...]) -> None:
    """Labels that look like positions among the names. To take them as such would be a guess."""
    could_be_codes = labels.dtype.kind in "iu" and np.isin(labels, range(len(names))).all()
    if could_be_codes and None in match_labels(labels.tolist(), names):
        raise InputError(
            f"There are no costs for the labels {listed(labels)}. The costs name {listed(names)}. {RECODING} "
            "use cost=costs.in_label_order(y)."
        )


def _typed_like(name: Any, labels: NDArray[Any]) -> Any:
    """A class that the data lacks, in the type of those it has where that is possible."""
    example = labels.tolist()[0]
    if isinstance(example, str):
        return label_name(name)
    number = as_number(label_name(name))
    if number is None or isinstance(example, bool):
        return name
    return int(number) if isinstance(example, int) and number == number.to_integral_value() else float(number)
