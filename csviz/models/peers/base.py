"""What the comparison methods share."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from csviz.costs.matrix import CostMatrix
from csviz.models.base import CostSensitiveClassifier
from csviz.models.rows import TrainingSet
from csviz.runtime.rules.linear import LinearScoreRule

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


class ScoringPeer(Peer):
    """Gives each class a score, and takes the highest."""

    rule_type: ClassVar[type] = LinearScoreRule
    takes_extra_actions = takes_row_costs = False
