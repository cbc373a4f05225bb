"""What the headline and the sections of the report on a result are gathered from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from csviz.common.files import PathLike
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.comparison_results import Comparison
from csviz.evaluation.sensitivity import Sensitivity, sensitivity_of
from csviz.experiment.result import Part, Result
from csviz.export.explanation import Explanation
from csviz.figures.scene import Scene

Values = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    """What a report is about, with the figures that several sections share."""

    scene: Scene
    comparison: Comparison | None
    experiment_path: PathLike | None

    @property
    def result(self) -> Result:
        """The finished result."""
        return self.scene.result

    @property
    def costs(self) -> CostSheet:
        """The costs as the user gave them."""
        return self.result.experiment.costs

    @property
    def part(self) -> Part:
        """Whether the report was asked for on the training rows or on the test rows."""
        return self.scene.viewpoint.rows

    @property
    def outcome(self) -> Outcome:
        """The model's decisions on those rows, and what they cost."""
        return self.scene.outcome

    @property
    def is_held_out(self) -> bool:
        """Whether the model did not train on those rows."""
        return self.result.part(self.part) == "test"

    @cached_property
    def sensitivity(self) -> Sensitivity | None:
        """How far each assumption moves the outcome, if the costs have any."""
        return sensitivity_of(self.result, self.part) if self.costs.assumptions else None

    @cached_property
    def explanation(self) -> Explanation:
        """The columns' importance, the cost by group, and the calibration."""
        return Explanation.of(self.result, self.part, self.scene.viewpoint.by)
