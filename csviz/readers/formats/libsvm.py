"""Reading LIBSVM's sparse format, in which a line is a label and then `index:value` for each non-zero feature."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COLUMNS
from csviz.common.progress import checkpoint
from csviz.common.text import exact_number, shortened
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.input_file import InputFile, Lines
from csviz.readers.formats.table import BATCH_CELLS, Batch, ColumnDeclaration, Format, Row, Table
from csviz.runtime.reading.columns import Texts

_LABELLED_LINE = re.compile(r"(\d++(,\d++)++(?=\s)|[^\s:,;]++)(\s++qid:\d++)?(\s++\d++:[^\s:,;]++)*+\s*+")
_UNLABELLED_LINE = re.compile(r"\d++:[^\s:,;]++(\s++\d++:[^\s:,;]++)*+")
_SEVERAL_LABELS = re.compile(r"\d++(,\d++)++")
_INDEX = re.compile(r"\s([0-9]+):")
_COMMENT = re.compile(r"#[^\r\n]*")
_BLOCK_SIZE = 1 << 19  # characters
_HEAD_ROWS = 50
_MIN_BATCH_ROWS = 500


class _SparseRow(NamedTuple):
    """One line of the file."""

    line: int
    label: str  # empty if the line has none
    values: dict[int, float]  # by feature index


def _is_libsvm(file: InputFile) -> bool:
    """Return whether the first line, and most of the first lines, are in this format."""
    lines = [line.partition("#")[0].strip() for line in file.first_lines[:_HEAD_ROWS]]
    lines = [line for line in lines if line]
    lines = [line for line in lines if not _UNLABELLED_LINE.fullmatch(line)] or lines
    matching = [line for line in lines if _LABELLED_LINE.fullmatch(line)]
    return any(":" in line for line in matching) and len(matching) > len(lines) / 2 and matching[0] == lines[0]


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open a LIBSVM file as a dense table, with the label first."""
    indices = _find_index_range(file)
    declared = dict.fromkeys(range(len(indices) + 1), ColumnDeclaration("number"))
    declared[0] = ColumnDeclaration("category", "label")
    with file.lines() as lines:
        rows = _read_rows(lines, indices)
        top_rows = list(islice(rows, _HEAD_ROWS))
        head = []
        for row in top_rows:
            features = [exact_number(row.values.get(index, 0)) for index in indices]
            head.append(Row(row.line, [row.label, *features]))
        yield Table(
            header=["label", *(f"feature {index}" for index in indices)],
            head=head,
            batches=lambda numeric: _dense_batches(chain(top_rows, rows), indices, numeric),
            fraction_read=lines.fraction_read,
            notes=lines.notes,
            declared=declared,
            omits_zeros=True,
            max_rows=file.scan.line_count,
        )


def _find_index_range(file: InputFile) -> range:
    """Return the feature indices, from 1 (or 0 if the file uses it) to the largest in the whole file."""
    first = 1
    last = 1
    with file.lines() as lines:
        while text := lines.read_block(_BLOCK_SIZE):
            checkpoint()
            for index in set(_INDEX.findall(_COMMENT.sub("", text))):
                if len(index) > 9 or int(index) >= MAX_COLUMNS:
                    raise InputError(
                        f"{file.name} has a feature numbered {shortened(index, 20)}, and the limit is "
                        f"{MAX_COLUMNS:,} columns. Save fewer features."
                    )
                first = min(first, int(index))
                last = max(last, int(index))
    return range(first, last + 1)


def _read_rows(lines: Lines, indices: range) -> Iterator[_SparseRow]:
    """Yield a row for each line that is not blank or a comment."""
    for line in lines:
        words = line.partition("#")[0].split()
        if not words:
            continue
        if _SEVERAL_LABELS.fullmatch(words[0]):
            raise InputError(
                f"{lines.notes.locate(lines.number)} has the labels {shortened(words[0], 30)}, so this is multilabel "
                "LIBSVM. csviz needs one class a row."
            )
        label = "" if ":" in words[0] else words.pop(0)
        yield _SparseRow(lines.number, label, _parse_features(words, indices, lines))


def _parse_features(words: list[str], indices: range, lines: Lines) -> dict[int, float]:
    """Return the values of a line's `index:value` words by index. A query id is skipped."""
    values: dict[int, float] = {}
    for word in words:
        index_text, _, value_text = word.partition(":")
        if index_text == "qid":
            continue
        try:
            index = int(index_text)
            if index in values or index not in indices:
                raise ValueError(index)
            values[index] = np.nan if value_text == "?" else float(value_text)
        except ValueError:
            raise InputError(
                f"{lines.notes.locate(lines.number)}: {shortened(word, 30)!r} is not a new index and a number, "
                "such as 3:0.5. Correct it or remove it."
            ) from None
    return values


def _dense_batches(rows: Iterator[_SparseRow], indices: range, numeric: Collection[int]) -> Iterator[Batch]:
    """Yield the rows in batches, with zeros filled in. The columns that are not in `numeric` come as text."""
    batch_size = max(_MIN_BATCH_ROWS, BATCH_CELLS // len(indices))
    while batch_rows := list(islice(rows, batch_size)):
        dense = np.zeros((indices.stop, len(batch_rows)))
        for position, row in enumerate(batch_rows):
            dense[list(row.values), position] = list(row.values.values())
        columns: list[Floats | Texts] = [Texts.of([row.label for row in batch_rows])]
        for position, values in enumerate(dense[indices.start :], 1):
            columns.append(values if position in numeric else Texts.of_numbers(values))
        yield Batch(np.array([row.line for row in batch_rows]), columns)


FORMAT = Format(suffixes=(".libsvm", ".svm", ".svmlight"), recognises=_is_libsvm, open=_open)
