"""Reading Apache Parquet with pyarrow, from one file or from a folder of parts."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.max_sizes import MAX_FILE_BYTES
from csviz.common.progress import checkpoint
from csviz.common.text import listed
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.containers import PARQUET_MAGIC, enclosing_table, find_parquet_parts, partition_values
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.table import BATCH_CELLS, Batch, ColumnDeclaration, Format, Row, Table, check_width
from csviz.runtime.reading.columns import Texts

# Text, bytes and lists may unpack to this much, and to this many times the file's size besides, as gzip can.
_FREE_BYTES = 2**26
_MAX_COMPRESSION_RATIO = 1000
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MIN_BATCH_ROWS = 30
_MAX_HEAD_ROWS = 1000
_INDEX = ColumnDeclaration(role="ignored", reason="it is the table's index, and so an id")


def is_parquet(file: InputFile) -> bool:
    """Return whether a file starts as Parquet does, or is a folder of parts."""
    return bool(file.parts) or (file.path is not None and file.start.startswith(PARQUET_MAGIC + b"\x15"))


def pandas_types(path: PathLike) -> dict[str, Any]:
    """Return the type that `pandas.read_parquet` gives each column, or nothing if `path` is not Parquet."""
    import pyarrow as pa
    from pyarrow.parquet import read_schema

    try:
        first_part = find_parquet_parts(Path(path))[0] if Path(path).is_dir() else path
        return dict(read_schema(first_part).empty_table().to_pandas().dtypes)
    except (pa.ArrowException, OSError):
        return {}


@dataclass(frozen=True)
class _Part:
    """One Parquet file, with the columns that are not stored among its own."""

    path: Path
    name: str  # for messages
    schema: Any
    metadata: Any
    partition: dict[str, str]  # the values that its folders stand for
    range_index: dict[str, range]  # pandas stores a named RangeIndex as only its start, stop and step

    @classmethod
    def read(cls, path: Path, file: InputFile) -> _Part:
        """Read the footer of `path`, which is `file` or one of its parts."""
        from pyarrow.parquet import ParquetFile

        assert file.path is not None
        name = f"{file.name}/{path.relative_to(file.path).as_posix()}" if file.parts else file.name
        with _reporting_damage(name), ParquetFile(path) as source:
            schema = source.schema_arrow
            metadata = source.metadata
            partition = partition_values(path, file.path) if file.parts else {}
            partition = {column: value for column, value in partition.items() if column not in schema.names}
            return cls(path, name, schema, metadata, partition, _range_index(schema, metadata.num_rows))

    @property
    def names(self) -> list[str]:
        """Return the names of all the columns, with the stored ones first."""
        return [*self.schema.names, *self.partition, *self.range_index]

    def chunks(self) -> Iterator[tuple[int, int, Any]]:
        """Yield the row group, the position among the leaf columns, and the metadata of each column chunk."""
        for group in range(self.metadata.num_row_groups):
            row_group = self.metadata.row_group(group)
            for leaf in range(row_group.num_columns):
                yield group, leaf, row_group.column(leaf)

    def batches(self, header: Sequence[str], n_rows: int, numeric: Collection[int]) -> Iterator[list[Floats | Texts]]:
        """Yield the columns in the order of `header`, `n_rows` at a time. Those among `numeric` may come as numbers."""
        from pyarrow.parquet import ParquetFile

        # As dictionaries, a long text that many rows repeat is held once.
        leaves = [self.metadata.schema.column(leaf) for leaf in range(self.metadata.num_columns)]
        dense = {leaf for _, leaf, chunk in self.chunks() if _is_read_densely(chunk, leaves[leaf])}
        as_dictionaries = [leaf for leaf, column in enumerate(leaves) if _is_flat_text(column) and leaf not in dense]
        order = range(len(header)) if self.names == header else [self.names.index(name) for name in header]
        wanted_as_numbers = {order[position] for position in numeric}
        frequencies = _period_frequencies(self.schema)
        start = 0
        with (
            _reporting_damage(self.name),
            ParquetFile(self.path, metadata=self.metadata, read_dictionary=as_dictionaries) as source,
        ):
            for batch in filter(len, source.iter_batches(n_rows, use_threads=False)):
                checkpoint()
                columns = []
                for position, (name, cells) in enumerate(zip(batch.schema.names, batch.columns, strict=True)):
                    columns.append(_convert_column(cells, frequencies.get(name), position in wanted_as_numbers))
                columns += [Texts(np.zeros(len(batch), dtype=np.intp), [value]) for value in self.partition.values()]
                for numbers in self.range_index.values():
                    columns.append(Texts.of([str(number) for number in numbers[start : start + len(batch)]]))
                start += len(batch)
                yield [columns[position] for position in order]


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open a Parquet file, or a folder of parts, as one table."""
    assert file.path is not None
    parts = [_Part.read(path, file) for path in file.parts or [file.path]]
    parts = [part for part in parts if part.metadata.num_rows] or parts[:1]
    header = parts[0].names
    check_width(len(header), file.name)
    if not header:
        raise InputError(f"{file.name} is empty.")
    _check_same_columns(parts)
    _check_unpacked_size(parts, file)
    with _reporting_damage(file.name):
        declared = _declared_columns(parts[0])
    total_rows = sum(part.metadata.num_rows for part in parts)
    rows_read = 0

    def columns_by_batch(n_cells: int, numeric: Collection[int]) -> Iterator[list[Floats | Texts]]:
        """Yield the columns of all the parts, about `n_cells` at a time."""
        n_rows = max(_MIN_BATCH_ROWS, n_cells // len(header))
        return chain.from_iterable(part.batches(header, n_rows, numeric) for part in parts)

    def batches(numeric: Collection[int]) -> Iterator[Batch]:
        """Yield all the rows, numbered from 1."""
        nonlocal rows_read
        n_cells = 5 * BATCH_CELLS
        if file.max_cells:
            n_cells = min(n_cells, file.max_cells)
        for columns in columns_by_batch(n_cells, numeric):
            lines = rows_read + np.arange(len(columns[0])) + 1
            rows_read += len(lines)
            yield Batch(lines, columns)

    def text_rows(n_cells: int) -> Iterator[tuple[str, ...]]:
        """Yield each row's cells as text."""
        for columns in columns_by_batch(n_cells, ()):
            yield from zip(*(column.cells() for column in columns if isinstance(column, Texts)), strict=True)

    head_cells = min(BATCH_CELLS, _MAX_HEAD_ROWS * len(header))
    head = islice(text_rows(head_cells), max(_MIN_BATCH_ROWS, head_cells // len(header)))
    text_columns = [position for position, field in enumerate(parts[0].schema) if _holds_text(field.type)]
    yield Table(
        header=header,
        head=[Row(number, list(cells)) for number, cells in enumerate(head, 1)],
        batches=batches,
        fraction_read=lambda: rows_read / max(1, total_rows),
        notes=_make_notes(file, parts[0]),
        declared=declared,
        max_rows=total_rows,
        text_columns=frozenset(text_columns),
    )


def _make_notes(file: InputFile, first: _Part) -> Notes:
    """Return the notes on what was read, and in which unit."""
    from pyarrow import types

    notes = Notes(file.name, "row")
    if len(file.parts) > 1:
        notes.add(f"Read the {len(file.parts):,} Parquet files in {file.name} as one table.")
    elif not file.parts and enclosing_table(first.path) != first.path:
        notes.add(
            f"{file.name} is one part of a table. To read all of it, give the folder {enclosing_table(first.path)}."
        )
    durations = [field.name for field in first.schema if types.is_duration(field.type)]
    if durations:
        notes.add(f"The durations in {listed(durations)} were read as seconds.")
    return notes


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    """Report a file that pyarrow cannot read, or whose pandas metadata is malformed, as bad input."""
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise InputError(f"Could not read {name} as Parquet: {str(error).strip().rstrip('.')}.") from None


def _check_same_columns(parts: Sequence[_Part]) -> None:
    """Raise `InputError` unless all the parts have the same columns, in any order."""
    first = parts[0]
    for part in parts[1:]:
        if sorted(part.names) != sorted(first.names):
            different = sorted(set(part.names) ^ set(first.names)) or part.names
            raise InputError(
                f"{first.name} and {part.name} differ in the column {listed(different)}, so they are not parts of one "
                "table. Open one file, or move the other out of the folder."
            )


def _check_unpacked_size(parts: Sequence[_Part], file: InputFile) -> None:
    """Refuse a table whose values would take too much memory. A few bytes of Parquet can repeat a value without end."""

    def check(size: int, limit: int) -> None:
        """Raise `InputError` if `size` bytes exceed `limit`."""
        if size > limit:
            raise InputError(
                f"{file.name} would unpack to over {limit / 2**20:,.0f} MB, which is too much for its size. "
                "Save fewer rows, or leave out the columns of long texts, bytes or lists."
            )

    check(sum(chunk.total_uncompressed_size for part in parts for _, _, chunk in part.chunks()), MAX_FILE_BYTES)
    limit = min(MAX_FILE_BYTES, _FREE_BYTES + _MAX_COMPRESSION_RATIO * file.size)
    total = 0
    for part in parts:
        with _reporting_damage(part.name):
            for group, leaf, chunk in part.chunks():
                for size in _value_sizes(part, group, leaf, chunk, limit):
                    checkpoint()
                    total += size
                    check(total, limit)


def _value_sizes(part: _Part, group: int, leaf: int, chunk: Any, limit: int) -> Iterator[int]:
    """Yield sizes in bytes that add up to a column chunk's values, before it takes more than `limit` to find them.

    Plain columns of numbers count as nothing, since the limit on cells covers them.
    """
    from pyarrow.parquet import ParquetFile

    column = part.metadata.schema.column(leaf)
    if column.max_repetition_level > 0:
        yield 8 * chunk.num_values
    if column.physical_type == "FIXED_LEN_BYTE_ARRAY" and column.length > 16:  # longer than a decimal or a UUID
        yield column.length * chunk.num_values
    if column.physical_type != "BYTE_ARRAY":
        return
    yield chunk.total_uncompressed_size
    if not any("DICTIONARY" in encoding or encoding == "DELTA_BYTE_ARRAY" for encoding in chunk.encodings):
        return  # every value is stored in full
    is_dense = _is_read_densely(chunk, column)
    n_rows = BATCH_CELLS
    if is_dense:  # no value is longer than its chunk, so this many rows stay within the limit
        n_rows = int(np.clip(limit // max(1, chunk.total_uncompressed_size), 1, BATCH_CELLS))
    with ParquetFile(part.path, metadata=part.metadata, read_dictionary=[] if is_dense else [leaf]) as source:
        for batch in source.iter_batches(n_rows, [group], [column.path], use_threads=False):
            yield sum(map(_decoded_size, batch.columns))


def _decoded_size(cells: Any) -> int:
    """Return the bytes that an Arrow array would take with every dictionary value written out."""
    from pyarrow import compute, types

    if types.is_dictionary(cells.type):
        return compute.binary_length(cells.dictionary).take(cells.indices).sum().as_py() or 0
    if types.is_struct(cells.type):
        return sum(map(_decoded_size, cells.flatten()))
    return _decoded_size(cells.values) if types.is_nested(cells.type) else cells.nbytes


def _is_read_densely(chunk: Any, column: Any) -> bool:
    """Return whether pyarrow cannot read this chunk of texts or bytes as a dictionary."""
    return "DELTA_BYTE_ARRAY" in chunk.encodings or column.logical_type.type == "JSON"


def _holds_text(arrow_type: Any) -> bool:
    """Return whether a column's cells are as somebody typed them, so that a number there may have a decimal comma."""
    from pyarrow import types

    if types.is_dictionary(arrow_type):
        return _holds_text(arrow_type.value_type)
    return bool(types.is_string(arrow_type) or types.is_large_string(arrow_type) or types.is_string_view(arrow_type))


def _is_flat_text(column: Any) -> bool:
    """Return whether a leaf column holds texts or bytes, and is not inside a list or a record."""
    return column.physical_type == "BYTE_ARRAY" and column.path == column.name


def _range_index(schema: Any, n_rows: int) -> dict[str, range]:
    """Return pandas' named RangeIndex, by its name, if the file has one that fits its rows."""
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("name") is not None and str(index["name"]) not in schema.names:
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == n_rows:
                return {str(index["name"]): numbers}
    return {}


def _period_frequencies(schema: Any) -> dict[str, str]:
    """Return the frequency of each column of pandas' periods, which are stored as counts from 1970."""
    frequencies = {}
    for field in schema:
        metadata = field.metadata or {}
        if getattr(field.type, "extension_name", None) == "pandas.period":
            frequencies[field.name] = field.type.freq
        elif metadata.get(b"ARROW:extension:name") == b"pandas.period":  # before pandas has registered the type
            frequencies[field.name] = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return frequencies


def _declared_columns(part: _Part) -> dict[int, ColumnDeclaration]:
    """Return what the schema says of each column, by its position."""
    from pyarrow import types

    indexes = (part.schema.pandas_metadata or {}).get("index_columns", [])
    periods = _period_frequencies(part.schema)
    declared = []
    for field in part.schema:
        if types.is_nested(getattr(field.type, "storage_type", field.type)):
            declared.append(ColumnDeclaration(role="ignored", reason="it holds lists or records"))
        elif types.is_timestamp(field.type) or types.is_date(field.type) or field.name in periods:
            declared.append(ColumnDeclaration("date"))
        elif field.name in indexes or field.name.startswith("__index_level_"):
            declared.append(_INDEX)
        elif types.is_dictionary(field.type):
            declared.append(ColumnDeclaration("category", is_exact=True))
        else:
            declared.append(ColumnDeclaration("number" if types.is_duration(field.type) else None))
    declared += [ColumnDeclaration()] * len(part.partition)
    declared += [_INDEX] * len(part.range_index)
    return dict(enumerate(declared))


def _convert_column(cells: Any, frequency: str | None, may_be_numbers: bool) -> Floats | Texts:
    """Return an Arrow array as numbers or as texts. A duration is its seconds, and a period the date of its start."""
    import pyarrow as pa

    if isinstance(cells, pa.ExtensionArray) and (frequency or cells.type.extension_name != "arrow.uuid"):
        cells = cells.storage
    if frequency:
        return _period_starts(cells, frequency)
    if pa.types.is_duration(cells.type):
        ticks = cells.cast("int64").to_numpy(zero_copy_only=False)
        ticks_per_second = _TICKS_PER_SECOND[cells.type.unit]
        # The whole seconds are taken first, since a float cannot hold every count of nanoseconds.
        seconds = ticks // ticks_per_second + ticks % ticks_per_second / ticks_per_second
        return seconds if may_be_numbers else Texts.of_numbers(seconds)
    if may_be_numbers and (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return cells.to_numpy(zero_copy_only=False).astype(float)
    return _to_texts(cells)


def _period_starts(ordinals: Any, frequency: str) -> Texts:
    """Return the date on which each of pandas' periods starts."""
    import pandas as pd

    numbers = _to_texts(ordinals)
    known = [text for text in numbers.distinct if text]
    starts = pd.PeriodIndex.from_ordinals(list(map(int, known)), freq=frequency).start_time
    dates = dict(zip(known, starts.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00"), strict=True))
    distinct = Texts.of([dates.get(text, "") for text in numbers.distinct])
    return Texts(distinct.codes[numbers.codes], distinct.distinct)


def _to_texts(cells: Any) -> Texts:
    """Return an Arrow array of any type as texts. A null is an empty cell."""
    import pyarrow as pa
    from pyarrow import compute

    if not pa.types.is_dictionary(cells.type):
        try:
            written = compute.if_else(cells, "True", "False") if cells.type == pa.bool_() else cells.cast("string")
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and bytes
            return Texts.of(list(map(_format_value, cells.to_pylist())))
        cells = written.dictionary_encode()
    indices = cells.indices.cast("int64").fill_null(-1).to_numpy()
    used_indices, codes = np.unique(indices, return_inverse=True)
    used_values = cells.dictionary.take(pa.array(used_indices, mask=used_indices < 0))
    distinct = Texts.of([_format_value(value) for value in used_values.to_pylist()])
    return Texts(distinct.codes[codes], distinct.distinct)


def _format_value(value: Any) -> str:
    """Return a cell as text. Some writers store their texts as plain bytes."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return "" if value is None else str(value)


FORMAT = Format(suffixes=(".parquet",), recognises=is_parquet, open=_open)
