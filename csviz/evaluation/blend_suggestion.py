"""Whether the blend would be clearly cheaper than a result's model."""

from dataclasses import dataclass

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import quietly
from csviz.common.text import format_number
from csviz.costs.limit import broken_limits
from csviz.costs.outcome import Outcome
from csviz.evaluation.baselines import bayes_rule
from csviz.evaluation.note import Note, Offer
from csviz.experiment.result import Result
from csviz.experiment.run import run

_BLEND = "blend"
_LEAST_SHARE = 0.02  # of what the mistakes cost; less is not worth a change of model
_LEAST_ROOM = 0.05  # above the Bayes rule, which no fitted model comes much closer to
_SWITCH = Offer("Use the blend", lambda experiment: experiment.with_model(_BLEND))


@dataclass(frozen=True, eq=False)
class BlendLead:
    result: Result
    blend_cost: float  # a test row

    def notes(self, shown: Result) -> list[Note]:
        """What to say beside `shown`, which is `result` or one that has followed it."""
        judged = self.result.experiment
        if shown.experiment.model != judged.model or shown.experiment.data is not judged.data:
            return []
        if shown.experiment is not judged:
            return [Note("Before this edit, the blend cost clearly less on these test rows.", offer=_SWITCH)]
        theirs, ours = (format_number(cost, padded=True) for cost in (self.blend_cost, self.result.outcome().mean_cost))
        return [Note(f"The blend costs clearly less on these test rows: {theirs} against {ours}.", offer=_SWITCH)]


def blend_lead(result: Result) -> BlendLead | None:
    """None unless the blend saves more than chance explains, row by row on the test rows, and keeps any limits there.

    A large fresh sample is there to study the model on screen, and the Bayes rule already says what that lacks.
    """
    if result.test is None or result.data.fresh_rows or result.experiment.model == _BLEND:
        return None
    best = bayes_rule(result)  # it takes no training, and may show that there is nothing to gain
    if best and best.test and not _is_cheaper(best.test, result.test, by=_LEAST_ROOM):
        return None
    try:
        with quietly():
            blend = run(result.experiment.with_model(_BLEND), result.stages).priced_like(result)
    except InputError:  # it cannot take this experiment, so there is nothing to offer
        return None
    if blend is None or not _is_cheaper(blend, result.test, by=0):
        return None
    if broken_limits(result.experiment.limits, result.experiment.costs, blend):
        return None
    is_worth_it = result.test.mean_cost - blend.mean_cost > _LEAST_SHARE * _regret(result.test)
    return BlendLead(result, blend.mean_cost) if is_worth_it else None


def _is_cheaper(one: Outcome, other: Outcome, by: float) -> bool:
    """Whether even the low end of the saving's interval is more than that share of `other`'s regret."""
    return one.saving_over(other).interval[0] > by * _regret(other)


def _regret(outcome: Outcome) -> float:
    """The mean cost above that of always knowing the class."""
    least = np.broadcast_to(outcome.costs.min(axis=-2), (len(outcome), outcome.costs.shape[-1]))
    return outcome.mean_cost - float(
        np.average(least[np.arange(len(outcome)), outcome.actual], weights=outcome.weights)
    )
