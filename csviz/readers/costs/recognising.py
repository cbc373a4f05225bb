"""Telling a cost table from a data file, for a file that is opened without saying which it is."""

from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import Dataset
from csviz.readers.costs.formats import read_grid
from csviz.readers.formats.input_file import InputFile
from csviz.runtime.reading.cells import is_number, match_names

_MAX_RECOGNISED_BYTES = 1_000_000  # a larger file is taken for data without a look


def is_cost_file(path: PathLike, dataset: Dataset) -> bool:
    """Return whether a file is a cost table rather than data.

    It is if two of three signs hold: the same names down and across, the data's classes, and a corner that names a
    side. In place of the same names, one side may have only words that are not classes, as actions with their own names
    do. Such a table may still not suit the data. `read_costs` then says why.
    """
    if Path(path).suffix.lower() == ".cost":
        return True
    try:
        if Path(path).stat().st_size > _MAX_RECOGNISED_BYTES:
            return False
        grid, _, _ = read_grid(InputFile(path), dataset)
    except (InputError, OSError):
        return False
    classes, actions = sorted((grid.row_names, grid.column_names), key=len)
    if len(set(classes)) < 2 or len(set(actions)) < len(actions):
        return False
    has_same_names = None not in match_names(classes, actions)
    # Rows numbered 0, 1, 2… under columns named 0 and 1 are data, so extra actions must be few for this to count.
    has_data_classes = len(actions) <= len(classes) + 3 and any(
        None not in match_names(dataset.classes, names) for names in (classes, actions)
    )
    has_own_names = any(
        not any(map(is_number, names)) and set(match_names(names, dataset.classes)) == {None}
        for names in (classes, actions)
    )
    return (
        sum([has_same_names or (has_own_names and has_data_classes), has_data_classes, grid.rows_side is not None]) >= 2
    )
