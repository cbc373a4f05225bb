from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from csviz import AdversarialClassifier, CostMatrix
from csviz.common.progress import Cancelled, Watcher, watching
from csviz.solvers.adversarial.admm import admm
from csviz.solvers.adversarial.training import last_iterate, pick_solver, solve
from csviz.solvers.adversarial.working_set import SolvedGames, polish, restrict_to_rows
from tests.solvers.oracles import blobs, linear_program, optimum_by_clarabel, random_costs

X, Y = blobs(90, 3)
RANDOM = np.random.default_rng(1)
PROGRAMS = {
    "zero-one": linear_program(X, Y, 1 - np.eye(3)),
    "weighted": linear_program(X, Y, random_costs(3), weights=RANDOM.exponential(size=90)),
    "extra action": linear_program(X, Y, np.vstack([1 - np.eye(3), [0.3] * 3])),
    "costs by row": linear_program(X, Y, RANDOM.exponential(size=(90, 3, 3)) * (1 - np.eye(3))),
    "two classes": linear_program(X, Y % 2, [[0, 1], [5, 0]]),
    "wide": linear_program(*blobs(24, 3, n_columns=40, apart=0.2), random_costs(3)),
}


@cache
def optimum(name):
    return optimum_by_clarabel(PROGRAMS[name])


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(("solver", "tol"), [("interior-point", 1e-7), ("admm", 1e-4), ("subgradient", 0.1)])
def test_every_step_brackets_the_optimum_and_the_last_is_within_tol(name, solver, tol):
    steps = list(solve(PROGRAMS[name], solver, tol))
    best, best_coef = optimum(name)
    assert all(step.lower - 1e-7 <= best <= step.upper + 1e-7 for step in steps)
    assert steps[-1].meets(tol)
    assert SolvedGames.at(PROGRAMS[name], steps[-1].coef).objective <= steps[-1].upper + 1e-12
    # The objective is α-strongly convex, so the gap also bounds the error in Θ.
    assert PROGRAMS[name].alpha / 2 * ((steps[-1].coef - best_coef) ** 2).sum() <= steps[-1].gap + 1e-7


@given(arrays(float, (4, 3), elements=st.integers(0, 3)), st.sampled_from([1e-5, 1e-3, 1.0]))
def test_degenerate_costs_converge_to_one_optimum(costs, alpha):
    program = linear_program(X.round(), Y, costs, alpha)
    exact, rough = last_iterate(solve(program, "interior-point", 1e-6)), last_iterate(solve(program, "admm", 0.02))
    assert exact.meets(1e-6)
    assert rough.meets(0.02)
    assert rough.lower - 1e-12 <= exact.upper
    assert exact.lower - 1e-12 <= rough.upper


@pytest.mark.parametrize("dear", [30, 300])
@pytest.mark.parametrize("cells", [np.s_[0, 1], np.s_[1:, 0], np.s_[0, 1:]], ids=["cell", "column", "row"])
def test_dear_mistakes_do_not_stall_admm(dear, cells):
    costs = 1 - np.eye(4)
    costs[cells] = dear
    assert last_iterate(islice(solve(linear_program(*blobs(200), costs), "admm", 1e-2), 20)).meets(1e-2)


def test_a_dear_mistake_does_not_stall_admm_on_separable_rows(public_data):
    table = pd.read_csv(public_data / "uci" / "libras" / "train.csv", dtype={"class": str})
    labels, costs = table.pop("class"), 1 - np.eye(15)
    costs[0, 1] = 100
    assert AdversarialClassifier(CostMatrix(costs, rows="predicted"), solver="admm").fit(table, labels).converged_


@pytest.mark.parametrize("seed", range(12))
def test_the_interior_point_method_converges_on_nearly_separable_skewed_rows(seed):
    rows, labels = blobs(600, 3, apart=3, seed=seed)
    program = linear_program(np.exp(rows), labels, [[0, 1e4, 1], [1, 0, 1], [1, 1, 0]], alpha=10.0 ** -(3 + seed % 4))
    assert last_iterate(solve(program, "interior-point", 1e-3)).meets(1e-3)


def test_the_adversary_misses_the_moments_by_alpha_theta():
    program = PROGRAMS["weighted"]
    answer = last_iterate(solve(program, "interior-point", 1e-9))
    missed = ((answer.adversary - np.eye(3)[:, Y]) * program.weights) @ program.features.T
    np.testing.assert_allclose(missed, -program.alpha * answer.coef, atol=1e-6)


def test_the_adversarys_moments_give_the_objectives_slope():
    program = PROGRAMS["extra action"]
    coef, direction = np.random.default_rng(0).normal(size=(2, 3, 3))
    slope = program.moment_excess(SolvedGames.at(program, coef).adversary) + program.alpha * coef
    ahead, behind = (SolvedGames.at(program, coef + step * direction).objective for step in (1e-6, -1e-6))
    assert (ahead - behind) / 2e-6 == pytest.approx(np.vdot(slope, direction), rel=1e-5)


