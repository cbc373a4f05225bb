"""The plane that the plots show: where the rows land on it, and what a point of it means to a model."""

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
    projection: Projection
    held: Mapping[str, float]  # NaN for a blank; for each feature that is not an axis and each column that gives a cost
    cost_columns: tuple[str, ...]

    @property
    def axes(self) -> tuple[str, ...] | None:
        """The plotted features: two, or one where there is no other. None on the principal plane."""
        return self.projection.axes

    @property
    def points(self) -> Floats:
        """Every row of the data, (rows, 2)."""
        return self.projection.points

    @property
    def home(self) -> Region:
        return self.projection.home

    @property
    def is_slice(self) -> bool:
        return len(self.projection.data.features) > 2

    @property
    def caption(self) -> str:
        said = []
        if self.is_slice:
            others = counted(len(self.projection.data.features) - 2, "other feature")
            where = f"at fixed values of {others}" if self.axes else "along this plane"
            said.append(f"Points are projected; the surface is a slice {where}.")
        if fixed := [name for name in self.cost_columns if name in self.held]:
            values = [f"{shortened(name, 24)} = {format_number(self.held[name], 4)}" for name in fixed]
            said.append(f"Costs differ by row; drawn at {', '.join(values)}.")
        if following := [shortened(name, 24) for name in self.cost_columns if name not in self.held]:
            said.append(f"The costs follow {' and '.join(following)} across the plot.")
        if self.projection.has_missing:
            said.append("Blank numbers are drawn at their column's typical value.")
        return " ".join(said)

    def plot_axes(self, region: Region) -> tuple[Axis, Axis]:
        (across, up), ticks = self.projection.labels, self.projection.ticks
        return Axis(shortened(across, 40), region[:2], ticks[0]), Axis(shortened(up, 40), region[2:], ticks[1])

    def lift(self, xy: ArrayLike) -> Floats:
        """The features, as stored, at points of the plane: (points, features)."""
        projection, places = self.projection, np.array(xy, dtype=float, ndmin=2)
        for axis, names in enumerate(projection.lanes):
            if names is not None:
                places[:, axis] = np.clip(np.round(places[:, axis]), 0, len(names) - 1)
        for axis, name in enumerate(self.axes or ()):
            categories = projection.data.column(name).categories
            if categories is not None:
                places[places[:, axis] == len(categories), axis] = np.nan  # the lane of blanks
        stored = np.repeat(self._anchor[:, None], len(places), axis=1)
        if self.axes is None:
            steps = places - projection.project(self._anchor[projection.columns])
            stored[projection.columns] += (steps @ projection.back).T
        else:
            stored[projection.columns] = places.T[: len(self.axes)]
        return stored.T

    def through(self, row: int) -> dict[str, float | None]:
        """Return the `Viewpoint.held` that slices through a row of the data. Only a blank cost is left typical."""
        held: dict[str, float | None] = {}
        for name in self.held:
            value = float(self.projection.data.column(name).values[row])
            if math.isfinite(value):
                held[name] = value
            elif name not in self.cost_columns:
                held[name] = None
        return held

    def cost_values(self, stored: Floats) -> dict[str, Floats | float]:
        """The columns that give costs, at points that `lift` gave."""
        features = self.projection.data.features
        following = {name: stored[:, features.index(name)] for name in self.cost_columns if name not in self.held}
        return {name: self.held[name] for name in self.cost_columns if name in self.held} | following

    def suits(self, model: TableModel) -> bool:
        """Whether a model, perhaps of an earlier result, reads only features that this plane gives."""
        columns = self.projection.data.feature_columns
        known = {(column.name, column.categories is None) for column in columns}
        return all((feature.name, feature.is_number) in known for feature in model.encoder.inputs)

    def respond(self, model: TableModel, xy: Floats | CachedArray) -> Response:
        """Return the model's answer at points of the plane, shape (points, 2)."""
        data = self.projection.data
        lifted = apply_cached(self.lift, xy, key=self)
        stored = apply_cached(
            partial(stored_features, model.encoder, data.feature_columns), lifted, key=model.encoder.inputs
        )
        return model.respond(stored, self.cost_values(np.asarray(lifted)))

    @cached_property
    def _anchor(self) -> Floats:
        return np.array([self.held.get(name, 0.0) for name in self.projection.data.features])


def plane_of(result: Result, viewpoint: Viewpoint) -> Plane:
    experiment, data = result.experiment, result.data

    projection = _projection(data, experiment.split_in_use, experiment.seed, viewpoint.axes, viewpoint.principal)
    usual = dict(zip(data.features, projection.typical.tolist(), strict=True)) | dict(result.model.cost_means)
    held = {name: value for name, value in usual.items() if name not in (projection.axes or ())}
    for name, value in viewpoint.held.items():
        if name not in held:
            continue
        if value is None:
            if name not in experiment.costs.columns:
                held[name] = math.nan
        elif math.isfinite(value):
            categories = data.column(name).categories
            held[name] = float(value if categories is None else min(max(round(value), 0), len(categories) - 1))
    return _plane(projection, held, experiment.costs.columns)


_plane = cached()(Plane)  # the same one while it is unchanged, so that what was worked out on it is found again


@cached()
def _projection(data: Dataset, split: Split, seed: int, axes: tuple[str, str] | None, principal: bool) -> Projection:
    # Not a result's own training rows: a draft has only some, and the axes would jump when the rest came.
    pairs = split_rows(data, split, seed)
    return project_data(data, pairs[0][0] if len(pairs) == 1 else np.arange(len(data)), axes, principal)


def region_of(plane: Plane, viewpoint: Viewpoint, pixels: tuple[int, int]) -> Region:
    """What the view asks for, unless that has no area."""
    left, right, bottom, top = region = viewpoint.region or plane.home
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        region = plane.home
    return at_equal_scales(region, pixels) if plane.projection.shares_unit else region
