"""Training a Gaussian mixture for each class to lower the cost of its decisions (Mansjur, Fu and Juang, 2008).

EM gives the baseline, which does not depend on the costs. Cost training then moves the Gaussians, judged either by a
teacher (a richer density of the same rows) or by the smoothed cost of the rows themselves.
"""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.records import plain
from csviz.common.text import listed
from csviz.costs.normal_form import never_needed
from csviz.models.fitted import Fit
from csviz.models.history import Step
from csviz.models.mixture.entry import MixtureSettings
from csviz.models.parameters import checked_choice, checked_count, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.rows import Rows
from csviz.runtime.gaussians import Mixture
from csviz.runtime.rules.mixture import MixtureRule
from csviz.solvers.mixtures.descent import SmoothedCost, descend, descend_as_printed
from csviz.solvers.mixtures.distillation import Distillation, can_distil, descend_with_teacher, distil
from csviz.solvers.mixtures.em import MAX_AUTOMATIC_COMPONENTS, fit_class_mixtures

_MAX_COMPONENTS = 100
_MAX_COVARIANCE_CELLS = 5_000_000
_CACHED_BASELINES = 6


@dataclass(frozen=True)
class _EMSettings:
    """The checked settings that EM depends on."""

    n_components: int | None  # None chooses for each class by BIC
    full_covariance: bool
    seed: int


@dataclass(frozen=True)
class _Baseline:
    """The mixture as EM leaves it."""

    rule: MixtureRule
    X: Floats  # the training rows, scaled and without the constant columns
    converged: bool


class _Recorder:
    """Collects the steps of cost training, and keeps track of the one that is to become the model."""

    def __init__(self, start: MixtureRule, keeps_last: bool) -> None:
        self._rule = start
        self._keeps_last = keeps_last
        self._history: list[Step] = []
        self._best_step = 0

    def record(self, mixture: Mixture, objective: float, real_cost: float) -> None:
        """Add a step, and offer the best model so far as a draft."""
        index = len(self._history)
        self._history.append(Step(index, objective, real_cost, mixture))
        # With a teacher, a step need only beat the baseline, so that similar costs give similar models.
        cost_to_beat = self._history[0 if self._rule.taught else self._best_step].check
        if self._keeps_last or real_cost <= cost_to_beat * (1 + 1e-12):
            self._rule = replace(self._rule, **plain(mixture))
            self._best_step = index
        progress.report("Lowering the training cost")
        progress.offer(lambda: self.as_fit(converged=False))

    def as_fit(self, converged: bool) -> Fit:
        """Return the fit so far."""
        return Fit(self._rule, converged, history=list(self._history), best_step=self._best_step)


def fit_mixture(rows: Rows, costs: Floats, settings: MixtureSettings) -> Fit:
    """Fit the mixture by EM, and then train it on the costs as `settings.training` says."""
    checked_choice("training", settings.training, ("cost", "likelihood", "paper"))
    if not isinstance(settings.teacher, bool | np.bool_):
        raise InputError(f"teacher must be True or False; got {settings.teacher!r}.")
    em_settings = _checked_em_settings(settings, rows)
    baseline = rows.cached(_fit_baseline, em_settings, maxsize=_CACHED_BASELINES)
    costs = costs[..., ~never_needed(costs), :]

    distillation = None
    if settings.teacher and settings.training == "cost":
        distillation = rows.cached(_fit_teacher, em_settings, maxsize=_CACHED_BASELINES)
    if distillation:
        fit = _train_with_teacher(baseline, distillation, rows, costs)
    else:
        fit = _train_on_rows(baseline, settings.training, rows, costs)
    return replace(fit, notes=_notes(fit, settings, rows))


