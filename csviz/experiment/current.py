"""The decisions made today: from the words of their column to actions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Ints
from csviz.costs.labels import label_name, match_labels
from csviz.data.dataset import Dataset

_LETS_THROUGH = re.compile(r"(approv|accept|grant|allow|lend|pass|clear)(e|ed|al)?")
_STOPS = re.compile(r"(refus|reject|declin|den[yi]|block|stopp?|flagg?)(e|ed|al|ion)?")
_DEFERS = re.compile(r"(manual )?(referr?|review|escalat)(e|ed|al)?|manual")
_WELCOME = re.compile(r"good|(fully |re)?paid|legit(imate)?|genuine|ham|ok")
_UNWELCOME = re.compile(r"bad|default(ed)?|charged off|fraud(ulent)?|spam|faulty|defective")
_CLEAR_Z = 3.0


@dataclass(frozen=True, eq=False)
class Matching:
    words: tuple[str, ...]  # that the rows have
    places: Ints  # each row's position among them, or -1 for an empty cell
    actions: Mapping[str, str]  # by word
    guessed: tuple[str, ...]  # the words that were neither given an action nor named like one

    @property
    def unmatched(self) -> list[str]:
        return [word for word in self.words if word not in self.actions]


def match_current(data: Dataset, actions: Sequence[str], given: Mapping[str, str]) -> Matching:
    """By what was `given`, then by name, by meaning, and by the class that a word's rows clearly tend to have."""
    words, places = current_words(data)
    found = {word: given[word] for word in words if given.get(word) in actions}
    for word, same in zip(words, match_labels(words, actions), strict=True):
        alike = [action for action in actions if _stem(action) == _stem(word)] if same is None else [actions[same]]
        if len(alike) == 1:
            found.setdefault(word, alike[0])
    certain = set(found)
    found = _by_meaning(words, data.classes, actions[len(data.classes) :]) | found
    found |= _by_class(data, words, places, found)
    matched = {word: found[word] for word in words if word in found}
    return Matching(words, places, matched, tuple(word for word in matched if word not in certain))


def current_words(data: Dataset) -> tuple[tuple[str, ...], Ints]:
    assert data.current is not None
    column = data.column(data.current)
    values, places = np.unique(column.values, return_inverse=True)
    known = values[~np.isnan(values)]
    words = (label_name(value) if column.categories is None else column.categories[int(value)] for value in known)
    return tuple(words), np.where(places < len(known), places, -1)


def _plain(word: str) -> str:
    return " ".join(word.casefold().replace("_", " ").split())


def _stem(word: str) -> str:
    """So that "Referred" is "refer"."""
    return re.sub(r"(?<=[a-z]{3})(?:([a-z])\1ed|ed|e)$", lambda ending: ending[1] or "", _plain(word))


def _by_meaning(words: Sequence[str], classes: Sequence[str], extra: Sequence[str]) -> dict[str, str]:
    def only(names: Sequence[str], *patterns: re.Pattern[str]) -> str | None:
        fitting = [name for name in names if any(pattern.fullmatch(_plain(name)) for pattern in patterns)]
        return fitting[0] if len(fitting) == 1 else None

    welcome, unwelcome = only(classes, _WELCOME, _LETS_THROUGH), only(classes, _UNWELCOME, _STOPS)
    if len(classes) == 2:
        other = dict(zip(classes, classes[::-1], strict=True))
        welcome, unwelcome = welcome or other.get(unwelcome or ""), unwelcome or other.get(welcome or "")
    meanings = {
        _LETS_THROUGH: only(extra, _LETS_THROUGH) or welcome,
        _STOPS: only(extra, _STOPS) or unwelcome,
        _DEFERS: only(extra, _DEFERS),
    }
    return {word: action for word in words for sense, action in meanings.items() if action and only([word], sense)}


def _by_class(data: Dataset, words: Sequence[str], places: Ints, found: Mapping[str, str]) -> dict[str, str]:
    """Only if the words that are left pair off with the classes that are left."""
    left = [at for at, word in enumerate(words) if word not in found and not _DEFERS.fullmatch(_plain(word))]
    free = [at for at, name in enumerate(data.classes) if name not in found.values()]
    if not left or len(left) != len(free):
        return {}
    leaning = leanings(places, len(words), data.y, len(data.classes))[np.ix_(left, free)]
    best = leaning.argmax(axis=1)
    if len(set(best)) < len(left) or leaning.max(axis=1).min() < _CLEAR_Z:
        return {}
    return {words[word]: data.classes[free[at]] for word, at in zip(left, best, strict=True)}


def leanings(places: Ints, n_words: int, y: Ints, n_classes: int) -> np.ndarray:
    """How much more often than by chance each word goes with each class, in standard errors."""
    known = places >= 0
    counts = np.bincount(places[known] * n_classes + y[known], minlength=n_words * n_classes)
    counts, total = counts.reshape(n_words, n_classes), max(int(known.sum()), 1)
    of_word, of_class = counts.sum(axis=1, keepdims=True) / total, counts.sum(axis=0) / total
    expected = total * of_word * of_class
    return (counts - expected) / np.sqrt(np.maximum(expected * (1 - of_word) * (1 - of_class), 1e-12))
