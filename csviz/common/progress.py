"""Cancelling and watching slow work.

Slow code calls `checkpoint`, `report` and `offer`. They do nothing unless a caller further up has installed a
`Watcher`, so estimators need no callback parameters and stay plain scikit-learn objects.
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
    """The work is no longer wanted. Not an `Exception`, so that code which survives failures lets it through."""


@dataclass(frozen=True)
class Watcher:
    cancel: Event = field(default_factory=Event)
    on_report: Callable[[str, float | None], None] | None = None
    on_offer: Callable[[Callable[[], Any]], None] | None = None
    give_way: Callable[[], None] | None = None  # called at each checkpoint; it may wait for more urgent work
    isolates: bool = False  # whether work without checkpoints goes to a process that can be ended

    def on_checkpoint(self) -> None:
        """Wait for any more urgent work, and then raise `Cancelled` if this work is no longer wanted."""
        if self.give_way:
            self.give_way()
        if self.cancel.is_set():
            raise Cancelled


_NOBODY = Watcher()
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=_NOBODY)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    callback_token = checkpoint_callback.set(watcher.on_checkpoint)
    try:
        yield
    finally:
        checkpoint_callback.reset(callback_token)
        _watcher.reset(token)


def current() -> Watcher:
    return _watcher.get()


def watching_with(**changes: Any) -> AbstractContextManager[None]:
    return watching(replace(current(), **changes))


def quietly() -> AbstractContextManager[None]:
    """For inner fits, as in cross-validation: they can be cancelled, but their progress is not the job's."""
    return watching_with(on_report=None, on_offer=None)


def portion(first: float, last: float) -> AbstractContextManager[None]:
    """For one step of a job: the share of it that is done is reported as lying between these two."""
    outer = current().on_report
    return watching_with(
        on_report=outer and (lambda doing, done: outer(doing, done if done is None else first + done * (last - first)))
    )


def report(doing: str, done: float | None = None) -> None:
    """Say what is being done, and the share of it that is finished if that is known."""
    checkpoint()
    if on_report := _watcher.get().on_report:
        on_report(doing, done)


def offer(draft: Callable[[], Any]) -> None:
    """Offer the work so far. The watcher calls `draft` at once if it wants to look, or not at all."""
    checkpoint()
    if on_offer := _watcher.get().on_offer:
        on_offer(draft)
