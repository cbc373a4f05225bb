"""Matching the column of today's decisions to actions.

The column holds words such as "approved" or "Referred", while the actions are classes, such as "good", or have their
own names, such as "approve" and "refer".
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.costs.actions import Outline
from csviz.data.dataset import Dataset
from csviz.runtime.reading.labels import label_name, match_labels

_ACCEPTS = re.compile(r"(approv|accept|grant|allow|lend|pass|clear)(e|ed|al)?")
_REJECTS = re.compile(r"(refus|reject|declin|den[yi]|block|stopp?|flagg?)(e|ed|al|ion)?")
_DEFERS = re.compile(r"(manual )?(referr?|review|escalat)(e|ed|al)?|manual")
_GOOD_CLASS = re.compile(r"good|(fully |re)?paid|legit(imate)?|genuine|ham|ok")
_BAD_CLASS = re.compile(r"bad|default(ed)?|charged off|fraud(ulent)?|spam|faulty|defective")
_MIN_Z_SCORE = 3.0  # of the association between a word and a class, for them to be matched by it


@dataclass(frozen=True, eq=False)
class Matching:
    """Which action each word in the column of today's decisions stands for."""

    words: tuple[str, ...]  # the distinct values of the column
    places: Ints  # (n_rows,); each row's index into `words`, or -1 for an empty cell
    actions: Mapping[str, str]  # by word, for the words that were matched
    guessed: tuple[str, ...]  # the matched words that were neither given an action nor named like one

    @property
    def unmatched(self) -> list[str]:
        """The words that have no action."""
        return [word for word in self.words if word not in self.actions]


def match_current(data: Dataset, costs: Outline, given: Mapping[str, str]) -> Matching:
    """Match each word of `data.current` to one of the actions of `costs`.

    The first of these that gives an action decides: `given`, which maps words to actions; the word's spelling; its
    meaning; and the class that its rows clearly tend to have.
    """
    words, codes = current_words(data)
    action_of = {name: costs.actions[action] for name, action in zip(costs.classes, costs.right_actions, strict=True)}
    explicit = {word: given[word] for word in words if given.get(word) in costs.actions}
    by_class_name = {word: action_of[name] for word, name in _match_by_name(words, costs.classes).items()}
    certain = _match_by_name(words, costs.actions) | explicit
    own_names = [name for name in costs.actions if name not in costs.classes]
    found = _match_by_meaning(words, action_of, own_names) | by_class_name | certain
    found |= _match_by_class(data, costs, words, codes, found)
    matched = {word: found[word] for word in words if word in found}
    guessed = tuple(word for word in matched if word not in certain)
    return Matching(words, codes, matched, guessed)


def unlikely_right_actions(costs: Outline) -> dict[str, str]:
    """Return by class the right actions that accept a bad class or reject a good one, by what their names mean."""
    unlikely = {}
    for name, action in zip(costs.classes, costs.right_actions, strict=True):
        for class_meaning, action_meaning in ((_BAD_CLASS, _ACCEPTS), (_GOOD_CLASS, _REJECTS)):
            if _only_match([name], class_meaning) and _only_match([costs.actions[action]], action_meaning):
                unlikely[name] = costs.actions[action]
    return unlikely


def current_words(data: Dataset) -> tuple[tuple[str, ...], Ints]:
    """Return the distinct words of `data.current`, and each row's index into them, or -1 for an empty cell."""
    assert data.current is not None
    column = data.column(data.current)
    values, codes = np.unique(column.values, return_inverse=True)
    known = values[~np.isnan(values)]  # NaN sorts last
    if column.categories is None:
        words = tuple(label_name(value) for value in known)
    else:
        words = tuple(column.categories[int(value)] for value in known)
    return words, np.where(codes < len(known), codes, -1)


