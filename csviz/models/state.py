"""Checking fitted state that was read from a file."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.text import listed


def stored(state: object, name: str) -> Any:
    if not isinstance(state, Mapping) or name not in state:
        raise InputError(f"The saved model lacks {name!r}.")
    return state[name]


def stored_array(state: object, name: str, *shape: int | None) -> Floats:
    """A finite array of this shape, in which None stands for any length."""
    value = stored(state, name)
    try:
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"The saved model's {name!r} must hold only numbers.") from None
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        wanted = " × ".join("any" if length is None else str(length) for length in shape) or "one number"
        raise InputError(f"The saved model's {name!r} has shape {array.shape}; it must be {wanted}.")
    if not np.isfinite(array).all():
        raise InputError(f"The saved model's {name!r} must be finite.")
    return array


def stored_choice(state: object, name: str, choices: Collection[str]) -> str:
    value = stored(state, name)
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"The saved model's {name!r} must be one of {listed(choices)}; got {value!r}.")
    return value
