"""Running an experiment from Python, as `csviz train` and `csviz run` do."""

import os
from dataclasses import dataclass
from typing import Any

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.text import listed
from csviz.costs.outcome import Outcome
from csviz.evaluation.limits import limit_figures
from csviz.evaluation.notes import notes_on
from csviz.evaluation.ranges import range_figures
from csviz.evaluation.summarise_training import with_memory
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.table_model import TableModel
from csviz.scripting.evidence import evidence
from csviz.scripting.options import all_options
from csviz.scripting.request import open_request
from csviz.scripting.words import ON_AVERAGE
from csviz.storage.model_file import with_input_files


@dataclass(frozen=True)
class Run:
    model: TableModel
    summary: dict[str, Any]  # what `csviz train --json` prints
    notes: tuple[str, ...]  # what it says on standard error


def run_experiment(data: PathLike | None = None, **options: Any) -> Run:
    """Train and judge a model on a data file, an experiment file or generated rows.

    Parameters
    ----------
    data : path, optional
        A data file, or an experiment file to start from.
    **options
        The options of `csviz train`, with underscores. Repeatable ones are lists (`ignore`, `features`, `cost_lines`)
        or dicts (`settings`, `current_actions`…), and `generate` is a dict too. `model` may also be any scikit-learn
        classifier or pipeline. `confidence=None` keeps limits on average, in place of the default 0.95.

    Returns
    -------
    Run
        `model` decides new rows, `summary` is what `csviz train --json` prints, and `notes` what it says beside that.

    Examples
    --------
    >>> run = run_experiment(generate={"generator": "moons", "rows_per_class": 50}, test_fraction=0.2)
    >>> run.summary["test"]["rows"]
    20
    """
    known = ["data", *all_options()]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"run_experiment has no option {listed(unknown)}. It has {listed(known, len(known))}.")
    if not isinstance(options.get("costs"), str | os.PathLike | None):
        raise InputError("costs must be the path of a cost file. To give them in place, use cost_lines.")
    if "confidence" in options and options["confidence"] is None:
        options["confidence"] = ON_AVERAGE
    document, notes = open_request({"data": data, **options}, is_light=False)
    result = run(document.experiment, document.stages())
    model = with_input_files(with_memory(result), document.input_files)
    return Run(model, summary(result), tuple(dict.fromkeys([*notes, *notes_on(result)])))


def summary(result: Result) -> dict[str, Any]:
    """Plain values. Tables are `[action][actual]`, and costs that differ by row are their training mean."""

    def figures(outcome: Outcome) -> dict[str, Any]:
        return {"rows": len(outcome), "mean_cost": outcome.mean_cost, "confusion": outcome.confusion.tolist()}

    costs, test = result.experiment.costs, result.test
    return {
        "classes": list(costs.classes),
        "actions": list(costs.actions),
        "costs": result.model.costs_at().tolist(),
        "train": figures(result.train),
        "test": None if test is None else figures(test) | {"interval": list(test.interval)},
        "chosen": dict(result.chosen),
        "blend": result.model.learner_shares or None,
        "rule": result.model.rule_in_words or None,
        "converged": bool(result.converged),
        **evidence(result),
        **limit_figures(result),
        **range_figures(result),
    }
