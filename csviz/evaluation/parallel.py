"""Running many independent calls: in this process, in worker processes, or on the caller's joblib backend."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.common.processes import map_in_processes

T = TypeVar("T")

_MAX_JOBS_PER_PROCESSOR = 4


def map_in_parallel(function: Callable[..., T], argument_tuples: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[T]:
    """Yield `function(*arguments)` for each tuple of arguments, in order.

    `jobs` is how many calls run at once, and -1 means one for each processor. Inside
    `joblib.parallel_config(backend="dask")`, or any other backend with workers of its own, that backend does the work.
    """
    from joblib.parallel import get_active_backend

    check_jobs(jobs)
    backend, _ = get_active_backend(prefer="threads")
    task = partial(_call_in_worker, function)
    if not getattr(backend, "uses_threads", False):
        yield from _map_on_joblib_backend(task, argument_tuples, n_jobs=-1 if jobs == 1 else jobs)
    elif jobs == 1:
        for arguments in argument_tuples:
            yield function(*arguments)
    else:
        # Unlike joblib's own processes, these can be cancelled at once.
        max_jobs = _MAX_JOBS_PER_PROCESSOR * (os.cpu_count() or 1)
        n_processes = backend.effective_n_jobs(min(jobs, max_jobs))
        yield from map_in_processes(task, argument_tuples, n_processes)


def check_jobs(jobs: int) -> None:
    """Raise `InputError` unless `jobs` is a positive number of jobs, or -1."""
    if jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be at least 1, or -1 for every processor; got {jobs}.")


def _map_on_joblib_backend(
    function: Callable[..., T], argument_tuples: Iterable[tuple[Any, ...]], n_jobs: int
) -> Iterator[T]:
    """Yield the results in order from joblib's active backend, with a checkpoint before each."""
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs, return_as="generator", batch_size=1, pre_dispatch="all")
    results = parallel(delayed(function)(*arguments) for arguments in argument_tuples)
    try:
        for result in results:
            progress.checkpoint()
            yield result
    finally:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # that unfinished work was dropped, which is the aim
            results.close()


def _call_in_worker(function: Callable[..., T], *arguments: Any) -> T:
    """Return `function(*arguments)`, with no progress reports, and any use of joblib inside it kept on this worker.

    Otherwise joblib hands nested work back to the cluster, and each tree of a forest becomes a task of its own. The
    blend follows the same setting, and starts no threads beside the other workers.
    """
    from joblib import parallel_config

    with parallel_config(backend="sequential"), progress.quietly():
        return function(*arguments)
