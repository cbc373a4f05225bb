"""Settings of the interpreter that a Qt window with worker threads needs."""

import sys
from functools import cache
from types import ModuleType

import PySide6.QtCore  # noqa: F401  (before pyqtgraph, which takes whichever Qt is loaded)
from pyqtgraph.util.garbage_collector import GarbageCollector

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


@cache
def prepare_interpreter() -> GarbageCollector:
    # The GUI thread asks for the interpreter many times a frame, and waits this long each time a worker holds it.
    sys.setswitchinterval(0.0005)
    _spare_later_imports()
    # A collection that happens to run on a worker thread would destroy Qt objects there, and crash.
    return GarbageCollector(interval=1.0)


def _spare_later_imports() -> None:
    """PySide6 reads and keeps the source of every later import, in case it asks for Qt's snake-case names.

    For scikit-learn that costs about 60 MB and a tenth of the start, so it is told which libraries never do.
    """
    features = sys.modules.get("shibokensupport.feature")
    if features and (reads_source := getattr(features, "_mod_uses_pyside", None)):

        def uses_pyside(module: ModuleType) -> bool:
            return module.__name__.partition(".")[0] not in _NEVER_ASK and reads_source(module)

        features._mod_uses_pyside = uses_pyside  # type: ignore[attr-defined]
