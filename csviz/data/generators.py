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


@dataclass(frozen=True)
class Generator:
    name: str
    title: str
    class_range: tuple[int, int]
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


def _between(least: float, most: float, overlap: float) -> float:
    return least + (most - least) * overlap


def _mixtures(classes: int, overlap: float) -> Population:
    spread = _between(0.3, 1.85, overlap)
    if classes != len(_FOUR_MIXTURES):
        return random_mixtures(0, classes, spread=spread)
    return Population(
        [ClassDensity.of(g[:, :2], spread * g[:, 2], spread * g[:, 3], np.radians(g[:, 4])) for g in _FOUR_MIXTURES]
    )


def _blob_centres(classes: int) -> Floats:
    """Turned, so that no boundary runs along an axis."""
    return 4 * class_centres(classes) @ unit_vectors([np.pi + 0.6, 1.5 * np.pi + 0.6])


def _separable(classes: int, overlap: float) -> Population:
    """Discs that never touch: overlap only narrows the gap."""
    centres, reach = _blob_centres(classes), 2.2
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    deviation = _between(0.5, 0.99, overlap) * distances[distances > 0].min() / (2 * reach)
    return Population([ClassDensity.of(centre, deviation, deviation, reach=reach) for centre in centres])


def _overlapping(classes: int, overlap: float) -> Population:
    deviation = _between(0.8, 2.8, overlap)
    return Population([ClassDensity.of(centre, deviation, deviation) for centre in _blob_centres(classes)])


def _along_curve(curve: Callable[[Floats], Floats], deviation: float) -> ClassDensity:
    """A band of even density round `curve(t)`, t from 0 to 1: Gaussians close enough together to blend."""
    points = curve(np.linspace(0, 1, 400))
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    count = int(np.clip(travelled[-1] / deviation, 3, 60))
    step = travelled[-1] / count
    stops = (np.arange(count) + 0.5) * step
    means = np.stack([np.interp(stops, travelled, coordinate) for coordinate in points.T], axis=1)
    heading = np.gradient(means, axis=0)
    return ClassDensity.of(means, max(deviation, 0.6 * step), deviation, np.arctan2(heading[:, 1], heading[:, 0]))


def _moons(classes: int, overlap: float) -> Population:
    def moon(position: int) -> ClassDensity:
        side = (-1) ** position
        centre = np.array([2.4 * (position - (classes - 1) / 2) * (1 if classes == 2 else 1.25), -0.6 * side])
        return _along_curve(lambda t: centre + 2.4 * side * unit_vectors(np.pi * t), _between(0.12, 1.0, overlap))

    return Population([moon(position) for position in range(classes)])


def _rings(classes: int, overlap: float) -> Population:
    def ring(radius: float) -> ClassDensity:
        return _along_curve(lambda t: radius * unit_vectors(2 * np.pi * t), _between(0.12, 0.8, overlap))

    return Population([ring(0.8 + 1.6 * position) for position in range(classes)])


def _xor(classes: int, overlap: float) -> Population:
    """Each class is two opposite blobs."""
    deviation = _between(0.15, 0.85, overlap) * 3 * np.sin(np.pi / (2 * classes))
    spokes = 3 * unit_vectors(np.pi * (np.arange(classes) + 0.5) / classes)
    return Population([ClassDensity.of([spoke, -spoke], deviation, deviation) for spoke in spokes])


def _spirals(classes: int, overlap: float) -> Population:
    turns = 2.5 / classes
    deviation = _between(0.1, 0.65, overlap)

    def arm(start: float) -> ClassDensity:
        return _along_curve(
            lambda t: (0.6 + 4.4 * t)[:, None] * unit_vectors(2 * np.pi * (start + turns * t)), deviation
        )

    return Population([arm(position / classes) for position in range(classes)])


