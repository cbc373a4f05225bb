"""Scoring a file: reading its rows, deciding them, and writing them out with their decisions."""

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
from csviz.runtime.reading.columns import Texts
from csviz.scoring.added_columns import (
    ReasonColumns,
    decision_columns,
    expand_to_all_rows,
    notes_on_columns,
    profit_columns,
    rank_columns,
)
from csviz.scoring.capacity import Candidates, allocate, capacities_by_action, read_candidates
from csviz.scoring.column_checks import ColumnsDiffer
from csviz.scoring.deciding import Decider, open_decider
from csviz.scoring.drift import Drift
from csviz.scoring.plans import Plan, plans_of
from csviz.scoring.summary import ScoringSummary, Tally
from csviz.scoring.writers import Layout, writer_for


@dataclass(frozen=True)
class ScoringOptions:
    """What a user may ask of scoring, beyond how the file is read.

    Attributes
    ----------
    mapping
        For some of the model's columns, the file's column or the formula to read it from.
    at_most
        For some actions, a capacity: the greatest number of rows that may get the action.
    for_spreadsheet
        Write text with the input's separator and decimal mark, and with a byte order mark.
    keep_outcome
        Keep each labelled row's decision and costs in the summary, which then grows with the file.
    reasons
        The number of `reason` columns to write.
    accept_drift
        Score the file even if a column is unreadable, or far outside what training saw.
    profit_only
        Under a table of gains, write the expected profits in place of the expected costs, and not after them.
    """

    mapping: Mapping[str, str] = field(default_factory=dict)
    at_most: Mapping[str, int] = field(default_factory=dict)
    for_spreadsheet: bool = False
    keep_outcome: bool = False
    reasons: int = 0
    accept_drift: bool = False
    profit_only: bool = False


def score_file(
    model: TableModel,
    path: PathLike,
    out: PathLike | BinaryIO,
    options: ReadOptions | None = None,
    scoring: ScoringOptions | None = None,
) -> ScoringSummary:
    """Write the file's own columns, `decision`, the numbers behind it and `problem`, and return a summary.

    The suffix of `out` picks the format. Nothing reaches `out` unless the whole file has been read and found fit for
    the model. With capacities the file is read twice, since every row must be ranked before any is written.
    """
    options = options or ReadOptions()
    scoring = scoring or ScoringOptions()
    writer_class = writer_for(out if isinstance(out, str | os.PathLike) else "")

    allocation = None
    plans: tuple[Plan, ...] = ()
    capacities = capacities_by_action(scoring.at_most, model.costs)
    if capacities:
        candidates = candidates_in_file(model, path, options, scoring)
        allocation = allocate(candidates, capacities)
        plans = plans_of(candidates, capacities, allocation)

    tally = Tally(model, capacities, scoring.keep_outcome)
    reasons = ReasonColumns(model, scoring.reasons)
    with (
        open_decider(model, path, options, scoring.mapping) as decider,
        _all_or_nothing(out) as stream,
        closing(writer_class(stream, _layout(decider, options, scoring))) as writer,
        closing(decider.blocks()) as blocks,
    ):
        for block in blocks:
            model_response = block.response
            last_columns = {} if scoring.profit_only else profit_columns(model, block)
            if allocation is not None:
                rows = slice(tally.n_decided, tally.n_decided + len(block.rows))
                block = replace(block, response=replace(model_response, decisions=allocation.decisions[rows]))
                last_columns |= rank_columns(model, {action: ranks[rows] for action, ranks in allocation.ranks.items()})
            added = decision_columns(model, block, as_profit=scoring.profit_only and model.costs.gains)
            added |= reasons.for_block(block, model_response, decider.match.positions)
            added = expand_to_all_rows(added | last_columns, block)
            added["problem"] = Texts.of(block.problems.tolist())
            if not tally.n_rows:
                header, notes = _header(decider, list(added))
                writer.begin(header)
            writer.write([*block.cells, *added.values()])
            tally.add(block, model_response.decisions)
            report("Scoring rows", decider.table.fraction_read())
        accepted_drift = _check_columns(decider, scoring)
        notes += writer.finish()

    if allocation is not None and allocation.n_tied:
        notes.append(
            f"The count falls among {counted(allocation.n_tied, 'row')} that the model cannot tell apart. They were "
            "drawn by lot, from their cells: the same rows in any order give the same draw."
        )
    summary = tally.summary([*decider.notes(), *notes, *notes_on_columns(model)], accepted_drift)
    return replace(summary, plans=plans, quotes_cells=decider.checks.quotes_cells or bool(summary.causes))


def candidates_in_file(model: TableModel, path: PathLike, options: ReadOptions, scoring: ScoringOptions) -> Candidates:
    """Read the whole file, and return its rows' options under the actions of `scoring.at_most`, whatever the counts."""
    with open_decider(model, path, options, scoring.mapping) as decider:
        candidates = read_candidates(decider, list(capacities_by_action(scoring.at_most, model.costs)))
        _check_columns(decider, scoring)
    return candidates


def _check_columns(decider: Decider, scoring: ScoringOptions) -> list[Drift]:
    """Raise `ColumnsDiffer` if a column, read to its end, does not fit the model; or return what the user accepted."""
    mismatches = decider.checks.mismatches()
    if mismatches and not scoring.accept_drift:
        raise ColumnsDiffer(mismatches)
    return [Drift(mismatch.column, mismatch.text) for mismatch in mismatches]


@contextmanager
def _all_or_nothing(out: PathLike | BinaryIO) -> Iterator[BinaryIO]:
    """Yield a stream whose content reaches the file or the stream `out` only if the block ends without an error."""
    if isinstance(out, str | os.PathLike):
        with atomic_write(out) as stream:
            yield stream
    else:
        with tempfile.TemporaryFile() as buffer:
            yield buffer
            buffer.seek(0)
            shutil.copyfileobj(buffer, out)


def _layout(decider: Decider, options: ReadOptions, scoring: ScoringOptions) -> Layout:
    """Return what the writers need to know of the input."""
    table = decider.table
    numbers = {feature.name for feature in decider.model.inputs if feature.is_number}
    dates = {feature.name for feature in decider.model.inputs if feature.is_date}
    positions = decider.match.positions
    decimal = "."
    if table.settings.decimal is not None:
        default_decimal = "." if table.settings.separator == "," else table.settings.decimal
        decimal = options.decimal or evident_decimal(table.head) or default_decimal
    return Layout(
        n_input_columns=len(table.names),
        separator=table.settings.separator,
        decimal=decimal,
        number_columns={
            position: decider.reader.decimal_of(name) for name, position in positions.items() if name in numbers
        },
        text_columns={position for name, position in positions.items() if name not in numbers | dates},
        for_spreadsheet=scoring.for_spreadsheet,
    )


def _header(decider: Decider, added_names: list[str]) -> tuple[list[str], list[str]]:
    """Return the names of the output's columns, and notes on added columns whose names were already taken."""
    table = decider.table
    input_names = table.header if any(table.header) else table.names
    # A table makes repeated names distinct.
    distinct_names = replace(table, header=[*table.names, *added_names]).names[len(input_names) :]
    notes = [
        f"The file already has a column {wanted!r}, so the new one is {name!r}."
        for wanted, name in zip(added_names, distinct_names, strict=True)
        if wanted != name and wanted in ("decision", "saving", "problem", "rank")
    ]
    return [*input_names, *distinct_names], notes
