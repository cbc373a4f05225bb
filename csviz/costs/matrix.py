"""The cost matrix that estimators take."""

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
from csviz.costs.labels import label_name, match_labels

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
        Every choice, the classes among them, where there are more choices than classes.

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
        table = table.T if rows == "actual" else table
        class_names, action_names = _names(classes, "classes"), _names(actions, "actions")
        if (labelled := _frame_names(values, rows)) is not None:
            table, class_names, action_names = _by_frame_names(table, *labelled, class_names, action_names)
        _check_names(table.shape, class_names, action_names)
        # Backed by bytes, so that the write flag cannot be turned on again. Adding zero turns -0.0 into 0.0.
        object.__setattr__(self, "values", np.frombuffer((table + 0.0).tobytes()).reshape(table.shape))
        object.__setattr__(self, "classes", class_names)
        object.__setattr__(self, "actions", action_names or class_names)

    def in_label_order(self, y: ArrayLike) -> "CostMatrix":
        """These costs without names, in the sorted order of the labels in `y`. Classes that `y` lacks are left out.

        It is for scikit-learn's tools that recode the labels as 0, 1, 2… in that order, such as `VotingClassifier`.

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
        if len(self.actions) > len(self.classes):
            raise InputError(
                "Extra actions have no place among the labels. Use the model without them, and wrap the ensemble in "
                "csviz.LeastCostClassifier(ensemble, costs)."
            )
        labels = np.unique(np.asarray(y)).tolist()
        columns = [at for at in match_labels(labels, self.classes) if at is not None]
        if len(set(columns)) < len(labels):
            raise InputError(
                f"The costs name {listed(self.classes)}, which does not cover the labels {listed(labels)}."
            )
        rows = match_labels([self.classes[at] for at in columns], self.actions)
        return CostMatrix(self.values[np.ix_(np.array(rows), np.array(columns))], rows="predicted")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A CostMatrix cannot be changed. Make a new one.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A CostMatrix cannot be changed. Make a new one.")

    def _key(self) -> tuple[object, ...]:
        names = [tuple(map(label_name, group or ())) for group in (self.classes, self.actions)]
        return self.values.shape, self.values.tobytes(), *names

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


def checked_costs(values: ArrayLike, what: str, dimensions: int) -> Floats:
    """`values` as an array of finite numbers, or an error that begins with `what`."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex numbers are not costs")
        table = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must hold only numbers, in rows of equal length ({error}).") from None
    if table.ndim != dimensions or table.size == 0:
        raise InputError(f"{what} must have {dimensions} dimensions and not be empty; got shape {table.shape}.")
    usable = np.abs(table) <= MAX_COST
    if not usable.all():
        where = np.argwhere(~usable)[0].tolist()
        raise InputError(f"{what} must be finite, and at most {MAX_COST:g} in size; got {table[*where]} at {where}.")
    return table


def require_cost_matrix(cost: object) -> CostMatrix:
    if not isinstance(cost, CostMatrix):
        raise InputError(
            f"Costs must be a CostMatrix, because a bare {type(cost).__name__} does not say which way round it is. "
            'Write CostMatrix(values, rows="predicted") if each row is a decision, '
            'or CostMatrix(values, rows="actual") if each row is an actual class.'
        )
    return cost


def _names(given: Iterable[Any] | None, what: str) -> Names | None:
    if given is None:
        return None
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"{what} must be a list of names, in the order of the values; got {given!r}.")
    names = tuple(name.item() if isinstance(name, np.generic) else name for name in given)
    if repeated := [name for name, count in Counter(map(label_name, names)).items() if count > 1]:
        raise InputError(f"{what} must all differ; {listed(repeated)} is repeated.")
    return names


def _frame_names(values: Any, rows: str) -> tuple[Names, Names] | None:
    """A DataFrame's classes and actions, unless it is merely numbered."""
    if not (hasattr(values, "index") and hasattr(values, "columns")):
        return None
    down, across = (None if type(axis).__name__ == "RangeIndex" else axis for axis in (values.index, values.columns))
    if down is None and across is None:
        return None
    down, across = (
        _names(other if axis is None else axis, "The frame's names") or ()
        for axis, other in ((down, across), (across, down))
    )
    return (down, across) if rows == "actual" else (across, down)


def _by_frame_names(
    table: Floats, own_classes: Names, own_actions: Names, classes: Names | None, actions: Names | None
) -> tuple[Floats, Names, Names]:
    """The table in the order of `classes` and `actions`, which default to the frame's own."""
    _check_names(table.shape, own_classes, own_actions)
    classes = classes or own_classes
    actions = actions or (classes if len(own_actions) == len(classes) else own_actions)
    orders = []
    for wanted, own in ((actions, own_actions), (classes, own_classes)):
        order = [at for at in match_labels(wanted, own) if at is not None]
        if sorted(order) != list(range(len(own))) or len(wanted) != len(own):
            raise InputError(f"The frame names {listed(own)}, not {listed(wanted)}. Pass its .values to rename them.")
        orders.append(order)
    return table[np.ix_(*orders)], classes, actions


def _check_names(shape: tuple[int, ...], classes: Names | None, actions: Names | None) -> None:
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
    if absent := [name for name, at in zip(classes, match_labels(classes, actions), strict=True) if at is None]:
        raise InputError(f"actions must include every class; it lacks {listed(absent)}.")
