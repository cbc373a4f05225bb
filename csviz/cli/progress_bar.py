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
    """Show the progress that is reported inside the `with` block."""
    bar: Any = None
    since = time.monotonic()

    def print_line(description: str, fraction_done: float | None) -> None:
        """Print the progress as a line, unless one was printed recently."""
        nonlocal since
        if time.monotonic() - since >= _SECONDS_BETWEEN_LINES:
            since = time.monotonic()
            terminal.note(description if fraction_done is None else f"{description} ({fraction_done:.0%})")

    def update_bar(description: str, fraction_done: float | None) -> None:
        """Move the bar, which appears only once the work has lasted a moment."""
        nonlocal bar
        layout = "{desc} {elapsed}" if fraction_done is None else "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
        share = min(max(fraction_done or 0.0, 0.0), 1.0)
        if bar is not None:
            bar.bar_format = layout
            bar.desc = description
            bar.n = share
            bar.update(0)
        elif time.monotonic() - since >= _SECONDS_BEFORE_BAR:
            from tqdm import tqdm

            # Each stage of the work starts again from 0, so `miniters` must not hold updates back.
            new_bar = tqdm(desc=description, total=1.0, leave=False, initial=share, miniters=-1, bar_format=layout)
            bar = bars.enter_context(new_bar)

    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    watcher = Watcher(on_report=update_bar if is_terminal else print_line)
    with ExitStack() as bars, watching(watcher):
        yield
