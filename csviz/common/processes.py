"""Training in another process, for estimators that cannot be interrupted: a process can always be ended.

The worker is a fresh interpreter that runs this module. `multiprocessing` would import the parent's main script again,
and leave a helper process of its own behind.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from csviz.common import progress

T = TypeVar("T")

_POLL_SECONDS = 0.01
_MOST_IDLE = 2
_Message = tuple[str, Any]


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._courier: threading.Thread | None = None
        self._ending = threading.Lock()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: bytes, abandoned: threading.Event | None) -> _Message:
        # Pipes block, so a thread minds them while this one watches for cancelling.
        messages: queue.SimpleQueue[_Message] = queue.SimpleQueue()
        with self._ending:
            self._courier = threading.Thread(target=self._carry, args=(request, messages), daemon=True)
            self._courier.start()
        while True:
            progress.checkpoint()
            if abandoned and abandoned.is_set():
                raise progress.Cancelled
            with suppress(queue.Empty):
                kind, content = messages.get(timeout=_POLL_SECONDS)
                if kind != "report":
                    self._courier.join()
                    return kind, content
                progress.report(*content)

    def _carry(self, request: bytes, messages: queue.SimpleQueue[_Message]) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, request)
            while (message := pickle.load(self._process.stdout))[0] == "report":
                messages.put(message)
        except Exception:
            message = ("lost", None)
        messages.put(message)

    def end(self) -> None:
        with self._ending:
            self._process.kill()
            self._process.wait()
            if self._courier:
                self._courier.join()
            for pipe in (self._process.stdin, self._process.stdout):
                with suppress(OSError):
                    assert pipe
                    pipe.close()


_lock = threading.Lock()
_idle: list[_Worker] = []
_busy: set[_Worker] = set()


def call_cancellable(work: Callable[..., T], *arguments: Any) -> T:
    """`work(*arguments)` for work without checkpoints: in another process if the watcher asks for that."""
    return call_in_process(work, *arguments) if progress.current().isolates else work(*arguments)


def call_in_process(work: Callable[..., T], *arguments: Any, abandoned: threading.Event | None = None) -> T:
    """`work(*arguments)`. Cancelling, or `abandoned`, ends the process at once; otherwise it is kept for the next."""
    request = pickle.dumps((work, arguments))
    progress.checkpoint()
    worker, kind = _hire(), "lost"
    try:
        kind, content = worker.ask(request, abandoned)
    finally:
        was_wanted = _release(worker, reusable=kind != "lost")
    if kind == "lost":
        if not was_wanted:
            raise progress.Cancelled
        raise RuntimeError("The process that was training the model ended early. It may have run out of memory.")
    if kind == "error":
        raise content
    return content


@atexit.register
def shut_down() -> None:
    """End every worker. Fits under way are cancelled."""
    with _lock:
        workers = [*_idle, *_busy]
        _idle.clear()
        _busy.clear()
    for worker in workers:
        worker.end()


def _hire() -> _Worker:
    with _lock:
        while _idle and not _idle[-1].is_alive:
            _idle.pop().end()
        worker = _idle.pop() if _idle else _Worker()
        _busy.add(worker)
    return worker


def _release(worker: _Worker, reusable: bool) -> bool:
    """Returns False if `shut_down` took the worker meanwhile."""
    with _lock:
        was_wanted = worker in _busy
        _busy.discard(worker)
        if kept := was_wanted and reusable and len(_idle) < _MOST_IDLE:
            _idle.append(worker)
    if not kept:
        worker.end()
    return was_wanted


def _send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is the parent's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library that prints must not garble the replies
    # On Windows, a library that looks at standard input as it loads waits for any read of it to end. NumPy's and
    # SciPy's do, so the pipe is read under another number.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(Exception):
            while True:
                requests.put(pickle.load(incoming))
        os._exit(0)  # the parent has gone, so stop even in the middle of a fit

    threading.Thread(target=listen, daemon=True).start()
    watcher = progress.Watcher(on_report=lambda *report: _send(replies, ("report", report)))
    with progress.watching(watcher):
        while True:
            _send(replies, _answer(requests.get()))


def _answer(request: bytes) -> _Message:
    try:
        work, arguments = pickle.loads(request)
        return "done", work(*arguments)
    except Exception as error:
        return "error", error


if __name__ == "__main__":
    _serve()
