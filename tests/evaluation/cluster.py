"""A real Dask cluster, a scheduler and two workers that talk over TCP, which stays on the loopback address."""

from contextlib import contextmanager
from unittest import mock

import distributed

LOOPBACK = "127.0.0.1"


@contextmanager
def loopback_cluster():
    options = {"host": LOOPBACK, "protocol": "tcp", "processes": False, "n_workers": 2, "threads_per_worker": 1}
    # Dask finds its own address by pointing a socket at a public one. Tests must not, so it is told the answer, which
    # is why the workers stay in this process.
    with (
        mock.patch("distributed.utils._get_ip", return_value=LOOPBACK),
        distributed.LocalCluster(
            **options, dashboard_address=None, scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"}
        ) as cluster,
    ):
        yield cluster
