"""What the window writes unasked is private, and SIGTERM leaves no partial file."""

import logging
import os
import signal
import stat
import subprocess
import sys

import pytest

from csviz.gui.app import catch_unexpected_errors

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions and signals")


def test_the_recovery_copy_and_the_log_are_private_under_any_umask(launch, qtbot, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.getLogger("csviz"), "handlers", [])
    before = os.umask(0)
    try:
        app = launch()
        app.type_cost(0, 1, "17")
        recovery = app.window.opener.recovery
        recovery.keep()
        qtbot.waitUntil(recovery.copy.exists)
        catch_unexpected_errors(app.window)
        sys.excepthook(KeyError, KeyError("a patient's name"), None)
    finally:
        os.umask(before)
    logging.getLogger("csviz").handlers[0].close()
    home = tmp_path / "home"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "unsaved", recovery.copy, home / "csviz.log")]
    assert modes == [0o700, 0o700, 0o600, 0o600]


# The app, with a write that never ends on another thread, as a long export is.
STALLED_WINDOW = """
import sys, threading
import csviz.gui
from csviz.cli import main
from csviz.common.files import atomic_write

def write():
    with atomic_write(sys.argv[1]):
        print("writing", flush=True)
        threading.Event().wait(60)

def open_window(path, open_window=csviz.gui.open_window):
    window = open_window(path)
    window.result_shown.connect(lambda: threading.Thread(target=write).start())
    return window

csviz.gui.open_window = open_window
main([])
"""


def test_sigterm_ends_the_window_and_leaves_no_partial_file(tmp_path):
    folder = tmp_path / "exports"
    folder.mkdir()
    with subprocess.Popen([sys.executable, "-c", STALLED_WINDOW, folder / "a.csv"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        partial_files = list(folder.iterdir())
        process.terminate()
    assert len(partial_files) == 1
    assert process.returncode == -signal.SIGTERM
    assert list(folder.iterdir()) == []
