"""The rules of random forests."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checks import require
from csviz.runtime.decisions import LeastRiskRule, Response
from csviz.runtime.scaling import Scaler
from csviz.runtime.trees import Trees


@dataclass(frozen=True)
class ForestRule(LeastRiskRule):
    """Chooses the action of least risk, with the trees' votes as class probabilities."""

    scaler: Scaler  # trees work in single precision, which would lose very large or very small features
    trees: Trees

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return each label's share of the votes, (rows, labels)."""
        return self.trees.mean(self.scaler.transform(X))

    def check(self) -> None:
        """Raise `InputError` if a split is on a column that the model lacks."""
        n_columns = len(self.scaler.centre)
        require(np.isin(self.trees.columns, range(n_columns)).all(), "a fork is on no column.")


class VoteRule(ForestRule):
    """A forest whose labels are actions, as in MetaCost."""

    def decide(self, votes: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the action with the most votes."""
        return Response(votes.argmax(axis=1), votes)
