"""Hatching marks the parts of a map that are far from all training rows, or where a range of costs leaves doubt.

Both kinds are computed as a mask on a fine grid of sample points, and then turned into diagonal lines.
"""

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.cache import cached
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Key, Layer, Line, Region
from csviz.figures.maps.lattice import evaluate_on_plane
from csviz.figures.maps.plane import Plane
from csviz.figures.maps.projection import Projection
from csviz.figures.maps.surface import Surface
from csviz.figures.scene import Scene

_BANDWIDTH = 0.055  # of the Gaussian kernel round the training rows, as a share of the data's extent
_BINS_PER_BANDWIDTH = 3
_MAX_BIN_INDEX = 400  # rows that lie further out are ignored
_MIN_DENSITY = 0.2  # a single row gives this density at a distance of 1.8 bandwidths
_SAMPLE_SPACING = 3  # screen pixels between sample points
_MAX_SAMPLE_INTERVALS = 600  # along one axis
# The next two are the distances between hatching lines, counted in sample points.
_FAR_LINE_SPACING = 3
_DOUBT_LINE_SPACING = 2


def far_from_data(scene: Scene, projection: Projection, region: Region) -> tuple[list[Layer], list[Key]]:
    """Return the hatching where no training row is near, and its legend entry, if that layer is on."""
    if "far" not in scene.viewpoint.layers:
        return [], []
    palette = scene.palette
    colour, key_colour, width = _pen(scene, colour=palette.ink + "48", key_colour=palette.muted, width=1.0)
    lines = _hatch_low_density(projection, region, scene.plot_size, colour, width)
    return [lines], [Key("far from data", key_colour, hatched=True)]


def depends_on_ranges(scene: Scene, plane: Plane, surface: Surface) -> tuple[list[Layer], list[Key]]:
    """Return the hatching where the decision depends on a cost that is given as a range, and its legend entry."""
    if not scene.result.model.can_tell_doubt:
        return [], []
    palette = scene.palette
    colour, key_colour, width = _pen(scene, colour=palette.ink + "98", key_colour=palette.ink, width=1.3)
    lattice = surface.lattice
    x, y = _sample_points(lattice.region, scene.plot_size)
    doubt_at_nodes = _doubtful_nodes(plane, scene.result.model, surface)
    doubt = _interpolation_weights(y, lattice.y) @ doubt_at_nodes @ _interpolation_weights(x, lattice.x).T
    line_x, line_y = _hatch_lines(x, y, doubt >= 0.5, _DOUBT_LINE_SPACING)
    lines = Line(line_x, line_y, colour, width)
    return [lines], [Key("depends on the range", key_colour, hatched=True)]


def _pen(scene: Scene, colour: str, key_colour: str, width: float) -> tuple[str, str, float]:
    """Return the colour of a hatching's lines, that of its legend entry, and the lines' width, in the scene's style."""
    if scene.style.greyscale:  # dark lines would look like an action's texture
        colour = scene.palette.paper
        key_colour = scene.palette.paper
        width = 2.0
    return colour, key_colour, width * scene.style.scale


@cached()
def _hatch_low_density(
    projection: Projection, region: Region, plot_size: tuple[float, float], colour: str, width: float
) -> Line:
    """Return lines over the part of the region where the density of training rows is low."""
    x, y = _sample_points(region, plot_size)
    line_x, line_y = _hatch_lines(x, y, _density(projection, x, y) < _MIN_DENSITY, _FAR_LINE_SPACING)
    return Line(line_x, line_y, colour, width)


@cached(maxsize=3)
def _doubtful_nodes(plane: Plane, model: TableModel, surface: Surface) -> Floats:
    """Return 1 at the nodes where the decision differs at some end of the ranges, and 0 elsewhere, as a grid."""
    at_corners = [evaluate_on_plane(plane, corner, surface.lattice.nodes).decisions for corner in model.corners]
    differs = np.not_equal(at_corners, surface.response.decisions).any(axis=0)
    return differs.reshape(surface.lattice.shape).astype(float)


