"""A model's answers on a lattice over the visible region, and carrying them from its nodes to the pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedArray, cached
from csviz.common.progress import checkpoint
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Region
from csviz.figures.maps.plane import Plane
from csviz.runtime.decisions import Response

Singles = NDArray[np.float32]
Labels = NDArray[np.int32] | NDArray[np.int16]

_NODES = 7500  # for a quick model; boundaries are then placed by asking it again, so they are far finer than this
_FEWEST_NODES = 900
_FINE = 128  # parts of a level
_MOST_PIXELS = 2400  # along a side


@dataclass(frozen=True)
class Lattice:
    """Nodes at the corners of square cells of `step` pixels. The last cells may overhang the region."""

    region: Region
    width: int
    height: int
    step: int

    @cached_property
    def x(self) -> Floats:
        return self._along(*self.region[:2], self.width)

    @cached_property
    def y(self) -> Floats:
        return self._along(*self.region[2:], self.height)

    @cached_property
    def nodes(self) -> CachedArray:
        """Row by row from the bottom, (nodes, 2)."""
        return CachedArray(self.place(np.arange(len(self.x) * len(self.y))))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y), len(self.x)

    def place(self, nodes: Ints) -> Floats:
        rows, columns = np.divmod(nodes, len(self.x))
        return np.column_stack([self.x[columns], self.y[rows]])

    def smoothed(self, values: NDArray[np.floating], top: int) -> NDArray[np.uint8]:
        """Values from 0 to 1 at the nodes as levels from 0 to `top` at the pixels, (height, width), interpolated."""
        grid = ((np.clip(values, 0, 1) * top + 0.5) * _FINE).reshape(self.shape).astype(np.float32)
        cells, part = np.divmod(np.arange(self.width), self.step)
        rows = grid.take(cells, axis=1) + np.diff(grid, axis=1).take(cells, axis=1) * self._within[part]
        # The pass over every pixel is in 16 bits, which is several times quicker. Truncated rises cannot overshoot.
        rise = np.diff(rows, axis=0) / self.step
        pixels = rise.astype(np.int16)[:, None] * np.arange(self.step, dtype=np.int16)[:, None]
        pixels += (rows[:-1] + rise / 2).astype(np.int16)[:, None]
        pixels //= _FINE
        return pixels.reshape(-1, self.width)[: self.height].astype(np.uint8)

    def stepped(self, labels: Labels, claim: Callable[[Ints], Floats]) -> Labels:
        """For each pixel, the label of a corner of its cell, such that edges are sharp between the nodes.

        `claim` gets the corners, (cells, 4), of the cells whose labels differ. It gives how strongly each corner's
        label holds at each corner, (cells, label, corner). The strongest interpolated claim takes a pixel.
        """
        (rows, columns), step = self.shape, self.step
        grid = labels.reshape(self.shape)
        base = grid[:-1, :-1]
        down, along = np.nonzero((base != grid[:-1, 1:]) | (base != grid[1:, :-1]) | (base != grid[1:, 1:]))
        corners = (down * columns + along)[:, None] + [0, 1, columns, columns + 1]
        sides = np.stack([1 - self._within, self._within])
        weights = np.einsum("ay,bx->abyx", sides, sides).reshape(4, -1)
        claims, candidates = claim(corners), labels[corners]
        claims = (claims - claims[:, :1]).astype(np.float32)
        best, winner = (
            np.zeros((len(corners), step * step), np.float32),
            np.repeat(candidates[:, :1], step * step, axis=1),
        )
        for corner in range(1, 4):
            strength = claims[:, corner] @ weights
            winner += (candidates[:, corner, None] - winner) * (strength > best)
            np.maximum(best, strength, out=best)
        pixels = base.repeat(step, axis=1).repeat(step, axis=0)
        pixels.reshape(rows - 1, step, columns - 1, step)[down, :, along] = winner.reshape(-1, step, step)
        return pixels[: self.height, : self.width]

    @cached_property
    def _within(self) -> Singles:
        """Where the centres of a cell's pixels lie, from 0 to 1."""
        return (np.arange(self.step, dtype=np.float32) + 0.5) / self.step

    def _along(self, low: float, high: float, pixels: int) -> Floats:
        return low + (high - low) * np.arange(math.ceil(pixels / self.step) + 1) * (self.step / pixels)


_lattice = cached(maxsize=3)(Lattice)  # the same one from frame to frame, so that its nodes keep their answers


def lattice_over(region: Region, pixels: tuple[int, int], nodes: float) -> Lattice:
    shrink = min(1.0, _MOST_PIXELS / max(*pixels, 1))
    width, height = (max(16, round(side * shrink)) for side in pixels)
    return _lattice(region, width, height, max(2, round(math.sqrt(width * height / nodes))))


def node_budget(model: TableModel) -> float:
    """How many points a model can answer within a frame. Judged by its size, so that a picture never varies."""
    return max(_FEWEST_NODES, _NODES / model.effort)


def answers(plane: Plane, model: TableModel, xy: Floats | CachedArray) -> Response:
    """The model's response at many points, asked a few at a time so that it can be cancelled."""
    chunk = int(max(64, min(2 * node_budget(model), 2e6 / model.encoder.width, 2e6 / len(model.costs.actions) ** 2)))
    parts = []
    for start in range(0, len(xy), chunk):
        checkpoint()
        with np.errstate(all="ignore"):
            parts.append(plane.respond(model, xy if len(xy) <= chunk else np.asarray(xy)[start : start + chunk]))

    def joined(arrays: tuple[Any, ...]) -> Any:
        whole = arrays[0] if len(arrays) == 1 or arrays[0] is None else np.concatenate(arrays)
        return whole if whole is None or np.isfinite(whole).all() else np.nan_to_num(whole, posinf=0, neginf=0)

    return Response(*map(joined, zip(*(vars(part).values() for part in parts), strict=True)))
