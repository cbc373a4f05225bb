"""Short questions to the user: which file, which of a few answers, and which action a word stands for.

The three `ask` functions are the only calls in the window that block until the user answers.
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
from csviz.gui.widgets.controls import column, label, scrolled
from csviz.gui.widgets.inputs import Choice
from csviz.readers.formats.containers import enclosing_table
from csviz.storage.outputs import has_known_suffix

Filters = dict[str, str]  # suffixes by title, such as {"Spreadsheet": ".xlsx .ods"}; "" matches any file
TABLE_FORMATS = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex"}

_MAX_WORDS_WITHOUT_SCROLLING = 10


class Risky(str):
    """An answer that loses or reveals something, and so is never given by pressing Enter alone."""


def ask_open_path(parent: QWidget, title: str, filters: Filters) -> str | None:
    """Ask for a file to read, and return None if the user cancels.

    The file dialog cannot select folders, so choosing one part of a Parquet table stands for the whole table.
    """
    path, _ = QFileDialog.getOpenFileName(parent, title, _last_folder(), ";;".join(_name_filters(filters)))
    if not path:
        return None
    path = str(enclosing_table(Path(path)))
    _remember_folder(path)
    return path


def ask_save_path(parent: QWidget, title: str, suggested: str, filters: Filters) -> str | None:
    """Ask for a file to write, and return None if the user cancels.

    A name that does not end in a known format's suffix gets that of the selected filter. The suffix of another format
    is left as it was typed, for `check_outputs` to refuse.
    """
    name_filters = _name_filters(filters)
    start = str(Path(_last_folder(), suggested))
    path, selected_filter = QFileDialog.getSaveFileName(parent, title, start, ";;".join(name_filters))
    if not path:
        return None
    if not has_known_suffix(path):
        first_suffixes = next(iter(filters.values()))
        path += name_filters.get(selected_filter, first_suffixes).split()[0]
        # The file dialog has checked only the name without the suffix.
        question = f"{Path(path).name} already exists. Replace it?"
        if Path(path).exists() and ask(parent, title, question, [Risky("Replace")]) is None:
            return None
    _remember_folder(path)
    return path


def ask(parent: QWidget, title: str, question: str, answers: Sequence[str]) -> int | None:
    """Ask a question, and return the index of the answer given, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, title, question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    if isinstance(answers[0], Risky):
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    else:
        box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    for index, button in enumerate(buttons):
        if button is box.clickedButton():
            return index
    return None


def _name_filters(filters: Filters) -> dict[str, str]:
    """Return each filter's suffixes, keyed by the filter in Qt's notation, such as "CSV (*.csv)"."""
    return {f"{title} ({suffixes.replace('.', '*.') or '*'})": suffixes for title, suffixes in filters.items()}


def _last_folder() -> str:
    """Return the folder of the file that the user last chose."""
    return str(settings().value("folder", ""))


def _remember_folder(path: str) -> None:
    """Make the next file dialog start in the folder of `path`."""
    settings().setValue("folder", str(Path(path).parent))


class CurrentWordsDialog(QDialog):
    """Asks which action each word in the column of today's decisions stands for."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Today's decisions")
        self._session = session
        self.choices = self._create_pickers()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._lay_out()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)

    def _create_pickers(self) -> dict[str, Choice]:
        """Return a picker of actions for each word, set to the action that the word matches now."""
        experiment = self._session.experiment
        actions = experiment.costs.actions
        matching = match_current(experiment.data, experiment.costs.outline, experiment.current_actions)
        pickers = {}
        for word in matching.words:
            options: dict[str | None, str] = {None: "Choose…"} if word in matching.unmatched else {}
            options |= {action: action for action in actions}
            pickers[word] = Choice(f"The action for {word}", letters=14)
            pickers[word].show_value(matching.actions.get(word), options)
        return pickers

    def _lay_out(self) -> None:
        """Put the question above the pickers, and the buttons below them."""
        question = label(
            f"Which action does each word of {self._session.experiment.data.current!r} stand for?", wrap=True
        )
        fields = QFormLayout()
        for word, picker in self.choices.items():
            fields.addRow(label(shortened(word, 30)), picker)
        body = scrolled(fields) if len(self.choices) > _MAX_WORDS_WITHOUT_SCROLLING else fields
        layout = column(question, body, self.buttons, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)

    def accept(self) -> None:
        """Store the chosen actions in the experiment, and close."""
        chosen = {word: picker.value for word, picker in self.choices.items() if picker.value is not None}
        self._session.edit("match today's decisions", lambda experiment: replace(experiment, current_actions=chosen))
        super().accept()
