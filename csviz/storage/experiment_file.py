"""The experiment file: the whole state of the window, with its rows and its fitted models inside."""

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
from csviz.data.dataset import Column, Dataset, Recipe, Source
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import fit_to_save
from csviz.experiment.stages import SavedFit, Stages
from csviz.figures.scene import Viewpoint
from csviz.lessons.lesson import MAX_STEPS, Lesson, Step
from csviz.storage.container import UnstorableContent, read_container, require_kind, write_container
from csviz.storage.fit_records import fit_content, fit_from_content
from csviz.storage.migrations import EXPERIMENT_MIGRATIONS, find_moved_inputs, notes_on_experiment_version
from csviz.storage.outputs import ProtectedFile, fingerprinted, source_files

_MAX_PINS = 100
_MAX_FITS = _MAX_PINS + 2  # with the current experiment's, and its cost-blind baseline's
_MAX_DATASETS = (_MAX_PINS + 2) * (MAX_STEPS + 1)


@dataclass(frozen=True)
class Document:
    """Everything that an experiment file holds."""

    experiment: Experiment
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    pins: tuple[Experiment, ...] = ()  # the experiments whose results the user has kept, to compare with
    tab: str = ""  # the title of the window's tab
    input_files: tuple[ProtectedFile, ...] = ()  # that its rows and costs were read from, the newest last
    fits: tuple[SavedFit, ...] = field(default=(), compare=False)  # of its experiments, as far as they are known
    notes: tuple[str, ...] = field(default=(), compare=False)  # from reading the file, to be shown once
    lesson: Lesson | None = None  # that the user has written
    step_index: int = 0  # the position in the lesson

    def stages(self) -> Stages:
        """Return stages with which running the document's experiments repeats no training that it holds."""
        stages = Stages()
        stages.restore(self.fits)
        return stages

    def with_fits(self, stages: Stages, results: Iterable[Result], blind: Result | None = None) -> "Document":
        """Return the document with the fits of its experiments, from finished `results` or as `stages` restored them.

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
        distinct_fits = dict.fromkeys(fit for fit in fits if fit is not None)
        return replace(self, fits=tuple(distinct_fits))

    @property
    def experiments(self) -> list[Experiment]:
        """The current experiment, the pins, and the experiments of the lesson."""
        return [self.experiment, *self.pins, *(self.lesson.experiments if self.lesson else ())]

    @property
    def protected_files(self) -> list[ProtectedFile]:
        """The files that no output may replace: its inputs, and the sources of all its experiments' rows."""
        sources = [file for experiment in self.experiments for file in source_files(experiment.data)]
        return [*self.input_files, *sources]


@dataclass(frozen=True)
class _StepContent:
    """The keys of a step of a lesson."""

    experiment: Mapping[str, Any]
    view: Viewpoint
    tab: str = ""
    pins: tuple[Mapping[str, Any], ...] = ()
    text: str = ""
    exercise: str = ""


@dataclass(frozen=True)
class _LessonContent:
    """The keys of a lesson."""

    title: str
    steps: tuple[_StepContent, ...]
    step_index: int = 0


@dataclass(frozen=True)
class _Content:
    """The keys of an experiment file.

    An experiment or a data set is stored as its own fields, so a new field of theirs needs nothing but a default.
    """

    experiment: Mapping[str, Any]  # its `data` is an index into `datasets`
    pins: tuple[Mapping[str, Any], ...]
    view: Viewpoint
    datasets: tuple[Mapping[str, Any], ...]  # `origin` is stored as `recipe` or `source`
    tab: str = ""
    input_files: tuple[ProtectedFile, ...] = ()
    fits: tuple[Mapping[str, Any], ...] = ()  # each with the `experiment` that it is of
    lesson: _LessonContent | None = None


# Saving


