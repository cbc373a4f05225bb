"""A Dask cluster that stays on this machine's loopback address."""

from contextlib import contextmanager
from unittest import mock

import pytest

_LOOPBACK = "127.0.0.1"


@contextmanager
def loopback_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": _LOOPBACK, "protocol": "tcp", "dashboard_address": None, "processes": False, "n_workers": 2}
    # Dask finds its own address by pointing a socket at a public one. Tests must not, so it is told the answer.
    with (
        mock.patch("distributed.utils._get_ip", return_value=_LOOPBACK),
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"}) as cluster,
    ):
        yield cluster
