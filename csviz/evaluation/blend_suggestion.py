"""Finds out whether the blend would be clearly cheaper than a result's model, and suggests it if so."""

from dataclasses import dataclass

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import quietly
from csviz.common.text import format_number
from csviz.constraints.limit import broken_limits
from csviz.costs.outcome import Outcome
from csviz.evaluation.baselines import bayes_rule
from csviz.evaluation.note import Note, Offer
from csviz.experiment.result import Result
from csviz.experiment.run import run

_BLEND = "blend"
# Both are shares of what the model's mistakes cost.
_MIN_SAVING = 0.02  # less is not worth a change of model
_MIN_GAP_TO_BAYES = 0.05  # no fitted model comes much closer to the Bayes rule
_USE_BLEND = Offer("Use the blend", lambda experiment: experiment.with_model(_BLEND))


@dataclass(frozen=True, eq=False)
class BlendSuggestion:
    """The finding that the blend is clearly cheaper than the model of `result`."""

    result: Result
    blend_cost: float  # per test row

    def notes(self, shown: Result) -> list[Note]:
        """Return the note to show beside `shown`, which is `result` or a later one, unless it no longer applies."""
        compared = self.result.experiment
        if shown.experiment.model != compared.model or shown.experiment.data is not compared.data:
            return []
        wording = compared.costs.wording
        if shown.experiment is not compared:
            did_better = "earned clearly more" if wording.gains else "cost clearly less"
            return [Note(f"Before this edit, the blend {did_better} on these test rows.", offer=_USE_BLEND)]
        blend_cost = format_number(wording.signed(self.blend_cost), padded=True)
        own_cost = format_number(wording.signed(self.result.outcome().mean_cost), padded=True)
        does_better = "earns clearly more" if wording.gains else "costs clearly less"
        message = f"The blend {does_better} on these test rows: {blend_cost} against {own_cost}."
        return [Note(message, offer=_USE_BLEND)]


def suggest_blend(result: Result) -> BlendSuggestion | None:
    """Train the blend, and return a finding if its paired saving on the test rows is significant and keeps any limits.

    Generated data with a large fresh test sample is skipped: it is there to study the model on screen, and the Bayes
    rule already shows what that model lacks.
    """
    experiment = result.experiment
    if result.test is None or result.data.fresh_rows or experiment.model == _BLEND:
        return None
    bayes = bayes_rule(result)  # it takes no training, and may show that there is nothing to gain
    if bayes and bayes.test and not _is_clearly_cheaper(bayes.test, result.test, margin=_MIN_GAP_TO_BAYES):
        return None
    try:
        with quietly():
            blend = run(experiment.with_model(_BLEND), result.stages).priced_like(result)
    except InputError:  # the blend cannot take this experiment, so there is nothing to suggest
        return None
    if blend is None or not _is_clearly_cheaper(blend, result.test, margin=0):
        return None
    if broken_limits(experiment.limits, experiment.costs, blend):
        return None
    is_worth_it = result.test.mean_cost - blend.mean_cost > _MIN_SAVING * _mean_regret(result.test)
    return BlendSuggestion(result, blend.mean_cost) if is_worth_it else None


def _is_clearly_cheaper(outcome: Outcome, other: Outcome, margin: float) -> bool:
    """Return whether even the low end of the saving's interval exceeds the share `margin` of `other`'s regret."""
    low, _ = outcome.saving_over(other).interval
    return low > margin * _mean_regret(other)


def _mean_regret(outcome: Outcome) -> float:
    """Return how far the mean cost lies above that of always knowing the class."""
    n_classes = outcome.costs.shape[-1]
    min_costs = np.broadcast_to(outcome.costs.min(axis=-2), (len(outcome), n_classes))
    perfect_costs = min_costs[np.arange(len(outcome)), outcome.actual]
    return outcome.mean_cost - float(np.average(perfect_costs, weights=outcome.weights))
