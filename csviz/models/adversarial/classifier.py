"""The adversarial cost-sensitive classifier of Asif, Xing, Behpour and Ziebart (UAI 2015)."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from csviz.common import progress
from csviz.common.arrays import Floats, fingerprint
from csviz.common.errors import InputError
from csviz.common.memo import remembered
from csviz.common.text import format_number
from csviz.costs.matrix import CostMatrix
from csviz.costs.normal_form import normal_form
from csviz.models.adversarial.choosing import CHOOSABLE, choose
from csviz.models.adversarial.expansion import Recipe, rows_last
from csviz.models.adversarial.stakes import Stakes
from csviz.models.base import CostSensitiveClassifier, TrainingSet
from csviz.models.parameters import checked_choice, checked_count, checked_positive, checked_seed
from csviz.models.parts.features import FEATURES, FeatureMap
from csviz.models.parts.kernels import MOST_LANDMARKS
from csviz.models.parts.scaling import SCALINGS
from csviz.models.response import Curves, Response, Step
from csviz.models.state import stored, stored_array, stored_choice
from csviz.solvers.games import action_costs, leading_actions, play
from csviz.solvers.program import OBJECTIVE_FLOOR, Program
from csviz.solvers.threads import one_blas_thread
from csviz.solvers.training import SOLVERS, pick_solver, solve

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


class AdversarialClassifier(CostSensitiveClassifier):
    """Decides by a zero-sum game against the worst labels that match the training data's feature moments.

    Parameters
    ----------
    cost : CostMatrix, optional
        None is zero-one.
    features : "linear", "quadratic", "rbf", "laplacian", "auto" or "precomputed"
        "auto" chooses features, scaling and alpha by cross-validated cost. "precomputed" takes X as Φ.
    alpha : float
        The weight of the penalty ‖Θ‖²/2, on costs in normal form.
    solver : "auto", "interior-point", "admm" or "subgradient"
    tol : float
        Training stops when the gap is at most this share of the objective.
    scaling : "standard", "minmax" or "rank"
    gamma : float, optional
        The kernel is `exp(-gamma · distance)` on scaled rows. None suits it to the rows' spread.
    n_landmarks : int, optional
        The most rows that a kernel is built on. None is 150 for one or two columns, and 1,000 for more.
    random_state : int, RandomState or None
        Seeds the landmarks, the folds of "auto" and the subgradient method's order.

    Attributes
    ----------
    coef_ : ndarray of shape (classes, features)
    objective_, gap_ : float
        The optimum lies between `objective_ - gap_` and `objective_`. Like `coef_`, they are in normal-form units.
    converged_ : bool
    n_iter_ : int
    solver_ : str
    chosen_ : dict
        The parameters that `features="auto"` chose; otherwise empty.
    notes_ : list of str
        What a person should know about this fit.
    history_ : list of Step
    """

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
        check_is_fitted(self)
        earlier = copy.copy(self)
        earlier._stand_at(self.history_[index])
        return earlier

    def curves(self) -> Curves:
        objective, gap = np.array([(step.objective, step.check) for step in self.history_]).T
        return Curves(("objective", "proven lower bound"), objective, objective - gap, len(gap) - 1, False)

    def to_state(self) -> dict[str, Any]:
        """What was fitted, beyond the base class's attributes, as plain values and arrays."""
        return {
            "feature_map": self.feature_map_.to_state(),
            "stakes": self.stakes_.to_state() if self.stakes_ else None,
            "coef": self.coef_,
            "objective": self.objective_,
            "gap": self.gap_,
            "converged": self.converged_,
            "n_iter": self.n_iter_,
            "solver": self.solver_,
            "chosen": self.chosen_,
            "notes": self.notes_,
        }

    def restore_state(self, state: Any) -> None:
        """Undo `to_state`. The base class's attributes and `n_features_in_` must be set already."""
        self.feature_map_ = FeatureMap.from_state(stored(state, "feature_map"), self.n_features_in_)
        stakes, chosen, notes = (stored(state, name) for name in ("stakes", "chosen", "notes"))
        if not (isinstance(chosen, dict) and isinstance(notes, list) and all(isinstance(note, str) for note in notes)):
            raise InputError("The saved model's 'chosen' must be a mapping, and its 'notes' a list of sentences.")
        if not isinstance(state.get("converged"), bool):
            raise InputError("The saved model's 'converged' must be true or false.")
        if stakes is not None and not self.uses_row_costs_:
            raise InputError("The saved model has stakes, but its costs do not differ by row.")
        self.stakes_ = None if stakes is None else Stakes.from_state(stakes, self.cost_values_.size)
        width = self.feature_map_.width * (self.stakes_.n_factors if self.stakes_ else 1)
        self.coef_ = stored_array(state, "coef", len(self.classes_), width)
        self.objective_, self.gap_ = float(stored_array(state, "objective")), float(stored_array(state, "gap"))
        self.converged_, self.n_iter_ = state["converged"], int(stored_array(state, "n_iter"))
        self.solver_, self.chosen_, self.notes_ = stored_choice(state, "solver", SOLVERS), chosen, notes
        self.history_ = [Step(self.n_iter_, self.objective_, self.gap_, self.coef_)]

    def _fit(self, training: TrainingSet) -> None:
        self.check_parameters()
        seed = checked_seed(self.random_state)
        with one_blas_thread():
            given = self.get_params(deep=False)
            self.chosen_ = choose(training, given, CHOOSABLE, thorough=True) if self.features == "auto" else {}
            program = self._program(training, given | self.chosen_, seed)
            self.solver_ = pick_solver(program, self.solver)
            self.notes_ = _cost_notes(training.costs)
            self._train(program, seed)
        if _TOO_WIDE in self.notes_:
            warnings.warn(_TOO_WIDE, ConvergenceWarning, stacklevel=3)
        if not self.converged_:
            share = format_number(100 * self.gap_ / max(self.objective_, OBJECTIVE_FLOOR), 2)
            self.notes_.append(
                f"Training stopped short: its objective may be up to {share}% from the best, "
                f"where {format_number(100 * self.tol)}% was asked. Raise alpha or tol, or try another solver."
            )
            warnings.warn(self.notes_[-1], ConvergenceWarning, stacklevel=3)

    def _program(self, training: TrainingSet, settings: dict[str, Any], seed: int) -> Program:
        recipe = Recipe(settings["features"], settings["scaling"], settings["gamma"], settings["n_landmarks"])
        self.feature_map_, features = remembered(
            "features",
            lambda: fingerprint(training.X, training.weights, training.costs.ndim, recipe, seed),
            lambda: recipe.expand(training, seed),
        )
        self.stakes_, program = recipe.program(training, features, float(settings["alpha"]))
        return program

    def _train(self, program: Program, seed: int) -> None:
        most = max(8, min(_MOST_STEPS, _MOST_HISTORY_CELLS // (program.shape[1] * len(program.features))))
        kept: list[Step] = []
        stride = 1
        for iteration, best in enumerate(solve(program, self.solver, self.tol, seed)):
            step = Step(iteration, best.upper, best.gap, best.coef)
            self.history_ = [*kept, step]
            self._stand_at(step)
            progress.offer(lambda: copy.copy(self))
            if iteration % stride == 0:
                kept.append(step)
            if len(kept) >= most:
                kept, stride = kept[::2], 2 * stride

    def _stand_at(self, step: Step) -> None:
        self.coef_, self.objective_, self.gap_, self.n_iter_ = step.state, step.objective, step.check, step.iteration
        self.converged_ = bool(step.check <= self.tol * max(step.objective, OBJECTIVE_FLOOR))

    def _respond(self, X: Floats, costs: Floats) -> Response:
        normal = normal_form(costs, self.cost_scale_)
        with one_blas_thread():
            potentials = self.feature_map_.combine(self.coef_.reshape(-1, self.feature_map_.width), X)
            if self.stakes_:
                by_factor = potentials.reshape(len(self.coef_), -1, len(X))
                potentials = (by_factor * self.stakes_.factors(normal)).sum(axis=1)
            predictor, adversary = play(rows_last(normal), potentials)
            risk = action_costs(rows_last(costs), adversary)
        potentials *= self.cost_scale_
        return Response(leading_actions(predictor), predictor.T, adversary.T, risk.T, potentials.T)

    def check_parameters(self) -> None:
        checked_choice("features", self.features, (*FEATURES, "auto"))
        checked_choice("solver", self.solver, SOLVERS)
        checked_choice("scaling", self.scaling, SCALINGS)
        checked_positive("alpha", self.alpha)
        checked_positive("tol", self.tol)
        if self.gamma is not None:
            checked_positive("gamma", self.gamma)
        if self.n_landmarks is not None:
            checked_count("n_landmarks", self.n_landmarks, MOST_LANDMARKS)


def _cost_notes(costs: Floats) -> list[str]:
    typical = costs if costs.ndim == 2 else costs.mean(axis=0)
    if not typical.any():
        return ["Every decision costs the same, so there is nothing to learn."]
    if not typical.any(axis=1).all():
        return ["One decision is the cheapest whatever the class, so it is always taken."]
    if typical.max() > _WIDEST_SPAN * typical[typical > 0].min():
        return [_TOO_WIDE]
    return []
