"""The brought models in the table of models. Each is offered only once there is something for it to work on."""

from dataclasses import dataclass
from typing import Literal

from csviz.models.kind import ModelKind


@dataclass(frozen=True)
class BroughtKind(ModelKind):
    # Only the columns of scores; or the features as stored, with `Rows.encoder` to read them by.
    reads: Literal["scores", "table"] = "table"


SCORES = BroughtKind(
    "scores",
    "Your scores",
    "Another system's scores, calibrated on the training rows, then the action of least risk.",
    "csviz.models.external.scores:ScoreClassifier",
    reads="scores",
)
OWN = BroughtKind(
    "own",
    "Your model",
    "Your own classifier, calibrated on held-out training rows, then the action of least risk.",
    "csviz.models.external.on_table:OwnModel",
    savable=False,
    reads="table",
)
