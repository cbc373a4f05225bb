"""The error for input that the user can put right, and the message to show for an error."""

from csviz.runtime.errors import InputError

__all__ = ["InputError", "message_or_memory_hint"]


def message_or_memory_hint(error: Exception) -> str:
    """Return the message to show for an error. A `MemoryError` often has none of its own."""
    message = str(error)
    return message if message else "There is not enough memory."
