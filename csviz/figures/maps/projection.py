"""A `Projection` places each row of the data on a plane, by two features or by the first two principal components."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.text import abridged
from csviz.data.dataset import Column, Dataset
from csviz.figures.figure import Region

Ticks = tuple[tuple[float, str], ...] | None

# A projection is fitted to a sample of at most this many rows, and this many values.
_MAX_SAMPLE_ROWS = 20_000
_MAX_SAMPLE_VALUES = 2_000_000
_MAX_ROWS_FOR_HOME = 50_000
_MIN_ROWS_FOR_OUTLIERS = 8  # among fewer rows, no value is treated as an outlier
# Among this many numeric features, two alone seldom change a decision, and a slice along them is all one colour.
_MIN_WIDE_FEATURES = 12
_MAX_PAIR_CANDIDATES = 40
_MAX_DISCRETE_VALUES = 6  # a numeric feature with no more distinct values than this makes a poor axis
_MAX_TICKS = 16
_MAX_ASPECT = 3  # past this ratio of width to height, equal scales would squeeze the data into a strip
_MAX_MAGNITUDE = 1e150  # values are clipped to this, so that their squares stay finite
_JITTER = 0.3  # how far points are scattered about their category's position
_UNIT_PATTERN = re.compile(r"[(\[]([^()\[\]]+)[)\]]$|[ _](mm|cm|m|km|g|kg|s|ms)$")


@dataclass(frozen=True, eq=False)
class Projection:
    """A linear map from some of the features to plot coordinates.

    A row is drawn at `(row[columns] - centre) @ to_plane`. A step on the plane changes those columns by
    `step @ from_plane`.
    """

    data: Dataset
    training_rows: Ints
    typical: Floats  # each feature's median, or its most frequent category, shape (n_features,)
    axes: tuple[str, ...] | None  # one name where there is only one feature; None for principal components
    labels: tuple[str, str]
    columns: Ints  # the indices of the features that take part, shape (n_columns,)
    centre: Floats  # shape (n_columns,)
    to_plane: Floats  # shape (n_columns, 2)
    from_plane: Floats  # shape (2, n_columns)

    def project(self, values: Floats) -> Floats:
        """Map values of `columns`, shape (..., n_columns), to shape (..., 2). Missing values count as typical."""
        filled = np.where(np.isfinite(values), values, self.typical[self.columns])
        return (np.clip(filled, -_MAX_MAGNITUDE, _MAX_MAGNITUDE) - self.centre) @ self.to_plane

    @cached_property
    def axis_categories(self) -> tuple[tuple[str, ...] | None, ...]:
        """The names along each axis, or None for a numeric axis. A single feature is plotted against the class."""
        if self.axes is None:
            return None, None
        categories = [_plotted_categories(self.data.column(name)) for name in self.axes]
        if len(categories) == 1:
            categories.append(self.data.classes)
        return tuple(categories)

    @cached_property
    def points(self) -> Floats:
        """The plot coordinates of every row, shape (n_rows, 2), with jitter along a categorical axis."""
        points = self.project(self.data.X[:, self.columns])
        if len(self.columns) == 1:
            points[:, 1] = self.data.y
        for axis, name in enumerate(self.axes or ()):
            column = self.data.column(name)
            if column.categories is not None:
                points[np.isnan(column.values), axis] = len(column.categories)
        for axis, names in enumerate(self.axis_categories):
            if names is not None:
                points[:, axis] += np.random.default_rng(axis).uniform(-_JITTER, _JITTER, len(points))
        return points

    @cached_property
    def ticks(self) -> tuple[Ticks, ...]:
        """The ticks of each axis, or None for a numeric axis."""
        return tuple(None if names is None else _category_ticks(names) for names in self.axis_categories)

    @cached_property
    def home(self) -> Region:
        """The region that shows all the data except far outliers."""
        sample = self.points[spread_sample(len(self.points), _MAX_ROWS_FOR_HOME)]
        x_categories, y_categories = self.axis_categories
        left, right = _axis_span(sample[:, 0], x_categories)
        bottom, top = _axis_span(sample[:, 1], y_categories)
        return left, right, bottom, top

    @cached_property
    def shares_unit(self) -> bool:
        """Whether to draw both axes at the same scale.

        That suits principal components, generated data, and two features whose names end in the same unit.
        """
        if self.axis_categories != (None, None):
            return False
        x_unit, y_unit = (_unit_in_name(label) for label in self.labels)
        is_comparable = self.axes is None or self.axes == ("x1", "x2") or (x_unit is not None and x_unit == y_unit)
        left, right, bottom, top = self.home
        return is_comparable and 1 / _MAX_ASPECT < (right - left) / (top - bottom) < _MAX_ASPECT

    @cached_property
    def has_missing(self) -> bool:
        """Whether a plotted numeric column has missing values, which have no position of their own."""
        plotted = [self.data.feature_columns[index] for index in self.columns]
        return any(column.categories is None and not np.isfinite(column.values).all() for column in plotted)


def project_data(data: Dataset, training_rows: Ints, axes: tuple[str, ...] | None, principal: bool) -> Projection:
    """Fit the projection that is asked for, or choose an informative one if none is or the data does not allow it."""
    features = data.feature_columns
    max_rows = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES // len(features))
    sample = training_rows[spread_sample(len(training_rows), max_rows)]
    typical = np.array([_typical_value(column, sample) for column in features])
    numeric = np.flatnonzero([column.categories is None for column in features])

    if axes is not None and len(set(axes) & set(data.features)) < 2:
        axes = None
    is_wide = len(numeric) >= max(_MIN_WIDE_FEATURES, 0.8 * len(features))
    wants_principal = principal or (axes is None and is_wide)
    if wants_principal and len(numeric) > 1 and len(sample) > 1:
        standardised, deviations = _standardise(data.X[np.ix_(sample, numeric)], typical[numeric])
        directions, explained = _principal_directions(standardised)
        return Projection(
            data,
            training_rows,
            typical,
            axes=None,
            labels=(f"principal component 1 ({explained[0]:.0%})", f"principal component 2 ({explained[1]:.0%})"),
            columns=numeric,
            centre=typical[numeric],
            to_plane=directions / deviations[:, None],
            from_plane=directions.T * deviations,
        )

    if axes is None:
        has_choice = len(features) > 2 and len(sample) > 1
        axes = _most_informative_pair(data, sample, typical) if has_choice else data.features
    axes = tuple(axes[:2])
    identity = np.eye(len(axes), 2)
    return Projection(
        data,
        training_rows,
        typical,
        axes=axes,
        labels=(axes[0], axes[1] if len(axes) > 1 else "actual class"),
        columns=np.array([data.features.index(name) for name in axes]),
        centre=np.zeros(len(axes)),
        to_plane=identity,
        from_plane=identity.T,
    )


def _plotted_categories(column: Column) -> tuple[str, ...] | None:
    """Return a column's categories, followed by "(blank)" if it has missing values, or None if it is numeric."""
    if column.categories is None:
        return None
    return (*column.categories, "(blank)") if np.isnan(column.values).any() else column.categories


