"""From the caller's rows to their decisions. This code runs only as part of an exported file."""

import base64
import zlib
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.runtime.formula import evaluate_postfix
from csviz.runtime.reading.new_rows import NewRows, spread_over

ROWS_AT_ONCE = 2000


def read_rows(model: dict[str, Any], X: Any) -> NewRows:
    """Read the caller's rows as csviz reads them, with the reason why any of them cannot be decided."""
    features = [feature.name for feature in model["encoder"].inputs]
    if not model["has_names"] and hasattr(X, "keys"):
        X = np.asarray(X)
    return model["reader"].read_table(X, features)


def decisions(model: dict[str, Any], X: Any, row_costs: Any) -> np.ndarray:
    """Return the action chosen for each row, or None where a row cannot be decided; shape (rows,)."""
    rows = read_rows(model, X)
    if not model["takes_gaps"] and np.isnan(rows.stored).any():
        raise ValueError("X must hold only finite numbers, of at most 1e100 in size.")
    is_decided = rows.problems == ""
    stored = rows.stored[is_decided]
    costs = costs_by_row(model, rows.stored, row_costs, is_decided)
    rule = model["rule"]
    encoder = model["encoder"]
    chosen = np.zeros(len(stored), dtype=int)
    for start in range(0, len(stored), ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        features = encoder.transform(stored[block, : len(encoder.inputs)])
        evaluated = rule.evaluate(features, len(model["classes"]))
        chosen[block] = rule.decide(evaluated, costs[block], model["cost_scale"]).decisions
    return spread_over(np.array(model["actions"], dtype=model["label_type"])[chosen], is_decided)


def costs_by_row(model: dict[str, Any], stored: Floats, row_costs: Any, is_decided: np.ndarray) -> Floats:
    """Return the costs that the rule acts on in the decided rows; shape (decided rows, actions, classes)."""
    if row_costs is None and model["needs_row_costs"]:
        raise ValueError("This model was fitted with row_costs, so it needs row_costs to decide.")
    table = np.asarray(model["costs"] if row_costs is None else row_costs, dtype=float)
    costs = np.broadcast_to(table, (len(stored), len(model["actions"]), len(model["classes"])))[is_decided]
    if row_costs is None:
        columns = {one.name: values for one, values in zip(model["reader"].inputs, stored[is_decided].T, strict=True)}
        for action, actual, steps in model["cost_formulas"]:
            costs[:, action, actual] *= evaluate_postfix(steps, columns)
    if not np.isfinite(costs).all():
        raise ValueError("The costs must be finite.")
    return costs + model["surcharges"]


def unpacked(kind: str, shape: tuple[int, ...], text: str) -> np.ndarray:
    """Return an array that was too long to write out, from its compressed bytes."""
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), kind).reshape(shape)
