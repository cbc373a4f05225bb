"""Capacities: giving an action to at most a certain number of a file's rows, namely those that gain most by it.

This is a transportation problem, in which each row has a few options: every action that has a capacity, and the row's
best action without one.

The rows' order in the file plays no part. Rows that gain equally are ranked by the model's raw score or potentials,
and those that the model cannot tell apart at all by a hash of their cells, which acts as a repeatable lottery.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.progress import report
from csviz.common.text import counted, listed
from csviz.costs.sheet import CostSheet
from csviz.experiment.table_model import TableModel
from csviz.runtime.arrays import softmax
from csviz.runtime.decisions import expected_costs
from csviz.runtime.reading.cells import match_names
from csviz.scoring.deciding import DecidedBlock, Decider
from csviz.solvers.transport import assign

_DECIMALS = 9  # differences beyond this decimal place, in units of the costs' spread, are rounding noise
_HUGE_SCORE = 1e30


@dataclass(frozen=True)
class Allocation:
    """A decision for each row that can have one, in the file's order."""

    decisions: Ints
    n_tied: int  # the rows that the model cannot tell apart, of which only some got an action with a capacity


@dataclass(frozen=True)
class _Candidates:
    """Each row's options, and what ranks the rows for them. The actions with a capacity are the first options."""

    actions: Ints  # (n_rows, n_options)
    losses: Floats  # (n_rows, n_options): what each option loses against the model's own decision
    is_model_decision: Ints  # (n_rows, n_options): 1 or 0
    tie_breaks: Floats  # (n_rows, n_options, n_keys): for equal losses, the lower goes first; the first key counts most
    hashes: Ints  # (n_rows,): of the row's cells


def capacities_by_action(at_most: Mapping[str, int], costs: CostSheet) -> dict[int, int]:
    """Return the capacities `at_most`, which are by the names that the user typed, by the index of each action."""
    actions = match_names(list(at_most), costs.actions)
    unknown = [name for name, action in zip(at_most, actions, strict=True) if action is None]
    if unknown:
        raise InputError(f"There is no action {listed(unknown)} to limit. The actions are {listed(costs.actions)}.")
    capacities: dict[int, int] = {}
    for action, capacity in zip(actions, at_most.values(), strict=True):
        assert action is not None
        if capacity < 0:
            raise InputError(f"A count of rows cannot be negative; got {capacity}.")
        capacities[action] = min(capacity, capacities.get(action, capacity))
    return capacities


def allocate(capacities: Mapping[int, int], decider: Decider) -> Allocation:
    """Read the whole file, and return the decisions of least expected cost that keep to `capacities`."""
    candidates = _read_candidates(decider, list(capacities))
    n_rows, n_options = candidates.actions.shape
    n_limited = len(capacities)
    option_capacities = [min(capacity, n_rows) for capacity in capacities.values()]
    option_capacities += [n_rows] * (n_options - n_limited)
    if sum(option_capacities) < n_rows:
        raise InputError(
            f"The counts allow {counted(sum(option_capacities), 'row')} in all, but {decider.file_name} has "
            f"{n_rows:,} to decide. Raise one, or leave an action without a count."
        )
    if not n_rows:
        return Allocation(np.empty(0, np.intp), n_tied=0)

    # The losses become whole steps, so that a row's rank among its equals can be the fraction of a step. Two more
    # steps outweigh any rank, so that a row keeps the model's own decision where another action is merely as good.
    steps = np.rint(candidates.losses / max(candidates.losses.max(), 1.0) * 10**_DECIMALS)
    option_costs = steps + 2 * (1 - candidates.is_model_decision)
    for option in range(n_limited):
        ranking = np.lexsort([candidates.hashes, *candidates.tie_breaks[:, option].T[::-1]])
        option_costs[ranking, option] += np.arange(n_rows) / n_rows

    # The solver sees the rows in the order of their hashes, so that any ties that are left ignore the file's order.
    order = np.argsort(candidates.hashes, kind="stable")
    chosen_options = np.empty(n_rows, np.intp)
    chosen_options[order] = assign(option_costs[order], np.array(option_capacities))
    decisions = candidates.actions[np.arange(n_rows), chosen_options]
    return Allocation(decisions, _count_tied(candidates, chosen_options, n_limited))


def _read_candidates(decider: Decider, limited_actions: list[int]) -> _Candidates:
    """Read the whole file, and return the options of all its decided rows."""
    blocks = []
    for block in decider.blocks():
        report("Ranking rows", decider.table.fraction_read())
        blocks.append(_block_candidates(decider.model, block, limited_actions))
    names = [field.name for field in fields(_Candidates)]
    return _Candidates(**{name: np.concatenate([getattr(block, name) for block in blocks]) for name in names})


