"""The experiment file: the whole state of the window, with its rows and its fitted models inside."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.max_sizes import MAX_CELLS, MAX_CLASSES, MAX_COLUMNS, MAX_ROWS
from csviz.common.records import Scalar, plain, record, require
from csviz.data.dataset import Dataset, Recipe, Source
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import fit_to_save
from csviz.experiment.stages import SavedFit, Stages
from csviz.figures.scene import Viewpoint
from csviz.storage.container import UnstorableContent, read_container, require_kind, write_container
from csviz.storage.fit_records import fit_content, fit_from_content
from csviz.storage.migrations import EXPERIMENT_MIGRATIONS
from csviz.storage.outputs import (
    ProtectedFile,
    fingerprinted,
    source_files,
)

_MOST_PINS = 100
_MOST_FITS = _MOST_PINS + 2  # with the current experiment's, and its cost-blind baseline's
_FIRST_VERSION_WITH_FITS = 3
_OLDER_FILE = (
    "This experiment was saved by an earlier release, without its fitted model. It is trained by today's methods, so "
    "its numbers may differ from those seen then. Saving it again stores the fit."
)


@dataclass(frozen=True)
class Document:
    experiment: Experiment
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    pins: tuple[Experiment, ...] = ()
    tab: str = ""  # the title of the window's tab
    input_files: tuple[ProtectedFile, ...] = ()  # that its rows and costs were read from, the newest last
    fits: tuple[SavedFit, ...] = field(default=(), compare=False)  # of its experiments, as far as they are known
    notes: tuple[str, ...] = field(default=(), compare=False)  # from reading the file, to be said once

    def stages(self) -> Stages:
        """Return stages with which running the document's experiments repeats no training that it holds."""
        stages = Stages()
        stages.restore(self.fits)
        return stages

    def with_fits(self, stages: Stages, results: Iterable[Result], blind: Result | None = None) -> "Document":
        """Return it with the fits of its experiments, from finished `results` or as `stages` restored them.

        `blind` is the cost-blind baseline of the current experiment, where that took a fit of its own.
        """
        results = list(results)
        fits = []
        for experiment in (self.experiment, *self.pins):
            result = next((result for result in results if result.experiment == experiment), None)
            if result is None:
                fits.append(stages.saved_fit(experiment))
            else:
                fits.append(fit_to_save(result, with_blends=experiment is self.experiment))
        if blind is not None:
            fits.append(fit_to_save(blind))
        return replace(self, fits=tuple(dict.fromkeys(filter(None, fits))))

    @property
    def protected_files(self) -> list[ProtectedFile]:
        """The files that no output may replace: its inputs, and the sources of its own and its pins' rows."""
        sources = [file for experiment in (self.experiment, *self.pins) for file in source_files(experiment.data)]
        return [*self.input_files, *sources]


@dataclass(frozen=True)
class _Content:
    """An experiment or a data set is stored as its own fields, so a new field needs nothing here but a default."""

    experiment: Mapping[str, Any]  # its `data` is a position among the datasets
    pins: tuple[Mapping[str, Any], ...]
    view: Viewpoint
    datasets: tuple[Mapping[str, Any], ...]  # `origin` is stored as `recipe` or `source`
    tab: str = ""
    input_files: tuple[ProtectedFile, ...] = ()
    fits: tuple[Mapping[str, Any], ...] = ()  # each with the `experiment` that it is of


