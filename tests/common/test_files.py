"""Who can read a file while it is written and afterwards, and what SIGTERM leaves behind."""

import os
import signal
import stat
import subprocess
import sys

import pytest

from csviz.common.files import atomic_write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions and signals")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


@pytest.mark.parametrize(
    ("mask", "earlier", "private", "expected"),
    [
        (0o022, None, False, 0o644),
        (0o007, None, False, 0o660),
        (0o022, 0o600, False, 0o600),
        (0o077, 0o664, False, 0o664),
        (0o000, None, True, 0o600),
        (0o022, 0o644, True, 0o600),
    ],
)
def test_a_partial_file_is_private_until_it_is_finished(tmp_path, umask, mask, earlier, private, expected):
    umask(mask)
    path = tmp_path / "out.csv"
    if earlier is not None:
        path.write_text("old")
        path.chmod(earlier)
    with atomic_write(path, private=private) as stream:
        [partial] = tmp_path.glob(".csviz-*.part")
        assert mode_of(partial) == 0o600
        stream.write(b"new")
    assert (mode_of(path), path.read_text()) == (expected, "new")
    assert umask(mask) == mask
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


# The command, held up after its first rows so that the signal finds it in the middle of the output.
STALLED_COMMAND = """
import sys, time
from csviz.cli import main
from csviz.common import progress
from csviz.cli import progress_bar

def stall(doing, done):
    if doing == "Scoring rows":
        print("writing", flush=True)
        time.sleep(60)

progress_bar.showing_progress = lambda: progress.watching(progress.Watcher(on_report=stall))
main(sys.argv[1:])
"""


@pytest.mark.parametrize("name", ["scored.csv", "scored.xlsx"])
def test_sigterm_leaves_the_earlier_output_and_no_partial_file(tmp_path, name):
    from tests.cli.calling import SAMPLES, succeeds

    succeeds("train", SAMPLES / "iris.csv", "--model", "gmm-baseline", "--out", tmp_path / "model")
    out = tmp_path / name
    out.write_text("old")
    command = [sys.executable, "-c", STALLED_COMMAND, "predict", tmp_path / "model", SAMPLES / "iris.csv", "--out", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        process.stdout.readline()
        partial_files = set(tmp_path.iterdir()) - {out, tmp_path / "model"}
        process.terminate()
    assert partial_files
    assert process.returncode == -signal.SIGTERM
    assert set(tmp_path.iterdir()) == {out, tmp_path / "model"}
    assert out.read_text() == "old"
