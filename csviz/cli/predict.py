"""`csviz predict`: a model's decision for each row of a file."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from csviz.cli import options, terminal, train
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import counted, format_count
from csviz.costs.sheet import CostSheet
from csviz.export.table_formats import format_rows
from csviz.export.tables import matrix_rows
from csviz.readers.roles import TextMode
from csviz.scripting.request import given_options, read_options
from csviz.storage.model_preview import as_table_model
from csviz.storage.outputs import REPORT, ROWS

if TYPE_CHECKING:
    from csviz.scoring.summary import ScoringSummary


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz predict`."""
    parser.add_argument("model_file", metavar="MODEL", help="a model file or an experiment file")
    parser.add_argument("data", metavar="DATA", help="rows with the model's columns, in any order")
    options.add_output(
        parser,
        "--out",
        ROWS,
        metavar="FILE",
        help="the file to write: .csv, .tsv, .xlsx or .parquet (default: print CSV)",
    )
    parser.add_argument(
        "--for-spreadsheet",
        action="store_true",
        help="write CSV with the input's own separator and decimal mark, and a byte order mark",
    )
    parser.add_argument(
        "--at-most",
        metavar="ACTION=N",
        type=_parse_at_most,
        action="append",
        default=[],
        help="give an action to at most N rows, those that gain most; repeatable",
    )
    parser.add_argument(
        "--reasons",
        metavar="N",
        type=int,
        default=0,
        help="add the N columns that pushed each row most to its decision, with their values",
    )
    parser.add_argument(
        "--map",
        metavar="NAME=FORMULA",
        action="append",
        default=[],
        help="read the model's column NAME from a column of the file, or a formula such as cents / 100; repeatable",
    )
    parser.add_argument(
        "--accept-drift",
        action="store_true",
        help="score although a column is unreadable, or far outside what training saw",
    )
    options.add_options(parser, "reading data", without=["features", "numeric", "categorical", *get_args(TextMode)])
    options.add_output(
        parser, "--report", REPORT, metavar="HTML", help="also write a page on the decisions, the cost and any drift"
    )


def execute(arguments: Namespace) -> Reply:
    """Write each row of the file with the model's decision, and return a summary."""
    from csviz.report.scoring_report import write_scoring_report
    from csviz.scoring.score_file import ScoringOptions, score_file

    if arguments.json and arguments.out is None:
        raise InputError("With --json, standard output is for the summary. Name a file for the rows with --out.")
    model = as_table_model(train.model_from(arguments))
    model_columns = [*model.features, *model.costs.columns, model.label]
    column_map = dict(_parse_map(text, model_columns) for text in arguments.map)
    max_rows = dict(sorted(arguments.at_most, key=lambda pair: -pair[1]))  # the lower of two counts holds
    scoring = ScoringOptions(
        column_map,
        max_rows,
        arguments.for_spreadsheet,
        reasons=arguments.reasons,
        accept_drift=arguments.accept_drift,
    )
    with terminal.byte_output() as output:
        reading = read_options(given_options(vars(arguments)))
        scored = score_file(model, arguments.data, arguments.out or output, reading, scoring)
    if arguments.report:
        write_scoring_report(model, scored, Path(arguments.data).name, arguments.report)
    terminal.notes([*scored.notes, *(f"warning: {drift.text}" for drift in scored.drift)])
    text = _text(scored, model.costs)
    if arguments.out is None:
        terminal.note(text.rstrip())
        return Reply("", {})
    return Reply(text, _facts(scored, model.costs))


def _parse_at_most(text: str) -> tuple[str, int]:
    """Return the action and the count of `ACTION=N`."""
    action, _, count = text.rpartition("=")
    if not (action and count.strip().isdecimal()):
        raise ArgumentTypeError(f"expected ACTION=N, where N is a whole number of rows; got {text!r}")
    return action.strip(), int(count)


def _parse_map(text: str, names: list[str]) -> tuple[str, str]:
    """Return the two sides of `NAME=FORMULA`. The model's column `names` settle it where a side holds `=` too."""
    matching = [name for name in names if text.startswith(f"{name}=")]
    name = max(matching, key=len, default=text.partition("=")[0])
    if name == text:
        raise InputError(f"--map expects NAME=COLUMN or NAME=FORMULA; got {text!r}.")
    return name, text[len(name) + 1 :]


def _facts(scored: "ScoringSummary", costs: CostSheet) -> dict[str, Any]:
    """Return the summary for --json."""
    limits = [
        vars(measure.limit) | {"share": measure.share, "interval": measure.interval, "kept": measure.kept}
        for measure in scored.limits
    ]
    return {
        "rows": scored.rows,
        "undecided": scored.undecided,
        "classes": costs.classes,
        "actions": costs.actions,
        "decisions": dict(zip(costs.actions, scored.decisions, strict=True)),
        "limits": limits,
        "mean_cost": scored.mean_cost,
        "confusion": scored.confusion,
        "drift": list(map(asdict, scored.drift)),
        "saving": scored.saving,
        "promised": _promised(scored, costs),
    }


def _promised(scored: "ScoringSummary", costs: CostSheet) -> dict[str, Any] | None:
    """Return the figures of the model's test rows. They are null where counts changed the decisions."""
    promise = scored.promise
    if promise is None:
        return None
    figures = {
        "mean_cost": promise.cost.value,
        "interval": promise.interval,
        "saving": None if promise.saving is None else promise.saving.value,
    }
    against = None if promise.baseline is None else costs.actions[promise.baseline]
    if scored.overruled:
        figures = dict.fromkeys(figures)
    return figures | {"against": against, "kept": scored.as_promised}


def _text(scored: "ScoringSummary", costs: CostSheet) -> str:
    """Return the summary for people: what was decided, whether the limits held, and then the cost."""
    from csviz.scoring.summary import cost_sentences, limit_sentence, undecided_sentence

    if scored.confusion is None:
        counts = ([action, f"{count:,}"] for action, count in zip(costs.actions, scored.decisions, strict=True))
        table: Any = [["Decision", "Rows"], *counts]
    else:
        table = matrix_rows(costs, (list(map(format_count, row)) for row in scored.confusion))
    heading = f"Decided {counted(scored.decided, 'row')}. {undecided_sentence(scored)}".rstrip()
    limits = map(limit_sentence, scored.limits)
    return "\n".join([heading, *limits, "", format_rows(table, "text"), *cost_sentences(scored, costs)])
