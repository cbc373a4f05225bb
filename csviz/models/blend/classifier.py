"""The blend as an estimator."""

from csviz.models.base import ProbabilisticClassifier
from csviz.models.blend.core import BlendCore
from csviz.models.blend.learners import LEARNERS


class BlendClassifier(ProbabilisticClassifier, BlendCore):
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

    @property
    def weights_(self) -> dict[str, float]:
        return {one.name: 0.0 for one in LEARNERS} | {member.name: member.weight for member in self.rule_.members}
