"""Rows of text as plain text, CSV, Markdown or LaTeX. Whatever a cell holds stays text.

Any text as LaTeX that compiles under every engine, with no package.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, write_text
from csviz.common.text import listed, spreadsheet_safe

Rows = Sequence[Sequence[str]]  # the first row and the first column hold the names

SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".txt": "text"}


def format_rows(rows: Rows, format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"There is no table format {format!r}. Choose from {listed(FORMATS)}.")
    return FORMATS[format](rows)


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"A table's file name must end in one of {', '.join(SUFFIXES)}; got {Path(path).name!r}.")
    return SUFFIXES[suffix]


def save_rows(rows: Rows, path: PathLike) -> None:
    """The suffix picks the format."""
    format = format_of(path)
    text = format_rows(rows, format)
    # Without a byte-order mark, Excel reads CSV in the local code page.
    write_text(path, "\ufeff" + text if format == "csv" and not text.isascii() else text)


def _text(rows: Rows) -> str:
    return "".join("  ".join(row).rstrip() + "\n" for row in _padded(rows, str))


def _csv(rows: Rows) -> str:
    return "".join(csv_line([spreadsheet_safe(cell) for cell in row]) + "\n" for row in rows)


def csv_line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(cells)  # so that either kind of line end in a cell is quoted
    return line.getvalue().removesuffix("\r\n")


def _markdown(rows: Rows) -> str:
    header, *body = _padded(rows, lambda cell: re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", cell), least=3)
    rule = [":" + "-" * (_width(header[0]) - 1), *("-" * (_width(cell) - 1) + ":" for cell in header[1:])]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def _latex(rows: Rows) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in _padded(rows, latex_text))
    start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    table = "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
    return f"{LETTER_DEFINITION}%\n{table}" if LETTER in table else table


def _padded(rows: Rows, escape: Callable[[str], str], least: int = 0) -> list[list[str]]:
    """Each cell on one line; names to the left, and the rest to the right."""
    cells = [[escape(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", cell)) for cell in row] for row in rows]
    widths = [max(least, *map(_width, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, at: int) -> str:
        gap = " " * (widths[at] - _width(cell))
        return gap + cell if at else cell + gap

    return [[pad(cell, at) for at, cell in enumerate(row)] for row in cells]


def _width(text: str) -> int:
    """In a terminal's columns."""
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


FORMATS: dict[str, Callable[[Rows], str]] = {"text": _text, "csv": _csv, "markdown": _markdown, "latex": _latex}


# Under pdfLaTeX, a letter that the document has not set up is an error. This prints a stand-in for it instead.
LETTER = r"\csvizletter"
LETTER_DEFINITION = (
    rf"\providecommand{{{LETTER}}}[2]{{\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else#2\fi\fi}"
)

_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho ςvarsigma "
    "σsigma τtau υupsilon φvarphi χchi ψpsi ωomega "
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega"
)
_SIGNS = (
    "×times ±pm ∓mp ≤leq ≥geq ⩽leq ⩾geq ≠neq ≈approx ≡equiv ∼sim ≪ll ≫gg ∞infty ∈in ∉notin ∑sum √surd ∂partial ∆Delta "
    "∩cap ∪cup ∅emptyset →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow ↓downarrow ⇒Rightarrow ′prime"
)
_SPELLINGS = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{word[0]: rf"$\{word[1:]}$" for word in f"{_GREEK} {_SIGNS}".split()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)),
    # The default font encoding lacks these.
    **{letter: rf"{{\fontencoding{{T1}}\selectfont {letter}}}" for letter in "ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ˛«»‚„‹›"},
    "ο": "$o$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the \\ before them.
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "–": "--",
}
_CURRENCIES = {"₹": "INR", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₴": "UAH", "₸": "KZT", "₿": "BTC"}
_ALWAYS_SET_UP = re.compile(r"[ -~¡-ÿ€]|(?![ĦħĸĿŀŉŦŧ])[Ā-ž]")


def latex_text(text: str) -> str:
    """A text that uses `LETTER` needs `LETTER_DEFINITION` before it."""
    parted = re.sub("-(?=-)", "-\0", unicodedata.normalize("NFC", text))
    return "".join("{}" if letter == "\0" else _spelt(letter) for letter in parted)


def _spelt(letter: str) -> str:
    if letter in _SPELLINGS or _ALWAYS_SET_UP.fullmatch(letter):
        return _SPELLINGS.get(letter, letter)
    bare = [part for part in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(part)]
    is_known = bare and all(part in _SPELLINGS or _ALWAYS_SET_UP.fullmatch(part) for part in bare)
    stand_in = "".join(map(_spelt, bare)) if is_known else _CURRENCIES.get(letter, f"(U+{ord(letter):04X})")
    return stand_in if unicodedata.category(letter)[0] == "C" else f"{LETTER}{{{letter}}}{{{stand_in}}}"
