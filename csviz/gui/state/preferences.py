"""Where the window keeps what it remembers between runs."""

import os
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from csviz.common.files import PRIVATE_FOLDER_MODE

_MAX_RECENT_FILES = 10


def state_folder() -> Path:
    """Return the folder for the settings, the log and unsaved work, which `CSVIZ_HOME` moves. It is created private."""
    data_folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(os.environ.get("CSVIZ_HOME") or Path(data_folder, "csviz"))
    with suppress(OSError):  # the window works without it
        folder.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
    return folder


def settings() -> QSettings:
    """Return the window's stored settings."""
    return QSettings(str(state_folder() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[str]:
    """Return the paths of the files that were last opened or saved, the newest first."""
    paths = settings().value("recent", [], list)
    return [str(path) for path in paths] if isinstance(paths, list) else []


def note_recent(path: str) -> None:
    """Put `path` at the top of the recent files."""
    newest = str(Path(path).resolve())
    others = [other for other in recent_files() if other != newest]
    settings().setValue("recent", [newest, *others][:_MAX_RECENT_FILES])
