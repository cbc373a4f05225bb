"""Running work in worker processes, so that it can be cancelled or can crash without harm to the application.

A thread stops only at a `progress.checkpoint`, which compiled code such as libsvm never reaches. A process can always
be killed. Every worker process of csviz is started here, with these guarantees:

- Cancelling kills the worker within about 10 ms.
- A worker exits when its parent does, even if the parent is killed, because it sees its input pipe close.
- A worker that dies raises `ProcessCrashed` in the caller.
- The caller's main script is never imported again, so it needs no `if __name__ == "__main__"` guard.

The usual libraries each break one of them. `multiprocessing` and pebble import the main script again unless they fork,
which is unsafe beside Qt and threads. loky's workers outlive a killed parent, and it keeps two resource trackers
running until the interpreter exits. So a worker is a fresh interpreter that runs this module, and exchanges pickles
with its parent through pipes. It behaves the same on every platform.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Literal, TypeVar

from csviz.common import progress

T = TypeVar("T")

_POLL_SECONDS = 0.01
_MAX_IDLE_WORKERS = 2

# A worker answers a request with any number of "progress" and "item" messages, and then a "result" or an "error".
# "crash" stands in for that last message when the worker dies first.
_Kind = Literal["progress", "item", "result", "error", "crash"]
_Message = tuple[_Kind, Any]
_Inbox = SimpleQueue[tuple["_Worker", _Kind, Any]]


class ProcessCrashed(RuntimeError):
    """Raised when a worker process dies before it has finished its work."""


def call_cancellable(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function that has no checkpoints, in a worker process if the current watcher asks for one."""
    if progress.current().uses_processes:
        return call_in_process(function, *arguments)
    return function(*arguments)


def call_in_process(function: Callable[..., T], *arguments: Any) -> T:
    """Return `function(*arguments)`, computed in a worker process.

    The function, its arguments and its result must be picklable. Its progress reports and its exceptions reach the
    caller. The worker is kept for the next call, because a new one takes about a second to import scikit-learn.
    """
    (result,) = map_in_processes(function, [arguments], n_processes=1)
    return result


def map_in_processes(
    function: Callable[..., T], argument_tuples: Iterable[tuple[Any, ...]], n_processes: int
) -> Iterator[T]:
    """Yield `function(*arguments)` for each tuple of arguments, in order, with up to `n_processes` running at once.

    The first exception is raised as soon as it arrives. That, cancelling or closing the generator kills the workers
    that are still busy.
    """
    waiting = deque(enumerate(argument_tuples))
    running: dict[_Worker, int] = {}  # the index of each busy worker's call
    results: dict[int, T] = {}
    inbox: _Inbox = SimpleQueue()

    def start_waiting_calls() -> None:
        """Give a call to a worker until enough are busy."""
        while waiting and len(running) < n_processes:
            index, arguments = waiting.popleft()
            request = pickle.dumps((function, arguments))
            progress.checkpoint()
            worker = _pool.acquire()
            running[worker] = index
            worker.submit(request, inbox)

    try:
        for next_index in range(len(waiting)):
            start_waiting_calls()
            while next_index not in results:
                worker, kind, payload = _receive(inbox)
                index = running.pop(worker)
                _pool.release(worker, reuse=kind != "crash")
                _raise_if_failed(worker, kind, payload)
                results[index] = payload
                start_waiting_calls()
            yield results.pop(next_index)
    finally:
        for worker in running:
            _pool.release(worker, reuse=False)


def stream_from_new_process(
    generator_function: Callable[..., Iterator[T]], *arguments: Any
) -> Generator[T, None, None]:
    """Yield the items of `generator_function(*arguments)`, which runs in a new process that is not used again.

    The generator may therefore change its process for good, such as by limiting its memory.
    """
    request = pickle.dumps((generator_function, arguments))
    inbox: _Inbox = SimpleQueue()
    worker = _pool.acquire(new=True)
    try:
        worker.submit(request, inbox)
        while True:
            _, kind, payload = _receive(inbox)
            if kind != "item":
                _raise_if_failed(worker, kind, payload)
                return
            yield payload
    finally:
        _pool.release(worker, reuse=False)


@atexit.register
def shut_down() -> None:
    """Kill every worker. Calls that are under way raise `Cancelled`."""
    _pool.shut_down()


def _receive(inbox: _Inbox) -> tuple["_Worker", _Kind, Any]:
    """Wait for a worker's next message, passing on its progress reports and watching for cancellation meanwhile."""
    while True:
        progress.checkpoint()
        try:
            worker, kind, payload = inbox.get(timeout=_POLL_SECONDS)
        except Empty:
            continue
        if kind != "progress":
            return worker, kind, payload
        progress.report(*payload)


