"""The adversarial model's games for one cost matrix, solved in a loop by the method of `runtime/zero_sum/simplex.py`.

That module explains the tableaux. Here a row or a column is picked by a mask, and a solved game stands still while the
others go on. Costs are in normal form, of shape (actions, classes).
"""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper

from csviz.export.onnx.graph import Graph, Tensor
from csviz.runtime.arrays import Floats
from csviz.runtime.rules.blend_game import CHOICE_SHARPNESS, BlendGameRule
from csviz.runtime.zero_sum import simplex
from csviz.runtime.zero_sum.games import PROBABILITY_TOLERANCE


class _Tableaux(NamedTuple):
    """The state of every game."""

    entries: Tensor  # (games, classes + 2, actions + 1)
    basic: Tensor  # (games, classes)
    nonbasic: Tensor  # (games, actions)


def blend_potentials(rule: BlendGameRule, probabilities: Tensor, costs: Floats) -> Tensor:
    """Return the potentials, (games, classes), that `BlendGameRule.decide` makes from the blend's probabilities."""
    expected = probabilities @ costs.T
    if rule.feature_map.follows_costs:
        return expected.argmin().index_into(-costs)
    expected = expected.at_least(1e-300)
    choice = (expected.min() / expected).at_least(1e-6).apply("Pow", float(CHOICE_SHARPNESS))
    return choice / choice.sum() @ (costs @ (rule.coef / rule.feature_map.scales).T)


def leading_actions(potentials: Tensor, costs: Floats) -> Tensor:
    """Return the action that the predictor plays most, (games,), for potentials of shape (games, classes)."""
    n_actions, n_classes = costs.shape
    clipped = (potentials - potentials.max()).at_least(-1 - 2 * costs.max())
    scale = simplex.MAX_GAME_COST / max(costs.max(), simplex.MAX_GAME_COST)
    ranks = simplex.tie_ranks(costs[:, :, None] * scale)[:, 0]
    solved = _solve(_initial_tableaux(clipped * scale, costs * scale, ranks), n_actions, n_classes)

    values = solved.entries.take(n_actions, axis=2).take(np.arange(n_classes)).at_least(0.0)
    predictor = solved.basic.with_axis(2).equals(np.arange(n_actions)).where(values.with_axis(2), 0.0).sum(keep=False)
    predictor /= predictor.sum()
    return (predictor.max() - PROBABILITY_TOLERANCE <= predictor).first_true()


def _initial_tableaux(potentials: Tensor, costs: Floats, ranks: Floats) -> _Tableaux:
    """Build each game's tableau at the predictor's best pure strategy."""
    n_actions, n_classes = costs.shape
    action = (potentials.with_axis(1) + costs).max(axis=2, keep=False).argmin()
    costs_of_action = action.index_into(costs)
    payoff = costs_of_action + potentials
    label = (-payoff).argmin()
    in_column = action.with_axis(1, 2).equals(np.arange(n_actions + 1))
    in_row = label.with_axis(1, 2).equals(np.arange(n_classes)[:, None])

    slack_rows = (costs_of_action.with_axis(2) - costs.T).apply("Concat", -payoff.with_axis(2), axis=2)
    objective_row = -in_row.where(slack_rows, 0.0).sum()
    slack_rows = in_column.where(1.0, slack_rows + objective_row)
    slack_rows = in_row.where(in_column.where(0.0, np.append(-np.ones(n_actions), 1)), slack_rows)
    rank_row = action.index_into(np.pad(ranks - ranks[:, None], [(0, 0), (0, 1)])[:, None])
    entries = slack_rows.apply("Concat", in_column.where(1.0, objective_row), rank_row, axis=1)

    basic = _mask(label, n_classes).where(action.with_axis(1), n_actions + np.arange(n_classes))
    nonbasic = _mask(action, n_actions).where(label.with_axis(1) + n_actions, np.arange(n_actions))
    return _Tableaux(entries, basic, nonbasic)


