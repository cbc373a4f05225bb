"""Applying the options that do more than set one field of `Experiment`.

Each `use_...` function takes the experiment so far and `given`, all the options by keyword, and returns the experiment
with its own option applied. The table in `options.py` says which function goes with which option.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import fspath
from typing import Any

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.constraints.limit import check_limits
from csviz.costs.assumptions import Assumption
from csviz.costs.labels import match_typed_labels
from csviz.data.dataset import Dataset, Source
from csviz.data.splits import Split
from csviz.experiment.current import current_words, match_current
from csviz.experiment.experiment import Experiment
from csviz.readers.costs.cells import parse_assumption
from csviz.scripting.own_model import with_estimator
from csviz.scripting.words import ON_AVERAGE
from csviz.storage.container import file_kind

Given = Mapping[str, Any]


def use_features(experiment: Experiment, given: Given) -> Experiment:
    """Keep only the named columns as features, in the order given."""
    names = dict.fromkeys(column_name(experiment.data, name, given) for name in given["features"])
    return experiment.with_data(experiment.data.with_features(list(names)))


def use_scores(experiment: Experiment, given: Given) -> Experiment:
    """Decide by the named columns of another system's scores."""
    named = given["scores"]
    data = experiment.data
    places = match_typed_labels(named, data.classes)
    classes = [str(name) if place is None else data.classes[place] for name, place in zip(named, places, strict=True)]
    columns = [column_name(data, column, given) for column in named.values()]
    return experiment.with_scores(dict(zip(classes, columns, strict=True)))


def use_current(experiment: Experiment, given: Given) -> Experiment:
    """Mark the column of today's decisions. A data file was read with it marked already."""
    if "data" in given and file_kind(given["data"]) != "experiment":
        return experiment
    column = column_name(experiment.data, given["current"], given)
    return experiment.with_data(experiment.data.with_current(column))


def use_current_actions(experiment: Experiment, given: Given) -> Experiment:
    """Record which action each named word of today's decisions stands for."""
    if experiment.data.current is None:
        raise InputError("--current-action needs the column of today's decisions. Give it with --current.")
    named = given["current_actions"]
    words = _match_names(named, [*current_words(experiment.data)[0], *experiment.data.unlabelled], "word")
    actions = _match_names(named.values(), experiment.costs.actions, "action")
    return replace(experiment, current_actions={**experiment.current_actions, **dict(zip(words, actions, strict=True))})


def given_current_actions(experiment: Experiment) -> dict[str, str]:
    """Return the value of `--current-action` for an experiment, without any action that has since been removed."""
    return {word: action for word, action in experiment.current_actions.items() if action in experiment.costs.actions}


def _match_names(wanted: Collection[Any], names: Sequence[str], kind: str) -> list[str]:
    """Return the member of `names` that each wanted label matches. `kind` is what a message calls them."""
    places = match_typed_labels(wanted, names)
    if unknown := [name for name, place in zip(wanted, places, strict=True) if place is None]:
        raise InputError(f"There is no {kind} {listed(unknown)}. The {kind}s are {listed(dict.fromkeys(names))}.")
    return [names[place] for place in places if place is not None]


def refuse_unmatched_words(experiment: Experiment) -> None:
    """Raise if any word of today's decisions matches no action."""
    actions = experiment.costs.actions
    if unmatched := match_current(experiment.data, experiment.costs.outline, experiment.current_actions).unmatched:
        raise InputError(
            f"In {experiment.data.current!r}, no action matches {listed(unmatched)}. "
            f"Say which of {listed(actions)} each word means, with --current-action WORD=ACTION."
        )


def use_model(experiment: Experiment, given: Given) -> Experiment:
    """Choose the model, by its name or as an estimator object."""
    model = given["model"]
    return experiment.with_model(model) if isinstance(model, str) else with_estimator(experiment, model)


def use_settings(experiment: Experiment, given: Given) -> Experiment:
    """Set parameters of the chosen model."""
    parameters = {**experiment.parameters, **given["settings"]}
    return replace(experiment, settings={**experiment.settings, experiment.model: parameters})


def given_assumptions(given: Given) -> list[Assumption]:
    """Return the assumptions of the option `assume`. Each value is a text, a number, or the two ends of a range."""
    assumptions = []
    for name, value in dict(given.get("assume") or ()).items():
        text = "..".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        assumptions.append(parse_assumption(str(name), text))
    return assumptions


