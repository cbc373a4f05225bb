"""What the comparison methods share."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from csviz.common.arrays import Floats
from csviz.costs.matrix import CostMatrix
from csviz.models.base import CostSensitiveClassifier
from csviz.models.parts.linear import LinearMap
from csviz.models.response import Response
from csviz.models.rows import TrainingSet
from csviz.runtime.decisions import preference_for

parameters = dataclass(eq=False, repr=False, kw_only=True)  # scikit-learn prints and compares estimators itself


@dataclass(eq=False, repr=False)
class Peer(CostSensitiveClassifier):
    """The fields of a subclass marked `@parameters` are the estimator's further parameters."""

    cost: CostMatrix | None = None
    _: KW_ONLY
    random_state: int | None = 0

    @abstractmethod
    def _train(self, training: TrainingSet) -> None: ...

    def _fit(self, training: TrainingSet) -> None:
        self._train(training)
        if not self.converged_:
            self.notes_.append("Training stopped at its limit of iterations, before it had converged.")


class HighestScoreRule:
    def decide(self, scores: Floats, costs: Floats, cost_scale: float) -> Response:
        """A lead of 3 or so is drawn as a sure decision."""
        return Response(scores.argmax(axis=1), preference_for(scores))


@dataclass(frozen=True)
class LinearScoreRule(LinearMap, HighestScoreRule):
    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        return self.scores(X)


class ScoringPeer(Peer):
    """Gives each class a score, and takes the highest."""

    rule_type: ClassVar[type] = LinearScoreRule
    takes_extra_actions = takes_row_costs = False
