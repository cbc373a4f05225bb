"""What commands say: the reply on standard output, and all else on standard error."""

import io
import json
import math
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, BinaryIO, NamedTuple, TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_said: set[str] = set()


class Reply(NamedTuple):
    """What a command has to say, both ways."""

    text: str
    facts: Mapping[str, Any]  # for --json; arrays become lists, and numbers that are not finite become null


def show(reply: Reply, as_json: bool) -> None:
    if as_json:
        _write(sys.stdout, json.dumps(_strict(reply.facts), allow_nan=False))
    elif reply.text:
        _write(sys.stdout, reply.text.rstrip("\n"))


def note(text: str) -> None:
    """One line on standard error, above any progress bar."""
    bars = sys.modules.get("tqdm")
    with suppress(OSError), bars.tqdm.external_write_mode(file=sys.stderr) if bars else nullcontext():
        _write(sys.stderr, f"csviz: {text}")


def notes(texts: Iterable[str]) -> None:
    """Each is said once in a command, whether it came as a note or as a library's warning."""
    for text in texts:
        if (bare := text.removeprefix("warning: ")) not in _said:
            _said.add(bare)
            note(text)


@contextmanager
def byte_output() -> Iterator[BinaryIO]:
    """Standard output, for UTF-8 that must arrive as it is in any locale."""
    if hasattr(sys.stdout, "buffer"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:  # a notebook's, or one that a script has redirected
        held = io.BytesIO()
        yield held
        print(held.getvalue().decode(), end="")


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Libraries' warnings, once each and without their source lines."""
    _said.clear()

    def say(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        # A fit that stops short is among the result's own notes.
        if category.__name__ != "ConvergenceWarning":
            notes([f"warning: {message}"])

    with warnings.catch_warnings():
        warnings.showwarning = say
        yield


def _write(stream: TextIO | None, text: str) -> None:
    """Names from a file cannot steer the terminal, and no encoding can fail."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    if stream is not None:
        print(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text), file=stream, flush=True)


def _strict(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
