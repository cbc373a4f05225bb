"""A `Surface` holds a model's response at the nodes of a lattice, and where its decision changes between them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Region
from csviz.figures.maps.lattice import Labels, Lattice, evaluate_on_plane, lattice_over, node_budget
from csviz.figures.maps.outlines import boundary_lines
from csviz.figures.maps.plane import Plane
from csviz.figures.scene import Scene
from csviz.runtime.decisions import Response

_MAX_PREVIEW_NODES = 1900
_MAX_PREVIEW_PIXELS = 110_000
_LARGE_IMAGE_SIDE = 1000  # a longer side, in pixels, means a figure for print or a very large screen
_SLOW_MODEL_EFFORT = 2.0
_SEARCH_ROUNDS = 2
_SEARCH_FRACTIONS = np.array([0.25, 0.5, 0.75])  # where one round of the search evaluates the model in an interval
_MAX_SMOOTH_CHANGE = 0.3  # where the margin changes by no more than this over an interval, the last round is skipped


@dataclass(frozen=True, eq=False)
class Surface:
    """A model's response over a region of the plane.

    Attributes
    ----------
    lattice
        The nodes at which the model was evaluated.
    response
        The response at the nodes, row by row from the bottom.
    crossings
        Where the decision changes along each edge of the lattice, as a fraction of the edge, shape (2, 2, n_nodes).
        `[0]` is where the node's decision ends, and `[1]` is where its neighbour's begins. They differ only where a
        thin strip of a third decision lies between. The second index is 0 for the edge to the right of the node, and 1
        for the edge above it. The value is NaN where both ends of the edge have the same decision.
    """

    lattice: Lattice
    response: Response
    crossings: Floats

    @cached_property
    def boundary(self) -> tuple[Floats, Floats]:
        """The x and y coordinates of the decision boundary. Each line appears once, with NaN between the lines."""
        lattice = self.lattice
        columns, rows = boundary_lines(self.response.decisions.reshape(lattice.shape), self.crossings)
        left, right, bottom, top = lattice.region
        cell_width = (right - left) * lattice.step / lattice.width
        cell_height = (top - bottom) * lattice.step / lattice.height
        return left + columns * cell_width, bottom + rows * cell_height

    @cached_property
    def pixel_actions(self) -> Labels:
        """The action at each pixel, shape (height, width). It changes just where `boundary` is drawn."""
        decisions = self.response.decisions.astype(np.int16)
        horizontal_crossings, vertical_crossings = self.crossings.mean(axis=0)
        x_distances = _distance_to_crossing(horizontal_crossings, stride=1)
        y_distances = _distance_to_crossing(vertical_crossings, stride=self.lattice.shape[1])

        def score_corners(corners: Ints) -> Floats:
            """Score a label by the distance to the boundary at the corners that have it, and by 0 at the others."""
            labels = decisions[corners]
            dx = x_distances[corners]
            dy = y_distances[corners]
            distances = dx * dy / np.sqrt(dx**2 + dy**2)  # to the straight line through the two crossings
            return (labels[:, :, None] == labels[:, None]) * distances[:, None]

        return self.lattice.label_pixels(decisions, score_corners)


def _distance_to_crossing(crossings: Floats, stride: int) -> Floats:
    """Return each node's distance, in cells, to the nearest crossing along one axis, shape (n_nodes,).

    `stride` is the difference between the indices of neighbours on that axis. A node with no crossing on either side
    gets about 2, and no distance is 0.
    """
    to_previous = np.roll(1 - crossings, stride)
    return np.fmin(np.fmin(crossings, to_previous), 2.0) + 1e-3


@cached(maxsize=3)
def surface_of(plane: Plane, model: TableModel, region: Region, pixels: tuple[int, int], quality: Quality) -> Surface:
    """Evaluate a model over a region, for an image with this width and height."""
    n_nodes = node_budget(model)
    if max(pixels) > _LARGE_IMAGE_SIDE:
        n_nodes *= 3
    n_rounds = _SEARCH_ROUNDS
    if quality is Quality.PREVIEW:
        n_nodes = min(n_nodes, _MAX_PREVIEW_NODES)
        # In a drag a slow model is evaluated only at the nodes, where all that does not depend on the costs is cached.
        n_rounds = 1 if model.effort < _SLOW_MODEL_EFFORT else 0
    lattice = lattice_over(region, pixels, n_nodes)
    response = evaluate_on_plane(plane, model, lattice.nodes)
    search = _CrossingSearch(plane, model, lattice, response, n_rounds)
    return Surface(lattice, response, search.find_crossings())


def image_pixels(scene: Scene, quality: Quality) -> tuple[int, int]:
    """Return the width and height of a surface's image.

    In a preview a large image is computed smaller and scaled up. The lines over it stay sharp.
    """
    width, height = scene.pixels
    factor = 1
    if quality is Quality.PREVIEW:
        factor = max(1, math.ceil(math.sqrt(width * height / _MAX_PREVIEW_PIXELS)))
    return round(width / factor), round(height / factor)


@dataclass(frozen=True, eq=False)
class _CrossingSearch:
    """A search for the points on the lattice's edges at which the decision changes.

    Interpolating between the nodes alone gives a staircase where the model changes abruptly. So each of `n_rounds`
    rounds first narrows the interval that holds a crossing to a quarter, by evaluating the model inside it.
    """

    plane: Plane
    model: TableModel
    lattice: Lattice
    response: Response  # at the nodes
    n_rounds: int

    def find_crossings(self) -> Floats:
        """Return the array that `Surface.crossings` describes."""
        decisions = self.response.decisions
        grid = decisions.reshape(self.lattice.shape)
        has_crossing = np.zeros((2, *grid.shape), dtype=bool)
        has_crossing[0, :, :-1] = grid[:, :-1] != grid[:, 1:]
        has_crossing[1, :-1] = grid[:-1] != grid[1:]
        is_vertical, start = np.nonzero(has_crossing.reshape(2, -1))
        end = start + np.where(is_vertical, grid.shape[1], 1)

        crossings = np.full((2, 2, len(decisions)), np.nan)
        fractions, next_actions = self._first_crossing(start, end)
        crossings[:, is_vertical, start] = fractions
        # Where a third decision lies between the two nodes, search again from the other end.
        has_strip = next_actions != decisions[end]
        if has_strip.any():
            fractions_from_end, _ = self._first_crossing(end[has_strip], start[has_strip])
            crossings[1, is_vertical[has_strip], start[has_strip]] = 1 - fractions_from_end
        return crossings

    def _first_crossing(self, start: Ints, end: Ints) -> tuple[Floats, Ints]:
        """Return how far along each edge the decision of the node `start` ends, and the decision that follows it.

        All four arrays have shape (n_edges,).
        """
        decisions = self.response.decisions
        start_actions = decisions[start]
        next_actions = decisions[end]
        origins = self.lattice.coordinates(start)
        vectors = self.lattice.coordinates(end) - origins
        edges = np.arange(len(start))
        n_trials = len(_SEARCH_FRACTIONS)

        # Each crossing lies between `low` and `low + width`, where the model has these preferences among the actions.
        low = np.zeros(len(start))
        width = np.ones(len(start))
        low_preference = self.response.preference[start]
        high_preference = self.response.preference[end]

        for round_index in range(self.n_rounds + 1):
            # The margin is the lead of the first decision over the next. It is zero at the crossing.
            low_margin = low_preference[edges, start_actions] - low_preference[edges, next_actions]
            high_margin = high_preference[edges, start_actions] - high_preference[edges, next_actions]
            changes_sign = (low_margin > 0) & (high_margin < 0)
            is_abrupt = (low_margin - high_margin > _MAX_SMOOTH_CHANGE) | ~changes_sign
            is_early_round = round_index < self.n_rounds - 1
            active = np.flatnonzero(is_abrupt | is_early_round)
            if round_index == self.n_rounds or not 0 < len(active) <= len(decisions) // 2:
                break

            fractions = low[active, None] + width[active, None] * _SEARCH_FRACTIONS
            points = origins[active, None] + fractions[..., None] * vectors[active, None]
            trials = evaluate_on_plane(self.plane, self.model, points.reshape(-1, 2))
            is_unchanged = trials.decisions.reshape(fractions.shape) == start_actions[active, None]
            n_unchanged = np.cumprod(is_unchanged, axis=1).sum(axis=1)
            first_changed = np.arange(len(active)) * n_trials + n_unchanged  # an index into `trials`

            moves_low = n_unchanged > 0
            moves_high = n_unchanged < n_trials
            low_preference[active[moves_low]] = trials.preference[first_changed[moves_low] - 1]
            high_preference[active[moves_high]] = trials.preference[first_changed[moves_high]]
            next_actions[active[moves_high]] = trials.decisions[first_changed[moves_high]]
            width[active] /= n_trials + 1
            low[active] += n_unchanged * width[active]

        # Interpolate to the zero of the margin, or take the middle of an interval in which it has none.
        zeros = np.divide(low_margin, low_margin - high_margin, out=np.full(len(low), 0.5), where=changes_sign)
        return low + width * zeros, next_actions
