"""Two models trained on the same rows and costs, to be shown side by side."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csviz.common.errors import InputError
from csviz.common.progress import quietly
from csviz.common.quality import Quality
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.run import run

DEFAULT_PAIR = ("adversarial", "gmm")

Names = tuple[str, str]


@dataclass(frozen=True, eq=False)
class ModelPair:
    """The results of two models on the experiment of a `source` result, which may itself be one of them.

    A model that cannot be trained has None for its result, and the reason among the `problems`.
    """

    source: Result
    names: Names
    results: tuple[Result | None, ...]
    problems: tuple[str, ...]

    def is_for(self, result: Result, chosen: Names | None) -> bool:
        """Return whether this is the pair for a result and a choice of models."""
        return self.source is result and self.names == pair_names(result.experiment, chosen)

    @property
    def is_final(self) -> bool:
        """Whether neither result is a draft or a preview."""
        return all(result is None or result.quality is Quality.FINAL for result in self.results)

    def disagreement(self, part: Part) -> float | None:
        """Return the share of rows that the models decide differently, or None unless both decided the same rows."""
        first, second = self.results
        if first is None or second is None:
            return None
        first_outcome = first.outcome(part)
        second_outcome = second.outcome(part)
        if not np.array_equal(first_outcome.rows, second_outcome.rows):  # a draft has only a sample
            return None
        return float(np.average(first_outcome.decisions != second_outcome.decisions, weights=first_outcome.cases))


def pair_names(experiment: Experiment, chosen: Names | None) -> Names:
    """Return the chosen models if the experiment offers both, and otherwise the default pair."""
    if chosen is not None and all(name in experiment.kinds for name in chosen):
        return chosen
    return DEFAULT_PAIR


def model_pair(
    result: Result, chosen: Names | None, train: Callable[[Experiment], Result] | None = None, *, isolate: bool = False
) -> ModelPair:
    """Train the chosen models on a result's experiment. The result's own model is not trained again.

    `train` replaces `run`, for a caller that wants previews. For `isolate`, see `run`.
    """

    def result_of(name: str) -> Result:
        """Return the result of the same experiment with the model of this name."""
        if name == result.experiment.model:
            return result
        experiment = result.experiment.with_model(name)
        with quietly():
            return train(experiment) if train else run(experiment, result.stages, isolate=isolate)

    names = pair_names(result.experiment, chosen)
    results: list[Result | None] = []
    problems = []
    for name in names:
        try:
            results.append(result_of(name))
            problems.append("")
        except InputError as error:
            results.append(None)
            problems.append(str(error))
    return ModelPair(result, names, tuple(results), tuple(problems))
