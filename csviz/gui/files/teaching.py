"""Carries out the commands that go through a lesson's steps, and that write a lesson of the user's own."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csviz.gui.dialogs.step_dialog import StepDialog, StepWords
from csviz.gui.files.saving import Saver
from csviz.gui.state.session import Session
from csviz.lessons.lesson import MAX_TITLE_LENGTH, Lesson, Step


class Teacher(QObject):
    """Moves the session from step to step, and edits its lesson. Each move or edit is one step of Undo."""

    step_entered = Signal(str)  # the title of the tab that the step shows

    def __init__(self, session: Session, saver: Saver, window: QWidget) -> None:
        super().__init__(window)
        self._session = session
        self._saver = saver
        self._window = window

    # Following a lesson

    def next_step(self) -> None:
        """Set up the next step."""
        self._go_to(self._session.state.step_index + 1, "next step")

    def previous_step(self) -> None:
        """Set up the step before."""
        self._go_to(self._session.state.step_index - 1, "previous step")

    def reset_step(self) -> None:
        """Set up the present step again."""
        self._go_to(self._session.state.step_index, "reset step")

    def _go_to(self, index: int, undo_title: str) -> None:
        """Set up the whole state of the step at `index`, if there is one."""
        session = self._session
        lesson = session.state.lesson
        if lesson is None or not 0 <= index < len(lesson.steps):
            return
        step = lesson.steps[index]
        experiment = session.experiment if step.is_set_up(session.experiment) else step.experiment  # no needless fit
        state = replace(session.state, experiment=experiment, pins=step.pins, step_index=index)
        session.notify(None)
        if step.experiment.data is session.experiment.data:  # as an edit, so that the last step's boundary stays
            session.enter(state, undo_title)
            session.change_view(**vars(step.viewpoint))
        else:
            session.enter(state, undo_title, step.viewpoint)
        self.step_entered.emit(step.tab)
        session.change_view(step=step.viewpoint.step)  # leaving the Training tab has reset it

    # Writing a lesson

    def add_step(self) -> None:
        """Ask for some words, and add what the window shows as a step after the present one."""
        lesson = self._session.state.own_lesson
        title = lesson.title if lesson else self._saver.stem[:MAX_TITLE_LENGTH]
        StepDialog("Add a step", StepWords(title), self._insert_step, self._window).open()

    def edit_step(self) -> None:
        """Ask for new words for the present step, which also takes over what the window shows now."""
        state = self._session.state
        if state.own_lesson and state.step:
            words = StepWords(state.own_lesson.title, state.step.text, state.step.exercise)
            StepDialog("Change this step", words, self._replace_step, self._window).open()

    def remove_step(self) -> None:
        """Remove the present step, and leave the window as it is."""
        state = self._session.state
        if state.own_lesson:
            lesson = state.own_lesson.without_step(state.step_index)
            self._use(lesson, max(state.step_index - 1, 0), "remove step")

    def save_lesson(self) -> None:
        """Go to the first step and ask where to save, so that the file opens there."""
        self._go_to(0, "first step")
        self._saver.save(ask=True)

    def _insert_step(self, words: StepWords) -> None:
        """Add a step. The first one begins the user's own lesson, in place of any example's."""
        state = self._session.state
        step = self._step_on_screen(words)
        if state.own_lesson is None:
            self._use(Lesson(words.title, (step,)), 0, "add step")
        else:
            index = state.step_index + 1
            self._use(replace(state.own_lesson.with_step_inserted(index, step), title=words.title), index, "add step")

    def _replace_step(self, words: StepWords) -> None:
        """Put a new step in the place of the present one."""
        state = self._session.state
        if state.own_lesson:
            lesson = state.own_lesson.with_step_replaced(state.step_index, self._step_on_screen(words))
            self._use(replace(lesson, title=words.title), state.step_index, "change step")

    def _step_on_screen(self, words: StepWords) -> Step:
        """Return a step that sets up what the window shows now."""
        session = self._session
        return Step(session.experiment, session.viewpoint, session.tab, session.state.pins, words.text, words.exercise)

    def _use(self, lesson: Lesson | None, index: int, undo_title: str) -> None:
        """Make this the work's lesson, at the step of this index."""
        self._session.enter(replace(self._session.state, lesson=lesson, step_index=index), undo_title)
