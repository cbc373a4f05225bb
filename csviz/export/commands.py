"""A command, or a few lines of Python, that gives a result's numbers again.

Nothing is offered on trust: the files that the text names are read, to check that it leads to the same experiment.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, asdict, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import ReadOptions, Recipe, Source
from csviz.data.generators import GENERATORS
from csviz.evaluation.comparison_results import Comparison
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.export.table_formats import csv_line
from csviz.export.tables import cost_rows
from csviz.scripting.edits import split_options
from csviz.scripting.options import all_options
from csviz.scripting.request import given_options, open_request
from csviz.storage.experiment_file import load_experiment

# No quoting is safe from both cmd and PowerShell for these.
_UNQUOTABLE_ON_WINDOWS = re.compile(r'["“”„$`!\r\n]|%.*%|\\$')
_LONGEST_COMMAND = 8000  # cmd's limit


class _NeedsFile(Exception):
    """Only an experiment file can hold this."""


def as_command(result: Result, experiment_path: PathLike | None = None, *, windows: bool = os.name == "nt") -> str:
    """One line for a POSIX shell, or for cmd and PowerShell."""
    try:
        return _joined(["train", *_words(_options_for(_with_choices_made(result)))], windows)
    except _NeedsFile as reason:
        saved = _saved(result, experiment_path, reason)
    with suppress(_NeedsFile):
        return _joined(["run", saved], windows)
    raise InputError(f"A command cannot safely quote {saved}. Save the experiment under a plainer name.")


def as_python(result: Result, experiment_path: PathLike | None = None) -> str:
    try:
        options = _options_for(_with_choices_made(result))
    except _NeedsFile as reason:
        options = {"data": _saved(result, experiment_path, reason)}
    arguments = [repr(options.pop("data"))] if "data" in options else []
    for name, value in options.items():
        lines = "".join(f"        {line!r},\n" for line in value) if name == "cost_lines" else ""
        arguments.append(f"{name}=[\n{lines}    ]" if lines else f"{name}={_literal(name, value)!r}")
    call = "".join(f"    {argument},\n" for argument in arguments)
    part = result.part("test")
    return (
        f"import csviz\n\nrun = csviz.run_experiment(\n{call})\n"
        f"print(run.summary[{part!r}])  # the confusion matrix is [predicted][actual]\n"
    )


def comparison_command(comparison: Comparison, *, windows: bool = os.name == "nt") -> str:
    """The same comparison, with each model's own settings."""
    plan, experiment = comparison.plan, comparison.experiment
    extra = {"models": ",".join(plan.models), "repeats": plan.repeats, "random-costs": plan.random_costs}
    settings = {
        f"{name}.{key}": value for name in plan.models for key, value in experiment.settings.get(name, {}).items()
    }
    own = [word for flag, value in extra.items() if value for word in (f"--{flag}", str(value))]
    try:
        # Each split of a comparison chooses its settings afresh, so no earlier choice needs naming.
        shared = _options_for(replace(experiment, model="adversarial", settings={}, tuning_costs=None))
        return _joined(["compare", *_words(shared | {"model": None, "settings": settings}), *own], windows)
    except _NeedsFile as reason:
        rest = _joined(["compare", "FILE", *own], windows)
        raise InputError(f"Save the experiment as FILE, and run `{rest}`: {reason}.") from None


def _saved(result: Result, path: PathLike | None, reason: _NeedsFile) -> str:
    with suppress(InputError):
        if path is not None and _deciding_parts(load_experiment(path).experiment) == _deciding_parts(result.experiment):
            return _absolute(path)
    raise InputError(f"Save the experiment first: {reason}, so only its file can remake this result.")


