"""Telling a cost table from a data file."""

from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.data.dataset import Dataset
from csviz.readers.cells import match_names
from csviz.readers.costs.files import _grid
from csviz.readers.formats.input_file import InputFile

_MOST_BYTES = 1_000_000  # a larger file is taken for data without a look


def is_cost_file(path: PathLike, dataset: Dataset) -> bool:
    """Whether a table has the same names down and across, and they are the data's classes or its corner names a side.

    Such a table may still not suit the data. `read_costs` then says why.
    """
    if Path(path).suffix.lower() == ".cost":
        return True
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            return False
        grid = _grid(InputFile(path), dataset)[0]
    except (InputError, OSError):
        return False
    classes, actions = sorted((grid.row_names, grid.column_names), key=len)
    is_square = (
        len(set(classes)) > 1 and len(set(actions)) == len(actions) and None not in match_names(classes, actions)
    )
    # Rows numbered 0, 1, 2… under columns named 0 and 1 are data, so a table that says nothing has few extra actions.
    names_classes = None not in match_names(dataset.classes, classes) and len(actions) <= len(classes) + 3
    return is_square and (grid.says is not None or names_classes)
