"""Writing a whole model as an ONNX file: an input for each column, and the outputs `decision` and `probabilities`."""

import json

import numpy as np
from onnx import ModelProto, TensorProto, helper

from csviz import __version__
from csviz.common.files import PathLike, atomic_write
from csviz.common.text import listed
from csviz.experiment.table_model import TableModel
from csviz.export.expressions.decision import RowModel
from csviz.export.names import UniqueNames
from csviz.export.onnx import game
from csviz.export.onnx.graph import ML_DOMAIN, Graph, Tensor
from csviz.export.onnx.rules import MATRIX_RULES, blend_probabilities, combine_features
from csviz.export.onnx.scalars import OnnxCells, Scalars
from csviz.runtime.arrays import Floats
from csviz.runtime.decisions import regrets
from csviz.runtime.rules.blend_game import BlendGameRule
from csviz.runtime.rules.game import GameRule

_OPSETS = {"": 20, ML_DOMAIN: 3}  # 20 is the first to have regular expressions
_IR_VERSION = 9  # the one that came with those
_ROWS = "rows"

_DESCRIPTION = (
    "A cost-sensitive classifier ({title}). Each input is a column: doubles with NaN for a blank, or strings. A date "
    'is its seconds from 1970. The decision is "" for a row that cannot be decided, whose probabilities are NaN.'
)


def export_onnx(model: TableModel, path: PathLike) -> list[str]:
    """Write a model as an ONNX file, and return notes on using it."""
    content = onnx_model(model).SerializeToString()
    with atomic_write(path) as stream:
        stream.write(content)
    dates = [feature.name for feature in model.inputs if feature.is_date]
    return [f"Give the dates in {listed(dates)} as seconds from 1970."] if dates else []


def onnx_model(model: TableModel) -> ModelProto:
    """Return the graph of a model, with its classes and actions as metadata."""
    names = [feature.name for feature in model.inputs]
    graph = Graph(UniqueNames(taken=names))
    decision_name = graph.names.add("decision")
    probabilities_name = graph.names.add("probabilities")
    row_model = RowModel.of(model, OnnxCells())
    scalars = Scalars(graph, names[0])
    actions, probabilities = _decide(model, row_model, scalars)

    is_undecided = scalars.column(row_model.is_undecided)
    labels = [*row_model.actions, ""]
    graph.apply("Gather", labels, is_undecided.where(len(labels) - 1, actions), output=decision_name)
    outputs = [helper.make_tensor_value_info(decision_name, TensorProto.STRING, [_ROWS])]
    if probabilities is not None and model.is_calibrated:
        graph.apply("Where", is_undecided.with_axis(1), np.nan, probabilities, output=probabilities_name)
        outputs.append(
            helper.make_tensor_value_info(probabilities_name, TensorProto.DOUBLE, [_ROWS, len(model.classes_)])
        )

    inputs = []
    for feature in model.inputs:
        element_type = TensorProto.DOUBLE if feature.categories is None else TensorProto.STRING
        inputs.append(helper.make_tensor_value_info(feature.name, element_type, [_ROWS]))
    result = helper.make_model(
        helper.make_graph(graph.nodes, "csviz", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="csviz",
        producer_version=__version__,
        doc_string=_DESCRIPTION.format(title=model.kind.title.lower()),
    )
    metadata = {"classes": row_model.row.classes, "actions": row_model.actions}
    helper.set_model_props(result, {key: json.dumps(list(values)) for key, values in metadata.items()})
    return result


def _decide(model: TableModel, row_model: RowModel, scalars: Scalars) -> tuple[Tensor, Tensor | None]:
    """Return the index of each row's action, and the class probabilities if the rule has them."""
    rule = model.estimator.rule_
    n_classes = len(model.classes_)
    if isinstance(rule, GameRule):
        encoded = scalars.matrix(row_model.row.encoded())
        potentials = combine_features(rule.feature_map, rule.coef, encoded, model.encoder.width)
        return game.leading_actions(potentials, _normal_costs(model)), None
    if isinstance(rule, BlendGameRule):
        probabilities = blend_probabilities(rule.feature_map.blend, scalars.matrix(row_model.row.encoded()), n_classes)
        potentials = game.blend_potentials(rule, probabilities, _normal_costs(model))
        return game.leading_actions(potentials, _normal_costs(model)), probabilities

    if type(rule) in MATRIX_RULES:
        probabilities = MATRIX_RULES[type(rule)](rule, scalars.matrix(row_model.row.encoded()), n_classes)
    else:
        probabilities = scalars.matrix(row_model.probabilities)
    if row_model.row.has_fixed_costs:
        risks = probabilities @ _normal_costs(model).T
    else:
        costs = probabilities.graph.stack([scalars.matrix(costs_of_action) for costs_of_action in row_model.costs])
        risks = ((costs - costs.min()) * probabilities.with_axis(1)).sum(axis=2, keep=False)
    # ONNX Runtime would drop a factor of 1 + the tolerance, which is 1 in single precision.
    least = risks.min()
    return (risks <= least + least * row_model.tie_tolerance).first_true(), probabilities


def _normal_costs(model: TableModel) -> Floats:
    """Return the one cost matrix that a model acts on, in normal form and in the estimator's order."""
    return regrets(model.estimator.cost_values_) / model.estimator.cost_scale_
