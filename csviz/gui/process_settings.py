"""The process-wide settings that the window needs. They are restored when the last window closes."""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from types import ModuleType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

_SWITCH_INTERVAL_SECONDS = 0.0005
_COLLECTION_INTERVAL_MS = 1000
_PACKAGES_WITHOUT_QT_FEATURES = {
    "csviz",
    "joblib",
    "matplotlib",
    "narwhals",
    "numpy",
    "pandas",
    "pyqtgraph",
    "scipy",
    "sklearn",
    *sys.stdlib_module_names,
}
_window_tokens: set[object] = set()  # one for each open window
_restorers = ExitStack()


def apply_process_settings() -> Callable[[], None]:
    """Prepare the process for one more window, and return the function to call when that window has closed."""
    if not _window_tokens:
        _limit_pyside_import_hook()
        _prepare_interpreter()
        _save_application_style()
    token = object()
    _window_tokens.add(token)

    def restore() -> None:
        """Restore the settings, unless another window still needs them."""
        _window_tokens.discard(token)
        if not _window_tokens:
            _restorers.close()

    return restore


def _prepare_interpreter() -> None:
    """Change the interpreter's settings for a GUI thread that works beside worker threads."""
    # The GUI thread needs the GIL many times a frame, and waits for the switch interval each time a worker holds it.
    _restorers.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    # A collection that happens to run on a worker thread would destroy Qt objects there, and crash.
    if gc.isenabled():
        _restorers.callback(gc.enable)
    gc.disable()
    collection_timer = QTimer(interval=_COLLECTION_INTERVAL_MS)
    collection_timer.timeout.connect(_collect_garbage)
    collection_timer.start()
    _restorers.callback(collection_timer.stop)


def _save_application_style() -> None:
    """Arrange to undo the window's theme, which applies to the whole application."""
    app = QApplication.instance()
    if isinstance(app, QApplication):
        _restorers.callback(app.setStyleSheet, app.styleSheet())
        _restorers.callback(app.setFont, app.font())
        _restorers.callback(app.setPalette, app.palette())
        if app.style().name():  # the style has no name under a style sheet
            _restorers.callback(app.setStyle, app.style().name())
        _restorers.callback(app.setStyleSheet, "")  # runs first, as widgets under a style sheet ignore the rest


def _collect_garbage() -> None:
    """Collect the generations that are over their thresholds, as the interpreter would."""
    for generation, threshold in enumerate(gc.get_threshold()):
        if gc.get_count()[generation] <= threshold:
            return
        gc.collect(generation)


@cache
def _limit_pyside_import_hook() -> None:
    """Stop PySide6 from inspecting the packages that never ask for Qt's snake-case names.

    PySide6 reads and keeps the source of every module that is imported after it, in case the module asks for them. For
    scikit-learn that costs about 60 MB and a tenth of the start-up time.
    """
    features = sys.modules.get("shibokensupport.feature")
    original_check = getattr(features, "_mod_uses_pyside", None)
    if features is None or original_check is None:
        return

    def uses_pyside(module: ModuleType) -> bool:
        """Run PySide6's own check only on the modules of other packages."""
        package = module.__name__.partition(".")[0]
        return package not in _PACKAGES_WITHOUT_QT_FEATURES and original_check(module)

    features._mod_uses_pyside = uses_pyside  # type: ignore[attr-defined]
