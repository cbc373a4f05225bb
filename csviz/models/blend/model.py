"""The blend's fit function and its fitted model. scikit-learn is imported only when the learners must be trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedFunction
from csviz.common.records import plain, record, require, require_shapes
from csviz.models.blend.entry import BlendSettings
from csviz.models.blend.fitted import FittedBlend
from csviz.models.fitted import Fit, FittedModel
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows
from csviz.runtime.rules.blend import Blend


def fit_blend_model(rows: Rows, costs: Floats, settings: BlendSettings) -> Fit:
    """Fit the blend, whose probabilities do not depend on the costs."""
    return _as_fit(fitted_blend(rows, checked_seed(settings.random_state), _as_fit))


def _as_fit(fitted: FittedBlend) -> Fit:
    """Return the blend as a rule, with a note on what it is made of."""
    return Fit(fitted.blend, notes=[fitted.description])


def fitted_blend(rows: Rows, seed: int, as_draft: Callable[[FittedBlend], Fit] | None = None) -> FittedBlend:
    """Return the blend of these rows, which is fitted once. Early blends are offered as `as_draft` converts them."""
    on_offer = progress.current().on_offer

    def offer_draft(early_blend: Callable[[], FittedBlend]) -> None:
        """Pass an early blend on to the watcher."""
        if on_offer and as_draft:
            with progress.quietly():
                on_offer(lambda: as_draft(early_blend()))

    with progress.watching_with(on_offer=offer_draft):
        return _cached_blends(rows)(seed)


def _cached_blends(rows: Rows) -> CachedFunction[..., FittedBlend]:
    """Return the cached function that fits the blend to these rows, given a seed."""
    return rows.cached_function(_train_learners, maxsize=3)


def _train_learners(rows: Rows, seed: int) -> FittedBlend:
    """Train and pool the learners."""
    from csviz.models.blend.fitting import fit_blend  # it imports scikit-learn

    return fit_blend(rows, seed)


@dataclass(frozen=True)
class _StoredBlend:
    """A `FittedBlend` as an experiment file stores it."""

    blend: Blend
    held_out: Floats  # (n_rows, n_classes): out-of-fold probabilities, NaN for a row that was never held out
    in_sample: Floats  # likewise, but from folds that trained on the row
    fair: Ints  # the rows whose held-out probabilities come from learners that had seen their class
    distinct_rows: int


class BlendBasedModel(FittedModel):
    """A fitted model that may rest on `fitted_blend`. It implements `StoresBlend`."""

    @property
    def _seed(self) -> int:
        """The seed of its blend."""
        return checked_seed(self.spec.settings.random_state)

    def blend_content(self, rows: Rows) -> dict[str, Any] | None:
        """Return the blend of its training rows as plain values and arrays, or None if that would take a fit."""
        blends = _cached_blends(rows)
        if not blends.is_cached(self._seed):
            return None
        fitted = blends(self._seed)
        return plain(_StoredBlend(fitted.blend, fitted.held_out, fitted.in_sample(), fitted.fair, fitted.distinct_rows))

    def check_blend_content(self, content: Mapping[str, Any], n_rows: int) -> None:
        """Raise `InputError` unless `content` is a blend of `n_rows` training rows with its columns and classes."""
        stored = record(_StoredBlend, content, "the saved blend")
        n_classes = len(self.classes_)
        require_shapes(stored, held_out=f"{n_rows} {n_classes}", in_sample=f"{n_rows} {n_classes}", fair="rows")
        require(((stored.fair >= 0) & (stored.fair < n_rows)).all(), "Its blend's rows are not training rows.")
        with np.errstate(all="ignore"):
            trial = stored.blend.evaluate(np.zeros((1, self.n_features_in_)), n_classes)
        are_finite = np.isfinite(trial).all() and np.isfinite(stored.held_out[stored.fair]).all()
        probabilities = np.concatenate([stored.held_out, stored.in_sample])
        are_in_range = not ((probabilities < 0) | (probabilities > 1 + 1e-9)).any()
        require(are_finite and are_in_range and stored.distinct_rows > 0, "Its blend does not give probabilities.")

    def reuse_blend_content(self, content: Mapping[str, Any], rows: Rows) -> None:
        """Make `content` the blend that later fits on `rows` use."""
        stored = record(_StoredBlend, content, "the saved blend")
        fitted = FittedBlend(stored.blend, stored.held_out, stored.fair, stored.distinct_rows, stored.in_sample.copy)
        _cached_blends(rows).store(fitted, self._seed)


class BlendModel(BlendBasedModel):
    """The fitted blend."""

    def held_out_evaluations(self, rows: Rows) -> Floats:
        """Return the training rows' out-of-fold probabilities, (n_rows, n_classes)."""
        return fitted_blend(rows, self._seed).held_out

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        return fitted_blend(rows, self._seed).in_sample_evaluations(rows.X)

    def learner_shares(self) -> dict[str, float]:
        """Return each learner's share of the pool, by name, the largest first."""
        return self.rule_.learner_shares()

    def effort(self) -> float:
        """Return roughly what answering at one point takes, which grows with the number of learners."""
        return self.rule_.effort()
