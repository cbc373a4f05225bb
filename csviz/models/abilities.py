"""What a fitted model may be able to do. Other code asks `isinstance(estimator, Ability)`, never what kind it is."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from csviz.common.arrays import Floats
from csviz.models.response import Curves, Step
from csviz.models.rows import Rows
from csviz.runtime.decisions import Response


class Rule(Protocol):
    """All that a fitted model decides by: a frozen dataclass of parts and arrays, whose methods need only numpy.

    That is enough for it to be saved (`common.records`) and exported (`export.python`).
    """

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """What it makes of each row before any costs are known, (rows, any): probabilities, say, or scores."""

    def decide(self, evaluated: Floats, costs: Floats, cost_scale: float, /) -> Response:
        """`costs` are in the user's units: (actions, classes), or (rows, actions, classes)."""


@runtime_checkable
class ChoosesSettings(Protocol):
    def choose_settings(self, rows: Rows, row_costs: Floats | None, free: Sequence[str]) -> dict[str, Any]:
        """Values for the parameters named in `free`, by their cost on held-out rows."""


@runtime_checkable
class PlaysGame(Protocol):
    """Its responses hold both players' strategies and the potentials, and a gap certifies its training."""

    gap_: float
    tol: float
    solver_: str

    def equilibrium(self, X: Any, row_costs: Any = None) -> Any: ...


@runtime_checkable
class PoolsLearners(Protocol):
    def learner_shares(self) -> dict[str, float]:
        """Each learner's share of the pool, by name, the largest first. Empty where this fit pools none."""


@runtime_checkable
class HasComponents(Protocol):
    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Each Gaussian's class (a position in `classes_`), weight in it, mean and covariance, in X's own units."""


@runtime_checkable
class TrainsInSteps(Protocol):
    history_: Sequence[Step]

    def at_step(self, step: int) -> Self:
        """A fitted copy as it stood at `history_[step]`."""

    def curves(self) -> Curves: ...


@runtime_checkable
class StatesItsRule(Protocol):
    def rule_in_words(self, columns: Sequence[str]) -> str:
        """A sentence by which a person could make its decisions, or nothing where no sentence would do."""


@runtime_checkable
class StoresBlend(Protocol):
    """It may rest on a blend, which an experiment file stores so that other costs and limits need not fit it again."""

    def blend_content(self, rows: Rows) -> dict[str, Any] | None:
        """Return the blend of its training rows as plain values and arrays, or None if that would take a fit."""

    def check_blend_content(self, content: Mapping[str, Any], n_rows: int) -> None:
        """Raise `InputError` unless `content` is a blend of `n_rows` training rows with its columns and classes."""

    def reuse_blend_content(self, content: Mapping[str, Any], rows: Rows) -> None:
        """Make `content` the blend that later fits on `rows` use."""


@runtime_checkable
class HoldsOutRows(Protocol):
    def held_out_evaluations(self, rows: Rows) -> Floats | None:
        """What its rule's `evaluate` would give for the rows it was fitted on, had it not seen them, if it knows."""


@runtime_checkable
class KnowsFoldModels(Protocol):
    """Its held-out evaluations may come from fold models, which only stand in for the rule that it ships."""

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Evaluate the training rows by the shipped rule, and each by a fold model that did not hold it out.

        Both arrays are shaped like the held-out evaluations. None means that those are the shipped rule's own.
        """


@runtime_checkable
class FollowsCosts(Protocol):
    """It is trained on the costs, but may have a form that decides at any other costs without new training."""

    def following_costs(self) -> Self | None:
        """Return a fitted copy in that form, or None if this fit has none."""


@runtime_checkable
class FindsModel(Protocol):
    def plain_model(self) -> Any:
        """The fitted estimator that decides as it does."""
