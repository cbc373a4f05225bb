"""Training the adversarial classifier."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.records import plain, record, require
from csviz.common.text import format_number
from csviz.costs.matrix import CostMatrix
from csviz.models.adversarial.choosing import CHOOSABLE, choose
from csviz.models.adversarial.expansion import Expansion
from csviz.models.adversarial.on_blend import fit_blend_features
from csviz.models.blend.core import BlendStorageMixin, fitted_blend
from csviz.models.blend.fitted import FittedBlend
from csviz.models.core import Core
from csviz.models.parameters import checked_choice, checked_count, checked_positive, checked_seed
from csviz.models.parts.features import MAX_LANDMARKS
from csviz.models.response import Curves, Step
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.features import FEATURES
from csviz.runtime.rules.blend_game import BlendFeatures, BlendGameRule
from csviz.runtime.rules.game import GameRule
from csviz.runtime.scaling import SCALINGS
from csviz.solvers.adversarial.program import OBJECTIVE_FLOOR, Program
from csviz.solvers.adversarial.training import SOLVERS, pick_solver, solve

_PREPARING = 0.95  # of the time, where features are blended or searched for
_MOST_STEPS = 128
_MOST_HISTORY_CELLS = 1_000_000
_WIDEST_SPAN = 1e6  # past this ratio of costs, the smallest are lost in the objective's floor
_TOO_WIDE = (
    "The dearest mistake costs over a million times the cheapest. "
    "That is more than training can resolve, so the cheapest mistakes count as nearly free."
)


@dataclass(frozen=True)
class Equilibrium:
    """The solution of each row's game. Neither strategy is a class probability."""

    predictor: Floats  # (rows, actions)
    adversary: Floats  # (rows, classes)
    expected_cost: Floats  # (rows,): pᵀCq in the user's units


@dataclass(frozen=True)
class _Certificate:
    objective: float
    gap: float
    n_iter: int
    solver: str


