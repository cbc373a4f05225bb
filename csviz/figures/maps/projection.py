"""Where each row of the data lands on a plane: two of its features, or its first two principal components."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.text import abridged
from csviz.data.dataset import Column, Dataset
from csviz.figures.figure import Region

Ticks = tuple[tuple[float, str], ...] | None

_SAMPLE_CELLS = 2_000_000
_MOST_TICKS = 16
_WIDE = 12  # among this many numbers, two alone seldom change a decision, and a slice along them is one colour
_UNIT = re.compile(r"[(\[]([^()\[\]]+)[)\]]$|[ _](mm|cm|m|km|g|kg|s|ms)$")
_MOST_ASPECT = 3  # past this, equal scales would leave the data a strip
_JITTER = 0.3
_FURTHEST = 1e150  # so that squares stay finite


@dataclass(frozen=True, eq=False)
class Projection:
    """A row lands at `(row[columns] - centre) @ forward`, and a step on the plane is `step @ back` in those columns."""

    data: Dataset
    training: Ints
    typical: Floats  # each feature's median, or its commonest category
    axes: tuple[str, ...] | None  # one name where there is only one feature; None for principal components
    labels: tuple[str, str]
    columns: Ints
    centre: Floats
    forward: Floats
    back: Floats

    def project(self, stored: Floats) -> Floats:
        """`stored` holds `columns` alone."""
        filled = np.where(np.isfinite(stored), stored, self.typical[self.columns])
        return (np.clip(filled, -_FURTHEST, _FURTHEST) - self.centre) @ self.forward

    @cached_property
    def lanes(self) -> tuple[tuple[str, ...] | None, ...]:
        """The names along each axis, where it is not one of numbers. A lone feature is plotted against the class."""
        if self.axes is None:
            return None, None
        return (*(_lanes_of(self.data.column(name)) for name in self.axes), self.data.classes)[:2]

    @cached_property
    def points(self) -> Floats:
        points = self.project(self.data.X[:, self.columns])
        if len(self.columns) == 1:
            points[:, 1] = self.data.y
        for axis, name in enumerate(self.axes or ()):
            column = self.data.column(name)
            if column.categories is not None:
                points[np.isnan(column.values), axis] = len(column.categories)
        for axis, names in enumerate(self.lanes):
            if names is not None:
                points[:, axis] += np.random.default_rng(axis).uniform(-_JITTER, _JITTER, len(points))
        return points

    @cached_property
    def ticks(self) -> tuple[Ticks, ...]:
        def named(names: tuple[str, ...]) -> Ticks:
            every = len(names) // (_MOST_TICKS + 1) + 1
            return tuple((float(at), abridged(name, 14)) for at, name in enumerate(names))[::every]

        return tuple(None if names is None else named(names) for names in self.lanes)

    @cached_property
    def home(self) -> Region:
        sample = self.points[spread_sample(len(self.points), 50_000)]
        (left, right), (bottom, top) = (
            _span(values) if names is None else (-0.5, max(len(names), 1) - 0.5)
            for values, names in zip(sample.T, self.lanes, strict=True)
        )
        return left, right, bottom, top

    @cached_property
    def shares_unit(self) -> bool:
        """Whether a step across means as much as a step up: in generated data, or by a unit in both names."""
        if self.lanes != (None, None):
            return False
        units = {found and found[found.lastindex or 0] for found in map(_UNIT.search, self.labels)}
        left, right, bottom, top = self.home
        is_alike = self.axes is None or self.axes == ("x1", "x2") or (len(units) == 1 and None not in units)
        return is_alike and 1 / _MOST_ASPECT < (right - left) / (top - bottom) < _MOST_ASPECT

    @cached_property
    def has_missing(self) -> bool:
        """Whether a plotted column of numbers has blanks, which have no place of their own."""
        plotted = [self.data.feature_columns[at] for at in self.columns]
        return any(column.categories is None and not np.isfinite(column.values).all() for column in plotted)


def project_data(data: Dataset, training: Ints, axes: tuple[str, ...] | None, principal: bool) -> Projection:
    """On the principal plane or on `axes`, where the data allows them, and otherwise on a telling plane."""
    features = data.feature_columns
    rows = training[spread_sample(len(training), min(20_000, _SAMPLE_CELLS // len(features)))]
    typical = np.array([_typical_value(column, rows) for column in features])
    numeric = np.flatnonzero([column.categories is None for column in features])
    is_unsaid = axes is None or len(set(axes) & set(data.features)) < 2
    is_wide = len(numeric) >= max(_WIDE, 0.8 * len(features))
    if (principal or (is_unsaid and is_wide)) and len(numeric) > 1 and len(rows) > 1:
        scores, spread = _standardised(data.X[np.ix_(rows, numeric)], typical[numeric])
        directions, shares = _principal_directions(scores)
        across, up = (f"principal component {n} ({share:.0%})" for n, share in enumerate(shares, 1))
        forward, back = directions / spread[:, None], directions.T * spread
        return Projection(data, training, typical, None, (across, up), numeric, typical[numeric], forward, back)

    if axes is None or is_unsaid:
        axes = data.features if len(features) <= 2 or len(rows) < 2 else _telling_pair(data, rows, typical)
    axes = tuple(axes[:2])
    columns = np.array([data.features.index(name) for name in axes])
    labels = axes[0], axes[1] if len(axes) > 1 else "actual class"
    forward = np.eye(len(axes), 2)
    return Projection(data, training, typical, axes, labels, columns, np.zeros(len(axes)), forward, forward.T)


def _lanes_of(column: Column) -> tuple[str, ...] | None:
    """Return the names along a column's axis: its categories, and last its blanks. None for numbers."""
    if column.categories is None:
        return None
    return (*column.categories, "(blank)") if np.isnan(column.values).any() else column.categories


