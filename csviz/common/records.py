"""Converting frozen dataclasses to JSON's values and back. A dataclass's field names are the keys in the file.

Reading follows the declared types, and checks every value. Nothing in a file names a type, so a file cannot create
anything that its reader did not ask for. If a dataclass has a `check` method, that is called once it has been read.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.runtime.checks import require as require
from csviz.runtime.checks import require_shapes as require_shapes

T = TypeVar("T")
Scalar = bool | int | float | str | None

_ARRAY_HINTS = {"f": Floats, "i": Ints}  # by the kind of dtype


class _Field(NamedTuple):
    """One field of a dataclass."""

    name: str
    hint: Any
    is_required: bool  # it has no default


def plain(value: Any) -> Any:
    """Convert dataclasses to dictionaries and tuples to lists, at any depth. Arrays stay, for the container."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


def record(record_type: type[T], value: Any, location: str) -> T:
    """Build a dataclass from what `plain` made of it, or raise an `InputError` that names `location` in the file.

    A missing field takes its default, and an unknown key is ignored.
    """
    if not isinstance(value, dict):
        raise _wrong_type_error(location)
    arguments = {}
    for field in _fields(record_type):  # type: ignore[arg-type, unused-ignore]
        if field.name in value:
            arguments[field.name] = _convert(field.hint, value[field.name], f"{location}.{field.name}")
        elif field.is_required:
            raise InputError(f"{location}.{field.name} is missing.")
    instance = record_type(**arguments)
    if hasattr(instance, "check"):
        try:
            instance.check()
        except InputError as error:
            raise InputError(f"In {location}, {error}") from None
    return instance


def nested_values(value: Any) -> Iterator[Any]:
    """Yield `value`, and then everything in its dataclass fields, tuples and lists, at any depth."""
    yield value
    if is_dataclass(value):
        for field in fields(value):
            yield from nested_values(getattr(value, field.name))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from nested_values(item)


@cache
def _fields(record_type: Any) -> list[_Field]:
    """Return a dataclass's fields, with their type hints resolved."""
    hints = get_type_hints(record_type)
    return [
        _Field(field.name, hints[field.name], is_required=field.default is MISSING and field.default_factory is MISSING)
        for field in fields(record_type)
    ]


def _convert(hint: Any, value: Any, location: str) -> Any:
    """Return a stored value as the type that `hint` declares, or raise `InputError` if it is of another kind."""
    if hint is Any:
        return value
    if type(value) is hint and (hint is not int or abs(value) < 2**64):
        return value
    if hint is float and type(value) is int and abs(value) <= sys.float_info.max:
        return float(value)
    if _is_dataclass_type(hint):
        return record(hint, value, location)

    origin = get_origin(hint)
    parameters = get_args(hint)
    if origin in (Union, UnionType):
        return _convert(_choose_union_member(parameters, value), value, location)
    if origin is Literal and isinstance(value, str) and value in parameters:
        return value
    if origin is tuple and isinstance(value, list):
        has_any_length = parameters[-1] is ...
        item_hints = parameters[:1] * len(value) if has_any_length else parameters
        if len(item_hints) == len(value):
            return tuple(_convert(item_hint, item, location) for item_hint, item in zip(item_hints, value, strict=True))
    if origin is Mapping and isinstance(value, dict):
        return {key: _convert(parameters[1], item, location) for key, item in value.items()}
    if isinstance(value, np.ndarray) and hint == _ARRAY_HINTS.get(value.dtype.kind):
        return value
    raise _wrong_type_error(location)


def _choose_union_member(members: tuple[Any, ...], value: Any) -> Any:
    """Return the member of a union that a stored value could be, or else the first, whose error is then reported."""
    if type(value) in members:
        return type(value)
    for member in members:
        if isinstance(value, dict) and _is_dataclass_type(member):
            # Dataclasses are told apart by the fields that they require.
            fits = all(field.name in value for field in _fields(member) if field.is_required)
        elif isinstance(value, list):
            fits = get_origin(member) is tuple
        else:
            fits = member is float
        if fits:
            return member
    return members[0]


def _is_dataclass_type(hint: Any) -> bool:
    """Return whether a type hint is a dataclass."""
    return isinstance(hint, type) and is_dataclass(hint)


def _wrong_type_error(location: str) -> InputError:
    """Return the error for a stored value that does not have its declared type."""
    return InputError(f"{location} does not hold the right kind of value.")
