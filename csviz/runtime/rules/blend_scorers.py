"""What the learners leave behind. Each gives scores, (rows, classes), for rows as `Inputs` lays them out."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes
from csviz.models.parts.trees import Trees

TAIL_FREEDOM = 8.0  # of Student's t

_KERNEL_CELLS = 60_000  # a block of this size stays in the processor's cache
_ROUNDING = 1e-6  # blunts the exponential kernel's peak, where rounding errors would be magnified


@dataclass(frozen=True)
class Layer:
    slopes: Floats  # (inputs, outputs)
    intercepts: Floats

    def check(self) -> None:
        require_shapes(self, slopes="inputs outputs", intercepts="outputs")


@dataclass(frozen=True)
class Network:
    """Rectified layers. With only one it is a linear model."""

    columns: Ints
    layers: tuple[Layer, ...]

    def scores(self, inputs: Floats) -> Floats:
        values = inputs[:, self.columns]
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0, out=values) if depth else values) @ layer.slopes
            values += layer.intercepts
        return values

    def check(self) -> None:
        sizes_meet = all(len(one.intercepts) == len(other.slopes) for one, other in pairwise(self.layers))
        require(self.columns.ndim == 1 and self.layers and sizes_meet, "the layers do not form a network.")


@dataclass(frozen=True)
class ClassShapes:
    """A Student's t distribution for each class."""

    columns: Ints
    whiteners: Floats  # (classes, columns, columns)
    centres: Floats  # (classes, columns), whitened
    log_heights: Floats

    def scores(self, inputs: Floats) -> Floats:
        rows, distances = inputs[:, self.columns], np.empty((len(self.centres), len(inputs)))
        for distance, whitener, centre in zip(distances, self.whiteners, self.centres, strict=True):
            gaps = rows @ whitener - centre
            distance[:] = np.einsum("nd,nd->n", gaps, gaps)
        return self.log_heights - (TAIL_FREEDOM + len(self.columns)) / 2 * np.log1p(distances.T / TAIL_FREEDOM)

    def check(self) -> None:
        require_shapes(self, columns="d", whiteners="classes d d", centres="classes d", log_heights="classes")


@dataclass(frozen=True)
class KernelSum:
    """A weighted sum of similarities to means of groups of rows, in a space that was shaped for the task."""

    columns: Ints
    mapping: Floats  # (columns, dimensions)
    is_smooth: bool
    support: Floats  # (support, dimensions), mapped
    duals: Floats  # (support, classes)
    intercepts: Floats
    holds_training_rows: bool = True  # as the support of version 2 files does, which lack this field

    def scores(self, inputs: Floats) -> Floats:
        rows, sums = inputs[:, self.columns] @ self.mapping, np.empty((len(inputs), len(self.intercepts)))
        left, right = distance_factors(rows, self.support)
        size = max(16, _KERNEL_CELLS // len(self.support))
        for start in range(0, len(rows), size):
            sums[start : start + size] = similarities(left[start : start + size] @ right, self.is_smooth) @ self.duals
        return sums + self.intercepts

    def check(self) -> None:
        require_shapes(self, columns="d", mapping="d m", support="rows m", duals="rows classes", intercepts="classes")
        require(len(self.support), "the kernel has no rows.")


def distance_factors(rows: Floats, support: Floats) -> tuple[Floats, Floats]:
    """Two matrices whose product is the squared distances, (rows, support)."""
    left = np.column_stack([rows, (rows**2).sum(axis=1) + _ROUNDING, np.ones(len(rows))])
    return left, np.vstack([-2 * support.T, np.ones(len(support)), (support**2).sum(axis=1)])


def similarities(squares: Floats, is_smooth: bool) -> Floats:
    """exp(-distance²) or exp(-distance), in place of the squared distances."""
    if not is_smooth:
        np.sqrt(np.abs(squares, out=squares), out=squares)
    np.negative(squares, out=squares)
    return np.exp(np.maximum(squares, -60, out=squares), out=squares)


@dataclass(frozen=True)
class Forest:
    trees: Trees

    def scores(self, inputs: Floats) -> Floats:
        return self.trees.mean(inputs)


@dataclass(frozen=True)
class LevelTrees:
    """A sum of trees that ask one question on each level, so that a row's answers are the bits of its leaf."""

    columns: Ints  # (trees, levels)
    thresholds: Floats  # (trees, levels)
    leaves: Floats  # (trees, 2 ** levels, classes)

    def scores(self, inputs: Floats) -> Floats:
        by_column, sums = np.ascontiguousarray(inputs.T), np.zeros((len(inputs), self.leaves.shape[2]))
        bits = (1 << np.arange(self.columns.shape[1], dtype=np.uint8)[::-1])[:, None]
        checkpoint()
        for columns, thresholds, leaves in zip(self.columns, self.thresholds, self.leaves, strict=True):
            sums += leaves.take(((by_column[columns] > thresholds[:, None]) * bits).sum(axis=0, dtype=np.uint8), axis=0)
        return sums

    def check(self) -> None:
        require_shapes(self, columns="trees levels", thresholds="trees levels", leaves="trees leaves classes")
        levels = self.columns.shape[1]
        require(levels <= 8 and self.leaves.shape[1] == 2**levels, "the trees do not have a leaf for every answer.")


Scorer = Network | ClassShapes | KernelSum | Forest | LevelTrees
