"""The Gaussian mixture that is trained to lower the cost of its decisions."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.records import plain, require
from csviz.common.text import listed
from csviz.costs.matrix import CostMatrix
from csviz.costs.normal_form import never_needed
from csviz.models.base import ProbabilisticClassifier
from csviz.models.parameters import checked_choice, checked_count, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.response import Curves, Step
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.gaussians import Mixture
from csviz.runtime.rules.mixture import MixtureRule
from csviz.solvers.mixtures.descent import SmoothedCost, descend, descend_as_printed
from csviz.solvers.mixtures.distillation import Distillation, can_distil, descend_with_teacher, distil
from csviz.solvers.mixtures.em import MAX_AUTOMATIC_COMPONENTS, fit_class_mixtures

_MOST_COMPONENTS = 100
_MOST_COVARIANCE_CELLS = 5_000_000
_MOST_CALIBRATED_COLUMNS = 2  # with more, a few Gaussians are far too sure: see docs/methods.md


@dataclass(frozen=True)
class _Baseline:
    """All of a fit that does not depend on the costs."""

    rule: MixtureRule
    X: Floats  # scaled, and without the constant columns
    converged: bool


class CostSensitiveGMM(ProbabilisticClassifier):
    """A Gaussian mixture for each class, deciding by least risk (Mansjur, Fu and Juang, 2008).

    Parameters
    ----------
    cost : CostMatrix, optional
        Zero-one by default.
    n_components : int or "auto"
        Gaussians for each class; a class with few rows gets fewer. "auto" chooses for each class by BIC.
    covariance_type : "diag" or "full"
    training : "cost", "likelihood" or "paper"
        "likelihood" is the baseline, fitted by EM. "cost" starts there and moves the Gaussians to lower the cost.
        "paper" does so with the loss and the gradient descent as printed.
    teacher : bool
        Whether "cost" learns from a richer density of the same rows, where there are few enough rows and columns for
        that to help. Without a teacher it lowers the smoothed cost of the rows themselves; then, as after "paper",
        the posteriors and risks are decision scores, not calibrated probabilities and costs.
    random_state : int

    Attributes
    ----------
    history_ : list of Step
        The EM start, then each iteration of cost training.
    best_step_ : int
        The step kept: that of least real training cost; with a teacher, the last that it expects to cost no more than
        the baseline; for "paper", the last.
    is_calibrated : bool
        False where the posteriors are only decision scores: after training on the rows' own cost, and with more than
        two columns.
    converged_ : bool
    notes_ : list of str

    Examples
    --------
    >>> costs = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    >>> model = CostSensitiveGMM(costs).fit([[0], [1], [4], [5]], ["good", "good", "bad", "bad"])
    >>> model.predict([[0.5], [4.5]]).tolist()
    ['good', 'bad']
    """

    rule_type = MixtureRule
    varies_smoothly = True

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        n_components: int | str = 3,
        covariance_type: str = "diag",
        training: str = "cost",
        teacher: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.training = training
        self.teacher = teacher
        self.random_state = random_state

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Each Gaussian's class (a position in `classes_`), weight in it, mean and covariance, in X's own units."""
        check_is_fitted(self)
        return self.rule_.components()

    def at_step(self, step: int) -> Self:
        """A fitted copy with the parameters of `history_[step]`."""
        check_is_fitted(self)
        earlier = copy(self)
        earlier.rule_ = replace(self.rule_, **plain(self.history_[step].state))
        return earlier

    def curves(self) -> Curves:
        smoothed, real = self.cost_scale_ * np.array([(step.objective, step.check) for step in self.history_]).T
        name = "printed loss" if self.training == "paper" else "smoothed, with penalty"
        names = ("disagreement with the teacher", "expected by the teacher") if self.rule_.taught else (name, "real")
        return Curves(names, smoothed, real, self.best_step_, True)

    @property
    def is_calibrated(self) -> bool:  # type: ignore[override]
        are_posteriors = self.training == "likelihood" or (hasattr(self, "rule_") and self.rule_.taught)
        return are_posteriors and getattr(self, "n_features_in_", 0) <= _MOST_CALIBRATED_COLUMNS

    @property
    def trains_on_costs(self) -> bool:  # type: ignore[override]
        return self.training != "likelihood"

    def effort(self) -> float:
        return max(1.0, len(self.actions_) * self.n_features_in_ / 40)

    def restore_state(self, state: Any) -> None:
        super().restore_state(state)
        require(np.isin(self.rule_.owners, range(len(self.classes_))).all(), "A saved Gaussian belongs to no class.")
        self.history_: list[Step] = []
        self.best_step_ = 0

    def _fit(self, training: TrainingSet) -> None:
        checked_choice("training", self.training, ("cost", "likelihood", "paper"))
        if not isinstance(self.teacher, bool | np.bool_):
            raise InputError(f"teacher must be True or False; got {self.teacher!r}.")
        settings = self._baseline_settings(training.X)
        baseline = training.rows.cached(_fit_baseline, *settings, maxsize=6)
        self.rule_, self.best_step_, self.converged_, self.history_ = baseline.rule, 0, False, []
        start, costs = baseline.rule.mixture, training.costs[..., ~never_needed(training.costs), :]
        wants_teacher = self.teacher and self.training == "cost"
        if wants_teacher and (lesson := training.rows.cached(_prepare_lesson, *settings, maxsize=6)):
            self.rule_ = replace(self.rule_, taught=True)
            descend_with_teacher(start, lesson, baseline.X, training.weights, costs, self._record)
            self.converged_ = True
        else:
            loss = SmoothedCost(start, baseline.X, training.y, training.weights, costs, self.training == "paper")
            self.converged_ = self._descend(baseline, loss)
        self.notes_ = self._notes()

    def _descend(self, baseline: _Baseline, loss: SmoothedCost) -> bool:
        start = baseline.rule.mixture
        if self.training == "likelihood":
            found = loss(start)
            self._record(start, found.smoothed, found.real)
            return baseline.converged
        return (descend_as_printed if self.training == "paper" else descend)(start, loss, self._record)

    def _baseline_settings(self, X: Floats) -> tuple[int | None, bool, int]:
        automatic, seed = self.n_components == "auto", checked_seed(self.random_state)
        count = (
            None
            if automatic
            else checked_count('n_components, unless it is "auto",', self.n_components, _MOST_COMPONENTS)
        )
        full = checked_choice("covariance_type", self.covariance_type, ("diag", "full")) == "full"
        cells = len(self.classes_) * (count or MAX_AUTOMATIC_COMPONENTS) * X.shape[1] ** 2
        if full and cells > _MOST_COVARIANCE_CELLS:
            raise InputError(
                f"Full covariances of {X.shape[1]:,} columns are too large to fit. "
                'Use covariance_type="diag", or fewer columns or components.'
            )
        return count, full, seed

    def _record(self, mixture: Mixture, objective: float, real: float) -> None:
        # A new list each time, so that the copies offered on the way stay as they were.
        self.history_ = [*self.history_, Step(len(self.history_), objective, real, mixture)]
        # A taught step need only beat the baseline, so that near costs give near models.
        to_beat = self.history_[0 if self.rule_.taught else self.best_step_].check
        if self.training == "paper" or real <= to_beat * (1 + 1e-12):
            self.rule_, self.best_step_ = replace(self.rule_, **plain(mixture)), len(self.history_) - 1
        progress.report("Lowering the training cost")
        progress.offer(lambda: copy(self))

    def _notes(self) -> list[str]:
        counts = np.bincount(self.rule_.owners, minlength=len(self.classes_))
        notes = []
        if self.n_components == "auto":
            notes.append(f"Components chosen for the classes: {', '.join(map(str, counts))}.")
        elif (short := (counts > 0) & (counts < int(self.n_components))).any():
            notes.append(f"Too few distinct rows for {self.n_components} components: {listed(self.classes_[short])}.")
        if len(self.history_) > 1 and self.best_step_ == 0:
            notes.append("Cost training did not lower the training cost, so the baseline is kept.")
        if not self.converged_:
            notes.append("Training stopped before it had settled.")
        return notes


def _fit_baseline(rows: Rows, count: int | None, full: bool, seed: int) -> _Baseline:
    scaler = fit_scaler(rows.X, rows.weights, "standard")
    scaled = scaler.transform(rows.X)
    used = np.flatnonzero(np.ptp(scaled, axis=0))
    mixture, converged = fit_class_mixtures(scaled[:, used], rows.y, rows.weights, count, full, seed)
    return _Baseline(MixtureRule(scaler, used, **plain(mixture)), scaled[:, used], converged)


def _prepare_lesson(rows: Rows, count: int | None, full: bool, seed: int) -> Distillation | None:
    baseline = rows.cached(_fit_baseline, count, full, seed, maxsize=6)
    if not can_distil(baseline.X, rows.y, rows.weights):
        return None
    return distil(baseline.rule.mixture, baseline.X, rows.y, rows.weights, len(rows.classes), seed)
