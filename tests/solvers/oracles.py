"""Independent answers to the games and to the training program, and small problems to ask them about."""

import numpy as np
from scipy.optimize import linprog
from threadpoolctl import threadpool_info

from csviz.costs.normal_form import normal_form
from csviz.solvers.adversarial.program import Program


def game_by_linprog(payoff):
    """The value and the predictor's strategy."""
    n_actions, n_classes = payoff.shape
    answer = linprog(
        np.eye(n_actions + 1)[-1],
        A_ub=np.column_stack([payoff.T, -np.ones(n_classes)]),
        b_ub=np.zeros(n_classes),
        A_eq=[[1.0] * n_actions + [0.0]],
        b_eq=[1.0],
        bounds=[(0, None)] * n_actions + [(None, None)],
    )
    return answer.fun, answer.x[:-1]


def optimum_by_clarabel(program):
    """The least objective and its Θ."""
    import cvxpy as cp

    n_actions, n_classes, n_rows = program.shape
    coef = cp.Variable((len(program.features), n_classes))
    predictor = cp.Variable((n_rows, n_actions), nonneg=True)
    potentials = program.features.T @ coef
    if program.costs.ndim == 2:
        paid = predictor @ program.costs
    else:
        paid = cp.vstack([cp.sum(cp.multiply(predictor, program.costs[:, j].T), axis=1) for j in range(n_classes)]).T
    own = cp.sum(cp.multiply(potentials, np.eye(n_classes)[program.labels]), axis=1)
    objective = program.weights @ (cp.max(paid + potentials, axis=1) - own) + program.alpha / 2 * cp.sum_squares(coef)
    problem = cp.Problem(cp.Minimize(objective), [cp.sum(predictor, axis=1) == 1])
    problem.solve(solver=cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND)
    return problem.value, coef.value.T


def blobs(n_rows, n_classes=4, n_columns=2, apart=1.5, seed=0):
    generator = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_classes
    centres = apart * generator.normal(size=(n_classes, n_columns))
    return centres[labels] + generator.normal(size=(n_rows, n_columns)), labels


def random_costs(n_classes, seed=0):
    return np.random.default_rng(seed).uniform(size=(n_classes, n_classes)) * (1 - np.eye(n_classes))


def linear_program(X, labels, costs, alpha=1e-2, weights=None):
    """`costs` are (actions, classes) or (rows, actions, classes), in any unit."""
    weights = np.ones(len(X)) if weights is None else weights
    normal = normal_form(np.asarray(costs, dtype=float))
    normal = normal if normal.ndim == 2 else np.moveaxis(normal, 0, -1)
    return Program(np.vstack([np.ones(len(X)), X.T]), labels, weights / weights.sum(), normal, alpha)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
