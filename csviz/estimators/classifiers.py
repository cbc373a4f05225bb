"""The estimators of csviz's own three models: the adversarial classifier, the blend and the Gaussian mixture."""

from copy import copy
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from csviz.common.arrays import Floats
from csviz.costs.matrix import CostMatrix
from csviz.estimators.base import CostSensitiveClassifier, ProbabilisticClassifier
from csviz.models.adversarial.entry import ADVERSARIAL
from csviz.models.adversarial.model import Equilibrium
from csviz.models.blend.entry import BLEND
from csviz.models.mixture.entry import GMM


class AdversarialClassifier(CostSensitiveClassifier):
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
        The most points that a kernel is built on, each a mean of five rows. None is 150 for one or two columns, and
        1,000 for more.
    random_state : int, RandomState or None
        Seeds the landmarks, the folds of "auto" and the subgradient method's order.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_expanded_features)
        The coefficients Θ of the potentials. They weigh the expanded features and not the columns of X, so give `RFE`
        and `SelectFromModel` `importance_getter="feature_importances_"`.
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

    kind = ADVERSARIAL
    _own_attributes = ("coef_", "objective_", "gap_", "n_iter_", "solver_", "history_")

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        features: str = "quadratic",
        alpha: float = 1e-3,
        solver: str = "auto",
        tol: float = 1e-3,
        scaling: str = "standard",
        gamma: float | None = None,
        n_landmarks: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.cost = cost
        self.features = features
        self.alpha = alpha
        self.solver = solver
        self.tol = tol
        self.scaling = scaling
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def equilibrium(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Equilibrium:
        """Return both players' strategies at each row, and the cost when they meet."""
        features = self._checked_features(X)
        return self.model_.equilibrium(features, row_costs)

    def at_step(self, step: int) -> Self:
        """Return a fitted copy as it stood at `history_[step]`."""
        check_is_fitted(self, "model_")
        return copy(self).set_model(self.model_.at_step(step))


class BlendClassifier(ProbabilisticClassifier):
    """Pools unlike learners into calibrated class probabilities, and takes the action of least expected cost.

    Each learner is tuned, calibrated and weighed on held-out training rows, so there is nothing to set.

    Parameters
    ----------
    cost : CostMatrix, optional
        None is zero-one. The probabilities do not depend on it.
    random_state : int, RandomState or None
        Seeds the folds and the learners.

    Attributes
    ----------
    weights_ : dict
        Each learner's weight, by name. Those of weight 0 are not kept. A sum above 1 sharpens the probabilities.
    notes_ : list of str
        What the blend is made of, in words.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from csviz import BlendClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = BlendClassifier().fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.9, 3.1, 5.8, 2.3]]).tolist()
    [0, 2]
    >>> len(model.weights_)
    9
    """

    kind = BLEND

    def __init__(self, cost: CostMatrix | None = None, *, random_state: Any = 0) -> None:
        self.cost = cost
        self.random_state = random_state

    @property
    def weights_(self) -> dict[str, float]:
        """Each learner's weight, by name, which is 0 for one that was dropped."""
        from csviz.models.blend.learners import LEARNERS  # slow to import, and the other estimators do without it

        kept = {member.name: member.weight for member in self.rule_.members}
        return {learner.name: 0.0 for learner in LEARNERS} | kept


class CostSensitiveGMM(ProbabilisticClassifier):
    """A Gaussian mixture for each class, deciding by least risk (Mansjur, Fu and Juang, 2008).

    Parameters
    ----------
    cost : CostMatrix, optional
        Zero-one by default.
    n_components : int or "auto"
        Gaussians for each class; a class with few rows gets fewer. "auto" chooses for each class by BIC.
    covariance_type : "diag" or "full"
    training : "cost", "likelihood" or "paper"
        "likelihood" is the baseline, fitted by EM. "cost" starts there and moves the Gaussians to lower the cost.
        "paper" does so with the loss and the gradient descent as printed.
    teacher : bool
        Whether "cost" learns from a richer density of the same rows, where there are few enough rows and columns for
        that to help. Without a teacher it lowers the smoothed cost of the rows themselves; then, as after "paper",
        the posteriors and risks are decision scores, not calibrated probabilities and costs.
    random_state : int

    Attributes
    ----------
    history_ : list of Step
        The EM start, then each iteration of cost training.
    best_step_ : int
        The step kept: that of least real training cost; with a teacher, the last that it expects to cost no more than
        the baseline; for "paper", the last.
    is_calibrated : bool
        False where the posteriors are only decision scores: after training on the rows' own cost, and with more than
        two columns.
    converged_ : bool
    notes_ : list of str

    Examples
    --------
    >>> costs = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    >>> model = CostSensitiveGMM(costs).fit([[0], [1], [4], [5]], ["good", "good", "bad", "bad"])
    >>> model.predict([[0.5], [4.5]]).tolist()
    ['good', 'bad']
    """

    kind = GMM
    _own_attributes = ("history_", "best_step_")

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        n_components: int | str = 3,
        covariance_type: str = "diag",
        training: str = "cost",
        teacher: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.training = training
        self.teacher = teacher
        self.random_state = random_state

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Return each Gaussian's class index, weight within its class, mean and covariance, in the units of X."""
        check_is_fitted(self, "model_")
        return self.model_.components()

    def at_step(self, step: int) -> Self:
        """Return a fitted copy with the Gaussians of `history_[step]`."""
        check_is_fitted(self, "model_")
        return copy(self).set_model(self.model_.at_step(step))
