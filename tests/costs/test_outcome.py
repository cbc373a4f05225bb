import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from csviz.costs.outcome import Outcome, share_weights
from csviz.costs.presets import cell_span
from csviz.costs.sheet import Cell, CostSheet

COSTS = np.array([[0, 5.0, 2], [1, -1, 3], [4, 2, 0]])


def outcome(actual, decisions, costs=COSTS, shares=None, preference=None):
    actual, decisions = np.array(actual), np.array(decisions)
    preference = np.eye(costs.shape[-2])[decisions] if preference is None else preference
    return Outcome(np.arange(len(actual)), actual, decisions, costs, share_weights(actual, shares), preference)


def test_confusion_and_cost_agree_with_counting_by_hand():
    actual, decisions = np.random.default_rng(0).integers(3, size=(2, 200))
    found = outcome(actual, decisions)
    np.testing.assert_array_equal(found.confusion, confusion_matrix(actual, decisions).T)
    assert found.mean_cost == pytest.approx(np.mean([COSTS[a, j] for a, j in zip(decisions, actual, strict=True)]))
    np.testing.assert_allclose(found.bill, found.confusion * COSTS)
    assert found.best_single == (1, pytest.approx(COSTS[1, actual].mean()))


def test_each_row_pays_its_own_costs():
    found = outcome([1, 1], [0, 0], np.array([[[0, 10.0], [1, 0]], [[0, 30], [1, 0]]]))
    assert (found.total_cost, found.best_single) == (40, (1, 0))


def test_class_shares_reweight_the_cost_but_not_the_counts():
    found = outcome([0, 0, 1, 1], [0, 0, 0, 1], np.array([[0, 10.0], [1, 0]]), shares=(0.9, 0.1))
    assert found.mean_cost == pytest.approx(0.1 * 0.5 * 10)
    assert found.confusion.tolist() == [[2, 1], [0, 1]]


def test_the_randomised_predictor_pays_in_expectation():
    found = outcome([1], [0], preference=np.array([[0.5, 0.25, 0.25]])).randomised()
    assert found.mean_cost == 0.5 * 5 - 0.25 + 0.25 * 2
    assert found.confusion[:, 1].tolist() == [0.5, 0.25, 0.25]


@pytest.mark.parametrize(("rows", "miss"), [(30, 0.02), (300, 0.02), (300, 0.3)])
def test_the_interval_covers_the_true_cost_even_when_dear_mistakes_are_rare(rows, miss):
    random, costs = np.random.default_rng(1), np.array([[0, 20.0], [1, 0]])
    intervals = np.array(
        [outcome([1] * rows, (random.random(rows) > miss).astype(int), costs).interval for _ in range(400)]
    )
    assert np.mean((intervals[:, 0] <= 20 * miss) & (20 * miss <= intervals[:, 1])) > 0.92
    assert np.diff(intervals).mean() < 2 * 1.96 * 20 * np.sqrt((miss * (1 - miss) + 4 / rows) / rows)


def test_costs_follow_the_classes_by_name():
    sheet = CostSheet.of(COSTS, "abc").with_action("refer", 0.5).for_classes(["c", "new", "a"])
    assert sheet.factors.tolist() == [[0, 1, 4], [1, 0, 1], [2, 1, 0], [0.5, 0.5, 0.5]]


def test_a_cell_is_read_out_the_right_way_round():
    sheet = CostSheet.of(COSTS, "abc").with_cell(2, 0, Cell(0.5, "amount"))
    assert sheet.sentence(0, 1) == "Predicting a when it is really b costs 5."
    assert sheet.sentence(1, 1) == "Predicting b when it is really b earns 1."
    assert sheet.sentence(2, 0) == "Predicting c when it is really a costs the row's 0.5 × amount."


def test_a_cells_span_holds_still_while_it_moves_and_always_holds_it():
    spans = [cell_span(CostSheet.zero_one("abc").with_cell(0, 1, Cell(cost)), 0, 1) for cost in (0, 3, 10, 400, -2)]
    assert spans == [(0, 10), (0, 10), (0, 10), (0, 1000), (-10, 10)]
