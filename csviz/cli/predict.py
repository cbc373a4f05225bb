"""`csviz predict`: a model's decision for each row of a file."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from csviz.cli import options, terminal, train
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import counted, format_count
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset, ReadOptions
from csviz.evaluation.diagnostics import sign_warnings
from csviz.evaluation.savings import assumptions_sentence
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.table_model import TableModel
from csviz.export.table_formats import format_rows
from csviz.export.tables import matrix_rows
from csviz.readers.roles import TextMode
from csviz.scripting.edits import Given, given_assumptions
from csviz.scripting.options import OPTIONS
from csviz.scripting.request import given_options, open_request, read_options
from csviz.storage.container import file_kind
from csviz.storage.model_preview import as_table_model
from csviz.storage.outputs import REPORT, ROWS

if TYPE_CHECKING:
    from csviz.scoring.summary import ScoringSummary

_COST_OPTIONS = ("costs", "cost_rows", "assume", "flip_costs")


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
        help="give an action to at most N rows, those that gain most, with their rank and expected total; repeatable",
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
    other_costs = [option.name for option in OPTIONS["costs"] if option.name not in _COST_OPTIONS]
    options.add_options(parser, "costs", without=other_costs, introduction="These replace the model's own.")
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
    given = given_options(vars(arguments))
    reading = read_options(given)
    model = _model(arguments, {name: given[name] for name in _COST_OPTIONS if name in given}, reading)
    column_map = _column_map(arguments, model)
    max_rows: dict[str, int] = {}
    for action, count in arguments.at_most:
        max_rows[action] = min(count, max_rows.get(action, count))
    scoring = ScoringOptions(
        column_map,
        max_rows,
        arguments.for_spreadsheet,
        reasons=arguments.reasons,
        accept_drift=arguments.accept_drift,
    )
    with terminal.byte_output() as output:
        scored = score_file(model, arguments.data, arguments.out or output, reading, scoring)
    if arguments.report:
        write_scoring_report(model, scored, Path(arguments.data).name, arguments.report)
    terminal.notes([*scored.notes, *(f"warning: {drift.text}" for drift in scored.drift)])
    text = _text(scored, model.costs)
    if arguments.out is None:
        terminal.note(text.rstrip())
        return Reply("", {})
    return Reply(text, _facts(scored, model.costs))


def _model(arguments: Namespace, cost_options: Given, reading: ReadOptions) -> TableModel:
    """Return the model to decide with, under any other costs that the options give.

    An experiment file has its rows, so its limits and ranges are worked out afresh for those costs.
    """
    from csviz.scoring.other_costs import under_other_costs

    if not cost_options:
        return as_table_model(train.model_from(arguments))
    if file_kind(arguments.model_file) == "experiment":
        document, notes = open_request({"data": arguments.model_file, **cost_options})
        options.guard_outputs(arguments, document.protected_files)
        terminal.notes(notes)
        return with_training_summary(train.trained(document))
    if "cost_rows" in cost_options and "costs" not in cost_options:
        raise InputError("--cost-rows says how to read a cost file, so it needs --costs.")
    model = as_table_model(train.model_from(arguments))
    read = partial(_read_costs, model.costs, cost_options)
    model, notes = under_other_costs(model, read, arguments.data, reading, _column_map(arguments, model))
    terminal.notes(notes)
    return model


def _read_costs(own_costs: CostSheet, cost_options: Given, data: Dataset) -> tuple[CostSheet, list[str]]:
    """Return the costs that the options ask for in place of a model's `own_costs`, and the notes on them."""
    from csviz.readers.costs.files import read_costs

    assumed = given_assumptions(cost_options)
    costs = own_costs
    notes: list[str] = []
    if "costs" in cost_options:
        rows = cost_options.get("cost_rows")
        costs, notes = read_costs(cost_options["costs"], data, rows, assumed, inherited=own_costs.assumptions)
    costs = costs.with_assumptions(assumed)
    if "flip_costs" in cost_options:
        costs = costs.flipped()
    typical_costs = costs.typical(lambda name: data.column(name).values)
    return costs, [*notes, *map(str, sign_warnings(typical_costs, costs))]


def _column_map(arguments: Namespace, model: TableModel) -> dict[str, str]:
    """Return the column or formula that `--map` gives for each of some of the model's columns."""
    model_columns = [*model.features, *model.costs.columns, model.label]
    return dict(_parse_map(text, model_columns) for text in arguments.map)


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
    return {
        "rows": scored.rows,
        "undecided": scored.undecided,
        "classes": costs.classes,
        "actions": costs.actions,
        "decisions": dict(zip(costs.actions, scored.decisions, strict=True)),
        "limits": [measure.to_json() for measure in scored.limits],
        "mean_cost": scored.mean_cost,
        "confusion": scored.confusion,
        "drift": list(map(asdict, scored.drift)),
        "saving": scored.saving,
        "promised": _promised(scored, costs),
        "capacity": [plan.to_json() for plan in scored.plans],
        "gains": costs.gains,
        "assumptions": [assumption.to_json() for assumption in costs.assumptions],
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
    from csviz.scoring.sentences import cost_sentences, limit_sentence, undecided_sentence

    if scored.confusion is None:
        counts = ([action, f"{count:,}"] for action, count in zip(costs.actions, scored.decisions, strict=True))
        table: Any = [["Decision", "Rows"], *counts]
    else:
        table = matrix_rows(costs, (list(map(format_count, row)) for row in scored.confusion))
    heading = f"Decided {counted(scored.decided, 'row')}. {undecided_sentence(scored)}".rstrip()
    limits = map(limit_sentence, scored.limits)
    plans = [plan.sentences(costs) for plan in scored.plans]
    sentences = filter(None, [*plans, *cost_sentences(scored, costs), assumptions_sentence(costs)])
    return "\n".join([heading, *limits, "", format_rows(table, "text"), *sentences])
