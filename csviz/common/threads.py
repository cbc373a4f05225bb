"""Running work on threads, and keeping BLAS to one thread meanwhile.

Training and drawing make many small matrix products, which get in each other's way on more BLAS threads. So independent
fits run side by side instead, each with one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from threading import RLock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from csviz.common import progress

T = TypeVar("T")

_MAX_THREADS = 8  # more only wait for the interpreter's lock, and each holds a fit's memory
_lock = RLock()  # an abandoned generator may lift its limit whenever garbage is collected


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread within the block.

    The limit is global, so only the thread that set it lifts it. Another would note the limit as the state to restore.
    """
    limit = ExitStack()
    with _lock:
        if any(library.num_threads != 1 for library in _blas().lib_controllers):
            limit.enter_context(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:  # the libraries are restored in turn, and no thread may note them half way
            limit.close()


@cache
def _blas() -> Any:
    """Return the controller of the BLAS libraries, which is slow to create."""
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return ThreadpoolController().select(user_api="blas")


def available_threads() -> int:
    """Return how many threads one fit may use.

    Like scikit-learn, it respects `OMP_NUM_THREADS` and `threadpoolctl.threadpool_limits`. joblib and Dask set the
    former in their workers. It is also 1 under joblib's sequential backend.
    """
    from joblib import effective_n_jobs

    openmp = ThreadpoolController().select(user_api="openmp")
    openmp_limits = [library.num_threads for library in openmp.lib_controllers]
    return int(min(_MAX_THREADS, effective_n_jobs(-1), *openmp_limits))


@contextmanager
def results_in_order(tasks: Iterable[Callable[[], T]], n_threads: int) -> Iterator[Iterator[T]]:
    """Run independent tasks on `n_threads` threads, and give their results in the tasks' order.

    The tasks pause and are cancelled with the caller. When the block is left, any that remain stop at their next
    checkpoint, and are waited for.
    """
    if n_threads == 1:
        yield (task() for task in tasks)
        return

    caller = progress.current()

    def follow_caller() -> None:
        """Pause or raise `Cancelled` whenever the caller would."""
        with progress.watching(caller):
            progress.checkpoint()

    watcher = progress.Watcher(pause=follow_caller)

    def run(task: Callable[[], T]) -> T:
        """Run one task under the pool's watcher."""
        with progress.watching(watcher), one_blas_thread():
            return task()

    executor = ThreadPoolExecutor(n_threads, thread_name_prefix="csviz-fit")
    try:
        yield executor.map(run, tasks)
    finally:
        watcher.cancel.set()
        executor.shutdown(cancel_futures=True)


def prefetch(tasks: Iterable[Callable[[], T]], n_threads: int) -> Iterator[T]:
    """Yield each task's result in order, while threads work on the next few.

    It reads only `n_threads` tasks ahead, so a long stream of tasks needs little memory.
    """
    futures: deque[Future[T]] = deque()
    with ThreadPoolExecutor(n_threads, thread_name_prefix="csviz-prefetch") as executor:
        for task in tasks:
            futures.append(executor.submit(copy_context().run, task))  # the caller's context lets it be cancelled
            if len(futures) > n_threads:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
