"""A command, or a few lines of Python, that gives a result's numbers again.

Nothing is offered on trust: the files that the text names are read, to check that it leads to the same experiment.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from csviz.analysis.comparison import Comparison
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import Recipe, Source
from csviz.data.generators import GENERATORS
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.training import open_settings
from csviz.exports.table_formats import csv_line
from csviz.exports.tables import cost_rows
from csviz.scripting.request import Request
from csviz.storage.experiment_file import load_experiment

_FLAGS = {"features": "feature", "cost_lines": "cost-line", "class_shares": "class-share", "settings": "set"}
_SEPARATORS = {"\t": "tab", " ": "space"}
# No quoting is safe from both cmd and PowerShell for these.
_UNQUOTABLE_ON_WINDOWS = re.compile(r'["“”„$`!\r\n]|%.*%|\\$')
_LONGEST_COMMAND = 8000  # cmd's limit


class _Unstatable(Exception):
    """Only an experiment file can hold this."""


def as_command(result: Result, experiment_path: PathLike | None = None, *, windows: bool = os.name == "nt") -> str:
    """One line for a POSIX shell, or for cmd and PowerShell."""
    try:
        return _joined(["train", *_words(_restated(result))], windows)
    except _Unstatable as reason:
        saved = _saved(result, experiment_path, reason)
    try:
        return _joined(["run", saved], windows)
    except _Unstatable:
        raise InputError(f"A command cannot safely quote {saved}. Save the experiment under a plainer name.") from None


def as_python(result: Result, experiment_path: PathLike | None = None) -> str:
    try:
        options = _restated(result)
    except _Unstatable as reason:
        options = {"data": _saved(result, experiment_path, reason)}
    arguments = [repr(options.pop("data"))] if "data" in options else []
    for name, value in options.items():
        lines = "".join(f"        {line!r},\n" for line in value) if name == "cost_lines" else ""
        arguments.append(f"{name}=[\n{lines}    ]" if lines else f"{name}={value!r}")
    call = "".join(f"    {argument},\n" for argument in arguments)
    part = result.part("test")
    return (
        f"import csviz\n\nrun = csviz.run_experiment(\n{call})\n"
        f"print(run.summary[{part!r}])  # the confusion matrix is [predicted][actual]\n"
    )


def comparison_command(comparison: Comparison, *, windows: bool = os.name == "nt") -> str:
    """The same comparison, with each model's own settings."""
    plan, experiment = comparison.plan, comparison.experiment
    extra = {"models": ",".join(plan.models), "repeats": plan.repeats, "random_costs": plan.random_costs}
    settings = {
        f"{name}.{key}": value for name in plan.models for key, value in experiment.settings.get(name, {}).items()
    }
    own = list(_words({name: value for name, value in extra.items() if value}))
    try:
        # Each split of a comparison chooses its settings afresh, so no earlier choice needs naming.
        shared = _options_for(replace(experiment, model="adversarial", settings={}, tuning_costs=None))
        shared.pop("model", None)
        return _joined(["compare", *_words(shared | {"settings": settings}), *own], windows)
    except _Unstatable as reason:
        rest = _joined(["compare", "FILE", *own], windows)
        raise InputError(f"Save the experiment as FILE, and run `{rest}`: {reason}.") from None


def _saved(result: Result, path: PathLike | None, reason: _Unstatable) -> str:
    with suppress(InputError):
        if path is not None and _essence(load_experiment(path).experiment) == _essence(result.experiment):
            return _absolute(path)
    raise InputError(f"Save the experiment first: {reason}, so only its file can remake this result.")


def _restated(result: Result) -> dict[str, Any]:
    return _options_for(_with_choices_made(result))


def _options_for(experiment: Experiment) -> dict[str, Any]:
    """The fields of a `Request` for the same experiment."""
    options = _data_options(experiment) | _cost_options(experiment) | _split_options(experiment)
    # numpy's own numbers would be written as np.float64(…), which the text does not import.
    settings = {name: np.asarray(value).item() for name, value in experiment.parameters.items()}
    options |= {"model": experiment.model, "settings": settings, "seed": int(experiment.seed) or None}
    plain = Request()
    options = {name: value for name, value in options.items() if value not in (getattr(plain, name), [])}
    for attempt in (options, options | {"features": list(experiment.data.features)}):
        with suppress(InputError):
            if _essence(Request(**attempt).open()[0].experiment) == _essence(experiment):
                return {field.name: attempt[field.name] for field in fields(Request) if field.name in attempt}
    raise _Unstatable("its data file has moved or changed, a class was renamed, or a name cannot be typed exactly")


