"""The adversarial cost-sensitive classifier of Asif, Xing, Behpour and Ziebart (UAI 2015)."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.adversarial.core import AdversarialCore
from csviz.models.base import CostSensitiveClassifier
from csviz.models.callers import is_read_by_a_column_selector


class AdversarialClassifier(CostSensitiveClassifier, AdversarialCore):
    """Decides by a zero-sum game against the worst labels that match the training data's feature moments.

    Parameters
    ----------
    cost : CostMatrix, optional
        None is zero-one.
    features : "linear", "quadratic", "rbf", "laplacian", "blend", "auto" or "precomputed"
        "blend" plays the game on the held-out probabilities of `BlendClassifier`, and suits most tables.
        "auto" chooses among the first four, with scaling and alpha, by cross-validated cost.
        "precomputed" takes X as Φ.
    alpha : float
        The weight of the penalty ‖Θ‖²/2, on costs in normal form.
    solver : "auto", "interior-point", "admm" or "subgradient"
    tol : float
        Training stops when the gap is at most this share of the objective.
    scaling : "standard", "minmax" or "rank"
    gamma : float, optional
        The kernel is `exp(-gamma · distance)` on scaled rows. None suits it to the rows' spread.
    n_landmarks : int, optional
        The most means of five rows that a kernel is built on. None is 150 for one or two columns, and 1,000 for more.
    random_state : int, RandomState or None
        Seeds the landmarks, the folds of "auto" and the subgradient method's order.

    Attributes
    ----------
    coef_ : ndarray of shape (classes, features)
    objective_, gap_ : float
        The optimum lies between `objective_ - gap_` and `objective_`. Like `coef_`, they are in normal-form units.
    converged_ : bool
    n_iter_ : int
    solver_ : str
    chosen_ : dict
        The parameters that `features="auto"` chose; otherwise empty.
    notes_ : list of str
        What a person should know about this fit.
    history_ : list of Step

    Examples
    --------
    >>> costs = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    >>> model = AdversarialClassifier(costs).fit([[0], [1], [4], [5]], ["good", "good", "bad", "bad"])
    >>> model.predict([[0.5], [4.5]]).tolist()
    ['good', 'bad']
    """

    @property
    def coef_(self) -> Floats:
        # Column selectors take any `coef_` for one weight a column. Finding none, they use `feature_importances_`.
        if self.features != "precomputed" and is_read_by_a_column_selector():
            raise AttributeError('coef_ weighs features, not columns. Use importance_getter="feature_importances_".')
        if "coef_" not in vars(self):
            raise AttributeError("coef_ is there only after fit.")
        return np.asarray(vars(self)["coef_"])

    @coef_.setter
    def coef_(self, coef: Floats) -> None:
        self.__dict__["coef_"] = coef
