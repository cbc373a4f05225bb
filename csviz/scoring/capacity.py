"""Capacities: giving an action to at most a certain number of a file's rows, namely those that gain most by it.

This is a transportation problem, in which each row has a few options: every action that has a capacity, and the row's
best action without one.

The rows' order in the file plays no part. Rows that gain equally are ranked by the model's raw score or potentials,
and those that the model cannot tell apart at all by a hash of their cells, which acts as a repeatable lottery.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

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
_MAX_PRICED_OPTIONS = 6  # a row's covariances grow as the square of this


@dataclass(frozen=True)
class _Options:
    """Each row's options, and what ranks the rows for them. The actions with a capacity are the first options."""

    actions: Ints  # (n_rows, n_options)
    losses: Floats  # (n_rows, n_options): what each option loses against the model's own decision
    is_model_decision: Ints  # (n_rows, n_options): 1 or 0
    tie_breaks: Floats  # (n_rows, n_options, n_keys): for equal losses, the lower goes first; the first key counts most
    hashes: Ints  # (n_rows,): of the row's cells
    # These two are at the user's own costs. They have no columns unless the options are priced.
    expected_costs: Floats  # (n_rows, n_options)
    covariances: Floats  # (n_rows, n_options, n_options): of the options' costs, over the row's possible classes


@dataclass(frozen=True, eq=False)
class Candidates:
    """The decided rows of a file, with all that allocating them takes, whatever the counts."""

    model: TableModel
    file_name: str
    limited_actions: tuple[int, ...]
    options: _Options

    def __len__(self) -> int:
        return len(self.options.hashes)

    @property
    def is_priced(self) -> bool:
        """Whether the options have expected costs."""
        return self.options.expected_costs.shape[1] > 0

    def has_room(self, capacities: Mapping[int, int]) -> bool:
        """Return whether every row can get some action."""
        return len(capacities) < len(self.model.costs.actions) or sum(capacities.values()) >= len(self)

    def savings(self, options: Ints, other_options: Ints) -> Floats:
        """Return what each row is expected to save by one choice of option against another. All are (n_rows,)."""
        rows = np.arange(len(self))
        return self.options.expected_costs[rows, other_options] - self.options.expected_costs[rows, options]

    def saving_variances(self, options: Ints, other_options: Ints) -> Floats:
        """Return the variance of each row's saving, of which `savings` gives the mean."""
        rows = np.arange(len(self))
        covariances = self.options.covariances
        variances = covariances[rows, options, options] + covariances[rows, other_options, other_options]
        return np.maximum(variances - 2 * covariances[rows, options, other_options], 0)

    @cached_property
    def option_costs(self) -> Floats:
        """The costs that the allocation minimises, (n_rows, n_options), which settle every tie."""
        options = self.options
        n_rows = len(self)
        # The losses become whole steps, so that a row's rank among its equals can be the fraction of a step. Two more
        # steps outweigh any rank, so that a row keeps the model's own decision where another action is merely as good.
        steps = np.rint(options.losses / options.losses.max(initial=1.0) * 10**_DECIMALS)
        option_costs = steps + 2 * (1 - options.is_model_decision)
        for option in range(len(self.limited_actions)):
            ranking = np.lexsort([options.hashes, *options.tie_breaks[:, option].T[::-1]])
            option_costs[ranking, option] += np.arange(n_rows) / n_rows
        return option_costs

    @cached_property
    def hash_order(self) -> Ints:
        """The rows in the order of their hashes, which the solver sees so that the file's order plays no part."""
        return np.argsort(self.options.hashes, kind="stable")


@dataclass(frozen=True, eq=False)
class Allocation:
    """A choice for each row that can have one, in the file's order."""

    candidates: Candidates
    options: Ints  # (n_rows,): the position of the choice among the row's options

    @cached_property
    def decisions(self) -> Ints:
        """The action that each row gets, (n_rows,)."""
        return self.candidates.options.actions[np.arange(len(self.options)), self.options]

    @cached_property
    def ranks(self) -> dict[int, Ints]:
        """The rows' ranks for each action with a capacity: from 1, for the row that gains most by it."""
        limited_actions = self.candidates.limited_actions
        return {action: _ranks(self.candidates, self.options, option) for option, action in enumerate(limited_actions)}

    @cached_property
    def n_tied(self) -> int:
        """The number of rows that the model cannot tell apart, of which only some got an action with a capacity."""
        return _count_tied(self.candidates.options, self.options, len(self.candidates.limited_actions))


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


