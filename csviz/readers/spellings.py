"""Which texts of a column name the same class or category, and which mean that it is missing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal

import numpy as np

from csviz.common.text import listed
from csviz.costs.labels import as_number, natural_order
from csviz.data.dataset import Column
from csviz.readers.formats.table import MANY_TEXTS, Texts
from csviz.readers.roles import ColumnUse
from csviz.runtime.reading.cells import (
    MISSING_IN_NUMBERS,
    MISSING_IN_TEXT,
    NEVER_A_NAME,
    TRUTH_VALUES,
    clean_name,
    clean_value,
    is_number,
    match_names,
    name_key,
)
from csviz.runtime.reading.dates import month_first_as_iso

_RARE_LABEL = 0.05
_KEEP = "read the column as written (--as-written)"
_MERGE = "have the column merged (--merge)"
_MISSING_WORDS = MISSING_IN_TEXT - NEVER_A_NAME
_ANSWERS = {"y", "n", "t", "f", "m", "w", "no", "ok", "ja", "si", "yes", "true", "false", "male", "low", "high"}
_CODE = re.compile(r"\w\w?|(?:([a-z])\1)+")  # in which case may tell things apart: mW and MW, AaBb and AABb

Doubt = Literal["spelling", "dates", "codes"]


@dataclass
class Spellings:
    """Turns the texts of one table's columns into categories, and keeps account of its guesses."""

    notes: list[str]
    training_rows: int  # any after them are a test file's, and follow the training file's spellings
    marks_in_numbers: Collection[str]  # in lower case: how the file writes a missing number
    doubts: dict[str, Doubt]  # gains the columns that might be read another way
    _read_as_missing: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def column(self, name: str, texts: Texts, use: ColumnUse) -> Column:
        if use.way == "month_first":
            dates = Texts.of([month_first_as_iso(text.strip()) for text in texts.distinct])
            texts = Texts(dates.codes[texts.codes], dates.distinct)
        if len(texts.distinct) > MANY_TEXTS:
            known = ~texts.among({""} if use.way == "as_written" else MISSING_IN_TEXT)
            values = np.where(known, np.cumsum(known) - 1.0, np.nan)[texts.codes]
            return Column(name, values, tuple(compress(texts.distinct, known.tolist())))
        counts = np.bincount(texts.codes[: self.training_rows], minlength=len(texts.distinct)).tolist()
        groups = self._groups(name, texts, counts, use)
        categories = natural_order(groups)
        positions = np.full(len(texts.distinct), np.nan)
        for position, category in enumerate(categories):
            positions[groups[category]] = position
        self._note_merges(name, {category: [texts.distinct[at] for at in groups[category]] for category in categories})
        if use.way is None and use.role != "ignored" and not use.declared.is_exact:
            self._note_kept(name, [c for c in categories if c not in use.declared.values], use)
        return Column(name, positions[texts.codes], tuple(categories))

    def missing_notes(self) -> Iterable[str]:
        for word, names in self._read_as_missing.items():
            yield f"{word!r} was read as missing in {listed(names, 5)}. If it is a name, {_KEEP}."

    def _groups(self, name: str, texts: Texts, counts: list[int], use: ColumnUse) -> dict[str, list[int]]:
        """The codes of the texts that each category stands for."""
        written = list(map(clean_name, texts.distinct))
        declared = set(map(clean_name, use.declared.values)) - {"?", ""}
        is_exact = use.way == "as_written" or (use.declared.is_exact and use.way != "merge")
        keys: list[Hashable] = list(written)
        if not is_exact:
            folded = _with_truth_values_merged(list(map(_folded, written)))
            missing = self._missing(written, folded, counts, use)
            declared_by_key = {_folded(text): text for text in sorted(declared)}
            keeps_case = use.way is None and _case_matters(written, folded, counts)
            for code, (text, key) in enumerate(zip(written, folded, strict=True)):
                if text in declared or key in declared_by_key:
                    keys[code] = text if text in declared else declared_by_key[key]
                elif key in missing:
                    keys[code] = ""
                    if key in _MISSING_WORDS and use.role != "ignored" and name not in self._read_as_missing[text]:
                        self._read_as_missing[text].append(name)
                        self.doubts[name] = "spelling"
                elif use.way == "merge" and (number := as_number(key)) is not None:
                    keys[code] = number
                else:
                    keys[code] = clean_value(text) if keeps_case else key

        by_key: defaultdict[Hashable, list[int]] = defaultdict(list)
        for code, found in enumerate(keys):
            by_key[found].append(code)
        by_key.pop("", None)
        commonest = [written[max(codes, key=counts.__getitem__)] for codes in by_key.values()]
        groups = dict(zip(commonest if is_exact else tidied(commonest), by_key.values(), strict=True))
        new = [text for text, codes in groups.items() if not any(counts[at] for at in codes) and text not in declared]
        if new and not is_exact:
            trained = [text for text, codes in groups.items() if any(counts[at] for at in codes)]
            for text, at in zip(new, match_names(new, trained), strict=True):
                if at is not None:
                    groups[trained[at]] += groups.pop(text)
        return groups

    def _missing(self, written: list[str], keys: list[str], counts: list[int], use: ColumnUse) -> Collection[str]:
        """Among numbered classes or categories, every word for a missing value means just that."""
        if use.way == "merge" or not (found := _MISSING_WORDS.intersection(keys)):
            return MISSING_IN_TEXT
        if all(is_number(key) or key in MISSING_IN_NUMBERS for key in keys) and any(map(is_number, keys)):
            return MISSING_IN_TEXT
        marks_gaps = "na" in self.marks_in_numbers
        if use.role == "label":
            share = {word: sum(compress(counts, np.equal(keys, word))) / self.training_rows for word in found}
            return NEVER_A_NAME | {word for word in found if share[word] < _RARE_LABEL and (word != "na" or marks_gaps)}
        others = [(text, key) for text, key in zip(written, keys, strict=True) if key not in MISSING_IN_TEXT]
        are_codes = bool(others) and all(re.fullmatch("[A-Z]{2,5}", t) and key not in _ANSWERS for t, key in others)
        is_a_name = are_codes + use.is_told + (not marks_gaps) >= 2  # such as North America, or Namibia
        return MISSING_IN_TEXT - {"na"} if is_a_name else MISSING_IN_TEXT

    def _note_merges(self, name: str, groups: dict[str, list[str]]) -> None:
        merges = [
            f"{listed((text for text in texts if text != category), 3)} into {category!r}"
            for category, texts in groups.items()
            if len(texts) > 1
        ]
        if merges:
            more = f"; and {len(merges) - 3} more" if len(merges) > 3 else ""
            undo = ""
            if any(len(set(map(clean_name, texts))) > 1 for texts in groups.values()):
                undo = f" To keep them apart, {_KEEP}."
                self.doubts[name] = "spelling"
            self.notes.append(f"In {name!r}, spellings were merged: {'; '.join(merges[:3])}{more}.{undo}")

    def _note_kept(self, name: str, categories: list[str], use: ColumnUse) -> None:
        kind, said = "class" if use.role == "label" else "category", len(self.notes)
        if alike := next(iter(alike_names(categories)), None):
            self.notes.append(f"In {name!r}, {listed(alike)} were kept apart. If they are one {kind}, {_MERGE}.")
        for text in categories:
            if name_key(text) in MISSING_IN_TEXT:
                self.notes.append(f"In {name!r}, {text!r} was kept as a {kind}. If it means missing, {_MERGE}.")
        if len(self.notes) > said:
            self.doubts[name] = "spelling"
        for text in categories:
            if kind == "class" and name_key(text) == "none":
                self.notes.append(f"{text!r} was kept as a class. If it means missing, empty its cells.")


