"""The fitted adversarial model: its equilibria, the certificate of its training, and its history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats
from csviz.common.records import plain, record, require
from csviz.models.adversarial.fitting import has_converged
from csviz.models.blend.model import BlendBasedModel, fitted_blend
from csviz.models.fitted import SAVED_STATE, ModelCosts, ModelSpec
from csviz.models.history import Curves, Step
from csviz.models.rows import Rows
from csviz.runtime.rules.blend_game import BlendGameRule
from csviz.runtime.rules.game import GameRule
from csviz.solvers.adversarial.training import SOLVERS


@dataclass(frozen=True)
class Equilibrium:
    """The solution of each row's game. Neither strategy is a class probability."""

    predictor: Floats  # (n_rows, n_actions)
    adversary: Floats  # (n_rows, n_classes)
    expected_cost: Floats  # (n_rows,): pᵀCq in the user's units


@dataclass(frozen=True)
class _Certificate:
    """What a model file stores of the last step: the optimum lies between `objective - gap` and `objective`."""

    objective: float
    gap: float
    n_iter: int
    solver: str


class AdversarialModel(BlendBasedModel):
    """The fitted game. Its rule is a `GameRule`, or a `BlendGameRule` where its features are the blend's."""

    @property
    def coef_(self) -> Floats:
        """The coefficients Θ, (n_classes, n_expanded_features), in normal-form units."""
        return self.rule_.coef

    @property
    def history_(self) -> Sequence[Step]:
        """Evenly spaced iterations of training, ending with the last."""
        return self.training.history

    @property
    def objective_(self) -> float:
        """The objective that training reached, in normal-form units."""
        return self._step.objective

    @property
    def gap_(self) -> float:
        """The duality gap, which bounds how far `objective_` lies above the optimum."""
        return self._step.check

    @property
    def n_iter_(self) -> int:
        """The number of the solver's steps or rounds."""
        return self._step.iteration

    @property
    def solver_(self) -> str:
        """The solver that was used."""
        assert self.training.solver is not None
        return self.training.solver

    @property
    def tol(self) -> float:
        """The share of the objective that the gap was to fall to."""
        return self.spec.settings.tol

    @property
    def is_calibrated(self) -> bool:
        """Whether it has probabilities. Only the game on the blend does; neither player's strategy is one."""
        return self._is_on_blend

    @property
    def _is_on_blend(self) -> bool:
        """Whether its features come from the blend's probabilities."""
        return isinstance(self.rule_, BlendGameRule)

    @property
    def _step(self) -> Step:
        """The step of training that its rule is from."""
        best_step = self.training.best_step
        return self.history_[-1 if best_step is None else best_step]

    def equilibrium(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Equilibrium:
        """Return both players' strategies at each row of X, and the cost when they meet."""
        response = self.respond(X, row_costs)
        assert response.belief is not None and response.risk is not None
        expected_cost = (response.preference * response.risk).sum(axis=1)
        return Equilibrium(response.preference, response.belief, expected_cost)

    def at_step(self, step: int) -> Self:
        """Return the model as it stood at `history_[step]`."""
        earlier = self.history_[step]
        rule = replace(self.rule_, coef=earlier.state)
        return self.with_training(rule=rule, converged=has_converged(earlier, self.tol), best_step=step)

    def curves(self) -> Curves:
        """Return the objective and its proven lower bound at each step."""
        objectives = np.array([step.objective for step in self.history_])
        gaps = np.array([step.check for step in self.history_])
        names = ("objective", "proven lower bound")
        return Curves(names, objectives, objectives - gaps, kept=len(gaps) - 1, in_cost_units=False)

    def effort(self) -> float:
        """Return roughly what answering at one point takes: making its features, or else solving its game."""
        feature_map = self.rule_.feature_map
        if self._is_on_blend:
            feature_effort = feature_map.blend.effort()
        else:
            feature_effort = max(1.0, feature_map.width(self.n_features_in_) / 60)
            if self.uses_row_costs_:
                feature_effort *= 3
        game_effort = (len(self.actions_) / 6) ** 2
        return max(feature_effort, game_effort)

    def learner_shares(self) -> dict[str, float]:
        """Return each learner's share of its blend, by name. It is empty for other features."""
        return self.rule_.feature_map.blend.learner_shares() if self._is_on_blend else {}

    def held_out_evaluations(self, rows: Rows) -> Floats | None:
        """Return its blend's out-of-fold probabilities, (n_rows, n_classes), or None for other features."""
        return fitted_blend(rows, self._seed).held_out if self._is_on_blend else None

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Return the training rows' probabilities by its blend, and by fold blends that trained on them."""
        if not self._is_on_blend:
            return None
        return fitted_blend(rows, self._seed).in_sample_evaluations(rows.X)

    def following_costs(self) -> Self | None:
        """Return the game on the blend with potentials that follow the costs. Other features need training."""
        if not self._is_on_blend:
            return None
        feature_map = replace(self.rule_.feature_map, follows_costs=True)
        return self.with_training(rule=replace(self.rule_, feature_map=feature_map))

    def _evaluator(self) -> Any:
        """Return the blend where there is one, since it stays the same when the costs change."""
        return self.rule_.feature_map.blend if self._is_on_blend else self.rule_

    def to_state(self) -> dict[str, Any]:
        """Return what was fitted, with the certificate of its training."""
        return super().to_state() | plain(_Certificate(self.objective_, self.gap_, self.n_iter_, self.solver_))

    @classmethod
    def from_state(cls, spec: ModelSpec, costs: ModelCosts, n_features: int, state: Any) -> Self:
        """Undo `to_state`, trusting nothing. The history is then the last step alone."""
        model = super().from_state(spec, costs, n_features, state)
        certificate = record(_Certificate, state, SAVED_STATE)
        require(certificate.solver in SOLVERS, "The saved model's solver is unknown.")
        has_stakes = not model._is_on_blend and model.rule_.stakes is not None
        require(costs.differ_by_row or not has_stakes, "The saved model has stakes, but one set of costs.")
        last_step = Step(certificate.n_iter, certificate.objective, certificate.gap, model.coef_)
        return model.with_training(history=[last_step], solver=certificate.solver)

    @classmethod
    def _rule_type(cls, spec: ModelSpec) -> type[Any]:
        """Return the rule's dataclass, which depends on the features."""
        return BlendGameRule if spec.settings.features == "blend" else GameRule