def save_experiment(document: Document, path: PathLike, *, private: bool = False) -> None:
    """Write an experiment file. Only its owner can read a `private` one.

    Fits can be made again, so they are left out if the file could not be written with them.
    """
    if len(document.pins) > _MOST_PINS:
        raise InputError(f"An experiment file can hold at most {_MOST_PINS} kept results. Forget some.")
    try:
        write_container(path, "experiment", EXPERIMENT_MIGRATIONS, _content(document), private=private)
    except UnstorableContent:
        if not document.fits:
            raise
        save_experiment(replace(document, fits=document.fits[: len(document.fits) // 2]), path, private=private)


def _content(document: Document) -> dict[str, Any]:
    """Return what the file holds, as plain values and arrays."""
    experiments = [document.experiment, *document.pins]
    current, *pins = map(_storable, experiments)
    fits = [fit for fit in document.fits if fit.experiment.kind.savable]
    datasets = list(dict.fromkeys(one.data for one in (*experiments, *(fit.experiment for fit in fits))))

    def stored(experiment: Experiment) -> dict[str, Any]:
        return plain(experiment) | {"data": datasets.index(experiment.data)}

    content = _Content(
        experiment=stored(current),
        pins=tuple(map(stored, pins)),
        view=document.viewpoint,
        datasets=tuple(map(_stored_data, datasets)),
        tab=document.tab,
        input_files=fingerprinted(document.input_files),
        fits=tuple(fit_content(fit) | {"experiment": stored(_storable(fit.experiment))} for fit in fits),
    )
    return plain(content)


def load_experiment(path: PathLike) -> Document:
    """Read an experiment file. Nothing in it is executed."""
    document = read_container(path, "experiment", EXPERIMENT_MIGRATIONS, _document)
    if require_kind(path, "experiment") < _FIRST_VERSION_WITH_FITS:
        document = replace(document, notes=(_OLDER_FILE,))
    if any(file.content_digest for file in document.input_files):
        return document
    return replace(document, input_files=(*_moved_inputs(document, Path(path).parent), *document.input_files))


def _moved_inputs(document: Document, folder: Path) -> list[ProtectedFile]:
    """Find the inputs of an older experiment, which knows only their paths, if they moved to `folder` along with it.

    Each is looked for under ever shorter endings of its path: `old/data/a.csv`, `data/a.csv` and `a.csv`.
    """
    found = []
    for file in document.protected_files:
        parts = Path(file.path).parts
        candidates = [folder.joinpath(*parts[start:]) for start in range(len(parts))]
        found += [ProtectedFile.at(path, holds_costs=file.holds_costs) for path in candidates if os.path.isfile(path)]  # noqa: PTH113
    return [file for file in dict.fromkeys(found) if file not in document.input_files]


def _storable(experiment: Experiment) -> Experiment:
    """Without a person's own estimator, which stays in their script."""
    if not experiment.kind.savable:
        raise InputError(
            "Your own model cannot be stored without its code, and an experiment file runs none. To save the rest, "
            "pick another model, and remove any kept result of yours. To save its decisions too, write its "
            "probabilities to a column and open that as a score."
        )
    unsavable = [name for name, kind in experiment.kinds.items() if not kind.savable]
    return replace(
        experiment, settings={name: one for name, one in experiment.settings.items() if name not in unsavable}
    )


def _stored_data(data: Dataset) -> dict[str, Any]:
    stored = plain(data) | {"recipe": None, "source": None}
    origin = stored.pop("origin")
    return stored | {"recipe" if isinstance(data.origin, Recipe) else "source": origin}


def _document(content: dict[str, Any]) -> Document:
    stored = record(_Content, content | {"view": _with_layers(content.get("view"))}, "file")
    require(
        len(stored.pins) <= _MOST_PINS and max(len(stored.datasets), len(stored.fits)) <= _MOST_FITS,
        "It has too many kept results.",
    )
    _check_viewpoint(stored.view)
    datasets = [_dataset(data) for data in stored.datasets]
    current, *pins = (_experiment(one, datasets) for one in (stored.experiment, *stored.pins))
    fits, notes = _fits(stored.fits, datasets)
    return Document(current, stored.view, tuple(pins), stored.tab, stored.input_files, fits, notes)


def _fits(
    contents: Iterable[Mapping[str, Any]], datasets: list[Dataset]
) -> tuple[tuple[SavedFit, ...], tuple[str, ...]]:
    """Return the fits that pass their checks, and notes on the others. A bad fit is no reason to lose the rest."""
    fits = []
    notes = []
    for content in contents:
        try:
            require(isinstance(content.get("experiment"), dict), "Its experiment is missing.")
            fits.append(fit_from_content(content, _experiment(content["experiment"], datasets)))
        except InputError as error:
            notes.append(f"A fitted model in this file cannot be used, so it is trained again. {error}")
    return tuple(fits), tuple(dict.fromkeys(notes))


def _with_layers(view: Any) -> Any:
    """A view of version 1 has two switches, and shows all the other layers."""
    if not isinstance(view, dict) or "layers" in view:
        return view
    switched = {"bayes": view.get("bayes", False), "before": view.get("ghost", True)}
    return view | {"layers": [name for name, on in switched.items() if on] + ["far", "gaussians", "rings", "unsure"]}


def _dataset(content: Mapping[str, Any]) -> Dataset:
    key, kind = ("source", Source) if content.get("recipe") is None else ("recipe", Recipe)
    origin = None if content.get(key) is None else record(kind, content[key], f"file.datasets.{key}")
    if isinstance(origin, Source):
        require("\0" not in origin.path + (origin.test_path or ""), "A data file's name is not a path.")
    stored = record(Dataset, {**content, "origin": origin}, "file.datasets")
    rows, names = stored.y.size, {column.name for column in stored.columns}
    fits = rows <= MAX_ROWS and len(names) <= MAX_COLUMNS and rows * len(names) <= MAX_CELLS
    require(fits and len(stored.classes) <= MAX_CLASSES, "It has more rows, columns or classes than csviz takes.")
    require(len(names) == len(stored.columns), "Two columns have the same name.")
    arrays = [stored.y, stored.row_ids, *(column.values for column in stored.columns)]
    require(all(array.shape == (rows,) for array in arrays), "The columns differ in length.")
    require(_are_positions(stored.y, len(stored.classes)), "A row's label is not one of the classes.")
    require(bool((stored.row_ids >= 0).all()), "A row's number is negative.")
    require(0 <= stored.test_rows < max(rows, 1), "The count of test rows does not fit the data.")
    features = set(stored.features)
    require(features <= names and len(features) == len(stored.features), "The features do not match the columns.")
    for column in stored.columns:
        known = column.values[~np.isnan(column.values)]
        if column.categories is None:
            require(bool(np.isfinite(known).all()), f"The column {column.name!r} holds an infinity.")
        else:
            count = len(column.categories)
            fits = len(set(column.categories)) == count and _are_positions(known, count)
            require(fits, f"The column {column.name!r} does not match its categories.")
    return stored


def _experiment(content: Mapping[str, Any], datasets: list[Dataset]) -> Experiment:
    at = content.get("data", -1)
    require(type(at) is int and 0 <= at < len(datasets), "An experiment's data is missing.")
    stored = record(Experiment, {**content, "data": datasets[at]}, "file.experiment")
    settings = [value for values in stored.settings.values() for value in values.values()]
    require(all(isinstance(value, Scalar) for value in settings), "A setting does not hold the right kind of value.")
    colours = stored.colours.values()
    require(all(re.fullmatch("#[0-9a-fA-F]{6}", colour) for colour in colours), "A colour is not written #rrggbb.")
    if tuning := stored.tuning_costs:
        shapes = {(costs.classes, costs.actions, frozenset(costs.columns)) for costs in (tuning, stored.costs)}
        require(len(shapes) == 1, "The costs that settings were chosen under do not match the costs.")
    return stored


def _check_viewpoint(viewpoint: Viewpoint) -> None:
    left, right, bottom, top = viewpoint.region or (0, 1, 0, 1)
    require(0 < right - left < np.inf and 0 < top - bottom < np.inf, "The plotted region is empty.")
    require(
        min(viewpoint.alone, viewpoint.step or 0, *(viewpoint.cell or ())) >= 0, "The view selects a negative position."
    )


def _are_positions(values: Floats | Ints, count: int) -> bool:
    return bool(((values >= 0) & (values < count) & (values == np.floor(values))).all())
