"""The error for input that a person can put right."""

from csviz.runtime.checks import InputError

__all__ = ["InputError", "explained"]


def explained(error: Exception) -> str:
    """The message to show. A `MemoryError` often has none."""
    return str(error) or "There is not enough memory."
