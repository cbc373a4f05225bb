"""Where the window keeps what it remembers between runs."""

import os
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from csviz.common.files import PRIVATE_FOLDER_MODE

_MOST_RECENT = 10


def state_folder() -> Path:
    """Return the folder for the settings, the log and unsaved work, which `CSVIZ_HOME` moves. It is created private."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(os.environ.get("CSVIZ_HOME") or Path(data, "csviz"))
    with suppress(OSError):  # the window works without it
        folder.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
    return folder


def settings() -> QSettings:
    return QSettings(str(state_folder() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[str]:
    paths = settings().value("recent", [], list)
    return [str(path) for path in paths] if isinstance(paths, list) else []


def note_recent(path: str) -> None:
    newest = str(Path(path).resolve())
    settings().setValue("recent", [newest, *(other for other in recent_files() if other != newest)][:_MOST_RECENT])
