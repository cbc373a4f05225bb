"""The stages of a run."""


class Stages:
    """What one window, sweep or study reuses between its runs."""
