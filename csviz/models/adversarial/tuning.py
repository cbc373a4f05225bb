"""Choosing the adversarial model's features, scaling and α by their cost on held-out training rows.

`tune` lists the expansions worth trying, and `_Search` ranks them in one or more rounds. A round is a
`_CrossValidation`: a sample of the rows and some splits of it, whose expense a `_Budget` bounds. Throughout, `costs`
are in normal form, of shape (n_actions, n_classes) or (n_rows, n_actions, n_classes).
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.threads import one_blas_thread
from csviz.models.adversarial.entry import AdversarialSettings
from csviz.models.adversarial.features import Expansion, affordable_landmarks
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows
from csviz.runtime.features import polynomial_width
from csviz.runtime.kernels import KERNELS
from csviz.runtime.scaling import SCALINGS
from csviz.runtime.zero_sum.games import equilibrium_strategies, leading_actions
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.training import last_iterate, solve

TUNABLE_SETTINGS = ("features", "alpha", "scaling")

_MIN_ROWS = 10  # with fewer, none can be held out
_MIN_SAMPLE_ROWS = 300
_MIN_ALPHA = 1e-6
_N_FOLDS = 5
_N_FINALISTS = 4
_N_RESIZED_KERNELS = 3
_THOROUGH_LANDMARKS = 2000
_THOROUGH_MAX_QUADRATIC_FEATURES = 2500
_TOL = 0.05
_MAX_ADMM_ROUNDS = 4
_HOPELESS_COST_RATIO = 1.15  # to the best cost so far
_MIXED_STRATEGY_SHARE = 0.25

# Pairs of features and scaling, the simplest first: the quick search moves down its list only for a clear saving.
_QUICK_FAMILIES = (("linear", "standard"), ("quadratic", "standard"), ("rbf", "standard"), ("laplacian", "rank"))
_THOROUGH_FAMILIES = (
    ("linear", "standard"),
    *((features, scaling) for features in ("quadratic", *KERNELS) for scaling in SCALINGS),
)


@dataclass(frozen=True)
class _Budget:
    """Bounds on the expense of one round of the search."""

    max_rows: int  # that are used at all
    max_training_rows: int  # in one fit
    max_cells: int  # rows × classes over all the splits, which sets how many splits there are
    max_splits: int
    n_landmarks: int


_QUICK = _Budget(max_rows=3000, max_training_rows=1000, max_cells=10_000, max_splits=5, n_landmarks=300)
_FIRST_ROUND = _Budget(max_rows=3000, max_training_rows=1000, max_cells=12_000, max_splits=5, n_landmarks=500)
_FINAL_ROUND = _Budget(max_rows=8000, max_training_rows=2500, max_cells=50_000, max_splits=15, n_landmarks=1000)


@dataclass(frozen=True)
class _Candidate:
    """An expansion and an α, with what they cost on held-out rows."""

    expansion: Expansion  # with the kernel's gamma filled in
    alpha: float
    row_costs: Floats  # (n_rows,): each held-out row's weighted cost, as its part of the mean

    @property
    def cost(self) -> float:
        """The mean held-out cost."""
        return float(self.row_costs.sum())

    def clearly_beats(self, other: "_Candidate") -> bool:
        """Return whether it is cheaper by more than a standard error, on the same rows."""
        savings = other.row_costs - self.row_costs
        return bool(savings.sum() > savings.std() * np.sqrt(len(savings)))


_Trial = tuple[Expansion, list[float] | None]  # with its falling α values, or None for those that suit the features
_BY_COST = attrgetter("cost")


def tune(
    rows: Rows, costs: Floats, settings: AdversarialSettings, free: Collection[str], thorough: bool
) -> dict[str, Any]:
    """Return values for those of `TUNABLE_SETTINGS` that `free` names. The others stay as in `settings`.

    A chosen kernel comes with its `gamma` and `n_landmarks`. The quick search favours features that refit fast.
    """
    free = [name for name in TUNABLE_SETTINGS if name in free]
    if not free or (settings.features == "auto" and "features" not in free):
        return {}
    expansions = _expansions_to_try(rows, costs, settings, free, thorough)
    expansion = expansions[0]
    alpha = settings.alpha
    if len(rows.y) >= _MIN_ROWS:
        fixed_alpha = None if "alpha" in free else settings.alpha
        search = _Search(rows, costs, fixed_alpha, checked_seed(settings.random_state))
        vary_gamma = "features" in free and settings.gamma is None
        with one_blas_thread():
            best = search.thorough(expansions, vary_gamma) if thorough else search.quick(expansions)
        expansion = best.expansion
        alpha = max(_MIN_ALPHA, float(f"{best.alpha:.1g}"))

    found = {"features": expansion.features, "alpha": alpha, "scaling": expansion.scaling}
    chosen = {name: found[name] for name in free}
    if "features" in free and expansion.features in KERNELS:
        wanted = _THOROUGH_LANDMARKS if thorough and rows.X.shape[1] > 2 else _QUICK.n_landmarks
        chosen["gamma"] = settings.gamma or float(f"{expansion.gamma:.2g}")
        chosen["n_landmarks"] = settings.n_landmarks or min(len(rows.y), affordable_landmarks(rows, costs, wanted))
    return chosen


def _expansions_to_try(
    rows: Rows, costs: Floats, settings: AdversarialSettings, free: Collection[str], thorough: bool
) -> list[Expansion]:
    """Return the distinct expansions that the free settings allow, the simplest first."""
    if "features" in free:
        families = list(_THOROUGH_FAMILIES if thorough else _QUICK_FAMILIES)
        max_features = _THOROUGH_MAX_QUADRATIC_FEATURES if thorough else _QUICK.n_landmarks
        if polynomial_width("quadratic", rows.X.shape[1]) > affordable_landmarks(rows, costs, max_features):
            families = [(features, scaling) for features, scaling in families if features != "quadratic"]
    else:
        families = [(settings.features, scaling) for scaling in SCALINGS]
    expansions = [
        Expansion(features, scaling if "scaling" in free else settings.scaling, settings.gamma, settings.n_landmarks)
        for features, scaling in families
    ]
    return list(dict.fromkeys(expansions))


@dataclass(frozen=True)
class _Search:
    """The two ways of picking the best of some expansions."""

    rows: Rows
    costs: Floats
    fixed_alpha: float | None
    seed: int

    def quick(self, expansions: list[Expansion]) -> _Candidate:
        """Try each expansion once, and prefer a later one only where it is clearly cheaper."""
        validation = _CrossValidation(self.rows, self.costs, _QUICK, self.seed)
        best, *others = self._try_each(validation, [(expansion, None) for expansion in expansions], 0, 1)
        for candidate in others:
            if candidate.clearly_beats(best):
                best = candidate
        return best

    def thorough(self, expansions: list[Expansion], vary_gamma: bool) -> _Candidate:
        """Try every expansion cheaply, then other widths of the best kernels, then the best few on more rows."""
        first_round = _CrossValidation(self.rows, self.costs, _FIRST_ROUND, self.seed)
        ranked = self._try_each(first_round, [(expansion, None) for expansion in expansions], 0, 0.35)
        ranked.sort(key=_BY_COST)
        if vary_gamma:
            ranked += self._try_each(first_round, _resized_kernels(ranked), 0.35, 0.5)
            ranked.sort(key=_BY_COST)

        finalists: list[_Trial] = [
            (candidate.expansion, [candidate.alpha * factor for factor in (3, 1, 0.3, 0.1)])
            for candidate in ranked[:_N_FINALISTS]
        ]
        final_round = _CrossValidation(self.rows, self.costs, _FINAL_ROUND, self.seed + 1)
        return min(self._try_each(final_round, finalists, 0.5, 1), key=_BY_COST)

    def _try_each(
        self, validation: "_CrossValidation", trials: list[_Trial], start: float, end: float
    ) -> list[_Candidate]:
        """Return each trial's best candidate, reporting progress from `start` to `end`."""
        candidates = []
        for index, (expansion, alphas) in enumerate(trials):
            progress.report(f"Trying {expansion.features} features", start + (end - start) * index / len(trials))
            candidates.append(validation.best(expansion, alphas if self.fixed_alpha is None else [self.fixed_alpha]))
        return candidates


