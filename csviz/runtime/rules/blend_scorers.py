"""The fitted learners of the blend.

Each has a method `scores`, which takes rows that `Inputs.transform` has scaled, of shape (rows, inputs), and returns
uncalibrated scores, (rows, classes). A field `columns` holds the indices of the inputs that the learner uses.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.trees import Trees

STUDENT_DEGREES_OF_FREEDOM = 8.0
_SIMILARITY_BLOCK_CELLS = 60_000  # a block of this size stays in the processor's cache
DISTANCE_JITTER = 1e-6  # blunts the exponential kernel's peak, where rounding errors would be magnified
MIN_SIMILARITY_EXPONENT = -60  # smaller similarities would only be slow to compute with
_MAX_TREE_DEPTH = 8  # so that a leaf's index fits in a byte


@dataclass(frozen=True)
class Layer:
    """One dense layer of a network."""

    slopes: Floats  # (inputs, outputs): the weights
    intercepts: Floats  # (outputs,)

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree."""
        require_shapes(self, slopes="inputs outputs", intercepts="outputs")


@dataclass(frozen=True)
class Network:
    """A multilayer perceptron with ReLU activations. With only one layer it is a linear model."""

    columns: Ints
    layers: tuple[Layer, ...]

    def scores(self, inputs: Floats) -> Floats:
        """Return the logits."""
        activations = inputs[:, self.columns]
        for depth, layer in enumerate(self.layers):
            if depth > 0:
                np.maximum(activations, 0, out=activations)
            activations = activations @ layer.slopes
            activations += layer.intercepts
        return activations

    def check(self) -> None:
        """Raise `InputError` unless each layer takes the outputs of the one before."""
        sizes_agree = all(len(before.intercepts) == len(after.slopes) for before, after in pairwise(self.layers))
        require(self.columns.ndim == 1 and self.layers and sizes_agree, "the layers do not form a network.")


@dataclass(frozen=True)
class ClassShapes:
    """Discriminant analysis with a multivariate Student's t distribution for each class."""

    columns: Ints
    whiteners: Floats  # (classes, columns, columns)
    centres: Floats  # (classes, columns): the means, whitened
    log_heights: Floats  # (classes,): the log of the prior times the density at the mean, up to a constant

    def scores(self, inputs: Floats) -> Floats:
        """Return the log of each class's prior times its density, up to a constant."""
        X = inputs[:, self.columns]
        squared_distances = np.empty((len(self.centres), len(inputs)))
        for label, (whitener, centre) in enumerate(zip(self.whiteners, self.centres, strict=True)):
            deviations = X @ whitener - centre
            squared_distances[label] = np.einsum("nd,nd->n", deviations, deviations)
        exponent = (STUDENT_DEGREES_OF_FREEDOM + len(self.columns)) / 2
        return self.log_heights - exponent * np.log1p(squared_distances.T / STUDENT_DEGREES_OF_FREEDOM)

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree."""
        require_shapes(self, columns="d", whiteners="classes d d", centres="classes d", log_heights="classes")


@dataclass(frozen=True)
class KernelSum:
    """Kernel ridge regression on the class indicators, after a learnt linear map of the inputs."""

    columns: Ints
    mapping: Floats  # (columns, dimensions)
    is_smooth: bool  # whether the kernel is Gaussian rather than exponential
    support: Floats  # (landmarks, dimensions): means of groups of training rows, mapped
    duals: Floats  # (landmarks, classes)
    intercepts: Floats  # (classes,)
    holds_training_rows: bool = True  # as the support of version 2 files does, which lack this field

    def scores(self, inputs: Floats) -> Floats:
        """Return estimates of the class probabilities, which may stray outside 0 to 1."""
        mapped = inputs[:, self.columns] @ self.mapping
        left, right = distance_factors(mapped, self.support)
        sums = np.empty((len(inputs), len(self.intercepts)))
        block_size = max(16, _SIMILARITY_BLOCK_CELLS // len(self.support))
        for start in range(0, len(mapped), block_size):
            block = slice(start, start + block_size)
            sums[block] = similarities(left[block] @ right, self.is_smooth) @ self.duals
        return sums + self.intercepts

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree, and there are landmarks."""
        require_shapes(self, columns="d", mapping="d m", support="rows m", duals="rows classes", intercepts="classes")
        require(len(self.support), "the kernel has no rows.")


def distance_factors(X: Floats, landmarks: Floats) -> tuple[Floats, Floats]:
    """Return two matrices whose product is the squared Euclidean distances, (rows, landmarks)."""
    left = np.column_stack([X, (X**2).sum(axis=1) + DISTANCE_JITTER, np.ones(len(X))])
    right = np.vstack([-2 * landmarks.T, np.ones(len(landmarks)), (landmarks**2).sum(axis=1)])
    return left, right


def similarities(squared_distances: Floats, is_smooth: bool) -> Floats:
    """Overwrite squared distances with exp(-distance²) if `is_smooth`, or else exp(-distance), and return them."""
    values = squared_distances
    if not is_smooth:
        np.abs(values, out=values)
        np.sqrt(values, out=values)
    np.negative(values, out=values)
    np.maximum(values, MIN_SIMILARITY_EXPONENT, out=values)
    return np.exp(values, out=values)


@dataclass(frozen=True)
class Forest:
    """A random forest, or extremely randomised trees."""

    trees: Trees

    def scores(self, inputs: Floats) -> Floats:
        """Return each class's share of the votes."""
        return self.trees.mean(inputs)


@dataclass(frozen=True)
class LevelTrees:
    """Boosted oblivious trees. Each has one split for a whole level, so a row's outcomes are the bits of its leaf."""

    columns: Ints  # (trees, levels)
    thresholds: Floats  # (trees, levels)
    leaves: Floats  # (trees, 2 ** levels, classes)

    def scores(self, inputs: Floats) -> Floats:
        """Return the logits, which are the sum of the trees' leaf values."""
        by_column = np.ascontiguousarray(inputs.T)
        depth = self.columns.shape[1]
        bit_values = (1 << np.arange(depth, dtype=np.uint8)[::-1])[:, None]
        logits = np.zeros((len(inputs), self.leaves.shape[2]))
        checkpoint()
        for columns, thresholds, leaf_values in zip(self.columns, self.thresholds, self.leaves, strict=True):
            goes_right = by_column[columns] > thresholds[:, None]
            leaf_indices = (goes_right * bit_values).sum(axis=0, dtype=np.uint8)
            logits += leaf_values.take(leaf_indices, axis=0)
        return logits

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree, and every path has a leaf."""
        require_shapes(self, columns="trees levels", thresholds="trees levels", leaves="trees leaves classes")
        depth = self.columns.shape[1]
        is_complete = depth <= _MAX_TREE_DEPTH and self.leaves.shape[1] == 2**depth
        require(is_complete, "the trees do not have a leaf for every answer.")


Scorer = Network | ClassShapes | KernelSum | Forest | LevelTrees
