"""Cancelling slow work, and watching its progress.

Slow code calls `checkpoint`, `report` and `offer`. They do nothing unless a caller further up has installed a
`Watcher`, so estimators need no callback parameters and stay plain scikit-learn objects. The watcher is held in a
context variable, so each thread has its own.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

from csviz.runtime.checkpoints import checkpoint as checkpoint
from csviz.runtime.checkpoints import checkpoint_callback


class Cancelled(BaseException):
    """Raised when the work is no longer wanted. It is not an `Exception`, so `except Exception` lets it through."""


@dataclass(frozen=True)
class Watcher:
    """A caller's hooks into the slow work that it starts.

    Attributes
    ----------
    cancel : Event
        Once it is set, the next checkpoint raises `Cancelled`.
    on_report : callable, optional
        It receives the message and the fraction of each `report`.
    on_offer : callable, optional
        It receives the function of each `offer`.
    pause : callable, optional
        It is called at each checkpoint, and may block while more urgent work runs.
    uses_processes : bool
        Whether `processes.call_cancellable` sends work that has no checkpoints to a worker process.
    """

    cancel: Event = field(default_factory=Event)
    on_report: Callable[[str, float | None], None] | None = None
    on_offer: Callable[[Callable[[], Any]], None] | None = None
    pause: Callable[[], None] | None = None
    uses_processes: bool = False

    def on_checkpoint(self) -> None:
        """Wait for any more urgent work, and then raise `Cancelled` if this work is no longer wanted."""
        if self.pause:
            self.pause()
        if self.cancel.is_set():
            raise Cancelled


_DEFAULT_WATCHER = Watcher()
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=_DEFAULT_WATCHER)


def report(message: str, fraction_done: float | None = None) -> None:
    """Tell the watcher what is being done, and the fraction that is finished if that is known. It is a checkpoint."""
    checkpoint()
    on_report = _watcher.get().on_report
    if on_report:
        on_report(message, fraction_done)


def offer(make_draft: Callable[[], Any]) -> None:
    """Offer a draft of the work so far, at a checkpoint. The watcher calls `make_draft` at once, or not at all."""
    checkpoint()
    on_offer = _watcher.get().on_offer
    if on_offer:
        on_offer(make_draft)


def current() -> Watcher:
    """Return the watcher that is installed, or one that does nothing."""
    return _watcher.get()


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Install a watcher for the work within the block."""
    token = _watcher.set(watcher)
    callback_token = checkpoint_callback.set(watcher.on_checkpoint)
    try:
        yield
    finally:
        checkpoint_callback.reset(callback_token)
        _watcher.reset(token)


def watching_with(**changes: Any) -> AbstractContextManager[None]:
    """Install a copy of the current watcher with some of its fields changed."""
    return watching(replace(current(), **changes))


def quietly() -> AbstractContextManager[None]:
    """Silence reports and offers within the block, as for the fits of cross-validation. Cancelling still works."""
    return watching_with(on_report=None, on_offer=None)


def rescaled_progress(start: float, end: float) -> AbstractContextManager[None]:
    """Treat the block as one step of a job, by rescaling the fractions that it reports to run from `start` to `end`."""
    outer_report = current().on_report
    if outer_report is None:
        return watching_with()

    def report_rescaled(message: str, fraction_done: float | None) -> None:
        """Pass a report on as progress in the whole job."""
        if fraction_done is not None:
            fraction_done = start + fraction_done * (end - start)
        outer_report(message, fraction_done)

    return watching_with(on_report=report_rescaled)
