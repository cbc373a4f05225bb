"""What the comparison methods share."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.models.base import CostSensitiveClassifier, TrainingSet
from csviz.models.least_risk import least_risk, preference_for
from csviz.models.response import Response
from csviz.solvers.threads import one_blas_thread

_POINTS_AT_ONCE = 4096
_CELLS_AT_ONCE = 1_000_000


class Peer(CostSensitiveClassifier):
    """A subclass provides `_train` and `_respond`.

    Attributes
    ----------
    chosen_ : dict
        The parameters that were left as None and tuned on the training rows. Setting them skips the tuning.
    converged_ : bool
    notes_ : list of str
    """

    takes_extra_actions: ClassVar[bool] = False
    takes_row_costs: ClassVar[bool] = False

    @abstractmethod
    def _train(self, training: TrainingSet) -> None: ...

    @one_blas_thread()
    def _fit(self, training: TrainingSet) -> None:
        if len(self.actions_) > len(self.classes_) and not self.takes_extra_actions:
            raise InputError(
                f"{type(self).__name__} can only choose among the classes, so it cannot take extra actions. "
                "Remove them, or use the adversarial model, a mixture or a plug-in model."
            )
        self.chosen_: dict[str, object] = {}
        self.converged_ = True
        self.notes_: list[str] = []
        self._train(training)
        if not self.converged_:
            self.notes_.append("Training stopped at its limit of iterations, before it had converged.")

    def _costs_for(self, n_rows: int, row_costs: ArrayLike | None) -> Floats:
        if row_costs is not None and not self.takes_row_costs:
            raise InputError(
                f"{type(self).__name__} cannot take costs that differ by row. "
                "Use one cost matrix, or the adversarial model, a mixture or a plug-in model."
            )
        return super()._costs_for(n_rows, row_costs)


class ProbabilisticPeer(Peer):
    """Estimates class probabilities, and by default decides by the plug-in rule."""

    takes_extra_actions = True
    takes_row_costs = True
    is_calibrated = True

    @abstractmethod
    def _posteriors(self, X: Floats) -> Floats: ...

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(rows, classes)."""
        return self._posteriors(self._checked_features(X))

    def _respond(self, X: Floats, costs: Floats) -> Response:
        return least_risk(self._posteriors(X), costs, self.cost_scale_)


class ScoringPeer(Peer):
    """Gives each action a score, and takes the highest."""

    @abstractmethod
    def _scores(self, X: Floats) -> Floats:
        """(rows, actions). A lead of 3 or so is drawn as a sure decision."""

    def _respond(self, X: Floats, costs: Floats) -> Response:
        scores = self._scores(X)
        return Response(scores.argmax(axis=1), preference_for(scores))


def in_pieces(answer: Callable[[Floats], Floats], X: Floats, width: int = 1) -> Floats:
    """`answer(X)`, in little memory and cancellable. `width` is how many numbers it needs for each row."""
    size = max(16, min(_POINTS_AT_ONCE, _CELLS_AT_ONCE // max(width, 1)))
    pieces = []
    for first in range(0, len(X), size):
        progress.checkpoint()
        pieces.append(answer(X[first : first + size]))
    return np.concatenate(pieces)
