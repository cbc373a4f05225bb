"""Running work off the GUI thread, where the newest request wins."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from csviz.common.errors import InputError, message_or_memory_hint
from csviz.common.progress import Cancelled, Watcher, checkpoint, watching
from csviz.gui.work.scheduler import SLOW_SECONDS

OnValue = Callable[[Any], object]
OnError = Callable[[Exception], object]
Progress = tuple[str, float | None]  # what is being done, and the fraction finished if that is known

_EXPECTED_ERRORS = (InputError, MemoryError, OSError)  # any other error is a bug
_PAUSE_POLL_SECONDS = 0.02


def error_message(error: Exception) -> str:
    """Return the message to show for an error. A bug's own text is for the log, lest it read as a user's mistake."""
    if isinstance(error, _EXPECTED_ERRORS):
        return message_or_memory_hint(error)
    return "This failed because of a fault in csviz."


@dataclass(eq=False)
class _Job:
    """One submitted piece of work, with its callbacks."""

    work: Callable[[], Any]
    on_value: OnValue
    on_error: OnError | None
    cancel: Event = field(default_factory=Event)
    has_started: bool = False

    def fail(self, error: Exception) -> None:
        """Pass `error` to `on_error`, and raise it too if it is a bug or there is no such callback."""
        if self.on_error is None:
            raise error
        self.on_error(error)
        if not isinstance(error, _EXPECTED_ERRORS):
            raise error


@dataclass(frozen=True)
class _Delivery:
    """A value on its way from the worker's thread to a callback on the GUI thread."""

    job: _Job
    callback: OnValue
    value: Any
    is_last: bool


