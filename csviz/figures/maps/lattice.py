"""A model is too slow to evaluate at every pixel, so it is evaluated at the nodes of a coarser `Lattice`.

This module chooses the lattice, evaluates the model, and interpolates from the nodes to the pixels.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.cache import CachedArray, cached
from csviz.common.progress import checkpoint
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Region
from csviz.figures.maps.plane import Plane
from csviz.runtime.decisions import Response

Labels = NDArray[np.int32] | NDArray[np.int16]

# A fast model gets this many nodes. Boundaries are far finer, because further evaluations place them between nodes.
_FAST_MODEL_NODES = 7500
_MIN_NODES = 900
_MIN_SIDE_PIXELS = 16
_MAX_SIDE_PIXELS = 2400
_FIXED_POINT_SCALE = 128  # interpolation works in integers, with this many steps to one level
_MIN_BATCH_SIZE = 64
_MAX_BATCH_VALUES = 2e6  # bounds the size of the model's intermediate arrays


@dataclass(frozen=True)
class Lattice:
    """A grid of square cells of `step` pixels over an image of `width` by `height` pixels.

    The nodes are the corners of the cells, numbered row by row from the bottom. The last cells may overhang the region.
    """

    region: Region
    width: int
    height: int
    step: int

    @cached_property
    def x(self) -> Floats:
        """The x coordinate of each column of nodes."""
        left, right, _, _ = self.region
        return self._node_positions(left, right, self.width)

    @cached_property
    def y(self) -> Floats:
        """The y coordinate of each row of nodes."""
        _, _, bottom, top = self.region
        return self._node_positions(bottom, top, self.height)

    @cached_property
    def nodes(self) -> CachedArray:
        """The coordinates of all nodes, shape (n_nodes, 2)."""
        return CachedArray(self.coordinates(np.arange(len(self.x) * len(self.y))))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns of nodes."""
        return len(self.y), len(self.x)

    def coordinates(self, nodes: Ints) -> Floats:
        """Return the coordinates of the nodes with these indices, shape (len(nodes), 2)."""
        rows, columns = np.divmod(nodes, len(self.x))
        return np.column_stack([self.x[columns], self.y[rows]])

    def interpolate(self, values: NDArray[np.floating], max_level: int) -> NDArray[np.uint8]:
        """Interpolate bilinearly from the nodes to the pixels.

        `values` run from 0 to 1 and have shape (n_nodes,). The result has whole levels from 0 to `max_level`, and
        shape (height, width).
        """
        levels = np.clip(values, 0, 1) * max_level + 0.5
        grid = (levels * _FIXED_POINT_SCALE).reshape(self.shape).astype(np.float32)

        # Interpolate along each row of nodes.
        cells, offsets = np.divmod(np.arange(self.width), self.step)
        rows = grid.take(cells, axis=1) + np.diff(grid, axis=1).take(cells, axis=1) * self._pixel_centres[offsets]

        # Interpolate between the rows. This touches every pixel, so it uses 16 bits, which is several times faster.
        # The slopes are truncated towards zero, so they cannot overshoot.
        slopes = np.diff(rows, axis=0) / self.step
        pixels = slopes.astype(np.int16)[:, None] * np.arange(self.step, dtype=np.int16)[:, None]
        pixels += (rows[:-1] + slopes / 2).astype(np.int16)[:, None]
        pixels //= _FIXED_POINT_SCALE
        return pixels.reshape(-1, self.width)[: self.height].astype(np.uint8)

    def label_pixels(self, labels: Labels, score_corners: Callable[[Ints], Floats]) -> Labels:
        """Give each pixel the label of one corner of its cell, so that edges run sharply between the nodes.

        Parameters
        ----------
        labels
            The label of each node, shape (n_nodes,).
        score_corners
            It is called with the corner nodes of the cells whose labels differ, shape (n_cells, 4). It returns shape
            (n_cells, 4, 4), where `[cell, i, j]` is the score of corner i's label at corner j. The scores are
            interpolated across the cell, and each pixel takes the label with the highest.

        Returns
        -------
        The label of each pixel, shape (height, width).
        """
        n_rows, n_columns = self.shape
        step = self.step
        grid = labels.reshape(self.shape)
        bottom_left = grid[:-1, :-1]
        is_mixed = (bottom_left != grid[:-1, 1:]) | (bottom_left != grid[1:, :-1]) | (bottom_left != grid[1:, 1:])
        cell_rows, cell_columns = np.nonzero(is_mixed)
        corners = (cell_rows * n_columns + cell_columns)[:, None] + [0, 1, n_columns, n_columns + 1]

        linear_weights = np.stack([1 - self._pixel_centres, self._pixel_centres])
        bilinear_weights = np.einsum("ay,bx->abyx", linear_weights, linear_weights).reshape(4, -1)
        scores = score_corners(corners)
        scores = (scores - scores[:, :1]).astype(np.float32)  # the first corner's label now scores 0 everywhere
        candidates = labels[corners]
        best_scores = np.zeros((len(corners), step * step), np.float32)
        winners = np.repeat(candidates[:, :1], step * step, axis=1)
        for corner in range(1, 4):
            pixel_scores = scores[:, corner] @ bilinear_weights
            winners += (candidates[:, corner, None] - winners) * (pixel_scores > best_scores)  # `np.where`, in place
            np.maximum(best_scores, pixel_scores, out=best_scores)

        pixels = bottom_left.repeat(step, axis=1).repeat(step, axis=0)
        by_cell = pixels.reshape(n_rows - 1, step, n_columns - 1, step)
        by_cell[cell_rows, :, cell_columns] = winners.reshape(-1, step, step)
        return pixels[: self.height, : self.width]

    @cached_property
    def _pixel_centres(self) -> NDArray[np.float32]:
        """The centres of the pixels along one side of a cell, from 0 to 1, shape (step,)."""
        return (np.arange(self.step, dtype=np.float32) + 0.5) / self.step

    def _node_positions(self, low: float, high: float, n_pixels: int) -> Floats:
        """Return the coordinates of the nodes along one axis."""
        n_nodes = math.ceil(n_pixels / self.step) + 1
        return low + (high - low) * np.arange(n_nodes) * (self.step / n_pixels)


