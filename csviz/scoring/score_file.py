"""From a file of rows to a file of decisions."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import report
from csviz.common.text import counted
from csviz.data.dataset import ReadOptions
from csviz.experiment.table_model import TableModel
from csviz.readers.formats.layout import evident_decimal
from csviz.scoring.added_columns import ReasonColumns, added_columns, for_every_row, notes_on_columns
from csviz.scoring.capacity import counts_by_action, decisions_within
from csviz.scoring.column_checks import ColumnsDiffer
from csviz.scoring.deciding import Decider, open_decider
from csviz.scoring.drift import Drift
from csviz.scoring.summary import ScoringSummary, Tally
from csviz.scoring.writers import Layout, writer_for


@dataclass(frozen=True)
class ScoringOptions:
    """What a person may ask of scoring, beyond how the file is read."""

    mapping: Mapping[str, str] = field(default_factory=dict)  # a column or a formula of the file's, for the model's
    at_most: Mapping[str, int] = field(default_factory=dict)  # the most rows that may get an action
    for_spreadsheet: bool = False  # text has the input's separator and decimal mark, and a byte order mark
    keep_outcome: bool = False
    reasons: int = 0  # how many columns of them to write
    accept_drift: bool = False  # score even if a column is unreadable, or far outside what training saw


def score_file(
    model: TableModel,
    path: PathLike,
    out: PathLike | BinaryIO,
    options: ReadOptions | None = None,
    scoring: ScoringOptions | None = None,
) -> ScoringSummary:
    """Write the file's own columns, `decision`, the numbers behind it and `problem`. The suffix picks the format.

    Nothing reaches `out` unless the whole file has been read and found fit for the model.
    """
    options = options or ReadOptions()
    scoring = scoring or ScoringOptions()
    open_writer = writer_for(out if isinstance(out, str | os.PathLike) else "")
    allocation = None
    counts = counts_by_action(scoring.at_most, model.costs)
    if counts:
        with open_decider(model, path, options, scoring.mapping) as decider:
            allocation = decisions_within(counts, decider)
            _check_columns(decider, scoring)

    tally = Tally(model, scoring.keep_outcome)
    reasons = ReasonColumns(model, scoring.reasons)
    with (
        open_decider(model, path, options, scoring.mapping) as decider,
        _written_whole(out) as stream,
        closing(open_writer(stream, _layout(decider, options, scoring))) as writer,
        closing(decider.blocks()) as blocks,
    ):
        for block in blocks:
            own = block.response
            if allocation is not None:
                allowed = allocation.decisions[tally.n_decided : tally.n_decided + len(block.rows)]
                block = replace(block, response=replace(own, decisions=allowed))
            added = added_columns(model, block) | reasons.of(block, own, decider.found.positions)
            added = for_every_row(added, block)
            if not tally.n_rows:
                header, notes = _header(decider, list(added))
                writer.begin(header)
            writer.write([*block.cells, *added.values()])
            tally.add(block, own.decisions)
            report("Scoring rows", decider.table.fraction_read())
        accepted = _check_columns(decider, scoring)
        notes += writer.finish()
    if allocation is not None and allocation.n_tied:
        notes.append(
            f"The count falls among {counted(allocation.n_tied, 'row')} that the model cannot tell apart. They were "
            "drawn by lot, from their cells: the same rows in any order give the same draw."
        )
    scored = tally.scored([*decider.notes(), *notes, *notes_on_columns(model)], accepted)
    return replace(scored, quotes_cells=decider.checks.quotes_cells or bool(scored.causes))


def _check_columns(decider: Decider, scoring: ScoringOptions) -> list[Drift]:
    """Stop if a column that has been read to its end does not fit the model; or return what the person accepted."""
    mismatches = decider.checks.mismatches()
    if mismatches and not scoring.accept_drift:
        raise ColumnsDiffer(mismatches)
    return [Drift(mismatch.column, mismatch.text) for mismatch in mismatches]


@contextmanager
def _written_whole(out: PathLike | BinaryIO) -> Iterator[BinaryIO]:
    """Yield a stream whose content reaches the file or the stream `out` only if the block ends without an error."""
    if isinstance(out, str | os.PathLike):
        with atomic_write(out) as stream:
            yield stream
    else:
        with tempfile.TemporaryFile() as held_back:
            yield held_back
            held_back.seek(0)
            shutil.copyfileobj(held_back, out)


def _layout(decider: Decider, options: ReadOptions, scoring: ScoringOptions) -> Layout:
    """Return what the writers need to know of the input."""
    table = decider.table
    numeric = {feature.name for feature in decider.model.inputs if feature.is_number}
    dates = {feature.name for feature in decider.model.inputs if feature.is_date}
    positions = decider.found.positions
    decimal = "."
    if table.settings.decimal is not None:
        unshown = "." if table.settings.separator == "," else table.settings.decimal
        decimal = options.decimal or evident_decimal(table.head) or unshown
    return Layout(
        len(table.names),
        table.settings.separator,
        decimal,
        {at: decider.reader.decimal_of(name) for name, at in positions.items() if name in numeric},
        {at for name, at in positions.items() if name not in numeric | dates},
        scoring.for_spreadsheet,
    )


def _header(decider: Decider, added: list[str]) -> tuple[list[str], list[str]]:
    """Return the names of the output's columns, and notes on those that had to change."""
    table = decider.table
    own = table.header if any(table.header) else table.names
    names = replace(table, header=[*table.names, *added]).names[len(own) :]
    notes = [
        f"The file already has a column {wanted!r}, so the new one is {name!r}."
        for wanted, name in zip(added, names, strict=True)
        if wanted != name and wanted in ("decision", "saving", "problem")
    ]
    return [*own, *names], notes
