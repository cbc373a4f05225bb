"""Says in a sentence why one of the papers' models is no cheaper than its baseline, where that is so.

The adversarial model's baseline is the same model trained without the costs, and the cost-trained mixture's is the
mixture that EM fitted. Each reason is read from the two results, and the first that applies is given.
"""

import numpy as np

from csviz.common.text import counted, percent
from csviz.costs.outcome import Outcome
from csviz.experiment.result import Part, Result


def game_shortfall(result: Result, blind: Result, part: Part = "test") -> str:
    """Return why the adversarial model is no cheaper than the cost-blind one on these rows, or "" if it is cheaper."""
    outcome = result.outcome(part)
    baseline = _baseline_that_is_no_worse(result, blind, part)
    if baseline is None:
        return ""
    opening = f"No {result.experiment.costs.wording.better} than cost-blind:"
    changed_share = float(np.mean(outcome.decisions != baseline.decisions))
    if changed_share == 0:
        if _treats_mistakes_alike(result):
            return f"{opening} every mistake counts the same, so the costs change no decision."
        return f"{opening} these costs change no decision on these rows."
    if outcome.saving_over(baseline).interval[1] >= 0:
        return f"{opening} the costs change {percent(changed_share)} of the decisions, and the gap is within chance."
    if _does_better_in_training(result, blind):
        return f"{opening} {_overfitting(result)}"
    return f"{opening} it minimises a worst-case cost, which with these features is not the cost that it pays."


def mixture_shortfall(result: Result, baseline_result: Result, part: Part = "test") -> str:
    """Return why the cost-trained mixture is no cheaper than its baseline on these rows, or "" if it is cheaper."""
    baseline = _baseline_that_is_no_worse(result, baseline_result, part)
    if baseline is None:
        return ""
    opening = f"No {result.experiment.costs.wording.better} than the GMM baseline:"
    if np.array_equal(result.outcome(part).decisions, baseline.decisions):
        return f"{opening} training on the costs changed no decision on these rows."
    if _does_better_in_training(result, baseline_result):
        return f"{opening} {_overfitting(result)}"
    if result.experiment.parameters.get("training") == "paper":
        return f"{opening} the loss as printed is not the real cost, so lowering it did not help even in training."
    return f"{opening} moving its Gaussians gained nothing, even on the training rows."


def _baseline_that_is_no_worse(result: Result, baseline: Result, part: Part) -> Outcome | None:
    """Return the baseline's outcome at the result's costs, if it costs no more and the comparison is fair."""
    if result.experiment.limits or result.experiment.costs.ranges:  # then the least mean cost is not the aim
        return None
    priced = baseline.priced_like(result, part)
    return priced if priced is not None and priced.mean_cost <= result.outcome(part).mean_cost else None


def _does_better_in_training(result: Result, baseline: Result) -> bool:
    """Return whether the result costs less than the baseline on the training rows."""
    priced = baseline.priced_like(result, "train")
    return priced is not None and result.train.mean_cost < priced.mean_cost


def _overfitting(result: Result) -> str:
    """Return the reason for a model that beats its baseline only on the training rows."""
    return f"it does better on its {counted(len(result.train), 'training row')}, but that gain does not carry over."


def _treats_mistakes_alike(result: Result) -> bool:
    """Return whether every wrong action costs the same amount more than the right one."""
    costs = result.train.costs
    if costs.ndim != 2:
        return False
    regrets = costs - costs.min(axis=0)
    is_right = result.experiment.costs.is_right
    return len(np.unique(regrets[~is_right])) == 1 and not regrets[is_right].any()