def read_candidates(decider: Decider, limited_actions: Sequence[int]) -> Candidates:
    """Read the whole file, and return the options of all its decided rows."""
    blocks = []
    for block in decider.blocks():
        report("Ranking rows", decider.table.fraction_read())
        blocks.append(_block_options(decider.model, block, list(limited_actions)))
    names = [field.name for field in fields(_Options)]
    options = _Options(**{name: np.concatenate([getattr(block, name) for block in blocks]) for name in names})
    return Candidates(decider.model, decider.file_name, tuple(limited_actions), options)


def allocate(candidates: Candidates, capacities: Mapping[int, int]) -> Allocation:
    """Return the decisions of least expected cost that keep to `capacities`, one for each of the limited actions."""
    limited_actions = candidates.limited_actions
    n_rows, n_options = candidates.options.actions.shape
    if not candidates.has_room(capacities):
        raise InputError(
            f"The counts allow {counted(sum(capacities.values()), 'row')} in all, but {candidates.file_name} has "
            f"{n_rows:,} to decide. Raise one, or leave an action without a count."
        )
    option_capacities = [min(capacities[action], n_rows) for action in limited_actions]
    option_capacities += [n_rows] * (n_options - len(limited_actions))
    chosen = np.empty(n_rows, np.intp)
    if n_rows:
        order = candidates.hash_order
        chosen[order] = assign(candidates.option_costs[order], np.array(option_capacities))
    return Allocation(candidates, chosen)


def _ranks(candidates: Candidates, chosen_options: Ints, option: int) -> Ints:
    """Rank the rows, from 1, by what one option gains over their best other. Those that got it come first."""
    option_costs = candidates.option_costs
    other_costs = np.delete(option_costs, option, axis=1)
    best_other = other_costs.min(axis=1) if other_costs.shape[1] else 0
    order = np.lexsort([candidates.options.hashes, option_costs[:, option] - best_other, chosen_options != option])
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(1, len(order) + 1)
    return ranks


def _block_options(model: TableModel, block: DecidedBlock, limited_actions: list[int]) -> _Options:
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
    option_costs, covariances = _cost_moments(model, block, options)
    return _Options(
        actions=options,
        # An action that looks cheaper than the model's decision gains nothing by it, but goes first among equals.
        losses=np.maximum(extra_costs[rows, options], 0),
        is_model_decision=is_decision[rows, options].astype(np.int8),
        tie_breaks=tie_breaks,
        hashes=_row_hashes(block),
        expected_costs=option_costs,
        covariances=covariances,
    )


def _cost_moments(model: TableModel, block: DecidedBlock, options: Ints) -> tuple[Floats, Floats]:
    """Return the means and the covariances of the costs of each row's `options`, (n_rows, n_options).

    They have no columns if the model has no probabilities, or there are too many options to hold them for.
    """
    probabilities = block.response.probabilities
    n_rows, n_options = options.shape
    if probabilities is None or n_options > _MAX_PRICED_OPTIONS:
        return np.empty((n_rows, 0)), np.empty((n_rows, 0, 0))
    costs = model.implied_costs_at(block.cost_columns)
    if model.surcharges is not None:
        costs = costs - model.surcharges
    costs = np.broadcast_to(costs, (n_rows, *costs.shape[-2:]))[np.arange(n_rows)[:, None], options]
    means = expected_costs(costs, probabilities)
    deviations = costs - means[:, :, None]
    return means, np.einsum("naj,nbj,nj->nab", deviations, deviations, probabilities)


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


def _count_tied(options: _Options, chosen_options: Ints, n_limited: int) -> int:
    """Return how many rows rank exactly as the last row that got a limited action does, where only some got it."""
    is_tied = np.zeros(len(chosen_options), dtype=bool)
    for option in range(n_limited):
        is_chosen = chosen_options == option
        if not is_chosen.any():
            continue
        keys = options.tie_breaks[:, option]
        chosen_keys = keys[is_chosen]
        last_keys = chosen_keys[np.lexsort(chosen_keys.T[::-1])[-1]]
        ranks_as_last = (keys == last_keys).all(axis=1)
        if not is_chosen[ranks_as_last].all():
            is_tied |= ranks_as_last
    return int(is_tied.sum())
