"""Keeps a copy of unsaved work, and offers it after a crash."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from csviz.common.files import PRIVATE_FOLDER_MODE
from csviz.gui.files.saving import Saver
from csviz.gui.state.preferences import state_folder
from csviz.gui.state.session import Notice, Session
from csviz.gui.work.worker import Worker, error_message
from csviz.storage.container import EXPERIMENT_SUFFIX
from csviz.storage.experiment_file import Document, save_experiment

_DELAY_MS = 2000
_CELLS_PER_MS = 500  # large data is copied less often


class Recovery(QObject):
    """Writes unsaved work to the file `copy`, shortly after each change.

    A running window holds a lock beside its copy, so a copy that nobody holds was left by a crash.
    """

    def __init__(self, session: Session, saver: Saver, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._saver = saver
        self._folder = state_folder() / "unsaved"
        self._make_private_folder()
        self.copy = self._folder / f"{secrets.token_hex(8)}{EXPERIMENT_SUFFIX}"
        self._lock = _lock_for(self.copy)
        self._worker = Worker("recovery", self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep)
        saver.changed.connect(self._schedule)

    def offer(self, recover: Callable[[str], object], other_notice: Notice | None = None) -> None:
        """Offer the newest copy that a crash left, if there is one, and pass its path to `recover` on request.

        There is only one notice bar. An `other_notice` that is a problem shares it, and any other waits its turn.
        """
        abandoned = [path for path in self._folder.glob(f"*{EXPERIMENT_SUFFIX}") if _is_abandoned(path)]
        if not abandoned:
            return
        newest = max(abandoned, key=lambda path: path.stat().st_mtime)

        def discard() -> None:
            """Delete the copy, and show the notice that was waiting."""
            newest.unlink(missing_ok=True)
            self._session.notify(other_notice)

        problem = f" {other_notice.text}" if other_notice and other_notice.is_problem else ""
        offers = {"Recover it": lambda: recover(str(newest)), "Discard it": discard}
        message = f"csviz stopped last time with work unsaved.{problem}"
        self._session.notify(Notice(message, is_problem=bool(problem), offers=offers))

    def adopt(self, path: str) -> None:
        """Take a recovered copy as this window's own, so that a second crash loses nothing either."""
        with suppress(OSError):
            self._lock.tryLock(0)
            Path(path).replace(self.copy)

    def keep(self) -> None:
        """Write the copy in the background, or delete it if everything is saved."""
        if not self._saver.is_modified:
            self._worker.submit(self._delete_copy, _ignore, patient=True)
            return
        self._make_private_folder()
        if self._lock.isLocked() or self._lock.tryLock(0):
            document = _without_external_models(self._saver.document())
            write = partial(save_experiment, document, self.copy, private=True)
            self._worker.submit(write, _ignore, self._announce_failure, patient=True)

    def close(self) -> None:
        """Delete the copy and release its lock, as the window closes normally."""
        self._timer.stop()
        self._worker.close()
        self._delete_copy()
        self._lock.unlock()

    def _make_private_folder(self) -> None:
        """Create the folder of copies for its owner alone, or close to others one that is already there."""
        with suppress(OSError):
            self._folder.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
            self._folder.chmod(PRIVATE_FOLDER_MODE)

    def _schedule(self) -> None:
        """Start the timer for the next copy, unless it is already running."""
        if not self._timer.isActive():
            data = self._session.experiment.data
            self._timer.start(_DELAY_MS + len(data) * len(data.columns) // _CELLS_PER_MS)

    def _delete_copy(self) -> None:
        """Delete this window's copy, if there is one."""
        with suppress(OSError):
            self.copy.unlink()

    def _announce_failure(self, error: Exception) -> None:
        """Say in the status bar that the copy could not be written."""
        self._session.announce(f"No copy of unsaved work is being kept. {error_message(error)}")


def _without_external_models(document: Document) -> Document:
    """Leave out any model that cannot be stored, so that the costs and the data are still kept."""
    experiment = document.experiment
    pins = tuple(pin for pin in document.pins if pin.kind.savable)
    if not experiment.kind.savable:
        experiment = experiment.with_model(experiment.default_model)
    return replace(document, experiment=experiment, pins=pins)


def _ignore(_: None) -> None:
    """Do nothing when a job succeeds."""


def _lock_for(copy: Path) -> QLockFile:
    """Return the lock file that goes with a copy."""
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # only a dead process makes it stale, never its age
    return lock


def _is_abandoned(copy: Path) -> bool:
    """Return whether no running window holds a copy's lock."""
    return _lock_for(copy).tryLock(0)
