"""The blend's estimator without scikit-learn, which is imported only when a blend has to be fitted."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedFunction
from csviz.common.records import plain, record, require, require_shapes
from csviz.costs.matrix import CostMatrix
from csviz.models.blend.fitted import FittedBlend
from csviz.models.core import ProbabilisticCore
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.rules.blend import Blend


@dataclass(frozen=True)
class _StoredBlend:
    blend: Blend
    held_out: Floats  # (training rows, classes), NaN for a row that was never held out
    in_sample: Floats  # likewise
    fair: Ints
    distinct_rows: int


class BlendStorageMixin:
    """Implements `StoresBlend` for a fitted estimator that calls `fitted_blend` with its `random_state`."""

    random_state: Any
    classes_: NDArray[Any]
    n_features_in_: int

    def blend_content(self, rows: Rows) -> dict[str, Any] | None:
        """Return the blend of its training rows as plain values and arrays, or None if that would take a fit."""
        stage = _blend_stage(rows)
        seed = checked_seed(self.random_state)
        if not stage.is_cached(seed):
            return None
        fitted = stage(seed)
        return plain(_StoredBlend(fitted.blend, fitted.held_out, fitted.in_sample(), fitted.fair, fitted.distinct_rows))

    def check_blend_content(self, content: Mapping[str, Any], n_rows: int) -> None:
        """Raise `InputError` unless `content` is a blend of `n_rows` training rows with its columns and classes."""
        stored = record(_StoredBlend, content, "the saved blend")
        n_classes = len(self.classes_)
        require_shapes(stored, held_out=f"{n_rows} {n_classes}", in_sample=f"{n_rows} {n_classes}", fair="rows")
        require(((stored.fair >= 0) & (stored.fair < n_rows)).all(), "Its blend's rows are not training rows.")
        with np.errstate(all="ignore"):
            trial = stored.blend.evaluate(np.zeros((1, self.n_features_in_)), n_classes)
        are_known = np.isfinite(trial).all() and np.isfinite(stored.held_out[stored.fair]).all()
        probabilities = np.concatenate([stored.held_out, stored.in_sample])
        are_in_range = not ((probabilities < 0) | (probabilities > 1 + 1e-9)).any()
        require(are_known and are_in_range and stored.distinct_rows > 0, "Its blend does not give probabilities.")

    def reuse_blend_content(self, content: Mapping[str, Any], rows: Rows) -> None:
        """Make `content` the blend that later fits on `rows` use."""
        stored = record(_StoredBlend, content, "the saved blend")
        fitted = FittedBlend(stored.blend, stored.held_out, stored.fair, stored.distinct_rows, stored.in_sample.copy)
        _blend_stage(rows).store(fitted, checked_seed(self.random_state))


class BlendCore(BlendStorageMixin, ProbabilisticCore):
    """For the parameters and attributes, see `BlendClassifier`."""

    rule_type = Blend
    trains_on_costs = False

    def __init__(self, cost: CostMatrix | None = None, *, random_state: Any = 0) -> None:
        self.cost = cost
        self.random_state = random_state

    def held_out_evaluations(self, rows: Rows) -> Floats:
        return fitted_blend(rows, self._seed).held_out

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the training rows' probabilities by this model, and by fold models that trained on them."""
        return fitted_blend(rows, self._seed).in_sample_evaluations(rows.X)

    def learner_shares(self) -> dict[str, float]:
        return self.rule_.learner_shares()

    def effort(self) -> float:
        return self.rule_.effort()

    def _fit(self, training: TrainingSet) -> None:
        self._seed = checked_seed(self.random_state)
        self._take(fitted_blend(training.rows, self._seed, lambda early: copy(self)._take(early)))

    def _take(self, fitted: FittedBlend) -> Self:
        self.rule_, self.notes_ = fitted.blend, [fitted.description]
        return self


def fitted_blend(rows: Rows, seed: int, as_draft: Callable[[FittedBlend], Any] | None = None) -> FittedBlend:
    """Return the fit, which is made once for these rows. Early blends are offered as what `as_draft` makes of them."""
    on_offer = progress.current().on_offer

    def pass_on(early: Callable[[], FittedBlend]) -> None:
        if on_offer and as_draft:
            with progress.quietly():
                on_offer(lambda: as_draft(early()))

    with progress.watching_with(on_offer=pass_on):
        return _blend_stage(rows)(seed)


def _blend_stage(rows: Rows) -> CachedFunction[..., FittedBlend]:
    """Return the stage that fits the blend to these rows, given a seed. An experiment file saves its answer."""
    return rows.cached_function(_fit, maxsize=3)


def _fit(rows: Rows, seed: int) -> FittedBlend:
    from csviz.models.blend.fitting import fit_blend  # it brings scikit-learn

    return fit_blend(rows, seed)
