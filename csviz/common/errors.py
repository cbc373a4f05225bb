"""The error for input that a person can put right."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown to the person as it is."""


def explained(error: Exception) -> str:
    """The message to show. A `MemoryError` often has none."""
    return str(error) or "There is not enough memory."
