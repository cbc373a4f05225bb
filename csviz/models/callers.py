"""Which of scikit-learn's tools is using an estimator.

A few of them assume what is not so here, and offer no hook by which an estimator could tell them. Only their public
names are looked for, and if one changes, that tool merely goes back to its own, less helpful, error.
"""

import inspect

from csviz.common.errors import InputError

_IN_ENSEMBLE = "Use it there without them, and wrap the ensemble in csviz.LeastCostClassifier(ensemble, costs)."
# The tools that take every decision for a class, and what to do instead.
_CLASSES_ONLY = {
    "BaggingClassifier": _IN_ENSEMBLE,
    "StackingClassifier": _IN_ENSEMBLE,
    "VotingClassifier": _IN_ENSEMBLE,
    "DecisionBoundaryDisplay": "Draw it with csviz.plot(model, X, y).",
}


def refuse_tools_that_take_only_classes() -> None:
    """For an estimator that has extra actions, and is asked to decide."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        tool = frame.f_code.co_qualname.partition(".")[0]
        if tool in _CLASSES_ONLY and frame.f_globals.get("__name__", "").startswith("sklearn."):
            raise InputError(f"{tool} knows only classes, and this model has extra actions. {_CLASSES_ONLY[tool]}")


def is_read_by_a_column_selector() -> bool:
    """For a property: whether `SelectFromModel`, `RFE` or their like is reading it."""
    here = inspect.currentframe()
    reader = here and here.f_back and here.f_back.f_back
    return reader is not None and reader.f_globals.get("__name__", "").startswith("sklearn.feature_selection")
