"""Finding a model's columns in a file, and suggesting names for those that it lacks."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.data.dataset import ReadOptions
from csviz.experiment.table_model import TableModel
from csviz.readers.column_names import find_column, match_columns
from csviz.readers.costs.cells import parse_formula
from csviz.readers.formats.table import Table
from csviz.runtime.formula import Formula
from csviz.runtime.reading.cells import name_key

_MIN_SIMILARITY = 0.5
_MAX_NAMES_LISTED = 30
_MAX_SUGGESTIONS = 5
_FORMULA_SIGN = re.compile(r"[-+*/×÷(\[]")


@dataclass(frozen=True)
class ColumnMatch:
    """Where a file has each of a model's columns. The keys are the model's names for them."""

    positions: dict[str, int]  # in the file, of each column that the model uses, and of any label and weight
    formulas: dict[str, Formula]  # for the model's columns that are computed from the file's
    absent: dict[str, str | None]  # each column that the file lacks, and the nearest name among its unused ones
    notes: list[str]

    def absence_message(self, file_name: str, table: Table) -> str:
        """Say which columns the file lacks, what they may now be called, and how to map them."""
        suggestions = [(name, nearest) for name, nearest in self.absent.items() if nearest]
        example_name, example_column = suggestions[0] if suggestions else ("NAME", "COLUMN")
        sentences = [
            f"The model needs the column {listed(self.absent, _MAX_NAMES_LISTED)}, which {file_name} lacks.",
            f"It has {listed(table.names)}.",
            *(f"Is {name!r} now called {nearest!r}?" for name, nearest in suggestions[:_MAX_SUGGESTIONS]),
            f'To use a column under another name, give --map "{example_name}={example_column}".',
        ]
        return " ".join(sentences)


def find_columns(
    model: TableModel, table: Table, file_name: str, options: ReadOptions, mapping: Mapping[str, str]
) -> ColumnMatch:
    """Find the model's columns in a table. `mapping` gives a column of the table, or a formula, for some of them."""
    needed = [feature.name for feature in model.inputs]
    optional = [model.label]
    if model.memory and model.memory.weight is not None:
        optional.append(model.memory.weight)
    unknown = [name for name in mapping if name not in (*needed, *optional)]
    if unknown:
        raise InputError(
            f"The model has no column {listed(unknown)} to map. It uses {listed(needed, _MAX_NAMES_LISTED)}."
        )

    given = dict(mapping)
    if options.label is not None:
        given[model.label] = options.label
    mapped, formulas = _parse_mapping(given, model, table, file_name)
    needed = [name for name in needed if name not in formulas]

    # `sources` holds the file's name for each of the model's columns.
    notes = []
    if not any(table.header) and len(table.names) == len(needed) and not mapping:
        sources = dict(zip(needed, table.names, strict=True))
        notes.append(f"The columns were taken to be {listed(needed)}, in that order.")
    else:
        unmapped_columns = [column for column in table.names if column not in mapped.values()]
        sources = match_columns([*needed, *optional], unmapped_columns)
    sources |= mapped

    ignored = _ignored_columns(options, table, file_name)
    needed_but_ignored = [name for name in needed if sources.get(name) in ignored]
    if needed_but_ignored:
        raise InputError(f"The model needs the column {listed(needed_but_ignored)}, so it cannot be ignored.")
    sources = {name: column for name, column in sources.items() if column not in ignored}

    absent = [name for name in needed if name not in sources]
    if table.omits_zeros and len(absent) < len(needed):
        absent = []  # a sparse file leaves out a column that is zero throughout
    _refuse_repeated_columns([name for name in needed if name not in mapped], table, file_name)

    position_of = {column: position for position, column in enumerate(table.names)}
    taken = {*sources.values(), *ignored}
    unused_columns = [column for column in table.names if column not in taken]
    positions = {name: position_of[column] for name, column in sources.items()}
    return ColumnMatch(positions, formulas, _nearest(absent, unused_columns), notes)


def _parse_mapping(
    mapping: Mapping[str, str], model: TableModel, table: Table, file_name: str
) -> tuple[dict[str, str], dict[str, Formula]]:
    """Return the entries of `mapping` that name a column of the table, and the others as formulas on its columns."""
    numeric = {feature.name for feature in model.inputs if feature.is_number}
    columns = {}
    formulas = {}
    for name, text in mapping.items():
        try:
            columns[name] = find_column(table, text, file_name)
        except InputError:
            if name not in numeric or not _FORMULA_SIGN.search(text):
                raise
            formulas[name] = parse_formula(text, table.names)
    return columns, formulas


def _ignored_columns(options: ReadOptions, table: Table, file_name: str) -> set[str]:
    """Return the columns of the table that the user asked to ignore."""
    ignored = set()
    for column in options.ignore:
        with suppress(InputError):  # such as an id that only the training file had
            ignored.add(find_column(table, column, file_name))
    return ignored


def _refuse_repeated_columns(needed: list[str], table: Table, file_name: str) -> None:
    """Refuse a table in which two columns have one of the `needed` names and differ in their first rows."""
    header = [text.strip() for text in table.header]
    for name in needed:
        positions = [position for position, text in enumerate(header) if text == name]
        is_repeated = len(positions) > 1 and f"{name} (2)" not in needed
        if is_repeated and any(len({row.cells[position] for position in positions}) > 1 for row in table.head):
            raise InputError(
                f"{file_name} has {len(positions)} different columns called {name!r}. Remove all but one, or give "
                f'the position of the right one, as in --map "{name}={positions[0] + 1}".'
            )


def _nearest(absent: list[str], unused: list[str]) -> dict[str, str | None]:
    """Return the most similar unused name for each absent one, or None.

    The most similar pairs are matched first, and no unused name is offered twice.
    """
    pairs = [(_similarity(name, other), name, other) for name in absent[:_MAX_NAMES_LISTED] for other in unused]
    nearest: dict[str, str | None] = dict.fromkeys(absent)
    for similarity, name, other in sorted(pairs, key=lambda pair: -pair[0]):
        if similarity >= _MIN_SIMILARITY and nearest[name] is None and other not in nearest.values():
            nearest[name] = other
    return nearest


def _similarity(name: str, other: str) -> float:
    """Return how alike two names are, from 0 to 1: in spelling, as part and whole, or by their words in any order."""
    shorter, longer = sorted([name_key(name), name_key(other)], key=len)
    by_spelling = SequenceMatcher(None, shorter, longer).ratio()
    by_containment = _MIN_SIMILARITY if len(shorter) > 2 and shorter in longer else 0.0
    words = _words(name)
    other_words = _words(other)
    by_words = len(words & other_words) / max(len(words | other_words), 1)
    return max(by_spelling, by_containment, by_words)


def _words(name: str) -> set[str]:
    """Return the runs of letters and digits in a name, in lower case."""
    return set(re.findall(r"[^\W_]+", name.casefold()))
