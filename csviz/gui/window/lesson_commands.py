"""The commands of the Examples menu, which open the examples, follow a lesson and write one."""

from functools import partial

from csviz.examples.catalog import FROM_THE_PAPERS, LESSONS
from csviz.examples.example import Example
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import SAVED_MODEL
from csviz.gui.window.main_window import MainWindow
from csviz.gui.window.menus import Command, Entries
from csviz.lessons.lesson import MAX_STEPS

_NO_LESSON = "No lesson is open."


def examples_menu(window: MainWindow) -> Entries:
    """Return the examples, and after them the commands for lessons."""
    session = window.session
    teacher = window.teacher
    needs_own_lesson = partial(_why_no_own_lesson, session)
    writing: Entries = [
        Command(
            "addStep", "&Add what is on screen as a step…", teacher.add_step, (), partial(_why_no_new_step, session)
        ),
        Command(
            "editStep", "&Change this step…", teacher.edit_step, (), lambda: needs_own_lesson() or _why_no_step(session)
        ),
        Command("removeStep", "&Remove this step", teacher.remove_step, (), needs_own_lesson),
        None,
        Command("saveLesson", "&Save as a lesson…", teacher.save_lesson, (), needs_own_lesson),
    ]
    return [
        *_example_commands(window, LESSONS),
        None,
        *_example_commands(window, FROM_THE_PAPERS),
        None,
        Command("nextStep", "&Next step", teacher.next_step, ("Alt+Right",), partial(_why_no_move, session, 1)),
        Command(
            "previousStep", "&Back a step", teacher.previous_step, ("Alt+Left",), partial(_why_no_move, session, -1)
        ),
        Command("resetStep", "&Reset this step", teacher.reset_step, (), partial(_why_no_move, session, 0)),
        {"&Your own lesson": writing},
    ]


def _example_commands(window: MainWindow, examples: dict[str, Example]) -> list[Command]:
    """Return a command to open each example."""
    return [
        Command(f"{name}Example", example.title, partial(window.opener.example, example))
        for name, example in examples.items()
    ]


def _why_no_move(session: Session, distance: int) -> str:
    """Return why there is no step at this distance from the present one, or "" if there is."""
    state = session.state
    if state.lesson is None:
        return _NO_LESSON
    if state.step_index + distance < 0:
        return "This is the first step."
    return "This is the last step." if state.step_index + distance >= len(state.lesson.steps) else ""


def _why_no_own_lesson(session: Session) -> str:
    """Return why there is no lesson of the user's to change, or "" if there is one."""
    return "" if session.state.own_lesson else "Add a step first, to begin a lesson of your own."


def _why_no_step(session: Session) -> str:
    """Return why the present state cannot be a step, or "" if it can."""
    state = session.state
    if state.opened:
        return SAVED_MODEL
    is_savable = all(experiment.kind.savable for experiment in (state.experiment, *state.pins))
    return "" if is_savable else "Your own model cannot be stored without its code, so it cannot be in a lesson."


def _why_no_new_step(session: Session) -> str:
    """Return why no step can be added, or "" if one can."""
    lesson = session.state.own_lesson
    is_full = lesson is not None and len(lesson.steps) >= MAX_STEPS
    return f"A lesson has at most {MAX_STEPS} steps." if is_full else _why_no_step(session)