def association_z_scores(codes: Ints, n_words: int, y: Ints, n_classes: int) -> Floats:
    """Return how much more often than by chance each word goes with each class, as z-scores, (n_words, n_classes).

    These are the adjusted residuals of the contingency table. `codes` and `y` have shape (n_rows,), and rows with a
    negative code are left out.
    """
    is_known = codes >= 0
    cells = codes[is_known] * n_classes + y[is_known]
    counts = np.bincount(cells, minlength=n_words * n_classes).reshape(n_words, n_classes)
    total = max(int(is_known.sum()), 1)
    word_fractions = counts.sum(axis=1, keepdims=True) / total
    class_fractions = counts.sum(axis=0) / total
    expected = total * word_fractions * class_fractions
    variances = expected * (1 - word_fractions) * (1 - class_fractions)
    return (counts - expected) / np.sqrt(np.maximum(variances, 1e-12))


def _match_by_name(words: Sequence[str], actions: Sequence[str]) -> dict[str, str]:
    """Match the words that name an action, or that share their stem with exactly one."""
    matches = {}
    for word, index in zip(words, match_labels(words, actions), strict=True):
        if index is not None:
            matches[word] = actions[index]
            continue
        same_stem = [action for action in actions if _stem(action) == _stem(word)]
        if len(same_stem) == 1:
            matches[word] = same_stem[0]
    return matches


def _match_by_meaning(words: Sequence[str], action_of: Mapping[str, str], own_names: Sequence[str]) -> dict[str, str]:
    """Match the words that mean accepting, rejecting or deferring to the action that means the same.

    `action_of` gives each class's right action, and `own_names` are the actions that are not classes.
    """
    classes = list(action_of)
    good_class = _only_match(classes, _GOOD_CLASS, _ACCEPTS)
    bad_class = _only_match(classes, _BAD_CLASS, _REJECTS)
    if len(classes) == 2:  # then knowing one tells the other
        other_class = {classes[0]: classes[1], classes[1]: classes[0]}
        if good_class and not bad_class:
            bad_class = other_class[good_class]
        elif bad_class and not good_class:
            good_class = other_class[bad_class]
    action_by_meaning = {
        _ACCEPTS: _only_match(own_names, _ACCEPTS) or action_of.get(good_class or ""),
        _REJECTS: _only_match(own_names, _REJECTS) or action_of.get(bad_class or ""),
        _DEFERS: _only_match(own_names, _DEFERS),
    }
    matches = {}
    for word in words:
        for meaning, action in action_by_meaning.items():
            if action and meaning.fullmatch(_normalise(word)):
                matches[word] = action
    return matches


def _match_by_class(
    data: Dataset, costs: Outline, words: Sequence[str], codes: Ints, found: Mapping[str, str]
) -> dict[str, str]:
    """Match the words not yet `found` to the right actions that their rows tend to have, if these pair off."""
    word_indices = [
        index for index, word in enumerate(words) if word not in found and not _DEFERS.fullmatch(_normalise(word))
    ]
    actions = [action for action in sorted(set(costs.right_actions)) if costs.actions[action] not in found.values()]
    if not word_indices or len(word_indices) != len(actions):
        return {}
    right_actions = np.array(costs.right_actions)[data.y]
    z_scores = association_z_scores(codes, len(words), right_actions, len(costs.actions))[np.ix_(word_indices, actions)]
    best = z_scores.argmax(axis=1)
    if len(set(best)) < len(word_indices) or z_scores.max(axis=1).min() < _MIN_Z_SCORE:
        return {}
    return {words[index]: costs.actions[actions[column]] for index, column in zip(word_indices, best, strict=True)}


def _only_match(names: Sequence[str], *patterns: re.Pattern[str]) -> str | None:
    """Return the name that matches one of the patterns, or None unless there is exactly one such name."""
    matching = [name for name in names if any(pattern.fullmatch(_normalise(name)) for pattern in patterns)]
    return matching[0] if len(matching) == 1 else None


def _normalise(word: str) -> str:
    """Return the word in lower case, with single spaces in place of underscores and runs of spaces."""
    return " ".join(word.casefold().replace("_", " ").split())


def _stem(word: str) -> str:
    """Return the word without a final "e" or "ed" and any letter doubled for it, so that "Referred" gives "refer"."""
    return re.sub(r"(?<=[a-z]{3})(?:([a-z])\1ed|ed|e)$", lambda ending: ending[1] or "", _normalise(word))
