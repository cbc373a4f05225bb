"""Running work off the GUI thread, where the newest request wins."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from csviz.common.errors import InputError, explained
from csviz.common.progress import Cancelled, Watcher, checkpoint, watching

OnValue = Callable[[Any], object]
OnError = Callable[[Exception], object]

_BAD_INPUT = (InputError, MemoryError, OSError)
_SLOW_MS = 180  # quicker work shows no sign of waiting, so that nothing flickers
_PROGRESS_MS = 60


def message_of(error: Exception) -> str:
    """A bug's own words are for the log, and must not read as the person's mistake."""
    return explained(error) if isinstance(error, _BAD_INPUT) else "This failed because of a fault in csviz."


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    on_value: OnValue
    on_error: OnError | None
    cancel: Event = field(default_factory=Event)
    has_started: bool = False

    def fail(self, error: Exception) -> None:
        if self.on_error:
            self.on_error(error)
        if not (self.on_error and isinstance(error, _BAD_INPUT)):
            raise error


class Worker(QObject):
    """One thread. Work must not touch Qt; its values and errors are handed over on the GUI thread.

    Nothing is handed over once a job has been cancelled. The owner must call `close`.
    """

    changed = Signal()  # `busy`, `is_slow` or `progress`
    _handed_over = Signal(object)

    def __init__(self, name: str, parent: QObject, *, gives_way_to: Callable[[], bool] = lambda: False) -> None:
        """While `gives_way_to()` is true the work waits at its checkpoints, leaving the interpreter to others."""
        super().__init__(parent)
        self.progress: tuple[str, float | None] = ("", None)  # what is being done, and the share finished
        self._gives_way_to = gives_way_to
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self._open_jobs: list[_Job] = []  # submitted, and not yet finished as far as the GUI thread knows
        self._closed = False
        self._patience = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._patience.timeout.connect(lambda: self.changed.emit() if self.busy else None)
        self._reported: tuple[_Job, tuple[str, float | None]] | None = None
        self._polling = QTimer(self, interval=_PROGRESS_MS)  # since work may report far more often than it can be shown
        self._polling.timeout.connect(self._take_progress)
        self._handed_over.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._thread = Thread(target=self._serve, name=f"csviz-{name}", daemon=True)

    @property
    def busy(self) -> bool:
        return bool(self._open_jobs)

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def is_slow(self) -> bool:
        """Whether it has been busy, without finishing a job, for long enough to say so."""
        return self.busy and not self._patience.isActive()

    def submit(
        self, work: Callable[[], Any], on_value: OnValue, on_error: OnError | None = None, *, patient: bool = False
    ) -> None:
        """Run `work` next. If it is a generator, `on_value` gets each value that it yields.

        Earlier work is cancelled, but a `patient` job lets the running one finish: in a drag, requests can come
        faster than answers, and cancelling each would show none. `on_error` hears of any error, and one that is not
        bad input is then raised on the GUI thread, to be reported as a bug.
        """
        if self._closed:
            return
        was_busy, job = self.busy, _Job(work, on_value, on_error)
        self._drop([other for other in self._open_jobs if not (patient and other.has_started)])
        self._open_jobs.append(job)
        self._queue.put(job)
        if self._thread.ident is None:
            self._thread.start()
        if not was_busy:
            self.progress = ("", None)
            self._patience.start()
            self._polling.start()
            self.changed.emit()

    def send(self, value: Any) -> None:
        """From within the running work: hand over a value ahead of the last one."""
        self._hand_over(self._running, self._running.on_value, value)

    def cancel(self) -> None:
        if self.busy:
            self._drop(list(self._open_jobs))
            self.changed.emit()

    def close(self, patience: float = 5.0) -> bool:
        """Cancel, wait for the thread, and say whether it ended. One stuck in a library cannot keep the app alive."""
        self._closed = True
        self.cancel()
        self._queue.put(None)
        if self._thread.ident is not None:
            self._thread.join(patience)
        return not self.is_alive

    def _drop(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.cancel.set()
            self._open_jobs.remove(job)

    def _serve(self) -> None:
        for job in iter(self._queue.get, None):
            self._running, job.has_started = job, True
            self._run(job)
            self._reported = None
            del self._running, job  # which may hold large data

    def _run(self, job: _Job) -> None:
        def give_way() -> None:
            while self._gives_way_to() and not job.cancel.wait(0.02):
                pass

        def on_report(doing: str, done: float | None) -> None:
            self._reported = job, (doing, done)

        try:
            with watching(Watcher(job.cancel, on_report, give_way=give_way)):
                checkpoint()
                answer = job.work()
                if not isinstance(answer, Generator):
                    self._hand_over(job, job.on_value, answer, last=True)
                    return
                with closing(answer):
                    for value in answer:
                        self._hand_over(job, job.on_value, value)
                        checkpoint()
            self._hand_over(job, lambda _: None, None, last=True)
        except Cancelled:
            pass
        except Exception as error:
            self._hand_over(job, job.fail, error, last=True)

    def _hand_over(self, job: _Job, call: OnValue, value: Any, last: bool = False) -> None:
        if not job.cancel.is_set():
            self._handed_over.emit((job, call, value, last))

    def _receive(self, parcel: tuple[_Job, OnValue, Any, bool]) -> None:
        job, call, value, last = parcel
        if job.cancel.is_set():
            return
        if last:
            self._open_jobs.remove(job)
            self._patience.start()
        try:
            call(value)
        finally:
            if last:
                self.changed.emit()

    def _take_progress(self) -> None:
        job, progress = self._reported or (None, self.progress)
        if not self.busy:
            self._polling.stop()
        elif job in self._open_jobs and progress != self.progress:
            self.progress = progress
            self.changed.emit()
