"""Calling the command line in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from csviz.cli import main
from csviz.common.files import bundled

SAMPLES = bundled("sample_data")


class Said(NamedTuple):
    status: int
    out: str
    err: str


def csviz(*words):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(list(map(str, words)))
    return Said(status, out.getvalue(), err.getvalue())


def succeeds(*words):
    said = csviz(*words)
    assert said.status == 0, said.err
    return said


def facts(*words):
    def not_json(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(succeeds(*words, "--json").out, parse_constant=not_json)


def refusal(*words):
    """The one error message."""
    said = csviz(*words)
    assert (said.status, said.out) == (2, "")
    assert said.err.count("csviz: error: ") == 1 and "Traceback" not in said.err
    return said.err.partition("csviz: error: ")[2]
