"""Settings of the interpreter that a Qt window with worker threads needs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType

from PySide6.QtCore import QTimer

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


def prepare_interpreter() -> None:
    # The GUI thread asks for the interpreter many times a frame, and waits this long each time a worker holds it.
    sys.setswitchinterval(0.0005)
    # A collection that happens to run on a worker thread would destroy Qt objects there, and crash.
    gc.disable()
    _prepare_once()


@contextmanager
def borrowed_interpreter() -> Iterator[None]:
    """For a window inside someone's script, which must get its own settings back."""
    interval, was_collecting = sys.getswitchinterval(), gc.isenabled()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.collect()
        if was_collecting:
            gc.enable()


@cache
def _prepare_once() -> QTimer:
    _spare_later_imports()
    collector = QTimer(interval=1000)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    return collector


def _collect_garbage() -> None:
    """The generations that are due, as the interpreter would."""
    for generation, threshold in enumerate(gc.get_threshold()):
        if gc.get_count()[generation] <= threshold:
            return
        gc.collect(generation)


def _spare_later_imports() -> None:
    """PySide6 reads and keeps the source of every later import, in case it asks for Qt's snake-case names.

    For scikit-learn that costs about 60 MB and a tenth of the start, so it is told which libraries never do.
    """
    features = sys.modules.get("shibokensupport.feature")
    if features and (reads_source := getattr(features, "_mod_uses_pyside", None)):

        def uses_pyside(module: ModuleType) -> bool:
            return module.__name__.partition(".")[0] not in _NEVER_ASK and reads_source(module)

        features._mod_uses_pyside = uses_pyside  # type: ignore[attr-defined]
