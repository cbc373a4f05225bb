"""The columns `reason 1`, `reason 2`… of scored rows."""

from collections.abc import Mapping

import numpy as np

from csviz.common.errors import InputError
from csviz.experiment.table_model import TableModel
from csviz.explain.reasons import Reasoner, reason_text
from csviz.readers.formats.table import Texts
from csviz.runtime.decisions import Response
from csviz.scoring.deciding import Decided

MAX_REASONS = 20


class ReasonColumns:
    def __init__(self, model: TableModel, count: int) -> None:
        if not 0 <= count <= MAX_REASONS:
            raise InputError(f"The number of reasons must be from 0 to {MAX_REASONS}; got {count}.")
        self._model, self._count = model, count
        self._reasoner: Reasoner | None = None

    def of(self, rows: Decided, own: Response, positions: Mapping[str, int]) -> dict[str, Texts]:
        """`own` is the model's answer before any counts overruled it. `positions` place its columns in the file."""
        if not self._count:
            return {}
        if not len(rows.rows):
            return {f"reason {turn + 1}": Texts(rows.rows, []) for turn in range(self._count)}
        self._reasoner = reasoner = self._reasoner or Reasoner(self._model)
        found = reasoner.reasons(rows.stored, own, self._count).columns
        is_overruled = own.decisions != rows.response.decisions
        found[is_overruled] = -1
        codes, texts = np.zeros(found.shape, np.intp), [""]
        for at in np.unique(found[found >= 0]):
            column, (places, turns) = reasoner.inputs[at], np.nonzero(found == at)
            if column.name in positions:
                written = rows.cells[positions[column.name]]
                cells = Texts(written.codes[rows.rows], written.distinct)
            elif column.is_number:  # it comes from a formula, or a sparse file leaves it out
                cells = Texts.of_numbers(rows.stored[:, at])
            else:
                cells = Texts(np.zeros(len(found), np.intp), ["0"])
            used, firsts, order = np.unique(cells.codes[places], return_index=True, return_inverse=True)
            codes[places, turns] = len(texts) + order
            pairs = zip(rows.stored[places[firsts], at].tolist(), used.tolist(), strict=True)
            texts += [reason_text(column, value, cells.distinct[code].strip()) for value, code in pairs]
        codes[is_overruled, 0] = len(texts) + own.decisions[is_overruled]
        texts += [f"moved from {action!r} to keep to the counts" for action in self._model.costs.actions]
        return {f"reason {turn + 1}": _only_used(column, texts) for turn, column in enumerate(codes.T)}


def _only_used(codes: np.ndarray, texts: list[str]) -> Texts:
    used, places = np.unique(codes, return_inverse=True)
    return Texts(places, [texts[code] for code in used.tolist()])
