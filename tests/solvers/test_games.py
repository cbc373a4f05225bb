import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from csviz import CostMatrix, solve_games
from csviz.costs.normal_form import normal_form
from csviz.runtime.zero_sum.games import equilibrium_strategies, leading_actions
from csviz.runtime.zero_sum.many_classes import has_shortcut
from csviz.runtime.zero_sum.projection import step_on_simplex
from csviz.runtime.zero_sum.simplex import solve_by_simplex
from csviz.runtime.zero_sum.vertex_table import vertex_table
from tests.solvers.oracles import game_by_linprog, random_costs


def matrix(values):
    n_actions, n_classes = np.shape(values)
    return CostMatrix(values, rows="predicted", classes=range(n_classes), actions=range(n_actions))


def ordinal(n_classes):
    return np.abs(np.subtract.outer(np.arange(n_classes), np.arange(n_classes))).astype(float)


def assert_equilibria(costs, potentials, within):
    solved = solve_games(matrix(costs), potentials)
    for strategy in (solved.predictor, solved.adversary):
        assert (strategy >= 0).all()
        np.testing.assert_allclose(strategy.sum(axis=1), 1, atol=1e-12)
    most = (solved.predictor @ costs + potentials).max(axis=1)
    least = (solved.adversary @ costs.T).min(axis=1) + (solved.adversary * potentials).sum(axis=1)
    np.testing.assert_allclose(most, least, rtol=0, atol=within)
    np.testing.assert_allclose(solved.value, least, rtol=0, atol=within)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 2), (4, 4), (7, 6), (10, 10)])
def test_values_match_linprog_for_costs_in_any_unit(shape):
    generator = np.random.default_rng(0)
    costs, potentials = 50 * generator.normal(size=shape), 40 * generator.normal(size=(12, shape[1]))
    expected = [game_by_linprog(costs + psi)[0] for psi in potentials]
    np.testing.assert_allclose(solve_games(matrix(costs), potentials).value, expected, atol=1e-8)


@settings(max_examples=150)
@given(st.data(), st.integers(1, 7), st.integers(0, 2))
def test_degenerate_whole_number_games_cannot_be_exploited(data, n_classes, extra):
    costs = data.draw(arrays(float, (n_classes + extra, n_classes), elements=st.integers(-1, 3)))
    generator = np.random.default_rng(n_classes)
    potentials = np.vstack([generator.integers(-3, 4, (40, n_classes)) / 2, generator.normal(size=(40, n_classes))])
    assert_equilibria(costs, potentials, within=1e-8)


@pytest.mark.parametrize("n_classes", [3, 5, 8])
@pytest.mark.parametrize("decades", [2, 4, 9])
def test_costs_of_very_different_sizes(n_classes, decades):
    generator = np.random.default_rng(decades)
    for _ in range(6):
        costs = 10.0 ** generator.integers(-decades, decades + 1, (n_classes, n_classes)) * (1 - np.eye(n_classes))
        sizes = 10.0 ** generator.integers(-decades, decades + 1, (100, 1))
        assert_equilibria(costs, sizes * generator.normal(size=(100, n_classes)), within=1e-9 * 10.0**decades)


def test_one_huge_cost_leaves_the_value_exact():
    costs = np.array([[0, 1, 1], [1e7, 0, 1], [1, 1, 0]])
    potentials = np.random.default_rng(0).normal(size=(20, 3))
    expected = [game_by_linprog(costs + psi)[0] for psi in potentials]
    np.testing.assert_allclose(solve_games(matrix(costs), potentials).value, expected, atol=1e-6)


@pytest.mark.parametrize(
    "costs",
    [1 - np.eye(12), 1 - np.eye(60), ordinal(60), random_costs(60), np.vstack([1 - np.eye(60), np.full(60, 0.5)])],
    ids=["0-1", "larger 0-1", "ordinal", "random", "an extra action"],
)
def test_shortcuts_for_many_classes_pick_the_strategy_of_the_whole_game(costs):
    generator, costs = np.random.default_rng(0), normal_form(costs)
    potentials = generator.normal(size=(costs.shape[1], 40)) * np.linspace(0, 3, 40)
    potentials[:, ::2] = np.round(2 * potentials[:, ::2]) / 2  # ties
    assert has_shortcut(costs)
    whole_game, _ = solve_by_simplex(costs[:, :, None], potentials - potentials.max(axis=0))
    np.testing.assert_allclose(equilibrium_strategies(costs, potentials)[0], whole_game, atol=1e-8)
    assert_equilibria(costs, potentials.T, within=1e-8)


@pytest.mark.parametrize("costs", [1 - np.eye(50), ordinal(50), random_costs(50)], ids=["0-1", "ordinal", "random"])
def test_fifty_classes(costs):
    potentials = np.random.default_rng(0).normal(size=(20, 50)) * np.linspace(0, 2, 20)[:, None]
    assert_equilibria(costs, potentials, within=1e-8)