def _category_ticks(names: tuple[str, ...]) -> Ticks:
    """Return a tick for each category, or for every few of them if there are many."""
    stride = len(names) // (_MAX_TICKS + 1) + 1
    return tuple((float(index), abridged(name, 14)) for index, name in enumerate(names))[::stride]


def _unit_in_name(name: str) -> str | None:
    """Return the unit at the end of a column's name, as in "length (cm)" or "length_cm", or None."""
    match = _UNIT_PATTERN.search(name)
    if match is None:
        return None
    return match[1] or match[2]


def _typical_value(column: Column, rows: Ints) -> float:
    """Return the median of the column in these rows, or the index of its most frequent category."""
    values = column.values[rows]
    known = values[np.isfinite(values)]
    if not len(known):
        return 0.0
    if column.categories is None:
        return float(np.median(known))
    return float(np.bincount(known.astype(np.intp)).argmax())


def _axis_span(values: Floats, categories: tuple[str, ...] | None) -> tuple[float, float]:
    """Return axis limits that show every category, or all the values except far outliers, with a margin."""
    if categories is not None:
        return -0.5, max(len(categories), 1) - 0.5
    if not len(values):
        return -5.0, 5.0
    values = _without_outliers(values)
    low = float(values.min())
    high = float(values.max())
    magnitude = max(abs(low), abs(high))
    margin = max(0.06 * (high - low), 1e-13 * magnitude) if high > low else (0.5 * magnitude or 1.0)
    return low - margin, high + margin


