"""The process-wide settings that the window needs, which a host program gets back when the last window closes."""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from types import ModuleType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

_NEVER_ASK = {
    "csviz",
    "joblib",
    "matplotlib",
    "narwhals",
    "numpy",
    "pandas",
    "scipy",
    "sklearn",
    *sys.stdlib_module_names,
}
_borrowers: set[object] = set()
_restorers = ExitStack()


def borrow_process() -> Callable[[], None]:
    """Prepare the process for one more window, and return the function to call when that window has closed."""
    if not _borrowers:
        _spare_later_imports()
        _prepare_interpreter()
        _remember_look()
    borrower = object()
    _borrowers.add(borrower)

    def give_back() -> None:
        _borrowers.discard(borrower)
        if not _borrowers:
            _restorers.close()

    return give_back


def _prepare_interpreter() -> None:
    """Change the interpreter's settings for a GUI thread that works beside worker threads."""
    # The GUI thread asks for the interpreter many times a frame, and waits this long each time a worker holds it.
    _restorers.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(0.0005)
    # A collection that happens to run on a worker thread would destroy Qt objects there, and crash.
    if gc.isenabled():
        _restorers.callback(gc.enable)
    gc.disable()
    collector = QTimer(interval=1000)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    _restorers.callback(collector.stop)


def _remember_look() -> None:
    """Arrange to undo the window's theme, which applies to the whole application."""
    app = QApplication.instance()
    if isinstance(app, QApplication):
        _restorers.callback(app.setStyleSheet, app.styleSheet())
        _restorers.callback(app.setFont, app.font())
        _restorers.callback(app.setPalette, app.palette())
        if app.style().name():  # it has none under a style sheet
            _restorers.callback(app.setStyle, app.style().name())
        _restorers.callback(app.setStyleSheet, "")  # first, as widgets under a style sheet ignore the rest


def _collect_garbage() -> None:
    """The generations that are due, as the interpreter would."""
    for generation, threshold in enumerate(gc.get_threshold()):
        if gc.get_count()[generation] <= threshold:
            return
        gc.collect(generation)


@cache
def _spare_later_imports() -> None:
    """PySide6 reads and keeps the source of every later import, in case it asks for Qt's snake-case names.

    For scikit-learn that costs about 60 MB and a tenth of the start, so it is told which libraries never do.
    """
    features = sys.modules.get("shibokensupport.feature")
    if features and (reads_source := getattr(features, "_mod_uses_pyside", None)):

        def uses_pyside(module: ModuleType) -> bool:
            return module.__name__.partition(".")[0] not in _NEVER_ASK and reads_source(module)

        features._mod_uses_pyside = uses_pyside  # type: ignore[attr-defined]
