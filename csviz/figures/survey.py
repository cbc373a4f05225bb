"""A model surveyed over a region: its answers at the nodes, and where between them its decision changes."""

from dataclasses import dataclass
from functools import cached_property

import contourpy
import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.memo import remembered
from csviz.figures.figure import Region
from csviz.figures.grid import Lattice, answers, node_budget
from csviz.figures.plane import Plane
from csviz.models.response import Response
from csviz.models.table_model import TableModel

_COARSE_SHARE = 0.3
_CUTS = np.array([0.25, 0.5, 0.75])
_GENTLE = 0.3  # a lead that changes by less along an edge is close enough to straight


@dataclass(frozen=True, eq=False)
class Survey:
    lattice: Lattice
    response: Response  # at the nodes, row by row from the bottom
    # (2, nodes): how far along the edge to the right of a node, and the one above it, the decision changes.
    crossings: Floats  # NaN where it does not

    @cached_property
    def boundary(self) -> tuple[Floats, Floats]:
        """The x and y of the lines between decisions, each drawn once, with NaN between them."""
        lattice, decisions = self.lattice, self.response.decisions
        columns = lattice.shape[1]
        pieces = [np.zeros((0, 2))]
        for action in np.flatnonzero(np.bincount(decisions))[:-1]:
            # contourpy only strings the edges together: each vertex is then moved to its edge's crossing.
            inside = (decisions == action).reshape(lattice.shape).astype(float)
            (outline,) = contourpy.contour_generator(z=inside, line_type="ChunkCombinedNan").lines(0.5)[0]
            outline = np.vstack([outline, [np.nan, np.nan]])
            lifted = np.isnan(outline[:, 0])
            column, row = np.nan_to_num(outline).astype(np.intp).T
            upright = outline[:, 1] > row
            node = row * columns + column
            other = np.maximum(decisions[node], decisions[node + np.where(upright, columns, 1)])
            own = (other > action) & ~lifted  # the earlier of two actions draws the line between them
            drawn = (own | np.roll(own, 1) | np.roll(own, -1)) & ~lifted  # one step more closes a junction
            along = self.crossings[upright.astype(np.intp), node]
            vertices = np.column_stack([column + along * ~upright, row + along * upright])
            vertices[~drawn] = np.nan
            pieces.append(vertices[drawn | np.roll(drawn, 1)])
        x, y = np.concatenate(pieces).T
        return lattice.x[0] + x * (lattice.x[1] - lattice.x[0]), lattice.y[0] + y * (lattice.y[1] - lattice.y[0])

    def deciders(self) -> Ints:
        """For each pixel, a node with its decision. They change under the drawn boundary."""
        decisions, columns = self.response.decisions, self.lattice.shape[1]
        nearest = []
        for along, stride in zip(self.crossings, (1, columns), strict=True):
            nearest.append(np.nan_to_num(np.fmin(along, np.roll(1 - along, stride)), nan=2.0) + 1e-3)
        clearance = (nearest[0] ** -2 + nearest[1] ** -2) ** -0.5

        def claim(corners: Ints) -> Floats:
            labels = decisions[corners]
            return (labels[:, :, None] == labels[:, None]) * clearance[corners][:, None]

        return self.lattice.owners(decisions, claim)


def survey(plane: Plane, model: TableModel, region: Region, pixels: tuple[int, int], coarse: bool) -> Survey:
    nodes = node_budget(model) * (_COARSE_SHARE if coarse else 1.0)
    if max(pixels) > 1000 and not coarse:  # a figure for print, or a very large screen
        nodes *= 3
    lattice = Lattice.of(region, pixels, nodes)

    def compute() -> Survey:
        response = answers(plane, model, lattice.place(np.arange(np.prod(lattice.shape))))
        return Survey(lattice, response, _crossings(plane, model, lattice, response, rounds=1 if coarse else 2))

    return remembered("survey", lambda: (plane.key, model, lattice), compute, keep=3)


def boundary_of(
    plane: Plane, model: TableModel, region: Region, pixels: tuple[int, int], coarse: bool
) -> tuple[Floats, Floats]:
    """`Survey.boundary`, kept for longer: those of pins and of the result before an edit outlast many frames."""
    return remembered(
        "boundary",
        lambda: (plane.key, model, region, pixels, coarse),
        lambda: survey(plane, model, region, pixels, coarse).boundary,
        keep=12,
    )


def _crossings(plane: Plane, model: TableModel, lattice: Lattice, response: Response, rounds: int) -> Floats:
    """Interpolation alone makes stairs where a model changes its mind abruptly, so there it is asked again."""
    decisions, preference = response.decisions, response.preference
    grid = decisions.reshape(lattice.shape)
    changes = np.zeros((2, *lattice.shape), dtype=bool)
    changes[0, :, :-1], changes[1, :-1] = grid[:, :-1] != grid[:, 1:], grid[:-1] != grid[1:]
    upright, start = np.nonzero(changes.reshape(2, -1))
    end = start + np.where(upright, lattice.shape[1], 1)
    here, there = decisions[start], decisions[end]
    origin = lattice.place(start)
    edge = lattice.place(end) - origin

    # Each crossing lies between `low` and `low + width`, where `here` leads `there` by `first` and by `last`.
    low, width = np.zeros(len(start)), np.ones(len(start))
    first, last = preference[start, here] - preference[start, there], preference[end, here] - preference[end, there]
    for _ in range(rounds):
        steep = np.flatnonzero((first - last > _GENTLE) | (first <= 0) | (last >= 0))
        if not 0 < len(steep) <= len(decisions) // 3:
            break
        cuts = low[steep, None] + width[steep, None] * _CUTS
        said = answers(plane, model, (origin[steep, None] + cuts[..., None] * edge[steep, None]).reshape(-1, 2))
        asked = np.arange(cuts.size).reshape(cuts.shape)
        inner = said.preference[asked, here[steep, None]] - said.preference[asked, there[steep, None]]
        leads = np.column_stack([first[steep], inner, last[steep]])
        passed = np.cumprod(said.decisions[asked] == here[steep, None], axis=1).sum(axis=1)
        each = np.arange(len(steep))
        first[steep], last[steep] = leads[each, passed], leads[each, passed + 1]
        width[steep] /= len(_CUTS) + 1
        low[steep] += passed * width[steep]

    straddled = (first > 0) & (last < 0)
    crossings = np.full((2, len(decisions)), np.nan)
    crossings[upright, start] = low + width * np.divide(first, first - last, np.full(len(low), 0.5), where=straddled)
    return crossings
