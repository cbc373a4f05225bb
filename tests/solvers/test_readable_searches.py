"""The searches behind the readable models, against exhaustive search and scikit-learn."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from csviz.solvers.readable.additive import AdditiveSearch
from csviz.solvers.readable.histograms import Binned
from csviz.solvers.readable.tree_search import TreeSearch

N_ROWS = 600


def risk_of(node, codes, risks):
    if node.split is None:
        return risks[:, node.action].sum()
    right = node.split.goes_right[codes[:, node.split.variable]]
    return sum(
        risk_of(child, codes[side], risks[side]) for child, side in zip(node.children, (~right, right), strict=True)
    )


def least_risk(codes, risks, n_leaves):
    """Try every tree, with the last column as categories."""
    sides = [column <= cut for column in codes.T[:-1] for cut in range(3)]
    sides += [np.isin(codes[:, -1], group) for size in (1, 2) for group in combinations(range(4), size)]

    @cache
    def best(key, size):
        rows = np.frombuffer(key, dtype=bool)
        options = [
            best((rows & side).tobytes(), n_left) + best((rows & ~side).tobytes(), size - n_left)
            for side in sides
            for n_left in range(1, size)
        ]
        return min([risks[rows].sum(axis=0).min(), *options])

    return best(np.ones(len(codes), dtype=bool).tobytes(), n_leaves)


def test_the_tree_is_close_to_the_best_of_its_size():
    ratios = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        codes = random.integers(4, size=(N_ROWS, 3), dtype=np.int32)
        effects = random.normal(size=(2, 4, 4, 3))
        risks = effects[0, codes[:, 0], codes[:, 1]] + effects[1, codes[:, 1], codes[:, 2]]
        risks -= risks.min(axis=1, keepdims=True)
        binned = Binned(codes, np.array([True, True, False]), 5)
        tree = TreeSearch(binned, risks, np.ones(N_ROWS), np.ones(N_ROWS, dtype=bool)).best_tree(4)
        assert tree.n_leaves <= 4
        ratios.append(risk_of(tree, codes, risks) / least_risk(codes, risks, 4))
    assert min(ratios) > 1 - 1e-9 and np.mean(ratios) < 1.03


@pytest.mark.parametrize("blanks_go_with", [0, 3])
def test_blanks_go_to_whichever_side_suits_them(blanks_go_with):
    codes = np.arange(N_ROWS, dtype=np.int32)[:, None] % 5
    risks = np.eye(2)[(np.where(codes[:, 0] == 4, blanks_go_with, codes[:, 0]) > 1).astype(int)]
    search = TreeSearch(Binned(codes, np.array([True]), 5), risks, np.ones(N_ROWS), np.ones(N_ROWS, dtype=bool))
    assert risk_of(search.best_tree(2), codes, risks) == 0


def test_the_additive_model_is_the_logistic_regression_on_the_variables_that_matter():
    random = np.random.default_rng(0)
    codes = random.integers(10, size=(N_ROWS, 6), dtype=np.int32)
    indicators = np.column_stack([codes[:, 1] >= 3, codes[:, 1] >= 7, codes[:, 4] % 2])
    chances = expit(indicators @ [1.5, 1, -2] - 1)
    binned = Binned(codes, np.arange(6) != 4, 11)
    model = AdditiveSearch(binned, np.column_stack([1 - chances, chances]), np.ones(N_ROWS)).best_model(4)
    assert {term.variable: len(term.effects) for term in model.terms} == {1: 3, 4: 2}

    logits = model.intercepts + sum(term.effects[term.band_of_bin[codes[:, term.variable]], 0] for term in model.terms)
    peer = LogisticRegression(C=1e6).fit(
        np.tile(indicators, (2, 1)), np.repeat([1, 0], N_ROWS), [*chances, *1 - chances]
    )
    assert logits == pytest.approx(peer.decision_function(indicators), abs=0.03)


@pytest.mark.parametrize(("rows_of_evidence", "turns"), [(200, False), (20_000, True)])
def test_effects_turn_only_on_clear_evidence(rows_of_evidence, turns):
    codes = np.arange(N_ROWS, dtype=np.int32)[:, None] % 4
    chances = expit(np.array([-2, 0.3, -0.3, 2])[codes[:, 0]])
    weights = np.full(N_ROWS, rows_of_evidence / N_ROWS)
    search = AdditiveSearch(Binned(codes, np.array([True]), 5), np.column_stack([1 - chances, chances]), weights)
    assert (np.diff(search.best_model(1).terms[0].effects[:, 0]) < -1e-9).any() == turns
