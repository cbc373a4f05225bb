import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.common.processes import call_in_process, map_in_processes, shut_down, stream_from_new_process
from csviz.evaluation.parallel import map_in_parallel
from csviz.models.peers.svm import SVMPlugIn


def block(for_ever=True):
    """Report that the call has begun, and then never return, like compiled code that has no checkpoints."""
    if for_ever:
        progress.report("blocked")
        threading.Event().wait()


def process_ids(count):
    for _ in range(count):
        yield os.getpid()
    raise InputError("no more")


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
    worker = call_in_process(os.getpid)
    watcher = progress.Watcher(on_report=lambda *_: watcher.cancel.set())
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        call_in_process(block)
    assert not psutil.pid_exists(worker)


def test_a_process_that_dies_is_reported_and_replaced():
    with pytest.raises(RuntimeError, match="ended early"):
        call_in_process(os._exit, 1)
    assert call_in_process(abs, -2) == 2


def test_a_second_thread_does_not_wait_and_shutting_down_cancels_the_first():
    started = threading.Event()

    def call_slowly():
        with progress.watching(progress.Watcher(on_report=lambda *_: started.set())):
            call_in_process(block)

    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(call_slowly)
        started.wait()
        assert call_in_process(abs, -2) == 2
        shut_down()
        assert isinstance(slow.exception(), progress.Cancelled)


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_stopping_a_fan_out_stops_its_workers(how):
    watcher = progress.Watcher()
    with progress.watching(watcher):
        results = map_in_parallel(block, [(False,), (True,), (True,), (True,)], jobs=2)
        assert next(results) is None
        if how == "close":
            results.close()
        else:
            watcher.cancel.set()
            with pytest.raises(progress.Cancelled):
                next(results)


def test_results_keep_their_order_and_an_error_stops_the_other_workers():
    assert list(map_in_processes(abs, [(-number,) for number in range(9)], n_processes=3)) == list(range(9))
    with pytest.raises(TypeError):
        list(map_in_processes(block, [(True,), ("too", "many")], n_processes=2))


def test_a_stream_has_a_process_of_its_own_which_ends_with_it():
    idle = call_in_process(os.getpid)
    stream = stream_from_new_process(process_ids, 2)
    worker = next(stream)
    assert next(stream) == worker != idle
    with pytest.raises(InputError, match="no more"):
        next(stream)
    assert not psutil.pid_exists(worker)


# It has no `__main__` guard. It prints its workers' process ids once one of them is in the middle of a call.
UNGUARDED_SCRIPT = """
import psutil
from csviz.common import progress
from csviz.common.processes import call_in_process

def announce(*_):
    print(*[child.pid for child in psutil.Process().children(recursive=True)], flush=True)

blocking = "import threading, csviz.common.progress as p; p.report('blocked'); threading.Event().wait()"
with progress.watching(progress.Watcher(on_report=announce)):
    call_in_process(exec, blocking)
"""


def test_a_script_needs_no_main_guard_and_its_worker_ends_when_it_is_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        assert workers
        workers[0].parent().kill()
        # A worker shares its parent's standard error, so that pipe closes only when both have gone.
        assert parent.communicate(timeout=60)[1] == b""
