"""Choosing the adversarial classifier's features, scaling and α by their cost on held-out training rows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any, NoReturn

from numpy.typing import ArrayLike

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.costs.matrix import CostMatrix
from csviz.models.adversarial.candidates import Budget, Trial, Trials
from csviz.models.adversarial.expansion import Recipe, affordable_landmarks
from csviz.models.base import CostSensitiveClassifier, TrainingSet
from csviz.models.parameters import checked_seed
from csviz.models.parts.features import polynomial_width
from csviz.models.parts.kernels import KERNELS
from csviz.models.parts.scaling import SCALINGS
from csviz.solvers.threads import one_blas_thread

CHOOSABLE = ("features", "alpha", "scaling")

_LEAST_ROWS = 10
_LEAST_ALPHA = 1e-6
_QUICK = Budget(pool=3000, rows=1000, cells=10_000, splits=5, landmarks=300)
_FIRST_ROUND = Budget(pool=3000, rows=1000, cells=12_000, splits=5, landmarks=500)
_FINAL_ROUND = Budget(pool=8000, rows=2500, cells=50_000, splits=15, landmarks=1000)
_FINALISTS = 4
_THOROUGH_LANDMARKS = 2000
# Simplest first: the quick choice moves down the list only for a clear saving.
_QUICK_FAMILIES = (("linear", "standard"), ("quadratic", "standard"), ("rbf", "standard"), ("laplacian", "rank"))
_THOROUGH_FAMILIES = (
    ("linear", "standard"),
    *((features, scaling) for features in ("quadratic", *KERNELS) for scaling in SCALINGS),
)
_COST = attrgetter("cost")


def choose_settings(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    row_costs: ArrayLike | None = None,
    *,
    free: Collection[str],
    thorough: bool = False,
) -> dict[str, Any]:
    """Parameters for an `AdversarialClassifier`: those named in `free`, which are among `CHOOSABLE`.

    A chosen kernel comes with its `gamma` and `n_landmarks`. The quick search favours features that refit fast.
    """
    estimator.check_parameters()
    training = _Reader(estimator.cost).fit(X, y, sample_weight, row_costs).training_
    return choose(training, estimator.get_params(deep=False), free, thorough)


def choose(training: TrainingSet, given: Mapping[str, Any], free: Collection[str], thorough: bool) -> dict[str, Any]:
    """As `choose_settings`, from checked rows and the estimator's parameters."""
    free = [name for name in CHOOSABLE if name in free]
    if not free or (given["features"] == "auto" and "features" not in free):
        return {}
    recipes = _recipes(training, given, free, thorough)
    if len(training.y) < _LEAST_ROWS:  # too few to hold any out
        recipe, alpha = recipes[0], given["alpha"]
    else:
        search = _Search(training, None if "alpha" in free else given["alpha"], checked_seed(given["random_state"]))
        with one_blas_thread():
            vary_width = "features" in free and given["gamma"] is None
            best = search.thorough(recipes, vary_width) if thorough else search.quick(recipes)
        recipe, alpha = best.recipe, max(_LEAST_ALPHA, float(f"{best.alpha:.1g}"))
    found = {"features": recipe.features, "alpha": alpha, "scaling": recipe.scaling}
    chosen = {name: found[name] for name in free}
    if "features" in free and recipe.features in KERNELS:
        wanted = _THOROUGH_LANDMARKS if thorough and training.X.shape[1] > 2 else _QUICK.landmarks
        chosen["gamma"] = given["gamma"] or float(f"{recipe.gamma:.2g}")
        chosen["n_landmarks"] = given["n_landmarks"] or min(len(training.y), affordable_landmarks(training, wanted))
    return chosen


def _recipes(training: TrainingSet, given: Mapping[str, Any], free: Collection[str], thorough: bool) -> list[Recipe]:
    families: Iterable[tuple[str, str]]
    if "features" in free:
        widest = affordable_landmarks(training, 2500 if thorough else _QUICK.landmarks)
        too_wide = polynomial_width("quadratic", training.X.shape[1]) > widest
        listed = _THOROUGH_FAMILIES if thorough else _QUICK_FAMILIES
        families = [family for family in listed if not (too_wide and family[0] == "quadratic")]
    else:
        families = [(given["features"], scaling) for scaling in SCALINGS]
    recipes = (
        Recipe(features, scaling if "scaling" in free else given["scaling"], given["gamma"], given["n_landmarks"])
        for features, scaling in families
    )
    return list(dict.fromkeys(recipes))


class _Reader(CostSensitiveClassifier):
    """Checks rows and costs as any estimator does, and keeps them instead of training."""

    def __init__(self, cost: CostMatrix | None) -> None:
        self.cost = cost

    def _fit(self, training: TrainingSet) -> None:
        self.training_ = training

    def _respond(self, X: Floats, costs: Floats) -> NoReturn:
        raise NotImplementedError


class _Search:
    def __init__(self, training: TrainingSet, fixed_alpha: float | None, seed: int) -> None:
        self._training, self._fixed_alpha, self._seed = training, fixed_alpha, seed

    def quick(self, recipes: list[Recipe]) -> Trial:
        trials = Trials(self._training, _QUICK, self._seed)
        best, *others = self._run(trials, [(recipe, None) for recipe in recipes], 0, 1)
        for trial in others:
            best = trial if trial.clearly_beats(best) else best
        return best

    def thorough(self, recipes: list[Recipe], vary_width: bool) -> Trial:
        """Every recipe cheaply, then other widths for the best kernels, then the best few on more rows or splits."""
        trials = Trials(self._training, _FIRST_ROUND, self._seed)
        ranked = sorted(self._run(trials, [(recipe, None) for recipe in recipes], 0, 0.35), key=_COST)
        kernels = [trial for trial in ranked if trial.recipe.gamma and trial.recipe.features in KERNELS]
        resized = [
            (replace(trial.recipe, gamma=(trial.recipe.gamma or 1) * factor), [trial.alpha * step for step in steps])
            for trial in kernels[: 3 * vary_width]
            for factor, steps in ((1 / 4, (1, 0.1, 0.01)), (3, (3, 0.3)))  # a wider kernel needs a smaller α
        ]
        ranked = sorted(ranked + self._run(trials, resized, 0.35, 0.5), key=_COST)
        finalists = [(trial.recipe, [trial.alpha * step for step in (3, 1, 0.3, 0.1)]) for trial in ranked[:_FINALISTS]]
        return min(self._run(Trials(self._training, _FINAL_ROUND, self._seed + 1), finalists, 0.5, 1), key=_COST)

    def _run(self, trials: Trials, entries: list[tuple[Recipe, Any]], first: float, last: float) -> list[Trial]:
        """Try each recipe with its α values, reporting progress from `first` to `last`."""
        results = []
        for done, (recipe, alphas) in enumerate(entries):
            progress.report(f"Trying {recipe.features} features", first + (last - first) * done / len(entries))
            results.append(trials.best(recipe, alphas if self._fixed_alpha is None else [self._fixed_alpha]))
        return results
