"""The checks that refuse bad input, and the largest sizes that a model takes."""

import numpy as np

from csviz.runtime.errors import InputError

MAX_CELLS = 200_000_000  # rows × columns, in a table or an array of features
MAX_COST = 1e100  # in size; sums of squares of larger costs overflow
MAX_FORMULA_LENGTH = 1000  # characters


def require(condition: object, message: str) -> None:
    """Raise `InputError` with the message unless the condition is true."""
    if not condition:
        raise InputError(message)


def require_shapes(owner: object, **shapes: str) -> None:
    """Raise `InputError` unless the named attributes of `owner` have these shapes.

    A shape is a string of numbers and names, such as "rows 2". Axes with the same name must have the same length.
    """
    named_lengths: dict[str, int] = {}
    for attribute, shape in shapes.items():
        actual = np.shape(getattr(owner, attribute))
        axes = shape.split()
        message = f"{attribute} has the wrong shape, {actual}."
        require(len(actual) == len(axes), message)
        for axis, length in zip(axes, actual, strict=True):
            expected = int(axis) if axis.isdigit() else named_lengths.setdefault(axis, length)
            require(length == expected, message)
