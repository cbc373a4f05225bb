"""Reads and writes files in the background. Each job has a worker of its own, so that none cancels another."""

from collections.abc import Callable, Sequence
from functools import partial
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


def lazy_partial(name: str, *arguments: Any, **keywords: Any) -> Callable[..., Any]:
    """Return a `partial` of the csviz function named "module:function".

    The module is imported only when the result is called, which keeps slow imports off the GUI thread.
    """
    return lambda *more, **options: resolve_name(f"csviz.{name}")(*arguments, *more, **keywords, **options)


class FileJobs(QObject):
    """Runs the window's file jobs, and emits `changed` whenever one starts, progresses or ends."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._worker_paths: dict[Worker, str] = {}  # the real path of the file that each reads or writes
        self._writers: set[Worker] = set()
        self._after_writing: Callable[[], object] | None = None

    @property
    def workers(self) -> list[Worker]:
        """Return the workers whose threads may still be running, oldest first."""
        return list(self._worker_paths)

    @property
    def busy(self) -> bool:
        """Return whether any job is running or waiting."""
        return any(worker.busy for worker in self.workers)

    @property
    def is_writing(self) -> bool:
        """Return whether any job that writes a file is running or waiting."""
        return any(worker.busy for worker in self._writers)

    def run(
        self,
        status: str,
        work: Callable[[], Any],
        done: OnValue,
        failed: OnError | None = None,
        path: str | None = None,
    ) -> Callable[[], None]:
        """Run `work` in the background, pass its result to `done`, and return a function that cancels the job.

        An error goes to `failed`, or by default into a notice. Jobs on one `path` run in the order given. Even a
        cancelled one is waited for, since its write may still complete.
        """
        real_path = place_of(path) if path else ""
        earlier = [worker for worker, other in self._worker_paths.items() if real_path and other == real_path]
        worker = Worker("file", self, pause_while=lambda: any(other.is_alive for other in earlier))
        self._worker_paths[worker] = real_path
        worker.changed.connect(self._remove_finished_workers)
        worker.submit(work, done, failed or self.complain)
        worker.progress = (status, None)
        return partial(self._cancel_job, worker)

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
        name = Path(path).name

        def work() -> Any:
            """Check the output, then write it."""
            check_outputs([Output(path, kind)], inputs)
            return write(path)

        def fail(error: Exception) -> None:
            """Report the error, and drop the call that was waiting for the write."""
            self._after_writing = None  # the window must stay open for the user to read why
            (failed or self.complain)(error)

        def announce(_: object) -> None:
            """Confirm the write in the status bar."""
            self._session.announce(f"Wrote {name}")

        self.run(f"Writing {name}", work, done or announce, fail, path)
        self._writers.add(self.workers[-1])

    def after_writing(self, callback: Callable[[], object]) -> None:
        """Call `callback` when all writes have finished. It replaces any call that is still waiting."""
        self._after_writing = callback

    def copy(self, description: str, make_text: Callable[[], str], failed: OnError | None = None) -> None:
        """Call `make_text` in the background, and put its result on the clipboard."""

        def done(text: str) -> None:
            """Set the clipboard, which only the GUI thread may do."""
            QApplication.clipboard().setText(text)
            self._session.announce(f"Copied {description}")

        self.run("Copying", make_text, done, failed)

    def complain(self, error: Exception) -> None:
        """Show an error in the notice bar."""
        self._session.notify(Notice(error_message(error), is_problem=True))

    def cancel(self) -> None:
        """Cancel every job, and the call that was waiting for the writes."""
        self._after_writing = None
        for worker in self.workers:
            worker.cancel()

    def _cancel_job(self, worker: Worker) -> None:
        """Cancel one job, unless its worker has already been deleted."""
        if worker in self._worker_paths:
            worker.cancel()

    def _remove_finished_workers(self) -> None:
        """Delete the workers that have finished, and make the waiting call if no write is left."""
        for worker in [worker for worker in self.workers if not worker.busy]:
            # A cancelled job may still be on its way to a checkpoint. Its worker stays until its thread has gone.
            if worker.close(timeout=0.01):
                del self._worker_paths[worker]
                self._writers.discard(worker)
                worker.deleteLater()
        self.changed.emit()
        callback = self._after_writing
        if callback and not self.is_writing:
            self._after_writing = None
            callback()
