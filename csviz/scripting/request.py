"""An experiment as a command or a script states it: files, and what is asked of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import fspath
from typing import Any

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.records import record
from csviz.common.text import listed
from csviz.costs.labels import match_labels
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset, ReadOptions, Recipe, Source
from csviz.data.generators import GENERATORS, generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.storage.experiment_file import Document, load_experiment
from csviz.storage.kinds import file_kind

READING = tuple(option.name for option in fields(ReadOptions))


@dataclass(frozen=True)
class Request:
    """Each field is an option of `csviz train` and a keyword of `run_experiment`. What is unset keeps its default."""

    data: PathLike | None = None  # a data file, or an experiment file to start from
    generate: Mapping[str, Any] | None = None  # fields of `Recipe`
    label: str | None = None
    ignore: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    sheet: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    encoding: str | None = None
    features: Sequence[str] = ()
    costs: PathLike | None = None
    cost_lines: Sequence[str] = ()
    cost_rows: Any = None
    unit: str | None = None
    costs_as_features: bool = False
    class_shares: Mapping[str, float] = field(default_factory=dict)
    test: PathLike | None = None
    test_fraction: float | None = None
    folds: int | None = None
    split: Any = None
    split_column: str | None = None
    model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None

    def open(self) -> tuple[Document, list[str]]:
        """The experiment, and the notes on what was guessed or changed in reading its files."""
        self._check()
        document = self._document()
        experiment, notes = document.experiment, list(document.experiment.data.notes)
        if self.features:
            names = dict.fromkeys(self._column(experiment.data, name) for name in self.features)
            experiment = experiment.with_data(experiment.data.with_features(list(names)))
        if self.costs_as_features:
            experiment = replace(experiment, costs_are_features=True)
        if self.costs is not None or self.cost_lines:
            costs, cost_notes = self._costs(experiment.data)
            experiment, notes = experiment.with_new_costs(costs), [*notes, *cost_notes]
        if self.model is not None:
            experiment = experiment.with_model(self.model)
        if self.settings:
            parameters = {**experiment.parameters, **self.settings}
            experiment = replace(experiment, settings={**experiment.settings, experiment.model: parameters})
        experiment = replace(
            experiment,
            costs=experiment.costs if self.unit is None else replace(experiment.costs, unit=self.unit),
            split=self._split(experiment),
            seed=experiment.seed if self.seed is None else self.seed,
            class_shares=self._shares(experiment.data) if self.class_shares else experiment.class_shares,
        )
        return replace(document, experiment=experiment), notes

    @property
    def reading(self) -> ReadOptions:
        given = {name: getattr(self, name) for name in READING}
        for name in ("ignore", "numeric", "categorical"):
            given[name] = tuple(map(str, given[name]))
        given["label"] = None if self.label is None else str(self.label)
        return ReadOptions(**given)

    def _read(self) -> Dataset:
        """The rows of the data file."""
        from csviz.readers.loading import load_dataset

        assert self.data is not None
        if file_kind(self.data) == "model":
            raise InputError(f"{self.data} is a model file, which holds no rows. Give a data or experiment file.")
        return load_dataset(Source(fspath(self.data), self.reading, None if self.test is None else fspath(self.test)))

    def _given(self, *names: str) -> list[str]:
        """Those of these options that are set, as flags."""
        return [f"--{name.replace('_', '-')}" for name in names if getattr(self, name) not in (None, (), [])]

    def _check(self) -> None:
        if (self.data is None) == (self.generate is None):
            raise InputError("Give either a data file or --generate.")
        if self.costs is not None and self.cost_lines:
            raise InputError("Give the costs either with --costs or with --cost-line.")
        if self.cost_rows is not None and self.costs is None and not self.cost_lines:
            raise InputError("--cost-rows describes a cost file. Give one with --costs.")
        fraction = [] if self.test is not None and self.test_fraction == 0 else self._given("test_fraction")
        ways = [self._given("test"), self._given("folds"), fraction + self._given("split", "split_column")]
        if len(rivals := [flags[0] for flags in ways if flags]) > 1:
            raise InputError(f"{' and '.join(rivals)} choose the test rows in different ways. Give only one.")

    def _document(self) -> Document:
        if self.data is not None and file_kind(self.data) != "experiment":
            return Document(Experiment.start(self._read()))
        if unheeded := self._given(*READING, "test"):
            rows = "generated rows" if self.data is None else "an experiment file, which holds its own rows"
            raise InputError(f"{unheeded[0]} is for reading a data file, and has no meaning for {rows}.")
        return Document(Experiment.start(self._generated())) if self.data is None else load_experiment(self.data)

    def _generated(self) -> Dataset:
        given, keys = dict(self.generate or {}), [key.name for key in fields(Recipe)]
        if unknown := [key for key in given if key not in keys]:
            raise InputError(f"A generator has no setting {listed(unknown)}. It has {listed(keys[1:])}.")
        if generator := GENERATORS.get(given.get("generator", "")):
            given.setdefault("classes", generator.default_classes)
        return generate(record(Recipe, given, "generate"))

    def _costs(self, data: Dataset) -> tuple[CostSheet, Sequence[str]]:
        from csviz.readers.costs.files import costs_from_text, read_costs

        if self.costs is None:
            return costs_from_text("\n".join(self.cost_lines), data, self.cost_rows)
        return read_costs(self.costs, data, self.cost_rows)

    def _column(self, data: Dataset, name: str) -> str:
        """By name or, failing that, by its position in the file."""
        name = str(name)
        if name.isdecimal() and name not in {column.name for column in data.columns} and name != data.label:
            names = [column.name for column in data.columns]
            if isinstance(source := data.origin, Source) and self.data is not None and source.path == fspath(self.data):
                from csviz.readers.formats.input_file import InputFile
                from csviz.readers.raw_table import read_table

                names = list(read_table(InputFile(source.path, encoding=self.encoding), source.options).columns)
            name = names[int(name) - 1] if 1 <= int(name) <= len(names) else name
        if name == data.label:
            raise InputError(f"{name!r} is the label, so it cannot also be a feature or split the rows.")
        return data.column(name).name

    def _split(self, experiment: Experiment) -> Split:
        if self.test is not None or not self._given("folds", "test_fraction", "split", "split_column"):
            return experiment.split
        if experiment.data.test_rows:
            raise InputError("This experiment has a separate test file, so its rows cannot be split another way.")
        if self.folds is not None:
            return Split("folds", folds=self.folds)
        split = Split() if experiment.split.kind == "folds" else experiment.split
        if self.split not in (None, "random", "group", "latest"):
            raise InputError(f"split must be 'random', 'group' or 'latest'; got {self.split!r}.")
        kind = self.split or split.kind
        column = split.column if self.split is None else None
        if self.split_column is not None:
            if kind == "random":
                raise InputError("--split-column needs --split group or --split latest.")
            column = self._column(experiment.data, self.split_column)
        return Split(kind, split.test_fraction if self.test_fraction is None else self.test_fraction, column)

    def _shares(self, data: Dataset) -> tuple[float, ...]:
        places = match_labels(self.class_shares, data.classes)
        if unknown := [name for name, place in zip(self.class_shares, places, strict=True) if place is None]:
            raise InputError(f"There is no class {listed(unknown)}. The classes are {listed(data.classes)}.")
        shares = dict(zip(places, self.class_shares.values(), strict=True))
        if absent := [name for place, name in enumerate(data.classes) if place not in shares]:
            raise InputError(f"Give a share for every class; {listed(absent)} has none.")
        return tuple(float(shares[place]) for place in range(len(data.classes)))
