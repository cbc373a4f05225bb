import os
import subprocess
import sys
import types

import numpy as np
import pytest

from csviz import __version__
from csviz.cli import progress_bar, terminal, train
from csviz.cli.entry import COMMANDS
from csviz.common.errors import InputError
from csviz.common.progress import report
from tests.cli.calling import SAMPLES, csviz, refusal, succeeds

PROGRAM = [sys.executable, "-m", "csviz"]


def test_version_and_help():
    assert succeeds("--version").out == f"csviz {__version__}\n"
    assert all(name in succeeds("--help").out for name in COMMANDS)


def test_help_needs_no_heavy_library():
    script = (
        "import sys; from csviz.cli import main; from csviz.cli.entry import COMMANDS\n"
        "def loaded(*names): print([name for name in names if name in sys.modules], file=sys.stderr)\n"
        "main(['--help']); loaded('numpy')\n"
        "assert not any(main([name, '--help']) for name in COMMANDS)\n"
        "loaded('sklearn', 'scipy', 'pandas', 'matplotlib', 'PySide6')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.split() == ["[]"] * 2


def test_without_a_command_the_window_opens(monkeypatch):
    opened = []
    monkeypatch.setitem(sys.modules, "csviz.gui.app", types.SimpleNamespace(launch=lambda p: opened.append(p) or 0))
    succeeds()
    succeeds(SAMPLES / "iris.csv")
    assert opened == [None, str(SAMPLES / "iris.csv")]
    assert "no file or command 'trian'" in refusal("trian", "iris.csv")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("Do this."), 2, "csviz: error: Do this.\n"),
        (PermissionError(13, "Permission denied", "a.csv"), 2, "csviz: error: a.csv: Permission denied.\n"),
        (KeyboardInterrupt(), 130, "csviz: interrupted.\n"),
    ],
)
def test_a_failure_is_one_line(monkeypatch, error, status, message):
    def fail(arguments):
        raise error

    monkeypatch.setattr(train, "execute", fail)
    assert csviz("train") == (status, "", message)


@pytest.mark.parametrize("kind", [ValueError, KeyError])
def test_any_other_error_is_a_bug_and_keeps_its_traceback(monkeypatch, kind):
    def fail(arguments):
        raise kind("shapes differ")

    monkeypatch.setattr(train, "execute", fail)
    status, out, err = csviz("train")
    assert (status, out) == (1, "")
    assert all(text in err for text in ("a bug in csviz", "Traceback", "in fail", "shapes differ"))


def test_json_is_strict(capsys):
    terminal.show(terminal.Reply("", {"a": np.array([1.5, np.nan]), "é": (np.int64(2), np.inf)}), as_json=True)
    assert capsys.readouterr().out == '{"a": [1.5, null], "\\u00e9": [2, null]}\n'


def test_names_cannot_steer_the_terminal(capsys):
    terminal.note("a\x1b[2Jb\r")
    assert capsys.readouterr().err == "csviz: a\\x1b[2Jb\\r\n"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_goes_to_standard_error(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(progress_bar, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr(progress_bar, "_SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with progress_bar.showing_progress():
        report("Scoring rows", 0.4)
    out, err = capsys.readouterr()
    assert out == "" and "Scoring rows" in err and "40%" in err and ("\r" in err) == is_terminal


def test_an_ascii_locale(tmp_path):
    (tmp_path / "a.csv").write_text("größe,猫\n" + "1.5,×\n2.5,é\n" * 3, encoding="utf-8")
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    child = subprocess.run([*PROGRAM, "inspect", tmp_path / "a.csv"], env=ascii_only, capture_output=True)
    assert child.returncode == 0, child.stderr
    assert "label '\\u732b'" in child.stdout.decode("ascii")


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    words = ["inspect", SAMPLES / "iris.csv", "--label", "species"]
    child = subprocess.run([*PROGRAM, *words], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (child.returncode, child.stderr) == (141, b"")
