"""Writing the rows that are listed, in the formats of scored rows."""

from contextlib import closing

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import report
from csviz.data.dataset import Column
from csviz.explain.row_listing import Listing
from csviz.runtime.reading.columns import Texts
from csviz.scoring.writers import Layout, writer_for

_CELLS_AT_ONCE = 500_000


def write_listing(listing: Listing, path: PathLike) -> None:
    """The suffix picks the format."""
    columns, open_writer = listing.columns, writer_for(path)
    numbers = {at: "." for at, column in enumerate(columns) if column.categories is None}
    layout = Layout(len(columns), ",", ".", numbers, set(range(len(columns))) - numbers.keys(), for_spreadsheet=True)
    step = max(1, _CELLS_AT_ONCE // len(columns))
    with atomic_write(path) as stream, closing(open_writer(stream, layout)) as writer:
        writer.begin(_distinct([column.name for column in columns]))
        for start in range(0, len(listing.rows), step):
            report("Writing the rows", start / len(listing.rows))
            writer.write([_cells(column, listing.rows[start : start + step]) for column in columns])
        writer.finish()


def _cells(column: Column, rows: Ints) -> Texts:
    if column.categories is None:
        return Texts.of_numbers(column.values[rows])
    used, codes = np.unique(np.nan_to_num(column.values[rows], nan=-1).astype(np.intp), return_inverse=True)
    return Texts(codes, [column.categories[at] if at >= 0 else "" for at in used])


def _distinct(names: list[str]) -> list[str]:
    """The data may have a column of its own called Cost."""
    return [f"{name} (2)" if name in names[:at] else name for at, name in enumerate(names)]
