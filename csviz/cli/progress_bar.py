"""Showing slow work's reports on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from csviz.cli import terminal
from csviz.common.progress import Watcher, watching

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LINES = 10.0
_COUNTED = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
_UNCOUNTED = "{desc} {elapsed}"


@contextmanager
def showing_progress() -> Iterator[None]:
    display = _Bar() if sys.stderr is not None and sys.stderr.isatty() else _Lines()
    try:
        with watching(Watcher(on_report=display.report)):
            yield
    finally:
        if isinstance(display, _Bar):
            display.close()


class _Bar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._bar: Any = None

    def report(self, doing: str, done: float | None) -> None:
        layout, share = _UNCOUNTED if done is None else _COUNTED, min(max(done or 0.0, 0.0), 1.0)
        if self._bar is not None:
            self._bar.bar_format, self._bar.desc, self._bar.n = layout, doing, share
            self._bar.update(0)
        elif time.monotonic() - self._started >= _SECONDS_BEFORE_BAR:
            from tqdm import tqdm

            # Work in stages starts its share again, so tqdm's own count of steps must not hold the bar back.
            self._bar = tqdm(desc=doing, total=1.0, initial=share, leave=False, miniters=-1, bar_format=layout)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _Lines:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def report(self, doing: str, done: float | None) -> None:
        if time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            terminal.note(doing if done is None else f"{doing} ({done:.0%})")
