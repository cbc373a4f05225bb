"""Deciding which texts of a column name the same class or category, and which mean that it is missing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Literal

import numpy as np

from csviz.common.text import listed
from csviz.costs.labels import natural_order
from csviz.data.dataset import Column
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
from csviz.runtime.reading.columns import MANY_TEXTS, Texts
from csviz.runtime.reading.dates import month_first_as_iso
from csviz.runtime.reading.labels import as_number

Doubt = Literal["spelling", "dates", "codes"]  # what about a column might be read another way

_MAX_MISSING_LABEL_FRACTION = 0.05  # a word such as "null" on more of the rows than this is a class
_KEEP_ADVICE = "read the column as written (--as-written)"
_MERGE_ADVICE = "have the column merged (--merge)"
_MISSING_WORDS = MISSING_IN_TEXT - NEVER_A_NAME  # these may be names too
_COMMON_ANSWERS = {"y", "n", "t", "f", "m", "w", "no", "ok", "ja", "si", "yes", "true", "false", "male", "low", "high"}
_CASE_SENSITIVE_CODE = re.compile(r"\w\w?|(?:([a-z])\1)+")  # such as mW and MW, or AaBb and AABb


class CategoryReader:
    """Turns the texts of one table's columns into categories, and records its guesses.

    Parameters
    ----------
    notes
        The list to which notes are added.
    n_training_rows
        Any rows after this many are a test file's, and follow the training file's spellings.
    numeric_cells
        Cells of the numeric columns, in lower case. They show how the file writes a missing number.
    doubts
        The dictionary to which the columns that might be read another way are added.
    """

    def __init__(
        self, notes: list[str], n_training_rows: int, numeric_cells: Collection[str], doubts: dict[str, Doubt]
    ) -> None:
        self._notes = notes
        self._n_training_rows = n_training_rows
        self._na_marks_missing_numbers = "na" in numeric_cells
        self._doubts = doubts
        self._columns_by_missing_word: defaultdict[str, list[str]] = defaultdict(list)

    def read(self, name: str, texts: Texts, use: ColumnUse) -> Column:
        """Return a column of categories, in which the spellings of one category are merged."""
        if use.text_mode == "month_first":
            dates = Texts.of([month_first_as_iso(text.strip()) for text in texts.distinct])
            texts = Texts(dates.codes[texts.codes], dates.distinct)
        if len(texts.distinct) > MANY_TEXTS:  # too many to compare, so each is a category
            is_known = ~texts.among({""} if use.text_mode == "as_written" else MISSING_IN_TEXT)
            positions = np.where(is_known, np.cumsum(is_known) - 1.0, np.nan)
            return Column(name, positions[texts.codes], tuple(compress(texts.distinct, is_known.tolist())))

        counts = np.bincount(texts.codes[: self._n_training_rows], minlength=len(texts.distinct)).tolist()
        codes_by_category = self._group_spellings(name, texts, counts, use)
        categories = natural_order(codes_by_category)
        positions = np.full(len(texts.distinct), np.nan)
        spellings = {}
        for position, category in enumerate(categories):
            positions[codes_by_category[category]] = position
            spellings[category] = [texts.distinct[code] for code in codes_by_category[category]]
        self._note_merged(name, spellings)
        if use.text_mode is None and use.role != "ignored" and not use.declared.is_exact:
            self._note_kept(name, [category for category in categories if category not in use.declared.values], use)
        return Column(name, positions[texts.codes], tuple(categories))

    def missing_word_notes(self) -> Iterator[str]:
        """Yield a note on each word, such as `NA`, that was read as missing though it could be a name."""
        for word, names in self._columns_by_missing_word.items():
            yield f"{word!r} was read as missing in {listed(names, 5)}. If it is a name, {_KEEP_ADVICE}."

    def _group_spellings(self, name: str, texts: Texts, counts: list[int], use: ColumnUse) -> dict[str, list[int]]:
        """Return the codes of the texts that each category stands for. `counts` has each text's training rows."""
        written = list(map(clean_name, texts.distinct))
        declared = set(map(clean_name, use.declared.values)) - {"?", ""}
        is_exact = use.text_mode == "as_written" or (use.declared.is_exact and use.text_mode != "merge")
        keys = written if is_exact else self._make_keys(name, written, counts, declared, use)
        codes_by_key: defaultdict[Hashable, list[int]] = defaultdict(list)
        for code, key in enumerate(keys):
            if key != "":
                codes_by_key[key].append(code)
        commonest = [written[max(codes, key=counts.__getitem__)] for codes in codes_by_key.values()]
        groups = dict(zip(commonest if is_exact else clean_values(commonest), codes_by_key.values(), strict=True))
        if is_exact:
            return groups

        # A category of the test file alone joins the training category that it matches.
        in_training = {category: any(counts[code] for code in codes) for category, codes in groups.items()}
        trained = [category for category in groups if in_training[category]]
        untrained = [category for category in groups if not in_training[category] and category not in declared]
        if untrained:
            for category, match in zip(untrained, match_names(untrained, trained), strict=True):
                if match is not None:
                    groups[trained[match]] += groups.pop(category)
        return groups

    def _make_keys(
        self, name: str, written: list[str], counts: list[int], declared: set[str], use: ColumnUse
    ) -> Sequence[Hashable]:
        """Return a key for each distinct text. Texts with the same key are one category, and "" means missing."""
        folded = _merge_truth_values(list(map(_fold, written)))
        missing = self._find_missing_texts(written, folded, counts, use)
        declared_by_folded = {_fold(text): text for text in sorted(declared)}
        keeps_case = use.text_mode is None and _case_matters(written, folded, counts)
        keys: list[Hashable] = []
        for text, folded_text in zip(written, folded, strict=True):
            if text in declared:
                keys.append(text)
            elif folded_text in declared_by_folded:
                keys.append(declared_by_folded[folded_text])
            elif folded_text in missing:
                keys.append("")
                if folded_text in _MISSING_WORDS and use.role != "ignored":
                    self._record_missing_word(name, text)
            elif use.text_mode == "merge" and as_number(folded_text) is not None:
                keys.append(as_number(folded_text))
            else:
                keys.append(clean_value(text) if keeps_case else folded_text)
        return keys

    def _record_missing_word(self, name: str, word: str) -> None:
        """Record that a column's `word` was read as missing."""
        if name not in self._columns_by_missing_word[word]:
            self._columns_by_missing_word[word].append(name)
            self._doubts[name] = "spelling"

    def _find_missing_texts(
        self, written: list[str], folded: list[str], counts: list[int], use: ColumnUse
    ) -> Collection[str]:
        """Return the folded texts that mean missing in this column. A word such as `NA` may be a name instead."""
        present_words = _MISSING_WORDS.intersection(folded)
        if use.text_mode == "merge" or not present_words:
            return MISSING_IN_TEXT
        are_numbered = all(is_number(text) or text in MISSING_IN_NUMBERS for text in folded)
        if are_numbered and any(map(is_number, folded)):
            return MISSING_IN_TEXT

        if use.role == "label":
            missing = set(NEVER_A_NAME)
            for word in present_words:
                n_rows = sum(count for text, count in zip(folded, counts, strict=True) if text == word)
                is_rare = n_rows / self._n_training_rows < _MAX_MISSING_LABEL_FRACTION
                if is_rare and (word != "na" or self._na_marks_missing_numbers):
                    missing.add(word)
            return missing

        # NA is a name, such as North America or Namibia, if two of three signs say so.
        others = [(text, key) for text, key in zip(written, folded, strict=True) if key not in MISSING_IN_TEXT]
        others_are_abbreviations = bool(others) and all(
            re.fullmatch("[A-Z]{2,5}", text) and key not in _COMMON_ANSWERS for text, key in others
        )
        n_signs = sum([others_are_abbreviations, use.is_given, not self._na_marks_missing_numbers])
        return MISSING_IN_TEXT - {"na"} if n_signs >= 2 else MISSING_IN_TEXT

    def _note_merged(self, name: str, spellings: dict[str, list[str]]) -> None:
        """Add a note if any category has several spellings."""
        merges = []
        for category, texts in spellings.items():
            if len(texts) > 1:
                merges.append(f"{listed((text for text in texts if text != category), 3)} into {category!r}")
        if not merges:
            return
        more = f"; and {len(merges) - 3} more" if len(merges) > 3 else ""
        note = f"In {name!r}, spellings were merged: {'; '.join(merges[:3])}{more}."
        can_be_kept_apart = any(len(set(map(clean_name, texts))) > 1 for texts in spellings.values())
        if can_be_kept_apart:
            note += f" To keep them apart, {_KEEP_ADVICE}."
            self._doubts[name] = "spelling"
        self._notes.append(note)

    def _note_kept(self, name: str, categories: list[str], use: ColumnUse) -> None:
        """Add notes on the categories that were kept, though they look like another or like a missing value."""
        noun = "class" if use.role == "label" else "category"
        notes = []
        for group in alike_names(categories)[:1]:
            notes.append(f"In {name!r}, {listed(group)} were kept apart. If they are one {noun}, {_MERGE_ADVICE}.")
        for text in categories:
            if name_key(text) in MISSING_IN_TEXT:
                notes.append(f"In {name!r}, {text!r} was kept as a {noun}. If it means missing, {_MERGE_ADVICE}.")
        if notes:
            self._doubts[name] = "spelling"
        for text in categories:
            if use.role == "label" and name_key(text) == "none":
                notes.append(f"{text!r} was kept as a class. If it means missing, empty its cells.")
        self._notes.extend(notes)


