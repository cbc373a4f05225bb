"""The sufficient statistics from which a Gaussian mixture's components are fitted. In shapes, d counts features."""

from dataclasses import dataclass

from csviz.common.arrays import Floats


@dataclass(frozen=True)
class Moments:
    """The sufficient statistics of each component: weighted sums over the points."""

    mass: Floats  # Σ w, (components,)
    first: Floats  # Σ w x, (components, d)
    second: Floats  # Σ w x², (components, d), or Σ w x xᵀ, (components, d, d)

    @classmethod
    def from_sums(cls, sums: Floats) -> "Moments":
        """Unpack the total of `PointBlock.weighted_sums` over all blocks."""
        if sums.ndim == 3:
            return cls(sums[:, 0, 0], sums[:, 0, 1:], sums[:, 1:, 1:])
        n_features = sums.shape[1] // 2
        return cls(sums[:, 0], sums[:, 1 : n_features + 1], sums[:, n_features + 1 :])

    def scatter(self, means: Floats) -> Floats:
        """Return the second moments about `means`, (components, d), in the shape of `second`."""
        # Σ w (x - μ)(x - μ)ᵀ = Σ w x xᵀ - μ hᵀ - h μᵀ, where h = Σ w x - μ Σ w / 2.
        h = self.first - self.mass[:, None] * means / 2
        if self.second.ndim == 2:
            return self.second - 2 * means * h
        cross = means[:, :, None] * h[:, None, :]
        return self.second - cross - cross.mT
