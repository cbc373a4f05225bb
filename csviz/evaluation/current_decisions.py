"""The decisions made today, as a baseline."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.text import counted, listed
from csviz.costs.intervals import Saving
from csviz.costs.outcome import Outcome
from csviz.evaluation.note import Note, Offer
from csviz.experiment.current import Matching, association_z_scores, match_current
from csviz.experiment.result import Result
from csviz.experiment.stages import Inputs

MATCH_WORDS = Offer("Match the words…", lambda experiment: experiment, "--current-action WORD=ACTION")
_FEWEST_UNLABELLED = 5


@dataclass(frozen=True, eq=False)
class Today:
    """Cost-free: it depends on the rows, and on the names of the actions."""

    matching: Matching
    decisions: Ints  # each row's action, or -1
    bias: str  # why the missing labels make the comparison unfair, if they do
    seems_reversed: bool


def today_of(result: Result) -> Today | None:
    experiment = result.experiment
    if experiment.data.current is None:
        return None
    return result.stages.inputs(experiment).cached(_today, experiment.costs.actions, experiment.current_actions)


def against_today(result: Result, outcome: Outcome) -> tuple[Outcome, Saving] | None:
    """Today's decisions on those of `outcome`'s rows that have one, and what `outcome` saves over them."""
    today = today_of(result)
    if today is None or today.matching.unmatched:
        return None
    decisions = today.decisions[outcome.rows]
    if not (known := decisions >= 0).any():
        return None
    own = outcome if known.all() else outcome.among(known)
    theirs = own.deciding(decisions[known])
    return theirs, own.saving_over(theirs)


def today_notes(result: Result) -> list[Note]:
    """All but the bias, which is among the checks."""
    if (today := today_of(result)) is None:
        return []
    matching, name, notes = today.matching, result.data.current, []
    if matching.unmatched:
        said = f"Today's decisions cannot be priced: in {name!r}, no action matches {listed(matching.unmatched, 4)}."
        return [Note(said, is_warning=True, offer=MATCH_WORDS)]
    if today.seems_reversed:
        said = f"The decisions in {name!r} are wrong more often than chance. Its words may be matched the wrong way."
        notes.append(Note(said, is_warning=True, offer=MATCH_WORDS))
    elif matching.guessed:
        pairs = ", ".join(f"{word!r} to mean {matching.actions[word]!r}" for word in matching.guessed)
        notes.append(Note(f"In {name!r}, took {pairs}.", offer=MATCH_WORDS))
    if gaps := int((matching.places < 0).sum()):
        said = f"{name!r} is empty in {counted(gaps, 'row')}, which the comparison with today leaves out."
        notes.append(Note(said, matters=gaps > len(result.data) / 10))
    return notes


def _today(inputs: Inputs, actions: tuple[str, ...], given: Mapping[str, str]) -> Today:
    data = inputs.data
    matching = match_current(data, actions, given)
    by_word = [actions.index(matching.actions[word]) if word in matching.actions else -1 for word in matching.words]
    decisions = np.array([*by_word, -1])[matching.places]
    agreement = association_z_scores(decisions, len(actions), data.y, len(data.classes)).diagonal()
    return Today(matching, decisions, _bias(matching, data.unlabelled), bool(agreement.mean() < -3))


def _bias(matching: Matching, unlabelled: Mapping[str, int]) -> str:
    counts = np.bincount(matching.places + 1, minlength=len(matching.words) + 1)[1:]
    labelled = dict(zip(matching.words, counts.tolist(), strict=True))
    rows = {word: labelled.get(word, 0) + unlabelled.get(word, 0) for word in (*labelled, *unlabelled)}
    for word in sorted(unlabelled, key=lambda word: -unlabelled[word]):
        missing, other_rows = unlabelled[word], sum(rows.values()) - rows[word]
        share, others = missing / max(rows[word], 1), (sum(unlabelled.values()) - missing) / max(other_rows, 1)
        if missing >= _FEWEST_UNLABELLED and other_rows and share >= others + 0.1 and share >= 1.5 * others:
            return (
                f"The comparison with today is biased: the label is missing for {share:.0%} of the rows decided "
                f"{word!r}, and {others:.0%} of the rest. Nobody knows how those {missing:,} would have ended, so they "
                "are left out."
            )
    return ""
