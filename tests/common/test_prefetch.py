from functools import partial
from threading import Event

import pytest

from csviz.common.progress import Cancelled, Watcher, checkpoint, watching
from csviz.common.threads import prefetch


def test_answers_come_in_order_and_few_pieces_are_taken_early():
    taken = []
    finished = [Event() for _ in range(12)]

    def slow(number):
        if number % 3 == 0:
            finished[number + 1].wait()  # so that a later task finishes first
        finished[number].set()
        return number

    def pieces():
        for number in range(12):
            taken.append(number)
            yield partial(slow, number)

    for expected, answer in enumerate(prefetch(pieces(), 2)):
        assert answer == expected and len(taken) <= expected + 3
    assert expected == 11


def test_a_piece_hears_that_the_work_is_cancelled():
    watcher = Watcher()
    watcher.cancel.set()
    with watching(watcher), pytest.raises(Cancelled):
        list(prefetch([checkpoint], 2))
