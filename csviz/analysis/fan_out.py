"""Many independent pieces of work through joblib: here, in processes of this machine, or on the caller's cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import partial
from threading import Event
from typing import Any, TypeVar

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.common.processes import call_in_process

T = TypeVar("T")


def fan_out(work: Callable[..., T], pieces: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[T]:
    """`work(*piece)` for each piece, in order. `jobs` is how many run at once; -1 is one for each processor.

    Inside `joblib.parallel_config(backend="dask")`, or any other backend, that backend does the work.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    check_jobs(jobs)
    context, abandoned = copy_context(), Event()

    def in_own_process(*piece: Any) -> T:
        with progress.quietly():
            return call_in_process(_within_one_worker, work, *piece, abandoned=abandoned)

    def from_thread(*piece: Any) -> T:
        return context.copy().run(in_own_process, *piece)

    # Threads that each mind a process of ours can be cancelled at once; joblib's own processes cannot.
    is_local = getattr(get_active_backend(prefer="threads")[0], "uses_threads", False)
    if is_local and jobs == 1:
        yield from (work(*piece) for piece in pieces)
        return
    count = min(jobs, 4 * (os.cpu_count() or 1)) if is_local else -1 if jobs == 1 else jobs
    task = from_thread if is_local else partial(_within_one_worker, work)
    calls = (delayed(task)(*piece) for piece in pieces)
    results = Parallel(count, prefer="threads", return_as="generator", batch_size=1, pre_dispatch="all")(calls)
    try:
        for result in results:
            progress.checkpoint()
            yield result
    finally:
        abandoned.set()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # that unfinished work was dropped, which is the aim
            results.close()


def _within_one_worker(work: Callable[..., T], *arguments: Any) -> T:
    """Return `work(*arguments)`, with any use of joblib inside it kept on this worker.

    Otherwise joblib hands nested work back to the cluster, and each tree of a forest becomes a task of its own. The
    blend follows the same setting, and starts no threads beside the other workers.
    """
    from joblib import parallel_config

    with parallel_config(backend="sequential"):
        return work(*arguments)


def check_jobs(jobs: int) -> None:
    if jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be at least 1, or -1 for every processor; got {jobs}.")