def _typical_value(column: Column, rows: Ints) -> float:
    """Return the median of the column in these rows, or the position of its commonest category."""
    values = column.values[rows]
    known = values[np.isfinite(values)]
    if not len(known):
        return 0.0
    return float(np.median(known) if column.categories is None else np.bincount(known.astype(np.intp)).argmax())


def _span(values: Floats) -> tuple[float, float]:
    """All the values but the far outliers, with a margin."""
    if not len(values):
        return -5.0, 5.0
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    if len(values) >= 8:
        ordered = np.sort(values)
        low, high = max(low, ordered[1]), min(high, ordered[-2])
    if high > low and len(values) >= 8:
        values = values[np.abs(values - (low + high) / 2) <= 2.5 * (high - low)]
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high))
    margin = max(0.06 * (high - low), 1e-13 * size) if high > low else 0.5 * size or 1.0
    return low - margin, high + margin


def _standardised(stored: Floats, typical: Floats) -> tuple[Floats, Floats]:
    """Columns of mean 0 and deviation 1, with far values drawn in; and each one's deviation as stored."""
    values = np.clip(np.where(np.isfinite(stored), stored, typical), -_FURTHEST, _FURTHEST)
    tail = max(1, len(values) // 200) if len(values) >= 8 else 0
    low, high = np.sort(values, axis=0)[[tail, -1 - tail]]
    values = np.clip(values, low - (high - low), high + (high - low)) - low
    spread = values.std(axis=0)
    spread[spread == 0] = 1
    return (values - values.mean(axis=0)) / spread, spread


def _principal_directions(scores: Floats) -> tuple[Floats, Floats]:
    _, sizes, directions = np.linalg.svd(scores, full_matrices=False)
    leading = directions[:2].T
    leading = leading * np.sign(leading[np.abs(leading).argmax(axis=0), [0, 1]])  # the same on every machine
    return leading, sizes[:2] ** 2 / (float(sizes @ sizes) or 1.0)


def _telling_pair(data: Dataset, rows: Ints, typical: Floats) -> tuple[str, ...]:
    """The two features whose variation the classes explain best together (Pillai's trace)."""

    def plottable(column: Column) -> int:
        return 0 if column.categories is not None else 1 if len(np.unique(column.values[rows])) <= 6 else 2

    grades = np.array([plottable(column) for column in data.feature_columns])
    pool = np.flatnonzero(grades >= np.sort(grades)[-2])
    scores, _ = _standardised(data.X[np.ix_(rows, pool)], typical[pool])
    members = np.eye(len(data.classes))[data.y[rows]]
    between = members.T @ scores / np.sqrt(np.maximum(members.sum(axis=0), 1) * len(rows))[:, None]
    best = np.sort(np.argsort(-(between**2).sum(axis=0), kind="stable")[:40])
    explained, together = between[:, best].T @ between[:, best], scores[:, best].T @ scores[:, best] / len(rows)
    alone = np.diag(explained)
    trace = (alone[:, None] + alone - 2 * together * explained) / (1.05 - together**2)  # .05 shuns near copies
    first, second = np.triu_indices(len(best), 1)
    winner = trace[first, second].argmax()
    return data.features[pool[best[first[winner]]]], data.features[pool[best[second[winner]]]]
