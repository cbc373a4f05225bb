"""Stochastic subgradient descent, which solves one game for each row that it visits (Asif et al., 2015, Algorithm 1).

The games of a small batch of rows are solved together. It converges slowly, and is here for fidelity to the paper.
"""

from collections.abc import Iterator

import numpy as np

from csviz.runtime.zero_sum.games import equilibrium_strategies
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.working_set import SolvedGames

_BATCH_SIZE = 32
_N_STEPS = 6000
_STEPS_PER_ITERATE = 60
_INITIAL_WEIGHT = 1e-9  # of a row's own label in its mean strategy, so that a row not yet visited has one


def subgradient(program: Program, seed: int) -> Iterator[Iterate]:
    """Yield the averaged coefficients, with their bounds, at regular intervals during a fixed number of steps."""
    _, n_classes, n_rows = program.shape
    rng = np.random.default_rng(seed)
    coef, mean_coef, squared_gradients = np.zeros((3, n_classes, len(program.features)))
    # A weighted mean of the adversary's strategies at each row gives the lower bound.
    strategy_sums = program.one_hot_labels * _INITIAL_WEIGHT
    strategy_weights = np.full(n_rows, _INITIAL_WEIGHT)
    typical_row_norm = np.sqrt(program.weights @ (program.features**2).sum(axis=0))  # long rows need short steps
    batches = np.array_split(np.arange(n_rows), max(1, n_rows // _BATCH_SIZE))

    for step in range(1, _N_STEPS + 1):
        batch_index = (step - 1) % len(batches)
        if batch_index == 0:
            order = rng.permutation(n_rows)
        rows = order[batches[batch_index]]
        batch = program.rows(rows)
        _, adversary = equilibrium_strategies(batch.costs, coef @ batch.features)
        gradient = len(batches) * batch.moment_excess(adversary) + program.alpha * coef

        # AdaGrad: each feature's step shrinks with the gradients that it has met.
        squared_gradients += gradient**2
        coef -= gradient / (np.sqrt(squared_gradients.mean(axis=0)) * typical_row_norm + program.alpha * step / 2)
        mean_coef += 3 / (step + 2) * (coef - mean_coef)  # polynomial-decay averaging
        strategy_sums[:, rows] += step * adversary
        strategy_weights[rows] += step

        if step % _STEPS_PER_ITERATE == 0:
            mean_adversary = strategy_sums / strategy_weights
            lower = program.lower_bound(mean_adversary)
            upper = SolvedGames.at(program, mean_coef).objective
            yield Iterate(mean_coef.copy(), upper, lower, mean_adversary)
