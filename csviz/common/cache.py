"""The one cache of computed results, which is what lets an edit repeat only the work that it changes.

Every result is held in a least-recently-used cache. What differs is who owns it, and so how long its results live:

- `@cached(maxsize=...)`: the function owns it. Use this for small results, such as figures.
- `owner.cached(function, *args)`: the first argument, a `HasCache`, owns it, and the results are freed with that
  argument. Use this for fits and other large results.
- `apply_cached(function, points, key)`: the points, a `CachedArray`, own it. Use this for what a model computes at
  the same points in frame after frame.

A cached function must depend on its arguments alone. Threads share the results, so none may be changed in place.
"""

import functools
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import fields, is_dataclass
from threading import Lock
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

from csviz.common.arrays import Floats, fingerprint

P = ParamSpec("P")
T = TypeVar("T")

_SCALAR_TYPES = frozenset({bool, int, float, str, type(None)})
_MAX_UNDIGESTED_BYTES = 2**14  # the bytes of a smaller array are quicker to keep in a key than to digest
_MAX_RESULTS_PER_ARRAY = 6
_MAX_CACHED_ARRAY_CELLS = 2_000_000
_MISSING: Any = object()


class LRUCache(Generic[T]):
    """A thread-safe store that keeps the `maxsize` most recently used results."""

    def __init__(self, maxsize: int) -> None:
        self._maxsize = maxsize
        self._results: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = Lock()

    def __contains__(self, key: Hashable) -> bool:
        """Return whether a result is stored under `key`."""
        return key in self._results

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result stored under `key`, calling `compute` and storing its result if there is none.

        The lock is not held while computing, so a slow fit never blocks another thread. Two threads that miss at
        the same time both compute.
        """
        with self._lock:
            result = self._results.get(key, _MISSING)
            if result is not _MISSING:
                self._results.move_to_end(key)
                return result
        result = compute()
        self.put(key, result)
        return result

    def put(self, key: Hashable, result: T) -> None:
        """Store `result` under `key`, dropping the least recently used result if the cache is full."""
        with self._lock:
            self._results[key] = result
            while len(self._results) > self._maxsize:
                self._results.popitem(last=False)


class CachedFunction(Generic[P, T]):
    """A function whose results are cached by its arguments. `_make_key` says when two arguments are the same."""

    def __init__(self, function: Callable[P, T], maxsize: int) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._cache: LRUCache[T] = LRUCache(maxsize)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return the function's result for these arguments, from the cache if it is there."""
        return self._cache.get(_call_key(args, kwargs), lambda: self._function(*args, **kwargs))

    def is_cached(self, *args: P.args, **kwargs: P.kwargs) -> bool:
        """Return whether a call with these arguments would be answered from the cache."""
        return _call_key(args, kwargs) in self._cache

    def store(self, result: T, *args: P.args, **kwargs: P.kwargs) -> None:
        """Cache `result`, which was computed earlier and saved, as the result for these arguments."""
        self._cache.put(_call_key(args, kwargs), result)


