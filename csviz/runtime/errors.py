"""The error for bad input. It has a module to itself so that the command line can catch it before numpy is loaded."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown to the person as it is."""
