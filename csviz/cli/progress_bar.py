"""Showing slow work's reports on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from csviz.cli import terminal
from csviz.common.progress import Watcher, watching

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def showing_progress() -> Iterator[None]:
    bar: Any = None
    since = time.monotonic()

    def as_lines(doing: str, done: float | None) -> None:
        nonlocal since
        if time.monotonic() - since >= _SECONDS_BETWEEN_LINES:
            since = time.monotonic()
            terminal.note(doing if done is None else f"{doing} ({done:.0%})")

    def as_bar(doing: str, done: float | None) -> None:
        nonlocal bar
        layout = "{desc} {elapsed}" if done is None else "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
        share = min(max(done or 0.0, 0.0), 1.0)
        if bar is not None:
            bar.bar_format, bar.desc, bar.n = layout, doing, share
            bar.update(0)
        elif time.monotonic() - since >= _SECONDS_BEFORE_BAR:
            from tqdm import tqdm

            # Work in stages starts its share again, so tqdm's own count of steps must not hold the bar back.
            bar = bars.enter_context(tqdm(None, doing, 1.0, leave=False, initial=share, miniters=-1, bar_format=layout))

    with ExitStack() as bars, watching(Watcher(on_report=as_bar if sys.stderr and sys.stderr.isatty() else as_lines)):
        yield