def cached(maxsize: int = 2, *, hashable: bool = False) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Return a decorator that caches a function's results, even for arrays, mappings and dataclasses of them.

    Making a key from such arguments takes a few microseconds. A function that is called hundreds of times a frame can
    declare its arguments `hashable`, so that they are their own key and the look-up is done in C.
    """
    if hashable:
        return cast(Any, functools.lru_cache(maxsize))
    return functools.partial(CachedFunction, maxsize=maxsize)


class HasCache:
    """A mixin for an immutable value that owns the results computed from it. They are freed with it."""

    def cached(self, function: Callable[..., T], *args: Any, maxsize: int = 3) -> T:
        """Return `function(self, *args)`, from the cache if it is there."""
        return self.cached_function(function, maxsize)(*args)

    def cached_function(self, function: Callable[..., T], maxsize: int) -> CachedFunction[..., T]:
        """Return the cached form of `function`, with this value as its first argument."""
        functions = vars(self).setdefault("_cached_functions", {})  # through `vars`, since dataclasses are frozen
        if (function, maxsize) not in functions:
            owner = weakref.ref(self)  # a cycle would keep the results until the next garbage collection
            functions[function, maxsize] = CachedFunction(lambda *args: function(owner(), *args), maxsize)
        return functions[function, maxsize]

    def __getstate__(self) -> dict[str, Any]:
        """Leave the cache out of copies and pickles."""
        return {name: value for name, value in vars(self).items() if name != "_cached_functions"}


class CachedArray:
    """Points that models are asked about again and again, such as a map's nodes, with what was computed at them.

    `values` has shape (n_points, n_columns), and must never change again. `np.asarray` also gives it.
    """

    def __init__(self, values: Floats) -> None:
        self.values = values.view()
        self.values.flags.writeable = False
        maxsize = _MAX_RESULTS_PER_ARRAY if values.size <= _MAX_CACHED_ARRAY_CELLS else 0
        self.cache: LRUCache[CachedArray] = LRUCache(maxsize)

    def __len__(self) -> int:
        """Return the number of points."""
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """Return the values to NumPy."""
        return np.array(self.values, dtype=dtype, copy=copy)


def apply_cached(function: Callable[[Floats], Floats], points: Floats | CachedArray, key: object) -> Any:
    """Return `function` of the points: a plain array for a plain array, and a `CachedArray` for a `CachedArray`.

    So a chain of steps, such as encoding the points and then evaluating a rule at them, is cached at every step.
    `key` is the immutable object that defines `function`, such as the encoder or the rule. It is compared by identity,
    since comparing a model's content could take longer than applying it.
    """
    if not isinstance(points, CachedArray):
        return function(points)
    return points.cache.get(_ByIdentity(key), lambda: CachedArray(function(points.values)))


class _ByIdentity:
    """A key that matches only the very same object, which it keeps alive."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        """Return whether both keys hold the very same object."""
        return isinstance(other, _ByIdentity) and other.value is self.value

    def __hash__(self) -> int:
        """Hash the object by its identity, even if it has no hash of its own."""
        return object.__hash__(self.value)


def _call_key(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Hashable:
    """Return the key for a call's arguments."""
    return _sequence_key(args), _mapping_key(kwargs) if kwargs else None


def _make_key(value: Any) -> Hashable:
    """Return a hashable key for one argument.

    Arrays, sequences, mappings and dataclasses count by their content. A dataclass with `eq=False` counts by its
    identity. A class can give a cheaper key as its `cache_key` attribute. Anything else counts as it compares.
    """
    value_type: Any = type(value)
    return _key_function(value_type)(value)


@functools.cache
def _key_function(value_type: Any) -> Callable[[Any], Hashable]:
    """Return the function that makes keys for values of this type."""
    if issubclass(value_type, np.ndarray):
        return _array_key
    if issubclass(value_type, (tuple, list)):
        return _sequence_key
    if hasattr(value_type, "cache_key"):
        return lambda value: (value_type, value.cache_key)
    if is_dataclass(value_type) and value_type.__eq__ is object.__eq__:
        return weakref.ref  # it can never be asked for again once it is gone, so the key need not keep it alive
    if is_dataclass(value_type) and getattr(value_type, "__dataclass_params__").eq:  # noqa: B009
        return functools.partial(_dataclass_key, [field.name for field in fields(value_type)])
    if issubclass(value_type, Mapping):
        return _mapping_key
    return lambda value: (value_type, value)


def _array_key(array: Any) -> Hashable:
    """Return a key for an array's content."""
    if array.nbytes > _MAX_UNDIGESTED_BYTES:
        return fingerprint(array)
    return array.dtype, array.shape, array.tobytes()


def _sequence_key(items: tuple[Any, ...] | list[Any]) -> Hashable:
    """Return a key for the items of a tuple or list. It includes their types, so that 1 and 1.0 differ."""
    types = tuple(map(type, items))
    if _SCALAR_TYPES.issuperset(types):
        return types, tuple(items)
    return tuple(map(_make_key, items))


def _dataclass_key(field_names: list[str], value: Any) -> Hashable:
    """Return a key for a dataclass's type and fields."""
    value_type: Any = type(value)
    return value_type, _sequence_key([getattr(value, name) for name in field_names])


def _mapping_key(mapping: Mapping[Any, Any]) -> Hashable:
    """Return a key for a mapping's items, whatever their order."""
    return frozenset((name, _make_key(value)) for name, value in mapping.items())
