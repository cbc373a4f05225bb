"""The data: where it comes from, and the folds that adjust it."""

import re
from dataclasses import replace
from itertools import chain, count, islice

from PySide6.QtWidgets import QWidget

from csviz.common.text import counted
from csviz.data.dataset import Dataset, Recipe
from csviz.data.editing import blank_dataset
from csviz.data.generators import GENERATORS, LARGE_SAMPLE, class_letter, generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.gui.files.opening import Opener
from csviz.gui.files.saving import Saver
from csviz.gui.panels.classes import ClassList
from csviz.gui.panels.split import SplitControls
from csviz.gui.state.history import State
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    Choice,
    Fold,
    Number,
    Slider,
    boxed,
    button,
    column,
    form,
    headed,
    label,
    row,
    rule,
)
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

_BLANK, _OWN = "blank", "own"
_BLANK_REGION = (-5.0, 5.0, -5.0, 5.0)
_HALVES = Split(test_fraction=0.5)
_QUICK_ROWS = 5000  # so few are made in a millisecond or two


class DataPanel(QWidget):
    def __init__(self, renderer: Renderer, saver: Saver, opener: Opener) -> None:
        super().__init__()
        session = renderer.session
        self._session, self._trainer, self._saver = session, renderer.trainer, saver
        self.worker = Worker("generate", self)
        self.source = Choice("Data", tip="Generate data, or start from an empty canvas")
        self._summary = label(role="muted", wrap=True)
        self.resample = button("Resample", "Draw new rows from the same density", self._resample)
        self._columns = button("Columns…", "Choose the label and the features again", opener.review_columns)
        self.paint = button("Paint", "Add, erase, move and relabel points by hand")
        self.paint.setCheckable(True)
        self.shape = Fold("Size and overlap", lambda: _RecipeControls(session, self))
        self.split = Fold("Test rows", lambda: SplitControls(session, opener.ask_test_file, self._use_fresh_rows))
        self.classes = Fold("Classes and actions", lambda: ClassList(session))
        self._notes = label(role="muted", wrap=True)
        self.notes = Fold("How the file was read", lambda: self._notes)
        open_button = button("Open…", "Open a data, experiment or model file", opener.ask)
        buttons = row(open_button, self.resample, self._columns, self.paint)
        self.setLayout(column(headed("Data", self.source), self._summary, buttons, spacing=5))
        folds = column(self.shape, self.notes, self.split, self.classes, spacing=0)
        # The window puts these in its other column, where opening one never pushes the costs out of sight.
        self.settings = boxed(column(rule(), label("Data settings", "heading"), folds))
        self.source.chosen.connect(self._choose)
        session.experiment_changed.connect(self._follow)
        renderer.frame_ready.connect(self._summarise)
        self._follow()

    def make(self, recipe: Recipe, title: str) -> None:
        session, gesture, start = self._session, self._session.gesture, self._session.experiment.data

        def take(data: Dataset) -> None:
            old = session.experiment
            if isinstance(old.data.origin, Recipe) and old.data.origin.generator == recipe.generator:
                session.edit(title, lambda old: _redrawn(old, data), gesture)
            elif old.data is start:
                self._switch(replace(old.with_data(data), split=_HALVES))

        self.worker.cancel()
        if recipe.rows_per_class * recipe.classes <= _QUICK_ROWS:
            take(generate(recipe))
        else:
            self.worker.submit(lambda: generate(recipe), take)

    def _switch(self, experiment: Experiment, **changes: object) -> None:
        """To other work, keeping the model and the costs that still apply."""
        session = self._session
        viewpoint = replace(
            session.viewpoint, region=None, axes=None, principal=False, held={}, probe=None, probe_pinned=False
        )
        session.notify(None)
        session.enter(State(experiment), "new data", replace(viewpoint, step=None, **changes))  # type: ignore[arg-type]

    def _choose(self, name: str) -> None:
        self._follow()  # the list shows the present data until the new has come, which it may never do
        if name != _OWN:
            self._saver.leave(lambda: self._start(name))

    def _start(self, name: str) -> None:
        if name == _BLANK:
            blank = replace(self._session.experiment.with_data(blank_dataset()), split=Split(test_fraction=0))
            self._switch(blank, region=_BLANK_REGION)
            self.paint.setChecked(True)
        else:
            classes = GENERATORS[name].default_classes
            self.make(Recipe(name, 256, classes), "new data")

    def _resample(self) -> None:
        if isinstance(recipe := self._session.experiment.data.origin, Recipe):
            self.make(replace(recipe, seed=recipe.seed + 1), "resample")

    def _use_fresh_rows(self, wanted: bool) -> None:
        if isinstance(recipe := self._session.experiment.data.origin, Recipe):
            self.make(replace(recipe, fresh_rows=LARGE_SAMPLE * wanted), "test rows")

    def _follow(self) -> None:
        data, opened = self._session.experiment.data, self._session.state.opened
        recipe = data.origin if isinstance(data.origin, Recipe) else None
        options = {name: generator.title for name, generator in GENERATORS.items()} | {_BLANK: "Empty canvas"}
        own = {} if recipe else {_OWN: f"{data.name}, edited" if data.name in options.values() else data.name}
        self.source.show_value(recipe.generator if recipe else _OWN, own | options)
        self.resample.setVisible(recipe is not None)
        self.shape.setVisible(recipe is not None)
        self._columns.setVisible(recipe is None and data.origin is not None)
        self._notes.setText("\n\n".join(data.notes))
        self.notes.setVisible(bool(data.notes))
        self.settings.setVisible(not opened)
        self._summarise()

    def _summarise(self) -> None:
        experiment, result = self._session.experiment, self._trainer.result
        rows = counted(len(experiment.data), "row")
        if self._session.state.opened:
            rows = "No data"
        elif result and not result.draft and result.experiment.data is experiment.data and result.test:
            held_out = len(result.train) < len(experiment.data)
            tested = "fresh" if experiment.data.fresh_rows else "test"
            rows = f"{len(result.train):,} train · {len(result.test):,} {tested}" if held_out else rows
        features, classes = len(experiment.features), len(experiment.data.classes)
        parts = (rows, counted(features, "feature"), counted(classes, "class", "classes"))
        self._summary.setText(re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", " · ".join(parts)))


def _redrawn(old: Experiment, data: Dataset) -> Experiment:
    """Other rows of the same generator, under the names that it and its classes have, so that their costs stay."""
    spare = (name for name in map(class_letter, count()) if name not in old.costs.actions)
    classes = tuple(islice(chain(old.costs.classes, spare), len(data.classes)))
    new = old.with_data(replace(data, name=old.data.name, classes=classes))
    if bool(data.fresh_rows) == bool(old.data.fresh_rows):
        return new
    return replace(new, split=Split(test_fraction=0) if data.fresh_rows else _HALVES)


class _RecipeControls(QWidget):
    def __init__(self, session: Session, panel: DataPanel) -> None:
        super().__init__()
        self._session, self._panel = session, panel
        self.rows = Number("Rows for each class", 2, 100_000, 64)
        self.classes = Number("Number of classes", 2, 50)
        self.overlap = Slider("Overlap", (0, 1), "How much the classes run into each other", steps=100)
        self.imbalance = Slider("Imbalance", (1, 100), "The commonest class's rows over the rarest's", log=True)
        fields = {"Rows a class": self.rows, "Classes": self.classes, "Overlap": self.overlap}
        self.setLayout(form(fields | {"Imbalance": self.imbalance}))
        self.rows.chosen.connect(lambda value: self._change("size", rows_per_class=int(value)))
        self.classes.chosen.connect(lambda value: self._change("classes", classes=int(value)))
        self.overlap.chosen.connect(lambda value: self._change("overlap", overlap=round(value, 2)))
        self.imbalance.chosen.connect(lambda value: self._change("imbalance", imbalance=round(value, 2)))
        for slider in (self.overlap, self.imbalance):
            slider.held.connect(session.set_dragging)
        session.experiment_changed.connect(self._follow)
        self._follow()

    def _change(self, title: str, **changes: float) -> None:
        if isinstance(recipe := self._session.experiment.data.origin, Recipe):
            self._panel.make(replace(recipe, **changes), title)  # type: ignore[arg-type]

    def _follow(self) -> None:
        if isinstance(recipe := self._session.experiment.data.origin, Recipe):
            self.rows.show_value(recipe.rows_per_class)
            self.classes.show_value(recipe.classes, GENERATORS[recipe.generator].class_range)
            self.overlap.show_value(recipe.overlap)
            self.imbalance.show_value(recipe.imbalance)
