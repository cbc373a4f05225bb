"""From each version of a stored format to the next. Adding a function to a tuple here raises that format's version.

Content has not been checked yet, so whatever has the wrong form is left for the reader to refuse.
"""

from typing import Any

from csviz.constraints.limit import DEFAULT_CONFIDENCE
from csviz.models.catalog import MODELS
from csviz.storage.container import Migration

Content = dict[str, Any]


def _model_to_2(content: Content) -> Content:
    return content | {"parameters": _as_they_were(content.get("model"), content.get("parameters"))}


def _experiment_to_2(content: Content) -> Content:
    """Return a version 1 experiment as version 2. Whatever it left to a default takes today's."""
    return content


def _as_they_were(model: Any, parameters: Any) -> Any:
    kind = MODELS.get(str(model))
    return {**kind.former_defaults, **parameters} if kind and isinstance(parameters, dict) else parameters


def _model_to_3(content: Content) -> Content:
    """Return a version 2 model as version 3. It knows no decimal mark, and goes on deciding rows with blank cells."""
    table = content.get("table")
    if not isinstance(table, dict):
        return content
    notation = {"decimal": None, "fills_blanks": True}
    return content | {"table": table | {"notation": notation}}


def _experiment_to_3(content: Content) -> Content:
    """Return a version 2 experiment as version 3, in which every new key has a default."""
    pins = content.get("pins")
    datasets = content.get("datasets")
    cost_files = content.get("cost_files", [])
    if isinstance(cost_files, list):
        cost_files = [{"path": path, "holds_costs": True} for path in cost_files]
    return content | {
        "input_files": cost_files,
        "datasets": list(map(_with_unknown_notation, datasets)) if isinstance(datasets, list) else datasets,
        "experiment": _with_its_confidence(content.get("experiment")),
        "pins": list(map(_with_its_confidence, pins)) if isinstance(pins, list) else pins,
    }


def _with_unknown_notation(dataset: Any) -> Any:
    """Mark rows that came from a file as not saying which decimal mark it used, since version 2 did not record that."""
    if not isinstance(dataset, dict) or dataset.get("source") is None:
        return dataset
    return {"notation": {"decimal": None}} | dataset


def _with_its_confidence(experiment: Any) -> Any:
    """Keep the confidence of an experiment that has limits. Without any, the old default gives way to the new one."""
    if not isinstance(experiment, dict):
        return experiment
    confidence = experiment.get("confidence")
    if confidence is None and not experiment.get("limits"):
        confidence = DEFAULT_CONFIDENCE
    return experiment | {"confidence": confidence}


MODEL_MIGRATIONS: tuple[Migration, ...] = (_model_to_2, _model_to_3)
EXPERIMENT_MIGRATIONS: tuple[Migration, ...] = (_experiment_to_2, _experiment_to_3)
