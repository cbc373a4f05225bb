"""`csviz train`: a model, and what its decisions cost."""

from argparse import ArgumentParser, Namespace
from typing import Any

from csviz.cli import options, terminal
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import counted
from csviz.evaluation.baselines import cost_blind, cost_blind_needs_training
from csviz.evaluation.changes import all_changes, kept_results
from csviz.evaluation.diagnostics import notes_on
from csviz.evaluation.savings import outcome_sentence, verdict
from csviz.evaluation.scenarios import scenario_table
from csviz.evaluation.sensitivity import METHOD_NOTE, sensitivity_of
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.export.table_formats import format_rows
from csviz.export.tables import TABLES, table_text
from csviz.figures.elements import weights_note
from csviz.scripting.run_experiment import summary
from csviz.storage.container import file_kind
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from csviz.storage.model_file import check_support_vectors, input_files_of, load_model, save_model, with_input_files
from csviz.storage.outputs import EXPERIMENT, MODEL


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz train`."""
    options.add_training(parser, "a data file, or an experiment file to start from")
    add_outputs(parser)
    options.add_output(
        parser, "--save-experiment", EXPERIMENT, metavar="FILE", help="write an experiment file, with its rows and fit"
    )


def add_outputs(parser: ArgumentParser) -> None:
    """Add the flags for what `train` and `run` write and print."""
    options.add_output(parser, "--out", MODEL, metavar="MODEL", help="write the model file")
    options.add_with_training_rows(parser)
    parser.add_argument("--table", choices=[*TABLES, "sensitivity", "scenarios"], help="print only this table")
    options.add_format(parser)


def execute(arguments: Namespace) -> Reply:
    """Train the model, write the files that are asked for, and return its costs."""
    experiment_path = arguments.save_experiment
    if arguments.json and (arguments.table or arguments.format):
        raise InputError("--json prints everything as JSON, so it cannot go with --table or --format.")
    document = options.document_from(arguments)
    if arguments.out:
        _check_storable(document.experiment, arguments)
    result = trained(document)
    if arguments.out:
        model = with_input_files(with_training_summary(result), document.input_files)
        save_model(model, arguments.out, data=result.data, with_training_rows=arguments.with_training_rows)
        terminal.note(f"Wrote the model to {arguments.out}.")
    if experiment_path:
        blind = cost_blind(result) if cost_blind_needs_training(result) else None
        save_experiment(document.with_fits(result.stages, [result], blind), experiment_path)
        terminal.note(f"Wrote the experiment to {experiment_path}.")
    if arguments.json:
        return Reply("", summary(result, kept_results(result, document.pins)))
    if arguments.table or arguments.format:
        return Reply(_one_table(result, document, arguments.table or "results", arguments.format or "text"), {})
    return Reply(_text(result, kept_results(result, document.pins)), {})


def _one_table(result: Result, document: Document, name: str, format: str) -> str:
    """Return the table that `--table` names, in a format. CSV has exact numbers."""
    exact = format == "csv"
    if name == "scenarios":
        return format_rows(scenario_table(result, kept_results(result, document.pins), exact=exact), format)
    if name != "sensitivity":
        return table_text(result, name, format)
    if not result.experiment.costs.assumptions:
        raise InputError("The costs use no named assumption, so there is no table of their sensitivity.")
    return format_rows(sensitivity_of(result).table(exact), format)


def trained(document: Document) -> Result:
    """Return the result of the document's experiment, and print its notes. A stored fit is not trained again."""
    result = run(document.experiment, document.stages())
    terminal.notes(notes_on(result))
    return result


def model_from(arguments: Namespace, *, to_store: bool = False) -> Any:
    """Return the model of a model file or an experiment file, once the outputs are known to spare its inputs.

    If it is wanted `to_store`, a model that would reveal training rows is refused before it is trained.
    """
    path = arguments.model_file
    options.guard_outputs_before_reading(arguments, path)
    if file_kind(path) != "experiment":
        model = load_model(path)
        options.guard_outputs(arguments, input_files_of(model))
        return model
    document = load_experiment(path)
    options.guard_outputs(arguments, document.protected_files)
    terminal.notes(document.notes)
    if to_store:
        _check_storable(document.experiment, arguments)
    return with_training_summary(trained(document))


def _check_storable(experiment: Experiment, arguments: Namespace) -> None:
    """Refuse, before it is trained, a model that would reveal training rows without `--with-training-rows`."""
    check_support_vectors(experiment.kind, arguments.with_training_rows)


def _text(result: Result, kept: list[Result]) -> str:
    """Return the costs, the confusion matrix, any limits, the savings and the changed decisions, as text."""
    data = result.data
    size = f"{counted(data.source_rows, 'row')}, {counted(len(data.features), 'feature')}, label {data.label!r}"
    weighting = weights_note(result.outcome(), data.classes)
    remarks = [weighting, *result.range_paragraphs(), *result.limit_summary.paragraphs()]
    parts = [
        f"{data.name}: {size}\n",
        f"{result.experiment.costs.wording.plural.capitalize()}\n{table_text(result, 'costs', 'text')}",
        f"Decisions on {result.rows_phrase()}\n{table_text(result, 'confusion', 'text')}",
    ]
    if any(limit.is_floor for limit in result.experiment.limits):
        parts.append(table_text(result, "precision", "text"))
    parts += [f"{remark}\n" for remark in remarks if remark]
    parts.append(table_text(result, "results", "text"))
    parts.append(table_text(result, "savings", "text"))
    for changes in all_changes(result, kept):
        table = format_rows(changes.table(), "text") if changes.changes else ""
        parts.append(f"{changes.caption}\n{table}")
    if kept:
        parts.append(format_rows(scenario_table(result, kept), "text"))
    if result.experiment.costs.assumptions:
        sensitivity = sensitivity_of(result)
        parts.append(format_rows(sensitivity.table(), "text"))
        parts.append(" ".join([*sensitivity.sentences(), METHOD_NOTE]) + "\n")
    if rule := result.model.printed_rule():
        parts.append(f"{rule}\n")
    if result.experiment.rows_a_year is not None:
        parts.append(outcome_sentence(result, "test"))
    parts.append(verdict(result, result.outcome()))
    return "\n".join(parts)
