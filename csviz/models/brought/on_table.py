"""A person's own estimator in an experiment, where the rows come from a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.costs.labels import as_number
from csviz.costs.matrix import CostMatrix
from csviz.data.encoding import Encoder
from csviz.models.brought.classifier import GivenRows, LeastCostClassifier
from csviz.models.rows import Rows, TrainingSet


@dataclass(frozen=True)
class _Presentation:
    """How the stored rows are handed over: as the person's own columns, or filled and encoded."""

    encoder: Encoder
    as_given: bool
    has_names: bool = True

    def __call__(self, stored: Floats) -> Any:
        if not self.as_given:
            return Encoder(self.encoder.inputs).transform(stored)
        columns = {
            feature.name: values
            if feature.categories is None
            else pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).clip(-1).astype(int), feature.categories)
            for feature, values in zip(self.encoder.inputs, stored.T, strict=True)
        }
        return pd.DataFrame(columns) if self.has_names else pd.DataFrame(columns).to_numpy()


class OwnModel(LeastCostClassifier):
    """X is in the form of `Dataset.X`."""

    def __init__(
        self,
        estimator: Any = None,
        cost: CostMatrix | None = None,
        *,
        calibration: str | None = "auto",
        random_state: int = 0,
    ) -> None:
        super().__init__(estimator, cost, calibration=calibration, random_state=random_state)

    def effort(self) -> float:
        return 4 * super().effort()

    def _fit(self, training: TrainingSet) -> None:
        if self.estimator is None:
            raise InputError("Your own model is given in Python: run_experiment(model=…) or explore(model=…).")
        self.presentation_, given = training.rows.reuse(_presented, self.estimator)
        with self._blamed():
            self._wrap(given)
        name = type(self.estimator.estimator if self._is_frozen else self.estimator).__name__
        if self._is_frozen:
            self.notes_.append(f"Your {name} is frozen. If it was trained on these rows, the test cost flatters it.")
        elif not self.presentation_.as_given:
            self.notes_.append(f"Your {name} cannot take the columns as they are, so they were filled and encoded.")

    def held_out_evaluations(self, rows: Rows) -> Floats:
        with self._blamed():
            return super().held_out_evaluations(rows.reuse(_presented, self.estimator)[1])

    def predict_proba(self, X: ArrayLike) -> Floats:
        with self._blamed():
            return super().predict_proba(self.presentation_(np.asarray(X)))

    @property
    def _is_frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"Your model could not work on these rows. {type(error).__name__}: {error}") from error


def _presented(rows: Rows, estimator: Any) -> tuple[_Presentation, GivenRows]:
    assert rows.encoder is not None
    # Classes that were whole numbers go back to being so, for settings such as `class_weight={1: 5}`.
    are_whole = all(name.lstrip("-").isdecimal() and str(as_number(name)) == name for name in rows.classes.tolist())
    labels = np.array([int(name) for name in rows.classes]) if are_whole else rows.classes
    if isinstance(estimator, FrozenEstimator):
        presentation = _Presentation(rows.encoder, True, hasattr(estimator, "feature_names_in_"))
    else:
        presentation = _Presentation(rows.encoder, _takes_as_given(estimator, rows, labels))
    positions = np.arange(len(rows.y), dtype=float)[:, None]
    given = (rows.y, rows.weights, rows.classes, rows.groups, rows.times)
    return presentation, GivenRows(positions, *given, table=presentation(rows.X), labels=labels)


def _takes_as_given(estimator: Any, rows: Rows, labels: Any) -> bool:
    """Only a trial can tell whether a pipeline reads text and gaps for itself."""
    assert rows.encoder is not None
    if np.isfinite(rows.X).all() and all(feature.categories is None for feature in rows.encoder.inputs):
        return True
    try:
        clone(estimator).fit(_Presentation(rows.encoder, True)(rows.X), labels[rows.y])
    except (ValueError, TypeError):
        return False
    return True
