"""Building the experiment that a set of options asks for. The command line and `run_experiment` both start here."""

from argparse import ArgumentTypeError
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from functools import partial
from os import fspath
from typing import Any

from csviz.common.errors import InputError
from csviz.common.records import record
from csviz.common.text import listed
from csviz.constraints.limit import Limit
from csviz.data.dataset import Dataset, ReadOptions, Recipe, Source
from csviz.data.generators import GENERATORS, generate
from csviz.experiment.experiment import MODEL_FOR_POINTS, MODEL_FOR_TABLES, Experiment
from csviz.readers.costs.templates import costs_from_template, example_values_note
from csviz.scripting.edits import Given, given_assumptions, refuse_unmatched_words, scenario_experiments
from csviz.scripting.options import Option, all_options
from csviz.storage.container import file_kind
from csviz.storage.experiment_file import Document, load_experiment
from csviz.storage.outputs import ProtectedFile

READING = tuple(field.name for field in fields(ReadOptions))


def open_request(options: Given) -> tuple[Document, list[str]]:
    """Return the experiment, and notes on what was guessed or changed in reading it.

    The option `data` is a data or experiment file.
    """
    given = given_options(options)
    _refuse_clashes(given)
    document = _starting_document(given)
    experiment = document.experiment
    cost_notes: list[str] = []
    for name, option in all_options().items():
        if name not in given:
            continue
        if option.apply:
            experiment = option.apply(experiment, given)
        elif name in ("costs", "cost_lines"):
            experiment, cost_notes = _with_costs(experiment, given)
        elif name == "template":
            experiment, cost_notes = _with_template(experiment, given)
        elif name in Experiment.__dataclass_fields__:
            experiment = replace(experiment, **{name: given[name]})
    if "current" in given:
        refuse_unmatched_words(experiment)
    notes = [*document.notes, *experiment.data.notes, *cost_notes]
    pins = (*document.pins, *scenario_experiments(experiment, given))
    input_files = (*document.input_files, *_named_files(given))
    return replace(document, experiment=experiment, pins=pins, input_files=input_files), notes


def _named_files(given: Given) -> list[ProtectedFile]:
    """Return the data, test and cost files among the options."""
    files = [ProtectedFile.at(given[name]) for name in ("data", "test") if name in given]
    files = [file for file in files if file_kind(file.path) != "experiment"]
    if "costs" in given:
        files.append(ProtectedFile.at(given["costs"], holds_costs=True))
    return files


def _with_costs(experiment: Experiment, given: Given) -> tuple[Experiment, list[str]]:
    """Return the experiment with the costs of `--costs` or `--cost-line`, and the cost reader's notes."""
    from csviz.readers.costs.files import costs_from_text, read_costs, read_costs_for_data

    if "costs" in given:
        read = partial(read_costs, given["costs"])
    else:
        read = partial(costs_from_text, "\n".join(given["cost_lines"]), name="--cost-line")
    inherited = experiment.costs.assumptions
    read = partial(read, rows=given.get("cost_rows"), assumed=given_assumptions(given), inherited=inherited)
    data, costs, notes = read_costs_for_data(experiment.data, read)
    if data is not experiment.data:  # the labels were read again, to match the names in the cost table
        experiment = experiment.with_data(data)
    return experiment.with_new_costs(costs), notes


def _with_template(experiment: Experiment, given: Given) -> tuple[Experiment, list[str]]:
    """Return the experiment with the costs of `--template`, and notes on all that the user has not stated."""
    costs, notes = costs_from_template(experiment.data, given["template"])
    notes += example_values_note(costs, list(given.get("assume", ())))
    return experiment.with_new_costs(costs), notes


def given_options(options: Given) -> dict[str, Any]:
    """Return the options that are set, parsed and in the table's order. Any value may be given as command-line text."""
    given = {} if options.get("data") is None else {"data": options["data"]}
    for name, option in all_options().items():
        value = options.get(name)
        if value is None or (option.metavar is None and not value):
            continue
        if option.many is None:
            given[name] = _parse_value(option, value)
        elif name == "missing":
            from csviz.readers.missing_codes import as_entries

            given |= {name: as_entries(value)} if value else {}
        elif isinstance(value, Mapping):
            given |= {name: value} if value else {}
        else:
            values = [value] if isinstance(value, str | int | Limit) else value
            items = [_parse_value(option, item) for item in values]
            if items:
                given[name] = option.many(items)
    return given


