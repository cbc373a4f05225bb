"""This module finds the line on the maps along which the cross-section is taken."""

import numpy as np

from csviz.common.arrays import Floats, spread_sample
from csviz.common.cache import cached
from csviz.figures.figure import Region
from csviz.figures.maps.plane import plane_of
from csviz.figures.maps.projection import Projection
from csviz.figures.scene import Scene

Segment = tuple[float, float, float, float]  # x and y of the start, then x and y of the end

_MAX_ROWS = 5000  # the classes' centres come from a sample of this many rows
_REACH = 0.4  # how far the default line may run from the middle of the plot, as a share of the plot's size
_MIN_SEPARATION = 0.02  # centres that are closer than this share of the plot give no direction


def section_line(scene: Scene) -> Segment:
    """Return the viewpoint's line, or else one through the centres of two classes.

    The default does not depend on the model, so it holds still while a cost is dragged.
    """
    chosen = scene.viewpoint.section
    if chosen is not None and is_segment(chosen):
        return chosen
    return default_line(scene)


def default_line(scene: Scene, region: Region | None = None) -> Segment:
    """Return the line through the centres of two classes that fits in a region, or by default among the data."""
    projection = plane_of(scene.result, scene.viewpoint).projection
    return _line_through_centres(projection, region or projection.home, *classes_to_cross(scene))


def is_segment(ends: Segment) -> bool:
    """Tell whether two ends are different points, a finite distance apart."""
    x_start, y_start, x_end, y_end = ends
    return 0 < abs(x_end - x_start) + abs(y_end - y_start) < np.inf


def classes_to_cross(scene: Scene) -> tuple[int, int]:
    """Return the two classes of the selected mistake, or else the first two."""
    costs = scene.result.experiment.costs
    if scene.cell is not None:
        action, actual = scene.cell
        if costs.is_mistake[action, actual]:
            return list(costs.right_actions).index(action), actual
    return 0, min(1, len(costs.classes) - 1)


@cached()
def _line_through_centres(projection: Projection, region: Region, first_class: int, second_class: int) -> Segment:
    """Return the line through two classes' centres, extended both ways to near the edges of a region."""
    left, right, bottom, top = region
    middle = np.array([left + right, bottom + top]) / 2
    extent = np.array([right - left, top - bottom])

    # These are in units of the plot's size, from its middle.
    first_centre = (_class_centre(projection, first_class, middle) - middle) / extent
    second_centre = (_class_centre(projection, second_class, middle) - middle) / extent
    origin = np.clip((first_centre + second_centre) / 2, -0.9 * _REACH, 0.9 * _REACH)
    direction = second_centre - first_centre
    if len(projection.columns) == 1 or np.abs(direction).max() < _MIN_SEPARATION:
        direction = np.array([1.0, 0.0])

    is_moving = direction != 0
    steps_to_edges = (np.array([[-_REACH], [_REACH]]) - origin[is_moving]) / direction[is_moving]
    steps_back = steps_to_edges.min(axis=0).max()
    steps_forward = steps_to_edges.max(axis=0).min()
    x_start, y_start = (middle + extent * (origin + steps_back * direction)).tolist()
    x_end, y_end = (middle + extent * (origin + steps_forward * direction)).tolist()
    return x_start, y_start, x_end, y_end


def _class_centre(projection: Projection, label: int, default: Floats) -> Floats:
    """Return the median position of a class's training rows, shape (2,), or `default` if it has none."""
    rows = projection.training_rows
    rows = rows[projection.data.y[rows] == label]
    if len(rows) == 0:
        return default
    return np.median(projection.points[rows[spread_sample(len(rows), _MAX_ROWS)]], axis=0)
