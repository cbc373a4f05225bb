"""The output of commands: the reply goes to standard output, and notes and warnings to standard error."""

import io
import json
import math
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, BinaryIO, NamedTuple, TextIO

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_printed_notes: set[str] = set()


class Reply(NamedTuple):
    """The result of a command, as text for people and as values for `--json`."""

    text: str
    facts: Mapping[str, Any]  # for --json; arrays become lists, and numbers that are not finite become null


def show(reply: Reply, as_json: bool) -> None:
    """Print a reply on standard output."""
    if as_json:
        _write(sys.stdout, json.dumps(_json_value(reply.facts), allow_nan=False))
    elif reply.text:
        _write(sys.stdout, reply.text.rstrip("\n"))


def note(text: str) -> None:
    """Print one line on standard error, above any progress bar."""
    tqdm = sys.modules.get("tqdm")  # there can be a bar only once it has been imported
    above_the_bar = tqdm.tqdm.external_write_mode(file=sys.stderr) if tqdm else nullcontext()
    with suppress(OSError), above_the_bar:
        _write(sys.stderr, f"csviz: {text}")


def notes(texts: Iterable[str]) -> None:
    """Print each text as a note, unless this command has already printed it as a note or as a library's warning."""
    for text in texts:
        message = text.removeprefix("warning: ")
        if message not in _printed_notes:
            _printed_notes.add(message)
            note(text)


@contextmanager
def byte_output() -> Iterator[BinaryIO]:
    """Yield standard output as a binary stream, so that UTF-8 arrives unchanged in any locale."""
    if hasattr(sys.stdout, "buffer"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:  # a notebook's, or one that a script has redirected
        buffered = io.BytesIO()
        yield buffered
        print(buffered.getvalue().decode(), end="")


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print libraries' warnings as notes, once each and without their source lines."""
    _printed_notes.clear()

    def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        """Print one warning, in place of `warnings.showwarning`."""
        # A fit that stops short is among the result's own notes.
        if category.__name__ != "ConvergenceWarning":
            notes([f"warning: {message}"])

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        yield


def _write(stream: TextIO | None, text: str) -> None:
    """Print a line with its control characters escaped, so that a file's text cannot steer the terminal."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    if stream is not None:
        escaped = _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)
        print(escaped, file=stream, flush=True)


def _json_value(value: Any) -> Any:
    """Return a value that is valid JSON: arrays become lists, and numbers that are not finite become None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
