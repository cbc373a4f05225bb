"""Reusing what an edit leaves unchanged. Outside `remembering`, nothing is kept."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """The newest few values of each topic. Threads may share one, so a value must never be changed in place."""

    def __init__(self) -> None:
        self._topics: defaultdict[str, OrderedDict[Hashable, Any]] = defaultdict(OrderedDict)
        self._lock = Lock()

    def get(self, topic: str, key: Hashable, compute: Callable[[], T], keep: int) -> T:
        with self._lock:
            values = self._topics[topic]
            if key in values:
                values.move_to_end(key)
                return values[key]  # type: ignore[no-any-return, unused-ignore]
        value = compute()
        with self._lock:
            values[key] = value
            while len(values) > keep:
                values.popitem(last=False)
        return value


_memo: ContextVar[Memo | None] = ContextVar("memo", default=None)


@contextmanager
def remembering(memo: Memo) -> Iterator[None]:
    token = _memo.set(memo)
    try:
        yield
    finally:
        _memo.reset(token)


def remembered(topic: str, key: Callable[[], Hashable], compute: Callable[[], T], keep: int = 2) -> T:
    """`compute()`, or its earlier value for the same `key()`. The key must cover all that the value depends on."""
    memo = _memo.get()
    return compute() if memo is None else memo.get(topic, key(), compute, keep)
