"""The multiclass SVM whose margins are the costs (Tsochantaridis, Joachims, Hofmann and Altun, 2005)."""

import numpy as np

from csviz.common import progress
from csviz.models.parameters import checked_positive
from csviz.models.parts.features import polynomial_map
from csviz.models.peers.base import ScoringPeer, parameters
from csviz.models.rows import TrainingSet
from csviz.runtime.rules.linear import LinearScoreRule
from csviz.solvers.adversarial.program import Program
from csviz.solvers.adversarial.training import last_iterate, solve


@parameters
class StructuredSVM(ScoringPeer):
    """Minimises ‖θ‖² + `trade_off` · Σᵢ maxⱼ (C[j, yᵢ] + fⱼ − f_yᵢ), on columns scaled to [0, 1].

    It stops when the duality gap is at most `tol` times the objective.
    """

    trade_off: float = 100.0
    features: str = "quadratic"
    tol: float = 0.01

    def _train(self, training: TrainingSet) -> None:
        trade_off, tol = checked_positive("trade_off", self.trade_off), checked_positive("tol", self.tol)
        progress.report("Training the structured SVM")
        feature_map = polynomial_map(training.rows, self.features, "minmax")
        total = training.weights.sum()
        # This is the adversarial program for a game in which each row has one action, whose costs are the margins.
        margins = np.ascontiguousarray(training.costs[None, :, training.y])
        features = feature_map.transform(training.X)
        program = Program(features, training.y, training.weights / total, margins, 2 / (trade_off * total))
        best = last_iterate(solve(program, "auto", tol))
        self.rule_, self.converged_ = LinearScoreRule(feature_map, best.coef), best.meets(tol)