def _without_outliers(values: Floats) -> Floats:
    """Drop the values that lie more than twice the width of the bulk of the data outside that bulk."""
    if len(values) < _MIN_ROWS_FOR_OUTLIERS:
        return values
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    ordered = np.sort(values)
    low = max(low, ordered[1])
    high = min(high, ordered[-2])
    if high <= low:
        return values
    return values[np.abs(values - (low + high) / 2) <= 2.5 * (high - low)]


def _standardise(X: Floats, typical: Floats) -> tuple[Floats, Floats]:
    """Fill in missing values, clip outliers, and scale the columns to mean 0 and standard deviation 1.

    Return the result, shape (n_rows, n_columns), and the deviations that it was divided by, shape (n_columns,).
    """
    values = np.clip(np.where(np.isfinite(X), X, typical), -_MAX_MAGNITUDE, _MAX_MAGNITUDE)
    n_tail = max(1, len(values) // 200) if len(values) >= _MIN_ROWS_FOR_OUTLIERS else 0
    low, high = np.sort(values, axis=0)[[n_tail, -1 - n_tail]]
    values = np.clip(values, low - (high - low), high + (high - low)) - low
    deviations = values.std(axis=0)
    deviations[deviations == 0] = 1
    return (values - values.mean(axis=0)) / deviations, deviations


def _principal_directions(standardised: Floats) -> tuple[Floats, Floats]:
    """Return the first two principal directions, shape (n_columns, 2), and the share of the variance along each."""
    _, singular_values, directions = np.linalg.svd(standardised, full_matrices=False)
    leading = directions[:2].T
    # The largest loading is made positive, so that the signs are the same on every machine.
    largest_loadings = leading[np.abs(leading).argmax(axis=0), [0, 1]]
    total_variance = float(singular_values @ singular_values) or 1.0
    return leading * np.sign(largest_loadings), singular_values[:2] ** 2 / total_variance


def _most_informative_pair(data: Dataset, rows: Ints, typical: Floats) -> tuple[str, ...]:
    """Return the two features whose joint variance the classes explain best, as measured by Pillai's trace."""
    grades = np.array([_axis_grade(column, rows) for column in data.feature_columns])
    eligible = np.flatnonzero(grades >= np.sort(grades)[-2])
    standardised, _ = _standardise(data.X[np.ix_(rows, eligible)], typical[eligible])

    # These are the class means, weighted so that their Gram matrix is the between-class covariance.
    one_hot = np.eye(len(data.classes))[data.y[rows]]
    class_sizes = np.maximum(one_hot.sum(axis=0), 1)
    weighted_means = one_hot.T @ standardised / np.sqrt(class_sizes * len(rows))[:, None]
    ranking = np.argsort(-(weighted_means**2).sum(axis=0), kind="stable")
    best = np.sort(ranking[:_MAX_PAIR_CANDIDATES])

    between = weighted_means[:, best].T @ weighted_means[:, best]
    correlations = standardised[:, best].T @ standardised[:, best] / len(rows)
    explained = np.diag(between)
    # The exact formula has 1 in place of 1.05, which penalises a pair of near copies.
    traces = (explained[:, None] + explained - 2 * correlations * between) / (1.05 - correlations**2)
    first, second = np.triu_indices(len(best), 1)
    winner = traces[first, second].argmax()
    candidates = eligible[best]
    return data.features[candidates[first[winner]]], data.features[candidates[second[winner]]]


def _axis_grade(column: Column, rows: Ints) -> int:
    """Rate a column as an axis: 0 if it is categorical, 1 if it has few distinct numbers, and otherwise 2."""
    if column.categories is not None:
        return 0
    return 1 if len(np.unique(column.values[rows])) <= _MAX_DISCRETE_VALUES else 2
