"""Writing the exported file: its two public functions, the code of the runtime that the model needs, and the model."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np

from csviz import __version__
from csviz.common.files import PathLike, write_text
from csviz.common.records import nested_values
from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.export.python.literals import format_literal, plain_labels
from csviz.export.python.plain import as_plain_model, can_be_plain, never_true_of_plain
from csviz.export.python.source import join_modules
from csviz.runtime.exported_model import ExportedModel
from csviz.runtime.kernels import Landmarks
from csviz.runtime.reading.new_rows import RowReader
from csviz.runtime.zero_sum.many_classes import has_shortcut
from csviz.storage.model_file import check_training_rows, plain_model, savable_name
from csviz.storage.model_preview import as_table_model

# People's own text never goes into this part: it appears only as string literals in MODEL.
_HEADER = '''"""A cost-sensitive classifier ({title}), exported by csviz {version}. It needs only numpy.

    decisions = predict(X)

X is a DataFrame or a dict of columns, matched by name, or a 2-D array with the columns in order.
Cells are read as `csviz predict` reads them. A row that cannot be decided gets None, and problems(X) says why.
MODEL, at the end of this file, lists the columns and all that was learnt.
The code before it is the part of csviz that this model needs, under the name of each module.
"""


{functions}'''

_FUNCTIONS = '''\
def predict(X, row_costs=None):
    """The action chosen for each row. `row_costs`, of shape (rows, actions, classes), replace the model's costs."""
    return MODEL.predict(X, row_costs)


def problems(X):
    """Why each row cannot be decided, or "" where it can."""
    return MODEL.read(X).problems'''

_PLAIN_FUNCTIONS = '''\
def predict(X):
    """The action chosen for each row."""
    return MODEL.outcomes(X)[0]


def problems(X):
    """Why each row cannot be decided, or "" where it can."""
    return MODEL.outcomes(X)[1]'''

_MODEL_COMMENT = (
    "# The class ExportedModel explains each field. The rows of costs are predicted, and its columns actual."
)


def export_python(model: Any, path: PathLike, *, with_training_rows: bool = False) -> None:
    """Write a bare estimator or a `TableModel` as a Python file whose `predict` decides as the model's does."""
    model = plain_model(model)
    savable_name(model)  # raises for a model that cannot be stored
    table_model = as_table_model(model)
    check_training_rows(table_model.estimator, with_training_rows)
    exported: Any
    if model is table_model and can_be_plain(table_model):
        exported = as_plain_model(table_model)
        never_true = never_true_of_plain(exported, has_formulas=bool(table_model.settled.by_row))
        functions = _PLAIN_FUNCTIONS
        comment = f"# The classes {type(exported.rule).__name__} and PlainColumn explain each field."
    else:
        exported = _exported_model(table_model, bare_estimator=None if model is table_model else model)
        never_true = _never_true(exported)
        functions = _FUNCTIONS
        comment = _MODEL_COMMENT

    header = _HEADER.format(title=table_model.kind.title.lower(), version=__version__, functions=functions)
    definition = f"{comment}\nMODEL = {format_literal(exported)}\n"
    modules = [type(part).__module__ for part in nested_values(exported) if is_dataclass(part)]
    code = join_modules(modules, f"{header}\n{definition}", never_true)
    write_text(path, "\n\n\n".join([header, code, definition]))


def _exported_model(model: TableModel, bare_estimator: Any) -> ExportedModel:
    """Gather what the file must hold. `bare_estimator` is None unless `model` only wraps one that was fitted alone."""
    estimator = model.estimator
    costs = model.settled
    is_bare = bare_estimator is not None
    return ExportedModel(
        reader=RowReader(model.encoder.inputs, model.notation) if is_bare else model.reader,
        encoder=model.encoder,
        has_names=not is_bare or hasattr(bare_estimator, "feature_names_in_"),
        allows_missing=not is_bare,
        classes=plain_labels(estimator.classes_),
        actions=plain_labels(estimator.actions_),
        label_type="str" if estimator.actions_.dtype.kind == "U" else estimator.actions_.dtype.name,
        costs=estimator.cost_values_ if is_bare else in_estimator_order(costs.factors, costs),
        cost_formulas=[] if is_bare else _cost_formulas(model),
        surcharges=0 if model.surcharges is None else in_estimator_order(model.surcharges, costs),
        needs_row_costs=is_bare and estimator.uses_row_costs_,
        cost_scale=float(estimator.cost_scale_),
        rule=estimator.rule_,
    )


def _never_true(model: ExportedModel) -> list[str]:
    """Return the runtime's conditions that are false for this model, and its sequences that are empty, as source.

    What depends on them is left out of the file. An entry that the runtime no longer has only makes the file longer.
    """
    inputs = model.reader.inputs
    notation = model.reader.notation
    has_dates = any(feature.is_date for feature in inputs)
    has_categories = any(feature.categories is not None for feature in inputs)
    may_be_true = {
        "feature.is_date": has_dates,
        "self.is_date": has_dates,
        "self.cycle": has_dates,
        "feature.categories is not None": has_categories,
        "feature.name in self.notation.month_first": notation.month_first,
        "feature.name in self.notation.units": notation.units,
        "self.target_encodings": any(feature.target_encodings for feature in inputs),
        "self.cost_formulas": model.cost_formulas,
        "self.row_costs": model.reader.row_costs,
        "self.kernel is not None": any(isinstance(part, Landmarks) for part in nested_values(model.rule)),
        "has_many_classes": has_shortcut(1 - np.eye(len(model.classes))),  # zero-one costs need the fewest
    }
    return [source for source, is_possible in may_be_true.items() if not is_possible]


def _cost_formulas(model: TableModel) -> list[tuple[int, int, Any]]:
    """Return (action, class, postfix steps) for each cost that differs by row, with the estimator's indices."""
    formulas = []
    for (action, actual), cell in model.settled.by_row:
        steps = cell.formula.steps if cell.formula else [(cell.column,)]
        formulas.append((int(model.action_order[action]), int(model.class_order[actual]), steps))
    return formulas
