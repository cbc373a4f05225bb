"""An unexpected error is logged and shown, and the work stays open."""

import logging
import platform
import sys
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtWidgets import QApplication

from csviz import __version__
from csviz.gui.state.notice import Notice
from csviz.gui.state.preferences import state_folder
from csviz.gui.window.main_window import MainWindow


def catch_unexpected_errors(window: MainWindow) -> None:
    log, path = logging.getLogger("csviz"), state_folder() / "csviz.log"
    with suppress(OSError):  # with nowhere to write, logging falls back on standard error
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(handler)

    def show(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        where = f"csviz {__version__}, Python {platform.python_version()}, {platform.platform()}"
        details = "".join([where, "\n", *traceback.format_exception(kind, error, trace)])
        log.error(details)
        text = f"Something went wrong in csviz ({kind.__name__}: {error}). Your work is still open. See {path}."
        window.session.notify(Notice(text, True, {"Copy details": lambda: QApplication.clipboard().setText(details)}))

    sys.excepthook = show
