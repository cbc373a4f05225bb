import pickle
import weakref
from dataclasses import dataclass

import numpy as np

from csviz.common.cache import CachedArray, HasCache, apply_cached, cached


@dataclass(frozen=True, eq=False)
class Owner(HasCache):
    size: int


def zeros(owner, width):
    return np.zeros((owner.size, width))


def test_arguments_count_by_content_and_type_and_the_least_recently_used_result_goes():
    @cached(maxsize=2)
    def boxed(value):
        return [value]

    first = boxed(np.arange(3))
    assert boxed(np.arange(3)) is first
    assert boxed(1) is not boxed(1.0)
    assert boxed(np.arange(3)) is not first
    assert boxed({"a": (np.ones(2), 1)}) is boxed({"a": (np.ones(2), 1)})
    assert boxed({"a": (np.ones(2), 1)}) is not boxed({"a": (np.ones(2), 2)})


def test_results_are_freed_with_their_owner_and_are_not_pickled():
    owner = Owner(1000)
    result = weakref.ref(owner.cached(zeros, 2))
    assert owner.cached(zeros, 2) is result()
    assert len(pickle.dumps(owner)) < 1000
    del owner
    assert result() is None


def test_a_chain_of_steps_is_cached_at_cached_points_only():
    def chain(points):
        return apply_cached(np.exp, apply_cached(np.negative, points, key=np.negative), key=np.exp)

    plain = np.ones((3, 2))
    points = CachedArray(plain)
    assert chain(points) is chain(points)
    assert chain(plain) is not chain(plain)
    np.testing.assert_array_equal(chain(points), chain(plain))
