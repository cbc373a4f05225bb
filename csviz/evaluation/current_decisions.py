"""The current decisions, which a column of the data records, as a baseline. Messages call them "today's decisions"."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.text import counted, listed
from csviz.costs.actions import Outline
from csviz.costs.outcome import Outcome
from csviz.evaluation.note import Note, Offer
from csviz.experiment.current import Matching, association_z_scores, match_current
from csviz.experiment.result import Result
from csviz.experiment.stages import Inputs

MATCH_WORDS = Offer("Match the words…", lambda experiment: experiment, "--current-action WORD=ACTION")

_REVERSED_Z_SCORE = -3  # decisions that agree with the labels less than this are probably matched the wrong way
# Labels are missing selectively if one decision lacks this many, at a rate above the others' by both of these margins.
_MIN_UNLABELLED = 5
_MIN_RATE_DIFFERENCE = 0.1
_MIN_RATE_RATIO = 1.5


@dataclass(frozen=True, eq=False)
class CurrentDecisions:
    """The current decision of every row. It depends on the rows and on the names of the actions, not on the costs."""

    matching: Matching  # of the column's words to actions
    decisions: Ints  # (rows,): each row's action, or -1 if it has none
    bias: str  # the message on why missing labels make the comparison unfair; empty if they do not
    seems_reversed: bool  # whether the decisions are wrong more often than chance


def current_decisions_of(result: Result) -> CurrentDecisions | None:
    """Return the current decisions in a result's data, or None if it has no such column."""
    experiment = result.experiment
    if experiment.data.current is None:
        return None
    inputs = result.stages.inputs(experiment)
    return inputs.cached(_read_decisions, experiment.costs.outline, experiment.current_actions)


def current_outcomes(result: Result, outcome: Outcome) -> tuple[Outcome, Outcome] | None:
    """Return `outcome` and the outcome of the current decisions, both on the rows that have a current decision.

    Return None if no row has one, or if some of the column's words match no action.
    """
    current = current_decisions_of(result)
    if current is None or current.matching.unmatched:
        return None
    decisions = current.decisions[outcome.rows]
    is_known = decisions >= 0
    if not is_known.any():
        return None
    model_outcome = outcome if is_known.all() else outcome.among(is_known)
    return model_outcome, model_outcome.deciding(decisions[is_known])


def current_decision_notes(result: Result) -> list[Note]:
    """Return the notes on how the current decisions were read. Bias from missing labels is among the checks instead."""
    current = current_decisions_of(result)
    if current is None:
        return []
    matching = current.matching
    column = result.data.current
    if matching.unmatched:
        unmatched = listed(matching.unmatched, 4)
        message = f"Today's decisions cannot be priced: in {column!r}, no action matches {unmatched}."
        return [Note(message, is_warning=True, offer=MATCH_WORDS)]

    notes = []
    if current.seems_reversed:
        message = (
            f"The decisions in {column!r} are wrong more often than chance. Its words may be matched the wrong way."
        )
        notes.append(Note(message, is_warning=True, offer=MATCH_WORDS))
    elif matching.guessed:
        guesses = ", ".join(f"{word!r} to mean {matching.actions[word]!r}" for word in matching.guessed)
        notes.append(Note(f"In {column!r}, took {guesses}.", offer=MATCH_WORDS))
    n_empty = int((matching.places < 0).sum())
    if n_empty:
        message = f"{column!r} is empty in {counted(n_empty, 'row')}, which the comparison with today leaves out."
        notes.append(Note(message, matters=n_empty > len(result.data) / 10))
    return notes


def _read_decisions(inputs: Inputs, costs: Outline, given: Mapping[str, str]) -> CurrentDecisions:
    """Turn the column's words into actions. `given` maps the words that the user has matched by hand."""
    data = inputs.data
    actions = costs.actions
    matching = match_current(data, costs, given)
    by_word = [actions.index(matching.actions[word]) if word in matching.actions else -1 for word in matching.words]
    decisions = np.array([*by_word, -1])[matching.places]  # an empty cell has the index -1
    right_actions = np.array(costs.right_actions)[data.y]
    z_scores = association_z_scores(decisions, len(actions), right_actions, len(actions))
    agreement = z_scores.diagonal()[list(set(costs.right_actions))]
    bias = _selective_labels_message(matching, data.unlabelled)
    return CurrentDecisions(matching, decisions, bias, seems_reversed=bool(agreement.mean() < _REVERSED_Z_SCORE))


def _selective_labels_message(matching: Matching, unlabelled: Mapping[str, int]) -> str:
    """Return a warning if labels are missing mostly for one decision, as they are for refused loans, and otherwise "".

    `unlabelled` counts the rows without a label, by the word of their current decision.
    """
    counts = np.bincount(matching.places + 1, minlength=len(matching.words) + 1)[1:]
    labelled = dict(zip(matching.words, counts.tolist(), strict=True))
    total_missing = sum(unlabelled.values())
    total_rows = sum(labelled.values()) + total_missing
    for word in sorted(unlabelled, key=lambda word: -unlabelled[word]):
        n_missing = unlabelled[word]
        n_rows = labelled.get(word, 0) + n_missing
        n_other_rows = total_rows - n_rows
        if n_missing < _MIN_UNLABELLED or not n_other_rows:
            continue
        rate = n_missing / n_rows
        other_rate = (total_missing - n_missing) / n_other_rows
        if rate >= other_rate + _MIN_RATE_DIFFERENCE and rate >= _MIN_RATE_RATIO * other_rate:
            return (
                f"The comparison with today is biased: the label is missing for {rate:.0%} of the rows decided "
                f"{word!r}, and {other_rate:.0%} of the rest. Nobody knows how those {n_missing:,} would have ended, "
                "so they are left out."
            )
    return ""
