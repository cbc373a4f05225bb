"""Writing values as Python source that is exact, and laid out to be read."""

import base64
import textwrap
import zlib
from collections.abc import Mapping
from dataclasses import Field, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAX_UNPACKED_SIZE = 5000  # a larger array is written compressed
_LINE_WIDTH = 116
_NAME_WIDTH = 20  # the room to leave on a line for the name in front of a value
_INDENT = "    "


def format_literal(value: Any, depth: int = 0) -> str:
    """Return source for a scalar, an array, or a dataclass, mapping, list or tuple of such values.

    `depth` is the indentation level of the line on which the source starts. A dataclass is written as a call of its
    class, and an array as a call of `np.array` or of the runtime's `unpack_array`.
    """
    if isinstance(value, np.ndarray):
        return _format_array(value, depth)
    if is_dataclass(value):
        given = {field.name: getattr(value, field.name) for field in fields(value) if not _has_default(value, field)}
        items = [f"{name}={format_literal(item, depth + 1)}" for name, item in given.items()]
        return _format_items(f"{type(value).__name__}(", items, ")", depth)
    if isinstance(value, Mapping):
        items = [f"{key!r}: {format_literal(item, depth + 1)}" for key, item in value.items()]
        return _format_items("{", items, "}", depth)
    if isinstance(value, list | tuple):
        return _format_sequence(value, depth)
    return repr(value.item() if isinstance(value, np.generic) else value)


def plain_labels(labels: NDArray[Any]) -> list[Any]:
    """Return labels as Python's own values."""
    return [label.item() if isinstance(label, np.generic) else label for label in labels.tolist()]


def _has_default(value: Any, field: Field[Any]) -> bool:
    """Return whether a field of a dataclass holds its default, so that it need not be written."""
    held = getattr(value, field.name)
    return type(held) is type(field.default) and not isinstance(held, np.ndarray) and repr(held) == repr(field.default)


def _format_items(opening: str, items: list[str], closing: str, depth: int) -> str:
    """Return items between brackets: on one line if they fit, and otherwise each on its own."""
    line = f"{opening}{', '.join(items)}{closing}"
    if "\n" not in line and len(line) <= _LINE_WIDTH - len(_INDENT) * depth:
        return line
    return _format_block(opening, [f"{item}," for item in items], closing, depth)


def _format_array(array: NDArray[Any], depth: int) -> str:
    """Return source for an array. An empty one is packed too, since a list could not give its shape and type."""
    if 0 < array.size <= _MAX_UNPACKED_SIZE:
        return f"np.array({format_literal(array.tolist(), depth)})"
    packed = base64.encodebytes(zlib.compress(array.tobytes())).decode()
    lines = [repr(line) for line in packed.split()]
    return _format_block(f"unpack_array({array.dtype.str!r}, {array.shape}, (", lines, "))", depth)


def _format_sequence(values: list[Any] | tuple[Any, ...], depth: int) -> str:
    """Return source for a list or a tuple: on one line if it is short and flat, and with numbers filling lines."""
    opening, closing = "()" if isinstance(values, tuple) else "[]"
    items = [format_literal(item, depth + 1) for item in values]
    joined = ", ".join(items)
    width = _LINE_WIDTH - len(_INDENT) * (depth + 1)
    if len(joined) < width - _NAME_WIDTH and "[" not in joined and "\n" not in joined:
        comma = "," if isinstance(values, tuple) and len(items) == 1 else ""
        return f"{opening}{joined}{comma}{closing}"
    if all(isinstance(item, int | float) for item in values):
        lines = textwrap.wrap(joined + ",", width, break_on_hyphens=False)
    else:
        lines = [f"{item}," for item in items]
    return _format_block(opening, lines, closing, depth)


def _format_block(opening: str, lines: list[str], closing: str, depth: int) -> str:
    """Return the lines indented between an opening and a closing bracket."""
    if not lines:
        return opening + closing
    body = "".join(f"{_INDENT * (depth + 1)}{line}\n" for line in lines)
    return f"{opening}\n{body}{_INDENT * depth}{closing}"
