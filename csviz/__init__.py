"""See and control what a classifier's mistakes cost. The names in `__all__` are the public Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "1.3.0"

if TYPE_CHECKING:
    from csviz.constraints.limit import Limit
    from csviz.costs.matrix import CostMatrix
    from csviz.estimators.classifiers import AdversarialClassifier, BlendClassifier, CostSensitiveGMM
    from csviz.estimators.cost_search import CostSearch
    from csviz.estimators.external import LeastCostClassifier
    from csviz.estimators.readable import CostTreeClassifier, ScorecardClassifier
    from csviz.estimators.scoring import cost_scorer
    from csviz.gui.explore import explore
    from csviz.readers.loading import read_data
    from csviz.scripting.plot import plot
    from csviz.scripting.run_experiment import run_experiment
    from csviz.solvers.games import solve_games
    from csviz.storage.model_file import load_model, save_model

# Names load on first use, so that the window can show before scikit-learn is imported.
_HOMES = {
    "AdversarialClassifier": "estimators.classifiers",
    "BlendClassifier": "estimators.classifiers",
    "CostMatrix": "costs.matrix",
    "CostSearch": "estimators.cost_search",
    "CostSensitiveGMM": "estimators.classifiers",
    "CostTreeClassifier": "estimators.readable",
    "LeastCostClassifier": "estimators.external",
    "Limit": "constraints.limit",
    "ScorecardClassifier": "estimators.readable",
    "cost_scorer": "estimators.scoring",
    "explore": "gui.explore",
    "load_model": "storage.model_file",
    "plot": "scripting.plot",
    "read_data": "readers.loading",
    "run_experiment": "scripting.run_experiment",
    "save_model": "storage.model_file",
    "solve_games": "solvers.games",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'csviz' has no attribute {name!r}")
    return getattr(import_module(f"csviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
