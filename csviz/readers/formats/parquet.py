"""Apache Parquet, read by pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.limits import MAX_FILE_BYTES
from csviz.common.progress import checkpoint
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.table import BATCH_CELLS, Batch, Declared, Format, Row, Table, Texts, check_width


def is_parquet(file: InputFile) -> bool:
    return file.path is not None and file.start.startswith(b"PAR1\x15")


def pandas_types(path: PathLike) -> dict[str, Any]:
    """Return the type that `pandas.read_parquet` gives each column, or nothing if `path` is not a Parquet file."""
    import pyarrow as pa
    from pyarrow.parquet import read_schema

    try:
        return dict(read_schema(path).empty_table().to_pandas().dtypes)
    except (pa.ArrowException, OSError):
        return {}


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with _refusing_damage(file.name), ParquetFile(file.path) as plain:
        schema, facts = plain.schema_arrow, plain.metadata
        unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    check_width(len(schema), file.name)
    if not len(schema):
        raise InputError(f"{file.name} is empty.")
    if unpacked > MAX_FILE_BYTES:
        raise InputError(f"{file.name} would unpack to {unpacked / 2**20:,.0f} MB, which is too much. Save fewer rows.")
    rows_read = 0

    def parts(cells: int) -> Iterator[Any]:
        # As dictionaries, a long text that many rows repeat is held once.
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        with ParquetFile(file.path, metadata=facts, read_dictionary=texts) as source:
            yield from source.iter_batches(max(30, cells // len(schema)), use_threads=False)

    def batches(numeric: Collection[int]) -> Iterator[Batch]:
        nonlocal rows_read
        with _refusing_damage(file.name):
            for part in filter(len, parts(min(5 * BATCH_CELLS, file.cells_wanted or 5 * BATCH_CELLS))):
                checkpoint()
                rows_read += len(part)
                columns = [_column(cells, position in numeric) for position, cells in enumerate(part.columns)]
                yield Batch(np.arange(rows_read - len(part), rows_read) + 1, columns)

    with _refusing_damage(file.name):
        first = next(parts(min(BATCH_CELLS, 1000 * len(schema))), None)
        cells = [] if first is None else [_texts(column).cells() for column in first.columns]
    yield Table(
        schema.names,
        [Row(number, list(row)) for number, row in enumerate(zip(*cells, strict=True), 1)],
        batches,
        lambda: rows_read / max(1, facts.num_rows),
        Notes(file.name, "row"),
        declared=dict(enumerate(map(_declared, schema))),
        most_rows=facts.num_rows,
    )


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Could not read {name} as Parquet: {str(error).strip().rstrip('.')}.") from None


def _declared(field: Any) -> Declared:
    from pyarrow import types

    if types.is_nested(field.type) or field.name.startswith("__index_level_"):  # the last is pandas' row names
        return Declared(role="ignored")
    if types.is_dictionary(field.type):
        return Declared("category", is_exact=True)
    return Declared("date" if types.is_timestamp(field.type) or types.is_date(field.type) else None)


def _column(cells: Any, may_be_numbers: bool) -> Floats | Texts:
    from pyarrow import types

    if may_be_numbers and (types.is_integer(cells.type) or types.is_floating(cells.type)):
        return cells.to_numpy(zero_copy_only=False).astype(float)
    return _texts(cells)


def _texts(cells: Any) -> Texts:
    import pyarrow as pa
    from pyarrow import compute

    if not pa.types.is_dictionary(cells.type):
        try:
            written = compute.if_else(cells, "True", "False") if cells.type == pa.bool_() else cells.cast("string")
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and bytes
            return Texts.of(["" if cell is None else str(cell) for cell in cells.to_pylist()])
        cells = written.dictionary_encode()
    used, codes = np.unique(cells.indices.cast("int64").fill_null(-1).to_numpy(), return_inverse=True)
    names = cells.dictionary.take(pa.array(used, mask=used < 0)).to_pylist()
    distinct = Texts.of(["" if name is None else str(name) for name in names])
    return Texts(distinct.codes[codes], distinct.distinct)


FORMAT = Format((".parquet",), is_parquet, _open)