def _block_candidates(model: TableModel, block: DecidedBlock, limited_actions: list[int]) -> _Candidates:
    """Return the options of a block's decided rows."""
    response = block.response
    n_rows, n_actions = response.preference.shape
    decisions = response.decisions[:, None]
    is_decision = np.arange(n_actions) == decisions

    # Three keys, of shape (n_rows, n_actions) each, put a row's actions in order. The lower is the better.
    spread = float(np.ptp(model.costs_at())) or 1.0
    reluctance = 1 - response.preference
    costs = reluctance if response.expected_costs is None else response.expected_costs / spread
    extra_costs = costs - np.take_along_axis(costs, decisions, axis=1)
    keys = np.stack([extra_costs, _raw_costs(model, block) / spread, reluctance], axis=2)
    best_first = np.lexsort([*keys.round(_DECIMALS).T[::-1], ~is_decision.T], axis=0).T

    options = np.broadcast_to(limited_actions, (n_rows, len(limited_actions)))
    if len(limited_actions) < n_actions:  # of the actions with no capacity, only a row's best can matter
        first_unlimited = np.isin(best_first, limited_actions).argmin(axis=1)
        options = np.hstack([options, np.take_along_axis(best_first, first_unlimited[:, None], axis=1)])

    # An option is measured against the model's decision, and the decision itself against the runner-up.
    runner_up = best_first[:, [min(1, n_actions - 1)]]
    rivals = np.where(options == decisions, runner_up, decisions)
    rows = np.arange(n_rows)[:, None]
    tie_breaks = (keys[rows, options] - keys[rows, rivals]).round(_DECIMALS) + 0.0  # adding turns -0.0 into 0.0
    return _Candidates(
        actions=options,
        # An action that looks cheaper than the model's decision gains nothing by it, but goes first among equals.
        losses=np.maximum(extra_costs[rows, options], 0),
        is_model_decision=is_decision[rows, options].astype(np.int8),
        tie_breaks=tie_breaks,
        hashes=_row_hashes(block),
    )


def _row_hashes(block: DecidedBlock) -> Ints:
    """Return a hash of all the cells of each decided row, of shape (n_decided,)."""
    import pandas as pd

    hashes = np.zeros(len(block.rows), np.uint64)
    for column in block.cells:
        text_hashes = pd.util.hash_array(np.array(column.distinct, dtype=object), categorize=False)
        hashes = pd.util.hash_array(hashes ^ text_hashes[column.codes[block.rows]])
    return hashes.view(np.int64)


def _raw_costs(model: TableModel, block: DecidedBlock) -> Floats:
    """Return each action's cost under the model's rawest evidence, (n_rows, n_actions). It only orders rows that tie.

    A game plays one strategy over a whole band of potentials, and calibration gives one probability to a band of
    scores. For other models there is nothing rawer than their decision's own numbers, and this is zero.
    """
    response = block.response
    if response.potentials is not None:
        evidence = softmax(response.potentials / model.estimator.cost_scale_)
    elif model.reader.scores:
        scores = block.inputs[:, : len(model.features)]
        # Extreme scores show which classes each column of scores speaks for, and which against.
        probes = _HUGE_SCORE * np.eye(scores.shape[1])
        at_highest = model.respond(probes).probabilities
        at_lowest = model.respond(-probes).probabilities
        assert at_highest is not None and at_lowest is not None
        # The inverse hyperbolic sine keeps the order of scores of any size, from 1e-30 up, within the decimals kept.
        evidence = np.arcsinh(scores * _HUGE_SCORE) @ np.sign(at_highest - at_lowest)
    else:
        return np.zeros(response.preference.shape)
    return expected_costs(model.implied_costs_at(block.cost_columns), evidence)


def _count_tied(candidates: _Candidates, chosen_options: Ints, n_limited: int) -> int:
    """Return how many rows rank exactly as the last row that got a limited action does, where only some got it."""
    is_tied = np.zeros(len(chosen_options), dtype=bool)
    for option in range(n_limited):
        is_chosen = chosen_options == option
        if not is_chosen.any():
            continue
        keys = candidates.tie_breaks[:, option]
        chosen_keys = keys[is_chosen]
        last_keys = chosen_keys[np.lexsort(chosen_keys.T[::-1])[-1]]
        ranks_as_last = (keys == last_keys).all(axis=1)
        if not is_chosen[ranks_as_last].all():
            is_tied |= ranks_as_last
    return int(is_tied.sum())