def clean_values(names: Sequence[str]) -> list[str]:
    """Return the names with `1.0` as `1`, except where that would make two of them the same."""
    values = list(map(clean_value, names))
    counts = Counter(values)
    return [value if counts[value] == 1 else clean_name(name) for name, value in zip(names, values, strict=True)]


def alike_names(names: Iterable[str]) -> list[list[str]]:
    """Return the groups of two or more names that merging would make one."""
    groups = defaultdict(list)
    for name in names:
        folded = _fold(name)
        number = as_number(folded)
        groups[folded if number is None else number].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _fold(text: str) -> str:
    """Return what the spellings of one name have in common, whatever their case, spacing or plus sign."""
    key = name_key(clean_value(text))
    return key[1:] if key.startswith("+") and key[1:].isdigit() else key


def _merge_truth_values(folded: list[str]) -> list[str]:
    """Return a column's folded texts, with one spelling for true and one for false if it is a flag that mixes them."""
    spellings = set(folded) - MISSING_IN_TEXT
    if len(spellings) < 3 or not spellings <= TRUTH_VALUES.keys():
        return folded
    if not spellings & {"true", "false", "yes", "no"}:  # single letters and digits may be codes
        return folded
    standard = {text: "true" if TRUTH_VALUES[text] else "false" for text in spellings}
    return [standard.get(text, text) for text in folded]


def _case_matters(written: list[str], folded: list[str], counts: list[int]) -> bool:
    """Return whether a short code, or the column's only word, is common in two cases. Typing mistakes are rare."""
    counts_by_case: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, key, count in zip(written, folded, counts, strict=True):
        if count and key not in MISSING_IN_TEXT:
            variant = text if text.casefold() == key else ""  # "" gathers those that differ in more than case
            counts_by_case[key][variant] += count

    for key, variants in counts_by_case.items():
        if len(variants) < 2 or key in _COMMON_ANSWERS:
            continue
        if len(counts_by_case) == 1 or _CASE_SENSITIVE_CODE.fullmatch(key):
            min_count = max(3, 0.1 * variants.total())
            if sum(count >= min_count for variant, count in variants.items() if variant) > 1:
                return True
    return False
