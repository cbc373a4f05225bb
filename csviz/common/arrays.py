"""The array types, a digest of arrays, and a repeatable sample of rows."""

import hashlib
from typing import Any

import numpy as np

from csviz.runtime.arrays import Bools, Floats, Ints

__all__ = ["Bools", "Floats", "Ints", "fingerprint", "spread_sample"]


def fingerprint(*parts: Any) -> str:
    """Return a digest of some numeric arrays, and of any other values whose `repr` shows all that they hold."""
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(ascii(part).encode())
    return digest.hexdigest()


def spread_sample(n_rows: int, max_rows: int) -> Ints:
    """Return the sorted indices of a random sample of at most `max_rows` rows. Every call gives the same sample."""
    if n_rows <= max_rows:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, max_rows, replace=False))
