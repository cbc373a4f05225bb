"""Finding a model's columns in a file."""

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

_LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class ColumnMatch:
    positions: dict[str, int]  # in the file, of each column that the model uses, and of any label and weight
    formulas: dict[str, Formula]  # for the model's columns that are worked out from the file's
    absent: dict[str, str | None]  # each column that the file lacks, and the nearest name among its spare ones
    notes: list[str]

    def problem(self, file_name: str, table: Table) -> str:
        lack = f"The model needs the column {listed(self.absent, 30)}, which {file_name} lacks."
        guesses = [f"Is {name!r} now called {near!r}?" for name, near in self.absent.items() if near]
        name, near = next(((name, near) for name, near in self.absent.items() if near), ("NAME", "COLUMN"))
        way_out = f'To use a column under another name, give --map "{name}={near}".'
        return " ".join([lack, f"It has {listed(table.names)}.", *guesses[:5], way_out])


def find_columns(
    model: TableModel, table: Table, file_name: str, options: ReadOptions, mapping: Mapping[str, str]
) -> ColumnMatch:
    """Find the model's columns in a table. `mapping` gives a column of the table, or a formula, for some of them."""
    needed = [feature.name for feature in model.inputs]
    weight = model.memory.weight if model.memory else None
    optional = [model.label] if weight is None else [model.label, weight]
    notes = []
    if unknown := [name for name in mapping if name not in (*needed, *optional)]:
        raise InputError(f"The model has no column {listed(unknown)} to map. It uses {listed(needed, 30)}.")
    stated = dict(mapping) if options.label is None else {**mapping, model.label: options.label}
    mapped, formulas = _columns_and_formulas(stated, model, table, file_name)
    needed = [name for name in needed if name not in formulas]
    found = match_columns([*needed, *optional], [name for name in table.names if name not in mapped.values()])
    if not any(table.header) and len(table.names) == len(needed) and not mapping:
        found = dict(zip(needed, table.names, strict=True))
        notes.append(f"The columns were taken to be {listed(needed)}, in that order.")
    found |= mapped
    ignored = set()
    for column in options.ignore:
        with suppress(InputError):  # such as an id that only the training file had
            ignored.add(find_column(table, column, file_name))
    if clash := [column for column in needed if found.get(column) in ignored]:
        raise InputError(f"The model needs the column {listed(clash)}, so it cannot be ignored.")
    found = {wanted: column for wanted, column in found.items() if column not in ignored}
    absent = [column for column in needed if column not in found]
    if table.omits_zeros and len(absent) < len(needed):
        absent = []
    _refuse_repeated_columns([name for name in needed if name not in mapped], table, file_name)
    position = {column: at for at, column in enumerate(table.names)}
    spare = sorted(position.keys() - found.values() - ignored, key=position.__getitem__)
    positions = {wanted: position[column] for wanted, column in found.items()}
    return ColumnMatch(positions, formulas, _nearest(absent, spare), notes)


def _refuse_repeated_columns(needed: list[str], table: Table, file_name: str) -> None:
    """Refuse a table in which two columns have one of the `needed` names and differ in their first rows."""
    written = [text.strip() for text in table.header]
    for name in needed:
        positions = [position for position, text in enumerate(written) if text == name]
        is_repeated = len(positions) > 1 and f"{name} (2)" not in needed
        if is_repeated and any(len({row.cells[position] for position in positions}) > 1 for row in table.head):
            raise InputError(
                f"{file_name} has {len(positions)} different columns called {name!r}. Remove all but one, or give "
                f'the position of the right one, as in --map "{name}={positions[0] + 1}".'
            )


def _columns_and_formulas(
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
            if name not in numeric or not re.search(r"[-+*/×÷(\[]", text):
                raise
            formulas[name] = parse_formula(text, table.names)
    return columns, formulas


def _nearest(absent: list[str], spare: list[str]) -> dict[str, str | None]:
    """The best-matched pairs go first, and no spare name is offered twice."""

    def likeness(name: str, other: str) -> float:
        short, long = sorted([name_key(name), name_key(other)], key=len)
        words, others = (set(re.findall(r"[^\W_]+", text.casefold())) for text in (name, other))
        return max(
            SequenceMatcher(None, short, long).ratio(),
            _LEAST_LIKENESS * (len(short) > 2 and short in long),
            len(words & others) / max(len(words | others), 1),  # in any order
        )

    pairs = [(likeness(name, other), name, other) for name in absent[:30] for other in spare]
    nearest: dict[str, str | None] = dict.fromkeys(absent)
    for score, name, other in sorted(pairs, key=lambda pair: -pair[0]):
        if score >= _LEAST_LIKENESS and nearest[name] is None and other not in nearest.values():
            nearest[name] = other
    return nearest
