"""The dialog that asks for the words of a step in the user's own lesson."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from csviz.gui.widgets.controls import column, form, grey_out, label, set_optional_text, with_accessible_name
from csviz.lessons.lesson import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH

_EXPLANATION = (
    "The step sets up the data, costs, model and view that the window shows now. "
    "“What to see” is hidden once a student changes them, and “What to try” stays."
)


class StepWords(NamedTuple):
    """What the user writes for a step."""

    title: str  # of the whole lesson
    text: str = ""
    exercise: str = ""


class StepDialog(QDialog):
    """Asks for the lesson's title, what to see and what to try, and passes them to `use` if it is accepted."""

    def __init__(self, title: str, words: StepWords, use: Callable[[StepWords], None], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._use = use
        self._build_widgets(words)
        self._lay_out()
        self.text.textChanged.connect(self._check)
        self.exercise.textChanged.connect(self._check)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)
        self._check()
        self.text.setFocus()

    def _build_widgets(self, words: StepWords) -> None:
        """Create the text boxes, filled with these words, and the buttons."""
        self.lesson_title = with_accessible_name(QLineEdit(words.title, maxLength=MAX_TITLE_LENGTH), "Lesson's title")
        self.text = with_accessible_name(QPlainTextEdit(tabChangesFocus=True), "What to see")
        self.text.setPlainText(words.text)
        self.text.setFixedHeight(6 * self.fontMetrics().height())
        self.exercise = with_accessible_name(QLineEdit(words.exercise, maxLength=MAX_TEXT_LENGTH), "What to try")
        self.exercise.setPlaceholderText("optional")
        self.problem = label(role="problem", wrap=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)

    def _lay_out(self) -> None:
        """Put the explanation above the text boxes, and the buttons below them."""
        fields = form({"Lesson": self.lesson_title, "What to see": self.text, "What to try": self.exercise})
        layout = column(label(_EXPLANATION, "muted", wrap=True), fields, self.problem, self.buttons, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        self.setMinimumWidth(32 * self.fontMetrics().height())

    def _words(self) -> StepWords:
        """Return what has been typed, with each text on one line."""
        texts = (self.lesson_title.text(), self.text.toPlainText(), self.exercise.text())
        return StepWords(*(" ".join(text.split()) for text in texts))

    def _why_refused(self) -> str:
        """Return why the words cannot make a step, or "" if they can."""
        words = self._words()
        if len(words.text) > MAX_TEXT_LENGTH:
            return f"That is {len(words.text)} characters, and a step has room for {MAX_TEXT_LENGTH}."
        return "" if words.text or words.exercise else "Say what to see, or what to try."

    def _check(self) -> None:
        """Allow OK only for words that make a step, and say so if there are too many."""
        reason = self._why_refused()
        grey_out(self.buttons.button(QDialogButtonBox.StandardButton.Ok), reason)
        set_optional_text(self.problem, reason if self._words().text else "")

    def accept(self) -> None:
        """Pass the words on and close, unless they cannot make a step."""
        if not self._why_refused():
            self._use(self._words())
            super().accept()
