"""Where the window keeps what it remembers between runs."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

_MOST_RECENT = 10


def state_folder() -> Path:
    """For the settings, the log and unsaved work. `CSVIZ_HOME` moves it."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("CSVIZ_HOME") or Path(data, "csviz"))


def settings() -> QSettings:
    return QSettings(str(state_folder() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[str]:
    paths = settings().value("recent", [], list)
    return [str(path) for path in paths] if isinstance(paths, list) else []


def note_recent(path: str) -> None:
    newest = str(Path(path).resolve())
    settings().setValue("recent", [newest, *(other for other in recent_files() if other != newest)][:_MOST_RECENT])
