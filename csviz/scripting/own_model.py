"""An estimator object as the model of an experiment."""

from dataclasses import replace
from typing import Any

from csviz.common.errors import InputError
from csviz.experiment.experiment import Experiment
from csviz.models.catalog import BROUGHT, kind_of


def with_estimator(experiment: Experiment, model: Any) -> Experiment:
    """One of csviz's own becomes that model with its settings. Any other is wrapped, with the experiment's costs."""
    import csviz

    if not hasattr(model, "fit") or not hasattr(model, "get_params") or isinstance(model, type):
        raise InputError(f"model must be a model's name, or an instance of a scikit-learn classifier; got {model!r}.")
    kind, given = kind_of(model), {"estimator": model}
    if kind or isinstance(model, csviz.LeastCostClassifier):
        given = {name: value for name, value in model.get_params(deep=False).items() if name != "cost"}
    name = kind.name if kind else next(one.name for one in BROUGHT.values() if one.reads == "table")
    return replace(experiment, model=name, settings={**experiment.settings, name: given})