def _solve(start: _Tableaux, n_actions: int, n_classes: int) -> _Tableaux:
    """Add the loop that pivots until no game can improve."""
    graph = start.entries.graph
    body = Graph(graph.names)
    n_pivots, may_continue, *state = (Tensor(body, graph.names.add("state")) for _ in range(5))
    continues, after = _step(_Tableaux(*state), n_pivots, n_actions, n_classes)

    state_types = [TensorProto.DOUBLE, TensorProto.INT64, TensorProto.INT64]
    inputs = [
        helper.make_tensor_value_info(n_pivots.name, TensorProto.INT64, []),
        helper.make_tensor_value_info(may_continue.name, TensorProto.BOOL, []),
    ]
    outputs = [helper.make_tensor_value_info(continues.name, TensorProto.BOOL, [])]
    for old, new, element_type in zip(state, after, state_types, strict=True):
        inputs.append(helper.make_tensor_value_info(old.name, element_type, None))
        outputs.append(helper.make_tensor_value_info(new.name, element_type, None))

    max_pivots = graph.tensor(50 * (n_actions + n_classes))
    loop_inputs = [tensor.name for tensor in (max_pivots, graph.tensor(True), *start)]
    results = [graph.names.add("solved") for _ in state]
    body_graph = helper.make_graph(body.nodes, "pivot", inputs, outputs, body.constants)
    graph.nodes.append(helper.make_node("Loop", loop_inputs, results, body=body_graph))
    return _Tableaux(*(Tensor(graph, name) for name in results))


def _step(state: _Tableaux, n_pivots: Tensor, n_actions: int, n_classes: int) -> tuple[Tensor, _Tableaux]:
    """Pivot each game that can improve. Return whether any could, and the new state."""
    n_variables = n_actions + n_classes
    coefficients = state.entries.take(np.arange(n_actions), axis=2)
    reduced_costs = coefficients.take(n_classes)
    is_tie = reduced_costs.apply("Abs") < simplex.TIE_TOLERANCE
    slopes = is_tie.where(coefficients.take(n_classes + 1) * simplex.RANK_WEIGHT, reduced_costs)
    improves = slopes < -simplex.MIN_IMPROVEMENT
    use_bland = n_pivots > 3 * n_variables - 1
    lowest_variable = improves.where(state.nonbasic, n_variables).as_floats()
    entering = use_bland.where(lowest_variable, slopes).argmin()
    leaving = _ratio_test(state, entering, use_bland, n_actions, n_classes)
    pivoted = _pivot(state, entering, leaving, n_actions, n_classes)

    can_improve = slopes.min() < -simplex.MIN_IMPROVEMENT
    after = _Tableaux(
        can_improve.with_axis(2).where(pivoted.entries, state.entries),
        can_improve.where(pivoted.basic, state.basic),
        can_improve.where(pivoted.nonbasic, state.nonbasic),
    )
    return can_improve.as_floats().apply("ReduceSum", keepdims=0) > 0.0, after


def _ratio_test(state: _Tableaux, entering: Tensor, use_bland: Tensor, n_actions: int, n_classes: int) -> Tensor:
    """Return the row that leaves each game's basis."""
    slack_rows = state.entries.take(np.arange(n_classes))
    decrease_rates = -_mask(entering, n_actions + 1).with_axis(1).where(slack_rows, 0.0).sum(axis=2, keep=False)
    values = slack_rows.take(n_actions, axis=2).at_least(0.0) + use_bland.where(0.0, simplex.RATIO_TOLERANCE)
    largest_rate = decrease_rates.apply("Abs").max().at_most(1e3)
    is_usable = decrease_rates > largest_rate * simplex.MIN_RELATIVE_PIVOT
    ratios = is_usable.where(values / decrease_rates, np.inf)
    is_least = ratios <= ratios.min() + simplex.RATIO_TOLERANCE
    return use_bland.where(is_least.where(state.basic.as_floats(), np.inf), ratios).argmin()


def _pivot(state: _Tableaux, entering: Tensor, leaving: Tensor, n_actions: int, n_classes: int) -> _Tableaux:
    """Solve the leaving row for the entering variable, and substitute that into the other rows."""
    in_column = _mask(entering, n_actions + 1).with_axis(1)
    in_row = _mask(leaving, n_classes + 2).with_axis(2)
    column = in_column.where(state.entries, 0.0).sum(axis=2)
    pivot = in_row.where(column, 0.0).sum()
    row = in_column.where(1.0, -in_row.where(state.entries, 0.0).sum()) / pivot
    entries = in_row.where(row, in_column.where(0.0, state.entries) + column * row)

    leaves = _mask(leaving, n_classes)
    enters = _mask(entering, n_actions)
    basic = leaves.where(enters.where(state.nonbasic, 0).sum(), state.basic)
    nonbasic = enters.where(leaves.where(state.basic, 0).sum(), state.nonbasic)
    return _Tableaux(entries, basic, nonbasic)


def _mask(indices: Tensor, length: int) -> Tensor:
    """Return the one-hot conditions, (games, length), of an index for each game."""
    return indices.with_axis(1).equals(np.arange(length))
