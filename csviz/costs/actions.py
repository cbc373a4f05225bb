"""How actions relate to classes: which action is right for each class, and so which decisions are mistakes.

Each class has one *right action*. Where every class is itself an action, as in a table of predictions, that is the
action of its own name. Otherwise it is the class's cheapest action, and several classes may share one. An action that
is right for no class, such as a review, is an *extra action*: choosing it is neither right nor a mistake.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints


class Outline(NamedTuple):
    """A cost table without its costs: its names, and the index of each class's right action."""

    actions: tuple[Any, ...]
    classes: tuple[Any, ...]
    right_actions: tuple[int, ...]


def are_predictions(actions: Sequence[Any], classes: Sequence[Any]) -> bool:
    """Return whether every class is itself an action."""
    return set(classes) <= set(actions)


def find_right_actions(actions: Sequence[Any], classes: Sequence[Any], costs: Floats) -> Ints:
    """Return the index of each class's right action, (classes,), under `costs` of shape (actions, classes).

    Of equally cheap actions, the right one is that which costs most for the other classes, since it is the most
    particular to this one. So the answer does not depend on the order of the rows.
    """
    if are_predictions(actions, classes):
        return np.array([list(actions).index(name) for name in classes], dtype=np.intp)
    is_cheapest = costs == costs.min(axis=0)
    totals = costs.sum(axis=1, keepdims=True)
    return np.where(is_cheapest, totals, -np.inf).argmax(axis=0)


def mean_costs_by_class(costs: Floats, y: Ints) -> Floats:
    """Return each action's mean cost on the rows of each class, (actions, classes), from which to find right actions.

    `costs` have shape (rows, actions, classes), or are one matrix for all rows. A class without rows takes them all.
    """
    if costs.ndim == 2:
        return costs
    means = costs.mean(axis=0)
    for actual in np.unique(y):
        means[:, actual] = costs[y == actual, :, actual].mean(axis=0)
    return means


def order_actions(actions: Sequence[Any], classes: Sequence[Any]) -> list[int]:
    """Return the indices of the actions in the order that a fitted model with these `classes` has them.

    Predictions come first, in the order of the classes, and then the extra actions. Other tables keep their own order.
    """
    if not are_predictions(actions, classes):
        return list(range(len(actions)))
    predictions = [list(actions).index(name) for name in classes]
    return predictions + [action for action in range(len(actions)) if action not in predictions]


def right_cells(right_actions: Sequence[int] | Ints, n_actions: int) -> Bools:
    """Return which cells of a table of shape (actions, classes) are right answers."""
    return np.arange(n_actions)[:, None] == np.asarray(right_actions)


def mistake_cells(right_actions: Sequence[int] | Ints, n_actions: int) -> Bools:
    """Return which cells of a table of shape (actions, classes) give a class another class's right action."""
    is_right = right_cells(right_actions, n_actions)
    return is_right.any(axis=1, keepdims=True) & ~is_right
