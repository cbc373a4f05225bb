"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.text import counted, shortened
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.input_file import InputFile, Lines
from csviz.readers.formats.table import BATCH_CELLS, Declared, Format, Row, Table, batches_of, check_width

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})(?=\s*+(?:,|$))|[^,]*+)\s*+(,|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_WEIGHT = re.compile(r"\{\s*+[-+\d.eE]++\s*+\}$")
_ANY_WEIGHT = re.compile(r"\{\s*+[-+\d.eE]++\s*+\}[ \t]*+(%|\r|\n|$)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def _is_arff(file: InputFile) -> bool:
    statements = (line.strip().lower() for line in file.first_lines if line.strip()[:1] not in ("", "%"))
    first = next(statements, None)
    if first is None:  # nothing but comments so far
        return file.suffix == ".arff"
    return re.match(r"@(relation|attribute)(\s|$)", first) is not None


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    with file.lines() as lines:
        names, declared = _attributes(lines)
        has_weights = _has_weights(file, lines.number)
        rows = _rows(lines, tuple(declared), has_weights)
        head = list(islice(rows, BATCH_CELLS // max(100, len(names))))
        # ARFF does not mark the label. Weka takes the last attribute.
        label = next((at for at, name in enumerate(names) if name.lower() == "class"), len(names) - 1)
        if declared[label].values:
            declared[label] = replace(declared[label], role="label")
        if has_weights:
            names.append("row weight")
            declared.append(Declared("number", "weight"))
        yield Table(
            names,
            head,
            lambda numeric: batches_of(chain(head, rows), len(names), numeric),
            lines.share_read,
            lines.notes,
            declared=dict(enumerate(declared)),
            most_rows=file.scan.line_count - lines.number,
        )


def _has_weights(file: InputFile, header_lines: int) -> bool:
    """Return whether any row below the header ends in a weight, such as `{2}`."""
    with file.lines() as lines:
        for _ in islice(lines, header_lines):
            pass
        while text := lines.read_block(1 << 20):
            checkpoint()
            if "{" in text and _ANY_WEIGHT.search(text):
                return True
    return False


def _attributes(lines: Lines) -> tuple[list[str], list[Declared]]:
    names: list[str] = []
    declared: list[Declared] = []
    for line in map(str.strip, lines):
        if line.lower().startswith("@data") and names:
            check_width(len(names), lines.name)
            return names, declared
        if not line or line.lower().startswith(("%", "@relation")):
            continue
        statement = _uncommented(line, _statement([]))
        if "{" in statement and "}" not in statement:  # such as {50%, 75%}, which Weka would want in quotes
            statement = line[: line.find("}") + 1]
        found = _ATTRIBUTE.fullmatch(statement)
        kind = found[2] if found else ""
        if kind.startswith("{") and "}" in kind:
            declared.append(Declared("category", values=tuple(map(_unquoted, _split(kind[1 : kind.rindex("}")])))))
        elif kind.lower().startswith(("numeric", "real", "integer")):
            declared.append(Declared("number"))
        elif kind.lower().startswith("date"):
            declared.append(Declared("date", month_first=kind[4:].lstrip(" \t'\"").startswith("M")))
        elif kind.lower().startswith("string"):
            declared.append(Declared())
        else:
            raise InputError(
                f"{lines.notes.at(lines.number)}: {shortened(line, 50)!r} is not a numeric, nominal, string or "
                "date attribute. Correct it, or save the data as CSV."
            )
        names.append(_unquoted(found[1] if found else ""))
    raise InputError(f"{lines.name} has no @data line after its attributes, so it seems to be cut short.")


def _rows(lines: Lines, declared: tuple[Declared, ...], has_weights: bool) -> Iterator[Row]:
    """Yield the rows of data. With `has_weights`, each ends in its weight, which is 1 unless it is given."""
    zeros = [column.values[0] if column.values else "0" for column in declared]
    statement = _statement([value for column in declared for value in column.values if "%" in value])
    for line in lines:
        if not (line := _uncommented(line, statement)):
            continue
        weight = "1"
        if line.endswith("}") and (braces := _WEIGHT.search(line)) and braces.start():
            weight = braces[0][1:-1].strip()
            line = line[: braces.start()].rstrip().removesuffix(",").rstrip()
        if line.startswith("{") and line.endswith("}"):
            cells = _sparse(line[1:-1], zeros, lines)
        else:
            cells = list(map(_unquoted, _split(line)))
        if len(cells) == len(zeros) + 1 and not cells[-1]:
            cells.pop()
        if len(cells) != len(zeros):
            raise InputError(
                f"{lines.notes.at(lines.number)} has {counted(len(cells), 'value')} for "
                f"{counted(len(zeros), 'attribute')}. Write ? for a missing value, and quote any that holds a comma."
            )
        yield Row(lines.number, [*cells, weight] if has_weights else cells)


def _statement(values: list[str]) -> re.Pattern[str]:
    """A line up to its comment. A quote opens a value only at its start, so the apostrophe in O'Neil does not."""
    whole = "|".join([_QUOTED, *map(re.escape, sorted(values, key=len, reverse=True))])
    return re.compile(rf"(?:(?<![^\s,{{])(?:{whole})|[^%])*+")


def _uncommented(line: str, statement: re.Pattern[str]) -> str:
    found = statement.match(line) if "%" in line else None
    return (found[0] if found else line).strip()


def _sparse(text: str, zeros: list[str], lines: Lines) -> list[str]:
    cells = zeros.copy()
    for entry in filter(None, _split(text, by_spaces=False)):
        found = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if found is None or int(found[1]) >= len(cells):
            raise InputError(
                f"{lines.notes.at(lines.number)}: {shortened(entry, 30)!r} is not an attribute's number, "
                f"from 0 to {len(cells) - 1}, and then a value."
            )
        cells[int(found[1])] = _unquoted(found[2])
    return cells


def _split(text: str, by_spaces: bool = True) -> list[str]:
    if by_spaces and "," not in text:
        return _WORD.findall(text)
    if "'" not in text and '"' not in text:
        return [cell.strip() for cell in text.split(",")]
    cells = []
    for found in _CELL.finditer(text):
        cells.append(found[1].strip())
        if found[2] != ",":
            break
    return cells


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1])


FORMAT = Format((".arff",), _is_arff, _open)
