"""A fitted blend, as plain arrays."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes
from csviz.models.calibration import Calibration, weighted_softmax
from csviz.models.parts.scaling import Scaler
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.rules.blend_scorers import Scorer

_FARTHEST = 4.0  # standard deviations
_BLOCK_ROWS = 4000
_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Inputs:
    """Every column twice: standardised with its tails drawn in, and then by rank."""

    standard: Scaler
    rank: Scaler

    @classmethod
    def fit(cls, X: Floats, weights: Floats) -> "Inputs":
        standard, least, most = Scaler.fit(X, weights, "standard"), X.min(axis=0), X.max(axis=0)
        # Standardised, a rare category would lie far from every other row.
        is_flag = ((least == X) | (most == X)).all(axis=0) & (standard.low < standard.high)
        spread = np.where(is_flag, np.maximum(most / 2 - least / 2, standard.spread), standard.spread)
        return cls(replace(standard, spread=spread), Scaler.fit(X, weights, "rank"))

    def transform(self, X: Floats) -> Floats:
        standard = self.standard.transform(X)
        return np.hstack([standard / np.sqrt(1 + (standard / _FARTHEST) ** 2), self.rank.transform(X)])


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    scorer: Scorer
    calibration: Calibration


@dataclass(frozen=True)
class Blend(LeastRiskRule):
    """The softmax of a weighted sum of the members' log probabilities."""

    inputs: Inputs
    members: tuple[Member, ...]  # none where the rows tell nothing: the biases alone then give the classes' shares
    seen: Ints  # the classes that training had rows of; all that follows is about these
    floors: Floats
    biases: Floats

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes), of the rows X, (rows, columns)."""
        probabilities = np.zeros((len(X), n_classes))
        size = min(_BLOCK_ROWS, max(16, _BLOCK_CELLS // X.shape[1]))
        for start in range(0, len(X), size):
            block = slice(start, start + size)
            probabilities[block, self.seen] = self.pooled(self.inputs.transform(X[block]))
        return probabilities

    def pooled(self, inputs: Floats) -> Floats:
        """Return the probabilities, (rows, seen classes), of rows as `Inputs` lays them out."""
        log_probabilities = np.empty((len(self.members), len(self.seen), len(inputs)))
        for position, member in enumerate(self.members):
            checkpoint()
            probabilities = member.calibration.probabilities(member.scorer.scores(inputs))
            log_probabilities[position] = np.log(probabilities + self.floors).T
        weights = np.array([member.weight for member in self.members])
        return weighted_softmax(log_probabilities, weights, self.biases).T

    def learner_shares(self) -> dict[str, float]:
        total = sum(member.weight for member in self.members)
        return {one.name: one.weight / total for one in sorted(self.members, key=lambda member: -member.weight)}

    def effort(self) -> float:
        """As an estimator's."""
        return max(1.0, 4.0 * len(self.members))

    def check(self) -> None:
        require_shapes(self, seen="classes", floors="classes", biases="classes")
        require(len(self.seen) and (np.diff(self.seen, prepend=-1) > 0).all(), "the classes seen are out of order.")
