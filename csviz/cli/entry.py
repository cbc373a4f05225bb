"""From the words of a command to its exit status. It imports almost nothing, so that the window starts quickly."""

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
from csviz.cli.commands import COMMANDS
from csviz.common.errors import InputError

_BUG = 1
_BAD_INPUT = 2
_INTERRUPTED = 130  # 128 plus the signal's number, as shells report it
_PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run `csviz` with these words, or the process's own, and give the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return _run_command(words[0], words[1:]) if words and words[0] in COMMANDS else _open_window(words)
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
    parser = _Parser(prog=f"csviz {name}", description=COMMANDS[name], allow_abbrev=False)
    command = import_module(f"csviz.cli.{name}")
    command.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    parser.set_defaults(execute=command.execute)
    return parser


def _run_command(name: str, words: list[str]) -> int:
    from csviz.cli.progress_bar import showing_progress

    arguments = parser_for(name).parse_args(words)
    with showing_progress(), terminal.warnings_as_notes():
        reply = arguments.execute(arguments)
    terminal.show(reply, as_json=arguments.json)
    return 0


def _open_window(words: list[str]) -> int:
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
    """What cannot be written is dropped, or Python would try again as it exits, and complain."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
