"""The result of fitting the blend, which does not depend on the costs."""

from collections.abc import Callable
from dataclasses import dataclass

from csviz.common.arrays import Floats, Ints
from csviz.common.text import listed_shares
from csviz.runtime.rules.blend import Blend


@dataclass(frozen=True)
class FittedBlend:
    """A blend, with the cross-validated probabilities of its training rows."""

    blend: Blend
    # (training rows, classes): probabilities from learners that did not train on the row. NaN where there are none,
    # as for the earliest rows in time order.
    held_out: Floats
    fair: Ints  # the rows that have those, from learners that had seen their class
    distinct_rows: int  # the number of training rows once duplicates are merged
    # Computes the like of `held_out` from each row's next fold, which trained on it. Only limits need that.
    in_sample: Callable[[], Floats]

    def in_sample_evaluations(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the probabilities of the training rows `X` by the refitted blend, and by the folds' blends."""
        return self.blend.evaluate(X, self.held_out.shape[1]), self.in_sample()

    @property
    def description(self) -> str:
        """A sentence for the user that names the blend's members."""
        shares = self.blend.learner_shares()
        if not shares:
            return "No learner in the blend found a pattern on held-out rows, so it goes by the classes' shares alone."
        return f"The blend is made of: {listed_shares(shares)}."
