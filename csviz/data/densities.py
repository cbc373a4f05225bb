"""Known class densities in the plane, to sample from and to hold models against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints

# Outside every class's reach no class has any density. A finite drop leaves the nearest class the likeliest there.
_LOG_DROP_OUT_OF_REACH = 1e3


@dataclass(frozen=True, eq=False)
class ClassDensity:
    """One class: equally likely Gaussians, each cut off at `reach` standard deviations."""

    means: Floats  # (components, 2)
    axes: Floats  # (components, 2, 2); the columns are the ellipse's axes, one standard deviation long
    reach: float = np.inf

    @classmethod
    def of(
        cls, means: ArrayLike, along: ArrayLike, across: ArrayLike, tilt: ArrayLike = 0.0, reach: float = np.inf
    ) -> "ClassDensity":
        """From standard deviations `along` and `across` a direction `tilt`, in radians. Each may be one for all."""
        centres = np.asarray(means, dtype=float).reshape(-1, 2)
        long, short, angle = (np.broadcast_to(np.asarray(v, float), len(centres)) for v in (along, across, tilt))
        cos, sin = np.cos(angle), np.sin(angle)
        axes = np.array([[long * cos, -short * sin], [long * sin, short * cos]]).transpose(2, 0, 1)
        return cls(centres, axes, reach)

    @property
    def _mass_in_reach(self) -> float:
        return float(-np.expm1(-(self.reach**2) / 2))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        which, distance, turn = rng.random((count, 3)).T
        component = (which * len(self.means)).astype(np.intp)
        radius = np.sqrt(-2 * np.log1p(-distance * self._mass_in_reach))
        standard = radius[:, None] * unit_vectors(2 * np.pi * turn)
        return self.means[component] + np.einsum("nij,nj->ni", self.axes[component], standard)

    def log_density(self, X: Floats) -> Floats:
        total = np.full(len(X), -np.inf)
        for mean, axes in zip(self.means, self.axes, strict=True):
            squared = np.square(np.linalg.inv(axes) @ (X - mean).T).sum(axis=0)
            drop = _LOG_DROP_OUT_OF_REACH * (squared > self.reach**2)
            total = np.logaddexp(total, -squared / 2 - drop - np.log(abs(np.linalg.det(axes))))
        return total - np.log(2 * np.pi * len(self.means) * self._mass_in_reach)


@dataclass(frozen=True, eq=False)
class Population:
    """The true density of each class."""

    classes: Sequence[ClassDensity]

    def sample(self, counts: Sequence[int] | Ints, seed: int | np.random.SeedSequence) -> tuple[Floats, Ints]:
        """`counts[j]` rows of class j, shuffled. Asking for more rows of a class keeps those that it had."""
        shuffler, *streams = np.random.default_rng(seed).spawn(len(self.classes) + 1)
        parts = [one.sample(count, rng) for one, count, rng in zip(self.classes, counts, streams, strict=True)]
        y = np.repeat(np.arange(len(self.classes)), counts)
        order = shuffler.permutation(len(y))
        return np.concatenate(parts)[order], y[order]

    def posteriors(self, X: Floats, priors: ArrayLike = 1.0) -> Floats:
        """(rows, classes). The priors need not sum to one, and are equal by default."""
        joint = np.stack([one.log_density(X) for one in self.classes], axis=1) + np.log(priors)
        odds = np.exp(joint - joint.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def unit_vectors(angles: ArrayLike) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def class_centres(count: int) -> Floats:
    """Points round the origin, each about 1 from its nearest neighbour: a ring of up to five, or a sunflower."""
    steps = np.arange(count)
    if count <= 5:
        return unit_vectors(2 * np.pi * steps / count) / (2 * np.sin(np.pi / max(count, 2)))
    golden_angle = np.pi * (3 - np.sqrt(5))
    return 0.6 * np.sqrt(steps + 0.5)[:, None] * unit_vectors(golden_angle * steps)


def random_mixtures(seed: int, classes: int = 4, components: int = 3, spread: float = 1.0) -> Population:
    """Neighbouring classes of tilted, elongated Gaussians. `spread` scales every standard deviation."""
    rng = np.random.default_rng(seed)

    def around(centre: Floats) -> ClassDensity:
        means = centre + rng.uniform(-1.7, 1.7, (components, 2))
        along, across = rng.uniform(0.8, 1.3, components), rng.uniform(0.35, 0.6, components)
        return ClassDensity.of(means, spread * along, spread * across, rng.uniform(0, np.pi, components))

    return Population([around(centre) for centre in 2.7 * class_centres(classes)])
