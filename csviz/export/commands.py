"""A shell command, or a few lines of Python, that reproduces a result.

The options are checked before they are offered: the files that they name are read, to see that they lead to the same
experiment. Where no options do, the text runs the saved experiment file instead.
"""

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING, asdict, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import ReadOptions, Recipe, Source
from csviz.data.generators import GENERATORS
from csviz.evaluation.comparison_results import Comparison, Plan
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.export.table_formats import csv_line
from csviz.export.tables import cost_rows
from csviz.scripting.edits import split_options
from csviz.scripting.options import all_options
from csviz.scripting.request import given_options, open_request
from csviz.storage.experiment_file import load_experiment
from csviz.studies.results import Study

# Pasted into a terminal, these would act before the shell saw any quotes.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# No quoting is safe from both cmd and PowerShell for these.
_UNQUOTABLE_ON_WINDOWS = re.compile(r'["“”„$`!\r\n]|%.*%|\\$')
_MAX_WINDOWS_COMMAND_LENGTH = 8000  # cmd's limit


class _NeedsExperimentFile(Exception):
    """No options can express the experiment, so only its file can. The message says why, as a clause."""


def as_command(result: Result, experiment_path: PathLike | None = None, *, windows: bool = os.name == "nt") -> str:
    """Return one line that reproduces a result, for a POSIX shell or, with `windows`, for cmd and PowerShell.

    `experiment_path` is where the experiment is saved. Raise `InputError` if that is needed but missing or out of date.
    """
    try:
        options = _options_for(_with_chosen_settings(result))
        return _command_line(["train", *_option_words(options)], windows)
    except _NeedsExperimentFile as reason:
        path = _saved_experiment_path(result, experiment_path, reason)
    with suppress(_NeedsExperimentFile):
        return _command_line(["run", path], windows)
    raise InputError(f"A command cannot safely quote {path}. Save the experiment under a plainer name.")


def as_python(result: Result, experiment_path: PathLike | None = None) -> str:
    """Return a script that reproduces a result. `experiment_path` is as in `as_command`."""
    try:
        options = _options_for(_with_chosen_settings(result))
    except _NeedsExperimentFile as reason:
        options = {"data": _saved_experiment_path(result, experiment_path, reason)}
    arguments = [repr(options.pop("data"))] if "data" in options else []
    for name, value in options.items():
        if name == "cost_lines":
            lines = "".join(f"        {line!r},\n" for line in value)
            arguments.append(f"{name}=[\n{lines}    ]")
        else:
            arguments.append(f"{name}={_as_builtin(name, value)!r}")
    argument_lines = "".join(f"    {argument},\n" for argument in arguments)
    part = result.part("test")
    return (
        f"import csviz\n\nrun = csviz.run_experiment(\n{argument_lines})\n"
        f"print(run.summary[{part!r}])  # the confusion matrix is [predicted][actual]\n"
    )


def comparison_command(comparison: Comparison, *, windows: bool = os.name == "nt") -> str:
    """Return one line that repeats a comparison, with each model's own settings."""
    return _compare_command(comparison.experiment, comparison.plan, [], windows)


def study_command(study: Study, *, windows: bool = os.name == "nt") -> str:
    """Return one line that repeats a study, with each model's own settings."""
    words = ["--vary", study.plan.vary]
    if study.variation.subject:
        words.append(f"--of={study.variation.subject}")
    if study.plan.values:
        words.append(f"--values={','.join(map(repr, study.plan.values))}")
    return _compare_command(study.experiment, study.plan.comparison, words, windows)


def _compare_command(experiment: Experiment, plan: Plan, study_words: list[str], windows: bool) -> str:
    """Return the `compare` command for an experiment and a plan."""
    plan_words = study_words.copy()
    plan_flags = {"--models": ",".join(plan.models), "--repeats": plan.repeats, "--random-costs": plan.random_costs}
    for flag, value in plan_flags.items():
        if value:
            plan_words += [flag, str(value)]
    settings = {
        f"{model}.{name}": value for model in plan.models for name, value in experiment.settings.get(model, {}).items()
    }
    try:
        # Each split of a comparison chooses its settings afresh, so no earlier choice needs naming.
        options = _options_for(replace(experiment, model="adversarial", settings={}, tuning_costs=None))
        options |= {"model": None, "settings": settings}
        return _command_line(["compare", *_option_words(options), *plan_words], windows)
    except _NeedsExperimentFile as reason:
        command = _command_line(["compare", "FILE", *plan_words], windows)
        raise InputError(f"Save the experiment as FILE, and run `{command}`: {reason}.") from None


# From an experiment to options


def _with_chosen_settings(result: Result) -> Experiment:
    """Return the result's experiment, with the settings that were chosen automatically now given.

    They may have been chosen under earlier costs, so choosing again could differ. With one split, naming them is exact.
    """
    experiment = result.experiment
    if not experiment.settings_to_tune:
        return experiment
    if experiment.split.kind != "folds" or experiment.data.test_rows:
        settings = {experiment.model: {**experiment.parameters, **result.chosen}}
        return replace(experiment, settings=settings, tuning_costs=None)
    if experiment.tuning_costs and experiment.tuning_costs.cells != experiment.costs.cells:
        raise _NeedsExperimentFile("each fold chose its settings under earlier costs")
    return experiment