def tidied(names: Sequence[str]) -> list[str]:
    """`1.0` as `1`, unless that would make two of these different names the same."""
    counts = Counter(values := list(map(clean_value, names)))
    return [value if counts[value] == 1 else clean_name(name) for name, value in zip(names, values, strict=True)]


def alike_names(names: Iterable[str]) -> list[list[str]]:
    """The groups of names that merging would make one."""
    groups = defaultdict(list)
    for name in names:
        number = as_number(key := _folded(name))
        groups[key if number is None else number].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _folded(text: str) -> str:
    key = name_key(clean_value(text))
    return key[1:] if key[:1] == "+" and key[1:].isdigit() else key


def _with_truth_values_merged(keys: list[str]) -> list[str]:
    """Return a column's folded texts, with one spelling for true and one for false if it is a flag that mixes them."""
    spellings = set(keys) - MISSING_IN_TEXT
    if len(spellings) < 3 or not spellings <= TRUTH_VALUES.keys():
        return keys
    if not spellings & {"true", "false", "yes", "no"}:  # single letters and digits may be codes
        return keys
    return [str(bool(TRUTH_VALUES[key])).lower() if key in spellings else key for key in keys]


def _case_matters(written: list[str], keys: list[str], counts: list[int]) -> bool:
    """Whether a short code, or the column's only word, is common in two cases. Slips of the keyboard are rare."""
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, key, count in zip(written, keys, counts, strict=True):
        if count and key not in MISSING_IN_TEXT:
            rows[key][text if text.casefold() == key else ""] += count
    return any(
        sum(count >= max(3, 0.1 * cases.total()) for text, count in cases.items() if text) > 1
        for key, cases in rows.items()
        if len(cases) > 1 and key not in _ANSWERS and (len(rows) == 1 or _CODE.fullmatch(key))
    )
