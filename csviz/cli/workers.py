"""The options that spread a command's work over processes or a Dask cluster."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from csviz.common.errors import InputError

_CONNECT_SECONDS = 10


def add_workers(parser: ArgumentParser) -> None:
    """Add `--jobs` and `--scheduler`."""
    group = parser.add_argument_group("workers", "The numbers are the same for any count of workers.")
    group.add_argument("--jobs", metavar="N", type=int, default=1, help="fits at once; -1 for all cores (default: 1)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run them on the Dask cluster with this scheduler")


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work inside the `with` block to the Dask scheduler at this address, if one is given."""
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Install it with: pip install "dask[distributed]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Could not reach a Dask scheduler at {scheduler}: {error}") from None
    with client, parallel_config(backend="dask"):
        yield
