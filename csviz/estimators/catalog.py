"""Which estimator class belongs to which model. Importing this module does not load scikit-learn."""

from pkgutil import resolve_name
from typing import Any

from csviz.common.errors import InputError
from csviz.costs.matrix import CostMatrix
from csviz.models.catalog import model_kind
from csviz.models.fitted import ModelSpec
from csviz.models.kind import ModelKind

_ESTIMATORS = {
    "adversarial": "csviz.estimators.classifiers:AdversarialClassifier",
    "blend": "csviz.estimators.classifiers:BlendClassifier",
    "gmm": "csviz.estimators.classifiers:CostSensitiveGMM",
    "gmm-baseline": "csviz.estimators.classifiers:CostSensitiveGMM",
    "scorecard": "csviz.estimators.readable:ScorecardClassifier",
    "tree": "csviz.estimators.readable:CostTreeClassifier",
    "logistic": "csviz.estimators.peers:LogisticPlugIn",
    "svm": "csviz.estimators.peers:SVMPlugIn",
    "forest": "csviz.estimators.peers:ForestPlugIn",
    "cost-blind": "csviz.estimators.peers:CostBlind",
    "reweighted": "csviz.estimators.peers:Reweighted",
    "metacost": "csviz.estimators.peers:MetaCost",
    "boosting": "csviz.estimators.peers:GuessAverseBoosting",
    "csovo": "csviz.estimators.peers:CSOVO",
    "csova": "csviz.estimators.peers:CSOVA",
    "structured-svm": "csviz.estimators.peers:StructuredSVM",
    "scores": "csviz.estimators.external:ScoreClassifier",
}


def make_estimator(name: str, /, cost: CostMatrix | None = None, **parameters: Any) -> Any:
    """Return the unfitted estimator of the model called `name`."""
    spec = ModelSpec.of(model_kind(name), cost, **parameters)
    if name not in _ESTIMATORS:
        raise InputError(f"The model {name!r} has no scikit-learn estimator.")
    estimator_type = resolve_name(_ESTIMATORS[name])
    return estimator_type(cost=cost, **spec.parameters)


def kind_of(estimator: object) -> ModelKind | None:
    """Return the first model whose estimator is exactly of this object's class, or None."""
    path = f"{type(estimator).__module__}:{type(estimator).__name__}"
    for name, known_path in _ESTIMATORS.items():
        if known_path == path:
            return model_kind(name)
    return None
