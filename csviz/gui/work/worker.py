"""Running work off the GUI thread, where the newest request wins."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from threading import Condition, Event, Thread
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from csviz.common.memo import Memo, remembering
from csviz.common.progress import Cancelled, Watcher, checkpoint, watching

Send = Callable[[Any], object]


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    on_value: Send
    on_error: Callable[[Exception], None] | None
    cancel: Event = field(default_factory=Event)


class Lane(QObject):
    """One worker thread. Work must not touch Qt; its values and errors are handed over on the GUI thread.

    Nothing is handed over once a job has been cancelled. The owner must call `close`.
    """

    progressed = Signal(str, object)  # what is being done, and the share finished or None
    busy_changed = Signal(bool)
    _handed_over = Signal(object)

    def __init__(
        self,
        name: str,
        parent: QObject | None = None,
        *,
        memo: Memo | None = None,
        gives_way_to: Callable[[], bool] | None = None,
    ) -> None:
        """While `gives_way_to()` is true the work waits at its checkpoints, leaving the interpreter to other lanes."""
        super().__init__(parent)
        self._memo = memo or Memo()
        self._gives_way_to = gives_way_to
        self._wake = Condition()
        self._waiting: _Job | None = None
        self._open_jobs: list[_Job] = []  # submitted, and not yet finished as far as the GUI thread knows
        self._closed = False
        self._current: _Job | None = None
        self._handed_over.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._thread = Thread(target=self._serve, name=f"csviz-{name}", daemon=True)

    @property
    def busy(self) -> bool:
        return bool(self._open_jobs)

    def submit(
        self,
        work: Callable[[], Any],
        on_value: Send,
        on_error: Callable[[Exception], None] | None = None,
        *,
        patient: bool = False,
    ) -> None:
        """Run `work` next. If it is a generator, `on_value` gets each value that it yields.

        Earlier work is cancelled, but a `patient` job lets the running one finish: in a drag, requests can come
        faster than answers, and cancelling each would show none. Without `on_error`, an error is raised on the GUI
        thread.
        """
        if self._closed:
            return
        was_busy, job = self.busy, _Job(work, on_value, on_error)
        with self._wake:
            self._drop([other for other in self._open_jobs if not patient or other is self._waiting])
            self._open_jobs.append(job)
            self._waiting = job
            self._wake.notify()
        if self._thread.ident is None:
            self._thread.start()
        if not was_busy:
            self.busy_changed.emit(True)

    def send(self, value: Any) -> None:
        """From within the running work: hand over a value ahead of the last one."""
        assert self._current is not None
        self._hand_over(self._current, self._current.on_value, value)

    def cancel(self) -> None:
        if self.busy:
            with self._wake:
                self._drop(list(self._open_jobs))
                self._waiting = None
            self.busy_changed.emit(False)

    def close(self, patience: float = 5.0) -> bool:
        """Cancel, wait for the thread, and say whether it ended. One stuck in a library cannot keep the app alive."""
        self.cancel()
        with self._wake:
            self._closed = True
            self._wake.notify()
        if self._thread.ident is not None:
            self._thread.join(patience)
        return not self._thread.is_alive()

    def _drop(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.cancel.set()
            self._open_jobs.remove(job)

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._waiting is not None or self._closed)
                if self._closed:
                    return
                self._current, self._waiting = self._waiting, None
            assert self._current is not None
            self._run(self._current)
            self._current = None

    def _run(self, job: _Job) -> None:
        def give_way() -> None:
            while self._gives_way_to and self._gives_way_to() and not job.cancel.wait(0.02):
                pass

        def on_report(doing: str, done: float | None) -> None:
            self._hand_over(job, self.progressed.emit, doing, done)

        try:
            with watching(Watcher(job.cancel, on_report, give_way=give_way)), remembering(self._memo):
                checkpoint()
                answer = job.work()
                if not isinstance(answer, Generator):
                    self._hand_over(job, job.on_value, answer, last=True)
                    return
                try:
                    for value in answer:
                        self._hand_over(job, job.on_value, value)
                        checkpoint()
                finally:
                    answer.close()
            self._hand_over(job, None, last=True)
        except Cancelled:
            pass
        except Exception as error:
            self._hand_over(job, job.on_error or _raise, error, last=True)

    def _hand_over(self, job: _Job, call: Callable[..., Any] | None, *arguments: Any, last: bool = False) -> None:
        if not job.cancel.is_set():
            self._handed_over.emit((job, call, arguments, last))

    def _receive(self, parcel: tuple[_Job, Callable[..., Any] | None, tuple[Any, ...], bool]) -> None:
        job, call, arguments, last = parcel
        if job.cancel.is_set():
            return
        if last:
            self._open_jobs.remove(job)
        try:
            if call:
                call(*arguments)
        finally:
            if last and not self.busy:
                self.busy_changed.emit(False)


def _raise(error: Exception) -> None:
    raise error
