"""The desktop window. `open_window` builds and shows it, and importing this package does not load Qt."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csviz.common.files import PathLike
    from csviz.experiment.experiment import Experiment
    from csviz.gui.window.main_window import MainWindow

__all__ = ["open_window"]


def open_window(path: PathLike | Experiment | None = None) -> MainWindow:
    """Build and show the main window in the running `QApplication`, on an example or on the file at `path`."""
    from csviz.gui.process_settings import apply_process_settings

    restore_settings = apply_process_settings()  # first, because it speeds up the imports below
    try:
        from csviz.gui.window.commands import command_table
        from csviz.gui.window.main_window import MainWindow

        window = MainWindow(command_table, path)
    except BaseException:
        restore_settings()
        raise
    window.closed.connect(restore_settings)
    window.show()
    return window
