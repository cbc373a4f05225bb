"""The price of simplicity: what a readable rule costs at each size, and beyond the blend that taught it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from csviz.common.progress import quietly
from csviz.common.text import percent
from csviz.constraints.finding import UnmetLimits
from csviz.costs.outcome import Outcome
from csviz.evaluation.savings import baselines_to_beat, other_baseline, saving_sentence
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.run import run
from csviz.models.kind import Setting
from csviz.models.readable.entry import ReadableKind


@dataclass(frozen=True, eq=False)
class SizeCurve:
    """The mean cost at the sizes that have been tried so far."""

    experiment: Experiment  # as `without_size` gives it
    part: Part
    blend: Outcome | None  # None if the blend cannot keep the limits
    costs: Mapping[int, float | None] = field(default_factory=dict)  # None where the limits cannot be kept
    finished: bool = False

    def is_for(self, result: Result, part: Part) -> bool:
        """Return whether the curve is that of this result's experiment, at whatever size, and of these rows."""
        return result.part(part) == self.part and without_size(result.experiment) == self.experiment


def size_setting(experiment: Experiment) -> Setting:
    """Return the setting that bounds the size of an experiment's readable model."""
    assert isinstance(experiment.kind, ReadableKind)
    return experiment.kind.size


def size_of(experiment: Experiment) -> int:
    """Return the most columns or leaves that the experiment's readable model may have."""
    setting = size_setting(experiment)
    return experiment.parameters.get(setting.name, setting.default)


def without_size(experiment: Experiment) -> Experiment:
    """Return all of an experiment that its curve depends on."""
    if not isinstance(experiment.kind, ReadableKind):
        return experiment
    return replace(experiment.with_setting(experiment.kind.size.name, None), colours={})


def size_curve(result: Result, part: Part) -> Iterator[SizeCurve]:
    """Yield the curve of a readable model, first with the blend alone and then after each size. Each is a full run."""
    experiment = result.experiment
    setting = size_setting(experiment)
    blend = None
    with suppress(UnmetLimits), quietly():
        blend = run(experiment.with_model("blend"), result.stages).outcome(part)
    curve = SizeCurve(without_size(experiment), result.part(part), blend)
    for size in setting.choices:
        yield curve
        cost = None
        with suppress(UnmetLimits), quietly():
            is_own_size = size == size_of(experiment)
            other = result if is_own_size else run(experiment.with_setting(setting.name, size), result.stages)
            cost = other.outcome(part).mean_cost
        curve = replace(curve, costs={**curve.costs, size: cost})
    yield replace(curve, finished=True)


def price_of_simplicity(result: Result, curve: SizeCurve) -> str:
    """Say what the result's rule costs beyond the blend, and how much of the blend's saving it keeps."""
    if curve.blend is None:
        return "The blend cannot keep these limits."
    experiment = result.experiment
    outcome = result.outcome(curve.part)
    blend = other_baseline("The blend", "the blend", outcome, curve.blend, ())
    sentence = saving_sentence(experiment.costs, blend, "This rule", experiment.rows_a_year)
    baselines = baselines_to_beat(result, outcome)
    if not baselines or baselines[-1].saving.rows < len(outcome):
        return sentence
    baseline = baselines[-1]
    blend_saving = baseline.mean_cost - blend.mean_cost
    if not 0 < baseline.saving.mean < blend_saving:
        return sentence
    share = percent(baseline.saving.mean / blend_saving)
    return f"{sentence} It keeps {share} of the blend's {experiment.costs.wording.saving} against {baseline.phrase}."
