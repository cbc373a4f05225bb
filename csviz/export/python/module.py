"""Writing the file: its opening, the code that the rule needs, and all that was learnt."""

import base64
import textwrap
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from csviz import __version__
from csviz.common.files import PathLike, write_text
from csviz.common.records import within
from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.export.python import inputs
from csviz.export.python.source import Source
from csviz.runtime.reading.new_rows import RowReader
from csviz.storage.model_file import check_training_rows, plain_model, savable_name
from csviz.storage.model_preview import as_table_model

_MOST_WRITTEN_OUT = 5000  # numbers in one array
_WIDTH = 116

# People's own text never goes into this part: it appears only as string literals in MODEL.
_OPENING = '''"""A cost-sensitive classifier ({title}), exported by csviz {version}. It needs only numpy.

    decisions = predict(X)

X is a DataFrame or a dict of columns, matched by name, or a 2-D array with the columns in order.
Cells are read as `csviz predict` reads them. A row that cannot be decided gets None, and problems(X) says why.
MODEL, at the end of this file, lists the columns, the classes, the costs and all that was learnt.
"""

from __future__ import annotations

{imports}


def predict(X, row_costs=None):
    """The action chosen for each row. `row_costs`, of shape (rows, actions, classes), replace the model's costs."""
    return decisions(MODEL, X, row_costs)


def problems(X):
    """Why each row cannot be decided, or "" where it can."""
    return read_rows(MODEL, X).problems
'''

_COMMENTS = {
    "reader": "The columns that are read, and how the training file wrote their cells.",
    "encoder": "How the features, in this order, become the numbers that the rule takes.",
    "costs": "Rows are predicted (the actions); columns are actual (the classes).",
    "cost_formulas": "(action, actual, steps): that cost is multiplied by the row's value of a postfix formula.",
    "surcharges": "What the rule adds to those costs when it decides, as to keep a limit.",
    "rule": "All that was learnt, from the columns once they are filled and encoded.",
}


def export_python(model: Any, path: PathLike, *, with_training_rows: bool = False) -> None:
    """A model, bare or trained on a table. The file's `predict` decides as the model's does."""
    savable_name(model := plain_model(model))
    table = as_table_model(model)
    check_training_rows(table.estimator, with_training_rows)
    content = _values(model, table)
    parts = dict.fromkeys(type(part) for part in within(list(content.values())) if is_dataclass(part))
    source = Source([inputs.decisions, inputs.unpacked, *parts], reserved=["predict", "problems", "MODEL"])
    opening = _OPENING.format(title=table.kind.title.lower(), version=__version__, imports="\n".join(source.imports))
    values = _literal(content, source, 0)
    write_text(path, "\n\n\n".join([opening.rstrip(), *source.definitions(), f"MODEL = {values}\n"]))


def _values(model: Any, table: TableModel) -> dict[str, Any]:
    """Return the content of the exported file's MODEL. `table` is `model` itself, unless that is a bare estimator."""
    estimator = table.estimator
    costs = table.settled
    is_bare = model is not table
    actions = [action.item() if isinstance(action, np.generic) else action for action in estimator.actions_.tolist()]
    place = table.action_order.tolist()
    by_row = [(place[action], place[actual], cell) for (action, actual), cell in costs.by_row if not is_bare]
    return {
        "reader": RowReader(table.encoder.inputs, table.notation) if is_bare else table.reader,
        "encoder": table.encoder,
        "has_names": not is_bare or hasattr(model, "feature_names_in_"),
        "takes_gaps": not is_bare,
        "classes": actions[: len(costs.classes)],
        "actions": actions,
        "label_type": "str" if estimator.actions_.dtype.kind == "U" else estimator.actions_.dtype.name,
        "costs": estimator.cost_values_ if is_bare else in_estimator_order(costs.factors, costs),
        "cost_formulas": [(a, j, cell.formula.steps if cell.formula else [(cell.column,)]) for a, j, cell in by_row],
        "surcharges": 0 if table.surcharges is None else in_estimator_order(table.surcharges, costs),
        "needs_row_costs": is_bare and estimator.uses_row_costs_,
        "cost_scale": float(estimator.cost_scale_),
        "rule": estimator.rule_,
    }


def _literal(value: Any, source: Source, depth: int) -> str:
    """Python source for plain values, arrays and parts, exact and laid out to be read."""
    inner, outer = "    " * (depth + 1), "    " * depth

    def nested(item: Any) -> str:
        return _literal(item, source, depth + 1)

    def block(opening: str, lines: list[str], closing: str) -> str:
        return opening + "".join(f"\n{inner}{line}" for line in lines) + f"\n{outer}" * bool(lines) + closing

    if isinstance(value, np.ndarray):
        if 0 < value.size <= _MOST_WRITTEN_OUT:
            return f"np.array({_literal(value.tolist(), source, depth)})"
        text = base64.encodebytes(zlib.compress(value.tobytes())).decode()
        return block(f"unpacked({value.dtype.str!r}, {value.shape}, (", list(map(repr, text.split())), "))")
    if is_dataclass(value):
        lines = [f"{field.name}={nested(getattr(value, field.name))}," for field in fields(value)]
        return block(f"{source.name_of(type(value))}(", lines, ")")
    if isinstance(value, Mapping):
        comments = {key: f"# {text}\n{inner}" for key, text in _COMMENTS.items() if depth == 0}
        return block("{", [f"{comments.get(key, '')}{key!r}: {nested(item)}," for key, item in value.items()], "}")
    if not isinstance(value, list | tuple):
        return repr(value.item() if isinstance(value, np.generic) else value)
    items = list(map(nested, value))
    line = ", ".join(items)
    opening, closing = "()" if isinstance(value, tuple) else "[]"
    if len(line) < _WIDTH - len(inner) - 20 and "[" not in line:
        comma = "," if isinstance(value, tuple) and len(items) == 1 else ""
        return f"{opening}{line}{comma}{closing}"
    if all(isinstance(item, int | float) for item in value):
        return block(opening, textwrap.wrap(line + ",", _WIDTH - len(inner), break_on_hyphens=False), closing)
    return block(opening, [f"{item}," for item in items], closing)
