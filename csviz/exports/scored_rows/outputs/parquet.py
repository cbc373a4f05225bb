"""Scored rows as Parquet: the model's numeric columns and the added numbers as doubles, and all else as text."""

from typing import Any

import numpy as np
import pyarrow as pa

from csviz.common.arrays import Floats
from csviz.exports.scored_rows.outputs.writer import Columns, Writer
from csviz.readers.cells import read_numbers
from csviz.readers.formats.table import Texts


class ParquetWriter(Writer):
    _file: Any = None

    def begin(self, header: list[str]) -> None:
        self._names: list[str] = []
        for position, name in enumerate(header, 1):  # readers need a different name for every column
            self._names.append(name if name and name not in self._names else f"{name} (column {position})".lstrip())

    def write(self, columns: Columns) -> None:
        from pyarrow import parquet

        table = pa.table([self._array(*column) for column in enumerate(columns)], names=self._names)
        self._file = self._file or parquet.ParquetWriter(self.stream, table.schema)
        self._file.write_table(table)

    def finish(self) -> list[str]:
        self.close()
        return []

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _array(self, position: int, column: Floats | Texts) -> Any:
        if not isinstance(column, Texts):
            return pa.array(column, mask=np.isnan(column))
        if position in self.layout.numbers:
            return self._array(position, read_numbers(column.distinct, self.layout.decimal)[column.codes])
        return pa.array([text or None for text in column.distinct], pa.string()).take(column.codes)
