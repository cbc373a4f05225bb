"""An unexpected error is logged and shown, and the work stays open."""

import logging
import platform
import sys
import traceback
from contextlib import suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtWidgets import QApplication

from csviz import __version__
from csviz.common.files import PRIVATE_FILE_MODE, open_private
from csviz.gui.state.preferences import state_folder
from csviz.gui.state.session import Notice
from csviz.gui.window.main_window import MainWindow


class _PrivateLog(RotatingFileHandler):
    """A log that only its owner can read, because an error message may quote a person's data."""

    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", opener=open_private)


def catch_unexpected_errors(window: MainWindow) -> None:
    """Log any exception that reaches the event loop, and show it in the window's notice bar."""
    log = logging.getLogger("csviz")
    path = state_folder() / "csviz.log"
    for earlier_log in path.parent.glob("csviz.log*"):
        with suppress(OSError):
            earlier_log.chmod(PRIVATE_FILE_MODE)
    if path.parent.is_dir():  # with nowhere to write, logging falls back on standard error
        handler = _PrivateLog(path, maxBytes=1_000_000, backupCount=1, delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(handler)

    def show(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        where = f"csviz {__version__}, Python {platform.python_version()}, {platform.platform()}"
        details = "".join([where, "\n", *traceback.format_exception(kind, error, trace)])
        log.error(details)
        text = f"Something went wrong in csviz ({kind.__name__}: {error}). Your work is still open. See {path}."
        window.session.notify(Notice(text, True, {"Copy details": lambda: QApplication.clipboard().setText(details)}))

    sys.excepthook = show
