"""The public `CostMatrix` that estimators take, and the checks on its values and names."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COST
from csviz.common.text import listed
from csviz.runtime.reading.labels import label_name, match_labels

Names = tuple[Any, ...]


class CostMatrix:
    """What each decision costs for each actual class. An immutable value.

    Parameters
    ----------
    values : array-like, 2-D
        Any finite numbers, in any unit. Negative costs are benefits. A DataFrame's own names count.
    rows : "predicted" or "actual"
        What the rows of `values` are. Tools differ, so there is no default.
    classes : sequence, optional
        The actual classes in the order of `values`, matched to labels by name. Without it, sorted label order.
    actions : sequence, optional
        Every choice, in the order of `values`. They default to the classes, but may have their own names, such as
        "approve" and "decline", and may be more or fewer than the classes.

    Attributes
    ----------
    values : ndarray of shape (actions, classes)
        Always `[action, actual]`, in the order given.

    Examples
    --------
    >>> CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"]).values.tolist()
    [[0.0, 5.0], [1.0, 0.0]]
    """

    __slots__ = ("actions", "classes", "values")
    values: Floats
    classes: Names | None
    actions: Names | None

    def __init__(
        self,
        values: ArrayLike,
        *,
        rows: Literal["predicted", "actual"],
        classes: Iterable[Any] | None = None,
        actions: Iterable[Any] | None = None,
    ) -> None:
        if rows not in ("predicted", "actual"):
            raise InputError(f'rows must be "predicted" or "actual"; got {rows!r}.')
        table = checked_costs(values, "A cost matrix", dimensions=2)
        if rows == "actual":
            table = table.T
        class_names = _check_name_list(classes, "classes")
        action_names = _check_name_list(actions, "actions")
        frame_names = _dataframe_names(values, rows)
        if frame_names is not None:
            frame_classes, frame_actions = frame_names
            _check_names(table.shape, frame_classes, frame_actions)
            # The names that are given only reorder the frame. They default to its own.
            if not class_names:
                class_names = frame_classes
            if not action_names:
                action_names = class_names if _are_same_names(frame_actions, class_names) else frame_actions
            table = table[np.ix_(_reordering(frame_actions, action_names), _reordering(frame_classes, class_names))]
        _check_names(table.shape, class_names, action_names)
        # Backed by bytes, so that the write flag cannot be turned on again. Adding zero turns -0.0 into 0.0.
        object.__setattr__(self, "values", np.frombuffer((table + 0.0).tobytes()).reshape(table.shape))
        object.__setattr__(self, "classes", class_names)
        object.__setattr__(self, "actions", class_names if action_names is None else action_names)

    def in_label_order(self, y: ArrayLike) -> "CostMatrix":
        """Return these costs without names, in the sorted order of the labels in `y`.

        It is for scikit-learn's tools that recode the labels as 0, 1, 2… in that order, such as `VotingClassifier`.
        Classes that `y` lacks are left out.

        Parameters
        ----------
        y : array-like of shape (rows,)

        Returns
        -------
        CostMatrix

        Examples
        --------
        >>> CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"]).in_label_order(["good", "bad"])
        CostMatrix([[0.0, 1.0], [5.0, 0.0]], rows='predicted')
        """
        if self.classes is None or self.actions is None:
            return self
        if not _are_same_names(self.actions, self.classes):
            raise InputError(
                "Extra actions, and actions with their own names, have no place among the labels. Use the model "
                "without them, and wrap the ensemble in csviz.LeastCostClassifier(ensemble, costs)."
            )
        labels = np.unique(np.asarray(y)).tolist()
        columns = [index for index in match_labels(labels, self.classes) if index is not None]
        if len(set(columns)) < len(labels):
            raise InputError(
                f"The costs name {listed(self.classes)}, which does not cover the labels {listed(labels)}."
            )
        rows = match_labels([self.classes[column] for column in columns], self.actions)
        return CostMatrix(self.values[np.ix_(np.array(rows), np.array(columns))], rows="predicted")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A CostMatrix cannot be changed. Make a new one.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A CostMatrix cannot be changed. Make a new one.")

    def _key(self) -> tuple[object, ...]:
        """Return what equality and hashing compare. Names count as text, so `1` and `"1"` are the same class."""
        class_names = tuple(label_name(name) for name in self.classes or ())
        action_names = tuple(label_name(name) for name in self.actions or ())
        return self.values.shape, self.values.tobytes(), class_names, action_names

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, CostMatrix) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = partial(CostMatrix, rows="predicted", classes=self.classes, actions=self.actions)
        return rebuild, (self.values.tolist(),)

    def __repr__(self) -> str:
        classes = f", classes={list(self.classes)!r}" if self.classes else ""
        actions = f", actions={list(self.actions)!r}" if self.actions and self.actions != self.classes else ""
        return f"CostMatrix({self.values.tolist()!r}, rows='predicted'{classes}{actions})"


def checked_costs(values: ArrayLike, subject: str, dimensions: int) -> Floats:
    """Return `values` as an array of finite numbers, or raise an `InputError` whose message begins with `subject`."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex numbers are not costs")
        table = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{subject} must hold only numbers, in rows of equal length ({error}).") from None
    if table.ndim != dimensions or table.size == 0:
        raise InputError(f"{subject} must have {dimensions} dimensions and not be empty; got shape {table.shape}.")
    is_valid = np.abs(table) <= MAX_COST
    if not is_valid.all():
        index = np.argwhere(~is_valid)[0].tolist()
        value = table[tuple(index)]
        raise InputError(f"{subject} must be finite, and at most {MAX_COST:g} in size; got {value} at {index}.")
    return table


