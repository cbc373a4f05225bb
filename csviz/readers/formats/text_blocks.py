"""A regular block of delimited text with every cell kept as written, parsed by pyarrow."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.readers.formats.charsets import count_lines
from csviz.readers.formats.dialect import Dialect
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.layout import Layout
from csviz.readers.formats.table import Row, Texts

_MAY_BE_NO_DATA = r"^[^\pL\pN]*$|^# |^```"  # of a row's first cell


def text_columns(text: str, layout: Layout, dialect: Dialect) -> list[Floats | Texts] | None:
    """The block's columns, if each of its lines is one whole row that `layout` keeps as it is."""
    import pyarrow as pa
    from pyarrow import compute, csv

    if dialect.separator == " " or dialect.padded or not dialect.separator.isascii() or "\0" in text:
        return None
    data, names = text.encode(), [str(position) for position in range(len(layout.header))]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=dialect.separator, quote_char=dialect.quote),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    is_cut_short = len(table) == 0 or table[-1][-1].as_py().endswith(("\r", "\n"))  # inside a quoted cell
    if is_cut_short or len(table) != count_lines(data) + (text[-1] not in "\r\n"):
        return None
    first = table[0]
    doubted = compute.or_(compute.match_substring_regex(first, _MAY_BE_NO_DATA), compute.equal(first, layout.header[0]))
    rows = [Row(layout.first_line, list(cells.values())) for cells in table.filter(doubted).to_pylist()]
    try:
        if list(layout.tidy(rows, Notes(""))) != rows:
            return None
    except InputError:  # it is raised again, with its line, when the block is read row by row
        return None
    encoded = (column.combine_chunks().dictionary_encode() for column in table.columns)
    return [Texts(one.indices.to_numpy().astype(np.intp), one.dictionary.to_numpy(False).tolist()) for one in encoded]