def _options_for(experiment: Experiment) -> dict[str, Any]:
    """Return the keywords with which `run_experiment` runs the same experiment, after checking that it does."""
    if not experiment.kind.savable:
        raise InputError("No command can name your own model. In your script, pass it to run_experiment as model=.")
    costs = cost_rows(replace(experiment.costs, unit=""), exact=True)
    options = _non_default_fields(experiment) | _data_options(experiment)
    options["cost_lines"] = [csv_line(row) for row in costs]
    options |= {name: option.value(experiment) for name, option in all_options().items() if option.value}
    # The features are named only if reading the data would not choose the same ones.
    for attempt in (options, options | {"features": experiment.data.features}):
        with suppress(InputError):
            document = open_request(attempt)[0]
            if _gives_same_numbers(document.experiment, experiment):
                return given_options(attempt)
    raise _NeedsExperimentFile(
        "its data file has moved or changed, a class was renamed, or a name cannot be typed exactly"
    )


def _data_options(experiment: Experiment) -> dict[str, Any]:
    """Return the options that generate or read the experiment's rows."""
    origin = experiment.data.origin
    if isinstance(origin, Recipe):
        defaults = asdict(Recipe(classes=GENERATORS[origin.generator].default_classes))
        recipe = {
            name: value for name, value in asdict(origin).items() if name == "generator" or value != defaults[name]
        }
        return {"data": None, "generate": recipe}
    if not isinstance(origin, Source):
        raise _NeedsExperimentFile("its rows were pasted or edited")
    return {
        "label": experiment.data.label,
        **_non_default_fields(origin.options),
        "data": _absolute(origin.path),
        "test": _absolute(origin.test_path) if origin.test_path else None,
    }


def _non_default_fields(instance: Experiment | ReadOptions) -> dict[str, Any]:
    """Return the fields of a dataclass that differ from their defaults, or that have none."""
    changed = {}
    for field in fields(instance):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        value = getattr(instance, field.name)
        if value != default:
            changed[field.name] = value
    return changed


def _saved_experiment_path(result: Result, path: PathLike | None, reason: _NeedsExperimentFile) -> str:
    """Return `path` in full if the result's experiment is saved there, or else raise `InputError` with `reason`."""
    with suppress(InputError):
        if path is not None and _gives_same_numbers(load_experiment(path).experiment, result.experiment):
            return _absolute(path)
    raise InputError(f"Save the experiment first: {reason}, so only its file can remake this result.")


def _gives_same_numbers(first: Experiment, second: Experiment) -> bool:
    """Return whether two experiments differ only in what their numbers cannot depend on."""
    return _effective_fields(first) == _effective_fields(second)


def _effective_fields(experiment: Experiment) -> dict[str, Any]:
    """Return an experiment's fields, each reduced to what the numbers can depend on.

    It starts from all the fields, so that a new one which no option states is never dropped unnoticed.
    """
    all_fields = {field.name: getattr(experiment, field.name) for field in fields(experiment)}
    tuning_costs = experiment.tuning_costs or experiment.costs
    return all_fields | {
        "data": experiment.data.key,
        "split": split_options(experiment),
        "settings": dict(experiment.parameters),
        "costs_are_features": experiment.features,
        "tuning_costs": tuning_costs.cells if experiment.settings_to_tune else None,
        "confidence": experiment.confidence if experiment.limits else None,
        "tune_features": experiment.implied_settings,
        "colours": None,
        "former_names": None,
    }


def _absolute(path: PathLike) -> str:
    """Return a path that works from any folder."""
    return str(Path(path).absolute())


# From options to text


def _option_words(options: Mapping[str, Any]) -> list[str]:
    """Return keywords of `run_experiment` as the words of a command line."""
    words = []
    for name, value in given_options(options).items():
        option = all_options().get(name)
        if option is None:  # the data file, which has no flag
            words.append(value)
            continue
        if option.metavar is None:  # a switch
            words.append(option.flag)
            continue
        if option.many is dict:
            items = [f"{key}={item}" for key, item in value.items()]
        else:
            items = value if option.many else [value]
        for item in items:
            text = option.write(item)
            if text.startswith("-") or not text:
                words.append(f"{option.flag}={text}")  # joined to its flag, it cannot be taken for another flag
            else:
                words += [option.flag, text]
    return words


def _as_builtin(name: str, value: Any) -> Any:
    """Return an option's value in Python's built-in types, since the script imports no others."""
    if isinstance(value, tuple):
        return [_as_builtin(name, item) for item in value]
    if is_dataclass(value):
        return all_options()[name].write(value)
    return value.item() if isinstance(value, np.generic) else value


def _command_line(words: list[str], windows: bool) -> str:
    """Return the `csviz` command with these words, quoted for the shell."""
    if any(_CONTROL_CHARACTER.search(word) for word in words):
        raise _NeedsExperimentFile("a name holds a character that cannot be pasted")
    if not windows:
        return f"csviz {shlex.join(words)}"
    if any(_UNQUOTABLE_ON_WINDOWS.search(word) for word in words):
        raise _NeedsExperimentFile("a name holds a character that cannot be quoted")
    quoted = [word if re.fullmatch(r"[\w-]+", word, re.ASCII) else f'"{word}"' for word in words]
    command = " ".join(["csviz", *quoted])
    if len(command) > _MAX_WINDOWS_COMMAND_LENGTH:
        raise _NeedsExperimentFile("its costs are too many for one command")
    return command
