"""A model as one readable Python file that needs only numpy."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from csviz import __version__
from csviz.common.files import PathLike, write_text
from csviz.data.encoding import Input
from csviz.exports import standalone_inputs as inputs
from csviz.models.adversarial import standalone as game
from csviz.models.mixture import standalone as mixture
from csviz.models.table_model import TableModel, in_estimator_order
from csviz.readers.cells import MISSING_IN_NUMBERS, MISSING_IN_TEXT
from csviz.solvers import simplex, ties
from csviz.storage.model_file import savable_name
from csviz.storage.model_preview import as_table_model

_WIDTH = 116

# People's own text never goes into this part: it appears only as string literals in MODEL.
_OPENING = '''"""A cost-sensitive classifier ({title}), exported by csviz {version}. It needs only numpy.

    decisions = predict(X)

X is a DataFrame or a dict of columns, matched by name, or a 2-D array with the columns in order.
MODEL, at the end of this file, lists the columns, the classes, the costs and all that was learnt.
"""

from __future__ import annotations

{imports}

import numpy as np

Floats = Ints = np.ndarray
ROWS_AT_ONCE = 2000


def predict(X: Any, row_costs: Any = None) -> np.ndarray:
    """The action chosen for each row. `row_costs`, of shape (rows, actions, classes), replace the model's costs."""
    columns = columns_by_name(MODEL, X)
    Z = scaled(MODEL["scaling"], encoded(MODEL, columns))
    costs = normal_costs(MODEL, columns, row_costs, len(Z))
    decisions = np.zeros(len(Z), dtype=int)
    for start in range(0, len(Z), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        decisions[rows] = decide(MODEL, Z[rows], costs[rows])
    return np.array(MODEL["actions"], dtype=MODEL["label_type"])[decisions]
'''

_COMMENTS = {
    "features": "The columns, in order. A missing cell takes the usual value; None means that it is an error.",
    "costs": "Rows are predicted (the actions); columns are actual (the classes).",
    "cost_columns": "(action, actual, column): that cost is multiplied by the row's value in the column.",
    "weights": "(classes, stakes, features): what makes each class's potential.",
    "owners": "Each Gaussian's class.",
}


def export_python(model: Any, path: PathLike) -> None:
    """Either main model, bare or trained on a table. The file's `predict` decides as the model's does."""
    savable_name(model)
    table = as_table_model(model)
    is_game = table.kind.family == "game"
    modules = (inputs, game, ties, simplex) if is_game else (inputs, mixture)
    imports, bodies = zip(*map(_copied, modules), strict=True)
    opening = _OPENING.format(
        title=table.kind.title.lower(), version=__version__, imports="\n".join(sorted(set().union(*imports)))
    )
    values = _common_values(model, table) | (_game_values if is_game else _mixture_values)(table.estimator)
    write_text(path, "\n\n".join([opening, *bodies, f"MODEL = {_literal(values, 0)}\n"]))


def _copied(module: ModuleType) -> tuple[set[str], str]:
    """A module's imports from the standard library, and its code with its docstring as a heading."""
    source = inspect.getsource(module)
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
    lines = {ast.unparse(node) for node in imports}
    body = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip()
    heading = "\n".join(f"# {line}".rstrip() for line in (inspect.getdoc(module) or "").splitlines())
    return {
        line for line in lines if line.split()[1].split(".")[0] not in ("csviz", "numpy")
    }, f"{heading}\n\n\n{body}\n"


def _common_values(model: Any, table: TableModel) -> dict[str, Any]:
    estimator, costs, is_bare = table.estimator, table.costs, model is not table
    actions = [action.item() if isinstance(action, np.generic) else action for action in estimator.actions_.tolist()]
    place = table.action_order.tolist()
    by_column = [
        (place[action], place[actual], cell.column)
        for action, row in enumerate(costs.cells)
        for actual, cell in enumerate(row)
        if cell.column is not None and not is_bare
    ]
    return {
        "features": [_feature(feature, is_bare) for feature in table.encoder.inputs],
        "has_names": not is_bare or hasattr(model, "feature_names_in_"),
        "missing_numbers": sorted(MISSING_IN_NUMBERS),
        "missing_categories": sorted(MISSING_IN_TEXT),
        "classes": actions[: len(costs.classes)],
        "actions": actions,
        "label_type": "str" if estimator.actions_.dtype.kind == "U" else estimator.actions_.dtype.name,
        "costs": estimator.cost_values_ if is_bare else in_estimator_order(costs.factors, costs),
        "cost_columns": by_column,
        "cost_means": {} if is_bare else {name: float(mean) for name, mean in table.cost_means.items()},
        "needs_row_costs": is_bare and estimator.uses_row_costs_,
        "cost_scale": float(estimator.cost_scale_),
    }


def _feature(feature: Input, is_bare: bool) -> dict[str, Any]:
    described = {"name": feature.name.strip(), "usual": None if is_bare else feature.fill}
    if feature.categories is None:
        return described
    return described | {"categories": list(feature.categories), "marked": list(feature.marked)}


def _scaling(scaler: Any) -> dict[str, Any] | None:
    if scaler is None:
        return None
    return {name: value for name, value in scaler.to_state().items() if np.size(value)}


def _game_values(estimator: Any) -> dict[str, Any]:
    feature_map, values = estimator.feature_map_, {}
    weights = estimator.coef_.reshape(len(estimator.coef_), -1, feature_map.width)
    if kernel := feature_map.kernel:
        weights = np.concatenate([weights[..., :1], weights[..., 1:] @ kernel.whitening], axis=-1)
        values = {"gamma": float(kernel.gamma), "landmarks": kernel.landmarks}
    return {
        "scaling": _scaling(feature_map.scaler),
        "expansion": feature_map.kind,
        **values,
        "stakes": estimator.stakes_ and estimator.stakes_.to_state(),
        "weights": weights,
    }


def _mixture_values(estimator: Any) -> dict[str, Any]:
    state = estimator.to_state()
    learnt = ("used_columns", "owners", "log_weights", "means", "whiteners")
    return {"scaling": _scaling(estimator.scaler_), **{name: state[name] for name in learnt}}


def _literal(value: Any, depth: int) -> str:
    """Python source for plain values and arrays, exact and laid out to be read."""
    inner, outer = "    " * (depth + 1), "    " * depth
    if isinstance(value, np.ndarray):
        if not value.size:
            return f"np.zeros({value.shape}, dtype={'float' if value.dtype.kind == 'f' else 'int'})"
        return f"np.array({_literal(value.tolist(), depth)})"
    if isinstance(value, Mapping) and value:
        comments = {key: f"{inner}# {text}\n" for key, text in _COMMENTS.items() if depth == 0}
        lines = (
            f"{comments.get(key, '')}{inner}{key!r}: {_literal(item, depth + 1)},\n" for key, item in value.items()
        )
        return "{\n" + "".join(lines) + outer + "}"
    if not isinstance(value, list) or not value:
        return repr(str(value) if isinstance(value, str) else value)
    is_flat = not isinstance(value[0], list | Mapping)
    items = [_literal(item, depth + 1) for item in value]
    if is_flat and len(line := ", ".join(items)) < _WIDTH - len(inner) - 20:
        return f"[{line}]"
    if all(isinstance(item, int | float) for item in value):
        wrapped = textwrap.fill(line, _WIDTH, initial_indent=inner, subsequent_indent=inner, break_on_hyphens=False)
        return f"[\n{wrapped},\n{outer}]"
    return "[\n" + "".join(f"{inner}{item},\n" for item in items) + outer + "]"
