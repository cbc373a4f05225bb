"""Holding some actions to a count of rows in one file. The rows that gain most get them."""

from collections.abc import Mapping

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.progress import report
from csviz.common.text import counted, listed
from csviz.costs.sheet import CostSheet
from csviz.exports.scored_rows.deciding import Decider
from csviz.models.response import Response
from csviz.readers.cells import match_names
from csviz.solvers.transport import assign

_HAIR = 1e-7  # of the costs' spread: it orders rows that tie, and changes nothing else


def counts_by_action(at_most: Mapping[str, int], costs: CostSheet) -> dict[int, int]:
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


def decisions_within(counts: Mapping[int, int], decider: Decider) -> Ints:
    """A decision for every row, at the least expected cost that keeps to `counts`."""
    limited = list(counts)
    free = np.setdiff1d(np.arange(len(decider.model.costs.actions)), limited)
    spread = float(np.ptp(decider.model.costs_at())) or 1.0
    tables, fallbacks = [], []
    for rows in decider.to_the_end():
        report("Ranking rows", decider.table.share_read())
        losses = _losses(rows.response, spread)
        # Of the actions with no count, only a row's best can matter.
        best = free[losses[:, free].argmin(axis=1)][:, None] if len(free) else np.empty((len(losses), 0), np.intp)
        tables.append(np.hstack([losses[:, limited], np.take_along_axis(losses, best, axis=1)]))
        fallbacks.append(best)
    table, fallback = np.concatenate(tables), np.concatenate(fallbacks)
    room = [min(count, len(table)) for count in counts.values()] + [len(table)] * fallback.shape[1]
    if sum(room) < len(table):
        raise InputError(
            f"The counts allow {counted(sum(room), 'row')} in all, but {decider.name} has {len(table):,}. "
            "Raise one, or leave an action without a count."
        )
    chosen = assign(table, np.array(room))
    decisions = np.array([*limited, -1])[chosen]
    return np.where(decisions < 0, fallback[:, 0], decisions) if len(free) else decisions


def _losses(response: Response, spread: float) -> Floats:
    """What each action would lose against the model's own decision, which stays first where nothing forbids it."""
    own = response.decisions[:, None]
    reluctance = 1 - response.preference
    costs = response.expected_costs
    if costs is None:
        costs, spread = reluctance, 1.0
    lead = (costs - np.take_along_axis(costs, own, axis=1)) / spread
    # An action that looks cheaper than the decision still loses to it, by less the cheaper it looks.
    losses = np.maximum(lead, 0) + _HAIR * (np.exp(np.minimum(lead, 0)) + reluctance * (lead > -_HAIR) + 1)
    np.put_along_axis(losses, own, 0.0, axis=1)
    return losses
