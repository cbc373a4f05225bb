"""The error for input that a person can put right."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown to the person as it is."""
