"""The entry point of `csviz`: it opens the window or runs a subcommand, and turns errors into exit statuses.

Each subcommand is the module of its name in this folder, with the functions `add_arguments(parser)` and
`execute(arguments) -> Reply`. It is imported only when it is called, so that the window starts quickly. It imports
scikit-learn, pandas and matplotlib late, so that its `--help` is quick.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from traceback import format_exc
from typing import NoReturn

from csviz import __version__
from csviz.cli import terminal
from csviz.common.errors import InputError

COMMANDS = {
    "inspect": "Say how a data file is read.",
    "train": "Train a model, and say what its decisions cost.",
    "predict": "Add a saved model's decisions to the rows of a file.",
    "plot": "Draw a data or experiment file as PNG, SVG or PDF.",
    "explain": "Say which columns matter, where the cost falls, and whether to trust the probabilities.",
    "run": "Run a saved experiment.",
    "report": "Write a self-contained HTML report.",
    "export": "Turn a saved model into Python, SQL, a workbook or ONNX.",
    "compare": "Compare models on the same splits.",
    "reproduce": "Rerun a paper's tables and figures.",
}

# Exit statuses.
_BUG = 1
_BAD_INPUT = 2
_INTERRUPTED = 130  # 128 plus the signal's number, as shells report it
_PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    """An argument parser that raises `InputError` where argparse would print and exit."""

    def error(self, message: str) -> NoReturn:
        """Raise the complaint as bad input."""
        raise InputError(f"{message}. See '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run `csviz` with these arguments, or with the process's own, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words and words[0] in COMMANDS:
            return _run_command(words[0], words[1:])
        return _open_window(words)
    except SystemExit as stop:  # how argparse ends --help and --version
        return int(stop.code or 0)
    except KeyboardInterrupt:
        terminal.note("interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except MemoryError:
        problem = "There is not enough memory. Use fewer rows or columns."
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    except InputError as error:
        problem = str(error)
    except Exception:
        terminal.note(f"this is a bug in csviz {__version__}, not in your input. Please report it.\n{format_exc()}")
        return _BUG
    finally:
        _flush_output()
    terminal.note(f"error: {problem}")
    return _BAD_INPUT


def parser_for(name: str) -> argparse.ArgumentParser:
    """Return the argument parser of a subcommand. Its parsed arguments hold the function to call as `execute`."""
    parser = _Parser(prog=f"csviz {name}", description=COMMANDS[name], allow_abbrev=False)
    command = import_module(f"csviz.cli.{name}")
    command.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    parser.set_defaults(execute=command.execute)
    return parser


def _run_command(name: str, words: list[str]) -> int:
    """Run a subcommand with progress on standard error, and print its reply."""
    from csviz.cli.progress_bar import showing_progress

    arguments = parser_for(name).parse_args(words)
    with showing_progress(), terminal.warnings_as_notes():
        reply = arguments.execute(arguments)
    terminal.show(reply, as_json=arguments.json)
    return 0


def _open_window(words: list[str]) -> int:
    """Open the window, on a file if the arguments name one, and return its exit status."""
    commands = "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="csviz",
        usage="csviz [FILE]\n       csviz COMMAND ...",
        description="See and control what a classifier's mistakes cost. Without a command, the window opens.",
        epilog=f"commands, which need no display:\n{commands}\n\nEach has its own help: csviz COMMAND --help",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a data, experiment or model file to open")
    parser.add_argument("--version", action="version", version=f"csviz {__version__}")
    if words and not words[0].startswith("-") and not Path(words[0]).exists():
        raise InputError(f"There is no file or command {words[0]!r}. The commands are {', '.join(COMMANDS)}.")
    path = parser.parse_args(words).file

    from csviz.gui.app import launch

    return launch(path)


def _flush_output() -> None:
    """Flush standard output, or discard it if that fails, so that Python does not try again as it exits."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