def _interpolation_weights(positions: Floats, nodes: Floats) -> Floats:
    """Return the weights that interpolate linearly between evenly spaced nodes, shape (n_positions, n_nodes)."""
    return np.maximum(1 - np.abs(positions[:, None] - nodes) / (nodes[1] - nodes[0]), 0)


def _sample_points(region: Region, plot_size: tuple[float, float]) -> tuple[Floats, Floats]:
    """Return the x and the y coordinates of the grid on which a mask is computed."""
    left, right, bottom, top = region
    n_x, n_y = (min(max(round(pixels / _SAMPLE_SPACING), 4), _MAX_SAMPLE_INTERVALS) + 1 for pixels in plot_size)
    return np.linspace(left, right, n_x), np.linspace(bottom, top, n_y)


def _hatch_lines(x: Floats, y: Floats, mask: Bools, spacing: int) -> tuple[Floats, Floats]:
    """Return the vertices of diagonal lines over a mask of shape (len(y), len(x)), with NaN between the lines.

    The lines rise, because the stripes that show the class probabilities fall.
    """
    # Each diagonal starts and ends outside the grid, so it leaves the mask as often as it enters.
    rows = np.arange(-1, len(y) + 1)
    columns = np.arange(-len(y), len(x), spacing)[:, None] + rows  # shape (n_diagonals, len(rows))
    is_inside = np.pad(mask, 1)[rows + 1, columns.clip(-1, len(x)) + 1]
    diagonals, ends = np.nonzero(is_inside[:, 1:] != is_inside[:, :-1])
    ends[::2] += 1  # these now alternate between the first and the last point of a stretch inside the mask

    breaks = np.full((len(ends) // 2, 1), np.nan)
    x_pairs = x[columns[diagonals, ends]].reshape(-1, 2)
    y_pairs = y[rows[ends]].reshape(-1, 2)
    return np.hstack([x_pairs, breaks]).ravel(), np.hstack([y_pairs, breaks]).ravel()


def _density(projection: Projection, x: Floats, y: Floats) -> Floats:
    """Return the sum of a Gaussian kernel round each bin that holds a training row, shape (len(y), len(x))."""
    origin, bin_size, occupied = _occupied_bins(projection)
    x_kernel = _gaussian_kernel((x - origin[0]) / bin_size[0], n_bins=occupied.shape[1])
    y_kernel = _gaussian_kernel((y - origin[1]) / bin_size[1], n_bins=occupied.shape[0])
    return y_kernel @ occupied @ x_kernel.T


def _gaussian_kernel(positions: Floats, n_bins: int) -> Floats:
    """Return the kernel between positions, measured in bins, and each bin's centre, shape (n_positions, n_bins)."""
    distances = (positions[:, None] - np.arange(n_bins)) / _BINS_PER_BANDWIDTH
    return np.exp(-0.5 * distances.clip(-12, 12) ** 2)


@cached()
def _occupied_bins(projection: Projection) -> tuple[Floats, Floats, Floats]:
    """Sort the training rows into a grid of bins.

    Return the first bin's centre and the size of a bin, both of shape (2,), and an array of shape (n_y, n_x) that is 1
    for each bin with a row in it.
    """
    left, right, bottom, top = projection.home
    corner = np.array([left, bottom])
    bin_size = np.array([right - left, top - bottom]) * _BANDWIDTH / _BINS_PER_BANDWIDTH
    if len(projection.columns) == 1:
        bin_size[1] = 1e9  # height means nothing where there is one feature
    bins = np.round((projection.points[projection.training_rows] - corner) / bin_size)
    bins = bins[(np.abs(bins) < _MAX_BIN_INDEX).all(axis=1)].astype(np.intp)
    low = bins.min(axis=0, initial=0)
    high = bins.max(axis=0, initial=0)
    n_x, n_y = high - low + 1
    occupied = np.zeros((n_y, n_x))
    occupied[bins[:, 1] - low[1], bins[:, 0] - low[0]] = 1
    return corner + low * bin_size, bin_size, occupied
