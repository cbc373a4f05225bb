"""From the caller's rows to numbers and their costs. This code runs only as part of an exported file."""

import base64
import zlib
from collections import Counter
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.costs.formula import worked_out

ROWS_AT_ONCE = 2000


def decisions(model: dict[str, Any], X: Any, row_costs: Any) -> np.ndarray:
    columns, rule = columns_by_name(model, X), model["rule"]
    features = encoded(model, columns)
    costs, chosen = costs_by_row(model, columns, row_costs, len(features)), np.zeros(len(features), dtype=int)
    for start in range(0, len(features), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        evaluated = rule.evaluate(features[rows], len(model["classes"]))
        chosen[rows] = rule.decide(evaluated, costs[rows], model["cost_scale"]).decisions
    return np.array(model["actions"], dtype=model["label_type"])[chosen]


def unpacked(kind: str, shape: tuple[int, ...], text: str) -> np.ndarray:
    """An array that was too long to write out."""
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), kind).reshape(shape)


def columns_by_name(model: dict[str, Any], X: Any) -> dict[str, Any]:
    names = [feature["name"] for feature in model["features"]]
    if hasattr(X, "keys") and model["has_names"]:
        columns = {str(name).strip(): X[name] for name in X}
    else:
        table = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
        if table.ndim != 2 or table.shape[1] != len(names):
            raise ValueError(f"X must have a column for each of {names}; got shape {table.shape}.")
        columns = dict(zip(names, table.T, strict=True))
    if absent := [name for name in (*names, *model["cost_means"]) if name not in columns]:
        raise ValueError(f"X lacks the columns {absent}.")
    return columns


def encoded(model: dict[str, Any], columns: dict[str, Any]) -> Floats:
    """(rows, columns): missing cells take their usual value, and each category becomes a column of 0 and 1."""
    parts = []
    for feature in model["features"]:
        cells = columns[feature["name"]]
        if "categories" in feature:
            codes = category_codes(cells, feature["categories"], model["missing_categories"])
            parts.append(np.where(np.isnan(codes), feature["usual"], codes)[:, None] == feature["marked"])
        else:
            parts.append(numbers(cells, feature["usual"], model["missing_numbers"])[:, None])
    X = np.hstack(parts).astype(float)
    if np.isnan(X).any():
        raise ValueError("X must hold only finite numbers.")
    return X


def numbers(cells: Any, usual: float | None, missing: list[str]) -> Floats:
    values = np.asarray(cells)
    if values.dtype.kind not in "biuf":
        values = np.array([np.nan if as_text(cell).lower() in missing else float(cell) for cell in values.tolist()])
    return np.where(np.isfinite(values), values.astype(float), np.nan if usual is None else usual)


def category_codes(cells: Any, categories: list[str], missing: list[str]) -> Floats:
    """Each cell's position among the categories: NaN if it is missing, and -1 if training never saw it."""
    exact = {name: at for at, name in enumerate(categories)}
    keys = Counter(map(folded, categories))
    alike = {folded(name): at for at, name in enumerate(categories) if keys[folded(name)] == 1}
    by_number: dict[Decimal | None, int | None] = {None: None}
    for at, number in enumerate(map(as_decimal, categories)):
        by_number[number] = None if number in by_number else at

    def code(text: str) -> float:
        found = exact.get(text, by_number.get(as_decimal(text)))
        return alike.get(folded(text), np.nan if folded(text) in missing else -1) if found is None else found

    return np.array([code(as_text(cell)) for cell in cells], dtype=float)


def as_text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(int(cell)) if float(cell).is_integer() else str(cell)
    return "" if cell is None or type(cell).__name__ in ("NAType", "NaTType") else str(cell).strip()


def as_decimal(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def folded(text: str) -> str:
    return " ".join(text.split()).casefold()


def costs_by_row(model: dict[str, Any], columns: dict[str, Any], row_costs: Any, n_rows: int) -> Floats:
    """(rows, actions, classes)."""
    shape = (n_rows, len(model["actions"]), len(model["classes"]))
    if row_costs is None and model["needs_row_costs"]:
        raise ValueError("This model was fitted with row_costs, so it needs row_costs to decide.")
    costs = np.broadcast_to(np.asarray(model["costs"] if row_costs is None else row_costs, dtype=float), shape)
    if row_costs is None and model["cost_means"]:
        costs = costs.copy()
        for action, actual, name in model["cost_columns"]:
            costs[:, action, actual] *= numbers(columns[name], model["cost_means"][name], model["missing_numbers"])
        given = {name: numbers(columns[name], None, model["missing_numbers"]) for name in model["cost_means"]}
        for action, actual, steps in model["cost_formulas"]:
            values = worked_out(steps, given)
            if len(faulty := np.flatnonzero(~np.isfinite(values))):
                raise ValueError(
                    f"A cost has no value in row {faulty[0] + 1}: a cell is missing, or it divides by zero."
                )
            costs[:, action, actual] *= values
    if not np.isfinite(costs).all():
        raise ValueError("The costs must be finite.")
    return costs + model["surcharges"] if np.any(model["surcharges"]) else costs
