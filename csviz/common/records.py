"""Frozen dataclasses to JSON's values and back. Reading goes by the declared types, and checks every value.

Nothing in a file names a type, so a file cannot make anything that its reader did not ask for. A dataclass with a
`check` method has it called when it is read.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.runtime.checks import require as require
from csviz.runtime.checks import require_shapes as require_shapes

T = TypeVar("T")
Scalar = bool | int | float | str | None


def plain(value: Any) -> Any:
    """Dataclasses become objects, and tuples lists. Arrays are left for the container."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


def record(kind: type[T], value: Any, where: str) -> T:
    """Undo `plain`. An absent field takes its default, and an unknown one is passed over."""
    if not isinstance(value, dict):
        raise _misfit(where)
    given = {}
    for name, hint, required in _fields(kind):  # type: ignore[arg-type, unused-ignore]
        if name in value:
            given[name] = _checked(hint, value[name], f"{where}.{name}")
        elif required:
            raise InputError(f"{where}.{name} is missing.")
    made = kind(**given)
    try:
        getattr(made, "check", lambda: None)()
    except InputError as error:
        raise InputError(f"In {where}, {error}") from None
    return made


def within(value: Any) -> Iterator[Any]:
    """`value`, and all that it holds at any depth."""
    yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    for item in value if isinstance(value, tuple | list) else ():
        yield from within(item)


@cache
def _fields(kind: Any) -> list[tuple[str, Any, bool]]:
    hints = get_type_hints(kind)
    return [(f.name, hints[f.name], f.default is MISSING and f.default_factory is MISSING) for f in fields(kind)]


def _checked(hint: Any, value: Any, where: str) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if hint is Any or (type(value) is hint and (hint is not int or abs(value) < 2**64)):
        return value
    if hint is float and type(value) is int and abs(value) <= sys.float_info.max:
        return float(value)
    if isinstance(hint, type) and is_dataclass(hint):
        return record(hint, value, where)
    if origin in (Union, UnionType):
        if type(value) in parts:
            return _checked(type(value), value, where)
        return _checked(next((part for part in parts if _could_be(part, value)), parts[0]), value, where)
    if origin is Literal and isinstance(value, str) and value in parts:
        return value
    if origin is tuple and isinstance(value, list):
        hints = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(hints) == len(value):
            return tuple(_checked(part, item, where) for part, item in zip(hints, value, strict=True))
    if origin is Mapping and isinstance(value, dict):
        return {key: _checked(parts[1], item, where) for key, item in value.items()}
    if isinstance(value, np.ndarray) and hint == {"f": Floats, "i": Ints}.get(value.dtype.kind):
        return value
    raise _misfit(where)


def _could_be(hint: Any, value: Any) -> bool:
    """Dataclasses in a union are told apart by the fields that they require."""
    if isinstance(value, dict) and isinstance(hint, type) and is_dataclass(hint):
        return all(name in value for name, _, required in _fields(hint) if required)
    return get_origin(hint) is tuple if isinstance(value, list) else hint is float


def _misfit(where: str) -> InputError:
    return InputError(f"{where} does not hold the right kind of value.")
