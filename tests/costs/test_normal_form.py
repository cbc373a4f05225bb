import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from csviz.costs.normal_form import never_needed, normal_form
from csviz.costs.presets import PRESETS

whole_costs = arrays(
    float, st.tuples(st.integers(2, 5), st.integers(2, 4)), elements=st.integers(-2, 4), fill=st.nothing()
)


@pytest.mark.parametrize("k", [2, 3, 7])
def test_zero_one_costs_are_their_own_normal_form(k):
    np.testing.assert_array_equal(normal_form(1 - np.eye(k)), 1 - np.eye(k))


@given(whole_costs, st.sampled_from([2.0**-30, 3.0, 2.0**30]))
def test_the_unit_and_a_constant_in_a_column_change_nothing(costs, unit):
    shifted = (costs + np.arange(costs.shape[1])) * unit
    np.testing.assert_allclose(normal_form(shifted), normal_form(costs), atol=1e-12)


@given(whole_costs)
def test_an_action_is_needed_exactly_when_some_belief_makes_it_strictly_best(costs):
    costs = np.unique(costs, axis=0)
    for action, pointless in enumerate(never_needed(costs)):
        others, k = np.delete(costs, action, axis=0), costs.shape[1]
        lead = linprog(
            [0] * k + [-1],
            A_ub=np.column_stack([costs[action] - others, np.ones(len(others))]),
            b_ub=np.zeros(len(others)),
            A_eq=[[1] * k + [0]],
            b_eq=[1],
            bounds=[(0, 1)] * k + [(None, 1)],
        )
        assert pointless == (-lead.fun < 1e-9)


def test_the_fourth_row_of_equation_1_is_never_needed():
    assert never_needed(np.array(PRESETS["asif-eq1"].values(None, 0), float)).tolist() == [False, False, False, True]


@pytest.mark.parametrize("useless", [[0.5, 0.5], [1, 0], [7, 9]])
def test_adding_a_useless_action_changes_nothing(useless):
    np.testing.assert_array_equal(normal_form(np.array([[0, 1.0], [1, 0], useless]))[:2], 1 - np.eye(2))


def test_costs_by_row_share_one_divisor():
    costs = np.array([[[0, 2.0], [1, 0]], [[0, 8], [1, 0]]])
    np.testing.assert_allclose(normal_form(costs), costs / 3)


@pytest.mark.parametrize(("review", "is_dominated"), [((1, 4.9), False), ((1, 5), True), ((1.5, 3), True)])
def test_a_review_is_needed_only_below_the_line_between_two_actions(review, is_dominated):
    costs = np.array([[0, 10], [2, 0], review])
    by_row = costs * np.array([1.0, 3.0, 0.7])[:, None, None]
    assert never_needed(costs).tolist() == never_needed(by_row).tolist() == [False, False, is_dominated]