def test_separable_data_gives_the_hard_margin_svm():
    import cvxpy as cp

    program = linear_program(*blobs(30, 3, apart=12, seed=3), random_costs(3), alpha=1e-5)
    coef = cp.Variable((3, 3))
    margins = [
        (coef[label] - coef[other]) @ row >= program.costs[label, other]
        for row, label in zip(program.features.T, program.labels, strict=True)
        for other in range(3)
    ]
    cp.Problem(cp.Minimize(cp.sum_squares(coef)), margins).solve(solver=cp.CLARABEL)
    np.testing.assert_allclose(last_iterate(solve(program, "interior-point", 1e-7)).coef, coef.value, atol=1e-3)


@pytest.mark.parametrize("solver", ["interior-point", "admm"])
def test_one_action_a_row_is_the_structured_svm(solver):
    program = replace(PROGRAMS["zero-one"], costs=random_costs(3)[None, :, Y], alpha=1e-4)
    assert last_iterate(solve(program, solver, 1e-4)).upper == pytest.approx(optimum_by_clarabel(program)[0], rel=2e-4)


def test_holding_rows_keeps_the_bounds():
    program = PROGRAMS["costs by row"]
    coef, live = np.random.default_rng(0).normal(size=(3, 3)), np.arange(0, 90, 4)
    survey = SolvedGames.at(program, coef)
    part = restrict_to_rows(program, survey.adversary, live)
    assert SolvedGames.at(part, coef).objective == pytest.approx(survey.objective)
    assert part.lower_bound(survey.adversary[:, live]) == pytest.approx(program.lower_bound(survey.adversary))


def test_on_many_rows_the_working_set_reaches_the_same_optimum():
    program = linear_program(*blobs(6000, 3, apart=3), random_costs(3), alpha=1e-3)
    exact = last_iterate(solve(program, "interior-point", 1e-8))
    rough = last_iterate(solve(program, "admm", 1e-3))
    polished = last_iterate(polish(program, rough.coef, 1e-7))
    assert exact.meets(1e-8)
    assert rough.lower <= exact.upper <= rough.upper
    assert polished.meets(1e-7)
    assert polished.upper == pytest.approx(exact.upper, rel=1e-7)


def test_admm_can_begin_on_a_sample():
    steps = list(islice(admm(PROGRAMS["weighted"], sample_first=True), 12))
    assert all(step.lower - 1e-7 <= optimum("weighted")[0] <= step.upper + 1e-7 for step in steps)
    assert steps[-1].meets(1e-3)


def test_more_rows_take_about_as_many_interior_point_steps():
    few, many = (linear_program(*blobs(rows), random_costs(4), alpha=1e-3) for rows in (1000, 12_000))
    assert len(list(solve(many, "interior-point", 1e-3))) <= len(list(solve(few, "interior-point", 1e-3))) + 5


def test_auto_picks_by_shape_and_still_reaches_a_tight_tol():
    wide = linear_program(*blobs(700, 6, n_columns=80, apart=0.2), random_costs(6), alpha=1e-4)
    assert (pick_solver(PROGRAMS["zero-one"]), pick_solver(wide)) == ("interior-point", "admm")
    assert last_iterate(solve(wide, "auto", 1e-9)).meets(1e-9)


def test_the_interior_point_method_refuses_what_it_cannot_hold():
    with pytest.raises(ValueError, match="admm"):
        last_iterate(solve(linear_program(*blobs(8, 4, n_columns=2500), 1 - np.eye(4)), "interior-point", 1e-3))


@pytest.mark.parametrize("solver", ["interior-point", "admm", "subgradient"])
def test_every_solver_can_be_cancelled(solver):
    watcher = Watcher()
    steps = solve(PROGRAMS["weighted"], solver, 1e-12)
    with watching(watcher):
        next(steps), next(steps)
        watcher.cancel.set()
        with pytest.raises(Cancelled):
            next(steps)


def test_many_classes_train_alike_with_and_without_their_shortcuts_and_report_progress(monkeypatch):
    points, labels = blobs(240, 30)
    shares = []
    with watching(Watcher(on_report=lambda doing, done: shares.append(done))):
        quick = AdversarialClassifier(solver="admm").fit(points, labels)
    assert (shares[0], shares[-1], sorted(shares)) == (0, 1, shares) and len(set(shares)) > 3
    monkeypatch.setattr("csviz.runtime.zero_sum.many_classes._MIN_CLASSES_FOR_ZERO_ONE", 100)
    monkeypatch.setattr("csviz.runtime.zero_sum.projection._MAX_CHOICES_FOR_SORTING", 100)
    assert AdversarialClassifier(solver="admm").fit(points, labels).coef_ == pytest.approx(quick.coef_, abs=1e-8)