def _resized_kernels(ranked: list[_Candidate]) -> list[_Trial]:
    """Return a wider and a narrower trial of the best few kernels. A wider kernel needs a smaller α."""
    kernels = [
        candidate for candidate in ranked if candidate.expansion.gamma and candidate.expansion.features in KERNELS
    ]
    trials: list[_Trial] = []
    for candidate in kernels[:_N_RESIZED_KERNELS]:
        gamma = candidate.expansion.gamma
        assert gamma is not None
        for gamma_factor, alpha_factors in ((1 / 4, (1, 0.1, 0.01)), (3, (3, 0.3))):
            expansion = replace(candidate.expansion, gamma=gamma * gamma_factor)
            trials.append((expansion, [candidate.alpha * factor for factor in alpha_factors]))
    return trials


class _CrossValidation:
    """One sample of the rows and one set of splits, on which expansions are compared."""

    def __init__(self, rows: Rows, costs: Floats, budget: _Budget, seed: int) -> None:
        generator = np.random.default_rng(seed)
        n_classes = costs.shape[-1]
        # Many columns make a row's features slow, and many classes its game.
        expense = max(1, rows.X.shape[1] / 300, n_classes / 15)
        max_rows = max(_MIN_SAMPLE_ROWS, int(budget.max_rows / expense))
        self._rows, self._costs = _subsample(rows, costs, max_rows, generator)
        self._n_landmarks = budget.n_landmarks
        self._seed = seed

        n_rows = len(self._rows.y)
        train_share = min(1 - 1 / _N_FOLDS, budget.max_training_rows / n_rows)
        n_splits = int(np.clip(budget.max_cells / (train_share * n_rows * n_classes), 1, budget.max_splits))
        self._splits = _stratified_splits(self._rows.y, train_share, n_splits, generator)
        # The penalty is set against the mean loss, so the same model needs a smaller α on more rows.
        self._alpha_factor = max(1.0, (1 - 1 / _N_FOLDS) * len(rows.y) / (train_share * n_rows))

    def best(self, expansion: Expansion, alphas: Iterable[float] | None) -> _Candidate:
        """Return the best of the falling `alphas`. Each fit starts from the one before. None suits the features."""
        sized = replace(expansion, n_landmarks=expansion.n_landmarks or self._n_landmarks)
        feature_map, features = sized.expand(self._rows, self._costs, self._seed)
        if feature_map.kernel:
            expansion = replace(expansion, gamma=feature_map.kernel.gamma)
        _, program = expansion.program(self._rows, self._costs, features, alpha=1.0)
        program = replace(program, features=_compressed(program.features))

        solutions: list[Iterate | None] = [None] * len(self._splits)
        best = None
        for alpha in self._usual_alphas(features) if alphas is None else alphas:
            row_costs, is_separable = self._score(program, alpha, solutions)
            candidate = _Candidate(expansion, alpha, row_costs)
            if best is None or candidate.cost < best.cost:
                best = candidate
            if is_separable or candidate.cost > _HOPELESS_COST_RATIO * best.cost:
                break  # a smaller α would change nothing, or do harm
        assert best is not None
        return best

    def _score(self, program: Program, alpha: float, solutions: list[Iterate | None]) -> tuple[Floats, bool]:
        """Return each row's part of the held-out cost, (n_rows,), and whether every split's rows were separable.

        Each split's fit starts from its entry in `solutions`, and replaces it.
        """
        row_costs = np.zeros(len(program.labels))
        held_out_weight = 0.0
        is_separable = True
        for index, (train, test) in enumerate(self._splits):
            fold = program.rows(train)
            fold = replace(fold, weights=fold.weights / fold.weights.sum(), alpha=alpha * self._alpha_factor)
            iterates = solve(fold, "admm", _TOL, start=solutions[index])
            solution = last_iterate(islice(iterates, _MAX_ADMM_ROUNDS + 1))
            solutions[index] = solution
            is_separable &= fold.primal_terms(solution.coef) > 0.9 * solution.lower and solution.meets(0.2)
            row_costs[test] += _weighted_costs(program.rows(test), solution.coef)
            held_out_weight += program.weights[test].sum()
        return row_costs / held_out_weight, is_separable

    def _usual_alphas(self, features: Floats) -> list[float]:
        """Return five falling powers of ten that suit the spread of `features`, (n_expanded_features, n_rows)."""
        total_variance = float(features.var(axis=1).sum())
        # The typical row bounds the spread, because a few long rows can hold nearly all the variance.
        squared_lengths = ((features - np.median(features, axis=1, keepdims=True)) ** 2).sum(axis=0)
        bound = 3 * np.median(squared_lengths) or np.inf
        spread = min(total_variance, bound) or 1.0
        top_exponent = round(np.log10(0.03 * spread / self._alpha_factor))
        return [10.0 ** (top_exponent - step) for step in range(5)]


