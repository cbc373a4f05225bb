"""What commands say: the reply on standard output, and all else on standard error."""

import codecs
import io
import json
import math
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple, TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_IN_ASCII = {"–": "-", "−": "-", "×": "x", "…": "...", "α": "alpha", "±": "+/-", "’": "'", "“": '"', "”": '"'}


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
    with suppress(OSError):
        if sys.stderr is not None and sys.stderr.isatty() and (bars := sys.modules.get("tqdm")):
            with bars.tqdm.external_write_mode(file=sys.stderr):
                _write(sys.stderr, f"csviz: {text}")
        else:
            _write(sys.stderr, f"csviz: {text}")


def notes(texts: Iterable[str]) -> None:
    for text in dict.fromkeys(texts):
        note(text)


@contextmanager
def byte_output() -> Iterator[BinaryIO]:
    """Standard output, for UTF-8 that must arrive as it is in any locale."""
    if hasattr(sys.stdout, "buffer"):
        yield sys.stdout.buffer
    else:  # a notebook's, or one that a script has redirected
        held = io.BytesIO()
        yield held
        print(held.getvalue().decode(), end="")


def flush() -> None:
    if sys.stdout is not None:
        sys.stdout.flush()


def can_flush() -> bool:
    with suppress(OSError):
        flush()
        return True
    return False


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Libraries' warnings, once each and without their source lines."""
    said: set[str] = set()

    def say(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        # A fit that stops short is among the result's own notes.
        if category.__name__ != "ConvergenceWarning" and str(message) not in said:
            said.add(str(message))
            note(f"warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = say
        yield


def _write(stream: TextIO | None, text: str) -> None:
    """Names from a file cannot steer the terminal, and no encoding can fail."""
    if stream is not None:
        inert = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
        encoding = stream.encoding or "utf-8"
        stream.write(inert.encode(encoding, "csviz-spell").decode(encoding) + "\n")


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end


codecs.register_error("csviz-spell", _spell)


def _strict(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
