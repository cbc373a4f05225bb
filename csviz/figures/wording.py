"""What a model's numbers may honestly be called."""

from csviz.common.text import shortened
from csviz.experiment.result import Result
from csviz.models.abilities import GivesProbabilities


def is_scored(result: Result) -> bool:
    """Whether its posteriors and risks are only scores, as they are once a mixture has been trained on costs."""
    estimator = result.model.estimator
    return isinstance(estimator, GivesProbabilities) and not estimator.is_calibrated


def belief_name(result: Result) -> str:
    return "score" if is_scored(result) else "posterior"


def risk_name(result: Result) -> str:
    return "risk score" if is_scored(result) else "risk"


def with_unit(label: str, result: Result) -> str:
    unit = result.experiment.costs.unit
    return f"{label} ({shortened(unit, 12)})" if unit else label


def percent(share: float) -> str:
    """Never rounded to none or all when it is neither."""
    return "<1%" if 1e-9 < share < 0.005 else ">99%" if 0.995 < share < 1 - 1e-9 else f"{abs(share):.0%}"
