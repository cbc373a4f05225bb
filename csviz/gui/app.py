"""Runs the window as a program of its own: starting Qt, ending on signals, and logging unexpected errors.

Qt is imported only inside the functions, so that a missing library or display gets a message that says what to do.
"""

from __future__ import annotations

import ctypes
import gc
import logging
import os
import platform
import signal
import socket
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from csviz import __version__
from csviz.common.errors import InputError
from csviz.common.files import PRIVATE_FILE_MODE, open_private, terminate
from csviz.gui import open_window

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from csviz.gui.window.main_window import MainWindow

_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
_INSTALL_ADVICE = f"On Debian or Ubuntu, install Qt's libraries with: sudo apt install {_DEBIAN_PACKAGES}"
_HEADLESS_ADVICE = "Commands such as `csviz train` and `csviz plot` work without one."
_MAX_LOG_BYTES = 1_000_000
_MESSAGE_BOX_ERROR_ICON = 0x10  # Windows' MB_ICONERROR


def main() -> int:
    """Run `csviz-gui [FILE]`, which Windows starts with no console, and return the exit code."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # as both are without a console, and some libraries write to them unchecked
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    try:
        if len(sys.argv) > 2:
            raise InputError("csviz-gui opens at most one file. Use csviz for commands such as train.")
        return launch(sys.argv[1] if len(sys.argv) == 2 else None)
    except InputError as error:
        print(f"csviz: error: {error}", file=sys.stderr)
        if sys.platform == "win32":
            ctypes.windll.user32.MessageBoxW(None, str(error), "csviz", _MESSAGE_BOX_ERROR_ICON)
        return 2


def launch(path: str | None) -> int:
    """Run the window until it is closed, and return the exit code."""
    if path is not None and not (Path(path).is_file() or Path(path).is_dir()):
        raise InputError(f"There is no file or command {path!r}. See csviz --help.")
    require_display()
    app = _create_application()
    warnings.filterwarnings("ignore", module="csviz")  # the window shows these as notes
    window = open_window(path)
    catch_unexpected_errors(window)

    def freeze_loaded_objects() -> None:
        """Exempt the libraries' objects from collection. They live for ever, and walking them stalls the window."""
        window.result_shown.disconnect(freeze_loaded_objects)
        gc.freeze()

    window.result_shown.connect(freeze_loaded_objects)
    with _exit_on_signals():
        return app.exec()


def require_display() -> None:
    """Raise `InputError` if the platform needs a display server and the environment names none."""
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform not in ("win32", "darwin") and not has_display:
        raise InputError(
            "There is no display for the window: DISPLAY is not set. Use a desktop, `ssh -X` or Xvfb. "
            + _HEADLESS_ADVICE
        )


def _create_application() -> QApplication:
    """Load Qt and connect to the display, with an explanation if either fails."""
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise InputError(f"Qt could not be loaded ({error}). {_INSTALL_ADVICE}") from None

    def exit_if_fatal(severity: QtMsgType, context: object, message: str) -> None:
        """Explain a fatal message and exit. Qt aborts after one, so an ordinary exception cannot be raised."""
        if severity == QtMsgType.QtFatalMsg:
            explanation = f"csviz: Qt could not open the display. {_diagnose_display()} {_HEADLESS_ADVICE}"
            print(explanation, file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(exit_if_fatal)
    app = QApplication(["csviz"])
    qInstallMessageHandler(None)
    app.setApplicationName("csviz")
    app.setApplicationVersion(__version__)
    return app


def _diagnose_display() -> str:
    """Return why the display could not be opened. Qt always blames the same library, so this asks the loader."""
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
            ctypes.CDLL("libxcb-cursor.so.0")
    except OSError as error:
        return f"A library is missing ({error}). {_INSTALL_ADVICE}."
    return "Check that DISPLAY names a running display, and QT_QPA_PLATFORM if it is set."


@contextmanager
def _exit_on_signals() -> Iterator[None]:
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


def catch_unexpected_errors(window: MainWindow) -> None:
    """Log any exception that reaches the event loop and show it in the notice bar, leaving the work open."""
    from PySide6.QtWidgets import QApplication

    from csviz.gui.state.preferences import state_folder
    from csviz.gui.state.session import Notice

    log_path = state_folder() / "csviz.log"
    logger = _open_log(log_path)

    def report(error_type: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """Write the traceback to the log, and tell the user where it is."""
        versions = f"csviz {__version__}, Python {platform.python_version()}, {platform.platform()}"
        details = versions + "\n" + "".join(traceback.format_exception(error_type, error, trace))
        logger.error(details)
        summary = f"{error_type.__name__}: {error}"
        message = f"Something went wrong in csviz ({summary}). Your work is still open. See {log_path}."
        offers = {"Copy details": lambda: QApplication.clipboard().setText(details)}
        window.session.notify(Notice(message, is_problem=True, offers=offers))

    sys.excepthook = report


def _open_log(path: Path) -> logging.Logger:
    """Return the application's logger, writing to `path`, and make any earlier logs private too."""
    logger = logging.getLogger("csviz")
    for earlier_log in path.parent.glob(f"{path.name}*"):
        with suppress(OSError):
            earlier_log.chmod(PRIVATE_FILE_MODE)
    if path.parent.is_dir():  # with nowhere to write, logging falls back on standard error
        handler = _PrivateLog(path, maxBytes=_MAX_LOG_BYTES, backupCount=1, delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger.addHandler(handler)
    return logger


class _PrivateLog(RotatingFileHandler):
    """A log that only its owner can read, because an error message may quote the user's data."""

    def _open(self) -> TextIOWrapper:
        """Open the log for appending, creating it with private permissions."""
        return open(self.baseFilename, "a", encoding="utf-8", opener=open_private)
