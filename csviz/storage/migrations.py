"""What files from earlier releases need: chiefly, the migrations from each version of a format to the next.

Adding a function to `MODEL_MIGRATIONS` or `EXPERIMENT_MIGRATIONS` raises that format's version. A migration gets
content that has not been checked yet, so it leaves whatever has the wrong form for the reader to refuse.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from csviz.constraints.limit import DEFAULT_CONFIDENCE
from csviz.storage.container import Migration
from csviz.storage.outputs import ProtectedFile

Content = dict[str, Any]

# By model, the defaults that have changed since version 1, whose files omit them from the parameters.
_VERSION_1_DEFAULTS = {"gmm": {"teacher": False}}
# The layers of a map that version 1 had no switch for.
_VERSION_1_FIXED_LAYERS = ("far", "gaussians", "rings", "unsure")
_FIRST_VERSION_WITH_FITS = 3


def _with_all_actions(value: Any) -> Any:
    """Give `actions` to each cost sheet and model, at any depth. Version 3 listed only those after the classes."""
    if isinstance(value, list):
        return [_with_all_actions(item) for item in value]
    if not isinstance(value, dict):
        return value
    migrated = {key: _with_all_actions(item) for key, item in value.items()}
    if isinstance(value.get("classes"), list) and isinstance(value.get("extra_actions"), list):
        migrated["actions"] = value["classes"] + migrated.pop("extra_actions")
    return migrated


# Model files


def _model_to_2(content: Content) -> Content:
    """Return a version 1 model as version 2, with the parameters that it left to the defaults of its time."""
    parameters = content.get("parameters")
    if not isinstance(parameters, dict):
        return content
    defaults = _VERSION_1_DEFAULTS.get(str(content.get("model")), {})
    return content | {"parameters": defaults | parameters}


def _model_to_3(content: Content) -> Content:
    """Return a version 2 model as version 3. It knows no decimal mark, and goes on deciding rows with blank cells."""
    table = content.get("table")
    if not isinstance(table, dict):
        return content
    notation = {"decimal": None, "fills_blanks": True}
    return content | {"table": table | {"notation": notation}}


def _model_to_4(content: Content) -> Content:
    """Return a version 3 model as version 4, which lists all its actions. Every other new key has a default."""
    return _with_all_actions(content)


MODEL_MIGRATIONS: tuple[Migration, ...] = (_model_to_2, _model_to_3, _model_to_4)


# Experiment files


def _experiment_to_2(content: Content) -> Content:
    """Return a version 1 experiment as version 2, whose view has a list of layers in place of two switches.

    Whatever setting it left to a default takes today's.
    """
    view = content.get("view")
    if not isinstance(view, dict) or "layers" in view:
        return content
    switches = {"bayes": view.get("bayes", False), "before": view.get("ghost", True)}
    layers = [name for name, is_on in switches.items() if is_on]
    return content | {"view": view | {"layers": [*layers, *_VERSION_1_FIXED_LAYERS]}}


def _experiment_to_3(content: Content) -> Content:
    """Return a version 2 experiment as version 3, in which every other new key has a default."""
    input_files = content.get("cost_files", [])
    if isinstance(input_files, list):
        input_files = [{"path": path, "holds_costs": True} for path in input_files]
    datasets = content.get("datasets")
    if isinstance(datasets, list):
        datasets = [_with_unknown_notation(dataset) for dataset in datasets]
    pins = content.get("pins")
    if isinstance(pins, list):
        pins = [_with_explicit_confidence(pin) for pin in pins]
    experiment = _with_explicit_confidence(content.get("experiment"))
    return content | {"input_files": input_files, "datasets": datasets, "experiment": experiment, "pins": pins}


def _with_unknown_notation(dataset: Any) -> Any:
    """Mark rows that came from a file as not saying which decimal mark it used, since version 2 did not record that."""
    if not isinstance(dataset, dict) or dataset.get("source") is None:
        return dataset
    return {"notation": {"decimal": None}} | dataset


def _with_explicit_confidence(experiment: Any) -> Any:
    """Keep the confidence of an experiment that has limits. Without any, the old default gives way to the new one."""
    if not isinstance(experiment, dict):
        return experiment
    confidence = experiment.get("confidence")
    if confidence is None and not experiment.get("limits"):
        confidence = DEFAULT_CONFIDENCE
    return experiment | {"confidence": confidence}


def _experiment_to_4(content: Content) -> Content:
    """Return a version 3 experiment as version 4, which lists all its actions. Every other new key has a default."""
    return _with_all_actions(content)


EXPERIMENT_MIGRATIONS: tuple[Migration, ...] = (_experiment_to_2, _experiment_to_3, _experiment_to_4)


def notes_on_experiment_version(version: int) -> tuple[str, ...]:
    """Return what the user should be told on opening an experiment file of this version."""
    if version >= _FIRST_VERSION_WITH_FITS:
        return ()
    return (
        "This experiment was saved by an earlier release, without its fitted model. It is trained by today's methods, "
        "so its numbers may differ from those seen then. Saving it again stores the fit.",
    )


def find_moved_inputs(files: Iterable[ProtectedFile], folder: Path) -> list[ProtectedFile]:
    """Find the inputs of an older experiment, which knows only their paths, if they moved to `folder` along with it.

    Each is looked for under ever shorter endings of its path: `old/data/a.csv`, `data/a.csv` and `a.csv`.
    """
    found = []
    for file in files:
        parts = Path(file.path).parts
        for start in range(len(parts)):
            candidate = folder.joinpath(*parts[start:])
            if os.path.isfile(candidate):  # noqa: PTH113 (unlike Path.is_file, it never raises)
                found.append(ProtectedFile.at(candidate, holds_costs=file.holds_costs))
    return list(dict.fromkeys(found))
