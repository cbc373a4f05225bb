"""The savings and the checks, as the plain values of a summary."""

from typing import Any

from csviz.evaluation.checks import checks_on
from csviz.evaluation.current_decisions import today_of
from csviz.evaluation.savings import Baseline, single_answer, today_baseline
from csviz.experiment.result import Result


def evidence(result: Result) -> dict[str, Any]:
    """On the test rows, or on the training rows if there are none."""
    outcome = result.outcome()
    return {
        "current": _current(result),
        "single_answers": [
            {"action": name, **_figures(single_answer(result, outcome, action))}
            for action, name in enumerate(result.experiment.costs.actions)
        ],
        "checks": [{"name": one.name, "passed": one.passed, "text": one.finding} for one in checks_on(result)],
    }


def _current(result: Result) -> dict[str, Any] | None:
    today, baseline = today_of(result), today_baseline(result, result.outcome())
    if today is None or baseline is None:
        return None
    about = {"column": result.data.current, "rows": baseline.saving.rows, "actions": dict(today.matching.actions)}
    return {**_figures(baseline), **about, "biased": bool(today.bias)}


def _figures(baseline: Baseline) -> dict[str, Any]:
    saving = baseline.saving
    return {
        "mean_cost": baseline.mean_cost,
        "saving": saving.mean,
        "saving_interval": list(saving.interval),
        "total_saving": saving.total,
        "total_saving_interval": list(saving.total_interval),
        "breaks_limits": [str(limit) for limit in baseline.breaks],
    }
