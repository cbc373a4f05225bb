"""The model panel, which chooses the model and builds a control for each setting that its `ModelKind` declares."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QLabel, QMenu, QWidget

from csviz.common.quality import Quality
from csviz.common.text import format_number, listed_shares
from csviz.data.dataset import Source
from csviz.experiment.result import Result
from csviz.gui.panels.split import fresh_split
from csviz.gui.state.session import Notice
from csviz.gui.widgets.controls import (
    UP_TO_DATE,
    boxed,
    button,
    column,
    follow_in_tab_order,
    form,
    grey_out,
    label,
    restyle,
    row,
    set_optional_text,
)
from csviz.gui.widgets.inputs import Choice, Slider
from csviz.gui.widgets.sections import Section, hidden_in_projector, panel_heading
from csviz.gui.work.trainer import Trainer
from csviz.models.kind import COMPARISON_METHODS, ModelKind, Setting

_TRIALS_BEFORE_WARNING = 5  # changes of model or settings while the test rows are on show


class ModelPicker(Choice):
    """Holds every model as an item, but drops down a menu that keeps the comparison methods in a submenu."""

    def __init__(self) -> None:
        super().__init__("Model")
        self.setObjectName("modelPicker")
        self._kinds: Mapping[str, ModelKind] = {}
        self.menu = QMenu(self, toolTipsVisible=True)
        self._comparison_menu = QMenu(COMPARISON_METHODS, self.menu, toolTipsVisible=True)

    def show_model(self, name: str, kinds: Mapping[str, ModelKind]) -> None:
        """List these kinds of model, and select the one of this name."""
        self._kinds = kinds
        self.show_value(name, {name: kind.title for name, kind in kinds.items()})
        self.setToolTip(kinds[name].summary)

    def showPopup(self) -> None:
        """Drop down the menu of models, in place of the flat list."""
        self.menu.clear()
        self._comparison_menu.clear()
        for index, kind in enumerate(self._kinds.values()):
            menu = self._comparison_menu if kind.for_comparison else self.menu
            entry = menu.addAction(kind.title)
            entry.setToolTip(kind.summary)
            entry.setCheckable(True)
            entry.setChecked(index == self.currentIndex())
            entry.triggered.connect(lambda *, index=index: self.setCurrentIndex(index))
        self.menu.addSeparator()
        self.menu.addMenu(self._comparison_menu)
        self.menu.setMinimumWidth(self.width())
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        super().hidePopup()  # or the box would stay drawn as pressed


class ModelPanel(QWidget):
    """Shows the model picker and the chosen model's main settings. Its menu has the rest, and when to train."""

    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self._trainer = trainer
        self._session = trainer.session
        self._n_trials = 0
        self._built_settings: tuple[Setting, ...] | None = None
        self._shown_parameters: object = None
        self.controls: dict[str, Choice | Slider] = {}  # by the name of the setting
        self._value_labels: dict[str, QLabel] = {}  # beside the sliders
        self._build_widgets()
        self._build_menu()
        self._lay_out()

        self.picker.chosen.connect(self._choose_model)
        self._session.experiment_changed.connect(self._refresh)
        trainer.result_changed.connect(self._refresh)
        self._refresh()

    def _build_widgets(self) -> None:
        """Create the widgets that every model has, and two empty forms for its settings."""
        self.picker = ModelPicker()
        self._basic_form = form({})
        self._advanced_form = form({})
        self._advanced_box = boxed(self._advanced_form)
        self.more_settings = Section("More settings", lambda: self._advanced_box)
        self.retune = button("Choose again", "Choose the features and smoothness for the present costs", self._retune)
        self.train = button("Train", "Train with the present edits", self._trainer.train)
        restyle(self.train, "role", "primary")
        self.blend_summary = label(role="muted", wrap=True)

    def _build_menu(self) -> None:
        """Create the menu of the rarely needed choices."""
        self.menu = QMenu(self, toolTipsVisible=True)
        self.menu.addAction(self.more_settings.action)
        self.retrains = self.menu.addAction("Retrain on every edit")
        self.retrains.setToolTip("Turn it off for slow models")
        self.retrains.setCheckable(True)
        self.retrains.triggered.connect(self._trainer.set_retraining)
        self.solver_details = self.menu.addAction("Show solver details")
        self.solver_details.setToolTip("Say how each fit ended and how long it took")
        self.solver_details.setCheckable(True)

    def _lay_out(self) -> None:
        """Stack the widgets from top to bottom."""
        session = self._session
        heading = panel_heading(session, "Model", "More settings, when to train, and solver details", self.menu)
        settings = column(self._basic_form, self.retune, self.blend_summary, self.more_settings, spacing=5)
        self.setLayout(column(heading, self.picker, hidden_in_projector(session, settings), self.train, spacing=5))

    def _choose_model(self, name: str) -> None:
        """Switch to another model."""
        self._session.edit("model", lambda old: old.with_model(name))
        self._count_trial()

    def _change_setting(self, setting: Setting, value: Any) -> None:
        """Change a setting. A slider's value is rounded to two significant figures."""
        if setting.span:
            value = float(f"{value:.2g}")
        self._session.edit(setting.title.lower(), lambda old: old.with_setting(setting.name, value))
        if self._session.gesture is None:
            self._count_trial()

    def _set_dragging(self, is_dragging: bool) -> None:
        """Start or end the drag of a setting's slider, which counts as one trial."""
        self._session.set_dragging(is_dragging)
        if not is_dragging:
            self._count_trial()

    def _retune(self) -> None:
        """Have the open settings tuned again, for the present costs."""
        self._session.edit("choose again", lambda old: replace(old.with_setting("alpha", None), tuning_costs=None))

    def _count_trial(self) -> None:
        """Count a change made while a file's test rows are on show, and warn once about overfitting to them."""
        session = self._session
        result = self._trainer.result
        if session.viewpoint.rows != "test" or not result or not result.test:
            return
        if not isinstance(session.experiment.data.origin, Source):
            return
        self._n_trials += 1
        if self._n_trials == _TRIALS_BEFORE_WARNING:
            text = "Tuning a model while watching the test rows flatters it. Check your choice on other rows."
            session.notify(Notice(text, offers={"Fresh split": lambda: fresh_split(session)}))

    def _refresh(self) -> None:
        """Update every control from the experiment and the newest result."""
        experiment = self._session.experiment
        if self._session.gesture and self._shown_parameters == experiment.parameters:
            return  # something other than a setting is being dragged
        self._shown_parameters = experiment.parameters
        if self._built_settings != experiment.kind.settings:
            self._rebuild_settings(experiment.kind.settings)
        self.picker.show_model(experiment.model, experiment.kinds)

        result = self._trainer.result
        if result and result.experiment.model != experiment.model:
            result = None
        learner_shares = result.model.learner_shares if result and result.quality is not Quality.DRAFT else {}
        set_optional_text(self.blend_summary, f"A blend of {listed_shares(learner_shares)}." if learner_shares else "")
        self._refresh_settings(result)

        can_tune = bool(experiment.with_setting("alpha", None).settings_to_tune)
        is_tuning_fixed = experiment.tuning_costs is not None or "alpha" in experiment.parameters
        self.retune.setVisible(can_tune and is_tuning_fixed)
        self.retrains.setChecked(self._trainer.retrains)
        self.train.setVisible(not self._trainer.retrains)
        grey_out(self.train, UP_TO_DATE if self._trainer.is_current else "")

    def _refresh_settings(self, result: Result | None) -> None:
        """Show each setting's value: the one given, or else the one that `result` chose, or else its default."""
        experiment = self._session.experiment
        tuned = result.chosen if result else {}
        without_settings = replace(experiment, settings={})
        automatic_names = (*without_settings.settings_to_tune, *without_settings.implied_settings)
        for setting in experiment.kind.settings:
            control = self.controls[setting.name]
            given = experiment.parameters.get(setting.name)
            value = tuned.get(setting.name, setting.default) if given is None else given
            if isinstance(control, Slider):
                number = value if isinstance(value, float | int) else None
                control.show_value(number or control.span[0])
                self._value_labels[setting.name].setText("auto" if number is None else format_number(number, 2))
            elif setting.name in automatic_names:
                was_tuned = given is None and bool(tuned)
                automatic_title = f"Auto: {setting.choices.get(value, value)}" if was_tuned else "Chosen for you"
                control.show_value(given, {None: automatic_title, **setting.choices})
            else:
                # A file or a script may have set a value that is not among the choices.
                control.show_value(value, {**setting.choices, value: setting.choices.get(value, str(value))})

    def _rebuild_settings(self, settings: tuple[Setting, ...]) -> None:
        """Replace the controls in both forms by those for these settings."""
        self._built_settings = settings
        self.controls.clear()
        _clear_form(self._basic_form)
        _clear_form(self._advanced_form)
        previous: QWidget = self.picker
        for setting in settings:
            field = self._build_field(setting)
            if setting.advanced:
                self._advanced_form.addRow(setting.title, field)
            else:
                self._basic_form.addRow(setting.title, field)
                follow_in_tab_order(previous, field)
                previous = self.controls[setting.name]
        self.more_settings.set_available(any(setting.advanced for setting in settings))

    def _build_field(self, setting: Setting) -> QWidget:
        """Add a slider or a list for a setting to `controls`, and return the widget that holds it."""
        control: Choice | Slider
        if setting.span:
            control = Slider(setting.title, setting.span, setting.tip, log=True, steps=60)
            control.held.connect(self._set_dragging)
            value_label = label(role="muted")
            value_label.setMinimumWidth(value_label.fontMetrics().horizontalAdvance("0.0001"))
            self._value_labels[setting.name] = value_label
            field = boxed(row(control, value_label))
        else:
            control = Choice(setting.title, setting.choices, setting.tip)
            field = boxed(row(control))
        control.chosen.connect(partial(self._change_setting, setting))
        self.controls[setting.name] = control
        return field


def _clear_form(layout: QFormLayout) -> None:
    """Remove every row. The controls are deleted later, because one may be in the middle of sending the edit."""
    while layout.rowCount():
        removed = layout.takeRow(0)
        for item in (removed.labelItem, removed.fieldItem):
            widget = item.widget()
            if widget:
                widget.hide()
                widget.deleteLater()
