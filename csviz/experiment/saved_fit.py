"""What training an experiment gave, as an experiment file stores it so that reopening needs no training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from csviz.common.arrays import Ints
from csviz.experiment.experiment import Experiment
from csviz.experiment.table_model import TableModel


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """A fitted model, with the positions in the data of the rows that it was trained on and tested on."""

    model: TableModel
    train_rows: Ints
    test_rows: Ints
    blend: Mapping[str, Any] | None = None  # of `train_rows`, as `StoresBlend` gives it


@dataclass(frozen=True, eq=False)
class SavedFit:
    """The models of one experiment. They are used for that very experiment and no other."""

    experiment: Experiment
    main: TrainedModel
    folds: tuple[TrainedModel, ...]  # under cross-validation
    chosen: Mapping[str, Any]  # settings picked on the training rows
    seconds: float  # that training took
