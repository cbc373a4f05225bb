"""The fitted Gaussian mixture: its components, and the history of its training."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.records import plain, require
from csviz.models.fitted import FittedModel, ModelCosts, ModelSpec
from csviz.models.history import Curves, Step

_MAX_CALIBRATED_COLUMNS = 2  # with more, a few Gaussians are far too sure: see docs/methods.md


class MixtureModel(FittedModel):
    """The fitted mixture. Its rule is a `MixtureRule`."""

    @property
    def history_(self) -> Sequence[Step]:
        """The EM start, then each iteration of cost training. A model file does not hold them."""
        return self.training.history

    @property
    def best_step_(self) -> int:
        """The index of the step that became the model."""
        return self.training.best_step or 0

    @property
    def is_calibrated(self) -> bool:
        """Whether its posteriors are probabilities. They are not on wide data, or after training on the rows' cost."""
        are_posteriors = self.spec.settings.training == "likelihood" or self.rule_.taught
        return are_posteriors and self.n_features_in_ <= _MAX_CALIBRATED_COLUMNS

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Return each Gaussian's class index, weight within its class, mean and covariance, in the units of X."""
        return self.rule_.components()

    def at_step(self, step: int) -> Self:
        """Return the model with the Gaussians of `history_[step]`."""
        return self.with_training(rule=replace(self.rule_, **plain(self.history_[step].state)))

    def curves(self) -> Curves:
        """Return the smoothed and the real cost at each step, in the user's units."""
        smoothed = self.cost_scale_ * np.array([step.objective for step in self.history_])
        real = self.cost_scale_ * np.array([step.check for step in self.history_])
        if self.rule_.taught:
            names = ("disagreement with the teacher", "expected by the teacher")
        elif self.spec.settings.training == "paper":
            names = ("printed loss", "real")
        else:
            names = ("smoothed, with penalty", "real")
        return Curves(names, smoothed, real, kept=self.best_step_, in_cost_units=True)

    def effort(self) -> float:
        """Return roughly what answering at one point takes, which grows with the actions and the columns."""
        return max(1.0, len(self.actions_) * self.n_features_in_ / 40)

    @classmethod
    def from_state(cls, spec: ModelSpec, costs: ModelCosts, n_features: int, state: Any) -> Self:
        """Undo `to_state`, trusting nothing."""
        model = super().from_state(spec, costs, n_features, state)
        require(np.isin(model.rule_.owners, range(len(costs.classes))).all(), "A saved Gaussian belongs to no class.")
        return model