def _weighted_costs(program: Program, coef: Floats) -> Floats:
    """Return the weighted cost of each row's decision, (n_rows,).

    A little of the mixed strategy's cost is blended in, which steadies a comparison on few rows.
    """
    predictor, _ = equilibrium_strategies(program.costs, coef @ program.features)
    rows = np.arange(len(program.labels))
    if program.costs.ndim == 2:
        action_costs = program.costs[:, program.labels]
    else:
        action_costs = program.costs[:, program.labels, rows]
    decision_costs = action_costs[leading_actions(predictor), rows]
    mixed_costs = (action_costs * predictor).sum(axis=0)
    return program.weights * (decision_costs + _MIXED_STRATEGY_SHARE * (mixed_costs - decision_costs))


def _compressed(features: Floats) -> Floats:
    """Return features with the same inner products between rows, but no more of them than there are rows."""
    from scipy.linalg.lapack import dpstrf

    if len(features) <= 1.5 * features.shape[1]:
        return features
    factor, pivots, rank, _ = dpstrf(features.T @ features)  # a pivoted Cholesky factor of the Gram matrix
    return np.triu(factor)[: max(rank, 1)].take(np.argsort(pivots), axis=1)


def _subsample(rows: Rows, costs: Floats, max_rows: int, generator: np.random.Generator) -> tuple[Rows, Floats]:
    """Return about `max_rows` rows and their costs. Rare classes are oversampled, and the weights correct for it."""
    if len(rows.y) <= max_rows:
        return rows, costs
    counts = np.bincount(rows.y)
    quotas = max_rows * np.sqrt(counts) / np.sqrt(counts).sum()
    chances = np.minimum(1, quotas / np.maximum(counts, 1))[rows.y]
    sample = np.flatnonzero(generator.random(len(chances)) < chances)
    weights = (rows.weights / chances)[sample]
    sample_costs = costs[sample] if costs.ndim == 3 else costs
    return Rows(rows.X[sample], rows.y[sample], weights, rows.classes), sample_costs


def _stratified_splits(
    y: Ints, train_share: float, n_splits: int, generator: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    """Return (train, test) indices. The rows lie round a circle, and each split trains on an arc of it."""
    splits = []
    for n_done in range(0, n_splits, _N_FOLDS):
        positions = _stratified_positions(y, generator)
        n_folds = min(_N_FOLDS, n_splits - n_done)
        for fold in range(n_folds):
            is_train = (positions + fold / n_folds) % 1 < train_share
            splits.append((np.flatnonzero(is_train), np.flatnonzero(~is_train)))
    return splits


def _stratified_positions(y: Ints, generator: np.random.Generator) -> Floats:
    """Return a position in [0, 1) for each row, such that any interval holds each class in about its share."""
    _, first_rows, classes = np.unique(y, return_index=True, return_inverse=True)
    # Classes are ordered by their first row, not by name, so that renaming one moves no row.
    order = np.lexsort((generator.random(len(y)), first_rows[classes]))
    positions = np.empty(len(y))
    positions[order] = (np.arange(len(y)) * (np.sqrt(5) - 1) / 2) % 1  # the golden ratio spreads any run evenly
    return positions
