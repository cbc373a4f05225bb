"""A `Plane` is the two-dimensional slice through the feature space that the maps show.

Its `Projection` says where the data's rows are drawn. The plane adds the reverse direction: it turns a point of the
plot into a full row of features, by holding the other features at fixed values, so that a model can be evaluated there.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats
from csviz.common.cache import CachedArray, apply_cached, cached
from csviz.common.text import counted, format_number, shortened
from csviz.data.dataset import Dataset
from csviz.data.encoding import stored_features
from csviz.data.splits import Split, split_rows
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Axis, Region, at_equal_scales
from csviz.figures.maps.projection import Projection, project_data
from csviz.figures.scene import Viewpoint
from csviz.runtime.decisions import Response


@dataclass(frozen=True, eq=False)
class Plane:
    """A projection of the data, with fixed values for the columns that are not plotted."""

    projection: Projection
    # The fixed value of each feature and each cost column that is not an axis. NaN stands for a missing value.
    held: Mapping[str, float]
    cost_columns: tuple[str, ...]  # the columns on which the costs depend

    @property
    def axes(self) -> tuple[str, ...] | None:
        """The two plotted features, or the only feature. It is None on the principal plane."""
        return self.projection.axes

    @property
    def points(self) -> Floats:
        """The plot coordinates of every row of the data, shape (n_rows, 2)."""
        return self.projection.points

    @property
    def home(self) -> Region:
        """The region that is shown until the user pans or zooms."""
        return self.projection.home

    @property
    def is_slice(self) -> bool:
        """Whether the data has more features than the plane can show."""
        return len(self.projection.data.features) > 2

    @property
    def caption(self) -> str:
        """The sentences that tell the reader what the map leaves out or holds fixed."""
        sentences = []
        if self.is_slice:
            others = counted(len(self.projection.data.features) - 2, "other feature")
            where = f"at fixed values of {others}" if self.axes else "along this plane"
            sentences.append(f"Points are projected; the surface is a slice {where}.")
        if fixed := [name for name in self.cost_columns if name in self.held]:
            values = [f"{shortened(name, 24)} = {format_number(self.held[name], 4)}" for name in fixed]
            sentences.append(f"Costs differ by row; drawn at {', '.join(values)}.")
        if plotted := [shortened(name, 24) for name in self.cost_columns if name not in self.held]:
            sentences.append(f"The costs follow {' and '.join(plotted)} across the plot.")
        if self.projection.has_missing:
            sentences.append("Blank numbers are drawn at their column's typical value.")
        return " ".join(sentences)

    def plot_axes(self, region: Region) -> tuple[Axis, Axis]:
        """Return the x and the y axis of a map that shows this region."""
        x_label, y_label = self.projection.labels
        x_ticks, y_ticks = self.projection.ticks
        return Axis(shortened(x_label, 40), region[:2], x_ticks), Axis(shortened(y_label, 40), region[2:], y_ticks)

    def lift(self, xy: ArrayLike) -> Floats:
        """Turn points of the plane, shape (n_points, 2), into rows like `Dataset.X`, shape (n_points, n_features)."""
        projection = self.projection
        points = np.array(xy, dtype=float, ndmin=2)
        for axis, names in enumerate(projection.axis_categories):
            if names is not None:
                points[:, axis] = np.clip(np.round(points[:, axis]), 0, len(names) - 1)
        for axis, name in enumerate(self.axes or ()):
            categories = projection.data.column(name).categories
            if categories is not None:
                is_missing = points[:, axis] == len(categories)  # missing values are plotted after the last category
                points[is_missing, axis] = np.nan

        features = np.repeat(self._held_row[:, None], len(points), axis=1)  # shape (n_features, n_points)
        if self.axes is None:
            offsets = points - projection.project(self._held_row[projection.columns])
            features[projection.columns] += (offsets @ projection.from_plane).T
        else:
            features[projection.columns] = points.T[: len(self.axes)]
        return features.T

    def through(self, row: int) -> dict[str, float | None]:
        """Return the `Viewpoint.held` that makes the slice pass through a row of the data.

        A cost column that is missing in the row is left out, and so keeps its typical value.
        """
        held: dict[str, float | None] = {}
        for name in self.held:
            value = float(self.projection.data.column(name).values[row])
            if math.isfinite(value):
                held[name] = value
            elif name not in self.cost_columns:
                held[name] = None
        return held

    def cost_values(self, X: Floats) -> dict[str, Floats | float]:
        """Return the value of each cost column at rows that `lift` gave. A column that is held has a single value."""
        features = self.projection.data.features
        fixed = {name: self.held[name] for name in self.cost_columns if name in self.held}
        plotted = {name: X[:, features.index(name)] for name in self.cost_columns if name not in self.held}
        return {**fixed, **plotted}

    def can_evaluate(self, model: TableModel) -> bool:
        """Tell whether this plane has every feature that a model reads. The model may be of an earlier result."""
        columns = self.projection.data.feature_columns
        available = {(column.name, column.categories is None) for column in columns}
        return all((feature.name, feature.is_number) in available for feature in model.encoder.inputs)

    def respond(self, model: TableModel, xy: Floats | CachedArray) -> Response:
        """Return the model's response at points of the plane, shape (n_points, 2)."""
        X = apply_cached(self.lift, xy, key=self)
        to_model_inputs = partial(stored_features, model.encoder, self.projection.data.feature_columns)
        inputs = apply_cached(to_model_inputs, X, key=model.encoder.inputs)
        return model.respond(inputs, self.cost_values(np.asarray(X)))

    @cached_property
    def _held_row(self) -> Floats:
        """A row with the held value of each feature, and 0 for the plotted ones, shape (n_features,)."""
        return np.array([self.held.get(name, 0.0) for name in self.projection.data.features])


def plane_of(result: Result, viewpoint: Viewpoint) -> Plane:
    """Return the plane that a viewpoint asks for. Columns that it does not mention are held at typical values."""
    experiment = result.experiment
    data = result.data
    projection = _projection(data, experiment.split_in_use, experiment.seed, viewpoint.axes, viewpoint.principal)
    defaults = dict(zip(data.features, projection.typical.tolist(), strict=True)) | dict(result.model.cost_means)
    held = {name: value for name, value in defaults.items() if name not in (projection.axes or ())}
    for name, value in viewpoint.held.items():
        if name not in held:
            continue
        if value is None:
            if name not in experiment.costs.columns:
                held[name] = math.nan
        elif math.isfinite(value):
            categories = data.column(name).categories
            held[name] = float(value if categories is None else min(max(round(value), 0), len(categories) - 1))
    return _cached_plane(projection, held, experiment.costs.columns)


# Equal arguments give the same object, so that the results which are cached for a plane are found again.
_cached_plane = cached()(Plane)


@cached()
def _projection(data: Dataset, split: Split, seed: int, axes: tuple[str, str] | None, principal: bool) -> Projection:
    """Fit a projection to the training rows of a split, or to all rows under cross-validation.

    A result's own training rows would not do: a draft has only some, and the axes would jump when the rest came.
    """
    folds = split_rows(data, split, seed)
    training_rows = folds[0][0] if len(folds) == 1 else np.arange(len(data))
    return project_data(data, training_rows, axes, principal)


def visible_region(plane: Plane, viewpoint: Viewpoint, pixels: tuple[int, int]) -> Region:
    """Return the region to draw: the viewpoint's, or the plane's home region if that is unset, empty or infinite."""
    region = viewpoint.region or plane.home
    left, right, bottom, top = region
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        region = plane.home
    return at_equal_scales(region, pixels) if plane.projection.shares_unit else region
