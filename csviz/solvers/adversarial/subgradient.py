"""The paper's Algorithm 1: stochastic subgradient descent that solves one game for each row it visits.

The games of a small batch of rows are solved together. It is slow to become exact, and is here for fidelity.
"""

from collections.abc import Iterator

import numpy as np

from csviz.runtime.zero_sum.games import equilibrium_strategies
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.working_set import SolvedGames

_BATCH_ROWS = 32
_BATCHES = 6000
_BATCHES_A_REPORT = 60


def subgradient(program: Program, seed: int) -> Iterator[Iterate]:
    _, n_classes, n_rows = program.shape
    generator = np.random.default_rng(seed)
    coef, mean_coef, squares = np.zeros((3, n_classes, len(program.features)))
    # The mean of the strategies met at each row is what gives a lower bound.
    played, visits = program.truth * 1e-9, np.full(n_rows, 1e-9)
    damping = np.sqrt(program.weights @ (program.features**2).sum(axis=0))  # long rows need short steps
    batches = np.array_split(np.arange(n_rows), max(1, n_rows // _BATCH_ROWS))
    for count in range(1, _BATCHES + 1):
        place = (count - 1) % len(batches)
        if place == 0:
            order = generator.permutation(n_rows)
        rows = order[batches[place]]
        batch = program.rows(rows)
        _, adversary = equilibrium_strategies(batch.costs, coef @ batch.features)
        slope = len(batches) * batch.moment_excess(adversary) + program.alpha * coef
        squares += slope**2  # AdaGrad: each coefficient's step shrinks with the slopes that it has met
        coef -= slope / (np.sqrt(squares.mean(axis=0)) * damping + program.alpha * count / 2)
        mean_coef += 3 / (count + 2) * (coef - mean_coef)
        played[:, rows] += count * adversary
        visits[rows] += count
        if count % _BATCHES_A_REPORT == 0:
            mean = played / visits
            lower = program.lower_bound(mean)
            yield Iterate(mean_coef.copy(), SolvedGames.at(program, mean_coef).objective, lower, mean)