def use_assumptions(experiment: Experiment, given: Given) -> Experiment:
    """Give assumptions of the costs other values. A name that no cost uses is refused."""
    costs = experiment.costs.with_assumptions(given_assumptions(given))
    return experiment if costs == experiment.costs else experiment.with_new_costs(costs)


def scenario_experiments(experiment: Experiment, given: Given) -> list[Experiment]:
    """Return the experiment under the assumptions of each of the option `scenarios`, or of the only one."""
    scenarios = given.get("scenarios", ())
    if isinstance(scenarios, Mapping):
        scenarios = [scenarios]
    return [use_assumptions(experiment, {"assume": values}) for values in scenarios]


def use_shares(experiment: Experiment, given: Given) -> Experiment:
    """Set how common each class is in use. Every class needs a share."""
    named = given["class_shares"]
    classes = experiment.data.classes
    places = match_typed_labels(named, classes)
    if unknown := [name for name, place in zip(named, places, strict=True) if place is None]:
        raise InputError(f"There is no class {listed(unknown)}. The classes are {listed(classes)}.")
    shares = dict(zip(places, named.values(), strict=True))
    if absent := [name for place, name in enumerate(classes) if place not in shares]:
        raise InputError(f"Give a share for every class; {listed(absent)} has none.")
    return replace(experiment, class_shares=tuple(float(shares[place]) for place in range(len(classes))))


def use_limits(experiment: Experiment, given: Given) -> Experiment:
    """Add the limits, or replace those on the same cells."""
    check_limits(given["limits"], None, experiment.costs.outline)
    return experiment.with_limits(given["limits"])


def use_confidence(experiment: Experiment, given: Given) -> Experiment:
    """Set how surely the limits must hold."""
    if given["confidence"] == ON_AVERAGE:
        return replace(experiment, confidence=None)
    if not experiment.limits:
        raise InputError("--confidence is for limits. Give one with --limit.")
    return replace(experiment, confidence=given["confidence"])


def use_split(experiment: Experiment, given: Given) -> Experiment:
    """Choose the test rows, changing only what the options name."""
    if "test" in given:
        return experiment
    if experiment.data.test_rows:
        apart = "fresh rows to test on" if experiment.data.fresh_rows else "a separate test file"
        raise InputError(f"This experiment has {apart}, so its rows cannot be split another way.")
    before = experiment.split
    copies = "keep_copies_together" in given or before.copies_together
    if given.keys().isdisjoint(("folds", "split", "split_column", "test_fraction")):
        return replace(experiment, split=replace(before, copies_together=copies))
    old = _as_hold_out(before)
    kind = given.get("split", old.kind)
    column = None if "split" in given else old.column
    if "split_column" in given:
        if kind == "random":
            raise InputError("--split-column needs --split group or --split latest.")
        column = column_name(experiment.data, given["split_column"], given)
    split = Split(kind, given.get("test_fraction", old.test_fraction), column, copies_together=copies)
    return replace(experiment, split=split.in_folds(given["folds"]) if "folds" in given else split)


def _as_hold_out(split: Split) -> Split:
    """Return the split itself or, for cross-validation, the hold-out that keeps the same groups together."""
    if split.kind != "folds":
        return split
    return Split("group", column=split.column) if split.by_group else Split()


def split_options(experiment: Experiment) -> dict[str, Any]:
    """Return the options from which `use_split` would make the experiment's split."""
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
    """Return the name of a column that is given by its name or, failing that, by its position in the file from 1."""
    name = str(column)
    names = [column.name for column in data.columns]
    is_position = name.isdecimal() and len(name) < 10 and name not in (*names, data.label)
    if is_position:
        source = data.origin
        if isinstance(source, Source) and source.path == fspath(given["data"]):  # the file's order includes the label
            from csviz.readers.formats.input_file import InputFile
            from csviz.readers.raw_table import read_table

            names = list(read_table(InputFile(source.path, encoding=source.options.encoding), source.options).columns)
        name = names[int(name) - 1] if 1 <= int(name) <= len(names) else name
    if name == data.label:
        raise InputError(f"{name!r} is the label, so it cannot also be a feature or split the rows.")
    return data.column(name).name
