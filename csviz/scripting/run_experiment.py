"""Running an experiment from Python, as `csviz train` and `csviz run` do."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.text import listed
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.changes import changes_from_kept, changes_from_today, kept_results
from csviz.evaluation.checks import checks_on
from csviz.evaluation.current_decisions import current_decisions_of
from csviz.evaluation.diagnostics import notes_on
from csviz.evaluation.savings import Baseline, constant_baseline, current_baseline
from csviz.evaluation.scenarios import scenarios_of
from csviz.evaluation.sensitivity import sensitivity_of
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.differences import distinguishing_name
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.table_model import TableModel
from csviz.scripting.options import all_options
from csviz.scripting.request import open_request
from csviz.scripting.words import ON_AVERAGE
from csviz.storage.model_file import with_input_files


@dataclass(frozen=True)
class Run:
    """The result of `run_experiment`: the fitted model, its figures and the notes on it."""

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
        or dicts (`settings`, `assume`…), and `generate` is a dict too. `model` may also be any scikit-learn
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
    unknown = [name for name in options if name not in known]
    if unknown:
        raise InputError(f"run_experiment has no option {listed(unknown)}. It has {listed(known, len(known))}.")
    if not isinstance(options.get("costs"), str | os.PathLike | None):
        raise InputError("costs must be the path of a cost file. To give them in place, use cost_lines.")
    if "confidence" in options and options["confidence"] is None:
        options["confidence"] = ON_AVERAGE
    document, notes = open_request({"data": data, **options})
    result = run(document.experiment, document.stages())
    model = with_input_files(with_training_summary(result), document.input_files)
    distinct_notes = tuple(dict.fromkeys([*notes, *notes_on(result)]))
    return Run(model, summary(result, kept_results(result, document.pins)), distinct_notes)


def summary(result: Result, kept: Sequence[Result] = ()) -> dict[str, Any]:
    """Return a result as the plain values that `csviz train --json` prints.

    Tables are `[action][actual]`, and costs that differ by row are their training mean. Savings are on the test rows,
    or on the training rows if there are none. Amounts are costs even if the table holds gains.
    """
    costs = result.experiment.costs
    test = None
    if result.test is not None:
        test = _outcome_figures(result.test, costs) | {"interval": list(result.test.interval)}
    single_answers = [
        {"action": name, **_baseline_figures(constant_baseline(result, result.outcome(), action))}
        for action, name in enumerate(costs.actions)
    ]
    return {
        "classes": list(costs.classes),
        "actions": list(costs.actions),
        "costs": result.model.costs_at().tolist(),
        "assumptions": [assumption.to_json() for assumption in costs.assumptions],
        "train": _outcome_figures(result.train, costs),
        "test": test,
        "chosen": dict(result.chosen),
        "blend": result.model.learner_shares or None,
        "rule": result.model.printed_rule() or None,
        "converged": bool(result.converged),
        "current": _current_decisions_figures(result),
        "single_answers": single_answers,
        "gains": costs.gains,
        "year": _year_figures(result),
        "kept": _kept_figures(result, kept),
        "sensitivity": sensitivity_of(result).to_json() if costs.assumptions else [],
        "scenarios": [scenario.to_json() for scenario in scenarios_of(result, kept)] if kept else [],
        "checks": [{"name": check.name, "passed": check.passed, "text": check.finding} for check in checks_on(result)],
        **result.limit_summary.to_json(),
        **result.range_summary.to_json(),
    }


def _outcome_figures(outcome: Outcome, costs: CostSheet) -> dict[str, Any]:
    """Return an outcome's number of rows, mean cost and confusion matrix, with its precision and recall by name."""
    return {
        "rows": len(outcome),
        "mean_cost": outcome.mean_cost,
        "confusion": outcome.confusion.tolist(),
        "precision": _shares_by_name(costs.actions, outcome.precision),
        "recall": _shares_by_name(costs.classes, outcome.recall),
    }


def _shares_by_name(names: tuple[str, ...], shares: Floats) -> dict[str, float | None]:
    """Return each name's share, or None where that is NaN."""
    return {name: None if math.isnan(share) else share for name, share in zip(names, shares.tolist(), strict=True)}


def _current_decisions_figures(result: Result) -> dict[str, Any] | None:
    """Return the saving against the decisions made today, or None if they are not known or cannot be priced."""
    today = current_decisions_of(result)
    baseline = current_baseline(result, result.outcome())
    changes = changes_from_today(result)
    if today is None or baseline is None or changes is None:
        return None
    return {
        **_baseline_figures(baseline),
        "column": result.data.current,
        "rows": baseline.saving.rows,
        "actions": dict(today.matching.actions),
        "biased": bool(today.bias),
        "changes": changes.to_json(),
    }


def _year_figures(result: Result) -> dict[str, Any] | None:
    """Return what the decisions cost and earn in a year, or None if the rows a year are not known."""
    n_rows = result.experiment.rows_a_year
    if n_rows is None:
        return None
    cost = n_rows * result.outcome().mean_cost
    return {"rows": n_rows, "cost": cost, "profit": 0.0 - cost}


def _kept_figures(result: Result, kept: Sequence[Result]) -> list[dict[str, Any]]:
    """Return the name of each kept result that can be compared with, and the decisions that changed from it."""
    figures = []
    for other in kept:
        changes = changes_from_kept(result, other)
        if changes is not None:
            name = distinguishing_name(other.experiment, [result.experiment])
            figures.append({"name": name, "changes": changes.to_json()})
    return figures


def _baseline_figures(baseline: Baseline) -> dict[str, Any]:
    """Return a baseline's mean cost, and the model's saving against it."""
    saving = baseline.saving
    return {
        "mean_cost": baseline.mean_cost,
        "saving": saving.mean,
        "saving_interval": list(saving.interval),
        "total_saving": saving.total,
        "total_saving_interval": list(saving.total_interval),
        "breaks_limits": [str(limit) for limit in baseline.breaks],
    }
