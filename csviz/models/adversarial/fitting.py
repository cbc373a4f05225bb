"""Training the adversarial cost-sensitive classifier of Asif, Xing, Behpour and Ziebart (UAI 2015).

The rows are turned into features, either by an `Expansion` of the columns or by the blend. The features, labels and
costs make a convex `Program`, whose solution is the coefficients Θ of the game's potentials.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.text import format_number
from csviz.models.adversarial.entry import AdversarialSettings
from csviz.models.adversarial.features import Expansion, fit_blend_features
from csviz.models.adversarial.tuning import TUNABLE_SETTINGS, tune
from csviz.models.blend.fitted import FittedBlend
from csviz.models.blend.model import fitted_blend
from csviz.models.fitted import Fit
from csviz.models.history import Step
from csviz.models.parameters import checked_choice, checked_count, checked_positive, checked_seed
from csviz.models.parts.features import MAX_LANDMARKS
from csviz.models.rows import Rows
from csviz.runtime.features import FEATURES
from csviz.runtime.rules.blend_game import BlendGameRule
from csviz.runtime.rules.game import GameRule
from csviz.runtime.scaling import SCALINGS
from csviz.solvers.adversarial.program import OBJECTIVE_FLOOR, Program
from csviz.solvers.adversarial.training import SOLVERS, pick_solver, solve

_PREPARATION_SHARE = 0.95  # of the time, where the features come from the blend or from a search
_MIN_HISTORY_STEPS = 8
_MAX_HISTORY_STEPS = 128
_MAX_HISTORY_CELLS = 1_000_000
_MAX_COST_RATIO = 1e6  # beyond this, the smallest costs are lost in the objective's floor
_COST_RATIO_NOTE = (
    "The dearest mistake costs over a million times the cheapest. "
    "That is more than training can resolve, so the cheapest mistakes count as nearly free."
)


@dataclass(frozen=True)
class _Problem:
    """A program that is ready to solve, with all else that goes into the fit."""

    program: Program
    make_rule: Callable[[Floats], Any]  # from the coefficients
    notes: Sequence[str]
    chosen: Mapping[str, Any] = field(default_factory=dict)


def fit_adversarial(rows: Rows, costs: Floats, settings: AdversarialSettings) -> Fit:
    """Fit the game's potentials. A fit that stops short of `tol` gives a note and a `ConvergenceWarning`."""
    _check_settings(settings)
    prepared = _PREPARATION_SHARE if settings.features in ("blend", "auto") else 0
    with progress.rescaled_progress(0, prepared):
        problem = _prepare(rows, costs, settings)
    with progress.rescaled_progress(prepared, 1):
        fit = _solve(problem, settings)

    if _COST_RATIO_NOTE in fit.notes:
        _warn(_COST_RATIO_NOTE)
    if fit.converged:
        return fit
    note = _unconverged_note(fit.history[-1], settings.tol)
    _warn(note)
    return replace(fit, notes=[*fit.notes, note])


def choose_settings(
    rows: Rows, costs: Floats, settings: AdversarialSettings, free: Sequence[str], thorough: bool
) -> dict[str, Any]:
    """Return values for the settings named in `free`, chosen by cross-validated cost."""
    _check_settings(settings)
    if settings.features == "blend" and "features" not in free:  # its features are scaled so that α matters little
        return {}
    return tune(rows, costs, settings, free, thorough or settings.features == "auto")


def has_converged(step: Step, tol: float) -> bool:
    """Return whether the step's duality gap is at most `tol` times its objective."""
    return bool(step.check <= tol * max(step.objective, OBJECTIVE_FLOOR))


def _check_settings(settings: AdversarialSettings) -> None:
    """Raise `InputError` for a setting that is out of range."""
    checked_choice("features", settings.features, (*FEATURES, "blend", "auto"))
    checked_choice("solver", settings.solver, SOLVERS)
    checked_choice("scaling", settings.scaling, SCALINGS)
    checked_positive("alpha", settings.alpha)
    checked_positive("tol", settings.tol)
    if settings.gamma is not None:
        checked_positive("gamma", settings.gamma)
    if settings.n_landmarks is not None:
        checked_count("n_landmarks", settings.n_landmarks, MAX_LANDMARKS)