@pytest.mark.parametrize("n_classes", [2, 4, 9])
def test_zero_one_value_has_its_closed_form(n_classes):
    potentials = np.random.default_rng(0).normal(size=(300, n_classes))
    counts = np.arange(1, n_classes + 1)
    expected = ((-np.sort(-potentials).cumsum(axis=1) + counts - 1) / counts).max(axis=1)
    np.testing.assert_allclose(solve_games(matrix(1 - np.eye(n_classes)), potentials).value, expected, atol=1e-9)


def test_inside_the_band_the_adversary_is_constant_and_the_predictor_linear():
    lead = np.linspace(-2.9, 0.9, 20)
    solved = solve_games(matrix([[0, 1], [3, 0]]), np.column_stack([lead, 0 * lead]))
    np.testing.assert_allclose(solved.adversary, np.tile([0.25, 0.75], (20, 1)))
    np.testing.assert_allclose(solved.predictor[:, 0], (lead + 3) / 4)


TIED = [ordinal(4), ordinal(6), np.array([[0, 1, 2, 0], [3, 0, 1, 3], [4, 2, 0, 1], [1, 1, 2, 0.0]]), np.ones((3, 3))]


@pytest.mark.parametrize("costs", TIED)
def test_every_solver_follows_the_tie_rule(costs):
    normal = normal_form(costs)
    potentials = np.random.default_rng(0).normal(size=(len(costs), 400))
    assert vertex_table(normal) is not None
    by_table, _ = equilibrium_strategies(normal, potentials)
    by_simplex, _ = solve_by_simplex(normal[:, :, None], potentials)
    np.testing.assert_allclose(by_table, by_simplex, atol=1e-9)
    assert (leading_actions(by_table) == leading_actions(by_simplex)).all()
    ranks = normal.mean(axis=1) + 0.01 * np.sqrt(np.arange(len(costs)) + 2)
    for game in range(12):  # a weight that is large enough for linprog's tolerances to see
        _, expected = game_by_linprog(normal + potentials[:, game] + 0.02 * ranks[:, None])
        np.testing.assert_allclose(by_table[:, game], expected, atol=1e-6)


def test_each_row_can_have_its_own_costs():
    generator = np.random.default_rng(0)
    costs, potentials = normal_form(generator.random((15, 4, 3))), generator.normal(size=(15, 3))
    predictor, _ = equilibrium_strategies(np.moveaxis(costs, 0, -1), potentials.T)
    for own, psi, strategy in zip(costs, potentials, predictor.T, strict=True):
        assert (strategy @ own + psi).max() == pytest.approx(game_by_linprog(own + psi)[0])


@pytest.mark.parametrize("size", [1e8, 1e16, 1e30, 1e100])
def test_a_row_of_outlandish_stakes_still_gets_strategies(size):
    generator = np.random.default_rng(0)
    costs = generator.random((3, 3, 300)) * np.where(generator.random((3, 3, 300)) < 0.3, size, 1)
    costs -= costs.min(axis=0)
    potentials = generator.normal(size=(3, 300)) * generator.choice([1, size], 300)
    predictor, adversary = equilibrium_strategies(costs, potentials)
    most = (np.einsum("ajn,an->jn", costs, predictor) + potentials).max(axis=0)
    least = np.einsum("ajn,jn->an", costs, adversary).min(axis=0) + (potentials * adversary).sum(axis=0)
    np.testing.assert_allclose(most, least, rtol=0, atol=1e-9 * size)


def test_huge_potentials_and_no_games():
    solved = solve_games(matrix(1e-200 * (1 - np.eye(3))), [[1e300, -1e300, 0]])
    assert solved.predictor.tolist() == solved.adversary.tolist() == [[1, 0, 0]]
    assert solve_games(matrix(1 - np.eye(3)), np.empty((0, 3))).predictor.shape == (0, 3)


@pytest.mark.parametrize(
    ("potentials", "cause"), [([[0, 0, 0]], "shape"), ([0, 0], "shape"), ([[np.nan, 0]], "finite"), ("ab", "numbers")]
)
def test_bad_potentials_are_refused(potentials, cause):
    with pytest.raises(ValueError, match=cause):
        solve_games(matrix(1 - np.eye(2)), potentials)


def test_a_bare_array_of_costs_is_refused():
    with pytest.raises(ValueError, match="CostMatrix"):
        solve_games(1 - np.eye(2), [[0, 0]])


@pytest.mark.parametrize("size", [1, 2, 3, 6, 7, 10, 17, 24, 100])
@pytest.mark.parametrize("count", [5, 800])
@pytest.mark.parametrize("uneven", [False, True])
def test_a_projected_step_meets_its_optimality_condition(size, count, uneven):
    generator = np.random.default_rng(size)
    start, move = generator.dirichlet(np.ones(size), count).T, generator.normal(size=(size, count)) / 3
    shares = 10 ** generator.uniform(-4, 0, (size, count)) if uneven else np.ones((size, count))
    end = step_on_simplex(start, move.copy(), shares if uneven else None)
    assert (end >= 0).all()
    np.testing.assert_allclose(end.sum(axis=0), 1)
    slopes = move - (end - start) / shares
    np.testing.assert_allclose(slopes.max(axis=0), (slopes * end).sum(axis=0), atol=1e-7)
