"""The rule of a small decision tree, whose questions are about a person's own columns."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.rules.bands import Bands, ReadableRule


@dataclass(frozen=True)
class Question:
    """A split of the tree. Its column has two bands, and each leads to a node."""

    bands: Bands
    # The nodes that bands 0 and 1 lead to. The questions are nodes 0 to n - 1, and leaf i is node n + i.
    children: tuple[int, int]


@dataclass(frozen=True)
class QuestionTree(ReadableRule):
    """Gives each row the class probabilities of its leaf. With one cost matrix, each leaf therefore has one action."""

    questions: tuple[Question, ...]  # the root first, and every question before its children; none for a lone leaf
    probabilities: Floats  # (leaves, classes): short decimals
    n_rows: Ints  # (leaves,): how many training rows reach each

    def leaves(self, X: Floats) -> Ints:
        """Return the leaf that each row reaches, for X of shape (rows, encoded columns)."""
        nodes = np.zeros(len(X), dtype=np.intp)
        for index, question in enumerate(self.questions):
            children = np.array(question.children)[question.bands.of_encoded(X)]
            nodes = np.where(nodes == index, children, nodes)
        return nodes - len(self.questions)

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes)."""
        return self.probabilities[self.leaves(X)]

    def leaf_actions(self, costs: Floats, cost_scale: float) -> Ints:
        """Return the action at each leaf, of shape (leaves,), under one cost matrix."""
        return self.decide(self.probabilities, costs, cost_scale).decisions

    def check(self) -> None:
        """Raise `InputError` unless the questions and the leaves make one binary tree."""
        n_questions = len(self.questions)
        require_shapes(self, probabilities=f"{n_questions + 1} classes", n_rows=f"{n_questions + 1}")
        message = "the questions do not make a tree."
        children = sorted(child for question in self.questions for child in question.children)
        require(children == list(range(1, 2 * n_questions + 1)), message)
        for index, question in enumerate(self.questions):
            require(min(question.children) > index and question.bands.n_bands == 2, message)
        sums_to_one = np.allclose(self.probabilities.sum(axis=1), 1)
        require(sums_to_one and (self.probabilities >= 0).all(), "the leaves do not hold probabilities.")
