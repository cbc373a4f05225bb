"""From a file of rows to a file of decisions."""

import os
from collections.abc import Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from csviz.common.files import PathLike, atomic_write, refuse_overwriting
from csviz.common.progress import report
from csviz.data.dataset import ReadOptions
from csviz.exports.scored_rows.added_columns import added_columns, notes_on_columns
from csviz.exports.scored_rows.counts import counts_by_action, decisions_within
from csviz.exports.scored_rows.deciding import Decider, deciding
from csviz.exports.scored_rows.outputs import Layout, writer_for
from csviz.exports.scored_rows.reason_columns import ReasonColumns
from csviz.exports.scored_rows.tally import Scored, Tally
from csviz.models.table_model import TableModel


@dataclass(frozen=True)
class Scoring:
    """What a person may ask of scoring, beyond how the file is read."""

    mapping: Mapping[str, str] = field(default_factory=dict)  # the file's column for some of the model's
    at_most: Mapping[str, int] = field(default_factory=dict)  # the most rows that may get an action
    for_spreadsheet: bool = False  # text has the input's separator and decimal mark, and a byte order mark
    keep_outcome: bool = False
    reasons: int = 0  # how many columns of them to write


def score_file(
    model: TableModel,
    path: PathLike,
    out: PathLike | BinaryIO,
    options: ReadOptions | None = None,
    scoring: Scoring | None = None,
) -> Scored:
    """Write the file's own columns, then `decision`, then the numbers behind it. The suffix picks the format."""
    options, scoring = options or ReadOptions(), scoring or Scoring()
    open_writer = writer_for(out if isinstance(out, str | os.PathLike) else "")
    if isinstance(out, str | os.PathLike):
        refuse_overwriting(out, [path])
    allowed = None
    if counts := counts_by_action(scoring.at_most, model.costs):
        with deciding(model, path, options, scoring.mapping) as decider:
            allowed = decisions_within(counts, decider)

    tally, reasons = Tally(model, scoring.keep_outcome), ReasonColumns(model, scoring.reasons)
    with (
        deciding(model, path, options, scoring.mapping) as decider,
        atomic_write(out) if isinstance(out, str | os.PathLike) else nullcontext(out) as stream,
        closing(open_writer(stream, _layout(decider, scoring))) as writer,
        closing(decider.to_the_end()) as decided,
    ):
        for rows in decided:
            own = rows.response
            if allowed is not None:
                rows = replace(rows, response=replace(own, decisions=allowed[tally.rows :][: len(own.decisions)]))
            added = added_columns(model, rows) | reasons.of(rows, own, decider.found.positions)
            if not tally.rows:
                header, notes = _header(decider, list(added))
                writer.begin(header)
            writer.write([*rows.cells, *added.values()])
            tally.add(rows, own.decisions)
            report("Scoring rows", decider.table.share_read())
        notes += writer.finish()
    if model.surcharges is not None and own.risk is not None:
        notes.append("The expected costs and 'saving' include the surcharges by which this rule keeps its limits.")
    return tally.scored([*decider.notes(), *notes, *notes_on_columns(own)])


def _layout(decider: Decider, scoring: Scoring) -> Layout:
    settings, positions = decider.table.settings, decider.found.positions
    numbers = {feature.name for feature in decider.inputs if feature.categories is None}
    return Layout(
        len(decider.table.names),
        settings.separator,
        settings.decimal or ".",
        {at for name, at in positions.items() if name in numbers},
        {at for name, at in positions.items() if name not in numbers},
        scoring.for_spreadsheet,
    )


def _header(decider: Decider, added: list[str]) -> tuple[list[str], list[str]]:
    """The names of the columns, and notes on those that had to change."""
    table = decider.table
    own = table.header if any(table.header) else table.names
    names = replace(table, header=[*table.names, *added]).names[len(own) :]
    taken = [(wanted, name) for wanted, name in zip(added, names, strict=True) if wanted in ("decision", "saving")]
    notes = [f"The file already has a column {old!r}, so the new one is {new!r}." for old, new in taken if old != new]
    return [*own, *names], notes
