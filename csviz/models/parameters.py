"""Checks of a model's settings, with messages that give the rule and the value received."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from csviz.common.errors import InputError
from csviz.common.text import listed

_N_SEEDS = 2**32


def checked_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`, and otherwise raise `InputError`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listed(choices)}; got {value!r}.")
    return value


def checked_count(name: str, value: Any, maximum: int) -> int:
    """Return `value` if it is a whole number from 1 to `maximum`, and otherwise raise `InputError`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or not 1 <= int(value) <= maximum:
        raise InputError(f"{name} must be a whole number from 1 to {maximum:,}; got {value!r}.")
    return int(value)


def checked_positive(name: str, value: Any) -> float:
    """Return `value` if it is a finite number above zero, and otherwise raise `InputError`."""
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above zero; got {value!r}.")
    return float(value)


def checked_seed(random_state: Any) -> int:
    """Return a whole number to seed with: `random_state` itself, or one drawn from it."""
    if isinstance(random_state, Integral):
        return int(random_state) % _N_SEEDS
    from sklearn.utils import check_random_state

    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError:
        raise InputError(f"random_state must be a whole number, None or a RandomState; got {random_state!r}.") from None
