"""The command line."""

from csviz.cli.entry import main

__all__ = ["main"]
