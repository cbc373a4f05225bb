"""Reading and writing in the background. Each job has a worker of its own, so none cancels another."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from csviz.gui.state.session import Notice, Session
from csviz.gui.work.worker import OnError, OnValue, Worker, error_message
from csviz.storage.outputs import (
    Output,
    OutputKind,
    ProtectedFile,
    check_outputs,
    place_of,
)


def later(name: str, *arguments: Any, **keywords: Any) -> Callable[..., Any]:
    """Like `partial`, for "module:function" under csviz. It is imported when called, so off the GUI thread."""
    return lambda *more: resolve_name(f"csviz.{name}")(*arguments, *more, **keywords)


class FileJobs(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._places: dict[Worker, str] = {}  # of the file that each reads or writes
        self._writers: set[Worker] = set()
        self._after_writing: Callable[[], object] | None = None

    @property
    def workers(self) -> list[Worker]:
        return list(self._places)

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self.workers)

    @property
    def is_writing(self) -> bool:
        return any(worker.busy for worker in self._writers)

    def run(
        self, doing: str, work: Callable[[], Any], done: OnValue, failed: OnError | None = None, path: str | None = None
    ) -> Callable[[], None]:
        """An error goes to `failed`, or by default into a notice. Gives a function that cancels the job.

        Jobs on one `path` run in the order given. Even a cancelled one is waited for, since its write may yet land.
        """
        place = place_of(path) if path else ""
        earlier = [worker for worker, other in self._places.items() if place and other == place]
        worker = Worker("file", self, pause_while=lambda: any(other.is_alive for other in earlier))
        self._places[worker] = place
        worker.changed.connect(self._tidy)
        worker.submit(work, done, failed or self.complain)
        worker.progress = (doing, None)
        return lambda: worker.cancel() if worker in self._places else None

    def write(
        self,
        path: str,
        kind: OutputKind,
        write: Callable[[str], Any],
        done: OnValue | None = None,
        failed: OnError | None = None,
        more_inputs: Sequence[ProtectedFile] = (),
    ) -> None:
        """Call `write(path)` in the background, unless that would replace an input of the work or of `more_inputs`."""
        inputs = [*self._session.protected_files(), *more_inputs]

        def work() -> Any:
            check_outputs([Output(path, kind)], inputs)
            return write(path)

        def fail(error: Exception) -> None:
            self._after_writing = None  # the person must get to read why
            (failed or self.complain)(error)

        name = Path(path).name
        self.run(f"Writing {name}", work, done or (lambda _: self._session.announce(f"Wrote {name}")), fail, path)
        self._writers.add(self.workers[-1])

    def after_writing(self, then: Callable[[], object]) -> None:
        """Call `then` when all writes have landed. It takes the place of any call that is still waiting."""
        self._after_writing = then

    def copy(self, what: str, make: Callable[[], str], failed: OnError | None = None) -> None:
        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._session.announce(f"Copied {what}")

        self.run("Copying", make, done, failed)

    def complain(self, error: Exception) -> None:
        self._session.notify(Notice(error_message(error), is_problem=True))

    def cancel(self) -> None:
        self._after_writing = None
        for worker in self.workers:
            worker.cancel()

    def _tidy(self) -> None:
        for worker in [worker for worker in self.workers if not worker.busy]:
            # A cancelled job may still be on its way to a checkpoint. Its worker stays until its thread has gone.
            if worker.close(timeout=0.01):
                del self._places[worker]
                self._writers.discard(worker)
                worker.deleteLater()
        self.changed.emit()
        if (then := self._after_writing) and not self.is_writing:
            self._after_writing = None
            then()
