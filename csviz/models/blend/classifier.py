"""The blend as an estimator."""

from copy import copy
from typing import Any, Self

from csviz.common.arrays import Floats
from csviz.costs.matrix import CostMatrix
from csviz.models.base import ProbabilisticClassifier
from csviz.models.blend.fitted import FittedBlend
from csviz.models.blend.fitting import fitted_blend
from csviz.models.blend.learners import LEARNERS
from csviz.models.blend.rule import Blend
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows, TrainingSet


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

    rule_type = Blend
    trains_on_costs = False

    def __init__(self, cost: CostMatrix | None = None, *, random_state: Any = 0) -> None:
        self.cost = cost
        self.random_state = random_state

    @property
    def weights_(self) -> dict[str, float]:
        return {one.name: 0.0 for one in LEARNERS} | {member.name: member.weight for member in self.rule_.members}

    def held_out_evaluations(self, rows: Rows) -> Floats:
        return fitted_blend(rows, self._seed).held_out

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        return fitted_blend(rows, self._seed).in_sample_evaluations(rows.X)

    def learner_shares(self) -> dict[str, float]:
        return self.rule_.learner_shares()

    def effort(self) -> float:
        return self.rule_.effort()

    def _fit(self, training: TrainingSet) -> None:
        self._seed = checked_seed(self.random_state)
        self._take(fitted_blend(training.rows, self._seed, lambda early: copy(self)._take(early)))

    def _take(self, fitted: FittedBlend) -> Self:
        self.rule_, self.notes_ = fitted.blend, [fitted.description]
        return self
