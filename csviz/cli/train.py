"""`csviz train`: a model, and what its decisions cost."""

from argparse import ArgumentParser, Namespace
from typing import Any

from csviz.analysis.limits import limit_lines
from csviz.analysis.notes import notes_on
from csviz.analysis.ranges import range_lines
from csviz.analysis.remembering import with_memory
from csviz.analysis.savings import verdict
from csviz.cli import options, terminal
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.text import counted
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.exports.tables import TABLES, table_text
from csviz.scripting.run_experiment import summary
from csviz.storage.experiment_file import load_experiment, save_experiment
from csviz.storage.kinds import file_kind
from csviz.storage.model_file import load_model, save_model
from csviz.storage.outputs import source_files


def add_arguments(parser: ArgumentParser) -> None:
    options.add_training(parser, "a data file, or an experiment file to start from")
    add_outputs(parser)
    parser.add_argument("--save-experiment", metavar="FILE", help="write an experiment file, with the rows inside")


def add_outputs(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="MODEL", help="write the model file")
    parser.add_argument("--table", choices=TABLES, help="print only this table")
    options.add_format(parser)


def execute(arguments: Namespace) -> Reply:
    experiment_path = arguments.save_experiment
    if arguments.json and (arguments.table or arguments.format):
        raise InputError("--json prints everything as JSON, so it cannot go with --table or --format.")
    document = options.document_from(arguments, [arguments.out, experiment_path])
    result = trained(document.experiment)
    if arguments.out:
        save_model(with_memory(result), arguments.out, data=result.data)
        terminal.note(f"Wrote the model to {arguments.out}.")
    if experiment_path:
        save_experiment(document, experiment_path)
        terminal.note(f"Wrote the experiment to {experiment_path}.")
    if arguments.json:
        return Reply("", summary(result))
    if arguments.table or arguments.format:
        return Reply(table_text(result, arguments.table or "results", arguments.format or "text"), {})
    return Reply(_text(result), {})


def trained(experiment: Experiment) -> Result:
    """Run it, and say what there is to remark on."""
    result = run(experiment, Stages(is_light=True))  # loading scikit-learn takes longer than most fits
    terminal.notes(notes_on(result))
    return result


def model_from(arguments: Namespace) -> Any:
    """The model in a model file, or an experiment file's once it is trained. The output is checked first."""
    path = arguments.model_file
    options.check_outputs(arguments, [arguments.out], path)
    if file_kind(path) != "experiment":
        return load_model(path)
    experiment = load_experiment(path).experiment
    options.check_outputs(arguments, [arguments.out], *source_files(experiment.data))
    return with_memory(trained(experiment))


def _text(result: Result) -> str:
    data = result.data
    size = f"{counted(data.source_rows, 'row')}, {counted(len(data.features), 'feature')}, label {data.label!r}"
    return "\n".join(
        [
            f"{data.name}: {size}\n",
            f"Costs\n{table_text(result, 'costs', 'text')}",
            f"Decisions on {result.rows_phrase()}\n{table_text(result, 'confusion', 'text')}",
            *(f"{line}\n" for line in (*range_lines(result), *limit_lines(result))),
            table_text(result, "results", "text"),
            table_text(result, "savings", "text"),
            *filter(None, [result.model.rule_in_words]),
            verdict(result, result.outcome()),
        ]
    )
