"""Points that are asked about again and again, such as a map's nodes, keep the answers that no cost can change."""

import weakref
from collections.abc import Callable

from csviz.common.arrays import Floats

_MOST_ANSWERS = 6
_MOST_CELLS = 2_000_000
_answers: dict[int, tuple[tuple[object, Floats], ...]] = {}  # by the identity of the points, for as long as they live


def fixed(points: Floats) -> Floats:
    """Marks an array, which must never change again, as one whose answers are worth keeping."""
    if points.size <= _MOST_CELLS and id(points) not in _answers:
        points.flags.writeable = False
        _answers[id(points)] = ()
        weakref.finalize(points, _answers.pop, id(points)).atexit = False
    return points


def answer_at(points: Floats, asked: object, work: Callable[[], Floats]) -> Floats:
    """`work()`, which must depend only on `points` and the immutable `asked`. An answer at fixed points is fixed."""
    if (known := _answers.get(id(points))) is None:
        return work()
    answer = next((answer for earlier, answer in known if earlier is asked), None)
    answer = work() if answer is None else answer
    if answer is not points and answer.base is not points:  # or the points would keep themselves alive
        others = [pair for pair in known if pair[0] is not asked]
        _answers[id(points)] = ((asked, fixed(answer)), *others[: _MOST_ANSWERS - 1])
    return answer
