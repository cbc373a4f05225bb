"""The multiclass SVM whose margins are the costs (Tsochantaridis, Joachims, Hofmann and Altun, 2005)."""

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_positive
from csviz.models.parts.features import polynomial_map
from csviz.models.peers import lazy_estimators
from csviz.models.peers.entry import StructuredSVMSettings
from csviz.models.peers.tuning import convergence_notes
from csviz.models.rows import Rows
from csviz.runtime.rules.linear import LinearScoreRule
from csviz.solvers.adversarial.program import Program
from csviz.solvers.adversarial.training import last_iterate, solve

__getattr__ = lazy_estimators(__name__, "StructuredSVM")


def fit_structured_svm(rows: Rows, costs: Floats, settings: StructuredSVMSettings) -> Fit:
    """Minimise ‖θ‖² + `trade_off` · Σᵢ maxⱼ (C[j, yᵢ] + fⱼ − f_yᵢ), on columns scaled to [0, 1]."""
    trade_off = checked_positive("trade_off", settings.trade_off)
    tol = checked_positive("tol", settings.tol)
    progress.report("Training the structured SVM")
    feature_map = polynomial_map(rows, settings.features, "minmax")
    features = feature_map.transform(rows.X)
    total_weight = rows.weights.sum()
    # This is the adversarial program for a game in which each row has one action, whose costs are the margins.
    margins = np.ascontiguousarray(costs[None, :, rows.y])
    alpha = 2 / (trade_off * total_weight)
    program = Program(features, rows.y, rows.weights / total_weight, margins, alpha)
    solution = last_iterate(solve(program, "auto", tol))
    converged = solution.meets(tol)
    return Fit(LinearScoreRule(feature_map, solution.coef), converged, notes=convergence_notes(converged))
