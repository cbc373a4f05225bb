"""Reading other costs for a saved model, which has no data to match a cost table's names against."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from csviz.common.files import PathLike
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column, Dataset, ReadOptions
from csviz.experiment.new_costs import new_costs_notes, with_new_costs
from csviz.experiment.table_model import TableModel
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.encoding import Input
from csviz.scoring.deciding import open_decider
from csviz.storage.model_preview import preview

CostReader = Callable[[Dataset], tuple[CostSheet, list[str]]]


def under_other_costs(
    model: TableModel, read_costs: CostReader, path: PathLike, options: ReadOptions, mapping: Mapping[str, str]
) -> tuple[TableModel, list[str]]:
    """Return the model under the costs that `read_costs` gives, and the notes on them.

    The costs may use the model's own columns, and any other column of numbers in the file to be scored, at `path`.
    """
    data = preview(model).data
    means = _means_of_other_columns(model, path, options, mapping)
    other_columns = [Column(name, np.full(len(data), mean)) for name, mean in means.items()]
    costs, notes = read_costs(replace(data, columns=(*data.columns, *other_columns)))
    repriced = with_new_costs(model, costs, means)
    return repriced, [*notes, *new_costs_notes(model, repriced)]


def _means_of_other_columns(
    model: TableModel, path: PathLike, options: ReadOptions, mapping: Mapping[str, str]
) -> dict[str, float]:
    """Return the mean in the file's first rows of each column of numbers that the model does not read."""
    known_names = {model.label, *(column.name for column in model.inputs)}
    means = {}
    with open_decider(model, path, options, mapping) as decider:
        rows = decider.table.head
        for position, name in enumerate(decider.table.names):
            if name in known_names:
                continue
            cells = Texts.of([row.cells[position] for row in rows])
            values = decider.reader.read_column(Input(name, 0.0), cells).values
            if np.isfinite(values).any():
                means[name] = float(values[np.isfinite(values)].mean())
    return means
