"""Writing a listing of a result's rows to a file, in the same formats as scored rows."""

from contextlib import closing

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import report
from csviz.data.dataset import Column
from csviz.explain.row_listing import Listing
from csviz.runtime.reading.columns import Texts
from csviz.scoring.writers import Layout, writer_for

_MAX_CELLS_PER_BLOCK = 500_000


def write_listing(listing: Listing, path: PathLike) -> None:
    """Write the listed rows to `path`, whose suffix picks the format."""
    columns = listing.columns
    layout = Layout(
        n_input_columns=len(columns),
        separator=",",
        decimal=".",
        number_columns={position: "." for position, column in enumerate(columns) if column.categories is None},
        text_columns={position for position, column in enumerate(columns) if column.categories is not None},
        for_spreadsheet=True,
    )
    writer_class = writer_for(path)
    block_size = max(1, _MAX_CELLS_PER_BLOCK // len(columns))
    with atomic_write(path) as stream, closing(writer_class(stream, layout)) as writer:
        writer.begin(_distinct_names([column.name for column in columns]))
        for start in range(0, len(listing.rows), block_size):
            report("Writing the rows", start / len(listing.rows))
            rows = listing.rows[start : start + block_size]
            writer.write([_cells(column, rows) for column in columns])
        writer.finish()


def _cells(column: Column, rows: Ints) -> Texts:
    """Return some rows of a column as text, in which a missing value is empty."""
    values = column.values[rows]
    if column.categories is None:
        return Texts.of_numbers(values)
    used_categories, codes = np.unique(np.nan_to_num(values, nan=-1).astype(np.intp), return_inverse=True)
    return Texts(codes, [column.categories[index] if index >= 0 else "" for index in used_categories])


def _distinct_names(names: list[str]) -> list[str]:
    """Number the second use of a name, since the data may have a column of its own called Cost."""
    return [f"{name} (2)" if name in names[:position] else name for position, name in enumerate(names)]
