"""How the Gaussian mixture decides."""

from dataclasses import dataclass

from csviz.common.arrays import Floats
from csviz.models.least_risk import LeastRiskRule
from csviz.models.parts.gaussians import Gaussians


@dataclass(frozen=True)
class MixtureRule(Gaussians, LeastRiskRule):
    taught: bool = False  # trained to agree with a teacher, and not to lower the rows' own cost

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        return self.class_posteriors(X, n_classes)
