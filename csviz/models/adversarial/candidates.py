"""Trying features and α on held-out rows, at a bounded expense."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.linalg.lapack import dpstrf

from csviz.common.arrays import Floats, Ints
from csviz.models.adversarial.expansion import Expansion
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.zero_sum.games import equilibrium_strategies, leading_actions
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.training import last_iterate, solve

_FOLDS = 5
_LEAST_POOL = 300
_TOL = 0.05
_MOST_ROUNDS = 4
_HOPELESS = 1.15  # times the best cost so far
_SOFT_SHARE = 0.25


@dataclass(frozen=True)
class Budget:
    pool: int  # the most rows that are used at all
    rows: int  # the most that one fit trains on
    cells: int  # rows × classes over all the splits, which sets how many there are
    splits: int  # the most splits
    landmarks: int


@dataclass(frozen=True)
class Candidate:
    expansion: Expansion  # with the kernel's width filled in
    alpha: float
    paid: Floats  # each held-out row's weighted cost, as its part of the mean

    @property
    def cost(self) -> float:
        return float(self.paid.sum())

    def clearly_beats(self, other: "Candidate") -> bool:
        """Whether it is cheaper by more than a standard error, on the same rows."""
        saving = other.paid - self.paid
        return bool(saving.sum() > saving.std() * np.sqrt(len(saving)))


class Candidates:
    """One set of splits, on which expansions are compared."""

    def __init__(self, training: TrainingSet, budget: Budget, seed: int) -> None:
        generator = np.random.default_rng(seed)
        # Many columns make a row's features slow, and many classes its game.
        expense = max(1, training.X.shape[1] / 300, training.costs.shape[-1] / 15)
        self._pool = _pool(training, max(_LEAST_POOL, int(budget.pool / expense)), generator)
        self._landmarks, self._seed = budget.landmarks, seed
        size = len(self._pool.y)
        share = min(1 - 1 / _FOLDS, budget.rows / size)
        count = int(np.clip(budget.cells / (share * size * training.costs.shape[-1]), 1, budget.splits))
        self._splits: list[tuple[Ints, Ints]] = []
        for done in range(0, count, _FOLDS):
            places, folds = _stratified_places(self._pool.y, generator), min(_FOLDS, count - done)
            inside = [(places + fold / folds) % 1 < share for fold in range(folds)]
            self._splits += [(np.flatnonzero(rows), np.flatnonzero(~rows)) for rows in inside]
        # The penalty is set against the mean loss, so the same model needs a smaller α on more rows.
        self._alpha_factor = max(1.0, (1 - 1 / _FOLDS) * len(training.y) / (share * size))

    def best(self, expansion: Expansion, alphas: Iterable[float] | None = None) -> Candidate:
        """The best of the falling `alphas`, each fit starting from the last. By default they suit the features."""
        sized = replace(expansion, n_landmarks=expansion.n_landmarks or self._landmarks)
        feature_map, features = sized.expand(self._pool, self._seed)
        expansion = replace(expansion, gamma=feature_map.kernel.gamma) if feature_map.kernel else expansion
        _, program = expansion.program(self._pool, features, 1.0)
        program = replace(program, features=_compressed(program.features))
        answers: list[Iterate | None] = [None] * len(self._splits)
        best = None
        for alpha in self._usual_alphas(features) if alphas is None else alphas:
            paid, held_out, separable = np.zeros(len(program.labels)), 0.0, True
            for at, (inside, outside) in enumerate(self._splits):
                part = program.rows(inside)
                part = replace(part, weights=part.weights / part.weights.sum(), alpha=alpha * self._alpha_factor)
                answer = last_iterate(islice(solve(part, "admm", _TOL, start=answers[at]), _MOST_ROUNDS + 1))
                answers[at] = answer
                separable &= part.primal_terms(answer.coef) > 0.9 * answer.lower and answer.meets(0.2)
                paid[outside] += _paid(program.rows(outside), answer.coef)
                held_out += program.weights[outside].sum()
            candidate = Candidate(expansion, alpha, paid / held_out)
            if best is None or candidate.cost < best.cost:
                best = candidate
            if separable or candidate.cost > _HOPELESS * best.cost:  # a smaller α would change nothing, or do harm
                break
        assert best is not None
        return best

    def _usual_alphas(self, features: Floats) -> list[float]:
        # Judged by the typical row, because a few long ones can hold nearly all the variance.
        squares = ((features - np.median(features, axis=1, keepdims=True)) ** 2).sum(axis=0)
        typical = min(float(features.var(axis=1).sum()), 3 * np.median(squares) or np.inf) or 1.0
        top = round(np.log10(0.03 * typical / self._alpha_factor))
        return [10.0 ** (top - fall) for fall in range(5)]


def _paid(program: Program, coef: Floats) -> Floats:
    """The decisions' cost, with a little of the mixed strategy's, which steadies a comparison on few rows."""
    predictor, _ = equilibrium_strategies(program.costs, coef @ program.features)
    rows = np.arange(len(program.labels))
    costs = program.costs[:, program.labels] if program.costs.ndim == 2 else program.costs[:, program.labels, rows]
    hard, soft = costs[leading_actions(predictor), rows], (costs * predictor).sum(axis=0)
    return program.weights * (hard + _SOFT_SHARE * (soft - hard))


def _compressed(features: Floats) -> Floats:
    """No more features than rows, with the same inner products."""
    if len(features) <= 1.5 * features.shape[1]:
        return features
    factor, order, rank, _ = dpstrf(features.T @ features)
    return np.triu(factor)[: max(rank, 1)].take(np.argsort(order), axis=1)


def _pool(training: TrainingSet, most: int, generator: np.random.Generator) -> TrainingSet:
    """About `most` rows. Rare classes keep more than their share, and weights put the shares right."""
    if len(training.y) <= most:
        return training
    counts = np.bincount(training.y)
    shares = np.minimum(1, most * np.sqrt(counts) / np.sqrt(counts).sum() / np.maximum(counts, 1))[training.y]
    kept = np.flatnonzero(generator.random(len(shares)) < shares)
    costs = training.costs[kept] if training.costs.ndim == 3 else training.costs
    weights = (training.weights / shares)[kept]
    return TrainingSet(Rows(training.X[kept], training.y[kept], weights, training.rows.classes), costs)


def _stratified_places(labels: Ints, generator: np.random.Generator) -> Floats:
    """A place in [0, 1) for each row, such that any interval holds each class in about its share."""
    _, first_row, classes = np.unique(labels, return_index=True, return_inverse=True)
    order = np.lexsort((generator.random(len(labels)), first_row[classes]))  # not by name, so renaming moves no row
    places = np.empty(len(labels))
    places[order] = (np.arange(len(labels)) * (np.sqrt(5) - 1) / 2) % 1  # the golden ratio spreads any run evenly
    return places