def _prepare(rows: Rows, costs: Floats, settings: AdversarialSettings) -> _Problem:
    """Make the features that the settings ask for, and the program on them."""
    if settings.features == "blend":
        return _prepare_on_blend(rows, costs, settings)
    chosen = {}
    if settings.features == "auto":
        chosen = tune(rows, costs, settings, TUNABLE_SETTINGS, thorough=True)
        settings = replace(settings, **chosen)
    expansion = Expansion(settings.features, settings.scaling, settings.gamma, settings.n_landmarks)
    feature_map, features = expansion.expand(rows, costs, checked_seed(settings.random_state))
    stakes, program = expansion.program(rows, costs, features, float(settings.alpha))
    return _Problem(program, partial(GameRule, feature_map, stakes), _cost_notes(costs), chosen)


def _prepare_on_blend(rows: Rows, costs: Floats, settings: AdversarialSettings) -> _Problem:
    """Fit the blend, and make the program on its held-out probabilities. Games on early blends are the drafts."""

    def problem_on(blend: FittedBlend) -> _Problem:
        """Return the problem on one blend."""
        feature_map, program = fit_blend_features(blend, rows, costs, float(settings.alpha))
        return _Problem(program, partial(BlendGameRule, feature_map), [*_cost_notes(costs), blend.description])

    def draft_on(early_blend: FittedBlend) -> Fit:
        """Return the game on a blend that still lacks some learners."""
        return _solve(problem_on(early_blend), settings)

    return problem_on(fitted_blend(rows, checked_seed(settings.random_state), draft_on))


def _solve(problem: _Problem, settings: AdversarialSettings) -> Fit:
    """Run the solver, offering each iterate as a draft, and keeping evenly spaced ones as the history."""
    program = problem.program
    solver = pick_solver(program, settings.solver)

    def fit_at(history: list[Step]) -> Fit:
        """Return the fit as it stands at the last of these steps."""
        step = history[-1]
        rule = problem.make_rule(step.state)
        converged = has_converged(step, settings.tol)
        return Fit(rule, converged, problem.chosen, problem.notes, history=history, solver=solver)

    cells_per_step = program.shape[1] * len(program.features)
    max_steps = max(_MIN_HISTORY_STEPS, min(_MAX_HISTORY_STEPS, _MAX_HISTORY_CELLS // cells_per_step))
    history: list[Step] = []
    kept_steps: list[Step] = []
    stride = 1
    iterates = solve(program, settings.solver, settings.tol, checked_seed(settings.random_state))
    for iteration, iterate in enumerate(iterates):
        step = Step(iteration, iterate.upper, iterate.gap, iterate.coef)
        history = [*kept_steps, step]
        progress.report("Training", iterate.share_done(settings.tol))
        progress.offer(partial(fit_at, history))
        if iteration % stride == 0:
            kept_steps.append(step)
        if len(kept_steps) >= max_steps:
            kept_steps = kept_steps[::2]
            stride *= 2
    return fit_at(history)


def _cost_notes(costs: Floats) -> list[str]:
    """Return a note if the costs, which are in normal form, leave nothing to learn or span too wide a range."""
    mean_costs = costs if costs.ndim == 2 else costs.mean(axis=0)
    if not mean_costs.any():
        return ["Every decision costs the same, so there is nothing to learn."]
    if not mean_costs.any(axis=1).all():
        return ["One decision is the cheapest whatever the class, so it is always taken."]
    if mean_costs.max() > _MAX_COST_RATIO * mean_costs[mean_costs > 0].min():
        return [_COST_RATIO_NOTE]
    return []


def _unconverged_note(step: Step, tol: float) -> str:
    """Say how far from the optimum the last step may be."""
    percent = format_number(100 * step.check / max(step.objective, OBJECTIVE_FLOOR), 2)
    return (
        f"Training stopped short: its objective may be up to {percent}% from the best, "
        f"where {format_number(100 * tol)}% was asked. Raise alpha or tol, or try another solver."
    )


def _warn(message: str) -> None:
    """Give a `ConvergenceWarning` that points to the call of the estimator's `fit`."""
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=7)
