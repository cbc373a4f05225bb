"""Working on the next few pieces of a stream while the caller deals with the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


def worked_ahead(pieces: Iterable[Callable[[], T]], threads: int) -> Iterator[T]:
    """Each piece's answer, in order. No more are taken than there are threads, so a long stream needs little memory."""
    started: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads, "csviz-ahead") as pool:
        for piece in pieces:
            started.append(pool.submit(copy_context().run, piece))  # the context lets it be cancelled
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
