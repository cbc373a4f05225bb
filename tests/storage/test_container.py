import errno
import os
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from csviz.common.errors import InputError
from csviz.storage import container
from csviz.storage.container import file_kind, read_container, write_container
from tests.storage.samples import members_of, rewrite, write_sealed


def read(path, migrations=()):
    return read_container(path, "model", migrations, dict)


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "any name.csv"
    write_container(path, "model", (), {"weights": np.arange(6.0).reshape(2, 3), "name": "old"})
    return path


@given(arrays(st.sampled_from([np.float64, np.int64, np.bool_]), array_shapes(min_dims=0, min_side=0)), st.text())
def test_values_come_back_exactly(tmp_path_factory, array, text):
    path = tmp_path_factory.getbasetemp() / "values"
    write_container(path, "model", (), {"array": array.T, "text": text})
    content = read(path)
    np.testing.assert_array_equal(content["array"], array.T, strict=True)
    assert content["text"] == text


def test_it_is_an_ordinary_zip_and_equal_content_gives_equal_bytes(saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        assert archive.testzip() is None
        assert archive.read("format") == b"csviz model 1\n"
    write_container(tmp_path / "again", "model", (), {"weights": np.arange(6.0).reshape(2, 3), "name": "old"})
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_the_kind_goes_by_content(saved, tmp_path):
    write_container(tmp_path / "a.csvizmodel", "experiment", (), {})
    (tmp_path / "b.csviz").write_text("x,y\n1,2\n")
    kinds = [file_kind(path) for path in (saved, tmp_path / "a.csvizmodel", tmp_path / "b.csviz", tmp_path / "absent")]
    assert kinds == ["model", "experiment", "data", "data"]
    with pytest.raises(InputError, match="is an experiment file, not a model file"):
        read(tmp_path / "a.csvizmodel")


def test_every_altered_byte_is_refused(saved):
    whole = saved.read_bytes()
    for at in range(len(whole)):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with pytest.raises(InputError, match=r"altered|damaged|newer"):
            read(saved)


def test_every_truncation_is_refused(saved):
    whole = saved.read_bytes()
    for length in range(len(whole)):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated"):
            read(saved)


def test_a_newer_version_is_refused_and_an_older_one_migrated(saved, tmp_path):
    steps = (lambda c: c | {"name": c["name"] + " 2"}, lambda c: c | {"name": c["name"] + " 3"})
    write_container(tmp_path / "second", "model", steps[:1], {"name": "new"})
    assert (read(saved, steps)["name"], read(tmp_path / "second", steps)["name"]) == ("old 2 3", "new 3")
    with pytest.raises(InputError, match=r"newer csviz, in format version 2.*up to version 1"):
        read(tmp_path / "second")


def test_an_oversized_file_is_refused(saved, monkeypatch):
    monkeypatch.setattr(container, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        read(saved)


@pytest.mark.parametrize("admits_its_size", [True, False])
def test_a_bomb_is_refused_without_unpacking_it(saved, admits_its_size):
    members = members_of(saved)
    size = 40 * 1024**2
    write_sealed(saved, members | {list(members)[-1]: bytes(size)})
    if not admits_its_size:
        covered = saved.read_bytes()[:-64].replace(size.to_bytes(4, "little"), (48).to_bytes(4, "little"))
        saved.write_bytes(covered + container.hashlib.sha256(covered).hexdigest().encode())
    tracemalloc.start()
    with pytest.raises(InputError, match="far more than its own size" if admits_its_size else "damaged"):
        read(saved)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * 1024**2


def test_honest_data_that_packs_like_a_bomb_still_opens(tmp_path):
    write_container(tmp_path / "zeros", "model", (), {"zeros": np.zeros(4_300_000)})
    assert read(tmp_path / "zeros")["zeros"].shape == (4_300_000,)


@pytest.mark.parametrize(
    "claim", [{"shape": [10**9, 10**9]}, {"shape": [-2, -3]}, {"type": "object"}, {"array": "../x"}]
)
def test_an_array_must_be_what_it_claims(saved, claim):
    rewrite(saved, lambda content: content["weights"].update(claim))
    with pytest.raises(InputError, match="An array"):
        read(saved)


@pytest.mark.parametrize(
    "text", ["[" * 200_000, '{"a": NaN}', '{"a": 1e999}', "[]", "{", b"\xff", '{"a": 1' + "0" * 9999]
)
def test_strange_json_is_refused(saved, text):
    write_sealed(saved, members_of(saved) | {"content.json": text})
    with pytest.raises(InputError, match="damaged"):
        read(saved)


def test_a_full_disk_leaves_the_old_file(saved, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"No space left on device\. The earlier file is unchanged"):
        write_container(saved, "model", (), {"name": "new"})
    assert read(saved)["name"] == "old"
    assert list(saved.parent.iterdir()) == [saved]


def test_a_read_only_folder_leaves_the_old_file(saved, monkeypatch):
    real_open = os.open

    def refusing(path, flags, *arguments, **keywords):  # permissions do not bind an administrator
        if flags & os.O_CREAT:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, flags, *arguments, **keywords)

    monkeypatch.setattr(os, "open", refusing)
    with pytest.raises(InputError, match=r"Permission denied\. The earlier file is unchanged"):
        write_container(saved, "model", (), {"name": "new"})
    assert read(saved)["name"] == "old"


def test_a_kill_in_the_middle_of_a_save_leaves_the_old_file(saved):
    script = (
        "import os, sys; from csviz.storage.container import write_container\n"
        "os.fsync = lambda descriptor: (print(flush=True), sys.stdin.read())\n"
        "write_container(sys.argv[1], 'model', (), {'name': 'new'})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, saved], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline()
        child.kill()
        child.wait()
    assert read(saved)["name"] == "old"


def test_the_files_open_without_the_heavy_libraries():
    script = (
        "import sys, csviz.storage.container, csviz.storage.model_file, csviz.storage.experiment_file\n"
        "print([name for name in ('sklearn', 'scipy', 'pandas', 'matplotlib', 'PySide6') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"
