"""The error for bad input, and the checks that raise it."""

import numpy as np


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown to the person as it is."""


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
