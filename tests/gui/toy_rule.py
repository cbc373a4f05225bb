"""The toy model's rule. It is exported whole, so it imports only numpy, the standard library and the runtime."""

from dataclasses import dataclass

from csviz.runtime.arrays import Floats, softmax
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.scaling import Scaler


@dataclass(frozen=True)
class NearestMeanRule(LeastRiskRule):
    scaler: Scaler
    means: Floats
    sharpness: float

    def evaluate(self, X, n_classes):
        return softmax(-self.sharpness * ((self.scaler.transform(X)[:, None] - self.means) ** 2).sum(axis=2))
