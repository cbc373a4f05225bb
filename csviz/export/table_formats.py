"""Formatting a table of strings as plain text, CSV, Markdown or LaTeX. Whatever a cell holds stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, write_text
from csviz.common.text import listed, spreadsheet_safe

Rows = Sequence[Sequence[str]]  # the first row and the first column hold the names

_FORMAT_OF_SUFFIX = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".txt": "text"}
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_PLUS_MINUS = " ± "
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&$~]")


def format_rows(rows: Rows, format: str) -> str:
    """Return a table as text in one of the `FORMATS`."""
    if format not in FORMATS:
        raise InputError(f"There is no table format {format!r}. Choose from {listed(FORMATS)}.")
    return FORMATS[format](rows)


def format_of(path: PathLike) -> str:
    """Return the format that a file name's suffix stands for."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMAT_OF_SUFFIX:
        suffixes = ", ".join(_FORMAT_OF_SUFFIX)
        raise InputError(f"A table's file name must end in one of {suffixes}; got {Path(path).name!r}.")
    return _FORMAT_OF_SUFFIX[suffix]


def save_rows(rows: Rows, path: PathLike) -> None:
    """Write a table to `path`, whose suffix picks the format."""
    format = format_of(path)
    text = format_rows(rows, format)
    if format == "csv" and not text.isascii():
        text = "\ufeff" + text  # without a byte order mark, Excel reads CSV in the local code page
    write_text(path, text)


def save_estimates(rows: Rows, path: PathLike, n_name_columns: int = 1) -> None:
    """Write a table whose cells may be "estimate ± spread". CSV gets two columns for each, so that both are numbers."""
    if format_of(path) != "csv":
        save_rows(rows, path)
        return
    columns = []
    for index, (title, *cells) in enumerate(zip(*rows, strict=True)):
        if index >= n_name_columns and any(_PLUS_MINUS in cell for cell in cells):
            parts = [cell.partition(_PLUS_MINUS) for cell in cells]
            columns.append([title, *(estimate for estimate, _, _ in parts)])
            columns.append([f"{title} ±", *(spread for _, _, spread in parts)])
        else:
            columns.append([title, *cells])
    save_rows(list(zip(*columns, strict=True)), path)


def csv_line(cells: Sequence[str]) -> str:
    """Return cells as one line of CSV, without a line end."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(cells)  # so that either kind of line end in a cell is quoted
    return line.getvalue().removesuffix("\r\n")


def _format_text(rows: Rows) -> str:
    """Return a table as aligned plain text."""
    return "".join("  ".join(row).rstrip() + "\n" for row in _aligned(rows, escape=str))


def _format_csv(rows: Rows) -> str:
    """Return a table as CSV, in which a spreadsheet takes no cell for a formula."""
    return "".join(csv_line([spreadsheet_safe(cell) for cell in row]) + "\n" for row in rows)


def _format_markdown(rows: Rows) -> str:
    """Return a table as Markdown, with the names aligned left and the rest right."""
    header, *body = _aligned(rows, _escape_markdown, min_width=3)
    n_names = _n_name_columns(rows)
    all_dashes = ["-" * (_display_width(cell) - 1) for cell in header]
    rule = [f":{dashes}" if index < n_names else f"{dashes}:" for index, dashes in enumerate(all_dashes)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def _format_latex(rows: Rows) -> str:
    """Return a table as a LaTeX `tabular` that compiles under every engine, with no package."""
    header, *body = (" & ".join(row) + r" \\" for row in _aligned(rows, _escape_latex))
    alignment = ("l" * _n_name_columns(rows)).ljust(len(rows[0]), "r")
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    table = "\n".join(lines) + "\n"
    return f"{_FALLBACK_DEFINITION}%\n{table}" if _FALLBACK_MACRO in table else table


FORMATS: dict[str, Callable[[Rows], str]] = {
    "text": _format_text,
    "csv": _format_csv,
    "markdown": _format_markdown,
    "latex": _format_latex,
}


def _aligned(rows: Rows, escape: Callable[[str], str], min_width: int = 0) -> list[list[str]]:
    """Return the cells escaped, on one line each, and padded: the names to the left, and the rest to the right."""
    cells = [[escape(_SPACE_OR_CONTROL.sub(" ", cell)) for cell in row] for row in rows]
    widths = [max(min_width, *(_display_width(cell) for cell in column)) for column in zip(*cells, strict=True)]
    n_names = _n_name_columns(rows)
    for row in cells:
        for index, cell in enumerate(row):
            padding = " " * (widths[index] - _display_width(cell))
            row[index] = cell + padding if index < n_names else padding + cell
    return cells


def _n_name_columns(rows: Rows) -> int:
    """Return how many columns hold names: the first, and those next to it in which every cell starts with a letter."""
    _, *columns = zip(*rows, strict=True)
    of_words = takewhile(lambda column: all(cell[:1].isalpha() for cell in column), columns)
    return 1 + len(list(of_words))


def _display_width(text: str) -> int:
    """Return how many of a terminal's columns a text takes."""
    characters = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in characters)