class Worker(QObject):
    """A thread that runs jobs one at a time, and delivers their values and errors on the GUI thread.

    Jobs must not touch Qt objects. Nothing is delivered once a job has been cancelled. The owner must call `close`.
    While `pause_while()` is true, a job pauses at its checkpoints and leaves the interpreter to other threads.
    """

    changed = Signal()  # `busy`, `is_slow` or `progress` has changed
    _delivered = Signal(object)

    def __init__(self, name: str, parent: QObject, *, pause_while: Callable[[], bool] = lambda: False) -> None:
        super().__init__(parent)
        self.progress: Progress = ("", None)
        self._should_pause = pause_while
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()  # None ends the thread
        self._pending_jobs: list[_Job] = []  # submitted, and not yet finished as far as the GUI thread knows
        self._last_report: tuple[_Job, Progress] | None = None
        self._is_closed = False
        self._has_waited = False  # whether the progress timer has fired since a job last began or ended
        self._progress_timer = QTimer(self, interval=round(1000 * SLOW_SECONDS))
        self._progress_timer.timeout.connect(self._poll_progress)
        self._delivered.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._thread = Thread(target=self._run_jobs, name=f"csviz-{name}", daemon=True)

    @property
    def busy(self) -> bool:
        """Whether a job has yet to deliver its last value."""
        return bool(self._pending_jobs)

    @property
    def is_alive(self) -> bool:
        """Whether the thread is running, which it may be after `close` if a job ignores cancellation."""
        return self._thread.is_alive()

    @property
    def is_slow(self) -> bool:
        """Whether it has been busy, without finishing a job, for long enough to tell the user."""
        return self.busy and self._has_waited

    def submit(
        self, work: Callable[[], Any], on_value: OnValue, on_error: OnError | None = None, *, patient: bool = False
    ) -> None:
        """Run `work` next, and pass its value to `on_value`. If it is a generator, pass each value that it yields.

        Earlier jobs are cancelled, but a `patient` job lets the running one finish: in a drag, requests can come
        faster than results, and cancelling each would show none. `on_error` receives any error, and one that is not
        bad input is then raised on the GUI thread, to be reported as a bug.
        """
        if self._is_closed:
            return
        was_busy = self.busy
        self._cancel_jobs([job for job in self._pending_jobs if not (patient and job.has_started)])
        job = _Job(work, on_value, on_error)
        self._pending_jobs.append(job)
        self._queue.put(job)
        if self._thread.ident is None:
            self._thread.start()
        if not was_busy:
            self.progress = ("", None)
            self._restart_waiting()
            self.changed.emit()

    def cancel(self) -> None:
        """Cancel every job. The running one stops at its next checkpoint."""
        if self.busy:
            self._cancel_jobs(list(self._pending_jobs))
            self.changed.emit()

    def close(self, timeout: float = 5.0) -> bool:
        """Cancel every job, wait up to `timeout` seconds for the thread, and return whether it ended.

        The thread is a daemon, so one that is stuck in a library cannot keep the app alive.
        """
        self._is_closed = True
        self.cancel()
        self._queue.put(None)
        if self._thread.ident is not None:
            self._thread.join(timeout)
        return not self.is_alive

    def _cancel_jobs(self, jobs: list[_Job]) -> None:
        """Cancel these pending jobs and forget them."""
        for job in jobs:
            job.cancel.set()
            self._pending_jobs.remove(job)

    def _receive(self, delivery: _Delivery) -> None:
        """Pass a delivered value to its callback, unless its job was cancelled on the way."""
        if delivery.job.cancel.is_set():
            return
        if delivery.is_last:
            self._pending_jobs.remove(delivery.job)
            self._restart_waiting()
        try:
            delivery.callback(delivery.value)
        finally:
            if delivery.is_last:
                self.changed.emit()

    def _restart_waiting(self) -> None:
        """Count the time until the worker `is_slow` from now."""
        self._has_waited = False
        self._progress_timer.start()

    def _poll_progress(self) -> None:
        """Announce that the work is slow, with its newest progress report. Work may report far more often."""
        if not self.busy:
            self._progress_timer.stop()
            return
        previous = (self._has_waited, self.progress)
        self._has_waited = True
        report = self._last_report  # read once, since the other thread replaces it
        if report is not None:
            job, progress = report
            if job in self._pending_jobs:
                self.progress = progress
        if (self._has_waited, self.progress) != previous:
            self.changed.emit()

    # The remaining methods run on the worker's thread.

    def send(self, value: Any) -> None:
        """Deliver an early value from within the running job."""
        self._deliver(self._running_job, self._running_job.on_value, value, is_last=False)

    def _run_jobs(self) -> None:
        """Run the queued jobs until the worker is closed."""
        for job in iter(self._queue.get, None):
            self._running_job = job
            job.has_started = True
            self._run_job(job)
            self._last_report = None
            del self._running_job, job  # which may hold large data

    def _run_job(self, job: _Job) -> None:
        """Run one job so that it can be cancelled, paused and watched, and deliver its error if it fails."""

        def pause() -> None:
            """Wait while more urgent work is under way, or until the job is cancelled."""
            while self._should_pause() and not job.cancel.wait(_PAUSE_POLL_SECONDS):
                pass

        def on_report(message: str, fraction: float | None) -> None:
            """Leave the report for the GUI thread to poll."""
            self._last_report = (job, (message, fraction))

        try:
            with watching(Watcher(job.cancel, on_report, pause=pause)):
                checkpoint()
                result = job.work()
                if isinstance(result, Generator):
                    self._deliver_each(job, result)
                else:
                    self._deliver(job, job.on_value, result, is_last=True)
        except Cancelled:
            pass
        except Exception as error:
            self._deliver(job, job.fail, error, is_last=True)

    def _deliver_each(self, job: _Job, values: Generator[Any, None, None]) -> None:
        """Deliver each value that a job yields, and then the end of the job."""
        with closing(values):
            for value in values:
                self._deliver(job, job.on_value, value, is_last=False)
                checkpoint()
        self._deliver(job, lambda _: None, None, is_last=True)

    def _deliver(self, job: _Job, callback: OnValue, value: Any, *, is_last: bool) -> None:
        """Have the GUI thread call `callback(value)`, unless the job is cancelled."""
        if not job.cancel.is_set():
            self._delivered.emit(_Delivery(job, callback, value, is_last))