def _checked_em_settings(settings: MixtureSettings, rows: Rows) -> _EMSettings:
    """Return the settings of EM, or raise `InputError` if they are out of range or too large for these rows."""
    n_components = None
    if settings.n_components != "auto":
        n_components = checked_count('n_components, unless it is "auto",', settings.n_components, _MAX_COMPONENTS)
    is_full = checked_choice("covariance_type", settings.covariance_type, ("diag", "full")) == "full"
    n_features = rows.X.shape[1]
    n_cells = len(rows.classes) * (n_components or MAX_AUTOMATIC_COMPONENTS) * n_features**2
    if is_full and n_cells > _MAX_COVARIANCE_CELLS:
        raise InputError(
            f"Full covariances of {n_features:,} columns are too large to fit. "
            'Use covariance_type="diag", or fewer columns or components.'
        )
    return _EMSettings(n_components, is_full, checked_seed(settings.random_state))


def _fit_baseline(rows: Rows, settings: _EMSettings) -> _Baseline:
    """Fit each class's mixture by EM, on the standardised columns that vary."""
    scaler = fit_scaler(rows.X, rows.weights, "standard")
    scaled = scaler.transform(rows.X)
    used_columns = np.flatnonzero(np.ptp(scaled, axis=0))
    X = scaled[:, used_columns]
    mixture, converged = fit_class_mixtures(
        X, rows.y, rows.weights, settings.n_components, settings.full_covariance, settings.seed
    )
    return _Baseline(MixtureRule(scaler, used_columns, **plain(mixture)), X, converged)


def _fit_teacher(rows: Rows, settings: _EMSettings) -> Distillation | None:
    """Return what the mixture learns from a teacher, or None if there are too many rows or columns for one to help."""
    baseline = rows.cached(_fit_baseline, settings, maxsize=_CACHED_BASELINES)
    if not can_distil(baseline.X, rows.y, rows.weights):
        return None
    return distil(baseline.rule.mixture, baseline.X, rows.y, rows.weights, len(rows.classes), settings.seed)


def _train_with_teacher(baseline: _Baseline, distillation: Distillation, rows: Rows, costs: Floats) -> Fit:
    """Move the Gaussians until their decisions agree with the teacher's."""
    recorder = _Recorder(replace(baseline.rule, taught=True), keeps_last=False)
    descend_with_teacher(baseline.rule.mixture, distillation, baseline.X, rows.weights, costs, recorder.record)
    return recorder.as_fit(converged=True)


def _train_on_rows(baseline: _Baseline, training: str, rows: Rows, costs: Floats) -> Fit:
    """Lower the smoothed cost of the rows themselves. For "likelihood", only record the baseline's cost."""
    start = baseline.rule.mixture
    as_printed = training == "paper"
    loss = SmoothedCost(start, baseline.X, rows.y, rows.weights, costs, as_printed)
    recorder = _Recorder(baseline.rule, keeps_last=as_printed)
    if training == "likelihood":
        value = loss(start)
        recorder.record(start, value.smoothed, value.real)
        converged = baseline.converged
    elif as_printed:
        converged = descend_as_printed(start, loss, recorder.record)
    else:
        converged = descend(start, loss, recorder.record)
    return recorder.as_fit(converged)


def _notes(fit: Fit, settings: MixtureSettings, rows: Rows) -> list[str]:
    """Return what a person should know about the components and the training."""
    counts = np.bincount(fit.rule.owners, minlength=len(rows.classes))
    notes = []
    if settings.n_components == "auto":
        notes.append(f"Components chosen for the classes: {', '.join(map(str, counts))}.")
    else:
        has_fewer = (counts > 0) & (counts < int(settings.n_components))
        if has_fewer.any():
            names = listed(rows.classes[has_fewer])
            notes.append(f"Too few distinct rows for {settings.n_components} components: {names}.")
    if len(fit.history) > 1 and fit.best_step == 0:
        notes.append("Cost training did not lower the training cost, so the baseline is kept.")
    if not fit.converged:
        notes.append("Training stopped before it had settled.")
    return notes
