"""The data panel, which chooses where the data comes from and holds the settings that adjust it."""

import re
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from csviz.common.max_sizes import MAX_SEED
from csviz.common.quality import Quality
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
from csviz.gui.widgets.controls import button, column, form, label, row
from csviz.gui.widgets.inputs import Choice, Number, Slider
from csviz.gui.widgets.sections import Section, hidden_in_projector, panel_heading
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

# The entries in the list of sources that are not generators.
_EMPTY_CANVAS = "blank"
_OWN_DATA = "own"

_CANVAS_REGION = (-5.0, 5.0, -5.0, 5.0)
_HALF_SPLIT = Split(test_fraction=0.5)
_DEFAULT_ROWS_PER_CLASS = 256
_MAX_ROWS_ON_GUI_THREAD = 5000  # this many are generated in a millisecond or two


class DataPanel(QWidget):
    """Shows the source of the data and a summary of it. Its menu resamples, paints, and opens the data's settings."""

    def __init__(self, renderer: Renderer, saver: Saver, opener: Opener) -> None:
        super().__init__()
        self._session = renderer.session
        self._trainer = renderer.trainer
        self._saver = saver
        self.worker = Worker("generate", self)
        self._build_controls(opener)
        self._build_sections(opener)
        self._build_menu(opener)
        self._lay_out()

        self.source.chosen.connect(self._choose_source)
        self._session.experiment_changed.connect(self._refresh)
        renderer.frame_ready.connect(self._refresh_summary)
        self._refresh()

    def _build_controls(self, opener: Opener) -> None:
        """Create the widgets that are always on show, and the button that ends painting."""
        self.source = Choice("Data", tip="Generate data, or start from an empty canvas")
        self.open_button = button("Open…", "Open a data, experiment or model file", opener.ask)
        self._summary = label(role="muted", wrap=True)
        self.stop_painting = button("Stop painting", "Put the brushes away (Esc)", lambda: self.paint.setChecked(False))
        self.stop_painting.hide()

    def _build_sections(self, opener: Opener) -> None:
        """Create the sections of settings. Only one is open at a time, so that the costs stay in sight."""
        session = self._session
        self.recipe = Section("Size, overlap and seed", lambda: _RecipeControls(session, self))
        self.split = Section("Test rows", lambda: SplitControls(session, opener.ask_test_file, self._use_fresh_rows))
        self.classes = Section("Classes", lambda: ClassList(session))
        self._notes_label = label(role="muted", wrap=True)
        self.notes = Section("How the file was read", lambda: self._notes_label)
        self._sections = (self.recipe, self.notes, self.split, self.classes)
        group = QActionGroup(self)
        group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for section in self._sections:
            group.addAction(section.action)

    def _build_menu(self, opener: Opener) -> None:
        """Create the menu of everything else that can be done to the data."""
        self.menu = QMenu(self, toolTipsVisible=True)
        self.resample = self.menu.addAction("Resample", self._resample)
        self.resample.setToolTip("Draw new rows from the same density")
        self._columns_entry = self.menu.addAction("Columns…", opener.review_columns)
        self._columns_entry.setToolTip("Choose the label and the features again")
        self.paint = self.menu.addAction("Paint points")
        self.paint.setToolTip("Add, erase, move and relabel points by hand")
        self.paint.setCheckable(True)
        self.paint.toggled.connect(self.stop_painting.setVisible)
        self.menu.addSeparator()
        self.menu.addActions([section.action for section in self._sections])

    def _lay_out(self) -> None:
        """Stack the widgets from top to bottom."""
        session = self._session
        heading = panel_heading(session, "Data", "The test rows, the classes and other settings of the data", self.menu)
        source_row = row(self.source, hidden_in_projector(session, self.open_button), spacing=4)
        source_row.setStretch(0, 1)
        settings = hidden_in_projector(session, column(*self._sections))
        self.setLayout(column(heading, source_row, self._summary, self.stop_painting, settings, spacing=5))

    def use_recipe(self, recipe: Recipe, title: str) -> None:
        """Generate data from a recipe and use it, as an edit called `title`. A large sample is made on the worker."""
        session = self._session
        gesture = session.gesture
        data_at_request = session.experiment.data

        def use(data: Dataset) -> None:
            """Use the new rows, unless they are of another generator and the data has changed since the request."""
            current = session.experiment
            origin = current.data.origin
            if isinstance(origin, Recipe) and origin.generator == recipe.generator:
                session.edit(title, lambda old: _with_resampled_data(old, data), gesture)
            elif current.data is data_at_request:
                self._switch_to(replace(current.with_data(data), split=_HALF_SPLIT))

        self.worker.cancel()
        if recipe.rows_per_class * recipe.classes <= _MAX_ROWS_ON_GUI_THREAD:
            use(generate(recipe))
        else:
            self.worker.submit(lambda: generate(recipe), use)

    def _switch_to(self, experiment: Experiment, region: tuple[float, float, float, float] | None = None) -> None:
        """Go to an experiment with other data, resetting the parts of the viewpoint that belong to the old data."""
        session = self._session
        viewpoint = replace(
            session.viewpoint,
            region=region,
            axes=None,
            principal=False,
            held={},
            probe=None,
            probe_pinned=False,
            step=None,
        )
        session.notify(None)
        session.enter(State(experiment), "new data", viewpoint)

    def _choose_source(self, name: str) -> None:
        """Start on the chosen source, once any unsaved changes are dealt with."""
        self._refresh()  # the list shows the present data until the new data arrives, which it may never do
        if name != _OWN_DATA:
            self._saver.leave(lambda: self._start_from(name))

    def _start_from(self, name: str) -> None:
        """Replace the data by an empty canvas or a generator's rows, keeping the model and the costs that apply."""
        if name == _EMPTY_CANVAS:
            blank = replace(self._session.experiment.with_data(blank_dataset()), split=Split(test_fraction=0))
            self._switch_to(blank, _CANVAS_REGION)
            self.paint.setChecked(True)
        else:
            self.use_recipe(Recipe(name, _DEFAULT_ROWS_PER_CLASS, GENERATORS[name].default_classes), "new data")

    def _resample(self) -> None:
        """Generate the data again with the next seed."""
        recipe = _current_recipe(self._session)
        if recipe:
            self.use_recipe(replace(recipe, seed=recipe.seed + 1), "resample")

    def _use_fresh_rows(self, enabled: bool) -> None:
        """Generate the data again, with or without a large separate sample to test on."""
        recipe = _current_recipe(self._session)
        if recipe:
            self.use_recipe(replace(recipe, fresh_rows=LARGE_SAMPLE if enabled else 0), "test rows")

    def _refresh(self) -> None:
        """Update the list of sources, and show the controls that apply to the present data."""
        data = self._session.experiment.data
        recipe = _current_recipe(self._session)
        sources = {name: generator.title for name, generator in GENERATORS.items()}
        sources[_EMPTY_CANVAS] = "Empty canvas"
        if recipe:
            self.source.show_value(recipe.generator, sources)
        else:
            title = f"{data.name}, edited" if data.name in sources.values() else data.name
            self.source.show_value(_OWN_DATA, {_OWN_DATA: title, **sources})
        self.resample.setVisible(recipe is not None)
        self.recipe.set_available(recipe is not None)
        self._columns_entry.setVisible(recipe is None and data.origin is not None)
        self._notes_label.setText("\n\n".join(data.notes))
        self.notes.set_available(bool(data.notes))
        for section in (self.split, self.classes):
            section.set_available(not self._session.state.opened)
        self._refresh_summary()

    def _refresh_summary(self) -> None:
        """Show the numbers of rows, features and classes."""
        experiment = self._session.experiment
        features = counted(len(experiment.features), "feature")
        classes = counted(len(experiment.data.classes), "class", "classes")
        summary = f"{self._describe_rows()} · {features} · {classes}"
        # A line never breaks between a number and its noun.
        self._summary.setText(re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", summary))

    def _describe_rows(self) -> str:
        """Return the numbers of training and test rows if a result has split this data, and else the total."""
        if self._session.state.opened:
            return "No data"
        data = self._session.experiment.data
        result = self._trainer.result
        if result is None or result.quality is Quality.DRAFT or result.experiment.data is not data:
            return counted(len(data), "row")
        if result.test and len(result.train) < len(data):
            test_kind = "fresh" if data.fresh_rows else "test"
            return f"{len(result.train):,} train · {len(result.test):,} {test_kind}"
        return counted(len(data), "row")


def _current_recipe(session: Session) -> Recipe | None:
    """Return the recipe that generated the present data, or None if the data was read or painted."""
    origin = session.experiment.data.origin
    return origin if isinstance(origin, Recipe) else None


def _with_resampled_data(old: Experiment, data: Dataset) -> Experiment:
    """Return the experiment with other rows of the same generator.

    The data and its classes keep their present names, so that their costs stay.
    """
    letters = (class_letter(index) for index in count())
    unused_names = (name for name in letters if name not in old.costs.actions)
    classes = tuple(islice(chain(old.costs.classes, unused_names), len(data.classes)))
    new = old.with_data(replace(data, name=old.data.name, classes=classes))
    if bool(data.fresh_rows) == bool(old.data.fresh_rows):
        return new
    return replace(new, split=Split(test_fraction=0) if data.fresh_rows else _HALF_SPLIT)


class _RecipeControls(QWidget):
    """Sets the size, the number of classes, the overlap, the imbalance and the seed of generated data."""

    def __init__(self, session: Session, panel: DataPanel) -> None:
        super().__init__()
        self._session = session
        self._panel = panel

        self.rows = Number("Rows for each class", 2, 100_000, step=64)
        self.classes = Number("Number of classes", 2, 50)
        self.overlap = Slider("Overlap", (0, 1), "How much the classes run into each other", steps=100)
        self.imbalance = Slider("Imbalance", (1, 100), "The commonest class's rows over the rarest's", log=True)
        self.seed = Number("Seed of the data", 0, MAX_SEED)
        self.seed.setToolTip("The same seed always draws the same rows")
        fields = {
            "Rows a class": self.rows,
            "Classes": self.classes,
            "Overlap": self.overlap,
            "Imbalance": self.imbalance,
            "Seed": self.seed,
        }
        self.setLayout(form(fields))
        self._connect_signals()
        self._refresh()

    def _connect_signals(self) -> None:
        """Connect each control to its field of the recipe."""
        self.rows.chosen.connect(lambda value: self._change_recipe("size", rows_per_class=int(value)))
        self.classes.chosen.connect(lambda value: self._change_recipe("classes", classes=int(value)))
        self.overlap.chosen.connect(lambda value: self._change_recipe("overlap", overlap=round(value, 2)))
        self.imbalance.chosen.connect(lambda value: self._change_recipe("imbalance", imbalance=round(value, 2)))
        self.seed.chosen.connect(lambda value: self._change_recipe("seed of the data", seed=int(value)))
        for slider in (self.overlap, self.imbalance):
            slider.held.connect(self._session.set_dragging)
        self._session.experiment_changed.connect(self._refresh)

    def _change_recipe(self, title: str, **changes: Any) -> None:
        """Generate the data again with these fields changed, as an edit called `title`."""
        recipe = _current_recipe(self._session)
        if recipe:
            self._panel.use_recipe(replace(recipe, **changes), title)

    def _refresh(self) -> None:
        """Update the controls from the recipe."""
        recipe = _current_recipe(self._session)
        if recipe:
            self.rows.show_value(recipe.rows_per_class)
            self.classes.show_value(recipe.classes, GENERATORS[recipe.generator].class_range)
            self.overlap.show_value(recipe.overlap)
            self.imbalance.show_value(recipe.imbalance)
            self.seed.show_value(recipe.seed)
