"""The columns that scoring puts after a file's own. People's formulas rely on their order, so new ones go last."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.exports.scored_rows.deciding import Decided
from csviz.models.response import Response
from csviz.models.table_model import TableModel
from csviz.readers.formats.table import Texts


def added_columns(model: TableModel, rows: Decided) -> dict[str, Floats | Texts]:
    costs, response = model.costs, rows.response
    if response.potentials is not None:
        groups = [("predictor", costs.actions, response.preference), ("adversary", costs.classes, response.belief)]
    elif response.belief is not None:
        groups = [("probability", costs.classes, response.belief)]
    else:
        groups = [("preference", costs.actions, response.preference)]
    columns: dict[str, Floats | Texts] = {"decision": Texts(response.decisions, list(costs.actions))}
    groups.append(("expected cost", costs.actions, response.expected_costs))
    if response.potentials is not None:
        groups.append(("probability", costs.classes, response.probabilities))
    for title, names, values in groups:
        if values is not None:
            columns |= {f"{title}: {name}": values[:, at] for at, name in enumerate(names)}
    saving = response.saving
    columns["saving"] = np.full(len(rows.stored), np.nan) if saving is None else saving
    if rows.doubtful is not None:
        columns["depends on range"] = Texts(rows.doubtful.astype(np.intp), ["no", "yes"])
    return columns


def notes_on_columns(response: Response) -> list[str]:
    """How far the added numbers can be trusted."""
    if response.probabilities is not None:
        return []
    if response.risk is None:
        return ["This model has no expected costs, so 'saving' is empty."]
    if response.potentials is not None:
        return [
            "'saving' is against the worst-case labels, so it is 0 wherever the model hedges and ranks rows poorly."
        ]
    return [
        "The 'probability:' columns are not calibrated, so they, the expected costs and 'saving' may be far from the "
        "real figures."
    ]
