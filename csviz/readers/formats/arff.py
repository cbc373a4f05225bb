"""Reading Weka's ARFF format, dense or sparse."""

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
from csviz.readers.formats.table import BATCH_CELLS, ColumnDeclaration, Format, Row, Table, check_width, rows_to_batches

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE_AND_COMMA = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})(?=\s*+(?:,|$))|[^,]*+)\s*+(,|$)")
_SPACED_VALUE = re.compile(rf"{_QUOTED}|\S+")
_FINAL_WEIGHT = re.compile(r"\{\s*+[-+\d.eE]++\s*+\}$")
_WEIGHT_ON_ANY_LINE = re.compile(r"\{\s*+[-+\d.eE]++\s*+\}[ \t]*+(%|\r|\n|$)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_BLOCK_SIZE = 1 << 20  # characters


def _is_arff(file: InputFile) -> bool:
    """Return whether the file's first statement is ARFF's."""
    for line in file.first_lines:
        statement = line.strip().lower()
        if statement and not statement.startswith("%"):
            return re.match(r"@(relation|attribute)(\s|$)", statement) is not None
    return file.suffix == ".arff"  # there is nothing but comments so far


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open an ARFF file as a table. If any row has a weight, the weights are one more column."""
    with file.lines() as lines:
        names, declared = _read_attributes(lines)
        has_weights = _has_weights(file, lines.number)
        rows = _read_rows(lines, tuple(declared), has_weights)
        head = list(islice(rows, BATCH_CELLS // max(100, len(names))))

        # ARFF does not mark the label. Weka takes the last attribute.
        lower_names = [name.lower() for name in names]
        label = lower_names.index("class") if "class" in lower_names else len(names) - 1
        if declared[label].values:
            declared[label] = replace(declared[label], role="label")
        if has_weights:
            names.append("row weight")
            declared.append(ColumnDeclaration("number", "weight"))
        yield Table(
            header=names,
            head=head,
            batches=lambda numeric: rows_to_batches(chain(head, rows), len(names), numeric),
            fraction_read=lines.fraction_read,
            notes=lines.notes,
            declared=dict(enumerate(declared)),
            max_rows=file.scan.line_count - lines.number,
        )


def _has_weights(file: InputFile, n_header_lines: int) -> bool:
    """Return whether any row below the header ends in a weight, such as `{2}`."""
    with file.lines() as lines:
        for _ in range(n_header_lines):
            next(lines)
        while text := lines.read_block(_BLOCK_SIZE):
            checkpoint()
            if "{" in text and _WEIGHT_ON_ANY_LINE.search(text):
                return True
    return False


def _read_attributes(lines: Lines) -> tuple[list[str], list[ColumnDeclaration]]:
    """Read the header up to `@data`, and return the attributes' names and types."""
    names: list[str] = []
    declared: list[ColumnDeclaration] = []
    statement_pattern = _compile_statement_pattern([])
    for line in map(str.strip, lines):
        if line.lower().startswith("@data") and names:
            check_width(len(names), lines.name)
            return names, declared
        if not line or line.lower().startswith(("%", "@relation")):
            continue
        statement = _strip_comment(line, statement_pattern)
        if "{" in statement and "}" not in statement:  # such as {50%, 75%}, which Weka would want in quotes
            statement = line[: line.find("}") + 1]
        attribute = _ATTRIBUTE.fullmatch(statement)
        column = _parse_type(attribute[2]) if attribute else None
        if attribute is None or column is None:
            raise InputError(
                f"{lines.notes.locate(lines.number)}: {shortened(line, 50)!r} is not a numeric, nominal, string or "
                "date attribute. Correct it, or save the data as CSV."
            )
        names.append(_unquote(attribute[1]))
        declared.append(column)
    raise InputError(f"{lines.name} has no @data line after its attributes, so it seems to be cut short.")


def _parse_type(text: str) -> ColumnDeclaration | None:
    """Return what an attribute's type declares, or None if the type is not supported."""
    if text.startswith("{") and "}" in text:
        values = _split_values(text[1 : text.rindex("}")])
        return ColumnDeclaration("category", values=tuple(map(_unquote, values)))
    if text.lower().startswith(("numeric", "real", "integer")):
        return ColumnDeclaration("number")
    if text.lower().startswith("date"):
        date_format = text[len("date") :].lstrip(" \t'\"")
        return ColumnDeclaration("date", month_first=date_format.startswith("M"))
    return ColumnDeclaration() if text.lower().startswith("string") else None


def _read_rows(lines: Lines, declared: tuple[ColumnDeclaration, ...], has_weights: bool) -> Iterator[Row]:
    """Yield the rows of data. With `has_weights`, each ends in its weight, which is 1 unless it is given."""
    sparse_defaults = [column.values[0] if column.values else "0" for column in declared]
    values_with_percent = [value for column in declared for value in column.values if "%" in value]
    statement_pattern = _compile_statement_pattern(values_with_percent)
    for line in lines:
        statement = _strip_comment(line, statement_pattern)
        if not statement:
            continue
        statement, weight = _split_off_weight(statement)
        if statement.startswith("{") and statement.endswith("}"):
            cells = _parse_sparse_row(statement[1:-1], sparse_defaults, lines)
        else:
            cells = list(map(_unquote, _split_values(statement)))
        if len(cells) == len(declared) + 1 and not cells[-1]:  # a comma at the end
            cells.pop()
        if len(cells) != len(declared):
            raise InputError(
                f"{lines.notes.locate(lines.number)} has {counted(len(cells), 'value')} for "
                f"{counted(len(declared), 'attribute')}. Write ? for a missing value, and quote any that holds a comma."
            )
        yield Row(lines.number, [*cells, weight] if has_weights else cells)


def _split_off_weight(statement: str) -> tuple[str, str]:
    """Return a row without its weight, and the weight, which is "1" if the row has none."""
    weight = _FINAL_WEIGHT.search(statement) if statement.endswith("}") else None
    if weight is None or weight.start() == 0:
        return statement, "1"
    values = statement[: weight.start()].rstrip().removesuffix(",").rstrip()
    return values, weight[0][1:-1].strip()


def _compile_statement_pattern(bare_values: list[str]) -> re.Pattern[str]:
    """Return a pattern for a line up to its comment. A `%` inside quotes or one of `bare_values` starts none.

    A quote opens a value only at its start, so the apostrophe in O'Neil does not.
    """
    longest_first = sorted(bare_values, key=len, reverse=True)
    whole_value = "|".join([_QUOTED, *map(re.escape, longest_first)])
    return re.compile(rf"(?:(?<![^\s,{{])(?:{whole_value})|[^%])*+")


def _strip_comment(line: str, statement_pattern: re.Pattern[str]) -> str:
    """Return a line without its comment and the spaces round it."""
    statement = statement_pattern.match(line) if "%" in line else None
    return (statement[0] if statement else line).strip()


def _parse_sparse_row(text: str, defaults: list[str], lines: Lines) -> list[str]:
    """Return all the cells of a row that lists only some, as in `0 red, 3 1.5`."""
    cells = defaults.copy()
    for entry in filter(None, _split_values(text, allow_spaces=False)):
        index_and_value = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if index_and_value is None or int(index_and_value[1]) >= len(cells):
            raise InputError(
                f"{lines.notes.locate(lines.number)}: {shortened(entry, 30)!r} is not an attribute's number, "
                f"from 0 to {len(cells) - 1}, and then a value."
            )
        cells[int(index_and_value[1])] = _unquote(index_and_value[2])
    return cells


def _split_values(text: str, allow_spaces: bool = True) -> list[str]:
    """Return the values between commas, with their quotes. With `allow_spaces`, spaces serve if there is no comma."""
    if allow_spaces and "," not in text:
        return _SPACED_VALUE.findall(text)
    if "'" not in text and '"' not in text:
        return [value.strip() for value in text.split(",")]
    values = []
    for match in _VALUE_AND_COMMA.finditer(text):
        values.append(match[1].strip())
        if match[2] != ",":
            break
    return values


def _unquote(text: str) -> str:
    """Return a value without its quotes and backslash escapes."""
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])


FORMAT = Format(suffixes=(".arff",), recognises=_is_arff, open=_open)