def _escape_markdown(text: str) -> str:
    """Return a text with a backslash before each character that Markdown would interpret."""
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


# Escaping for LaTeX

# Under pdfLaTeX, a character that the document has not set up is an error. This macro takes the character and a
# stand-in, and prints the stand-in in that case.
_FALLBACK_MACRO = r"\csvizletter"
_FALLBACK_DEFINITION = (
    rf"\providecommand{{{_FALLBACK_MACRO}}}[2]{{\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else#2\fi\fi}"
)

# Each word is a character, followed by the name of its command in mathematics mode.
_GREEK_COMMANDS = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho ςvarsigma "
    "σsigma τtau υupsilon φvarphi χchi ψpsi ωomega "
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega"
)
_SIGN_COMMANDS = (
    "×times ±pm ∓mp ≤leq ≥geq ⩽leq ⩾geq ≠neq ≈approx ≡equiv ∼sim ≪ll ≫gg ∞infty ∈in ∉notin ∑sum √surd ∂partial ∆Delta "
    "∩cap ∪cup ∅emptyset →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow ↓downarrow ⇒Rightarrow ′prime"
)
_LATEX_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{word[0]: rf"$\{word[1:]}$" for word in f"{_GREEK_COMMANDS} {_SIGN_COMMANDS}".split()},
    # These Greek capitals have no commands, since they look like Latin ones.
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
_CURRENCY_CODES = {"₹": "INR", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₴": "UAH", "₸": "KZT", "₿": "BTC"}
_ALWAYS_SET_UP = re.compile(r"[ -~¡-ÿ€]|(?![ĦħĸĿŀŉŦŧ])[Ā-ž]")


def _escape_latex(text: str) -> str:
    """Return a text as LaTeX. If that uses `_FALLBACK_MACRO`, the macro's definition must come before it."""
    # Hyphens in a row would be joined into a dash, so an empty group goes between them.
    pieces = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", text))
    return "{}".join("".join(_latex_character(character) for character in piece) for piece in pieces)


def _latex_character(character: str) -> str:
    """Return one character as LaTeX, with a stand-in for it if a document may not be able to print it."""
    if _is_printable_in_latex(character):
        return _LATEX_ESCAPES.get(character, character)
    unaccented = [part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part)]
    if unaccented and all(_is_printable_in_latex(part) for part in unaccented):
        stand_in = "".join(_latex_character(part) for part in unaccented)
    else:
        stand_in = _CURRENCY_CODES.get(character, f"(U+{ord(character):04X})")
    if unicodedata.category(character).startswith("C"):  # a control, format or unassigned character
        return stand_in
    return f"{_FALLBACK_MACRO}{{{character}}}{{{stand_in}}}"


def _is_printable_in_latex(character: str) -> bool:
    """Return whether every LaTeX document can print a character, as it is or by its escape."""
    return character in _LATEX_ESCAPES or _ALWAYS_SET_UP.fullmatch(character) is not None
