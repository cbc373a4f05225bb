"""LIBSVM: a label, then `index:value` for each feature that is not zero."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice

import numpy as np

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COLUMNS
from csviz.common.progress import checkpoint
from csviz.common.text import exact_number, shortened
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.input_file import InputFile, Lines
from csviz.readers.formats.table import BATCH_CELLS, Batch, Declared, Format, Row, Table, Texts

_LINE = re.compile(r"(\d++(,\d++)++(?=\s)|[^\s:,;]++)(\s++qid:\d++)?(\s++\d++:[^\s:,;]++)*+\s*+")
_NO_LABEL = re.compile(r"\d++:[^\s:,;]++(\s++\d++:[^\s:,;]++)*+")
_INDEX = re.compile(r"\s([0-9]+):")
_COMMENT = re.compile(r"#[^\r\n]*")

_Sparse = tuple[int, str, dict[int, float]]  # line, label, features


def _is_libsvm(file: InputFile) -> bool:
    lines = [bare for line in file.first_lines[:50] if (bare := line.partition("#")[0].strip())]
    lines = [line for line in lines if not _NO_LABEL.fullmatch(line)] or lines
    matching = [line for line in lines if _LINE.fullmatch(line)]
    return any(":" in line for line in matching) and len(matching) > len(lines) / 2 and matching[0] == lines[0]


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    indices = _index_range(file)
    with file.lines() as lines:
        rows = _rows(lines, indices)
        start = list(islice(rows, 50))
        head = [
            Row(line, [label, *(exact_number(values.get(index, 0)) for index in indices)])
            for line, label, values in start
        ]
        yield Table(
            ["label", *(f"feature {index}" for index in indices)],
            head,
            lambda numeric: _batches(chain(start, rows), indices, numeric),
            lines.share_read,
            lines.notes,
            declared={0: Declared("category", "label")} | dict.fromkeys(range(1, len(indices) + 1), Declared("number")),
            omits_zeros=True,
            most_rows=file.scan.line_count,
        )


def _index_range(file: InputFile) -> range:
    first, last = 1, 1
    with file.lines() as lines:
        while text := lines.read_block(1 << 19):
            checkpoint()
            for index in set(_INDEX.findall(_COMMENT.sub("", text))):
                if len(index) > 9 or int(index) >= MAX_COLUMNS:
                    raise InputError(
                        f"{file.name} has a feature numbered {shortened(index, 20)}, and the limit is "
                        f"{MAX_COLUMNS:,} columns. Save fewer features."
                    )
                first, last = min(first, int(index)), max(last, int(index))
    return range(first, last + 1)


def _rows(lines: Lines, indices: range) -> Iterator[_Sparse]:
    for line in lines:
        if not (words := line.partition("#")[0].split()):
            continue
        if re.fullmatch(r"\d++(,\d++)++", words[0]):
            raise InputError(
                f"{lines.notes.at(lines.number)} has the labels {shortened(words[0], 30)}, so this is multilabel "
                "LIBSVM. csviz needs one class a row."
            )
        values: dict[int, float] = {}
        for word in words if ":" in words[0] else words[1:]:
            index, _, value = word.partition(":")
            try:
                if index == "qid":
                    continue
                if int(index) in values or int(index) not in indices:
                    raise ValueError(index)
                values[int(index)] = np.nan if value == "?" else float(value)
            except ValueError:
                raise InputError(
                    f"{lines.notes.at(lines.number)}: {shortened(word, 30)!r} is not a new index and a number, "
                    "such as 3:0.5. Correct it or remove it."
                ) from None
        yield lines.number, "" if ":" in words[0] else words[0], values


def _batches(rows: Iterator[_Sparse], indices: range, numeric: Collection[int]) -> Iterator[Batch]:
    while some := list(islice(rows, max(500, BATCH_CELLS // len(indices)))):
        lines, labels, features = zip(*some, strict=True)
        dense = np.zeros((indices.stop, len(some)))
        for row, values in enumerate(features):
            dense[list(values), row] = list(values.values())
        columns = (v if at in numeric else Texts.of_numbers(v) for at, v in enumerate(dense[indices.start :], 1))
        yield Batch(np.array(lines), [Texts.of(labels), *columns])


FORMAT = Format((".libsvm", ".svm", ".svmlight"), _is_libsvm, _open)
