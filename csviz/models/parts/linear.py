"""Scores that are linear in some features of the rows."""

from dataclasses import dataclass

from csviz.common.arrays import Floats
from csviz.common.records import require_shapes
from csviz.models.parameters import checked_choice
from csviz.models.parts.features import FeatureMap
from csviz.models.rows import Rows


@dataclass(frozen=True)
class LinearMap:
    feature_map: FeatureMap
    coef: Floats  # (outputs, features)

    def scores(self, X: Floats) -> Floats:
        """(rows, outputs)."""
        return self.feature_map.combine(self.coef, X).T

    def check(self) -> None:
        require_shapes(self, coef="outputs features")


def polynomial_map(rows: Rows, features: str, scaling: str = "standard") -> FeatureMap:
    """Linear or quadratic features, of which the first is the constant."""
    checked_choice("features", features, ("linear", "quadratic"))
    return FeatureMap.fit(rows.X, rows.weights, features, scaling, gamma=None, landmarks=0, seed=0)
