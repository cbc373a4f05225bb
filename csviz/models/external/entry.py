"""The external models' settings and entries. Each is offered only once there is something for it to work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from csviz.models.kind import ModelKind
from csviz.runtime.rules.scores import ScoreRule


@dataclass(frozen=True, kw_only=True)
class ExternalKind(ModelKind):
    """A model that rests on another system's work.

    It `reads` either the columns of "scores" alone, or the "table": the features in their stored form, with
    `Rows.encoder` to interpret them.
    """

    reads: Literal["scores", "table"] = "table"
    trains_on_costs: bool = False
    has_probabilities: bool = True
    is_calibrated: bool = True


@dataclass(frozen=True)
class ScoreSettings:
    """The settings for another system's scores."""

    score_classes: Sequence[str] = ()  # the class that each column is a score for
    random_state: Any = 0


@dataclass(frozen=True)
class WrappedSettings:
    """The settings for a scikit-learn classifier. `csviz.LeastCostClassifier` describes each."""

    estimator: Any = None
    calibration: str | None = "auto"
    random_state: Any = 0


@dataclass(frozen=True)
class OwnSettings(WrappedSettings):
    """The settings for a person's own classifier in an experiment."""

    columns: tuple[str, ...] = ()  # those that a frozen estimator needs, whatever the other models see
    column_types: Mapping[str, Any] | None = None  # by name, the `ColumnType` that restores the person's own column


SCORES = ExternalKind(
    name="scores",
    title="Your scores",
    summary="Another system's scores, calibrated on the training rows, then the action of least risk.",
    fit="csviz.models.external.scores:fit_scores",
    settings_type=ScoreSettings,
    rule_type=ScoreRule,
    model_type="csviz.models.external.scores:ScoreModel",
    reads="scores",
)
OWN = ExternalKind(
    name="own",
    title="Your model",
    summary="Your own classifier, calibrated on held-out training rows, then the action of least risk.",
    fit="csviz.models.external.on_table:fit_own_model",
    settings_type=OwnSettings,
    rule_type=object,  # it is never read from a file
    model_type="csviz.models.external.on_table:OwnModel",
    relative_effort=4,
    savable=False,
)
# The model behind `LeastCostClassifier`, which takes X in any form. Experiments use `OWN`, so it is in no catalog.
WRAPPED = ExternalKind(
    name="wrapped",
    title=OWN.title,
    summary=OWN.summary,
    fit="csviz.models.external.wrapped:fit_wrapped",
    settings_type=WrappedSettings,
    rule_type=object,
    model_type="csviz.models.external.wrapped:WrappedModel",
    savable=False,
)
