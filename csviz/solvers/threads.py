"""Keeping training and drawing on one BLAS thread: their many small products get in each other's way on more."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import RLock
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = RLock()  # an abandoned generator may lift its limit whenever garbage is collected


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Only the thread that set the limit lifts it. Another would note the limit as the state to go back to."""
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
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return ThreadpoolController().select(user_api="blas")
