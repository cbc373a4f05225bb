"""What a report is about."""

from dataclasses import dataclass
from functools import cached_property

from csviz.common.files import PathLike
from csviz.costs.outcome import Outcome
from csviz.evaluation.comparison_results import Comparison
from csviz.evaluation.savings import Baseline, baselines_of
from csviz.experiment.result import Result
from csviz.export.explanation import Explanation
from csviz.export.tables import blind_outcome
from csviz.figures.scene import Scene


@dataclass(frozen=True)
class Subject:
    scene: Scene
    comparison: Comparison | None = None
    experiment_path: PathLike | None = None

    @property
    def result(self) -> Result:
        return self.scene.result

    @property
    def outcome(self) -> Outcome:
        return self.scene.outcome

    @property
    def rows_phrase(self) -> str:
        return self.result.rows_phrase(self.scene.viewpoint.rows)

    @property
    def is_held_out(self) -> bool:
        return self.result.part(self.scene.viewpoint.rows) == "test"

    @cached_property
    def explanation(self) -> Explanation:
        return Explanation.of(self.result, self.scene.viewpoint.rows, self.scene.viewpoint.by)

    @cached_property
    def baselines(self) -> list[Baseline]:
        """Every baseline, with those that break a limit last."""
        return baselines_of(self.result, self.outcome, blind_outcome(self.result, self.scene.viewpoint.rows))