def save_experiment(document: Document, path: PathLike, *, private: bool = False) -> None:
    """Write an experiment file. Only its owner can read a `private` one.

    Fits can be made again, so if the file cannot be written with them all, half are left out at a time.
    """
    steps = document.lesson.steps if document.lesson else ()
    if max(len(pins) for pins in (document.pins, *(step.pins for step in steps))) > _MAX_PINS:
        raise InputError(f"An experiment file can hold at most {_MAX_PINS} kept results. Forget some.")
    try:
        write_container(path, "experiment", EXPERIMENT_MIGRATIONS, _document_content(document), private=private)
    except UnstorableContent:
        if not document.fits:
            raise
        first_half = document.fits[: len(document.fits) // 2]
        save_experiment(replace(document, fits=first_half), path, private=private)


def _document_content(document: Document) -> dict[str, Any]:
    """Return what the file holds, as plain values and arrays. Experiments that share their rows store them once."""
    fits = [fit for fit in document.fits if fit.experiment.kind.savable]
    experiments = [*document.experiments, *(fit.experiment for fit in fits)]
    datasets = list(dict.fromkeys(experiment.data for experiment in experiments))
    content = _Content(
        experiment=_experiment_content(document.experiment, datasets),
        pins=tuple(_experiment_content(pin, datasets) for pin in document.pins),
        view=document.viewpoint,
        datasets=tuple(_dataset_content(data) for data in datasets),
        tab=document.tab,
        input_files=fingerprinted(document.input_files),
        fits=tuple(fit_content(fit) | {"experiment": _experiment_content(fit.experiment, datasets)} for fit in fits),
        lesson=_lesson_content(document.lesson, document.step_index, datasets) if document.lesson else None,
    )
    return plain(content)


def _lesson_content(lesson: Lesson, step_index: int, datasets: list[Dataset]) -> _LessonContent:
    """Return what is stored of a lesson."""
    steps = [
        _StepContent(
            experiment=_experiment_content(step.experiment, datasets),
            view=step.viewpoint,
            tab=step.tab,
            pins=tuple(_experiment_content(pin, datasets) for pin in step.pins),
            text=step.text,
            exercise=step.exercise,
        )
        for step in lesson.steps
    ]
    return _LessonContent(lesson.title, tuple(steps), step_index)


def _experiment_content(experiment: Experiment, datasets: list[Dataset]) -> dict[str, Any]:
    """Return an experiment as plain values, without the settings of any external model, which stays in its script."""
    if not experiment.kind.savable:
        raise InputError(
            "Your own model cannot be stored without its code, and an experiment file runs none. To save the rest, "
            "pick another model, and remove any kept result of yours. To save its decisions too, write its "
            "probabilities to a column and open that as a score."
        )
    unsavable = {name for name, kind in experiment.kinds.items() if not kind.savable}
    settings = {name: values for name, values in experiment.settings.items() if name not in unsavable}
    return plain(replace(experiment, settings=settings)) | {"data": datasets.index(experiment.data)}


def _dataset_content(data: Dataset) -> dict[str, Any]:
    """Return a data set as plain values and arrays, with its origin under the key for its type."""
    content = plain(data) | {"recipe": None, "source": None}
    origin_key = "recipe" if isinstance(data.origin, Recipe) else "source"
    content[origin_key] = content.pop("origin")
    return content


# Loading


def load_experiment(path: PathLike) -> Document:
    """Read an experiment file. Nothing in it is executed."""
    document = read_container(path, "experiment", EXPERIMENT_MIGRATIONS, _document_from_content)
    version = require_kind(path, "experiment")
    document = replace(document, notes=(*notes_on_experiment_version(version), *document.notes))
    if any(file.content_digest for file in document.input_files):
        return document
    found = find_moved_inputs(document.protected_files, Path(path).parent)
    moved = [file for file in found if file not in document.input_files]
    return replace(document, input_files=(*moved, *document.input_files))


def _document_from_content(content: dict[str, Any]) -> Document:
    """Undo `_document_content`, trusting nothing."""
    stored = record(_Content, content, "file")
    max_datasets = _MAX_DATASETS if stored.lesson else _MAX_FITS
    is_small_enough = (
        len(stored.pins) <= _MAX_PINS and len(stored.fits) <= _MAX_FITS and len(stored.datasets) <= max_datasets
    )
    require(is_small_enough, "It has too many kept results.")
    _check_viewpoint(stored.view)
    datasets = [_dataset_from_content(data) for data in stored.datasets]
    experiment = _experiment_from_content(stored.experiment, datasets)
    pins = tuple(_experiment_from_content(pin, datasets) for pin in stored.pins)
    fits, notes = _usable_fits(stored.fits, datasets)
    document = Document(
        experiment, stored.view, pins=pins, tab=stored.tab, input_files=stored.input_files, fits=fits, notes=notes
    )
    if stored.lesson is None:
        return document
    return replace(document, lesson=_lesson_from_content(stored.lesson, datasets), step_index=stored.lesson.step_index)


def _lesson_from_content(stored: _LessonContent, datasets: list[Dataset]) -> Lesson:
    """Undo `_lesson_content`, trusting nothing."""
    require(len(stored.steps) <= MAX_STEPS, "Its lesson has too many steps.")
    require(0 <= stored.step_index < len(stored.steps), "Its lesson has no step at the position that it was saved at.")
    steps = []
    for step in stored.steps:
        require(len(step.pins) <= _MAX_PINS, "A step of its lesson has too many kept results.")
        _check_viewpoint(step.view)
        experiment = _experiment_from_content(step.experiment, datasets)
        pins = tuple(_experiment_from_content(pin, datasets) for pin in step.pins)
        steps.append(Step(experiment, step.view, step.tab, pins, step.text, step.exercise))
    return Lesson(stored.title, tuple(steps))


def _usable_fits(
    contents: Iterable[Mapping[str, Any]], datasets: list[Dataset]
) -> tuple[tuple[SavedFit, ...], tuple[str, ...]]:
    """Return the fits that pass their checks, and notes on the others. A bad fit is no reason to lose the rest."""
    fits = []
    notes = []
    for content in contents:
        try:
            require(isinstance(content.get("experiment"), dict), "Its experiment is missing.")
            experiment = _experiment_from_content(content["experiment"], datasets)
            fits.append(fit_from_content(content, experiment))
        except InputError as error:
            notes.append(f"A fitted model in this file cannot be used, so it is trained again. {error}")
    return tuple(fits), tuple(dict.fromkeys(notes))


def _experiment_from_content(content: Mapping[str, Any], datasets: list[Dataset]) -> Experiment:
    """Undo `_experiment_content`, trusting nothing."""
    index = content.get("data", -1)
    require(type(index) is int and 0 <= index < len(datasets), "An experiment's data is missing.")
    experiment = record(Experiment, {**content, "data": datasets[index]}, "file.experiment")
    settings = [value for values in experiment.settings.values() for value in values.values()]
    require(all(isinstance(value, Scalar) for value in settings), "A setting does not hold the right kind of value.")
    colours = experiment.colours.values()
    require(all(re.fullmatch("#[0-9a-fA-F]{6}", colour) for colour in colours), "A colour is not written #rrggbb.")
    tuning_costs = experiment.tuning_costs
    if tuning_costs is not None:
        costs = experiment.costs
        has_same_names = tuning_costs.classes == costs.classes and tuning_costs.actions == costs.actions
        has_same_columns = set(tuning_costs.columns) == set(costs.columns)
        require(
            has_same_names and has_same_columns, "The costs that settings were chosen under do not match the costs."
        )
    return experiment


def _dataset_from_content(content: Mapping[str, Any]) -> Dataset:
    """Undo `_dataset_content`, trusting nothing."""
    origin: Recipe | Source | None = None
    if content.get("recipe") is not None:
        origin = record(Recipe, content["recipe"], "file.datasets.recipe")
    elif content.get("source") is not None:
        source = record(Source, content["source"], "file.datasets.source")
        require("\0" not in source.path + (source.test_path or ""), "A data file's name is not a path.")
        origin = source
    data = record(Dataset, {**content, "origin": origin}, "file.datasets")
    _check_dataset(data)
    return data


def _check_dataset(data: Dataset) -> None:
    """Raise `InputError` unless a data set is within the size limits, and its parts agree with each other."""
    n_rows = data.y.size
    names = {column.name for column in data.columns}
    is_small_enough = n_rows <= MAX_ROWS and len(names) <= MAX_COLUMNS and n_rows * len(names) <= MAX_CELLS
    require(
        is_small_enough and len(data.classes) <= MAX_CLASSES, "It has more rows, columns or classes than csviz takes."
    )
    require(len(names) == len(data.columns), "Two columns have the same name.")
    arrays = [data.y, data.row_ids, *(column.values for column in data.columns)]
    require(all(array.shape == (n_rows,) for array in arrays), "The columns differ in length.")
    require(_are_indices(data.y, len(data.classes)), "A row's label is not one of the classes.")
    require(bool((data.row_ids >= 0).all()), "A row's number is negative.")
    require(0 <= data.test_rows < max(n_rows, 1), "The count of test rows does not fit the data.")
    features = set(data.features)
    require(features <= names and len(features) == len(data.features), "The features do not match the columns.")
    for column in data.columns:
        _check_column(column)


def _check_column(column: Column) -> None:
    """Raise `InputError` unless a column's values are finite numbers, indices of its categories, or missing."""
    values = column.values[~np.isnan(column.values)]
    if column.categories is None:
        require(bool(np.isfinite(values).all()), f"The column {column.name!r} holds an infinity.")
    else:
        n_categories = len(column.categories)
        is_consistent = len(set(column.categories)) == n_categories and _are_indices(values, n_categories)
        require(is_consistent, f"The column {column.name!r} does not match its categories.")


def _check_viewpoint(viewpoint: Viewpoint) -> None:
    """Raise `InputError` unless a viewpoint's region can be plotted, and none of its indices is negative."""
    if viewpoint.region is not None:
        left, right, bottom, top = viewpoint.region
        require(0 < right - left < np.inf and 0 < top - bottom < np.inf, "The plotted region is empty.")
    indices = [viewpoint.alone, viewpoint.step or 0, *(viewpoint.cell or ())]
    require(min(indices) >= 0, "The view selects a negative position.")


def _are_indices(values: Floats | Ints, length: int) -> bool:
    """Return whether all the values are whole numbers from 0 to `length - 1`."""
    return bool(((values >= 0) & (values < length) & (values == np.floor(values))).all())
