"""A model over a region: its answers at the nodes, and where between them its decision changes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Region
from csviz.figures.maps.lattice import Labels, Lattice, answers, lattice_over, node_budget
from csviz.figures.maps.outlines import boundary_lines
from csviz.figures.maps.plane import Plane
from csviz.figures.scene import Scene
from csviz.runtime.decisions import Response

_COARSE_NODES = 1900
_SLOW = 2.0  # in effort
_MOST_COARSE_PIXELS = 180_000
_CUTS = np.array([0.25, 0.5, 0.75])
_GENTLE = 0.3  # a lead that changes by less along an edge needs no last round


@dataclass(frozen=True, eq=False)
class Surface:
    lattice: Lattice
    response: Response  # at the nodes, row by row from the bottom
    # How far along the edge to the right of a node, and the one above it, the node's decision ends and its
    # neighbour's begins: (ends and begins, right and above, nodes). They differ where a third lies thinly between.
    crossings: Floats  # NaN where the two decide alike

    @cached_property
    def boundary(self) -> tuple[Floats, Floats]:
        """The x and y of the lines between decisions, each drawn once, with NaN between them."""
        lattice = self.lattice
        x, y = boundary_lines(self.response.decisions.reshape(lattice.shape), self.crossings)
        (left, right, bottom, top), step = lattice.region, lattice.step
        return left + x * ((right - left) * step / lattice.width), bottom + y * ((top - bottom) * step / lattice.height)

    def decided(self) -> Labels:
        """Each pixel's action. They change under the drawn boundary."""
        decisions, columns = self.response.decisions.astype(np.int16), self.lattice.shape[1]
        nearest = [
            np.fmin(np.fmin(along, np.roll(1 - along, stride)), 2.0) + 1e-3
            for along, stride in zip(self.crossings.mean(axis=0), (1, columns), strict=True)
        ]

        def claim(corners: Ints) -> Floats:
            labels, across, up = decisions[corners], nearest[0][corners], nearest[1][corners]
            clearance = across * up / np.sqrt(across**2 + up**2)
            return (labels[:, :, None] == labels[:, None]) * clearance[:, None]

        return self.lattice.stepped(decisions, claim)


@cached(maxsize=3)
def surface_of(plane: Plane, model: TableModel, region: Region, pixels: tuple[int, int], quality: Quality) -> Surface:
    nodes = node_budget(model) * (3 if max(pixels) > 1000 else 1)  # a figure for print, or a very large screen
    lattice = lattice_over(region, pixels, min(nodes, _COARSE_NODES) if quality is Quality.PREVIEW else nodes)
    response = answers(plane, model, lattice.nodes)
    # In a drag a slow model is asked only at the nodes, where all that comes before the costs is known already.
    rounds = int(model.effort < _SLOW) if quality is Quality.PREVIEW else 2
    return Surface(lattice, response, _crossings(plane, model, lattice, response, rounds))


def image_pixels(scene: Scene, quality: Quality) -> tuple[int, int]:
    """The size of a surface's image. In a drag a large one is scaled up, under lines that stay sharp."""
    width, height = scene.pixels
    shrink = max(1, math.ceil(math.sqrt(width * height / _MOST_COARSE_PIXELS))) if quality is Quality.PREVIEW else 1
    return round(width / shrink), round(height / shrink)


def _crossings(plane: Plane, model: TableModel, lattice: Lattice, response: Response, rounds: int) -> Floats:
    """Interpolation alone makes stairs where a model changes its mind abruptly, so there it is asked again."""
    decisions, grid = response.decisions, response.decisions.reshape(lattice.shape)

    def locate(start: Ints, end: Ints) -> tuple[Floats, Ints]:
        """How far from `start` its decision ends, and the decision that follows."""
        here, following, origin = decisions[start], decisions[end], lattice.place(start)
        edge, each = lattice.place(end) - origin, np.arange(len(start))
        # Each crossing lies between `low` and `low + width`, where the preferences are `near` and `far`.
        low, width = np.zeros(len(start)), np.ones(len(start))
        near, far = response.preference[start], response.preference[end]
        for turn in range(rounds + 1):
            first, last = near[each, here] - near[each, following], far[each, here] - far[each, following]
            straddled = (first > 0) & (last < 0)
            steep = np.flatnonzero((first - last > _GENTLE) | ~straddled | (turn < rounds - 1))
            if turn == rounds or not 0 < len(steep) <= len(decisions) // 2:
                break
            cuts = low[steep, None] + width[steep, None] * _CUTS
            said = answers(plane, model, (origin[steep, None] + cuts[..., None] * edge[steep, None]).reshape(-1, 2))
            passed = np.cumprod(said.decisions.reshape(cuts.shape) == here[steep, None], axis=1).sum(axis=1)
            beyond, moved, cut = np.arange(len(steep)) * len(_CUTS) + passed, passed > 0, passed < len(_CUTS)
            near[steep[moved]] = said.preference[beyond[moved] - 1]
            far[steep[cut]], following[steep[cut]] = said.preference[beyond[cut]], said.decisions[beyond[cut]]
            width[steep] /= len(_CUTS) + 1
            low[steep] += passed * width[steep]
        return low + width * np.divide(first, first - last, np.full(len(low), 0.5), where=straddled), following

    changes = np.zeros((2, *lattice.shape), dtype=bool)
    changes[0, :, :-1], changes[1, :-1] = grid[:, :-1] != grid[:, 1:], grid[:-1] != grid[1:]
    upright, start = np.nonzero(changes.reshape(2, -1))
    end = start + np.where(upright, lattice.shape[1], 1)
    crossings = np.full((2, 2, len(decisions)), np.nan)
    crossings[:, upright, start], following = locate(start, end)
    if (parted := following != decisions[end]).any():
        crossings[1, upright[parted], start[parted]] = 1 - locate(end[parted], start[parted])[0]
    return crossings
