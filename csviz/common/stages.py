"""Steps of work whose answers are reused while their inputs are unchanged."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial, update_wrapper
from threading import Lock
from typing import Any, Generic, ParamSpec, TypeVar
from weakref import ref

import numpy as np

from csviz.common.arrays import fingerprint

Inputs = ParamSpec("Inputs")
Answer = TypeVar("Answer")
_SCALARS = frozenset({bool, int, float, str, type(None)})
_FEW_BYTES = 2**14  # are quicker to keep than to digest


class Stage(Generic[Inputs, Answer]):
    """A function that keeps its newest few answers. Its arguments are the key, so it must read nothing else.

    Threads share the answers, so none may be changed in place.
    """

    def __init__(self, function: Callable[Inputs, Answer], keep: int = 2) -> None:
        update_wrapper(self, function)
        self._function, self._keep, self._lock = function, keep, Lock()
        self._answers: OrderedDict[Hashable, Answer] = OrderedDict()

    def __call__(self, *arguments: Inputs.args, **keywords: Inputs.kwargs) -> Answer:
        key = _key((arguments, keywords))
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        answer = self._function(*arguments, **keywords)
        self._store(key, answer)
        return answer

    def learn(self, answer: Answer, *arguments: Inputs.args, **keywords: Inputs.kwargs) -> None:
        """Take `answer`, which was computed earlier and saved, as the function's answer to these arguments."""
        self._store(_key((arguments, keywords)), answer)

    def _store(self, key: Hashable, answer: Answer) -> None:
        with self._lock:
            self._answers[key] = answer
            while len(self._answers) > self._keep:
                self._answers.popitem(last=False)

    def knows(self, *arguments: Inputs.args, **keywords: Inputs.kwargs) -> bool:
        return _key((arguments, keywords)) in self._answers


class Reusing:
    """An input that keeps the stages made from it, so that their answers live exactly as long as it does."""

    def reuse(self, work: Callable[..., Answer], *settings: Any, keep: int = 3) -> Answer:
        """`work(self, *settings)`, which must read nothing else."""
        return self.stage_of(work, keep)(*settings)

    def stage_of(self, work: Callable[..., Answer], keep: int) -> Stage[..., Answer]:
        owner, stages = ref(self), vars(self).setdefault("_stages", {})
        if (work, keep) not in stages:
            stages[work, keep] = Stage(lambda *given: work(owner(), *given), keep)
        return stages[work, keep]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_stages"}


def stage(keep: int = 2) -> Callable[[Callable[Inputs, Answer]], Stage[Inputs, Answer]]:
    return partial(Stage, keep=keep)


def _key(value: Any) -> Any:
    """Arrays count by their content, and other things as they compare."""
    kind: Any = type(value)
    return (kind, value) if kind in _SCALARS else _key_maker(kind)(value)  # with its kind, so that 1 and 1.0 differ


@cache
def _key_maker(kind: Any) -> Callable[[Any], Any]:
    if issubclass(kind, np.ndarray):
        return _array_key
    if issubclass(kind, (tuple, list)):
        return lambda value: tuple(map(_key, value))
    if hasattr(kind, "stage_key"):
        return lambda value: (kind, value.stage_key)
    if is_dataclass(kind) and getattr(kind, "__dataclass_params__").eq and fields(kind):  # noqa: B009
        names = [field.name for field in fields(kind)]
        return lambda value: (kind, *[_key(getattr(value, name)) for name in names])
    if is_dataclass(kind) and kind.__eq__ is object.__eq__:
        return ref  # it can never be asked for again once it is gone, so the key need not keep it alive
    if issubclass(kind, Mapping):
        return lambda value: frozenset(zip(value, map(_key, value.values()), strict=True))
    return lambda value: (kind, value)


def _array_key(array: Any) -> Any:
    return (array.dtype, array.shape, array.tobytes()) if array.nbytes <= _FEW_BYTES else fingerprint(array)
