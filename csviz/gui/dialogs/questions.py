"""The questions that the window asks. They are its only modal boxes.

Saying which action each of today's words stands for.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QMessageBox, QWidget

from csviz.common.text import shortened
from csviz.experiment.current import match_current
from csviz.gui.state.preferences import settings
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import Choice, column, label, scrolled
from csviz.readers.formats.containers import enclosing_table

Filters = dict[str, str]  # title to suffixes, such as {"Spreadsheet": ".xlsx .ods"}; no suffix is any file
TABLE_FORMATS = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex"}


class Risky(str):
    """An answer that loses or reveals something, and so is never given by pressing Enter alone."""


def ask_open_path(parent: QWidget, title: str, filters: Filters) -> str | None:
    """Ask for a file to read. The chooser takes no folders, so one Parquet part stands for all of its table."""
    path, _ = QFileDialog.getOpenFileName(parent, title, _folder(), ";;".join(_spelt(filters)))
    return _remembered(path and str(enclosing_table(Path(path))))


def ask_save_path(parent: QWidget, title: str, suggested: str, filters: Filters) -> str | None:
    """A name without one of the filters' suffixes gets that of the chosen filter."""
    spelt = _spelt(filters)
    path, chosen = QFileDialog.getSaveFileName(parent, title, str(Path(_folder(), suggested)), ";;".join(spelt))
    if path and Path(path).suffix.lower() not in " ".join(filters.values()).split():
        path += spelt.get(chosen, next(iter(filters.values()))).split()[0]
        replacing = f"{Path(path).name} already exists. Replace it?"
        if Path(path).exists() and ask(parent, title, replacing, [Risky("Replace")]) is None:
            return None
    return _remembered(path)


def ask(parent: QWidget, title: str, question: str, answers: Sequence[str]) -> int | None:
    """The position of the answer given, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, title, question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    if isinstance(answers[0], Risky):
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    else:
        box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next((at for at, button in enumerate(buttons) if button is box.clickedButton()), None)


def _spelt(filters: Filters) -> dict[str, str]:
    return {f"{title} ({suffixes.replace('.', '*.') or '*'})": suffixes for title, suffixes in filters.items()}


def _folder() -> str:
    return str(settings().value("folder", ""))


def _remembered(path: str) -> str | None:
    if path:
        settings().setValue("folder", str(Path(path).parent))
    return path or None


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
