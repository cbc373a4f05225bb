"""The model and its settings, built from the table of models."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from csviz.common.text import format_number, listed_shares
from csviz.data.dataset import Source
from csviz.gui.panels.split import fresh_split
from csviz.gui.state.notice import Notice
from csviz.gui.widgets.controls import (
    Choice,
    Fold,
    Slider,
    boxed,
    button,
    column,
    follow_in_tab_order,
    form,
    headed,
    label,
    restyle,
    row,
    say,
    tick,
)
from csviz.gui.widgets.grey import UP_TO_DATE, grey_out
from csviz.gui.widgets.headed import HEADING, HeadedItems
from csviz.gui.work.trainer import Trainer
from csviz.models.kind import COMPARISON_METHODS, Setting

_TRIES_BEFORE_REMINDING = 5


class ModelPanel(QWidget):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self._trainer = trainer
        self._session = session = trainer.session
        self._tries = 0
        self._built_for: object = None
        self._shown_parameters: object = None
        self.controls: dict[str, Choice | Slider] = {}
        self._readouts: dict[str, Any] = {}
        self.picker = Choice("Model")
        self.picker.setObjectName("modelPicker")
        self.picker.setItemDelegate(HeadedItems(self.picker))
        self._plain, self._advanced = form({}), form({})
        self._advanced_box = boxed(self._advanced)
        self.more = Fold("More settings", lambda: self._advanced_box)
        self.again = button(
            "Choose again", "Choose the features and smoothness for the present costs", self._choose_again
        )
        self.retrains = tick("Retrain on every edit", "Turn it off for slow models", trainer.set_retraining)
        restyle(self.retrains, "role", "muted")
        self.train = button("Train", "Train with the present edits", trainer.train)
        restyle(self.train, "role", "primary")
        self.made_of = label(role="muted", wrap=True)
        parts = (self._plain, self.again, self.made_of, self.more, self.retrains, self.train)
        self.setLayout(column(headed("Model", self.picker), *parts, spacing=5))
        self.picker.chosen.connect(self._pick)
        session.experiment_changed.connect(self._follow)
        trainer.result_changed.connect(self._follow)
        self._follow()

    def _pick(self, name: str) -> None:
        self._session.edit("model", lambda old: old.with_model(name))
        self._count_try()

    def _set(self, setting: Setting, value: Any) -> None:
        value = float(f"{value:.2g}") if setting.span else value
        self._session.edit(setting.title.lower(), lambda old: old.with_setting(setting.name, value))
        if self._session.gesture is None:
            self._count_try()

    def _set_dragging(self, is_held: bool) -> None:
        self._session.set_dragging(is_held)
        if not is_held:
            self._count_try()

    def _choose_again(self) -> None:
        self._session.edit("choose again", lambda old: replace(old.with_setting("alpha", None), tuning_costs=None))

    def _count_try(self) -> None:
        session, trainer = self._session, self._trainer
        watching_test = session.viewpoint.rows == "test" and trainer.result and trainer.result.test
        if watching_test and isinstance(session.experiment.data.origin, Source):
            self._tries += 1
            if self._tries == _TRIES_BEFORE_REMINDING:
                text = "Tuning a model while watching the test rows flatters it. Check your choice on other rows."
                session.notify(Notice(text, offers={"Fresh split": lambda: fresh_split(session)}))

    def _follow(self) -> None:
        session, trainer, experiment = self._session, self._trainer, self._session.experiment
        if session.gesture and self._shown_parameters == experiment.parameters:
            return  # the drag is of something else
        self._shown_parameters = experiment.parameters
        if self._built_for != experiment.kind.settings:
            self._build(experiment.kind.settings)
        self.picker.show_value(experiment.model, {name: kind.title for name, kind in experiment.kinds.items()})
        first_compared = next(kind for kind in experiment.kinds.values() if kind.for_comparison)
        for at, kind in enumerate(experiment.kinds.values()):
            self.picker.setItemData(at, COMPARISON_METHODS if kind is first_compared else "", HEADING)
            self.picker.setItemData(at, kind.summary, Qt.ItemDataRole.ToolTipRole)
        self.picker.setToolTip(experiment.kind.summary)
        result = trainer.result if trainer.result and trainer.result.experiment.model == experiment.model else None
        chosen, shares = (
            result.chosen if result else {},
            result.model.learner_shares if result and not result.draft else {},
        )
        say(self.made_of, f"A blend of {listed_shares(shares)}." if shares else "")
        unset = replace(experiment, settings={})
        left_open = (*unset.open_settings, *unset.implied_settings)
        for setting in experiment.kind.settings:
            control, given = self.controls[setting.name], experiment.parameters.get(setting.name)
            value = chosen.get(setting.name, setting.default) if given is None else given
            if isinstance(control, Slider):
                number = value if isinstance(value, float | int) else None
                control.show_value(number or control.span[0])
                self._readouts[setting.name].setText("auto" if number is None else format_number(number, 2))
            elif setting.name in left_open:
                found = f"Auto: {setting.choices.get(value, value)}" if given is None and chosen else "Chosen for you"
                control.show_value(given, {None: found, **setting.choices})
            else:
                control.show_value(value, {**setting.choices, value: setting.choices.get(value, str(value))})
        could_choose = bool(experiment.with_setting("alpha", None).open_settings)
        self.again.setVisible(
            could_choose and (experiment.tuning_costs is not None or "alpha" in experiment.parameters)
        )
        self.retrains.setChecked(trainer.retrains)
        self.train.setVisible(not trainer.retrains)
        grey_out(self.train, UP_TO_DATE if trainer.is_current else "")

    def _build(self, settings: tuple[Setting, ...]) -> None:
        self._built_for = settings
        self.controls.clear()
        for layout in (self._plain, self._advanced):
            _clear(layout)
        before: QWidget = self.picker
        for setting in settings:
            control: Choice | Slider
            if setting.span:
                control = Slider(setting.title, setting.span, setting.tip, log=True, steps=60)
                control.held.connect(self._set_dragging)
                self._readouts[setting.name] = readout = label(role="muted")
                readout.setMinimumWidth(readout.fontMetrics().horizontalAdvance("0.0001"))
                field = boxed(row(control, readout))
            else:
                control = Choice(setting.title, setting.choices, setting.tip)
                field = boxed(row(control))
            control.chosen.connect(partial(self._set, setting))
            self.controls[setting.name] = control
            (self._advanced if setting.advanced else self._plain).addRow(setting.title, field)
            if not setting.advanced:
                follow_in_tab_order(before, field)
                before = control
        self.more.setVisible(any(setting.advanced for setting in settings))


def _clear(layout: QFormLayout) -> None:
    """The controls are deleted later, because one of them may be in the middle of sending the edit."""
    while layout.rowCount():
        taken = layout.takeRow(0)
        for item in (taken.labelItem, taken.fieldItem):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
