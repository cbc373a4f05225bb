"""A whole model as an exported file holds it: from the caller's rows to their decisions."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.runtime.arrays import Bools, Floats
from csviz.runtime.formula import evaluate_postfix
from csviz.runtime.reading.encoding import Encoder
from csviz.runtime.reading.new_rows import NewRows, RowReader, spread_over

_ROWS_PER_BLOCK = 2000


@dataclass(frozen=True)
class ExportedModel:
    """The columns, the classes, the costs and the fitted rule of a model."""

    reader: RowReader  # the columns that are read, and how the training file wrote their cells
    encoder: Encoder  # how the features become the numbers that the rule takes
    has_names: bool  # whether columns are matched by name; if not, by order
    allows_missing: bool  # false for an estimator that was fitted on an array
    classes: list[Any]
    actions: list[Any]  # what can be decided
    label_type: str  # the numpy type of the decisions
    costs: Floats  # (actions, classes): rows are predicted, and columns are actual
    # Each entry is (action, class, steps): that cost is multiplied by the row's value of a postfix formula.
    cost_formulas: list[tuple[int, int, Any]]
    surcharges: Floats | float  # what the rule adds to the costs when it decides, as to keep a limit
    needs_row_costs: bool
    cost_scale: float
    rule: Any

    def predict(self, X: Any, row_costs: Any = None) -> NDArray[Any]:
        """Return the action chosen for each row, or None where a row cannot be decided; shape (rows,)."""
        rows = self.read(X)
        if not self.allows_missing and np.isnan(rows.stored).any():
            raise ValueError("X must hold only finite numbers, of at most 1e100 in size.")
        is_decided = rows.problems == ""
        costs = self._costs_by_row(rows.stored, row_costs, is_decided)
        features = rows.stored[is_decided, : len(self.encoder.inputs)]  # columns that only costs need come last
        decisions = np.zeros(len(features), dtype=int)
        for start in range(0, len(features), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            evaluated = self.rule.evaluate(self.encoder.transform(features[block]), len(self.classes))
            decisions[block] = self.rule.decide(evaluated, costs[block], self.cost_scale).decisions
        labels = np.array(self.actions, dtype=self.label_type)
        return spread_over(labels[decisions], is_decided)

    def read(self, X: Any) -> NewRows:
        """Read the caller's rows as csviz reads them, with the reason why any of them cannot be decided."""
        if not self.has_names and hasattr(X, "keys"):
            X = np.asarray(X)
        return self.reader.read_table(X, self.encoder.names)

    def _costs_by_row(self, stored: Floats, row_costs: Any, is_decided: Bools) -> Floats:
        """Return the costs that the rule acts on in the decided rows; shape (decided rows, actions, classes)."""
        if row_costs is None and self.needs_row_costs:
            raise ValueError("This model was fitted with row_costs, so it needs row_costs to decide.")
        given = np.asarray(self.costs if row_costs is None else row_costs, dtype=float)
        costs = np.broadcast_to(given, (len(stored), len(self.actions), len(self.classes)))[is_decided]
        if row_costs is None:
            columns = self.reader.by_name(stored[is_decided])
            for action, actual, steps in self.cost_formulas:
                costs[:, action, actual] *= evaluate_postfix(steps, columns)
        if not np.isfinite(costs).all():
            raise ValueError("The costs must be finite.")
        return costs + self.surcharges


def unpack_array(dtype: str, shape: tuple[int, ...], text: str) -> NDArray[Any]:
    """Return an array that was too long to write out, from its compressed bytes in base 64."""
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape)
