import shutil
import subprocess

import pytest

from csviz.export.table_formats import format_rows
from tests.storage.samples import HOSTILE

NAMES = ["≤ 50", "β", "₹", "Łódź ąę", "größe", "да", "猫", "Việt", "m²", "😀", "e\u0301", "«€»"]


def compiled(folder, engine, *tables):
    if shutil.which(engine) is None:
        pytest.skip(f"{engine} is not installed")
    body = "\n\n".join(format_rows(rows, "latex") for rows in tables)
    (folder / "a.tex").write_text(
        f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\\end{{document}}\n", "utf-8"
    )
    run = subprocess.run([engine, "-interaction=nonstopmode", "-draftmode", "a.tex"], cwd=folder, capture_output=True)
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, [line for line in log.splitlines() if line.startswith("!")][:20]


def test_signs_become_mathematics_and_other_letters_have_a_stand_in():
    text = format_rows([["≤ 50", "β"], ["₹", "größe 猫"]], "latex")
    assert all(part in text for part in (r"$\leq$ 50", r"$\beta$", "{₹}{INR}", "größe", "{猫}{(U+732B)}"))


@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_awkward_names_compile(tmp_path, engine):
    compiled(tmp_path, engine, [[name, name] for name in (*NAMES, *HOSTILE)], [NAMES, NAMES])


def test_every_letter_of_the_alphabets_and_signs_compiles(tmp_path):
    codes = [*range(0x3100), *range(0xFB00, 0xFB10), *range(0xFE00, 0x10000)]
    rows = [["".join(map(chr, codes[at : at + 8]))] for at in range(0, len(codes), 8)]
    compiled(tmp_path, "pdflatex", *(rows[at : at + 40] for at in range(0, len(rows), 40)))
