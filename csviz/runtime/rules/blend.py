"""The rule of the blend: a log-linear pool of several calibrated learners."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.calibration import Calibration, weighted_softmax
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.rules.blend_scorers import Scorer
from csviz.runtime.scaling import Scaler

MAX_STANDARD_SCORE = 4.0  # standardised values are squashed smoothly to within this size
_MAX_BLEND_BLOCK_ROWS = 4000
_BLEND_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Inputs:
    """The scaling of the learners' inputs. They get every column twice: standardised, and as ranks."""

    standard: Scaler
    rank: Scaler

    def transform(self, X: Floats) -> Floats:
        """Return the inputs, (rows, 2 × columns), for X of shape (rows, columns). The ranks come last."""
        standard = self.standard.transform(X)
        squashed = standard / np.sqrt(1 + (standard / MAX_STANDARD_SCORE) ** 2)
        return np.hstack([squashed, self.rank.transform(X)])


@dataclass(frozen=True)
class Member:
    """One fitted learner, with its calibration and its weight in the pool."""

    name: str
    weight: float
    scorer: Scorer
    calibration: Calibration


@dataclass(frozen=True)
class Blend(LeastRiskRule):
    """Chooses the action of least risk under the softmax of a weighted sum of the members' log probabilities."""

    inputs: Inputs
    members: tuple[Member, ...]  # none where the rows tell nothing: the biases alone then give the classes' shares
    seen: Ints  # the classes that had training rows; the members know only these
    floors: Floats  # (seen classes,): added to a member's probabilities before their logarithm is taken
    biases: Floats  # (seen classes,)

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes), for X of shape (rows, columns)."""
        probabilities = np.zeros((len(X), n_classes))
        block_size = min(_MAX_BLEND_BLOCK_ROWS, max(16, _BLEND_BLOCK_CELLS // X.shape[1]))
        for start in range(0, len(X), block_size):
            block = slice(start, start + block_size)
            probabilities[block, self.seen] = self.pooled(self.inputs.transform(X[block]))
        return probabilities

    def pooled(self, inputs: Floats) -> Floats:
        """Return the probabilities, (rows, seen classes), for rows that `Inputs.transform` has scaled."""
        log_probabilities = np.empty((len(self.members), len(self.seen), len(inputs)))
        for index, member in enumerate(self.members):
            checkpoint()
            probabilities = member.calibration.probabilities(member.scorer.scores(inputs))
            log_probabilities[index] = np.log(probabilities + self.floors).T
        weights = np.array([member.weight for member in self.members])
        return weighted_softmax(log_probabilities, weights, self.biases).T

    def learner_shares(self) -> dict[str, float]:
        """Return each member's share of the total weight, by name, the largest first."""
        total = sum(member.weight for member in self.members)
        heaviest_first = sorted(self.members, key=lambda member: -member.weight)
        return {member.name: member.weight / total for member in heaviest_first}

    def effort(self) -> float:
        """Return roughly how many times longer `evaluate` takes than that of a linear model."""
        return max(1.0, 4.0 * len(self.members))

    def check(self) -> None:
        """Raise `InputError` unless the seen classes are in order, and each has a floor and a bias."""
        require_shapes(self, seen="classes", floors="classes", biases="classes")
        require(len(self.seen) and (np.diff(self.seen, prepend=-1) > 0).all(), "the classes seen are out of order.")
