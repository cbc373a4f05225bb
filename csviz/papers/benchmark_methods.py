"""The methods in the benchmark, and how one of them is evaluated on one data set."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from csviz.common.arrays import Floats, Ints
from csviz.costs.matrix import CostMatrix
from csviz.costs.presets import random_costs
from csviz.estimators.catalog import make_estimator
from csviz.papers.output import Record

TASKS = 10  # the random cost matrices for each data set
REDUCTION_ROWS = 3000  # the most rows that CSOVO and CSOVA train on
GAP = 0.01  # the adversarial model's `tol`


@dataclass(frozen=True)
class Method:
    """A model with the settings under which it enters the benchmark."""

    title: str
    model: str | None  # None for gradient boosting, which is not in the table of models
    parameters: Mapping[str, Any] = field(default_factory=dict)
    free: tuple[str, ...] = ()  # the adversarial model's settings that cross-validation chooses
    paper_mean: float | None = None  # read from the paper's Fig. 8


METHODS = {
    "adversarial": Method("Adversarial, quadratic", "adversarial", {"tol": GAP}, free=("alpha",), paper_mean=0.0636),
    "boosting": Method("Boosting, GLL", "boosting", paper_mean=0.0648),
    "structured-svm": Method("Structured SVM", "structured-svm", paper_mean=0.0749),
    "csova": Method("CSOVA", "csova", {"max_rows": REDUCTION_ROWS}, paper_mean=0.0859),
    "csovo": Method("CSOVO", "csovo", {"max_rows": REDUCTION_ROWS}, paper_mean=0.1602),
    "boosting-gel": Method("Boosting, GEL", "boosting", {"loss": "gel"}),
    "blend": Method("Blend", "blend"),
    "adversarial-blend": Method("Adversarial, blend features", "adversarial", {"features": "blend"}),
    "adversarial-auto": Method(
        "Adversarial, any kernel", "adversarial", {"tol": GAP}, free=("features", "alpha", "scaling")
    ),
    "svm-auto": Method("SVM plug-in, any kernel", "svm", {"kernel": "auto", "scaling": "auto"}),
    "svm": Method("SVM plug-in, RBF", "svm"),
    "logistic": Method("Logistic plug-in", "logistic"),
    "forest": Method("Forest plug-in", "forest"),
    "gradient-boosting": Method("Gradient boosting plug-in", None),
    "metacost": Method("MetaCost", "metacost"),
    "reweighted": Method("Reweighted", "reweighted"),
    "gmm": Method("Mixture, cost-trained", "gmm", {"n_components": "auto", "covariance_type": "full"}),
    "cost-blind": Method("Cost-blind", "cost-blind"),
}


def try_method(name: str, X: Floats, y: Ints, test_rows: int, first_seed: int) -> Record:
    """Evaluate a method under each task's costs, on the last `test_rows` of `X` (n_rows, n_features) and `y`.

    Settings are chosen once, on the training rows, under the first task's costs. The record holds each task's test
    cost, the chosen settings, the number of fits that did not converge, and the CPU time.
    """
    from sklearn.exceptions import ConvergenceWarning

    method = METHODS[name]
    classes = range(y.max() + 1)
    start_time = time.process_time()
    X_train = X[:-test_rows]
    X_test = X[-test_rows:]
    y_train = y[:-test_rows]
    y_test = y[-test_rows:]
    tasks = [
        CostMatrix(random_costs(len(classes), first_seed + task), rows="predicted", classes=classes)
        for task in range(TASKS)
    ]
    estimator = make_estimator(method.model, **method.parameters) if method.model else _gradient_boosting()
    estimator.set_params(cost=tasks[0])
    chosen = {}
    costs = []
    n_unconverged = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # counted instead
        rows = estimator.checked_rows(X_train, y_train)
        if method.free:
            chosen = estimator.checked_spec(rows).choose_settings(
                rows, None, method.free, thorough="features" in method.free
            )
        for task in tasks:
            estimator.set_params(cost=task, **chosen).fit_rows(rows)
            chosen = {**estimator.chosen_, **chosen}
            costs.append(-estimator.score(X_test, y_test))
            n_unconverged += not estimator.converged_
    return {"costs": costs, "chosen": chosen, "unconverged": n_unconverged, "seconds": time.process_time() - start_time}


def _gradient_boosting() -> Any:
    """Return scikit-learn's boosting, calibrated, with leaves that suit small data and a penalty for rare classes."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    from csviz import LeastCostClassifier

    trees = HistGradientBoostingClassifier(min_samples_leaf=5, l2_regularization=1, max_features=0.5, random_state=0)
    return LeastCostClassifier(trees)
