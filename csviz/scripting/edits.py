"""What the options do that are more than one field of `Experiment`. `given` holds all that were given, by keyword."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import fspath
from typing import Any

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.labels import match_labels
from csviz.costs.limit import check_limits
from csviz.data.dataset import Dataset, Source
from csviz.data.splits import Split
from csviz.experiment.current import current_words, match_current
from csviz.experiment.experiment import Experiment
from csviz.scripting.own_model import with_estimator
from csviz.scripting.words import ON_AVERAGE
from csviz.storage.kinds import file_kind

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


def use_current(experiment: Experiment, given: Given) -> Experiment:
    """A data file was read with its column already marked."""
    if "data" in given and file_kind(given["data"]) != "experiment":
        return experiment
    return experiment.with_data(experiment.data.with_current(column_name(experiment.data, given["current"], given)))


def use_current_actions(experiment: Experiment, given: Given) -> Experiment:
    if experiment.data.current is None:
        raise InputError("--current-action needs the column of today's decisions. Give it with --current.")
    named = given["current_actions"]
    words = _matched(named, [*current_words(experiment.data)[0], *experiment.data.unlabelled], "word")
    actions = _matched(named.values(), experiment.costs.actions, "action")
    return replace(experiment, current_actions={**experiment.current_actions, **dict(zip(words, actions, strict=True))})


def given_current_actions(experiment: Experiment) -> dict[str, str]:
    """Undo `use_current_actions`, leaving out any action that has since been removed."""
    return {word: action for word, action in experiment.current_actions.items() if action in experiment.costs.actions}


def _matched(wanted: Collection[Any], names: Sequence[str], kind: str) -> list[str]:
    places = match_labels(wanted, names)
    if unknown := [name for name, place in zip(wanted, places, strict=True) if place is None]:
        raise InputError(f"There is no {kind} {listed(unknown)}. The {kind}s are {listed(dict.fromkeys(names))}.")
    return [names[place] for place in places if place is not None]


def refuse_unmatched_words(experiment: Experiment) -> None:
    actions = experiment.costs.actions
    if unmatched := match_current(experiment.data, actions, experiment.current_actions).unmatched:
        raise InputError(
            f"In {experiment.data.current!r}, no action matches {listed(unmatched)}. "
            f"Say which of {listed(actions)} each word means, with --current-action WORD=ACTION."
        )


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


def use_limits(experiment: Experiment, given: Given) -> Experiment:
    check_limits(given["limits"], None, experiment.costs.actions, experiment.costs.classes)
    return experiment.with_limits(given["limits"])


def use_confidence(experiment: Experiment, given: Given) -> Experiment:
    """Set how surely the limits must hold."""
    if given["confidence"] == ON_AVERAGE:
        return replace(experiment, confidence=None)
    if not experiment.limits:
        raise InputError("--confidence is for limits. Give one with --limit.")
    return replace(experiment, confidence=given["confidence"])


def use_split(experiment: Experiment, given: Given) -> Experiment:
    if "test" in given:
        return experiment
    if experiment.data.test_rows:
        apart = "fresh rows to test on" if experiment.data.fresh_rows else "a separate test file"
        raise InputError(f"This experiment has {apart}, so its rows cannot be split another way.")
    before = experiment.split
    copies = "keep_copies_together" in given or before.copies_together
    if given.keys().isdisjoint(("folds", "split", "split_column", "test_fraction")):
        return replace(experiment, split=replace(before, copies_together=copies))
    old = before if before.kind != "folds" else Split("group", column=before.column) if before.by_group else Split()
    kind, column = (given["split"], None) if "split" in given else (old.kind, old.column)
    if "split_column" in given:
        if kind == "random":
            raise InputError("--split-column needs --split group or --split latest.")
        column = column_name(experiment.data, given["split_column"], given)
    split = Split(kind, given.get("test_fraction", old.test_fraction), column, copies_together=copies)
    return replace(experiment, split=split.in_folds(given["folds"]) if "folds" in given else split)


def split_options(experiment: Experiment) -> dict[str, Any]:
    """Undo `use_split`."""
    split = experiment.split
    if experiment.data.test_rows:
        return {}
    options: dict[str, Any] = {"keep_copies_together": True} if split.copies_together else {}
    if split.kind == "folds":
        options["folds"] = split.folds
    elif split.test_fraction != Split().test_fraction:
        options["test_fraction"] = float(split.test_fraction)
    if split.by_group or split.kind == "latest":
        options |= {"split": "group" if split.by_group else "latest", "split_column": split.column}
    return options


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
