"""The estimators of the two models that a person can read: the scorecard and the small tree."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from csviz.costs.matrix import CostMatrix
from csviz.estimators.base import ProbabilisticClassifier
from csviz.models.readable.entry import SCORECARD, TREE
from csviz.models.readable.teaching import encoder_of_numbers
from csviz.models.rows import Rows


class _ReadableClassifier(ProbabilisticClassifier):
    """The base of the estimators whose rule can be printed."""

    def printed_rule(self) -> str:
        """Return the whole rule as text. Applied by hand, it gives the same decisions as `predict`."""
        check_is_fitted(self, "model_")
        return self.model_.printed_rule()

    def checked_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        """Check the training data, and keep the names of a DataFrame's columns for the rule."""
        rows = super().checked_rows(X, y, sample_weight)
        if "feature_names_in_" not in vars(self):
            return rows
        return replace(rows, encoder=encoder_of_numbers(self.feature_names_in_.tolist()))


class ScorecardClassifier(_ReadableClassifier):
    """Adds up whole points for the bands of a few columns, and takes the action of least expected cost.

    The points are fitted to the probabilities of `BlendClassifier`. Ten more points double a class's odds.

    Parameters
    ----------
    cost : CostMatrix, optional
        None is zero-one. The points do not depend on it.
    max_columns : int
        The most columns to use, from 1 to 30.
    random_state : int, RandomState or None
        Seeds the blend and the synthetic rows that it labels.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from csviz import ScorecardClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = ScorecardClassifier(max_columns=3).fit(X, y)
    >>> model.printed_rule().splitlines()[0]
    'Scorecard: to the start, add the points of one line for each column.'
    """

    kind = SCORECARD

    def __init__(self, cost: CostMatrix | None = None, *, max_columns: int = 6, random_state: Any = 0) -> None:
        self.cost = cost
        self.max_columns = max_columns
        self.random_state = random_state


class CostTreeClassifier(_ReadableClassifier):
    """A small tree whose questions are chosen for the costs, under the probabilities of `BlendClassifier`.

    Each leaf has one action. With `row_costs` it has probabilities, and each row's own costs choose the action.

    Parameters
    ----------
    cost : CostMatrix, optional
        None is zero-one.
    max_leaves : int
        The most leaves to have, from 1 to 64. A leaf that saves next to nothing is left out.
    random_state : int, RandomState or None
        Seeds the blend and the synthetic rows that it labels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from csviz import CostTreeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CostTreeClassifier(max_leaves=3).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.9, 3.1, 5.8, 2.3]]).tolist()
    [0, 2]
    """

    kind = TREE

    def __init__(self, cost: CostMatrix | None = None, *, max_leaves: int = 8, random_state: Any = 0) -> None:
        self.cost = cost
        self.max_leaves = max_leaves
        self.random_state = random_state
