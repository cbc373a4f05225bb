"""Damages good files at random. Each must then be read into something sound, or refused with an `InputError`.

For a long run under a cap on memory: python -m tests.readers.fuzz [SECONDS] [FIRST_SEED]
"""

import gzip
import io
import random
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from csviz.common.errors import InputError
from csviz.data.encoding import fit_encoder
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import read_data
from csviz.readers.preview import preview
from tests.readers.tables import HEADER, ROWS, open_document, workbook
from tests.readers.test_cost_files import DATA, SAME_COSTS
from tests.readers.test_formats import ARFF
from tests.readers.test_text_forms import SAME_TABLE

TEXTS = [
    *SAME_TABLE.values(),
    *SAME_COSTS.values(),
    *[ARFF] * 6,
    *["+1 1:0.5 3:2\n-1 2:1 # note\n+1 qid:2 1:3\n"] * 6,
    *["kind\tname\tmass\nd\tstring\tc\nclass\tmeta\t\na\tant\t0.5\nb\tbat\t?\n"] * 6,
    *["% Rows Columns\n2 2\n0 5\n1 0\n", "[0 1; 5 0]", "0\t1\n5\t0\n"] * 2,
    *["C#x,cD#kind,T#day\n~,Aa,01JAN2021\n$(2),AA,2021m3\n", "actual,predicted,gain\ngood,bad,1\nbad,good,2\n"] * 3,
]
PIECES = [
    *(bytes([byte]) for byte in b",;\t|\"'\n\r :{}[]%#@\\?-.0\x00\xff"),
    *[b"9" * 400, b"1e999", b"nan", b"NA", b"\xef\xbb\xbf", b"\xff\xfe", b"sep=", "²٣\u2028".encode(), b"," * 300],
    *[b"99999999999:1", b"actual", b"good", b"class", b"\n\n", b'"' * 999, b" " * 5000, b"1048576", b"XFD"],
]


def damaged(content, rng):
    content = content if isinstance(content, bytes) else content.encode()
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = rng.randrange(len(content) + 1)
        end = at + rng.choice([0, 0, 1, 1, 3, 20, 10_000])
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), b"", content[rng.randrange(at + 1) : at]])
        content = content[:at] + piece + content[end:]
    return content


def damaged_inside(path, rng):
    """Damage within the archive gets past its checksums."""
    out = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(out, "w") as archive:
        for name in source.namelist():
            is_target = "sheet" in name or name == "content.xml"
            archive.writestr(name, damaged(source.read(name), rng) if is_target else source.read(name))
    return out.getvalue()


def packed(rng):
    frame, out = pd.DataFrame(ROWS, columns=HEADER), io.BytesIO()
    if rng.random() < 0.6:
        return frame.to_parquet(compression=None)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.csv", frame.to_csv())
    return rng.choice([out.getvalue(), gzip.compress(frame.to_csv().encode(), mtime=0)])


def damaged_file(seed, folder, workbook_share):
    rng = random.Random(seed)
    path = folder / rng.choice(["rows.csv", "rows.csv", "rows.tab", "rows.cost"])
    if rng.random() >= workbook_share:
        path.write_bytes(damaged(rng.choice(TEXTS) if rng.random() < 0.9 else packed(rng), rng))
        return path
    book = workbook(path, Data=[HEADER, *ROWS]) if rng.random() < 0.5 else open_document(path, [HEADER, *ROWS])
    path.write_bytes(damaged_inside(book, rng) if rng.random() < 0.7 else damaged(book.read_bytes(), rng))
    return path


def check(path):
    """How many of the two readers accepted the file."""
    accepted = 0
    with suppress(InputError):
        data = read_data(path)
        accepted += 1
        assert data.X.shape == (len(data), len(data.features))
        assert data.class_counts.min() > 0
        assert all(name.strip() for name in data.classes)
        assert np.isfinite(fit_encoder(data.feature_columns, np.arange(len(data))).transform(data.X)).all()
        problem = preview(path).problem
        assert problem is None if len(data.classes) > 1 else "only one class" in problem
    with suppress(InputError):
        assert read_costs(path, DATA, "actual")[0].classes[:2] == DATA.classes
        accepted += 1
    return accepted


def main(seconds=60, first_seed=0):
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    stop, slowest, failures = time.monotonic() + seconds, (0, 0), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(first_seed):
            path, start = damaged_file(seed, Path(folder), workbook_share=0.01), time.process_time()
            try:
                check(path)
            except Exception:
                failures += 1
                print(f"seed {seed}: {path.read_bytes()[:200]}\n{traceback.format_exc(limit=-2)}")
            slowest = max(slowest, (time.process_time() - start, seed))
            if time.monotonic() > stop:
                break
    print(f"{seed - first_seed + 1:,} files, {failures} failures; slowest {slowest[0]:.2f} s (seed {slowest[1]})")
    return failures


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