def _options_for(experiment: Experiment) -> dict[str, Any]:
    """The keywords of `run_experiment` for the same experiment."""
    if not experiment.kind.savable:
        raise InputError("No command can name your own model. In your script, pass it to run_experiment as model=.")
    costs = cost_rows(replace(experiment.costs, unit=""), exact=True)
    options = _unusual_fields(experiment) | _data_options(experiment) | {"cost_lines": list(map(csv_line, costs))}
    options |= {name: option.value(experiment) for name, option in all_options().items() if option.value}
    for attempt in (options, options | {"features": experiment.data.features}):
        with suppress(InputError):
            if _deciding_parts(open_request(attempt)[0].experiment) == _deciding_parts(experiment):
                return given_options(attempt)
    raise _NeedsFile("its data file has moved or changed, a class was renamed, or a name cannot be typed exactly")


def _unusual_fields(value: Experiment | ReadOptions) -> dict[str, Any]:
    usual = {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in fields(value)}
    return {name: vars(value)[name] for name, default in usual.items() if vars(value)[name] != default}


def _with_choices_made(result: Result) -> Experiment:
    """Settings may have been chosen under earlier costs. With one split, naming them is exact."""
    experiment = result.experiment
    if not experiment.open_settings:
        return experiment
    if experiment.split.kind != "folds" or experiment.data.test_rows:
        settings = {experiment.model: {**experiment.parameters, **result.chosen}}
        return replace(experiment, settings=settings, tuning_costs=None)
    if experiment.tuning_costs and experiment.tuning_costs.cells != experiment.costs.cells:
        raise _NeedsFile("each fold chose its settings under earlier costs")
    return experiment


def _deciding_parts(experiment: Experiment) -> dict[str, Any]:
    """Every field, less what the numbers cannot depend on. So a field that no option states is never dropped unseen."""
    return {field.name: getattr(experiment, field.name) for field in fields(experiment)} | {
        "data": experiment.data.key,
        "split": split_options(experiment),
        "settings": dict(experiment.parameters),
        "costs_are_features": experiment.features,
        "tuning_costs": (experiment.tuning_costs or experiment.costs).cells if experiment.open_settings else None,
        "confidence": experiment.confidence if experiment.limits else None,
        "tune_features": experiment.implied_settings,
        "colours": None,
        "former_names": None,
    }


def _data_options(experiment: Experiment) -> dict[str, Any]:
    origin = experiment.data.origin
    if isinstance(origin, Recipe):
        usual = asdict(Recipe(classes=GENERATORS[origin.generator].default_classes)) | {"generator": None}
        return {"data": None, "generate": {key: value for key, value in asdict(origin).items() if value != usual[key]}}
    if not isinstance(origin, Source):
        raise _NeedsFile("its rows were pasted or edited")
    files = {"data": _absolute(origin.path), "test": origin.test_path and _absolute(origin.test_path)}
    return {"label": experiment.data.label, **_unusual_fields(origin.options), **files}


def _absolute(path: PathLike) -> str:
    return str(Path(path).absolute())


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in given_options(options).items():
        option = all_options().get(name)
        if option is None or option.metavar is None:
            yield option.flag if option else value
            continue
        items = [f"{key}={item}" for key, item in value.items()] if option.many is dict else value
        for text in map(option.write, items if option.many else [value]):
            # Joined to its flag, a value cannot be taken for another flag.
            yield from [f"{option.flag}={text}"] if text.startswith("-") or not text else [option.flag, text]


def _literal(name: str, value: Any) -> Any:
    """Python's own values alone, since the text imports no others."""
    if isinstance(value, tuple):
        return [_literal(name, item) for item in value]
    if is_dataclass(value):
        return all_options()[name].write(value)
    return value.item() if isinstance(value, np.generic) else value


def _joined(words: list[str], windows: bool) -> str:
    # Pasted into a terminal, a control character would act before the shell saw any quotes.
    if any(re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", word) for word in words):
        raise _NeedsFile("a name holds a character that cannot be pasted")
    if windows and any(map(_UNQUOTABLE_ON_WINDOWS.search, words)):
        raise _NeedsFile("a name holds a character that cannot be quoted")
    quoted = (word if re.fullmatch(r"[\w-]+", word, re.ASCII) else f'"{word}"' for word in words)
    command = "csviz " + (" ".join(quoted) if windows else shlex.join(words))
    if windows and len(command) > _LONGEST_COMMAND:
        raise _NeedsFile("its costs are too many for one command")
    return command
