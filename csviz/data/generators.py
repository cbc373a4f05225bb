"""Seeded examples with two features, whose true class probabilities are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_ROWS
from csviz.common.text import listed
from csviz.data.dataset import Column, Dataset, Recipe
from csviz.data.densities import ClassDensity, Population, class_centres, random_mixtures, unit_vectors

LARGE_SAMPLE = 10_000  # fresh rows: so many that luck no longer decides a comparison
_CURVE_STEPS = np.linspace(0, 1, 400)  # the parameter values at which a curve is traced
_FRESH_ROWS_STREAM = 2**16  # spawn keys of random streams, far from those of the classes
_NEW_TRAINING_STREAM = 2**16 + 1


@dataclass(frozen=True)
class Generator:
    """A named family of populations, which a `Recipe` chooses from."""

    name: str
    title: str
    class_range: tuple[int, int]  # the smallest and largest number of classes
    default_classes: int
    population: Callable[[int, float], Population]  # from the number of classes and the overlap


# Each row is a Gaussian: its centre, its standard deviations along and across, and its tilt in degrees.
_FOUR_MIXTURES = np.array(
    [
        [[3.2, 1.7, 1.05, 0.55, 60], [1.4, 0.3, 1.05, 0.50, 50], [2.4, -1.3, 1.10, 0.50, 105]],
        [[0.9, 3.4, 1.05, 0.55, 25], [0.5, 1.6, 1.05, 0.50, 140], [-1.5, 2.5, 1.10, 0.50, 35]],
        [[-3.2, 0.0, 1.10, 0.55, 100], [-1.1, 0.7, 1.05, 0.50, 165], [-1.7, -1.6, 1.10, 0.50, 140]],
        [[-1.0, -3.1, 1.05, 0.55, 160], [0.1, -1.2, 1.05, 0.50, 60], [2.0, -2.5, 1.10, 0.55, 35]],
    ]
)


def _interpolate(low: float, high: float, overlap: float) -> float:
    """Return the value that runs from `low` to `high` as `overlap` runs from 0 to 1."""
    return low + (high - low) * overlap


def _mixtures(n_classes: int, overlap: float) -> Population:
    """Return classes of three Gaussians each. Four classes have a fixed layout, and other numbers a random one."""
    spread = _interpolate(0.3, 1.85, overlap)
    if n_classes != len(_FOUR_MIXTURES):
        return random_mixtures(0, n_classes, spread=spread)
    densities = []
    for gaussians in _FOUR_MIXTURES:
        along, across, degrees = gaussians[:, 2:].T
        densities.append(ClassDensity.of(gaussians[:, :2], spread * along, spread * across, np.radians(degrees)))
    return Population(densities)


def _blob_centres(n_classes: int) -> Floats:
    """Return a centre for each class, shape (n_classes, 2), rotated so that no boundary runs along an axis."""
    rotation = unit_vectors([np.pi + 0.6, 1.5 * np.pi + 0.6])
    return 4 * class_centres(n_classes) @ rotation


def _separable(n_classes: int, overlap: float) -> Population:
    """Return discs that never touch: `overlap` only narrows the gap."""
    centres = _blob_centres(n_classes)
    reach = 2.2
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    deviation = _interpolate(0.5, 0.99, overlap) * distances[distances > 0].min() / (2 * reach)
    return Population([ClassDensity.of(centre, deviation, deviation, reach=reach) for centre in centres])


def _overlapping(n_classes: int, overlap: float) -> Population:
    """Return one round Gaussian for each class."""
    deviation = _interpolate(0.8, 2.8, overlap)
    return Population([ClassDensity.of(centre, deviation, deviation) for centre in _blob_centres(n_classes)])


def _band_along(points: Floats, deviation: float) -> ClassDensity:
    """Return a band of even density round a curve, made of Gaussians that are close enough together to merge.

    `points` traces the curve, with shape (n_points, 2).
    """
    segment_lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    arc_lengths = np.concatenate([[0], np.cumsum(segment_lengths)])
    n_components = int(np.clip(arc_lengths[-1] / deviation, 3, 60))
    spacing = arc_lengths[-1] / n_components
    stops = (np.arange(n_components) + 0.5) * spacing
    means = np.stack([np.interp(stops, arc_lengths, coordinate) for coordinate in points.T], axis=1)
    tangents = np.gradient(means, axis=0)
    tilt = np.arctan2(tangents[:, 1], tangents[:, 0])
    return ClassDensity.of(means, max(deviation, 0.6 * spacing), deviation, tilt)


def _moons(n_classes: int, overlap: float) -> Population:
    """Return interlocking half circles, which open down and up in turn."""
    deviation = _interpolate(0.12, 1.0, overlap)
    stretch = 1 if n_classes == 2 else 1.25
    densities = []
    for index in range(n_classes):
        side = (-1) ** index
        centre = np.array([2.4 * (index - (n_classes - 1) / 2) * stretch, -0.6 * side])
        densities.append(_band_along(centre + 2.4 * side * unit_vectors(np.pi * _CURVE_STEPS), deviation))
    return Population(densities)


def _rings(n_classes: int, overlap: float) -> Population:
    """Return concentric rings."""
    deviation = _interpolate(0.12, 0.8, overlap)
    circle = unit_vectors(2 * np.pi * _CURVE_STEPS)
    radii = [0.8 + 1.6 * index for index in range(n_classes)]
    return Population([_band_along(radius * circle, deviation) for radius in radii])


def _xor(n_classes: int, overlap: float) -> Population:
    """Return two opposite blobs for each class."""
    deviation = _interpolate(0.15, 0.85, overlap) * 3 * np.sin(np.pi / (2 * n_classes))
    spokes = 3 * unit_vectors(np.pi * (np.arange(n_classes) + 0.5) / n_classes)
    return Population([ClassDensity.of([spoke, -spoke], deviation, deviation) for spoke in spokes])


def _spirals(n_classes: int, overlap: float) -> Population:
    """Return one arm of a spiral for each class."""
    n_turns = 2.5 / n_classes
    deviation = _interpolate(0.1, 0.65, overlap)
    radii = 0.6 + 4.4 * _CURVE_STEPS
    densities = []
    for index in range(n_classes):
        angles = 2 * np.pi * (index / n_classes + n_turns * _CURVE_STEPS)
        densities.append(_band_along(radii[:, None] * unit_vectors(angles), deviation))
    return Population(densities)


def _ordinal(n_classes: int, overlap: float) -> Population:
    """Return grades in order along an arch, so that most mistakes are by one grade."""
    arch_angle = 0.8 * np.pi
    spacing = 2.0
    angles = np.pi / 2 + arch_angle * (0.5 - (np.arange(n_classes) + 0.5) / n_classes)
    radius = spacing * n_classes / arch_angle
    centres = radius * unit_vectors(angles)
    centres = centres - centres.mean(axis=0)
    tilts = angles + np.pi / 2
    along = spacing * _interpolate(0.15, 0.75, overlap)
    across = 0.25 * radius
    return Population(
        [ClassDensity.of(centre, along, across, tilt) for centre, tilt in zip(centres, tilts, strict=True)]
    )


GENERATORS = {
    generator.name: generator
    for generator in (
        Generator("mixtures", "Overlapping mixtures", (2, 50), 4, _mixtures),
        Generator("separable", "Separable classes", (2, 50), 2, _separable),
        Generator("overlapping", "Non-separable classes", (2, 50), 2, _overlapping),
        Generator("moons", "Moons", (2, 6), 2, _moons),
        Generator("rings", "Rings", (2, 8), 3, _rings),
        Generator("xor", "XOR", (2, 8), 2, _xor),
        Generator("spirals", "Spirals", (2, 8), 3, _spirals),
        Generator("ordinal", "Graded classes", (2, 50), 5, _ordinal),
    )
}


def generate(recipe: Recipe) -> Dataset:
    """Return the data set that `recipe` describes, with any fresh test rows at the end."""
    population = _population(recipe)
    counts = _class_counts(recipe)
    X, y = population.sample(counts, recipe.seed)
    if recipe.fresh_rows:
        class_boundaries = np.round(np.cumsum([0, *counts]) * recipe.fresh_rows / len(y))
        fresh_counts = np.diff(class_boundaries).astype(np.intp)
        fresh_seed = np.random.SeedSequence(recipe.seed, spawn_key=[_FRESH_ROWS_STREAM])
        fresh_X, fresh_y = population.sample(fresh_counts, fresh_seed)
        X = np.concatenate([X, fresh_X])
        y = np.concatenate([y, fresh_y])
    columns = tuple(Column(name, values.copy()) for name, values in zip(("x1", "x2"), X.T, strict=True))
    return Dataset(
        name=GENERATORS[recipe.generator].title,
        columns=columns,
        features=tuple(column.name for column in columns),
        label="class",
        classes=tuple(class_letter(index) for index in range(recipe.classes)),
        y=y,
        row_ids=np.arange(1, len(y) + 1),
        test_rows=recipe.fresh_rows,
        origin=recipe,
    )


def with_new_training_sample(data: Dataset, number: int) -> Dataset:
    """Return generated `data` with its training rows drawn anew. Each keeps its class, and the fresh rows stay.

    Each `number` gives an independent sample of the same population.
    """
    recipe = data.origin
    assert isinstance(recipe, Recipe)
    population = _population(recipe)
    counts = _class_counts(recipe)
    _, old_y = population.sample(counts, recipe.seed)
    seed = np.random.SeedSequence(recipe.seed, spawn_key=[_NEW_TRAINING_STREAM, number])
    new_X, new_y = population.sample(counts, seed)
    X = np.column_stack([column.values for column in data.columns])
    X[np.argsort(old_y, kind="stable")] = new_X[np.argsort(new_y, kind="stable")]
    columns = tuple(Column(column.name, values.copy()) for column, values in zip(data.columns, X.T, strict=True))
    return replace(data, columns=columns)


def labels_of_generated_classes(data: Dataset) -> Ints:
    """Return the index in `data.classes` of each of the generator's classes. A cost file may have reordered them."""
    recipe = data.origin
    assert isinstance(recipe, Recipe)
    _, generated_y = _population(recipe).sample(_class_counts(recipe), recipe.seed)
    labels = np.zeros(recipe.classes, dtype=np.intp)
    labels[generated_y] = data.y[: len(generated_y)]
    return labels


