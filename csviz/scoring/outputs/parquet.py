"""Scored rows as Parquet: the model's numeric columns and the added numbers as doubles, and all else as text.

A numeric column in which any cell would be lost as a double, such as `41k`, is written as text instead. That is known
only after the last row, so the rows wait in a temporary file with those columns in both forms.
"""

import tempfile
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.readers.formats.table import Texts
from csviz.runtime.reading.cells import read_numbers
from csviz.scoring.outputs.writer import Columns, Layout, Writer, loses_digits

_SPELLINGS_OF_NULL = frozenset({"", "na", "n/a", "nan", "null"})


class ParquetWriter(Writer):
    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._names: list[str] = []
        self._as_text: set[int] = set()  # the model's numeric columns that hold something else too
        self._waiting = tempfile.TemporaryFile()  # noqa: SIM115
        self._waiting_writer: Any = None

    def begin(self, header: list[str]) -> None:
        for position, name in enumerate(header, 1):  # readers need a different name for every column
            self._names.append(name if name and name not in self._names else f"{name} (column {position})".lstrip())

    def write(self, columns: Columns) -> None:
        arrays = [_array(column) for column in columns]
        arrays += [_array(self._numbers(position, columns[position])) for position in self.layout.numbers]
        batch = pa.record_batch(arrays, names=list(map(str, range(len(arrays)))))
        if self._waiting_writer is None:
            self._waiting_writer = pa.ipc.new_stream(self._waiting, batch.schema)
        self._waiting_writer.write_batch(batch)

    def finish(self) -> list[str]:
        from pyarrow import parquet

        self._waiting_writer.close()
        self._waiting.seek(0)
        chosen = list(range(len(self._names)))
        for as_numbers, position in enumerate(self.layout.numbers, len(self._names)):
            if position not in self._as_text:
                chosen[position] = as_numbers
        batches = pa.ipc.open_stream(self._waiting)
        schema = pa.schema([(name, batches.schema.types[at]) for name, at in zip(self._names, chosen, strict=True)])
        with parquet.ParquetWriter(self.stream, schema) as file:
            for batch in batches:
                checkpoint()
                file.write_batch(pa.record_batch([batch.column(at) for at in chosen], schema=schema))
        return [
            f"{self._names[position]!r} was written as text, since not all of its cells are numbers."
            for position in sorted(self._as_text)
        ]

    def close(self) -> None:
        self._waiting.close()

    def _numbers(self, position: int, cells: Any) -> Floats:
        """Return one of the model's numeric columns as numbers, and note it if that loses any cell."""
        texts = cells.distinct
        numbers = read_numbers(texts, self.layout.numbers[position])
        has_words = any(texts[at].strip().lower() not in _SPELLINGS_OF_NULL for at in np.flatnonzero(np.isnan(numbers)))
        if has_words or any(loses_digits(texts[at]) for at in np.flatnonzero(np.abs(numbers) >= 1e15)):
            self._as_text.add(position)
        return numbers[cells.codes]


def _array(column: Floats | Texts) -> Any:
    """Return a column as an Arrow array, in which an empty cell is null."""
    if isinstance(column, Texts):
        return pa.array([text or None for text in column.distinct], pa.string()).take(column.codes)
    return pa.array(column, mask=np.isnan(column))
