"""The protocol of a rule, and the further things that a fitted model may be able to do.

Other code asks `isinstance(model, Ability)`, and never what kind of model it has.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from csviz.common.arrays import Floats
from csviz.models.history import Curves, Step
from csviz.models.readable.wording import Terms
from csviz.models.rows import Rows
from csviz.runtime.decisions import Response


class Rule(Protocol):
    """All that a fitted model decides by: a frozen dataclass of arrays and parts, whose methods need only numpy.

    That is enough for it to be saved (`common.records`) and exported as Python.
    """

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return what it makes of each row before any costs are known, such as probabilities, (n_rows, any)."""

    def decide(self, evaluated: Floats, costs: Floats, cost_scale: float, /) -> Response:
        """Decide under `costs` in the user's units, (n_actions, n_classes) or (n_rows, n_actions, n_classes)."""


@runtime_checkable
class PlaysGame(Protocol):
    """Its responses hold both players' strategies and the potentials, and a duality gap certifies its training."""

    gap_: float
    tol: float
    solver_: str

    def equilibrium(self, X: Any, row_costs: Any = None) -> Any:
        """Return both players' strategies at each row, and the cost when they meet."""


@runtime_checkable
class PoolsLearners(Protocol):
    """It may pool several learners."""

    def learner_shares(self) -> dict[str, float]:
        """Return each learner's share of the pool, by name, the largest first. It is empty if this fit pools none."""


@runtime_checkable
class HasComponents(Protocol):
    """It is a mixture of Gaussians."""

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Return each Gaussian's class index, weight within its class, mean and covariance, in the units of X."""


@runtime_checkable
class TrainsInSteps(Protocol):
    """It keeps the iterations of its training, and can be wound back to any of them."""

    history_: Sequence[Step]

    def at_step(self, step: int) -> Self:
        """Return the model as it stood at `history_[step]`."""

    def curves(self) -> Curves:
        """Return its training curves."""


@runtime_checkable
class StatesItsRule(Protocol):
    """Its rule may be simple enough to be put in words."""

    def rule_in_words(self, columns: Sequence[str]) -> str:
        """Return a sentence by which a person could make its decisions, or "" if no sentence would do."""


@runtime_checkable
class PrintsItsRule(Protocol):
    """Its whole rule can be printed, and applied by hand."""

    def printed_rule(self, terms: Terms | None = None) -> str:
        """Return the rule as lines of text. By default it is in the terms of the model's own cost matrix."""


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
    """It may know its own out-of-fold answers for the training rows."""

    def held_out_evaluations(self, rows: Rows) -> Floats | None:
        """Return what its rule's `evaluate` would give for the training rows had it not seen them, or None."""


@runtime_checkable
class KnowsFoldModels(Protocol):
    """Its held-out evaluations may come from fold models, which only stand in for its final rule."""

    def in_sample_evaluations(self, rows: Rows) -> tuple[Floats, Floats] | None:
        """Evaluate the training rows by the final rule, and each by a fold model that did not hold it out.

        Both arrays are shaped like the held-out evaluations. None means that those are the final rule's own.
        """


@runtime_checkable
class FollowsCosts(Protocol):
    """It is trained on the costs, but may have a form that decides at any other costs without new training."""

    def following_costs(self) -> Self | None:
        """Return the model in that form, or None if this fit has none."""