def read_options(given: Given) -> ReadOptions:
    """Return those of the options that say how a data file is read."""
    return ReadOptions(**{name: given[name] for name in READING if name in given})


def _parse_value(option: Option, value: Any) -> Any:
    """Return one value of an option, parsed if it is text."""
    if isinstance(option.metavar, tuple) and value not in option.metavar:
        raise InputError(f"{option.name} must be one of {listed(option.metavar)}; got {value!r}.")
    try:
        return option.read(str(value)) if isinstance(value, str) or option.metavar == "COLUMN" else value
    except (ArgumentTypeError, ValueError) as error:  # as argparse does
        raise InputError(f"{option.name}: {error}.") from None


def _flags(given: Collection[str], *names: str) -> list[str]:
    """Return the flags of those named options that were given."""
    return [all_options()[name].flag for name in names if name in given]


def _refuse_clashes(given: Given) -> None:
    """Raise if the options contradict each other."""
    if ("data" in given) == ("generate" in given):
        raise InputError("Give either a data file or --generate.")
    costs = _flags(given, "costs", "cost_lines")
    if len(costs) > 1:
        raise InputError("Give the costs either with --costs or with --cost-line.")
    if costs and "template" in given:
        raise InputError(f"--template and {costs[0]} both give the costs. Give only one.")
    if "cost_rows" in given and not costs:
        raise InputError("--cost-rows describes a cost file. Give one with --costs.")
    fraction = () if "test" in given and given.get("test_fraction") == 0 else ("test_fraction",)
    grouped = () if "folds" in given and given.get("split") == "group" else ("split", "split_column")
    ways = [_flags(given, "test"), _flags(given, "folds"), _flags(given, *fraction, *grouped)]
    if "test" in given and "keep_copies_together" in given:
        raise InputError("--test fixes the test rows, so --keep-copies-together cannot move any. Give only one.")
    clashing = [flags[0] for flags in ways if flags]
    if len(clashing) > 1:
        raise InputError(f"{' and '.join(clashing)} choose the test rows in different ways. Give only one.")


def _starting_document(given: Given) -> Document:
    """Return the experiment before any option is applied: of a data file, an experiment file or generated rows."""
    path = given.get("data")
    kind = None if path is None else file_kind(path)
    if path is not None and kind != "experiment":
        from csviz.readers.loading import load_dataset

        if kind == "model":
            raise InputError(f"{path} is a model file, which holds no rows. Give a data or experiment file.")
        test = fspath(given["test"]) if "test" in given else None
        data = load_dataset(Source(fspath(path), read_options(given), test))
        return Document(Experiment.start(data, model=_implied_model(given)))
    file_options = [name for name in READING if name != "current"]
    unused = _flags(given, *file_options, "test")
    if unused:
        rows = "generated rows" if path is None else "an experiment file, which holds its own rows"
        raise InputError(f"{unused[0]} is for reading a data file, and has no meaning for {rows}.")
    if path is None:
        return Document(Experiment.start(_generated(dict(given["generate"]))))
    return load_experiment(path)


def _implied_model(given: Given) -> str:
    """Return the model for a data file where none is named: the blend, unless a setting is one that it lacks."""
    settings_beyond_the_seed = set(given.get("settings", ())) - {"random_state"}
    asks_for_the_game = "tune_features" in given or bool(settings_beyond_the_seed)
    return MODEL_FOR_POINTS if asks_for_the_game else MODEL_FOR_TABLES


def _generated(recipe: dict[str, Any]) -> Dataset:
    """Return the rows of `--generate`, given the fields of its recipe."""
    keys = [key.name for key in fields(Recipe)]
    if unknown := [key for key in recipe if key not in keys]:
        raise InputError(f"A generator has no setting {listed(unknown)}. It has {listed(keys[1:])}.")
    if generator := GENERATORS.get(recipe.get("generator", "")):
        recipe.setdefault("classes", generator.default_classes)
    return generate(record(Recipe, recipe, "generate"))
