"""The readable models' settings, and their entries in the catalog."""

from dataclasses import dataclass
from typing import Any

from csviz.models.kind import ModelKind, Setting
from csviz.runtime.rules.scorecard import Scorecard
from csviz.runtime.rules.tree import QuestionTree

MAX_COLUMNS = 30
MAX_LEAVES = 64


@dataclass(frozen=True)
class ScorecardSettings:
    """The settings of the scorecard. `csviz.ScorecardClassifier` describes each."""

    max_columns: int = 6
    random_state: Any = 0


@dataclass(frozen=True)
class TreeSettings:
    """The settings of the small tree. `csviz.CostTreeClassifier` describes each."""

    max_leaves: int = 8
    random_state: Any = 0


@dataclass(frozen=True, kw_only=True)
class ReadableKind(ModelKind):
    """A model whose whole rule can be read. Its one setting is its size."""

    has_probabilities: bool = True
    is_calibrated: bool = True

    @property
    def size(self) -> Setting:
        """The setting that bounds the rule's size. Its choices are the sizes that are charted."""
        return self.settings[0]


SCORECARD = ReadableKind(
    name="scorecard",
    title="Scorecard",
    summary="Adds up whole points for the bands of a few columns. The blend teaches it, and it fits on a card.",
    fit="csviz.models.readable.scorecard:fit_scorecard",
    settings_type=ScorecardSettings,
    rule_type=Scorecard,
    model_type="csviz.models.readable.model:ReadableModel",
    settings=(
        Setting(
            "max_columns",
            "Columns",
            "The most columns that the scorecard may use",
            ScorecardSettings.max_columns,
            {size: f"At most {size}" for size in (1, 2, 3, 4, 5, 6, 8, 10, 12)},
        ),
    ),
    trains_on_costs=False,
)
TREE = ReadableKind(
    name="tree",
    title="Small tree",
    summary="Asks a few plain questions, chosen for your costs. The blend teaches it.",
    fit="csviz.models.readable.tree:fit_tree",
    settings_type=TreeSettings,
    rule_type=QuestionTree,
    model_type="csviz.models.readable.model:ReadableModel",
    settings=(
        Setting(
            "max_leaves",
            "Leaves",
            "The most leaves that the tree may have",
            TreeSettings.max_leaves,
            {size: f"At most {size}" for size in (2, 3, 4, 6, 8, 12, 16)},
        ),
    ),
)
