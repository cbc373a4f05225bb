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
    """Whether two of three signs hold: the same names down and across, the data's classes, a corner that names a side.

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
    if len(set(classes)) < 2 or len(set(actions)) < len(actions):
        return False
    is_square = None not in match_names(classes, actions)
    # Rows numbered 0, 1, 2… under columns named 0 and 1 are data, so extra actions must be few for this to count.
    names_classes = len(actions) <= len(classes) + 3 and any(
        None not in match_names(dataset.classes, names) for names in (classes, actions)
    )
    return is_square + names_classes + (grid.says is not None) >= 2
