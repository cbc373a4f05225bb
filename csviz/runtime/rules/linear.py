"""The rules that are linear in their features: logistic regression, and linear scores."""

from dataclasses import dataclass

from csviz.runtime.arrays import Floats, softmax
from csviz.runtime.decisions import ClassChoosingRule, HighestScoreRule, LeastRiskRule, Response, expected_costs
from csviz.runtime.features import LinearMap


@dataclass(frozen=True)
class LinearScoreRule(LinearMap, HighestScoreRule):
    """Chooses the class with the highest linear score."""

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the scores, (rows, classes)."""
        return self.scores(X)


@dataclass(frozen=True)
class LogisticRule(LinearMap, LeastRiskRule):
    """Chooses the action of least risk under a logistic regression."""

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes)."""
        return softmax(self.scores(X))


@dataclass(frozen=True)
class LikeliestClassRule(LogisticRule, ClassChoosingRule):
    """Chooses the likeliest class under a logistic regression, whatever the costs."""

    def decide(self, posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the likeliest class. The costs only price the actions."""
        decisions, preference = self.choose(posteriors, posteriors.argmax(axis=1), costs.shape[-2])
        risk = expected_costs(costs, posteriors)
        return Response(
            decisions=decisions,
            preference=preference,
            belief=posteriors,
            risk=risk,
            probabilities=posteriors,
            expected=risk,
        )