# Successive frames get the same object, so that the results which are cached on its nodes are found again.
_cached_lattice = cached(maxsize=3)(Lattice)


def lattice_over(region: Region, pixels: tuple[int, int], n_nodes: float) -> Lattice:
    """Return a lattice of about `n_nodes` nodes, for an image of the region with this width and height."""
    scale = min(1.0, _MAX_SIDE_PIXELS / max(*pixels, 1))
    width, height = (max(_MIN_SIDE_PIXELS, round(side * scale)) for side in pixels)
    step = max(2, round(math.sqrt(width * height / n_nodes)))
    return _cached_lattice(region, width, height, step)


def depth_inside(mask: Bools, max_depth: int) -> Ints:
    """Return how many erosions, up to `max_depth`, each node of a mask of shape (n_rows, n_columns) survives."""
    depth = np.zeros(mask.shape, dtype=np.intp)
    for _ in range(max_depth):
        eroded = np.zeros_like(mask)
        eroded[1:-1, 1:-1] = mask[1:-1, 1:-1] & mask[:-2, 1:-1] & mask[2:, 1:-1] & mask[1:-1, :-2] & mask[1:-1, 2:]
        mask = eroded
        depth += mask
    return depth


def node_budget(model: TableModel) -> float:
    """Return at how many points a model can be evaluated within one frame.

    This is estimated from the model's size, and not timed, so that the same model always gives the same picture.
    """
    return max(_MIN_NODES, _FAST_MODEL_NODES / model.effort)


def evaluate_on_plane(plane: Plane, model: TableModel, xy: Floats | CachedArray) -> Response:
    """Return the model's response at points of shape (n_points, 2). It works in batches, so it is cancellable."""
    max_batch_size = min(
        2 * node_budget(model),
        _MAX_BATCH_VALUES / model.encoder.width,
        _MAX_BATCH_VALUES / len(model.costs.actions) ** 2,
    )
    batch_size = int(max(_MIN_BATCH_SIZE, max_batch_size))
    responses = []
    for start in range(0, len(xy), batch_size):
        checkpoint()
        # A single batch is passed on as it is, so that a `CachedArray` keeps its cache.
        batch = xy if len(xy) <= batch_size else np.asarray(xy)[start : start + batch_size]
        with np.errstate(all="ignore"):
            responses.append(plane.respond(model, batch))
    fields = {name: _join_batches([getattr(batch, name) for batch in responses]) for name in vars(responses[0])}
    return Response(**fields)


def _join_batches(arrays: Sequence[Any]) -> Any:
    """Concatenate one field of the batches' responses, with 0 for any value that is not finite. None stays None."""
    if arrays[0] is None:
        return None
    joined = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return joined if np.isfinite(joined).all() else np.nan_to_num(joined, posinf=0, neginf=0)
