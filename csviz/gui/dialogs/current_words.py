"""Saying which action each of today's words stands for."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from csviz.common.text import shortened
from csviz.experiment.current import match_current
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import Choice, column, label, scrolled


class CurrentWordsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Today's decisions")
        self._session, experiment = session, session.experiment
        actions = experiment.costs.actions
        matching = match_current(experiment.data, actions, experiment.current_actions)
        self.choices: dict[str, Choice] = {}
        fields = QFormLayout()
        for word in matching.words:
            options = {None: "Choose…"} if word in matching.unmatched else {}
            self.choices[word] = Choice(f"The action for {word}", letters=14)
            self.choices[word].show_value(matching.actions.get(word), {**options, **{name: name for name in actions}})
            fields.addRow(label(shortened(word, 30)), self.choices[word])
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        question = label(f"Which action does each word of {experiment.data.current!r} stand for?", wrap=True)
        layout = column(question, scrolled(fields) if len(self.choices) > 10 else fields, self.buttons, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        self.finished.connect(self.deleteLater)

    def accept(self) -> None:
        chosen = {word: choice.value for word, choice in self.choices.items() if choice.value is not None}
        self._session.edit("match today's decisions", lambda old: replace(old, current_actions=chosen))
        super().accept()
