"""The points at which slow work lets its caller pause or cancel it."""

from collections.abc import Callable
from contextvars import ContextVar

# csviz sets this around work that can be cancelled. An exported model never does.
checkpoint_callback: ContextVar[Callable[[], None] | None] = ContextVar("checkpoint_callback", default=None)


def checkpoint() -> None:
    """Run the caller's callback, if there is one, which may wait or raise. Call this at least every 50 ms or so."""
    callback = checkpoint_callback.get()
    if callback is not None:
        callback()
