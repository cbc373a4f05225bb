import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from csviz.analysis.fan_out import fan_out
from csviz.common import progress
from csviz.common.errors import InputError
from csviz.common.processes import call_in_process, shut_down
from csviz.models.peers.svm import SVMPlugIn

FOR_EVER = 1000


@pytest.fixture(autouse=True)
def nothing_left():
    shut_down()
    processes, threads = set(psutil.Process().children()), set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - threads:
        thread.join(20)
    shut_down()
    assert set(psutil.Process().children()) <= processes
    assert set(threading.enumerate()) <= threads


def test_fits_progress_and_errors_come_back_from_one_reused_process():
    X, y, reports = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2, []
    worker = call_in_process(os.getpid)
    with progress.watching(progress.Watcher(on_report=lambda doing, done: reports.append(doing))):
        fitted = call_in_process(SVMPlugIn(C=1.0).fit, X, y, 1 + y)
    assert fitted.predict_proba(X) == pytest.approx(SVMPlugIn(C=1.0).fit(X, y, 1 + y).predict_proba(X))
    assert "Training the SVM" in reports
    with pytest.raises(InputError, match="kernel must be"):
        call_in_process(SVMPlugIn(kernel="cubic").fit, X, y)
    call_in_process(print, "noise on standard output")
    assert call_in_process(os.getpid) == worker != os.getpid()


def test_cancelling_ends_the_process():
    worker, watcher = call_in_process(os.getpid), progress.Watcher()
    threading.Timer(0.05, watcher.cancel.set).start()
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        call_in_process(time.sleep, FOR_EVER)
    assert not psutil.pid_exists(worker)


def test_a_process_that_dies_is_reported_and_replaced():
    with pytest.raises(RuntimeError, match="ended early"):
        call_in_process(os._exit, 1)
    assert call_in_process(abs, -2) == 2


def test_a_second_thread_does_not_wait_and_shutting_down_cancels_the_first():
    earlier = len(psutil.Process().children())
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(call_in_process, time.sleep, FOR_EVER)
        while len(psutil.Process().children()) == earlier:
            time.sleep(0.01)
        assert call_in_process(abs, -2) == 2
        shut_down()
        assert isinstance(slow.exception(), progress.Cancelled)


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_stopping_a_fan_out_stops_its_workers(how):
    watcher = progress.Watcher()
    with progress.watching(watcher):
        results = fan_out(time.sleep, [(0,), (FOR_EVER,), (FOR_EVER,), (FOR_EVER,)], jobs=2)
        assert next(results) is None
        if how == "close":
            results.close()
        else:
            watcher.cancel.set()
            with pytest.raises(progress.Cancelled):
                next(results)