def _ordinal(classes: int, overlap: float) -> Population:
    """Grades in order along an arch, so that most mistakes are by one grade."""
    sweep, step = 0.8 * np.pi, 2.0
    angles = np.pi / 2 + sweep * (0.5 - (np.arange(classes) + 0.5) / classes)
    radius = step * classes / sweep
    centres = radius * unit_vectors(angles)
    along, across = step * _between(0.15, 0.75, overlap), 0.25 * radius
    placed = zip(centres - centres.mean(axis=0), angles + np.pi / 2, strict=True)
    return Population([ClassDensity.of(centre, along, across, tilt) for centre, tilt in placed])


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
    population, counts = _population(recipe), _class_counts(recipe)
    X, y = population.sample(counts, recipe.seed)
    if recipe.fresh_rows:
        fresh_counts = np.diff(np.round(np.cumsum([0, *counts]) * recipe.fresh_rows / len(y))).astype(np.intp)
        fresh_X, fresh_y = population.sample(fresh_counts, np.random.SeedSequence(recipe.seed, spawn_key=[2**16]))
        X, y = np.concatenate([X, fresh_X]), np.concatenate([y, fresh_y])
    columns = tuple(Column(name, values.copy()) for name, values in zip(("x1", "x2"), X.T, strict=True))
    return Dataset(
        name=GENERATORS[recipe.generator].title,
        columns=columns,
        features=tuple(column.name for column in columns),
        label="class",
        classes=tuple(map(class_letter, range(recipe.classes))),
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
    new_X, new_y = population.sample(counts, np.random.SeedSequence(recipe.seed, spawn_key=[2**16 + 1, number]))
    X = np.column_stack([column.values for column in data.columns])
    X[np.argsort(old_y, kind="stable")] = new_X[np.argsort(new_y, kind="stable")]
    columns = tuple(Column(column.name, values.copy()) for column, values in zip(data.columns, X.T, strict=True))
    return replace(data, columns=columns)


def true_posteriors(recipe: Recipe, X: Floats) -> Floats:
    """Each class's true probability at each point, (rows, classes), in the order A, B, C…"""
    return _population(recipe).posteriors(np.asarray(X, dtype=float), _class_counts(recipe))


def class_letter(position: int) -> str:
    """A to Z, then AA, AB…"""
    earlier, last = divmod(position, len(ascii_uppercase))
    return (class_letter(earlier - 1) if earlier else "") + ascii_uppercase[last]


def _population(recipe: Recipe) -> Population:
    if recipe.generator not in GENERATORS:
        raise InputError(f"There is no generator {recipe.generator!r}. Choose from {listed(GENERATORS)}.")
    generator = GENERATORS[recipe.generator]
    fewest, most = generator.class_range
    if not fewest <= recipe.classes <= most:
        raise InputError(f"{generator.title} can have from {fewest} to {most} classes; got {recipe.classes}.")
    if not 1 <= recipe.rows_per_class <= MAX_ROWS // recipe.classes:
        most_rows = MAX_ROWS // recipe.classes
        raise InputError(f"Rows per class must be from 1 to {most_rows:,}; got {recipe.rows_per_class}.")
    if not 0 <= recipe.fresh_rows <= (room := MAX_ROWS - recipe.rows_per_class * recipe.classes):
        raise InputError(f"The fresh rows must be from 0 to {room:,}; got {recipe.fresh_rows}.")
    if not 0 <= recipe.overlap <= 1:
        raise InputError(f"Overlap must be from 0 to 1; got {recipe.overlap}.")
    if not 1 <= recipe.imbalance < np.inf:
        raise InputError(f"Imbalance must be at least 1; got {recipe.imbalance}.")
    if recipe.seed < 0:
        raise InputError(f"The seed must not be negative; got {recipe.seed}.")
    return generator.population(recipe.classes, recipe.overlap)


def _class_counts(recipe: Recipe) -> Ints:
    """Falling by a constant ratio from the first class to the last, and never to nothing."""
    shares = recipe.imbalance ** -np.linspace(0, 1, recipe.classes)
    total = recipe.rows_per_class * recipe.classes
    counts = np.maximum(1, np.round(total * shares / shares.sum())).astype(np.intp)
    counts[0] = max(1, total - counts[1:].sum())
    return counts
