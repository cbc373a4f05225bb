"""The Gaussian mixture that is trained to lower the cost of its decisions."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from csviz.common import progress
from csviz.common.arrays import Bools, Floats, fingerprint
from csviz.common.errors import InputError
from csviz.common.memo import remembered
from csviz.common.text import listed
from csviz.costs.matrix import CostMatrix
from csviz.costs.normal_form import never_needed
from csviz.models.base import CostSensitiveClassifier, TrainingSet
from csviz.models.least_risk import least_risk
from csviz.models.parameters import checked_choice, checked_count, checked_seed
from csviz.models.parts.scaling import Scaler
from csviz.models.response import Curves, Response, Step
from csviz.models.state import stored, stored_array
from csviz.solvers.em import MOST_AUTOMATIC_COMPONENTS, fit_classes
from csviz.solvers.gaussians import Mixture
from csviz.solvers.mixture_descent import SmoothedCost, descend, descend_as_printed
from csviz.solvers.threads import one_blas_thread

_MOST_COMPONENTS = 100
_MOST_COVARIANCE_CELLS = 5_000_000
_LARGEST_STORED = 1e50


@dataclass(frozen=True)
class _Baseline:
    """All of a fit that does not depend on the costs."""

    scaler: Scaler
    used_columns: Bools
    X: Floats
    mixture: Mixture
    converged: bool


class CostSensitiveGMM(CostSensitiveClassifier):
    """A Gaussian mixture for each class, deciding by least risk (Mansjur, Fu and Juang, 2008).

    Parameters
    ----------
    cost : CostMatrix, optional
        Zero-one by default.
    n_components : int or "auto"
        Gaussians for each class; a class with few rows gets fewer. "auto" chooses for each class by BIC.
    covariance_type : "diag" or "full"
    training : "cost", "likelihood" or "paper"
        "likelihood" is the baseline, fitted by EM. "cost" starts there and lowers a smoothed training cost.
        "paper" does so with the loss and the gradient descent as printed. After either, the posteriors and risks
        are decision scores, not calibrated probabilities and costs.
    random_state : int

    Attributes
    ----------
    history_ : list of Step
        The EM start, then each iteration of cost training.
    best_step_ : int
        The step kept: that of least real training cost, or for "paper" the last.
    converged_ : bool
    notes_ : list of str
    """

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        n_components: int | str = 3,
        covariance_type: str = "diag",
        training: str = "cost",
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.training = training
        self.random_state = random_state

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The posteriors, (rows, classes)."""
        return self._posteriors(self._checked_features(X))

    def risk(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Floats:
        """Each action's expected cost under the posteriors, (rows, actions), in the user's units."""
        return np.asarray(self.respond(X, row_costs).risk)

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Each Gaussian's class (a position in `classes_`), weight in it, mean and covariance, in X's own units."""
        check_is_fitted(self)
        mixture, used = self.mixture_, self.used_columns_
        centre, spread = self.scaler_.centre, self.scaler_.spread
        means, covariances = np.zeros((len(mixture.owners), len(used))), mixture.covariances
        means[:, used] = mixture.means
        lift = np.eye(len(used))[:, used] * spread[:, None]
        found = []
        for owner in np.unique(mixture.owners):
            own = np.flatnonzero(mixture.owners == owner)
            for at, weight in zip(own, softmax(mixture.log_weights[own]), strict=True):
                found.append((int(owner), float(weight), centre + spread * means[at], lift @ covariances[at] @ lift.T))
        return found

    def at_step(self, step: int) -> Self:
        """A fitted copy with the parameters of `history_[step]`."""
        check_is_fitted(self)
        earlier = copy(self)
        earlier.mixture_ = self.history_[step].state
        return earlier

    def curves(self) -> Curves:
        smoothed, real = self.cost_scale_ * np.array([(step.objective, step.check) for step in self.history_]).T
        name = "printed loss" if self.training == "paper" else "smoothed, with penalty"
        return Curves((name, "real"), smoothed, real, self.best_step_, True)

    @property
    def is_calibrated(self) -> bool:
        return self.training == "likelihood"

    def to_state(self) -> dict[str, Any]:
        """What the model file holds beyond the base class's attributes."""
        return {
            "scaler": self.scaler_.to_state(),
            "used_columns": np.flatnonzero(self.used_columns_),
            "owners": self.mixture_.owners,
            "log_weights": self.mixture_.log_weights,
            "means": self.mixture_.means,
            "whiteners": self.mixture_.whiteners,
            "converged": self.converged_,
        }

    def restore_state(self, state: Mapping[str, Any]) -> None:
        """Undo `to_state`. `classes_` and `n_features_in_` must be set first."""
        scaler = Scaler.from_state(stored(state, "scaler"))
        columns = _stored_positions(state, "used_columns", self.n_features_in_)
        owners = _stored_positions(state, "owners", len(self.classes_))
        if len(scaler.centre) != self.n_features_in_ or (np.diff(columns) <= 0).any() or not len(owners):
            raise InputError("The saved model's columns or components do not match the rest of the model.")
        shape = (len(owners), len(columns))
        full = self.covariance_type == "full"
        whiteners = _stored_numbers(state, "whiteners", (*shape, len(columns)) if full else shape)
        widths = np.diagonal(whiteners, axis1=1, axis2=2) if full else whiteners
        if (widths < 1 / _LARGEST_STORED).any() or (full and np.triu(whiteners, 1).any()):
            raise InputError("The saved model's 'whiteners' must be lower triangular, with a positive diagonal.")
        log_weights, means = _stored_numbers(state, "log_weights", shape[:1]), _stored_numbers(state, "means", shape)
        self.scaler_, self.used_columns_ = scaler, np.isin(np.arange(self.n_features_in_), columns)
        self._begin(Mixture(owners.astype(np.intp), log_weights, means, whiteners))
        self.converged_ = stored(state, "converged") is True

    @one_blas_thread()
    def _fit(self, training: TrainingSet) -> None:
        checked_choice("training", self.training, ("cost", "likelihood", "paper"))
        baseline = self._baseline(training)
        self.scaler_, self.used_columns_ = baseline.scaler, baseline.used_columns
        self._begin(baseline.mixture)
        costs = training.costs[..., ~never_needed(training.costs), :]
        loss = SmoothedCost(baseline.mixture, baseline.X, training.y, training.weights, costs, self.training == "paper")
        if self.training == "likelihood":
            found = loss(baseline.mixture)
            self._record(baseline.mixture, found.smoothed, found.real)
            self.converged_ = baseline.converged
        else:
            method = descend_as_printed if self.training == "paper" else descend
            self.converged_ = method(baseline.mixture, loss, self._record)
        self.notes_ = self._notes()

    def _baseline(self, training: TrainingSet) -> _Baseline:
        automatic, seed = self.n_components == "auto", checked_seed(self.random_state)
        count = (
            None
            if automatic
            else checked_count('n_components, unless it is "auto",', self.n_components, _MOST_COMPONENTS)
        )
        full = checked_choice("covariance_type", self.covariance_type, ("diag", "full")) == "full"
        X, y, weights = training.X, training.y, training.weights
        cells = len(self.classes_) * (count or MOST_AUTOMATIC_COMPONENTS) * X.shape[1] ** 2
        if full and cells > _MOST_COVARIANCE_CELLS:
            raise InputError(
                f"Full covariances of {X.shape[1]:,} columns are too large to fit. "
                'Use covariance_type="diag", or fewer columns or components.'
            )

        def fit() -> _Baseline:
            scaler = Scaler.fit(X, weights, "standard")
            scaled = scaler.transform(X)
            used = np.ptp(scaled, axis=0) > 0
            scaled = scaled[:, used]
            return _Baseline(scaler, used, scaled, *fit_classes(scaled, y, weights, count, full, seed))

        return remembered("mixture baseline", lambda: fingerprint(X, y, weights, count, full, seed), fit, keep=6)

    def _begin(self, mixture: Mixture) -> None:
        self.mixture_, self.best_step_, self.converged_ = mixture, 0, False
        self.history_: list[Step] = []
        self.notes_ = []

    def _record(self, mixture: Mixture, objective: float, real: float) -> None:
        # A new list each time, so that the copies offered on the way stay as they were.
        self.history_ = [*self.history_, Step(len(self.history_), objective, real, mixture)]
        if self.training == "paper" or real <= self.history_[self.best_step_].check * (1 + 1e-12):
            self.mixture_, self.best_step_ = mixture, len(self.history_) - 1
        progress.report("Lowering the training cost")
        progress.offer(lambda: copy(self))

    def _notes(self) -> list[str]:
        counts = np.bincount(self.mixture_.owners, minlength=len(self.classes_))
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

    @one_blas_thread()
    def _posteriors(self, X: Floats) -> Floats:
        scaled = self.scaler_.transform(X)
        used = scaled if self.used_columns_.all() else scaled[:, self.used_columns_]
        return self.mixture_.posteriors(used, len(self.classes_)).T

    def _respond(self, X: Floats, costs: Floats) -> Response:
        return least_risk(self._posteriors(X), costs, self.cost_scale_)


def _stored_numbers(state: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> Floats:
    if 0 in shape:  # every column was constant, and an empty array's shape does not survive a file
        return np.zeros(shape)
    values = stored_array(state, name, *shape)
    if np.abs(values).max() > _LARGEST_STORED:
        raise InputError(f"The saved model's {name!r} must be at most {_LARGEST_STORED:g} in size.")
    return values


def _stored_positions(state: Mapping[str, Any], name: str, limit: int) -> Floats:
    values = stored_array(state, name, None)
    if not np.isin(values, np.arange(limit)).all():
        raise InputError(f"The saved model's {name!r} must be whole numbers below {limit}.")
    return values
