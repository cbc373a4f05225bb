"""Starting the app, and saying what to do where it cannot start."""

import ctypes
import gc
import os
import signal
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from csviz import __version__
from csviz.common.errors import InputError
from csviz.common.files import terminate

_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
_INSTALL = f"On Debian or Ubuntu, install Qt's libraries with: sudo apt install {_DEBIAN_PACKAGES}"
_NO_WINDOW = "Commands such as `csviz train` and `csviz plot` work without one."


def launch(path: str | None) -> int:
    """Run the window until it is closed, and give the exit code."""
    if path is not None and not (Path(path).is_file() or Path(path).is_dir()):
        raise InputError(f"There is no file or command {path!r}. See csviz --help.")
    require_display()
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise InputError(f"Qt could not be loaded ({error}). {_INSTALL}") from None
    from csviz.gui import open_window
    from csviz.gui.window.crashes import catch_unexpected_errors

    def explain(kind: QtMsgType, context: object, message: str) -> None:
        # Qt aborts after a fatal message, so there is no way back to an ordinary error.
        if kind == QtMsgType.QtFatalMsg:
            print(f"csviz: Qt could not open the display. {_why_not()} {_NO_WINDOW}", file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(explain)
    app = QApplication(["csviz"])
    qInstallMessageHandler(None)
    app.setApplicationName("csviz")
    app.setApplicationVersion(__version__)
    warnings.filterwarnings("ignore", module="csviz")  # the window says these itself
    window = open_window(path)
    catch_unexpected_errors(window)

    def settle() -> None:
        window.result_shown.disconnect(settle)
        gc.freeze()  # the libraries' objects live for ever, and walking them would stall the window

    window.result_shown.connect(settle)
    with _ending_on_signals():
        return app.exec()


@contextmanager
def _ending_on_signals() -> Iterator[None]:
    """Let SIGTERM and Ctrl-C end the app at once, leaving no partial file. Unsaved work is offered at the next start.

    Python handles a signal only when it next runs, so the signal also wakes Qt's event loop through a pair of sockets.
    """
    from PySide6.QtCore import QSocketNotifier

    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: receiver.recv(1))
        signal.set_wakeup_fd(sender.fileno())
        signal.signal(signal.SIGTERM, terminate)
        signal.signal(signal.SIGINT, terminate)
        try:
            yield
        finally:
            signal.set_wakeup_fd(-1)
            notifier.setEnabled(False)


def require_display() -> None:
    has_one = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform not in ("win32", "darwin") and not has_one:
        raise InputError(
            f"There is no display for the window: DISPLAY is not set. Use a desktop, `ssh -X` or Xvfb. {_NO_WINDOW}"
        )


def _why_not() -> str:
    """Qt blames the same library whatever went wrong, so ask the loader."""
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
            ctypes.CDLL("libxcb-cursor.so.0")
    except OSError as error:
        return f"A library is missing ({error}). {_INSTALL}."
    return "Check that DISPLAY names a running display, and QT_QPA_PLATFORM if it is set."
