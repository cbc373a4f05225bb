"""Known class densities in the plane, to sample from and to compare models with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints

# Beyond every class's reach no class has any density. A finite drop leaves the nearest class the likeliest there.
_LOG_DROP_OUT_OF_REACH = 1e3
_MAX_CLASSES_IN_A_RING = 5
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class ClassDensity:
    """The density of one class: equally likely Gaussians, each truncated at `reach` standard deviations."""

    means: Floats  # (n_components, 2)
    axes: Floats  # (n_components, 2, 2); the columns are the ellipse's axes, one standard deviation long
    reach: float = np.inf

    @classmethod
    def of(
        cls, means: ArrayLike, along: ArrayLike, across: ArrayLike, tilt: ArrayLike = 0.0, reach: float = np.inf
    ) -> "ClassDensity":
        """Build a density from standard deviations `along` and `across` the direction `tilt`, in radians.

        Each of those is one number for all the components, or has shape (n_components,).
        """
        centres = np.asarray(means, dtype=float).reshape(-1, 2)
        length = np.full(len(centres), along, dtype=float)
        width = np.full(len(centres), across, dtype=float)
        angle = np.full(len(centres), tilt, dtype=float)
        cos = np.cos(angle)
        sin = np.sin(angle)
        axes = np.array([[length * cos, -width * sin], [length * sin, width * cos]]).transpose(2, 0, 1)
        return cls(centres, axes, reach)

    @property
    def _mass_in_reach(self) -> float:
        """The probability that a two-dimensional Gaussian lies within `reach` standard deviations."""
        return float(-np.expm1(-(self.reach**2) / 2))

    def sample(self, n_rows: int, rng: np.random.Generator) -> Floats:
        """Draw points by the Box-Muller transform, shape (n_rows, 2)."""
        component_draw, radius_draw, angle_draw = rng.random((n_rows, 3)).T
        components = (component_draw * len(self.means)).astype(np.intp)
        radii = np.sqrt(-2 * np.log1p(-radius_draw * self._mass_in_reach))
        standard = radii[:, None] * unit_vectors(2 * np.pi * angle_draw)
        return self.means[components] + np.einsum("nij,nj->ni", self.axes[components], standard)

    def log_density(self, X: Floats) -> Floats:
        """Return the log density at each point of `X`, (n_rows, 2), with shape (n_rows,)."""
        total = np.full(len(X), -np.inf)
        for mean, axes in zip(self.means, self.axes, strict=True):
            squared_distances = np.square(np.linalg.inv(axes) @ (X - mean).T).sum(axis=0)
            drop = np.where(squared_distances > self.reach**2, _LOG_DROP_OUT_OF_REACH, 0.0)
            total = np.logaddexp(total, -squared_distances / 2 - drop - np.log(abs(np.linalg.det(axes))))
        return total - np.log(2 * np.pi * len(self.means) * self._mass_in_reach)


@dataclass(frozen=True, eq=False)
class Population:
    """The true density of each class."""

    classes: Sequence[ClassDensity]

    def sample(self, counts: Sequence[int] | Ints, seed: int | np.random.SeedSequence) -> tuple[Floats, Ints]:
        """Draw `counts[j]` rows of each class j, and return them shuffled: X, (n_rows, 2), and y, (n_rows,).

        Each class has its own random stream, so asking for more rows of a class keeps those that it had.
        """
        shuffle_rng, *class_rngs = np.random.default_rng(seed).spawn(len(self.classes) + 1)
        samples = [
            density.sample(count, rng) for density, count, rng in zip(self.classes, counts, class_rngs, strict=True)
        ]
        y = np.repeat(np.arange(len(self.classes)), counts)
        order = shuffle_rng.permutation(len(y))
        return np.concatenate(samples)[order], y[order]

    def posteriors(self, X: Floats, priors: ArrayLike = 1.0) -> Floats:
        """Return each class's probability at each point, shape (n_rows, n_classes).

        The priors need not sum to one, and are equal by default.
        """
        log_joint = np.stack([density.log_density(X) for density in self.classes], axis=1) + np.log(priors)
        odds = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def unit_vectors(angles: ArrayLike) -> Floats:
    """Return the unit vector at each angle in radians, shape (..., 2)."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def class_centres(n_classes: int) -> Floats:
    """Return points round the origin, each about 1 from its nearest neighbour, shape (n_classes, 2).

    A few form a ring, and more form a sunflower spiral.
    """
    indices = np.arange(n_classes)
    if n_classes <= _MAX_CLASSES_IN_A_RING:
        side_length = 2 * np.sin(np.pi / max(n_classes, 2))
        return unit_vectors(2 * np.pi * indices / n_classes) / side_length
    return 0.6 * np.sqrt(indices + 0.5)[:, None] * unit_vectors(_GOLDEN_ANGLE * indices)


def random_mixtures(seed: int, classes: int = 4, components: int = 3, spread: float = 1.0) -> Population:
    """Return neighbouring classes of tilted, elongated Gaussians. `spread` scales every standard deviation."""
    rng = np.random.default_rng(seed)
    densities = []
    for centre in 2.7 * class_centres(classes):
        means = centre + rng.uniform(-1.7, 1.7, (components, 2))
        along = rng.uniform(0.8, 1.3, components)
        across = rng.uniform(0.35, 0.6, components)
        tilt = rng.uniform(0, np.pi, components)
        densities.append(ClassDensity.of(means, spread * along, spread * across, tilt))
    return Population(densities)
