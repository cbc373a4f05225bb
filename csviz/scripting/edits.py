"""What the options do that are more than one field of `Experiment`. `given` holds all that were given, by keyword."""

from collections.abc import Mapping
from dataclasses import replace
from os import fspath
from typing import Any

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.labels import match_labels
from csviz.data.dataset import Dataset, Source
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.scripting.own_model import with_estimator

Given = Mapping[str, Any]


def use_features(experiment: Experiment, given: Given) -> Experiment:
    names = dict.fromkeys(column_name(experiment.data, name, given) for name in given["features"])
    return experiment.with_data(experiment.data.with_features(list(names)))


def use_scores(experiment: Experiment, given: Given) -> Experiment:
    named, data = given["scores"], experiment.data
    places = match_labels(named, data.classes)
    classes = [str(name) if at is None else data.classes[at] for name, at in zip(named, places, strict=True)]
    columns = [column_name(data, column, given) for column in named.values()]
    return experiment.with_scores(dict(zip(classes, columns, strict=True)))


def use_model(experiment: Experiment, given: Given) -> Experiment:
    model = given["model"]
    return experiment.with_model(model) if isinstance(model, str) else with_estimator(experiment, model)


def use_settings(experiment: Experiment, given: Given) -> Experiment:
    parameters = {**experiment.parameters, **given["settings"]}
    return replace(experiment, settings={**experiment.settings, experiment.model: parameters})


def use_shares(experiment: Experiment, given: Given) -> Experiment:
    named, classes = given["class_shares"], experiment.data.classes
    places = match_labels(named, classes)
    if unknown := [name for name, place in zip(named, places, strict=True) if place is None]:
        raise InputError(f"There is no class {listed(unknown)}. The classes are {listed(classes)}.")
    shares = dict(zip(places, named.values(), strict=True))
    if absent := [name for place, name in enumerate(classes) if place not in shares]:
        raise InputError(f"Give a share for every class; {listed(absent)} has none.")
    return replace(experiment, class_shares=tuple(float(shares[place]) for place in range(len(classes))))


def use_split(experiment: Experiment, given: Given) -> Experiment:
    if "test" in given:
        return experiment
    if experiment.data.test_rows:
        raise InputError("This experiment has a separate test file, so its rows cannot be split another way.")
    if "folds" in given:
        return replace(experiment, split=Split("folds", folds=given["folds"]))
    old = Split() if experiment.split.kind == "folds" else experiment.split
    kind, column = (given["split"], None) if "split" in given else (old.kind, old.column)
    if "split_column" in given:
        if kind == "random":
            raise InputError("--split-column needs --split group or --split latest.")
        column = column_name(experiment.data, given["split_column"], given)
    return replace(experiment, split=Split(kind, given.get("test_fraction", old.test_fraction), column))


def split_options(experiment: Experiment) -> dict[str, Any]:
    """Undo `use_split`."""
    split = experiment.split
    if experiment.data.test_rows:
        return {}
    if split.kind == "folds":
        return {"folds": split.folds}
    share = {} if split.test_fraction == Split().test_fraction else {"test_fraction": float(split.test_fraction)}
    return share if split.kind == "random" else share | {"split": split.kind, "split_column": split.column}


def column_name(data: Dataset, column: str | int, given: Given) -> str:
    """By name or, failing that, by its position in the file."""
    name, names = str(column), [column.name for column in data.columns]
    if name.isdecimal() and len(name) < 10 and name not in (*names, data.label):
        if isinstance(source := data.origin, Source) and source.path == fspath(given["data"]):
            from csviz.readers.formats.input_file import InputFile
            from csviz.readers.raw_table import read_table

            names = list(read_table(InputFile(source.path, encoding=source.options.encoding), source.options).columns)
        name = names[int(name) - 1] if 1 <= int(name) <= len(names) else name
    if name == data.label:
        raise InputError(f"{name!r} is the label, so it cannot also be a feature or split the rows.")
    return data.column(name).name