def _raise_if_failed(worker: "_Worker", kind: _Kind, payload: Any) -> None:
    """Raise the exception that a worker's last message stands for, if any."""
    if kind == "error":
        raise payload
    if kind == "crash" and worker.was_shut_down:
        raise progress.Cancelled
    if kind == "crash":
        raise ProcessCrashed("The process that was training the model ended early. It may have run out of memory.")


class _Worker:
    """The parent's handle on one worker process, which handles one request at a time."""

    def __init__(self) -> None:
        self.was_shut_down = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": _import_path()},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._pipe_thread: threading.Thread | None = None
        self._lock = threading.RLock()  # `shut_down` may kill the worker from another thread

    @property
    def is_alive(self) -> bool:
        """Whether the process is still running."""
        return self._process.poll() is None

    def submit(self, request: bytes, inbox: _Inbox) -> None:
        """Send a request without waiting. Pipes block, so a thread uses them and puts the replies in `inbox`."""
        with self._lock:
            self._pipe_thread = threading.Thread(target=self._exchange, args=(request, inbox), daemon=True)
            self._pipe_thread.start()

    def join_pipe_thread(self) -> None:
        """Wait for the thread of the last request, which ends with the last reply or with the process."""
        with self._lock:
            if self._pipe_thread:
                self._pipe_thread.join()

    def kill(self) -> None:
        """Kill the process, wait for it to go, and close its pipes."""
        with self._lock:
            self._process.kill()
            self._process.wait()
            self.join_pipe_thread()
            for pipe in (self._process.stdin, self._process.stdout):
                assert pipe
                with suppress(OSError):
                    pipe.close()

    def _exchange(self, request: bytes, inbox: _Inbox) -> None:
        """Write one request, and forward the replies up to the last."""
        assert self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, request)
            while True:
                kind, payload = pickle.load(self._process.stdout)
                inbox.put((self, kind, payload))
                if kind in ("result", "error"):
                    return
        except Exception:
            inbox.put((self, "crash", None))


class _Pool:
    """All living workers. It starts one whenever none is idle, so no caller waits for another's work."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # garbage collection may close an abandoned generator at any moment
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def acquire(self, new: bool = False) -> _Worker:
        """Return an idle worker, or a new one if there is none or `new` is true."""
        with self._lock:
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().kill()
            worker = _Worker() if new or not self._idle else self._idle.pop()
            self._busy.add(worker)
        return worker

    def release(self, worker: _Worker, reuse: bool) -> None:
        """Keep a worker for later if it can be reused and few are idle, and otherwise kill it."""
        if reuse:
            worker.join_pipe_thread()
        with self._lock:
            self._busy.discard(worker)
            if reuse and not worker.was_shut_down and len(self._idle) < _MAX_IDLE_WORKERS:
                self._idle.append(worker)
                return
        worker.kill()

    def shut_down(self) -> None:
        """Kill every worker, idle or busy."""
        with self._lock:
            workers = [*self._idle, *self._busy]
            self._idle.clear()
            self._busy.clear()
            for worker in workers:
                worker.was_shut_down = True
        for worker in workers:
            worker.kill()


_pool = _Pool()


def _import_path() -> str:
    """Return a PYTHONPATH with which a worker imports the same modules as this process."""
    folders = [folder for folder in sys.path if folder]  # "" is the current folder, which may have changed since
    package_parent = str(Path(__file__).parents[2])
    if package_parent not in folders:
        folders.insert(0, package_parent)
    return os.pathsep.join(folders)


def _send(pipe: IO[bytes], message: Any) -> None:
    """Write one pickled message to a pipe."""
    pipe.write(pickle.dumps(message))
    pipe.flush()


# The rest runs in the worker.


def _serve() -> None:
    """Answer the parent's requests, one after another, for as long as the parent lives."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is the parent's to handle

    # The pipes move to other descriptors. A library that prints must not garble the replies. And on Windows, a library
    # that looks at standard input as it loads, as NumPy and SciPy do, waits for any read of it to end.
    reply_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    request_pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(request_pipe, requests), daemon=True).start()
    watcher = progress.Watcher(on_report=lambda *report: _send(reply_pipe, ("progress", report)))
    with progress.watching(watcher):
        while True:
            for message in _replies(requests.get()):
                _send(reply_pipe, message)


def _read_requests(pipe: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    """Queue each request. When the pipe closes the parent has gone, so exit even in the middle of a call."""
    with suppress(Exception):
        while True:
            requests.put(pickle.load(pipe))
    os._exit(0)


def _replies(request: bytes) -> Iterator[_Message]:
    """Make the call that was requested, and yield the messages that answer it."""
    try:
        function, arguments = pickle.loads(request)
        result = function(*arguments)
        if isinstance(result, Generator):
            for item in result:
                yield "item", item
            result = None
    except Exception as error:
        yield "error", error
    else:
        yield "result", result


if __name__ == "__main__":
    _serve()
