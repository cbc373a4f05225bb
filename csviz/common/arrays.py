"""Array types, and a digest that tells when two sets of arrays hold the same values."""

import hashlib
from typing import Any

import numpy as np

from csviz.runtime.arrays import Bools, Floats, Ints

__all__ = ["Bools", "Floats", "Ints", "fingerprint", "spread_sample"]


def fingerprint(*parts: Any) -> str:
    """A digest of numeric arrays and of plain values with a faithful `repr`."""
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(ascii(part).encode())
    return digest.hexdigest()


def spread_sample(count: int, most: int) -> Ints:
    """At most `most` of the positions below `count`, in order; the same ones on every call."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
