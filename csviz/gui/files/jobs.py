"""Reading and writing in the background. Each job has a worker of its own, so none cancels another."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from csviz.common.files import refuse_overwriting
from csviz.gui.state.notice import Notice
from csviz.gui.state.session import Session
from csviz.gui.work.worker import OnError, OnValue, Worker, message_of


def later(name: str, *arguments: Any, **keywords: Any) -> Callable[..., Any]:
    """Like `partial`, for "module:function" under csviz. It is imported when called, so off the GUI thread."""
    return lambda *more: resolve_name(f"csviz.{name}")(*arguments, *more, **keywords)


class FileJobs(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.workers: list[Worker] = []
        self._session = session

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self.workers)

    def run(self, doing: str, work: Callable[[], Any], done: OnValue, failed: OnError | None = None) -> Callable:
        """An error goes to `failed`, or by default into a notice. Gives a function that cancels the job."""
        worker = Worker("file", self)
        self.workers.append(worker)
        worker.changed.connect(self._tidy)
        worker.submit(work, done, failed or self.complain)
        worker.progress = (doing, None)
        return lambda: worker.cancel() if worker in self.workers else None

    def write(self, path: str, inputs: Sequence[str], write: Callable[[str], Any], done: OnValue | None = None) -> None:
        """`write(path)`, unless that would replace one of `inputs`."""

        def work() -> Any:
            refuse_overwriting(path, inputs)
            return write(path)

        name = Path(path).name
        self.run(f"Writing {name}", work, done or (lambda _: self._session.announce(f"Wrote {name}")))

    def copy(self, what: str, make: Callable[[], str], failed: OnError | None = None) -> None:
        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._session.announce(f"Copied {what}")

        self.run("Copying", make, done, failed)

    def complain(self, error: Exception) -> None:
        self._session.notify(Notice(message_of(error), is_problem=True))

    def cancel(self) -> None:
        for worker in list(self.workers):
            worker.cancel()

    def _tidy(self) -> None:
        for worker in [worker for worker in self.workers if not worker.busy]:
            # A cancelled job may still be on its way to a checkpoint. Its worker stays until its thread has gone.
            if worker.close(patience=0.01):
                self.workers.remove(worker)
                worker.deleteLater()
        self.changed.emit()