def require_cost_matrix(cost: object) -> CostMatrix:
    """Return `cost` if it is a `CostMatrix`, and otherwise raise an `InputError` that says how to make one."""
    if not isinstance(cost, CostMatrix):
        raise InputError(
            f"Costs must be a CostMatrix, because a bare {type(cost).__name__} does not say which way round it is. "
            'Write CostMatrix(values, rows="predicted") if each row is a decision, '
            'or CostMatrix(values, rows="actual") if each row is an actual class.'
        )
    return cost


def _check_name_list(names: Iterable[Any] | None, subject: str) -> Names | None:
    """Return an ordered collection of distinct names as a tuple of Python values, or None for None."""
    if names is None:
        return None
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise InputError(f"{subject} must be a list of names, in the order of the values; got {names!r}.")
    checked = tuple(name.item() if isinstance(name, np.generic) else name for name in names)
    counts = Counter(label_name(name) for name in checked)
    repeated = [name for name, count in counts.items() if count > 1]
    if repeated:
        raise InputError(f"{subject} must all differ; {listed(repeated)} is repeated.")
    return checked


def _dataframe_names(values: Any, rows: str) -> tuple[Names, Names] | None:
    """Return a DataFrame's classes and actions, or None if `values` is not a DataFrame with names.

    An axis that is merely numbered takes the names of the other.
    """
    if not (hasattr(values, "index") and hasattr(values, "columns")):
        return None
    named_axes = [axis for axis in (values.index, values.columns) if type(axis).__name__ != "RangeIndex"]
    if not named_axes:
        return None
    row_names = _check_name_list(named_axes[0], "The frame's names")
    column_names = _check_name_list(named_axes[-1], "The frame's names")
    assert row_names is not None and column_names is not None
    if rows == "actual":
        return row_names, column_names
    return column_names, row_names


def _are_same_names(names: Names, others: Names) -> bool:
    """Return whether two lists hold the same names, in any order."""
    return len(names) == len(others) and None not in match_labels(others, names)


def _reordering(frame_names: Names, wanted: Names) -> list[int]:
    """Return the index of each `wanted` name among a DataFrame's names, which must be the same ones."""
    order = [index for index in match_labels(wanted, frame_names) if index is not None]
    if sorted(order) != list(range(len(frame_names))) or len(wanted) != len(frame_names):
        raise InputError(
            f"The frame names {listed(frame_names)}, not {listed(wanted)}. Pass its .values to rename them."
        )
    return order


def _check_names(shape: tuple[int, ...], classes: Names | None, actions: Names | None) -> None:
    """Raise `InputError` unless the names suit a table of this shape, (actions, classes), and each other."""
    n_actions, n_classes = shape
    if classes is not None and len(classes) != n_classes:
        raise InputError(f"The values have {n_classes} actual classes, but classes names {len(classes)}.")
    if actions is None:
        if n_actions != n_classes:
            raise InputError(
                f"The values have {n_actions} actions and {n_classes} actual classes. "
                "A cost matrix that is not square must name its classes and its actions."
            )
        return
    if classes is None:
        raise InputError("A cost matrix that names its actions must name its classes too.")
    if len(actions) != n_actions:
        raise InputError(f"The values have {n_actions} actions, but actions names {len(actions)}.")
