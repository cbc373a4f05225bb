"""The comparison methods: other cost-sensitive learners, to judge csviz's own models by.

Each module holds fit functions. Their scikit-learn estimators are defined in `csviz.estimators.peers`, and are public
under this package, as in `from csviz.models.peers.svm import SVMPlugIn`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_estimators(module_name: str, *estimator_names: str) -> Callable[[str], Any]:
    """Return a module's `__getattr__` (PEP 562), which imports the named estimators on first use."""

    def get_estimator(name: str) -> Any:
        """Return the estimator of this name."""
        if name not in estimator_names:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        return getattr(import_module("csviz.estimators.peers"), name)

    return get_estimator