def _with_choices_made(result: Result) -> Experiment:
    """Settings may have been chosen under earlier costs. With one split, naming them is exact."""
    experiment = result.experiment
    if not open_settings(experiment):
        return experiment
    if experiment.split.kind != "folds" or experiment.data.test_rows:
        settings = {experiment.model: {**experiment.parameters, **result.chosen}}
        return replace(experiment, settings=settings, tuning_costs=None)
    if experiment.tuning_costs and experiment.tuning_costs.cells != experiment.costs.cells:
        raise _Unstatable("each fold chose its settings under earlier costs")
    return experiment


def _essence(experiment: Experiment) -> tuple[Any, ...]:
    """All that the numbers depend on."""
    data, split = experiment.data, experiment.split
    held_out = (
        (split.folds,) if split.kind == "folds" else (split.test_fraction, split.kind != "random" and split.column)
    )
    tuning = (experiment.tuning_costs or experiment.costs).cells if open_settings(experiment) else None
    return (
        data.key,
        experiment.features,
        experiment.costs,
        tuning,
        None if data.test_rows else (split.kind, *held_out),
        experiment.model,
        dict(experiment.parameters),
        experiment.seed,
        experiment.class_shares,
    )


def _data_options(experiment: Experiment) -> dict[str, Any]:
    origin = experiment.data.origin
    if isinstance(origin, Recipe):
        usual = asdict(Recipe(classes=GENERATORS[origin.generator].default_classes)) | {"generator": None}
        return {"generate": {key: value for key, value in asdict(origin).items() if value != usual[key]}}
    if not isinstance(origin, Source):
        raise _Unstatable("its rows were pasted or edited")
    reading = {
        name: list(value) if isinstance(value, tuple) else value for name, value in asdict(origin.options).items()
    }
    label = origin.options.label or experiment.data.label
    test = origin.test_path and _absolute(origin.test_path)
    return {"data": _absolute(origin.path), **reading, "label": label, "test": test}


def _cost_options(experiment: Experiment) -> dict[str, Any]:
    costs, shares = experiment.costs, experiment.class_shares
    return {
        "cost_lines": [csv_line(row) for row in cost_rows(replace(costs, unit=""), exact=True)],
        "unit": costs.unit or None,
        "costs_as_features": experiment.costs_are_features and bool(costs.columns),
        "class_shares": {} if shares is None else dict(zip(costs.classes, map(float, shares), strict=True)),
    }


def _split_options(experiment: Experiment) -> dict[str, Any]:
    split = experiment.split
    if experiment.data.test_rows:
        return {}
    if split.kind == "folds":
        return {"folds": split.folds}
    share = {} if split.test_fraction == Split().test_fraction else {"test_fraction": float(split.test_fraction)}
    return share if split.kind == "random" else share | {"split": split.kind, "split_column": split.column}


def _absolute(path: PathLike) -> str:
    return str(Path(path).absolute())


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + _FLAGS.get(name, name.replace("_", "-"))
        if name == "data" or value is True:
            yield value if name == "data" else flag
            continue
        for text in _texts(name, value):
            # Joined to its flag, a value cannot be taken for another flag.
            yield from [f"{flag}={text}"] if text.startswith("-") or not text else [flag, text]


def _texts(name: str, value: Any) -> list[str]:
    """What follows each use of the option's flag."""
    if isinstance(value, Mapping):
        pairs = [f"{key}={item}" for key, item in value.items() if (name, key) != ("generate", "generator")]
        return [",".join([value["generator"], *pairs])] if name == "generate" else pairs
    if name == "separator":
        return [_SEPARATORS.get(value, value)]
    return value if isinstance(value, list) else [str(value)]


def _joined(words: list[str], windows: bool) -> str:
    # Pasted into a terminal, a control character would act before the shell saw any quotes.
    if any(re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", word) for word in words):
        raise _Unstatable("a name holds a character that cannot be pasted")
    if windows and any(map(_UNQUOTABLE_ON_WINDOWS.search, words)):
        raise _Unstatable("a name holds a character that cannot be quoted")
    quoted = (word if re.fullmatch(r"[\w-]+", word, re.ASCII) else f'"{word}"' for word in words)
    command = "csviz " + (" ".join(quoted) if windows else shlex.join(words))
    if windows and len(command) > _LONGEST_COMMAND:
        raise _Unstatable("its costs are too many for one command")
    return command
