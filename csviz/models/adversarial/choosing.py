"""Choosing the adversarial classifier's features, scaling and α by their cost on held-out training rows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

from csviz.common import progress
from csviz.common.threads import one_blas_thread
from csviz.models.adversarial.candidates import Budget, Candidate, Candidates
from csviz.models.adversarial.expansion import Expansion, affordable_landmarks
from csviz.models.parameters import checked_seed
from csviz.models.rows import TrainingSet
from csviz.runtime.features import polynomial_width
from csviz.runtime.kernels import KERNELS
from csviz.runtime.scaling import SCALINGS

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


def choose(training: TrainingSet, given: Mapping[str, Any], free: Collection[str], thorough: bool) -> dict[str, Any]:
    """Values for the parameters named in `free`, which are among `CHOOSABLE`. The rest are as `given`.

    A chosen kernel comes with its `gamma` and `n_landmarks`. The quick search favours features that refit fast.
    """
    free = [name for name in CHOOSABLE if name in free]
    if not free or (given["features"] == "auto" and "features" not in free):
        return {}
    expansions = _expansions(training, given, free, thorough)
    if len(training.y) < _LEAST_ROWS:  # too few to hold any out
        expansion, alpha = expansions[0], given["alpha"]
    else:
        search = _Search(training, None if "alpha" in free else given["alpha"], checked_seed(given["random_state"]))
        with one_blas_thread():
            vary_width = "features" in free and given["gamma"] is None
            best = search.thorough(expansions, vary_width) if thorough else search.quick(expansions)
        expansion, alpha = best.expansion, max(_LEAST_ALPHA, float(f"{best.alpha:.1g}"))
    found = {"features": expansion.features, "alpha": alpha, "scaling": expansion.scaling}
    chosen = {name: found[name] for name in free}
    if "features" in free and expansion.features in KERNELS:
        wanted = _THOROUGH_LANDMARKS if thorough and training.X.shape[1] > 2 else _QUICK.landmarks
        chosen["gamma"] = given["gamma"] or float(f"{expansion.gamma:.2g}")
        chosen["n_landmarks"] = given["n_landmarks"] or min(len(training.y), affordable_landmarks(training, wanted))
    return chosen


def _expansions(
    training: TrainingSet, given: Mapping[str, Any], free: Collection[str], thorough: bool
) -> list[Expansion]:
    families: Iterable[tuple[str, str]]
    if "features" in free:
        widest = affordable_landmarks(training, 2500 if thorough else _QUICK.landmarks)
        too_wide = polynomial_width("quadratic", training.X.shape[1]) > widest
        listed = _THOROUGH_FAMILIES if thorough else _QUICK_FAMILIES
        families = [family for family in listed if not (too_wide and family[0] == "quadratic")]
    else:
        families = [(given["features"], scaling) for scaling in SCALINGS]
    expansions = (
        Expansion(features, scaling if "scaling" in free else given["scaling"], given["gamma"], given["n_landmarks"])
        for features, scaling in families
    )
    return list(dict.fromkeys(expansions))


class _Search:
    def __init__(self, training: TrainingSet, fixed_alpha: float | None, seed: int) -> None:
        self._training, self._fixed_alpha, self._seed = training, fixed_alpha, seed

    def quick(self, expansions: list[Expansion]) -> Candidate:
        candidates = Candidates(self._training, _QUICK, self._seed)
        best, *others = self._run(candidates, [(expansion, None) for expansion in expansions], 0, 1)
        for candidate in others:
            best = candidate if candidate.clearly_beats(best) else best
        return best

    def thorough(self, expansions: list[Expansion], vary_width: bool) -> Candidate:
        """Every expansion cheaply, then other widths for the best kernels, then the best few on more rows or splits."""
        candidates = Candidates(self._training, _FIRST_ROUND, self._seed)
        ranked = sorted(self._run(candidates, [(expansion, None) for expansion in expansions], 0, 0.35), key=_COST)
        kernels = [
            candidate for candidate in ranked if candidate.expansion.gamma and candidate.expansion.features in KERNELS
        ]
        resized = [
            (
                replace(candidate.expansion, gamma=(candidate.expansion.gamma or 1) * factor),
                [candidate.alpha * step for step in steps],
            )
            for candidate in kernels[: 3 * vary_width]
            for factor, steps in ((1 / 4, (1, 0.1, 0.01)), (3, (3, 0.3)))  # a wider kernel needs a smaller α
        ]
        ranked = sorted(ranked + self._run(candidates, resized, 0.35, 0.5), key=_COST)
        finalists = [
            (candidate.expansion, [candidate.alpha * step for step in (3, 1, 0.3, 0.1)])
            for candidate in ranked[:_FINALISTS]
        ]
        return min(self._run(Candidates(self._training, _FINAL_ROUND, self._seed + 1), finalists, 0.5, 1), key=_COST)

    def _run(
        self, candidates: Candidates, entries: list[tuple[Expansion, Any]], first: float, last: float
    ) -> list[Candidate]:
        """Try each expansion with its α values, reporting progress from `first` to `last`."""
        results = []
        for done, (expansion, alphas) in enumerate(entries):
            progress.report(f"Trying {expansion.features} features", first + (last - first) * done / len(entries))
            results.append(candidates.best(expansion, alphas if self._fixed_alpha is None else [self._fixed_alpha]))
        return results
