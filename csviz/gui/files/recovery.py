"""Keeping a copy of unsaved work, and offering it after a crash."""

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
    """A running window holds a lock beside its copy. A copy that nobody holds was left by a crash."""

    def __init__(self, session: Session, saver: Saver, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._saver = session, saver
        self._folder = state_folder() / "unsaved"
        self._make_private_folder()
        self.copy = self._folder / f"{secrets.token_hex(8)}{EXPERIMENT_SUFFIX}"
        self._lock = _lock_of(self.copy)
        self._worker = Worker("recovery", self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep)
        saver.changed.connect(self._schedule)

    def offer(self, recover: Callable[[str], object], beside: Notice | None = None) -> None:
        """There is one bar for notices. A problem in `beside` shares it, and other notes wait their turn."""
        left = [path for path in self._folder.glob(f"*{EXPERIMENT_SUFFIX}") if _is_abandoned(path)]
        if not left:
            return
        newest = max(left, key=lambda path: path.stat().st_mtime)

        def discard() -> None:
            newest.unlink(missing_ok=True)
            self._session.notify(beside)

        problem = f" {beside.text}" if beside and beside.is_problem else ""
        offers = {"Recover it": lambda: recover(str(newest)), "Discard it": discard}
        self._session.notify(Notice(f"csviz stopped last time with work unsaved.{problem}", bool(problem), offers))

    def adopt(self, path: str) -> None:
        """Take a recovered copy as this window's own, so that a second crash loses nothing either."""
        with suppress(OSError):
            self._lock.tryLock(0)
            Path(path).replace(self.copy)

    def keep(self) -> None:
        if not self._saver.is_modified:
            self._worker.submit(self._forget, _ignore, patient=True)
            return
        self._make_private_folder()
        if self._lock.isLocked() or self._lock.tryLock(0):
            document = _without_own_model(self._saver.document())
            write = partial(save_experiment, document, self.copy, private=True)
            self._worker.submit(write, _ignore, self._failed, patient=True)

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()
        self._forget()
        self._lock.unlock()

    def _make_private_folder(self) -> None:
        """Create the folder of copies for its owner alone, or close to others one that is already there."""
        with suppress(OSError):
            self._folder.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
            self._folder.chmod(PRIVATE_FOLDER_MODE)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            data = self._session.experiment.data
            self._timer.start(_DELAY_MS + len(data) * len(data.columns) // _CELLS_PER_MS)

    def _forget(self) -> None:
        with suppress(OSError):
            self.copy.unlink()

    def _failed(self, error: Exception) -> None:
        self._session.announce(f"No copy of unsaved work is being kept. {error_message(error)}")


def _without_own_model(document: Document) -> Document:
    """It cannot be stored, which is no reason to lose the costs."""
    experiment, pins = document.experiment, tuple(pin for pin in document.pins if pin.kind.savable)
    stored = experiment if experiment.kind.savable else experiment.with_model(experiment.default_model)
    return replace(document, experiment=stored, pins=pins)


def _ignore(nothing: None) -> None:
    pass


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # only a dead process makes it stale, never its age
    return lock


def _is_abandoned(copy: Path) -> bool:
    return _lock_of(copy).tryLock(0)
