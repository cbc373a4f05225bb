"""Settings of the interpreter that a Qt window with worker threads needs."""

import linecache
import sys
from functools import cache

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication


@cache
def prepare_interpreter() -> tuple[GarbageCollector, QTimer]:
    # The GUI thread asks for the interpreter many times a frame, and waits this long each time a worker holds it.
    sys.setswitchinterval(0.0005)
    # PySide6 reads the source of every module imported after it, which would keep 80 MB of scikit-learn's in memory.
    sweeper = QTimer(QApplication.instance(), interval=100)
    sweeper.timeout.connect(linecache.clearcache)
    sweeper.start()
    QTimer.singleShot(10_000, sweeper, lambda: sweeper.setInterval(5000))
    # A collection that happens to run on a worker thread would destroy Qt objects there, and crash.
    return GarbageCollector(interval=1.0), sweeper