class AdversarialCore(BlendStorageMixin, Core):
    """For the parameters and attributes, see `AdversarialClassifier`."""

    feature_map_: Any
    varies_smoothly = True

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        features: str = "quadratic",
        alpha: float = 1e-3,
        solver: str = "auto",
        tol: float = 1e-3,
        scaling: str = "standard",
        gamma: float | None = None,
        n_landmarks: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.cost = cost
        self.features = features
        self.alpha = alpha
        self.solver = solver
        self.tol = tol
        self.scaling = scaling
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def equilibrium(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Equilibrium:
        """Both players' strategies at each row, and the cost when they meet."""
        response = self.respond(X, row_costs)
        assert response.belief is not None and response.risk is not None
        return Equilibrium(response.preference, response.belief, (response.preference * response.risk).sum(axis=1))

    def at_step(self, index: int) -> Self:
        """A copy of the model as it stood at `history_[index]`."""
        earlier = copy.copy(self)
        earlier._stand_at(self.history_[index])
        return earlier

    def curves(self) -> Curves:
        objective, gap = np.array([(step.objective, step.check) for step in self.history_]).T
        return Curves(("objective", "proven lower bound"), objective, objective - gap, len(gap) - 1, False)

    def effort(self) -> float:
        if isinstance(self.feature_map_, BlendFeatures):
            by_width = self.feature_map_.blend.effort()
        else:
            by_width = max(1.0, self.feature_map_.width(self.n_features_in_) / 60) * (3 if self.uses_row_costs_ else 1)
        return max(by_width, (len(self.actions_) / 6) ** 2)

    @property
    def is_calibrated(self) -> bool:  # type: ignore[override]
        """Only the game on the blend has probabilities, which are the blend's. Neither player's strategy is one."""
        return isinstance(getattr(self, "feature_map_", None), BlendFeatures)

    def _cost_free_part(self) -> Any:
        return self.feature_map_.blend if isinstance(self.feature_map_, BlendFeatures) else self.rule_

    def learner_shares(self) -> dict[str, float]:
        return self.feature_map_.blend.learner_shares() if isinstance(self.feature_map_, BlendFeatures) else {}

    def held_out_evaluations(self, rows: Rows) -> Floats | None:
        return fitted_blend(rows, self._seed).held_out if isinstance(self.feature_map_, BlendFeatures) else None

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Return the training rows' probabilities by its blend, and by fold blends that trained on them."""
        if not isinstance(self.feature_map_, BlendFeatures):
            return None
        return fitted_blend(rows, self._seed).in_sample_evaluations(rows.X)

    def following_costs(self) -> Self | None:
        """Return a copy of the game on the blend whose potentials follow the costs. Other features need training."""
        if not isinstance(self.feature_map_, BlendFeatures):
            return None
        following = copy.copy(self)
        following.feature_map_ = replace(self.feature_map_, follows_costs=True)
        return following

    @property
    def rule_type(self) -> type:  # type: ignore[override]
        return BlendGameRule if self.features == "blend" else GameRule

    @property
    def rule_(self) -> GameRule | BlendGameRule:
        if isinstance(self.feature_map_, BlendFeatures):
            return BlendGameRule(self.feature_map_, self.coef_)
        return GameRule(self.feature_map_, self.stakes_, self.coef_)

    @rule_.setter
    def rule_(self, rule: GameRule | BlendGameRule) -> None:
        self.feature_map_, self.coef_ = rule.feature_map, rule.coef
        self.stakes_ = rule.stakes if isinstance(rule, GameRule) else None

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | plain(_Certificate(self.objective_, self.gap_, self.n_iter_, self.solver_))

    def restore_state(self, state: Any) -> None:
        super().restore_state(state)
        stored = record(_Certificate, state, "the saved model's state")
        require(stored.solver in SOLVERS, "The saved model's solver is unknown.")
        require(self.uses_row_costs_ or not self.stakes_, "The saved model has stakes, but one set of costs.")
        self.objective_, self.gap_, self.n_iter_, self.solver_ = astuple(stored)
        self.history_ = [Step(self.n_iter_, self.objective_, self.gap_, self.coef_)]

    def choose_settings(
        self, rows: Rows, row_costs: Floats | None, free: Sequence[str], thorough: bool = False
    ) -> dict[str, Any]:
        self._check_parameters()
        if self.features == "blend" and "features" not in free:  # its features are scaled so that α matters little
            return {}
        training = copy.copy(self)._training_set(rows, row_costs)
        return choose(training, self.get_params(deep=False), free, thorough or self.features == "auto")

    def _fit(self, training: TrainingSet) -> None:
        self._check_parameters()
        self._seed = checked_seed(self.random_state)
        prepared = _PREPARING if self.features in ("blend", "auto") else 0
        with progress.rescaled_progress(0, prepared):
            program = self._blend_program(training) if self.features == "blend" else self._expanded_program(training)
        with progress.rescaled_progress(prepared, 1):
            self._train(program)
        if _TOO_WIDE in self.notes_:
            _warn(_TOO_WIDE)
        if not self.converged_:
            share = format_number(100 * self.gap_ / max(self.objective_, OBJECTIVE_FLOOR), 2)
            self.notes_.append(
                f"Training stopped short: its objective may be up to {share}% from the best, "
                f"where {format_number(100 * self.tol)}% was asked. Raise alpha or tol, or try another solver."
            )
            _warn(self.notes_[-1])

    def _blend_program(self, training: TrainingSet) -> Program:
        def as_draft(early: FittedBlend) -> "AdversarialCore":
            draft = copy.copy(self)
            draft._train(draft._program_on(early, training))
            return draft

        return self._program_on(fitted_blend(training.rows, self._seed, as_draft), training)

    def _program_on(self, fitted: FittedBlend, training: TrainingSet) -> Program:
        self.feature_map_, program = fit_blend_features(fitted, training, float(self.alpha))
        self.stakes_, self.notes_ = None, [*_cost_notes(training.costs), fitted.description]
        return program

    def _expanded_program(self, training: TrainingSet) -> Program:
        given = self.get_params(deep=False)
        if self.features == "auto":
            self.chosen_ = choose(training, given, CHOOSABLE, thorough=True)
        settings = given | self.chosen_
        expansion = Expansion(settings["features"], settings["scaling"], settings["gamma"], settings["n_landmarks"])
        self.feature_map_, features = expansion.expand(training, self._seed)
        self.stakes_, program = expansion.program(training, features, float(settings["alpha"]))
        self.notes_ = _cost_notes(training.costs)
        return program

    def _train(self, program: Program) -> None:
        self.solver_ = pick_solver(program, self.solver)
        most = max(8, min(_MOST_STEPS, _MOST_HISTORY_CELLS // (program.shape[1] * len(program.features))))
        kept: list[Step] = []
        stride = 1
        for iteration, best in enumerate(solve(program, self.solver, self.tol, self._seed)):
            step = Step(iteration, best.upper, best.gap, best.coef)
            self.history_ = [*kept, step]
            self._stand_at(step)
            progress.report("Training", best.share_done(self.tol))
            progress.offer(lambda: copy.copy(self))
            if iteration % stride == 0:
                kept.append(step)
            if len(kept) >= most:
                kept, stride = kept[::2], 2 * stride

    def _stand_at(self, step: Step) -> None:
        self.coef_, self.objective_, self.gap_, self.n_iter_ = step.state, step.objective, step.check, step.iteration
        self.converged_ = bool(step.check <= self.tol * max(step.objective, OBJECTIVE_FLOOR))

    def _check_parameters(self) -> None:
        checked_choice("features", self.features, (*FEATURES, "blend", "auto"))
        checked_choice("solver", self.solver, SOLVERS)
        checked_choice("scaling", self.scaling, SCALINGS)
        checked_positive("alpha", self.alpha)
        checked_positive("tol", self.tol)
        if self.gamma is not None:
            checked_positive("gamma", self.gamma)
        if self.n_landmarks is not None:
            checked_count("n_landmarks", self.n_landmarks, MAX_LANDMARKS)


def _warn(note: str) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(note, ConvergenceWarning, stacklevel=6)


def _cost_notes(costs: Floats) -> list[str]:
    typical = costs if costs.ndim == 2 else costs.mean(axis=0)
    if not typical.any():
        return ["Every decision costs the same, so there is nothing to learn."]
    if not typical.any(axis=1).all():
        return ["One decision is the cheapest whatever the class, so it is always taken."]
    if typical.max() > _WIDEST_SPAN * typical[typical > 0].min():
        return [_TOO_WIDE]
    return []
