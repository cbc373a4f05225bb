"""Holding some actions to a count of rows in one file. The rows that gain most get them.

The rows' order in the file plays no part. Rows that gain equally are ranked by the model's raw score or potentials,
and those that the model cannot tell apart at all by a hash of their cells, which acts as a repeatable lottery.
"""

from collections.abc import Mapping
from dataclasses import dataclass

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

_PLACES = 9  # differences beyond this decimal place, in units of the costs' spread, are rounding noise
_FAR_SCORE = 1e30


@dataclass(frozen=True)
class Allocation:
    """A decision for each row that can have one, in the file's order."""

    decisions: Ints
    n_tied: int  # the rows that the model cannot tell apart, of which only some got an action that has a count


@dataclass(frozen=True)
class _Candidates:
    """What ranks rows for their options: each action that has a count, and then the row's best other action."""

    actions: Ints  # (rows, options)
    losses: Floats  # (rows, options): what each option loses against the model's own decision
    is_own: Ints  # (rows, options): 1 for the model's own decision
    tie_breaks: Floats  # (rows, options, keys): for equal losses, the lower goes first; the first key counts most
    lots: Ints  # (rows,): a hash of the row's cells


def counts_by_action(at_most: Mapping[str, int], costs: CostSheet) -> dict[int, int]:
    """Return the most rows that each limited action may get, by its position."""
    places = match_names(list(at_most), costs.actions)
    if unknown := [name for name, place in zip(at_most, places, strict=True) if place is None]:
        raise InputError(f"There is no action {listed(unknown)} to limit. The actions are {listed(costs.actions)}.")
    counts: dict[int, int] = {}
    for place, count in zip(places, at_most.values(), strict=True):
        assert place is not None
        if count < 0:
            raise InputError(f"A count of rows cannot be negative; got {count}.")
        counts[place] = min(count, counts.get(place, count))
    return counts


def decisions_within(counts: Mapping[int, int], decider: Decider) -> Allocation:
    """Read the whole file, and return the decisions of least expected cost that keep to `counts`."""
    blocks = []
    for block in decider.blocks():
        report("Ranking rows", decider.table.fraction_read())
        blocks.append(vars(_candidates(decider.model, block, list(counts))))
    candidates = _Candidates(**{name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})
    n_rows, n_options = candidates.actions.shape
    room = [min(count, n_rows) for count in counts.values()] + [n_rows] * (n_options - len(counts))
    if sum(room) < n_rows:
        raise InputError(
            f"The counts allow {counted(sum(room), 'row')} in all, but {decider.name} has {n_rows:,} to decide. "
            "Raise one, or leave an action without a count."
        )
    if not n_rows:
        return Allocation(np.empty(0, np.intp), 0)

    # The losses become whole steps, so that a row's rank among its equals can be the fraction of a step.
    steps = np.rint(candidates.losses / max(candidates.losses.max(), 1.0) * 10**_PLACES)
    table = steps + 2 * (1 - candidates.is_own)
    for option in range(len(counts)):
        ranking = np.lexsort([candidates.lots, *candidates.tie_breaks[:, option].T[::-1]])
        table[ranking, option] += np.arange(n_rows) / n_rows
    by_lot = np.argsort(candidates.lots, kind="stable")
    chosen = np.empty(n_rows, np.intp)
    chosen[by_lot] = assign(table[by_lot], np.array(room))
    return Allocation(candidates.actions[np.arange(n_rows), chosen], _count_tied(candidates, chosen, len(counts)))


def _candidates(model: TableModel, block: DecidedBlock, limited: list[int]) -> _Candidates:
    """Return what ranks a block's decided rows for the `limited` actions."""
    import pandas as pd

    response = block.response
    own = response.decisions[:, None]
    spread = float(np.ptp(model.costs_at())) or 1.0
    reluctance = 1 - response.preference
    costs = reluctance if response.expected_costs is None else response.expected_costs / spread
    # An action that looks cheaper than the model's decision gains nothing by it, but goes first among equals.
    leads = costs - np.take_along_axis(costs, own, axis=1)
    keys = np.stack([leads, _raw_costs(model, block) / spread, reluctance], axis=2)
    is_own = np.arange(leads.shape[1]) == own
    best_first = np.lexsort([*keys.round(_PLACES).T[::-1], ~is_own.T], axis=0).T

    options = np.broadcast_to(limited, (len(own), len(limited)))
    if len(limited) < leads.shape[1]:  # of the actions with no count, only a row's best can matter
        first_free = np.isin(best_first, limited).argmin(axis=1)
        options = np.hstack([options, np.take_along_axis(best_first, first_free[:, None], axis=1)])
    runner_up = best_first[:, [min(1, leads.shape[1] - 1)]]
    rivals = np.where(options == own, runner_up, own)
    rows = np.arange(len(own))[:, None]
    tie_breaks = (keys[rows, options] - keys[rows, rivals]).round(_PLACES) + 0.0

    lots = np.zeros(len(own), np.uint64)
    for column in block.cells:
        hashes = pd.util.hash_array(np.array(column.distinct, dtype=object), categorize=False)
        lots = pd.util.hash_array(lots ^ hashes[column.codes[block.rows]])
    losses = np.maximum(leads[rows, options], 0)
    return _Candidates(options, losses, is_own[rows, options].astype(np.int8), tie_breaks, lots.view(np.int64))


def _raw_costs(model: TableModel, block: DecidedBlock) -> Floats:
    """Return each action's cost under the model's rawest evidence, (rows, actions). It only orders rows that tie.

    A game plays one strategy over a whole band of potentials, and calibration gives one probability to a band of
    scores. For other models there is nothing rawer than their decision's own numbers, and this is zero.
    """
    response = block.response
    if response.potentials is not None:
        evidence = softmax(response.potentials / model.estimator.cost_scale_)
    elif model.reader.scores:
        scores = block.stored[:, : len(model.features)]
        probes = _FAR_SCORE * np.eye(scores.shape[1])
        directions = np.sign(model.respond(probes).probabilities - model.respond(-probes).probabilities)  # type: ignore[operator]
        # The inverse hyperbolic sine keeps the order of scores of any size, from 1e-30 up, within the places kept.
        evidence = np.arcsinh(scores * _FAR_SCORE) @ directions
    else:
        return np.zeros(response.preference.shape)
    return expected_costs(model.implied_costs_at(block.cost_columns), evidence)


def _count_tied(candidates: _Candidates, chosen: Ints, n_limited: int) -> int:
    """Return how many rows rank exactly as the last row that got a limited action does, where only some got it."""
    is_tied = np.zeros(len(chosen), dtype=bool)
    for option in range(n_limited):
        keys = candidates.tie_breaks[:, option]
        got_it = chosen == option
        if got_it.any():
            last = keys[got_it][np.lexsort(keys[got_it].T[::-1])[-1]]
            is_alike = (keys == last).all(axis=1)
            if not got_it[is_alike].all():
                is_tied |= is_alike
    return int(is_tied.sum())
