"""`csviz predict`: a saved model's decision for each row of a file."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from csviz.cli import options, terminal
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import counted
from csviz.costs.sheet import CostSheet
from csviz.exports.table_formats import format_rows
from csviz.exports.tables import labelled
from csviz.scripting.request import given_options, read_options
from csviz.storage.model_file import load_model
from csviz.storage.model_preview import as_table_model

if TYPE_CHECKING:
    from csviz.exports.scored_rows import Scored


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model_file", metavar="MODEL", help="a model file")
    parser.add_argument("data", metavar="DATA", help="rows with the model's columns, in any order")
    parser.add_argument("--out", metavar="FILE", help="the CSV file to write (default: standard output)")
    options.add_options(parser, "reading data", without=["features", "numeric", "categorical"])


def execute(arguments: Namespace) -> Reply:
    from csviz.exports.scored_rows import score_file

    if arguments.json and arguments.out is None:
        raise InputError("With --json, standard output is for the summary. Name a file for the rows with --out.")
    options.check_outputs(arguments, [arguments.out], arguments.model_file)
    model, reading = as_table_model(load_model(arguments.model_file)), read_options(given_options(vars(arguments)))
    with terminal.byte_output() as output:
        scored = score_file(model, arguments.data, output if arguments.out is None else arguments.out, reading)
    terminal.notes(scored.notes)
    text = _text(scored, model.costs)
    if arguments.out is None:
        terminal.note(text.rstrip())
        return Reply("", {})
    facts = {
        "rows": scored.rows,
        "classes": model.costs.classes,
        "actions": model.costs.actions,
        "decisions": dict(zip(model.costs.actions, scored.decisions, strict=True)),
        "mean_cost": scored.mean_cost,
        "confusion": scored.confusion,
    }
    return Reply(text, facts)


def _text(scored: "Scored", costs: CostSheet) -> str:
    heading = f"Decided {counted(scored.rows, 'row')}."
    if scored.confusion is None or scored.mean_cost is None or scored.best_single is None:
        counts = ([action, f"{count:,}"] for action, count in zip(costs.actions, scored.decisions, strict=True))
        return f"{heading}\n\n{format_rows([['Decision', 'Rows'], *counts], 'text')}"
    confusion = labelled(costs, ([f"{count:,}" for count in row] for row in scored.confusion))
    (action, single), known = scored.best_single, int(scored.confusion.sum())
    return (
        f"{heading}\n\n{format_rows(confusion, 'text')}\n"
        f"Cost a row: {costs.amount(scored.mean_cost)}, or {costs.amount(scored.mean_cost * known)} in total on "
        f"{counted(known, 'labelled row')}.\nBest single answer: {costs.actions[action]}, {costs.amount(single)} a row."
    )
