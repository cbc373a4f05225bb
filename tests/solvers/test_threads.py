from threading import Event, Thread
from types import SimpleNamespace

from threadpoolctl import threadpool_limits

from csviz.common.threads import one_blas_thread
from tests.solvers.oracles import blas_threads


def test_the_thread_limit_is_gone_after_two_overlapping_fits():
    def other_fit():
        with one_blas_thread():
            entered.set()
            finish.wait()

    entered, finish, other = Event(), Event(), Thread(target=other_fit)
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        with one_blas_thread():
            other.start()
            entered.wait()
            during = blas_threads()
        finish.set()
        other.join()
        assert blas_threads() == before
        assert during == {1}


def test_a_fit_that_starts_while_the_limit_is_being_lifted_does_not_keep_it(monkeypatch):
    """numpy and SciPy each have a BLAS, and the two are restored one after the other."""

    class Limit:
        def __init__(self, limits):
            self.before = [library.num_threads for library in libraries]
            libraries[0].num_threads = libraries[1].num_threads = limits

        def __enter__(self):
            return self

        def __exit__(self, *_):
            libraries[0].num_threads = self.before[0]
            if other.ident is None:
                other.start()
                entered.wait(0.2)  # in vain, if it is made to wait its turn
            libraries[1].num_threads = self.before[1]

    def other_fit():
        with one_blas_thread():
            entered.set()
            finish.wait()

    libraries = [SimpleNamespace(num_threads=4), SimpleNamespace(num_threads=4)]
    monkeypatch.setattr("csviz.common.threads._blas", lambda: SimpleNamespace(lib_controllers=libraries, limit=Limit))
    entered, finish, other = Event(), Event(), Thread(target=other_fit)
    with one_blas_thread():
        pass
    finish.set()
    other.join()
    assert [library.num_threads for library in libraries] == [4, 4]
