"""The blend's estimator without scikit-learn, which is imported only when a blend has to be fitted."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.stages import Stage
from csviz.costs.matrix import CostMatrix
from csviz.models.blend.fitted import FittedBlend
from csviz.models.blend.rule import Blend
from csviz.models.core import ProbabilisticCore
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows, TrainingSet


class BlendCore(ProbabilisticCore):
    """For the parameters and attributes, see `BlendClassifier`."""

    rule_type = Blend
    trains_on_costs = False

    def __init__(self, cost: CostMatrix | None = None, *, random_state: Any = 0) -> None:
        self.cost = cost
        self.random_state = random_state

    def held_out_evaluations(self, rows: Rows) -> Floats:
        return fitted_blend(rows, self._seed).held_out

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        return fitted_blend(rows, self._seed).in_sample_evaluations(rows.X)

    def learner_shares(self) -> dict[str, float]:
        return self.rule_.learner_shares()

    def effort(self) -> float:
        return self.rule_.effort()

    def _fit(self, training: TrainingSet) -> None:
        self._seed = checked_seed(self.random_state)
        self._take(fitted_blend(training.rows, self._seed, lambda early: copy(self)._take(early)))

    def _take(self, fitted: FittedBlend) -> Self:
        self.rule_, self.notes_ = fitted.blend, [fitted.description]
        return self


def fitted_blend(rows: Rows, seed: int, as_draft: Callable[[FittedBlend], Any] | None = None) -> FittedBlend:
    """Return the fit, which is made once for these rows. Early blends are offered as what `as_draft` makes of them."""
    on_offer = progress.current().on_offer

    def pass_on(early: Callable[[], FittedBlend]) -> None:
        if on_offer and as_draft:
            with progress.quietly():
                on_offer(lambda: as_draft(early()))

    with progress.watching_with(on_offer=pass_on):
        return blend_stage(rows)(seed)


def blend_stage(rows: Rows) -> Stage[..., FittedBlend]:
    """Return the stage that fits the blend to these rows, given a seed. An experiment file saves its answer."""
    return rows.stage_of(_fit, keep=3)


def _fit(rows: Rows, seed: int) -> FittedBlend:
    from csviz.models.blend.fitting import fit_blend  # it brings scikit-learn

    return fit_blend(rows, seed)
