import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from csviz import AdversarialClassifier, CostMatrix, CostSensitiveGMM
from csviz.costs.alignment import align


def test_values_are_action_by_actual_whichever_way_they_were_given():
    by_actual = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    assert by_actual.values.tolist() == [[0, 5], [1, 0]]
    assert by_actual == CostMatrix([[0, 5], [1, 0]], rows="predicted", classes=["good", "bad"])
    assert by_actual != CostMatrix([[0, 5], [1, 0]], rows="predicted", classes=["bad", "good"])


def test_it_is_an_immutable_value():
    source = np.array([[0.0, 1], [5, -0.0], [0.2, 0.2]])
    costs = CostMatrix(source, rows="predicted", classes=[1, 2], actions=[1, 2, "refer"])
    source[0, 1] = 9
    assert costs.values[0, 1] == 1
    for twin in (pickle.loads(pickle.dumps(costs)), copy.deepcopy(costs), clone(AdversarialClassifier(costs)).cost):
        assert twin == costs
        assert hash(twin) == hash(costs)
    with pytest.raises(ValueError, match="WRITEABLE"):
        costs.values.flags.writeable = True
    with pytest.raises(AttributeError):
        costs.values = source


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        ([[0, 1], [1, 0]], {"rows": "true"}, "predicted"),
        ([[0, np.nan], [1, 0]], {}, "finite"),
        ([[0, 1], [1]], {}, "equal length"),
        ([[0, "x"], [1, 0]], {}, "numbers"),
        ([0, 1], {}, "dimensions"),
        ([[0, 1], [1, 0], [1, 1]], {}, "not square"),
        ([[0, 1], [1, 0]], {"classes": [1, "1"]}, "repeated"),
        ([[0, 1], [1, 0]], {"classes": "ab"}, "list of names"),
        ([[0, 1], [1, 0]], {"classes": ["a"]}, "names 1"),
        ([[0, 1], [1, 0]], {"classes": ["a", "b"], "actions": ["a", "b", "c"]}, "names 3"),
    ],
)
def test_bad_input_names_its_cause(values, options, cause):
    with pytest.raises(ValueError, match=cause):
        CostMatrix(values, **{"rows": "predicted", **options})


def test_classes_are_matched_by_name_and_keep_the_labels_type():
    values = np.arange(12).reshape(4, 3)
    costs = CostMatrix(values, rows="predicted", classes=["10", 2.0, "+1"], actions=["ask", "+1", "10", 2])
    aligned = align(costs, np.array([1, 10]))
    assert aligned.classes.tolist() == [1, 2, 10]
    assert aligned.classes.dtype.kind == "i"
    assert aligned.actions.tolist() == [1, 2, 10, "ask"]
    assert aligned.values.tolist() == [[5, 4, 3], [11, 10, 9], [8, 7, 6], [2, 1, 0]]


def test_a_label_without_costs_and_a_bare_array_are_refused():
    with pytest.raises(ValueError, match="'c'"):
        align(CostMatrix(1 - np.eye(2), rows="actual", classes=["a", "b"]), np.array(["a", "c"]))
    with pytest.raises(ValueError, match=r'rows="predicted".*rows="actual"'):
        align(1 - np.eye(2), np.array(["a", "b"]))


def test_a_frames_own_names_are_never_dropped():
    expected = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    frame = pd.DataFrame([[0, 1], [5, 0]], index=["good", "bad"], columns=["good", "bad"])
    assert CostMatrix(frame, rows="actual") == expected
    assert CostMatrix(frame[["bad", "good"]], rows="actual") == expected
    assert CostMatrix(frame.reset_index(drop=True), rows="actual") == expected
    assert CostMatrix(frame.iloc[::-1].T, rows="predicted", classes=["good", "bad"]) == expected
    assert CostMatrix(pd.DataFrame(frame.to_numpy()), rows="actual", classes=["good", "bad"]) == expected
    assert CostMatrix(frame.assign(refer=0.2), rows="actual").actions == ("good", "bad", "refer")
    with pytest.raises(ValueError, match="The frame names"):
        CostMatrix(frame, rows="actual", classes=["yes", "no"])


def test_true_and_false_match_one_and_zero():
    aligned = align(CostMatrix([[0, 5], [1, 0]], rows="actual", classes=[1, 0]), np.array([False, True]))
    assert (aligned.classes.dtype, aligned.values.tolist()) == (bool, [[0, 5], [1, 0]])


@pytest.mark.parametrize("model", [AdversarialClassifier, CostSensitiveGMM])
def test_costs_that_make_every_decision_alike_are_warned_of(model):
    with pytest.warns(UserWarning, match="Every decision costs the same"):
        model(CostMatrix([[3, 1], [3, 1]], rows="predicted")).fit([[0.0], [1.0]], [0, 1])