def true_posteriors(recipe: Recipe, X: Floats) -> Floats:
    """Return each class's true probability at each point, shape (n_rows, n_classes), in the order A, B, C…"""
    return _population(recipe).posteriors(np.asarray(X, dtype=float), _class_counts(recipe))


def class_letter(index: int) -> str:
    """Return the name of the class at `index`: A to Z, then AA, AB and so on."""
    quotient, remainder = divmod(index, len(ascii_uppercase))
    prefix = class_letter(quotient - 1) if quotient else ""
    return prefix + ascii_uppercase[remainder]


def _population(recipe: Recipe) -> Population:
    """Return the recipe's true densities, or raise `InputError` if any of its settings is out of range."""
    if recipe.generator not in GENERATORS:
        raise InputError(f"There is no generator {recipe.generator!r}. Choose from {listed(GENERATORS)}.")
    generator = GENERATORS[recipe.generator]
    min_classes, max_classes = generator.class_range
    if not min_classes <= recipe.classes <= max_classes:
        raise InputError(
            f"{generator.title} can have from {min_classes} to {max_classes} classes; got {recipe.classes}."
        )
    max_rows_per_class = MAX_ROWS // recipe.classes
    if not 1 <= recipe.rows_per_class <= max_rows_per_class:
        raise InputError(f"Rows per class must be from 1 to {max_rows_per_class:,}; got {recipe.rows_per_class}.")
    max_fresh_rows = MAX_ROWS - recipe.rows_per_class * recipe.classes
    if not 0 <= recipe.fresh_rows <= max_fresh_rows:
        raise InputError(f"The fresh rows must be from 0 to {max_fresh_rows:,}; got {recipe.fresh_rows}.")
    if not 0 <= recipe.overlap <= 1:
        raise InputError(f"Overlap must be from 0 to 1; got {recipe.overlap}.")
    if not 1 <= recipe.imbalance < np.inf:
        raise InputError(f"Imbalance must be at least 1; got {recipe.imbalance}.")
    if recipe.seed < 0:
        raise InputError(f"The seed must not be negative; got {recipe.seed}.")
    return generator.population(recipe.classes, recipe.overlap)


def _class_counts(recipe: Recipe) -> Ints:
    """Return each class's number of rows. They fall by a constant ratio from the first to the last, but not below 1."""
    shares = recipe.imbalance ** -np.linspace(0, 1, recipe.classes)
    total = recipe.rows_per_class * recipe.classes
    counts = np.maximum(1, np.round(total * shares / shares.sum())).astype(np.intp)
    counts[0] = max(1, total - counts[1:].sum())
    return counts
