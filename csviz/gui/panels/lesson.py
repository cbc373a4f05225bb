"""The bar above the plots that shows a lesson's present step, with Back and Next."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from csviz.gui.files.teaching import Teacher
from csviz.gui.widgets.controls import button, column, label, restyle, row, tool
from csviz.gui.work.renderer import Renderer
from csviz.lessons.lesson import Lesson, Step

_MOVED_ON = "The window no longer shows this step."
_MIN_LINES = 2


class LessonBar(QFrame):
    """Shows the step's words for the newest frame. Where they would be untrue, it offers to set the step up again."""

    def __init__(self, renderer: Renderer, teacher: Teacher) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._teacher = teacher
        self._lesson: Lesson | None = None
        self._step: Step | None = None
        self.words = ""  # what the step says of the frame on screen
        self._build_widgets()
        self._lay_out()
        self.hide()

        self._session.experiment_changed.connect(self._follow_step)
        self._session.style_changed.connect(self.text.fit_afresh)
        teacher.step_entered.connect(self.show)
        renderer.frame_ready.connect(self._refresh_words)
        renderer.trainer.result_changed.connect(self._refresh_words)

    def _build_widgets(self) -> None:
        """Create the labels and the buttons."""
        self.title = label(role="title", wrap=True)
        self.position = label(role="muted")
        self.text = _SteadyText()
        self.reset = button("Reset step", "Set this step up again", self._teacher.reset_step)
        self.back = button("Back", "The step before", self._teacher.previous_step)
        self.next = button("Next", "The next step", self._teacher.next_step)
        self.close_button = tool("close", "Hide the lesson", self.hide)
        self.close_button.setProperty("role", "corner")
        for step_button in (self.reset, self.back, self.next):
            step_button.setProperty("role", "slim")
        policy = self.next.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # or at the last step Back would slide under the pointer
        self.next.setSizePolicy(policy)

    def _lay_out(self) -> None:
        """Put the title and the buttons in one line, above the words."""
        header = row(self.title, self.reset, self.position, self.back, self.next, self.close_button)
        header.setStretch(0, 1)
        layout = column(header, self.text, spacing=1)
        layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(layout)
        self.setProperty("role", "notice")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def _follow_step(self) -> None:
        """Show the title and the buttons of the state's step, if that is another. Its words come with its frame."""
        state = self._session.state
        lesson = state.lesson
        if lesson is self._lesson and state.step is self._step:
            return
        is_new_lesson = lesson is not self._lesson
        if is_new_lesson:
            self.setVisible(lesson is not None)
        self._lesson = lesson
        self._step = state.step
        if lesson is None:
            return
        self.title.setText(lesson.title)
        self.position.setText(f"Step {state.step_index + 1} of {len(lesson.steps)}")
        self._offer(self.back, state.step_index > 0)
        self._offer(self.next, state.step_index + 1 < len(lesson.steps))
        self.words = ""
        self.text.show_text("")
        if is_new_lesson:
            self.text.fit_afresh()
        self._renderer.refresh()

    def _offer(self, step_button: QPushButton, is_offered: bool) -> None:
        """Show or hide a button. If that takes the focus away, it stays in the bar."""
        if step_button.hasFocus() and not is_offered:
            self.close_button.setFocus()
        step_button.setVisible(is_offered)

    def _refresh_words(self) -> None:
        """Show the newest frame's words, or else say that the window has left the step."""
        step = self._step
        frame = self._renderer.frame
        trainer = self._renderer.trainer
        if step is None:
            return
        if frame is None or trainer.is_stale or trainer.problem:
            self.words = ""
        elif frame.lesson_step is step and frame.scene.result.experiment is self._session.experiment:
            self.words = frame.lesson_words
        else:
            return  # the frame for the newest edit is on its way
        is_waiting = trainer.busy and not self._session.is_dragging
        has_left = not self.words and not is_waiting and bool(step.text or step.narrator)
        lines = [_MOVED_ON if has_left else self.words]
        if step.exercise and not (has_left and step.narrator):
            lines.append(f"▸ {step.exercise}")
        self.text.show_text("\n".join(line for line in lines if line))
        restyle(self.text.label, "role", "muted" if has_left and step.narrator else "")
        if not self._session.is_dragging:
            self._offer(self.reset, has_left or not step.is_set_up(self._session.experiment))


class _SteadyText(QWidget):
    """Wrapped text whose height only grows until its width changes, so that the plots below hold still in a drag."""

    def __init__(self) -> None:
        super().__init__()
        self._min_height = 0
        self.label = label(wrap=True)
        self.label.setAccessibleName("The lesson's step")
        self.label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.label.setParent(self)  # outside any layout, or each new text would have the window laid out again

    def show_text(self, text: str) -> None:
        """Show this text."""
        if text != self.label.text():
            self.label.setText(text)
            self._fit_height()

    def fit_afresh(self) -> None:
        """Take only the height that the present text needs."""
        self._min_height = 0
        self._fit_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the height afresh for a new width."""
        if event.size().width() != event.oldSize().width():
            self.fit_afresh()

    def _fit_height(self) -> None:
        """Make room for the text, and for at least two lines."""
        least = _MIN_LINES * self.label.fontMetrics().lineSpacing() + 2
        self._min_height = max(self._min_height, least, self.label.heightForWidth(self.width()))
        self.setFixedHeight(self._min_height)
        self.label.resize(self.width(), self._min_height)
